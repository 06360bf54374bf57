//! The experiments that were made on a change, and the [`Evidence`] that they add up to.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Evidence, Outcomes, Repeats, Results, RunSource, Selection, TreeRun, alignment::align,
    results::home,
};
use crate::domain::suite::{TestId, TestResult};

/// One of the trees on which a change is tested.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tree {
    Base,
    Head,
    /// The new source with the base's tests.
    OldTests,
    /// The base's source with the new tests.
    OldSource,
}

/// The question that an experiment answers. A later experiment replaces one with the same purpose.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Base,
    Head,
    /// Does the head's set-up fail a second time?
    Rebuild,
    /// Does the base really have the failures that would excuse the head's?
    BaseAgain,
    /// Do the head's failures happen again?
    HeadAgain,
    /// Are the tests whose result changed flaky?
    RepeatAtBase,
    RepeatAtHead,
    /// Is a test that passes alone disturbed by the rest of the suite, or was it unlucky twice?
    HeadThirdTime,
    /// Does the new source still pass the base's tests?
    OldTests,
    OldTestsAgain,
    /// Does a test fail without the change?
    OldSource,
    /// Do the tests that failed on the old source pass with the change, under the same selection?
    Control,
    /// Did the command report a planted test before the change?
    PlantAtBase,
}

/// Where an experiment runs. In both cases it finds nothing that an earlier experiment wrote.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Checkout {
    /// Set-up runs again, in case it was the cause of a failure.
    Fresh,
    /// An earlier checkout of the same commit may serve.
    Warm,
}

/// Whether a run is followed by one with a planted test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Plant {
    Yes,
    No,
}

/// How much of the suite runs along with the tests that are in question.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Tests,
    Files,
    Suite,
}

/// Asks for further rounds after an experiment's first run, on the same checkout.
#[derive(Debug, Clone, PartialEq)]
pub struct Repetition {
    /// The tests whose outcomes are counted.
    pub tests: BTreeSet<TestId>,
    pub reach: Reach,
    pub rounds: usize,
    /// No round begins once the rounds have taken this long.
    pub millis: u64,
}

/// An experiment that has yet to be made.
#[derive(Debug, Clone, PartialEq)]
pub struct Design {
    pub purpose: Purpose,
    /// Without a selection, every test runs.
    pub selection: Option<Selection>,
    pub checkout: Checkout,
    pub plant: Plant,
    pub repetition: Option<Repetition>,
}

/// A design with its results.
#[derive(Debug, Clone)]
pub struct Experiment {
    pub design: Design,
    pub run: TreeRun,
    /// The rounds of a repetition. `run` is not one of them, because what it leaves behind can
    /// change their results, and that is not chance.
    pub rounds: Vec<TreeRun>,
}

/// The experiments on one change, in the order in which they were made.
#[derive(Debug, Clone)]
pub struct Experiments(Vec<Experiment>);

impl Purpose {
    /// Whether it decides if an earlier failure was chance, and so who is to blame.
    pub fn is_rerun(self) -> bool {
        matches!(
            self,
            Self::BaseAgain
                | Self::HeadAgain
                | Self::RepeatAtBase
                | Self::RepeatAtHead
                | Self::HeadThirdTime
                | Self::OldTestsAgain
        )
    }

    pub fn tree(self) -> Tree {
        match self {
            Self::Base | Self::BaseAgain | Self::RepeatAtBase | Self::PlantAtBase => Tree::Base,
            Self::Head
            | Self::Rebuild
            | Self::HeadAgain
            | Self::RepeatAtHead
            | Self::HeadThirdTime
            | Self::Control => Tree::Head,
            Self::OldTests | Self::OldTestsAgain => Tree::OldTests,
            Self::OldSource => Tree::OldSource,
        }
    }

    /// Words that follow "running `pytest`" in a progress message.
    pub fn description(self) -> &'static str {
        match self {
            Self::Base | Self::PlantAtBase => "without the change",
            Self::Head => "with the change",
            Self::Rebuild | Self::HeadAgain => "again, to confirm a failure",
            Self::BaseAgain => "again without the change, to confirm that a failure is not new",
            Self::RepeatAtBase => "repeatedly without the change, to find flaky tests",
            Self::RepeatAtHead => "repeatedly with the change, to find flaky tests",
            Self::HeadThirdTime => "a third time, because a failing test passes when it runs alone",
            Self::OldTests => "with the old tests on the new source",
            Self::OldTestsAgain => "again with the old tests on the new source",
            Self::OldSource => "with the new tests on the old source",
            Self::Control => "with the new tests alone on the new source",
        }
    }
}

impl Design {
    /// Runs the whole suite once, on a warm checkout.
    pub fn new(purpose: Purpose) -> Self {
        let (checkout, plant) = (Checkout::Warm, Plant::No);
        Self { purpose, selection: None, checkout, plant, repetition: None }
    }
}

impl Experiment {
    pub fn new(design: Design, run: TreeRun) -> Self {
        Self { design, run, rounds: Vec::new() }
    }
}

impl Experiments {
    /// Starts the list with the first run of each side, which choosing the recipe has made.
    pub fn new(base: Option<TreeRun>, head: TreeRun) -> Self {
        let first = |purpose, run| Experiment::new(Design::new(purpose), run);
        let base = base.map(|run| first(Purpose::Base, run));
        Self(base.into_iter().chain([first(Purpose::Head, head)]).collect())
    }

    pub fn add(&mut self, experiment: Experiment) {
        self.0.push(experiment);
    }

