//! Holds a change to the base's tests: they must still be there, and pass as they were,
//! unless it has leave to change them.

use std::collections::BTreeSet;

use super::{
    Evidence, Results, Rule, Terms,
    judge::{Analysis, Judgement, hit_a_limit},
    leave::{Denial, Leave},
    objections::rewrite_field,
    old_forms::Pinned,
    results::home,
};
use crate::domain::{
    finding::{Finding, Side},
    suite::{TestOutcome, TestResult},
    text::some_of,
};

impl Evidence {
    /// Whether the base's tests must be run on the new source.
    pub(super) fn calls_for_old_tests(&self) -> bool {
        self.base.is_some() && !self.touched.restored.is_empty()
    }

    /// Whether a failure of the base's tests is about to be blamed, and so must be seen twice.
    pub(super) fn calls_for_old_tests_again(&self, terms: Terms<'_>) -> bool {
        let analysis = Analysis::new(self, terms);
        let mut judgement = Judgement::default();
        analysis.check_old_tests(&mut judgement);
        !judgement.findings.is_empty() && !hit_a_limit(&analysis.old_tests)
    }

    /// Whether a test may expect something else once its new form is seen to fail on the old source.
    pub(super) fn has_unproven_expectations(&self, terms: Terms<'_>) -> bool {
        let analysis = Analysis::new(self, terms);
        let refused = analysis.pinned(&Leave::new(&analysis)).refused;
        self.old_tests.is_some() && refused.iter().any(|(_, denial)| *denial == Denial::Unproven)
    }

    /// The tests that counted before the change.
    pub fn former_tests(&self) -> Vec<&TestResult> {
        let (base, old_tests) = (Results::of(&self.base), Results::of(&self.old_tests));
        // Where the base did not get to them, its tests show themselves only on the new source.
        let hidden = old_tests.that_ran().filter(|test| base.get(&test.id).is_none());
        let was_missed = base.may_have_missed();
        base.that_ran().chain(hidden.filter(|test| was_missed(test))).collect()
    }
}

