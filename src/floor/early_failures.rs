//! Confirms a failure while a slow suite is still running, so that the author need not wait for it.
//!
//! It reads the results of runs that are made anyway, and runs tests of its own only to confirm a
//! failure, or if nothing else runs the nearest tests first. None of this is evidence.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Condvar, Mutex, MutexGuard, Once, PoisonError},
};

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::{runners::Watch, suite_runner::SuiteRunner, test_files, warm::ReadyCheckout};
use crate::{
    domain::{
        change::Change,
        evidence::{Selection, Terms},
        id::Sha,
        progress::Progress,
        suite::{SuiteRun, TestId, TestOutcome, TestResult},
    },
    languages::results::collector::DIED,
};

/// The ordinary reruns of a quicker suite confirm a failure just as soon.
const SLOW_MILLIS: u64 = 2_000;
const MAX_SUSPECTS: usize = 5;
const MAX_STEPS: usize = 4;

pub(super) struct EarlyFailures<'a> {
    runner: SuiteRunner<'a>,
    change: &'a Change<'a>,
    terms: Terms<'a>,
    seen: Mutex<Seen>,
    news: Condvar,
    stop: CancellationToken,
    reported: Once,
}

#[derive(Default)]
struct Seen {
    /// The results with the change, from the runs in which a suspect was seen.
    tests: BTreeMap<TestId, TestResult>,
    /// The tests that fail at base too, or that have been looked into.
    cleared: BTreeSet<TestId>,
    base_has_failures: bool,
    is_slow: bool,
    nearest_have_begun: bool,
    is_over: bool,
}

enum Step {
    RunNearest,
    Confirm(Selection),
}

impl<'a> EarlyFailures<'a> {
    pub fn new(runner: SuiteRunner<'a>, change: &'a Change<'a>, terms: Terms<'a>) -> Self {
        let (seen, news) = Default::default();
        let (stop, reported) = (runner.cancel.child_token(), Once::new());
        Self { runner, change, terms, seen, news, stop, reported }
    }

    /// Takes in results of the base. As a [`Watch`], it stops no command.
    pub fn saw_at_base(&self, suite: &SuiteRun) -> bool {
        self.update(|seen| {
            seen.cleared.extend(failures(suite).map(|test| test.id.clone()));
            seen.base_has_failures |= failures(suite).next().is_some();
        });
        false
    }

    /// The same for results with the change.
    pub fn saw_at_head(&self, suite: &SuiteRun) -> bool {
        self.update(|seen| {
            seen.is_slow |= suite.millis >= SLOW_MILLIS;
            let known = failures(suite).filter(|test| self.terms.excuses(test.id.as_str()));
            seen.cleared.extend(known.map(|test| test.id.clone()));
            if failures(suite).any(|test| !seen.cleared.contains(&test.id)) {
                for test in suite.tests.iter().filter(|test| has_ended(test)) {
                    let first = seen.tests.entry(test.id.clone()).or_insert_with(|| test.clone());
                    first.outcome = first.outcome.max(test.outcome);
                }
            }
        });
        false
    }

    /// Says that another run takes the nearest tests first.
    pub fn nearest_have_begun(&self) {
        self.update(|seen| seen.nearest_have_begun = true);
    }

    /// Takes no further step. One that is under way goes on if `may_finish`.
    pub fn end(&self, may_finish: bool) {
        self.update(|seen| seen.is_over = true);
        if !may_finish {
            self.stop.cancel();
        }
    }

    /// Reports `tests`, unless there are none or others have been reported.
    pub fn report(&self, tests: Vec<TestResult>) {
        if !tests.is_empty() {
            self.reported.call_once(|| (self.runner.inputs.progress)(Progress::TestsFail(tests)));
            self.end(false);
        }
    }

    /// Looks into each failure that is seen, until one is confirmed or [`Self::end`] is called.
    pub fn follow(&self) -> Result<()> {
        for step in std::iter::from_fn(|| self.next_step()).take(MAX_STEPS) {
            match step {
                Step::RunNearest => self.run_nearest()?,
                Step::Confirm(selection) => self.report(self.confirmed(selection)?),
            }
        }
        Ok(())
    }