    pub(super) fn latest(&self, purpose: Purpose) -> Option<&Experiment> {
        self.with(purpose).next_back()
    }

    /// The time that went into selections which had to be followed by a wider run.
    pub(super) fn wasted_millis(&self) -> u64 {
        let is_replaced = |(index, it): &(usize, &Experiment)| {
            let mut later = self.0[index + 1..].iter();
            it.run.selection.is_some() && later.any(|next| next.design.purpose == it.design.purpose)
        };
        self.0.iter().enumerate().filter(is_replaced).map(|(_, it)| it.run.millis()).sum()
    }

    /// Adds the named runs of a receipt to `known`, which holds what the floor knows besides.
    /// A test has the same id in all of them, even if its runner names it anew each time.
    pub fn evidence(&self, known: &Evidence) -> Evidence {
        let (head, failed_rebuild) = match self.run(Purpose::Rebuild) {
            Some(run) if run.failed_setup.is_none() => (Some(run), None),
            failed => (self.run(Purpose::Head), failed),
        };
        let (base, base_again) = self.base_runs();
        let base = aligned_where(base, &head, |test| !known.touched.tests.contains(home(test)));
        let old_tests = self.aligned(Purpose::OldTests, &base);
        let mut evidence = Evidence {
            base_again: aligned_where(base_again, &base, |_| true),
            head_again: failed_rebuild.or_else(|| self.aligned(Purpose::HeadAgain, &head)),
            old_tests_again: self.aligned(Purpose::OldTestsAgain, &old_tests),
            old_source: self.aligned(Purpose::OldSource, &head),
            base,
            head,
            old_tests,
            ..known.clone()
        };
        evidence.repeats = self.repeats(&evidence);
        evidence.suite_runs = self.suite_runs(&evidence);
        evidence
    }

    /// The latest run for `purpose`, with the ids that its tests have in `reference`.
    pub(super) fn aligned(&self, purpose: Purpose, reference: &Option<TreeRun>) -> Option<TreeRun> {
        aligned_where(self.run(purpose), reference, |_| true)
    }

    fn with(&self, purpose: Purpose) -> impl DoubleEndedIterator<Item = &Experiment> {
        self.0.iter().filter(move |it| it.design.purpose == purpose)
    }

    fn run(&self, purpose: Purpose) -> Option<TreeRun> {
        self.latest(purpose).map(|it| it.run.clone())
    }

    /// The base's run and its rerun. A rerun of the whole suite takes the place of a cached run.
    fn base_runs(&self) -> (Option<TreeRun>, Option<TreeRun>) {
        let (mut base, mut again) = (self.run(Purpose::Base), None);
        for Experiment { run, .. } in self.with(Purpose::BaseAgain) {
            again = Some(run.clone());
            if run.selection.is_none() && base.as_ref().is_some_and(TreeRun::is_cached) {
                base = again.take();
            }
        }
        // Only the planting is taken, so the results that all else was compared with stand.
        if let Some((base, planted)) = base.as_mut().zip(self.latest(Purpose::PlantAtBase)) {
            base.plantings.clone_from(&planted.run.plantings);
        }
        (base, again)
    }

    fn repeats(&self, evidence: &Evidence) -> BTreeMap<TestId, Repeats> {
        let rounds = |purpose, reference| -> Vec<_> {
            let rounds = self.latest(purpose).into_iter().flat_map(|it| &it.rounds);
            rounds.map(|round| aligned_where(Some(round.clone()), reference, |_| true)).collect()
        };
        let at_base = rounds(Purpose::RepeatAtBase, &evidence.base);
        let at_head = rounds(Purpose::RepeatAtHead, &evidence.head);
        let third = self.aligned(Purpose::HeadThirdTime, &evidence.head);
        let repeats = |id: &TestId| {
            let (base, mut head) = (Outcomes::of(id, &at_base), Outcomes::of(id, &at_head));
            if head.all_passed() && evidence.results().failed(id) && Results::of(&third).passed(id)
            {
                // Its two failures in the suite were chance, so they count with its repeats.
                head.failed += 2;
            }
            (id.clone(), Repeats { base, head })
        };
        let repetition = self.latest(Purpose::RepeatAtHead).map(|it| &it.design.repetition);
        repetition.into_iter().flatten().flat_map(|it| &it.tests).map(repeats).collect()
    }

    /// Counts each run of the whole suite, each planted run, and each named run of a selection.
    fn suite_runs(&self, evidence: &Evidence) -> u32 {
        let all = self.0.iter().flat_map(|it| [&it.run].into_iter().chain(&it.rounds));
        let whole = all.filter(|run| run.selection.is_none());
        let selected = evidence.runs().filter(|run| run.selection.is_some());
        let count = |run: &TreeRun| {
            let was_planted = run.plantings.iter().any(|planting| !planting.sites.is_empty());
            u32::from(!run.suites.is_empty()) + u32::from(was_planted)
        };
        whole.chain(selected).filter(|run| run.origin == RunSource::Ran).map(count).sum()
    }
}

/// Gives the tests of `run` whose code is the same the ids that they have in `reference`.
fn aligned_where(
    mut run: Option<TreeRun>,
    reference: &Option<TreeRun>,
    is_same_code: impl Fn(&TestResult) -> bool,
) -> Option<TreeRun> {
    for suite in run.iter_mut().flat_map(|run| &mut run.suites) {
        let mut references = reference.iter().flat_map(|run| &run.suites);
        if let Some(reference) = references.find(|it| it.command == suite.command) {
            align(suite, reference, &is_same_code);
        }
    }
    run
}
