//! Judges each command as a whole: its build, its ending, and whether it reported any test.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;

use super::{
    Evidence, FailedSetup, RedAtBase, Rule, TreeRun,
    environment::{Cause, needs_network},
    failures::BaseStatus,
    judge::{Analysis, Judgement},
    results::{home, went_wrong},
};
use crate::domain::{
    finding::{Finding, Severity},
    suite::{Anomaly, Ending, LoadError, SuiteRun, TestResult},
    text::pattern,
};

/// Line numbers and durations, which differ between two runs that make the same complaints.
static INCIDENTAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r":\d+|^\s*\d+\s*\||\d+\.\d+ ?m?s\b"));

/// A linter's closing count, which also changes when a complaint is dealt with.
static TALLY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b\d+ (previous )?(errors?|warnings?|problems?|issues?|fixable|files?)\b")
});

/// Why a file does not build or load.
enum Fault {
    Change,
    Environment,
    Base,
    /// It did not at base either, and `verify.known_failures` lists it.
    Known,
}

impl Evidence {
    /// Whether a build step that worked without the change failed with it.
    pub(super) fn may_have_broken_the_build(&self) -> bool {
        self.base.as_ref().is_some_and(|base| base.failed_setup.is_none())
            && self.head.as_ref().and_then(failed_build).is_some()
    }
}

/// The step that failed to build the checkout's own source, unless it lacked the network.
fn failed_build(run: &TreeRun) -> Option<&FailedSetup> {
    run.failed_setup.as_ref().filter(|step| {
        let ended_alone = matches!(step.ending, Ending::Exited(_));
        step.is_build && ended_alone && !needs_network(&step.output)
    })
}