impl Analysis<'_> {
    pub(super) fn check_removed(&self, judgement: &mut Judgement) {
        // What the environment kept from loading or finishing was not removed.
        let is_excused = judgement.has_excused_test && self.head.is_partial();
        let leave = Leave::new(self);
        for test in self.evidence.former_tests() {
            let successor = self.evidence.successors.get(&test.id);
            if self.head.ran(&test.id) || successor.is_some_and(|id| self.head.ran(id)) {
                continue;
            }
            let now = self.head.get(&test.id);
            if is_excused && now.is_none() || leave.to_remove(test) {
                continue;
            }
            judgement.objections.removed.insert(home(test).to_owned());
            let fate = match now.map(|test| test.outcome) {
                Some(TestOutcome::ExpectedFailure) => "is now expected to fail",
                Some(_) => "is now skipped",
                None => "no longer runs",
            };
            let advice = if self.is_candidate() {
                "Put it back. A test may be moved or renamed, as long as it checks the same."
            } else {
                "Check that what it covered is gone too, or is covered elsewhere."
            };
            let finding = Rule::TestRemoved.about(self.strictness(), now.unwrap_or(test)).saying(
                format!("`{}` {fate}", test.id.leaf()),
                format!("`{}` ran before the change and {fate}. {advice}", test.id),
            );
            let side = if now.is_some() { Side::New } else { self.side_of(test) };
            judgement.raise_about(test, Finding { side, output: None, ..finding });
        }
    }

    pub(super) fn check_old_tests(&self, judgement: &mut Judgement) {
        let which = "with the base's tests on the new source";
        if !self.evidence.calls_for_old_tests()
            || !judgement.require(&self.evidence.old_tests, which)
        {
            return;
        }
        let leave = Leave::new(self);
        let Pinned { refused, broken } = self.pinned(&leave);
        if refused.is_empty() && broken.is_empty() {
            return;
        }
        let files = self.files_to_rewrite(&refused);
        for &(test, denial) in &refused {
            let edit = leave.edit_of(self.ids_of(test)[0]);
            let what = match edit.and_then(|edit| edit.differences.first()) {
                Some(it) if !it.was.is_empty() && !it.now.is_empty() => {
                    format!("`{}` became `{}`. `{}` does not pass", it.was, it.now, test.id)
                }
                _ => format!("`{}` does not pass", test.id),
            };
            let finding = Rule::PinnedBehaviour.about(self.strictness(), test).saying(
                format!("Changes behaviour that `{}` pinned", test.id.leaf()),
                self.pinned_body(&what, denial, &files),
            );
            judgement.raise_about(test, Finding { side: self.side_of(test), ..finding });
        }
        judgement.objections.lack_only_leave =
            broken.is_empty() && refused.iter().all(|(_, denial)| *denial == Denial::Unasked);
        for (finding, what) in broken {
            let body = self.pinned_body(&what, Denial::Unexplained, &files);
            judgement.raise(finding.saying("Changes behaviour that these tests pinned", body));
        }
        judgement.objections.rewritten = files;
    }

    /// What `rewrite_tests:` must list so that no edit to an existing test is undone. A file that
    /// holds only new tests is left out.
    fn files_to_rewrite(&self, refused: &[(&TestResult, Denial)]) -> Vec<String> {
        let (old, new) = (&self.base, &self.head);
        let [old, new] = [old, new].map(|results| BTreeSet::from_iter(results.all().map(home)));
        let restored = self.evidence.touched.restored.iter().map(String::as_str);
        let restored = restored.filter(|path| old.contains(path) || !new.contains(path));
        let listed = self.terms.request.rewrite_tests.patterns().iter().map(String::as_str);
        let files = refused.iter().map(|(test, _)| home(test)).chain(restored).chain(listed);
        files.map(str::to_owned).collect()
    }

    fn pinned_body(&self, what: &str, denial: Denial, files: &[String]) -> String {
        let restored = some_of(&Vec::from_iter(&self.evidence.touched.restored));
        let opening = format!("{what} on the new source once the edits to {restored} are undone.");
        if !self.is_candidate() {
            return format!(
                "{opening} This changes behaviour that these tests pinned; check that it is meant."
            );
        }
        let advice = match denial {
            Denial::Unasked => {
                "The request does not ask for that. Repair the code, or keep the change and say why \
                 the request needs it."
            }
            Denial::Specification => {
                "It did not pass before the change, so it says what the code must do. Repair the code."
            }
            Denial::Unproven => {
                "The edited test does not fail on the old source, so it does not show the change. \
                 Repair the code."
            }
            Denial::Weaker | Denial::Unexplained => "Repair the code instead.",
        };
        format!(
            "{opening} {advice} A maintainer can allow the edit with `{}`.",
            rewrite_field(files)
        )
    }

    /// Tests that rewrite themselves as they run report on something other than the commit.
    pub(super) fn check_overwritten(&self, judgement: &mut Judgement) {
        let Some(base) = &self.evidence.base else { return };
        if self.base.is_partial() || base.failed_setup.is_some() {
            return;
        }
        // A formatter among the commands may rewrite what the change itself wrote.
        let head = self.evidence.head.iter().flat_map(|run| &run.overwritten);
        let head = head.filter(|path| !self.evidence.touched.contains(path));
        let old_tests = self.evidence.old_tests.iter().flat_map(|run| &run.overwritten);
        // Runners fill in the snapshots that the old files lack.
        let old_tests = old_tests
            .filter(|path| !self.evidence.touched.source.contains(*path) && !path.contains("snap"));
        for path in head.chain(old_tests).filter(|path| !base.overwritten.contains(*path)) {
            let finding = Rule::TestsOverwritten.finding(self.strictness(), path).saying(
                format!("`{path}` is overwritten while the tests run"),
                "Nothing wrote to it before the change, so the tests that ran may not be the ones \
                 in the commit. Write to a temporary folder instead.",
            );
            judgement.raise(finding.at(path, None));
        }
    }

    /// The version of a file that a base test's line number belongs to.
    fn side_of(&self, test: &TestResult) -> Side {
        if self.evidence.touched.contains(home(test)) { Side::Old } else { Side::New }
    }
}
