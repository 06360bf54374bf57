//! Looks at the experiments made so far and names the next. It runs nothing and judges nothing.
//!
//! A test can behave differently without its neighbours, so a selection is only a short cut. Each
//! step below says which results of a selection are conclusive, and otherwise asks for a wider run.

use std::collections::BTreeSet;

use super::{
    Evidence, Repeats, Results, Selection, Terms, TreeRun,
    experiments::{Checkout, Design, Experiments, Plant, Purpose, Reach, Repetition},
    results::{home, went_wrong},
};
use crate::domain::{
    change::Subject,
    suite::{Fate, TestId, TestResult},
};

/// Limits the experiments that a verdict can do without. Those that it needs are always made.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    /// The most rounds in which a test is repeated on one side.
    pub rounds: usize,
    /// No further round begins once one side's rounds have taken this long.
    pub repeat_millis: u64,
    /// Once inconclusive selections have taken this long, the whole suite runs straight away.
    pub wasted_millis: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { rounds: 5, repeat_millis: 60_000, wasted_millis: 60_000 }
    }
}

/// Up to two experiments that do not depend on each other.
type Pair = [Option<Design>; 2];

/// All that the choice of the next experiments depends on.
pub struct Planner<'a> {
    pub made: &'a Experiments,
    /// The evidence that `made` adds up to.
    pub evidence: &'a Evidence,
    pub terms: Terms<'a>,
    pub budget: Budget,
    /// Whether a test was to be planted in the first run of the head.
    pub first_planting: Plant,
    /// The files that the old tests restore, and the test files that use those.
    pub concerned: &'a BTreeSet<String>,
}