impl Analysis<'_> {
    /// Blames a build step of set-up that worked without the change and fails twice with it.
    pub(super) fn check_build(&self, judgement: &mut Judgement) -> bool {
        let again = self.evidence.head_again.as_ref().and_then(failed_build);
        let Some(step) = again.filter(|_| self.evidence.may_have_broken_the_build()) else {
            return false;
        };
        let finding = Rule::BuildFails.finding(Severity::High, &step.command).saying(
            format!("`{}` {}", step.command, step.ending),
            "It built the project before the change. Run it, and repair the error.",
        );
        let output = Some(step.output.clone());
        judgement.raise(self.at_changed_source(Finding { output, ..finding }));
        true
    }

    pub(super) fn check_commands(&self, judgement: &mut Judgement) {
        let (mut old_errors, mut excused) = (Vec::new(), Vec::new());
        let first_attempts = self.evidence.head.iter().flat_map(|run| &run.suites);
        for (index, (suite, first)) in self.head.suites().iter().zip(first_attempts).enumerate() {
            let base = self.base.suites().get(index).copied();
            for error in &suite.load_errors {
                match self.fault(suite, error, base) {
                    Fault::Change => judgement.raise(build_fails(suite, error)),
                    Fault::Environment => excused.push(error),
                    Fault::Base => old_errors.push((*suite, error)),
                    Fault::Known => {}
                }
            }
            if suite.was_cut_short() {
                self.check_cut_short(suite, base, judgement);
            } else if suite.unexplained_failure() {
                self.check_exit_code(suite, base, judgement);
            }
            if went_wrong(first) && !went_wrong(suite) {
                judgement.raise(about_command(Rule::Flaky, Severity::Low, first).saying(
                    format!("`{}` is flaky", suite.command),
                    "It failed with the change, then worked on a fresh checkout of the same commit.",
                ));
            }
            for anomaly in &suite.anomalies {
                if matches!(anomaly, Anomaly::UnreadableReport { .. } | Anomaly::ForeignCode { .. })
                {
                    judgement.gap(format!(
                        "The results of `{}` cannot be trusted: {anomaly}.",
                        suite.command
                    ));
                }
            }
        }
        if self.evidence.red_at_base == RedAtBase::Counts {
            self.check_old_load_errors(&old_errors, judgement);
        }
        for error in excused {
            let name = error.file.as_deref().unwrap_or_default();
            let what = format!(
                "`{name}` cannot load in this environment, so it does not count against the change"
            );
            judgement.problems.push(self.causes.problem(what, &error.message));
            judgement.has_excused_test = true;
        }
    }

    /// Whether a command had `quality` before the change. One that did not exist had no fault,
    /// and of one that could not be set up nothing is known.
    fn base_was(&self, base: Option<&SuiteRun>, quality: impl Fn(&SuiteRun) -> bool) -> bool {
        base.map_or(self.evidence.base.is_none(), quality)
    }

    fn fault(&self, suite: &SuiteRun, error: &LoadError, base: Option<&SuiteRun>) -> Fault {
        let name = error.file.as_deref().unwrap_or(&suite.command);
        let is_new = self.base_was(base, |base| {
            base.load_errors.iter().all(|earlier| earlier.file != error.file)
        });
        let is_named = self.is_candidate() && self.terms.names_file(name);
        let is_ours = is_named || self.is_candidate() && self.evidence.touched.contains(name);
        if !is_new && self.terms.excuses(name) {
            Fault::Known
        } else if !is_new && !is_ours || !is_named && self.never_built(suite, error, base) {
            Fault::Base
        } else if !is_named && self.environment_keeps_from_loading(name, &error.message) {
            Fault::Environment
        } else {
            Fault::Change
        }
    }

    /// Whether `error` is of a sort that the base has too, in a build that fails on both sides in a
    /// file that the change leaves alone. Nothing that the change did could have built it.
    fn never_built(&self, suite: &SuiteRun, error: &LoadError, base: Option<&SuiteRun>) -> bool {
        let Some(base) = base.filter(|base| base.tests.is_empty() && suite.tests.is_empty()) else {
            return false;
        };
        let stands = |old: &LoadError| {
            old.file.as_deref().is_some_and(|file| !self.evidence.touched.contains(file))
                && suite.load_errors.iter().any(|now| now.file == old.file)
        };
        self.causes.is_as_at_base(&error.message) && base.load_errors.iter().any(stands)
    }

    /// Only a new or changed test file is excused. If its tests passed before, the error must be
    /// one that the base has too, and must not come from changed source.
    fn environment_keeps_from_loading(&self, file: &str, message: &str) -> bool {
        let touched = &self.evidence.touched;
        let passed_before = || self.base.passes().any(|test| home(test) == file);
        let is_old_error =
            || self.causes.is_as_at_base(message) && self.changed_line_in(message).is_none();
        touched.tests.contains(file)
            && !touched.source.contains(file)
            && self.causes.of(message).is_some()
            && (!passed_before() || is_old_error())
    }

    fn check_cut_short(
        &self,
        suite: &SuiteRun,
        base: Option<&SuiteRun>,
        judgement: &mut Judgement,
    ) {
        let command = &suite.command;
        let what = match suite.ending {
            Ending::Exited(_) => "ends before its tests have finished".to_owned(),
            ending => ending.to_string(),
        };
        if suite.ending == Ending::Cancelled || !self.base_was(base, |base| !base.was_cut_short()) {
            let what = format!("`{command}` {what}, so some tests have no result");
            return judgement.problems.push(self.causes.problem(what, &suite.output));
        }
        let is_refused = |test: &TestResult| {
            self.base_status(test) == BaseStatus::New
                && self.causes.of(test.said()) == Some(Cause::NoSockets)
        };
        // A test that took its process down has a finding or a gap of its own.
        let has_culprit = matches!(suite.ending, Ending::Exited(_))
            && suite.failures().any(|test| self.base.passed(&test.id) || is_refused(test));
        if !has_culprit {
            judgement.raise(about_command(Rule::CommandFails, Severity::High, suite).saying(
                format!("`{command}` {what}"),
                "It ran to its end before the change. Look for a new loop, wait or call to exit.",
            ));
        }
    }

    fn check_exit_code(
        &self,
        suite: &SuiteRun,
        base: Option<&SuiteRun>,
        judgement: &mut Judgement,
    ) {
        let (command, what) = (&suite.command, suite.ending);
        let failing = |body| {
            about_command(Rule::CommandFails, Severity::High, suite)
                .saying(format!("`{command}` {what}"), body)
        };
        // No coder can install a program that is not there.
        let is_linter = !suite.ending.lacks_program() && suite.runners.is_empty();
        let was_asked_for = self.is_candidate() && self.terms.names_command(command);

        if self.base_was(base, |base| base.ending.succeeded()) {
            judgement.raise(failing("It did not fail before the change. Run it, and repair that."));
        } else if is_linter && was_asked_for {
            judgement.raise(failing("The request asks that it pass. Run it, and repair that."));
        } else if is_linter && base.is_some_and(|base| complains_of_nothing_new(suite, base)) {
            judgement.raise(about_command(Rule::AlreadyRed, Severity::Low, suite).saying(
                format!("`{command}` was already failing"),
                "It reports nothing that it did not report before the change.",
            ));
        } else if self.evidence.red_at_base == RedAtBase::Counts {
            let what = format!("`{command}` {what}, and did not pass without the change either");
            judgement.problems.push(self.causes.problem(what, &suite.output));
        }
    }

    pub(super) fn check_something_ran(&self, judgement: &mut Judgement) {
        let suites = self.head.suites();
        if self.head.that_ran().next().is_some() || (judgement.blocks() && self.head.is_partial()) {
            return;
        }
        let is_understood = self.base.all().next().is_some()
            || suites.iter().any(|suite| !suite.runners.is_empty());
        let was_broken = self.base.load_errors().next().is_some()
            || self.evidence.rules.excuses_the_environment() && !judgement.problems.is_empty();
        if !is_understood {
            judgement.gap(
                "There are no per-test results: no known test runner started. Have the command \
                 write JUnit XML, and name the files in `verify.report`.",
            );
        } else if self.is_candidate() && !was_broken {
            let finding = Rule::NoTestRan.finding(Severity::High, "").saying(
                "No test ran",
                "The command found no test, or skipped them all. Add a test that it runs.",
            );
            let output = suites.last().map(|suite| suite.output.clone());
            judgement.raise(Finding { output, ..finding });
        } else {
            judgement.gap(
                "No test ran: the command found none, or skipped them all. Set `verify.command` to \
                 one that runs them.",
            );
        }
    }
}