    fn next_step(&self) -> Option<Step> {
        let mut seen = self.seen();
        while !seen.is_over {
            if let Some(step) = seen.take_step() {
                return Some(step);
            }
            seen = self.news.wait(seen).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn run_nearest(&self) -> Result<()> {
        let far = test_files::far_from(&self.runner.inputs.repo, self.change)?;
        if !far.is_empty()
            && let Ok(checkout) = self.runner.set_up(self.change.head)?
        {
            let has_suspect = |suite: &SuiteRun| {
                self.saw_at_head(suite);
                self.seen().suspects().next().is_some()
            };
            self.run_until(&checkout, &Selection::skipping(far), &has_suspect)?;
        }
        Ok(())
    }

    /// The wanted tests that fail twice at head, and either pass at base or are new.
    fn confirmed(&self, mut selection: Selection) -> Result<Vec<TestResult>> {
        let Change { base, head, diff, .. } = *self.change;
        selection.skipped_files = test_files::skippable(&self.runner.inputs.repo, head)?;
        for test in &selection.wanted {
            let is_home =
                |path: &str| test.file.as_deref() == Some(path) || test.id.container() == path;
            selection.skipped_files.retain(|path| !is_home(path));
        }
        let (at_base, at_head) = self
            .runner
            .both(|| self.rerun(base, &selection, 1), || self.rerun(head, &selection, 2))?;
        let ([at_base], [first, second]) = (&at_base[..], &at_head[..]) else {
            return Ok(Vec::new());
        };
        // A new test may fail for the same reason as old ones, which only the whole runs can show.
        let seen = self.seen();
        let can_judge_new = !seen.base_has_failures
            && at_base.iter().all(|suite| suite.load_errors.is_empty())
            && seen.tests.values().any(|test| test.outcome == TestOutcome::Passed);
        let is_changes_doing = |test: &&TestResult| match result(at_base, &test.id) {
            Some(before) => before.outcome == TestOutcome::Passed,
            None => can_judge_new && test.file.as_deref().is_some_and(|it| diff.file(it).is_some()),
        };
        let failure = |suites, id| result(suites, id).filter(|it| it.outcome.is_failure());
        let twice =
            selection.wanted.iter().map(|it| failure(first, &it.id).and(failure(second, &it.id)));
        Ok(twice.flatten().filter(is_changes_doing).cloned().collect())
    }

    /// Runs the wanted tests several times on one new checkout, or not at all if set-up fails.
    fn rerun(
        &self,
        commit: &Sha,
        selection: &Selection,
        times: usize,
    ) -> Result<Vec<Vec<SuiteRun>>> {
        let Ok(checkout) = self.runner.set_up(commit)? else { return Ok(Vec::new()) };
        let have_ended = |suite: &SuiteRun| {
            selection.wanted.iter().all(|test| suite.get(&test.id).is_some_and(has_ended))
        };
        (0..times).map(|_| self.run_until(&checkout, selection, &have_ended)).collect()
    }

    fn run_until(
        &self,
        checkout: &ReadyCheckout,
        selection: &Selection,
        is_enough: Watch,
    ) -> Result<Vec<SuiteRun>> {
        let runner = SuiteRunner { watch: Some(is_enough), cancel: &self.stop, ..self.runner };
        let mut suites = Vec::new();
        for command in &runner.recipe.commands {
            suites.push(runner.run_command(checkout, command, Some(selection))?);
            if suites.last().is_some_and(is_enough) {
                break;
            }
        }
        Ok(suites)
    }

    fn update(&self, change: impl FnOnce(&mut Seen)) {
        change(&mut self.seen());
        self.news.notify_all();
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Seen {
    fn suspects(&self) -> impl Iterator<Item = &TestResult> {
        let failures = self.tests.values().filter(|test| test.outcome.is_failure());
        failures.filter(|test| !self.cleared.contains(&test.id))
    }

    /// The step that is due, if any. It is not due again.
    fn take_step(&mut self) -> Option<Step> {
        self.is_slow.then_some(())?;
        let ids = BTreeSet::from_iter(self.suspects().take(MAX_SUSPECTS).map(|it| it.id.clone()));
        if ids.is_empty() {
            let have_begun = std::mem::replace(&mut self.nearest_have_begun, true);
            return (!have_begun).then_some(Step::RunNearest);
        }
        let (wanted, left_out) = self.tests.values().cloned().partition(|it| ids.contains(&it.id));
        self.cleared.extend(ids);
        Some(Step::Confirm(Selection { wanted, left_out, ..Selection::default() }))
    }
}

/// In results that are read early, a test that is still running looks like one that died.
fn has_ended(test: &TestResult) -> bool {
    !test.said().starts_with(DIED)
}

fn failures(suite: &SuiteRun) -> impl Iterator<Item = &TestResult> {
    suite.failures().filter(|test| has_ended(test))
}

fn result<'a>(suites: &'a [SuiteRun], id: &TestId) -> Option<&'a TestResult> {
    suites.iter().filter_map(|suite| suite.get(id)).find(|test| has_ended(test))
}
