//! Judges what fails both with the change and without it: a note where it is little, else a gap.

use std::collections::BTreeMap;

use super::{
    Evidence, RedAtBase, Results, Terms, TreeRun,
    environment::Cause,
    judge::{Analysis, Judgement},
    likeness::{gist, outline, read_alike},
    naming::mentions,
};
use crate::domain::{
    suite::{LoadError, SuiteRun, TestResult},
    text::some_of,
};

/// Words that show that one step of a command runs tests.
const TEST_WORDS: [&str; 7] = ["test", "spec", "jest", "mocha", "ava", "tap", "tape"];

/// What an old failure means for the change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum OldFailure {
    /// Too much fails for the suite to show anything, or the base did not get this far.
    Broken,
    Different,
    Related,
    Unrelated,
}

impl Evidence {
    /// Whether a failure is about to be excused by a result of the base that may not hold.
    pub(super) fn calls_for_base_again(&self, terms: Terms<'_>) -> bool {
        let analysis = Analysis::new(self, terms);
        let is_doubtful = |test: &TestResult| {
            analysis.failure_at_base(test).is_some_and(|before| {
                !read_alike(before.said(), test.said())
                    || analysis.base_is_cached() && !terms.excuses(test.id.as_str())
            })
        };
        let mut commands = analysis.base.suites().iter().zip(analysis.head.suites());
        let both_fail = |(base, head): (&&SuiteRun, &&SuiteRun)| {
            !head.runners.is_empty() && base.unexplained_failure() && head.unexplained_failure()
        };
        self.red_at_base == RedAtBase::Counts
            && (analysis.head.failures().any(is_doubtful)
                || analysis.base_is_cached() && commands.any(both_fail))
    }
}

impl<'a> Analysis<'a> {
    /// Judges the tests that fail with the change and did not pass without it.
    pub(super) fn check_old_failures(&self, tests: &[&TestResult], judgement: &mut Judgement) {
        let is_tolerable = !tests.is_empty() && self.tolerates_old_failures();
        let again = Results::of(&self.evidence.base_again);
        let standing = |test: &TestResult| {
            let Some(before) = self.failure_at_base(test).filter(|_| is_tolerable) else {
                return OldFailure::Broken;
            };
            // A message that differs between two runs of the base cannot be compared in full.
            let varies =
                again.get(&before.id).is_some_and(|it| gist(it.said()) != gist(before.said()));
            let is_alike = read_alike(before.said(), test.said())
                || varies && outline(before.said()) == outline(test.said());
            let is_related = self.terms.names_test(test) || self.is_related(test.id.as_str());
            self.standing(test.said(), is_alike, is_related)
        };
        let failures = tests.iter().map(|test| (standing(test), test.id.as_str(), test.said()));
        self.report("These tests fail", failures, judgement);
    }

    /// Judges the files that load on neither side, each with the command that tried to.
    pub(super) fn check_old_load_errors(
        &self,
        errors: &[(&SuiteRun, &LoadError)],
        judgement: &mut Judgement,
    ) {
        let is_tolerable = !errors.is_empty() && self.tolerates_old_failures();
        let standing = |error: &LoadError| {
            let Some(file) = error.file.as_deref().filter(|_| is_tolerable) else {
                return OldFailure::Broken;
            };
            let mut before = self.base.load_errors().filter(|before| before.file == error.file);
            let is_alike = before.any(|before| read_alike(&before.message, &error.message));
            let is_related = self.terms.names_file(file)
                || self.evidence.touched.contains(file)
                || self.is_related(file);
            self.standing(&error.message, is_alike, is_related)
        };
        let failures = errors.iter().map(|(suite, error)| {
            (standing(error), error.file.as_deref().unwrap_or(&suite.command), &*error.message)
        });
        self.report("These fail to build or load", failures, judgement);
    }

    fn standing(&self, message: &str, is_alike: bool, is_related: bool) -> OldFailure {
        if self.causes.of(message) == Some(Cause::NoSockets) {
            OldFailure::Broken
        } else if !is_alike {
            OldFailure::Different
        } else if is_related {
            OldFailure::Related
        } else {
            OldFailure::Unrelated
        }
    }

    /// Reports the failures of each standing together. Each comes with a name and a message.
    fn report<'f>(
        &self,
        subject: &str,
        failures: impl Iterator<Item = (OldFailure, &'f str, &'f str)>,
        judgement: &mut Judgement,
    ) {
        let mut by_standing = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for (standing, name, message) in failures {
            by_standing.entry(standing).or_default().extend([(name, message)]);
        }
        for (standing, (mut names, messages)) in by_standing {
            names.dedup();
            let said = format!("{subject} without the change too");
            let names = some_of(&names);
            let causes =
                messages.iter().filter_map(|message| Some((self.causes.of(message)?, *message)));
            let (cause, message) = causes.min_by_key(|(cause, _)| *cause).unzip();
            let what = match standing {
                OldFailure::Broken => format!("{said}, so they do not count against it ({names})"),
                OldFailure::Different => format!("{said}, but in another way ({names})"),
                OldFailure::Related => {
                    format!("{said}, and they are related to the change ({names})")
                }
                OldFailure::Unrelated => {
                    let why = cause.and_then(Cause::explanation).unwrap_or_default();
                    judgement.notes.push(format!("{said}: {names}. {why}").trim_end().to_owned());
                    continue;
                }
            };
            judgement.problems.push(self.causes.problem(what, message.unwrap_or(messages[0])));
        }
    }

    /// Whether the base, run afresh, otherwise works, and its failures hide no later step.
    fn tolerates_old_failures(&self) -> bool {
        self.evidence.rules.tolerates_old_failures()
            && !self.base_is_cached()
            && self.evidence.base.as_ref().is_some_and(TreeRun::works)
            && !self.head.suites().iter().any(|suite| may_have_skipped_steps(suite))
    }

    fn failure_at_base(&self, test: &TestResult) -> Option<&'a TestResult> {
        self.base.get(self.id_at_base(test)).filter(|before| before.outcome.is_failure())
    }

    /// Whether the base's failures come from the cache, and no rerun has shown them again.
    fn base_is_cached(&self) -> bool {
        let Evidence { base, base_again, .. } = self.evidence;
        let is_confirmed =
            base_again.is_some() && Results::of(base).fails_alike_in(&Results::of(base_again));
        base.as_ref().is_some_and(TreeRun::is_cached) && !is_confirmed
    }

    fn is_related(&self, name: &str) -> bool {
        self.evidence.related_failures.contains(name)
    }
}

/// Whether a failing test ended a command like `a && b` before `b`. Package managers print the
/// script that they run after `> ` or `$ `.
fn may_have_skipped_steps(suite: &SuiteRun) -> bool {
    let printed = suite.output.lines().take(10);
    let scripts = printed.filter_map(|line| line.strip_prefix("> ").or(line.strip_prefix("$ ")));
    let runs_tests = |step: &str| {
        !step.trim_start().starts_with("cd ")
            && (step.contains("test ") || TEST_WORDS.iter().any(|word| mentions(step, word)))
    };
    let mut scripts = scripts.chain([suite.command.as_str()]);
    !suite.ending.succeeded() && scripts.any(|script| script.rsplit("&&").skip(1).any(runs_tests))
}
