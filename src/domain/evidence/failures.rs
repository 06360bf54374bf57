//! Decides who is to blame for each test that fails with the change.

use super::{
    Evidence, RedAtBase, Repeats, Results, Rule, Terms,
    cause::lines_in,
    judge::{Analysis, Judgement},
    likeness::error_outline,
    results::home,
};
use crate::domain::{
    finding::{Finding, Severity},
    suite::TestResult,
    text::some_of,
};

/// The most changed files that a failure's message is searched for.
const MAX_SEARCHED: usize = 100;

/// What a test did before the change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum BaseStatus {
    Passed,
    /// It failed, or could not be run.
    Red,
    /// It did not exist, or did not count.
    New,
}

impl Evidence {
    /// The tests that have failed twice with the change, and that nothing so far excuses.
    pub fn confirmed_failures(&self, terms: Terms<'_>) -> Vec<TestResult> {
        if self.head_again.is_none() {
            return Vec::new();
        }
        let (analysis, flaky) = (Analysis::new(self, terms), self.flaky_tests());
        let again = Results::of(&self.head_again);
        let is_blamed = |test: &&TestResult| match analysis.base_status(test) {
            BaseStatus::Passed => !analysis.causes.is_as_at_base(test.said()),
            BaseStatus::New => !analysis.cannot_pass_here(test),
            BaseStatus::Red => false,
        };
        let twice = analysis.head.failures().filter(|test| again.failed(&test.id));
        twice.filter(|test| !flaky.contains(&test.id)).filter(is_blamed).cloned().collect()
    }
}