impl Planner<'_> {
    /// The next experiments, which may run side by side. The list is empty when no more are due.
    pub fn next(&self) -> Vec<Design> {
        if !self.evidence.head_is_set_up() {
            return Vec::from_iter(self.rebuild());
        }
        let steps: [fn(&Self) -> Pair; 6] = [
            |it| [it.base_again(), None],
            |it| [it.head_again(), None],
            Self::repeats,
            |it| [it.head_third_time(), None],
            |it| it.if_comparable(|| [it.old_tests(), it.old_source()]),
            |it| it.if_comparable(|| [it.old_tests_again(), it.plant_at_base()]),
        ];
        let mut due = steps.iter().map(|step| Vec::from_iter(step(self).into_iter().flatten()));
        due.find(|designs| !designs.is_empty()).unwrap_or_default()
    }

    fn rebuild(&self) -> Option<Design> {
        let design = self.once(Purpose::Rebuild, self.evidence.may_have_broken_the_build())?;
        Some(Design { checkout: Checkout::Fresh, plant: self.first_planting, ..design })
    }

    fn base_again(&self) -> Option<Design> {
        let Evidence { base, base_again, .. } = self.evidence;
        if base_again.is_some() {
            return widened(Purpose::BaseAgain, base_again, || fails_alike(base, base_again));
        }
        let is_due = self.evidence.calls_for_base_again(self.terms);
        is_due.then(|| self.rerun(Purpose::BaseAgain, base, |_| false))
    }

    /// A failed test is rerun alone if the repeats will show whether it can pass alone at base.
    fn head_again(&self) -> Option<Design> {
        let Evidence { head, head_again, repeats, .. } = self.evidence;
        let base = self.evidence.base_results();
        if head_again.is_some() {
            let needs_neighbours =
                |(id, repeats): (&TestId, &Repeats)| base.passed(id) && repeats.base.passed == 0;
            return widened(Purpose::HeadAgain, head_again, || {
                fails_alike(head, head_again) && !repeats.iter().any(needs_neighbours)
            });
        }
        if !self.evidence.calls_for_rerun(self.terms) {
            return None;
        }
        // A first run that broke by chance had no passing test to plant beside.
        let plantings = self.evidence.plantings();
        if !plantings.is_empty() && plantings.iter().all(|it| it.fate() == Fate::NotPlantable) {
            let design = Design::new(Purpose::HeadAgain);
            return Some(Design { checkout: Checkout::Fresh, plant: Plant::Yes, ..design });
        }
        let repeated = self.evidence.tests_to_repeat(self.terms);
        let runs_alone = |test: &TestResult| repeated.contains(&test) && base.passed(&test.id);
        Some(self.rerun(Purpose::HeadAgain, head, runs_alone))
    }

    /// Repeats the tests alone. If one never passes that way, it may need the rest of its file.
    fn repeats(&self) -> Pair {
        let tests = self.evidence.tests_to_repeat(self.terms);
        let ids: BTreeSet<_> = tests.iter().map(|test| test.id.clone()).collect();
        let Some(reach) = self.reach_of_repeats(&ids) else { return [None, None] };
        let Budget { rounds, repeat_millis: millis, .. } = self.budget;
        let repeat = |purpose, side: Results<'_>| {
            let is_wanted = |test: &TestResult| match reach {
                Reach::Tests => ids.contains(&test.id),
                _ => tests.iter().any(|repeated| home(repeated) == home(test)),
            };
            ids.iter().any(|id| side.get(id).is_some()).then(|| Design {
                selection: (reach != Reach::Suite).then(|| Selection::of(&side, is_wanted)),
                repetition: Some(Repetition { tests: ids.clone(), reach, rounds, millis }),
                ..Design::new(purpose)
            })
        };
        [
            repeat(Purpose::RepeatAtBase, self.evidence.base_results()),
            repeat(Purpose::RepeatAtHead, self.evidence.results()),
        ]
    }

    /// Returns `None` if `tests` need no more repeats.
    fn reach_of_repeats(&self, tests: &BTreeSet<TestId>) -> Option<Reach> {
        let last = self.made.latest(Purpose::RepeatAtHead);
        let last = last.and_then(|it| Some((it.design.repetition.as_ref()?, &it.run)));
        let Some((repetition, run)) = last.filter(|(it, _)| it.tests.is_superset(tests)) else {
            return (!tests.is_empty()).then_some(Reach::Tests);
        };
        let mut repeats = tests.iter().filter_map(|id| self.evidence.repeats.get(id));
        let never_ran = repeats.clone().any(|it| it.head.passed + it.head.failed == 0);
        let never_passed = repeats.any(|it| it.base.passed + it.head.passed == 0);
        match repetition.reach {
            _ if run.selection.is_none() => None,
            Reach::Tests if never_ran || never_passed => Some(Reach::Files),
            Reach::Files if never_ran => Some(Reach::Suite),
            _ => None,
        }
    }

    fn head_third_time(&self) -> Option<Design> {
        let head = self.evidence.results();
        let mut repeats = self.evidence.repeats.iter();
        let passes_only_alone = repeats.any(|(id, it)| it.head.all_passed() && head.failed(id));
        self.once(Purpose::HeadThirdTime, passes_only_alone)
    }

    /// A selection of the old tests is conclusive if they all report and nothing is to be blamed.
    fn old_tests(&self) -> Option<Design> {
        let old_tests = &self.evidence.old_tests;
        let Some(run) = old_tests else {
            return self.evidence.calls_for_old_tests().then(|| Design {
                selection: self.concerned_old_tests(),
                ..Design::new(Purpose::OldTests)
            });
        };
        widened(Purpose::OldTests, old_tests, || {
            let results = Results::of(old_tests);
            run.selection.iter().flatten().all(|id| results.get(id).is_some())
                && !run.suites.iter().any(|suite| suite.was_cut_short())
                && !self.evidence.calls_for_old_tests_again(self.terms)
        })
    }

    /// Every test is concerned where data, helpers or configuration changed. The same holds for
    /// any candidate, since one of its tests may patch what all the others see.
    fn concerned_old_tests(&self) -> Option<Selection> {
        let (base, head) = (Results::of(&self.evidence.base), self.evidence.results());
        let concerned =
            || base.all().chain(head.all()).filter(|it| self.concerned.contains(home(it)));
        let files: BTreeSet<_> = concerned().map(home).collect();
        if self.terms.subject == Subject::Candidate
            || files.len() < self.concerned.len()
            || !self.evidence.touched.runner_config.is_empty()
        {
            return None;
        }
        // The tests of one package or binary share their helpers without naming a file.
        let containers: BTreeSet<_> = concerned().map(|test| test.id.container()).collect();
        self.on_another_tree(Selection::of(&base, |test| {
            containers.contains(test.id.container()) || head.get(&test.id).is_none()
        }))
    }

    fn old_tests_again(&self) -> Option<Design> {
        let Evidence { old_tests, old_tests_again: again, .. } = self.evidence;
        if again.is_some() {
            return widened(Purpose::OldTestsAgain, again, || fails_alike(old_tests, again));
        }
        if !self.evidence.calls_for_old_tests_again(self.terms) {
            return None;
        }
        // A test that gave no result is not among the failures, and must get its second chance too.
        let (head, first) = (self.evidence.results(), Results::of(old_tests));
        let base = Results::of(&self.evidence.base);
        let is_complete = base.that_ran().all(|test| first.ran(&test.id) || !head.ran(&test.id));
        let design = self.rerun(Purpose::OldTestsAgain, old_tests, |_| false);
        Some(Design { selection: design.selection.filter(|_| is_complete), ..design })
    }

    /// A selection on the old source is conclusive if it gives proof, and the control shows that
    /// those tests fail for want of the change rather than for want of their neighbours.
    ///
    /// Where the verdict rests on proof, the test must fail in the whole suite, as it would in CI.
    fn old_source(&self) -> Option<Design> {
        let Evidence { head, old_source, touched, .. } = self.evidence;
        let Some(made) = self.made.latest(Purpose::OldSource) else {
            let base = self.evidence.base_results();
            let is_new_or_changed =
                |test: &TestResult| touched.contains(home(test)) || base.get(&test.id).is_none();
            let selection = Selection::of(&self.evidence.results(), is_new_or_changed);
            let is_due = self.evidence.calls_for_old_source(self.terms)
                || self.evidence.has_unproven_expectations(self.terms);
            return is_due.then(|| Design {
                selection: self
                    .on_another_tree(selection)
                    .filter(|_| !self.evidence.rests_on_proof(self.terms)),
                ..Design::new(Purpose::OldSource)
            });
        };
        made.run.selection.as_ref()?;
        let witnesses = self.evidence.witnesses();
        if let Some(control) = self.once(Purpose::Control, !witnesses.is_empty()) {
            return Some(Design { selection: made.design.selection.clone(), ..control });
        }
        let control = self.made.aligned(Purpose::Control, head);
        let control = Results::of(&control);
        widened(Purpose::OldSource, old_source, || {
            !witnesses.is_empty() && witnesses.iter().all(|test| control.passed(&test.id))
        })
    }

    fn plant_at_base(&self) -> Option<Design> {
        let design = self.once(Purpose::PlantAtBase, self.evidence.calls_for_planting_at_base())?;
        Some(Design { plant: Plant::Yes, ..design })
    }

    /// Reruns the failures of `first`, each with the rest of its file unless it `runs_alone`. Where
    /// something other than a test failed, the whole suite runs.
    fn rerun(
        &self,
        purpose: Purpose,
        first: &Option<TreeRun>,
        runs_alone: impl Fn(&TestResult) -> bool,
    ) -> Design {
        let first = Results::of(first);
        let files: BTreeSet<_> = first.failures().filter(|it| !runs_alone(it)).map(home).collect();
        let is_wanted = |test: &TestResult| test.outcome.is_failure() || files.contains(home(test));
        let only_tests_failed = !first.suites().iter().any(|suite| went_wrong(suite));
        let selection = self.if_worthwhile(Selection::of(&first, is_wanted));
        Design {
            selection: selection.filter(|_| only_tests_failed),
            checkout: Checkout::Fresh,
            ..Design::new(purpose)
        }
    }

    /// A selection must leave out half of the tests, to be worth the risk of a second run.
    fn if_worthwhile(&self, selection: Selection) -> Option<Selection> {
        let is_small = (1..=selection.left_out.len()).contains(&selection.wanted.len());
        (is_small && self.made.wasted_millis() < self.budget.wasted_millis).then_some(selection)
    }

    /// A selection on a mixed tree often takes a second run. No selection shortens a build, so it
    /// is not used where building takes most of the time.
    fn on_another_tree(&self, selection: Selection) -> Option<Selection> {
        let head = self.evidence.head.as_ref()?;
        let building: u64 = head.suites.iter().map(|suite| suite.build_millis).sum();
        let selection = self.if_worthwhile(selection).filter(|_| building * 2 <= head.millis());
        selection.map(Selection::skipping_unwanted_files)
    }

    fn if_comparable(&self, step: impl Fn() -> Pair) -> Pair {
        if self.evidence.is_comparable(self.terms) { step() } else { [None, None] }
    }

    /// The design for `purpose`, if it is due and has not been made.
    fn once(&self, purpose: Purpose, is_due: bool) -> Option<Design> {
        (is_due && self.made.latest(purpose).is_none()).then(|| Design::new(purpose))
    }
}

/// Asks for the whole suite, if `run` was a selection and is not conclusive.
fn widened(
    purpose: Purpose,
    run: &Option<TreeRun>,
    is_conclusive: impl FnOnce() -> bool,
) -> Option<Design> {
    (run.as_ref()?.selection.is_some() && !is_conclusive()).then(|| Design::new(purpose))
}

fn fails_alike(first: &Option<TreeRun>, again: &Option<TreeRun>) -> bool {
    Results::of(first).fails_alike_in(&Results::of(again))
}