fn build_fails(suite: &SuiteRun, error: &LoadError) -> Finding {
    let name = error.file.as_deref().unwrap_or(&suite.command);
    let finding = Rule::BuildFails.finding(Severity::High, name).saying(
        format!("`{name}` does not build or load"),
        format!("Its tests cannot run. Run `{}` and repair the error.", suite.command),
    );
    let (path, output) = (error.file.clone(), Some(error.message.clone()));
    Finding { path, line: error.line, output, ..finding }
}

pub(super) fn about_command(rule: Rule, severity: Severity, suite: &SuiteRun) -> Finding {
    let output = Some(suite.output.clone()).filter(|output| !output.trim().is_empty());
    Finding { output, ..rule.finding(severity, &suite.command) }
}

/// Whether every line of a linter's output was there before, at least as often.
fn complains_of_nothing_new(head: &SuiteRun, base: &SuiteRun) -> bool {
    let count = |output: &str| {
        let mut counts = BTreeMap::<String, usize>::new();
        for line in output.lines().filter(|line| !line.trim().is_empty() && !TALLY.is_match(line)) {
            *counts.entry(INCIDENTAL.replace_all(line, "").into_owned()).or_default() += 1;
        }
        counts
    };
    let (now, before) = (count(&head.output), count(&base.output));
    head.ending == base.ending && now.iter().all(|(line, times)| before.get(line) >= Some(times))
}