impl Analysis<'_> {
    pub(super) fn check_failures(&self, judgement: &mut Judgement) {
        let (mut inherited, mut excused) = (Vec::new(), Vec::new());
        for test in self.head.failures().filter(|it| !self.merged_in.failures.contains(&it.id)) {
            match self.base_status(test) {
                BaseStatus::Passed if self.only_its_edit_fails(test) => excused.push(test),
                BaseStatus::Passed => self.check_regression(test, judgement),
                BaseStatus::New if self.cannot_pass_here(test) => excused.push(test),
                BaseStatus::New => self.blame(Rule::NewTestFails, test, judgement),
                BaseStatus::Red if self.terms.excuses(test.id.as_str()) => {}
                BaseStatus::Red if self.evidence.red_at_base == RedAtBase::Deferred => {}
                BaseStatus::Red if self.is_candidate() && self.terms.names_test(test) => {
                    self.blame(Rule::StillFails, test, judgement);
                }
                BaseStatus::Red => inherited.push(test),
            }
        }
        self.check_old_failures(&inherited, judgement);
        excused.retain(|test| !self.terms.excuses(test.id.as_str()));
        self.excuse(&excused, judgement);
        for test in self.head.flaky() {
            let Repeats { base, head } = self.repeats(test);
            if self.base_status(test) == BaseStatus::Passed
                && base.all_passed()
                && head.all_failed()
            {
                // Its one pass was the exception.
                self.blame(Rule::TestFails, test, judgement);
            } else {
                judgement.raise_about(test, self.flaky(test));
            }
        }
    }

    /// Judges a test that passed without the change and failed in every run of the suite with it.
    fn check_regression(&self, test: &TestResult, judgement: &mut Judgement) {
        let Repeats { base, head } = self.repeats(test);
        if !base.are_mixed() && !head.are_mixed() {
            return self.blame(Rule::TestFails, test, judgement);
        }
        judgement.raise_about(test, self.flaky(test));
        if head.passed == 0 || base.failed == 0 {
            judgement.gap(format!(
                "`{}` is flaky, but may be worse with the change: when repeated it failed {} of {} \
                 times with it, and {} of {} without it.",
                test.id,
                head.failed,
                head.failed + head.passed,
                base.failed,
                base.failed + base.passed,
            ));
        }
    }

    fn blame(&self, rule: Rule, test: &TestResult, judgement: &mut Judgement) {
        let (title, body) = match rule {
            Rule::NewTestFails => ("is new and fails", "must pass. Repair the code or the test"),
            Rule::StillFails => (
                "still fails",
                "failed before the change, which was asked to make it pass. Repair the code",
            ),
            _ => (
                "fails",
                "passed before the change and fails with it. Repair the code; if the new \
                 behaviour is meant, the test has to change with it",
            ),
        };
        let finding = rule
            .about(Severity::High, test)
            .saying(format!("`{}` {title}", test.id.leaf()), format!("`{}` {body}.", test.id));
        judgement.raise_about(test, self.at_changed_source(finding));
    }

    /// Whether the environment explains a new test's failure, or lets no test pass at all.
    fn cannot_pass_here(&self, test: &TestResult) -> bool {
        let nothing_passes = || {
            self.causes.has_standing_error()
                && self.base.passes().chain(self.head.passes()).next().is_none()
                && error_outline(test.said()).is_some()
        };
        let base_is_unknown =
            self.evidence.rules.excuses_the_environment() && self.base_set_up_failed();
        base_is_unknown || self.causes.of(test.said()).is_some() || nothing_passes()
    }

    /// Whether a changed test meets an error of the base, while its old form still passes.
    fn only_its_edit_fails(&self, test: &TestResult) -> bool {
        self.evidence.touched.tests.contains(home(test))
            && self.old_tests.passed(self.id_at_base(test))
            && self.causes.is_as_at_base(test.said())
    }

    fn excuse(&self, tests: &[&TestResult], judgement: &mut Judgement) {
        let Some(first) = tests.first() else { return };
        let names = some_of(&Vec::from_iter(tests.iter().map(|test| test.id.as_str())));
        let what = format!(
            "These tests cannot be judged here, so they do not count against the change ({names})"
        );
        judgement.problems.push(self.causes.problem(what, first.said()));
        judgement.has_excused_test = true;
    }

    fn repeats(&self, test: &TestResult) -> Repeats {
        self.evidence.repeats.get(&test.id).copied().unwrap_or_default()
    }

    fn base_set_up_failed(&self) -> bool {
        self.evidence.base.as_ref().is_some_and(|run| run.failed_setup.is_some())
    }

    pub(super) fn base_status(&self, test: &TestResult) -> BaseStatus {
        let id = self.id_at_base(test);
        if self.base.passed(id) {
            return BaseStatus::Passed;
        }
        let base_is_unknown = self.base.is_partial() || self.base_set_up_failed();
        let may_have_existed = base_is_unknown
            && self.base.get(id).is_none()
            && !self.evidence.touched.contains(home(test));
        if self.base.failed(id) || may_have_existed { BaseStatus::Red } else { BaseStatus::New }
    }

    fn flaky(&self, test: &TestResult) -> Finding {
        // A fix that works every other time is no fix, and neither is its test a test.
        let is_ours = match self.base_status(test) {
            BaseStatus::Passed => {
                self.terms.request.advice.is_some() && self.terms.names_test(test)
            }
            BaseStatus::Red => self.terms.names_test(test),
            BaseStatus::New => true,
        };
        let severity = if is_ours { self.strictness() } else { Severity::Low };
        Rule::Flaky.about(severity, test).saying(
            format!("`{}` is flaky", test.id.leaf()),
            format!(
                "`{}` failed in one run and passed in another, on the same commit. Remove what \
                 it leaves to chance, time or order.",
                test.id
            ),
        )
    }

    /// Moves a finding to the changed line that its traceback passes through, if there is one.
    pub(super) fn at_changed_source(&self, finding: Finding) -> Finding {
        match self.changed_line_in(finding.output.as_deref().unwrap_or_default()) {
            Some((path, line)) => finding.at(path, Some(line)),
            None => finding,
        }
    }

    pub(super) fn changed_line_in(&self, output: &str) -> Option<(&str, u32)> {
        let mut source = self.evidence.touched.source.iter().take(MAX_SEARCHED);
        source.find_map(|path| Some((path.as_str(), lines_in(output, path).next()?)))
    }
}
