//! Follows one fix's regression test back to the commit at which it began to fail.

use std::{collections::HashMap, iter, rc::Rc};

use anyhow::{Result, bail, ensure};

use super::tester::{CommitTester, Tested};
use crate::{
    domain::{
        eval::Expected,
        evidence::{Results, Selection, TreeRun, cause::root_error, read_alike},
        id::Sha,
        past_bugs::{
            PastBug, PastChange, Skip, lines,
            search::{Origin, TestStatus, origin},
        },
        replay::Commit,
        suite::{TestOutcome, TestResult},
    },
    floor::NewTests,
    sandbox::Deadline,
};

/// How many commits before a fix are searched.
const MAX_DEPTH: usize = 5_000;
/// How often the test must repeat its result on each side of the commit that is blamed.
const CONFIRMATIONS: usize = 3;

/// Each way to find no bug is an error that holds a [`Skip`].
pub struct Trace<'a> {
    tester: &'a CommitTester,
    fix: &'a Commit,
    tests: &'a NewTests,
    deadline: &'a Deadline,
    selection: Selection,
    /// The first run of the selected tests at each commit.
    runs: HashMap<Sha, Rc<Tested>>,
}

impl<'a> Trace<'a> {
    pub fn new(
        tester: &'a CommitTester,
        fix: &'a Commit,
        tests: &'a NewTests,
        deadline: &'a Deadline,
    ) -> Self {
        let selection = Selection::default();
        Self { tester, fix, tests, deadline, selection, runs: HashMap::new() }
    }

    pub fn bug(mut self) -> Result<PastBug> {
        let failures = self.regression_tests()?;
        let mut test = &failures[0];
        let mut found = self.culprit(&self.fix.parent, test)?;
        // The fix may also test behaviour that it was the first to bring.
        let has_passed = |test: &&TestResult| {
            self.runs.values().any(|tested| status_of(tested, test) == TestStatus::Passes)
        };
        if found.is_err()
            && let Some(other) = failures[1..].iter().find(has_passed)
        {
            (test, found) = (other, self.culprit(&self.fix.parent, other)?);
        }
        let commit = self.tester.described(found?)?;
        for _ in 0..CONFIRMATIONS {
            ensure!(status_of(&self.run(&commit.id)?, test) == TestStatus::Fails, Skip::Flaky);
            ensure!(status_of(&self.run(&commit.parent)?, test) == TestStatus::Passes, Skip::Flaky);
        }

        let (change, fix) = (self.tester.change_of(&commit)?, self.tester.change_of(self.fix)?);
        let between = self.tester.repo.diff(&commit.id, &self.fix.parent)?;
        let Some(expected) = Expected::from_history(lines::of_bug(&change, &between, &fix)) else {
            bail!(Skip::Unplaced(commit.id));
        };
        let settings = self.first_run(&commit.parent)?.settings.clone();
        Ok(PastBug { change: PastChange { commit, settings }, test: test.id.clone(), expected })
    }

    /// Selects the tests that pass with the fix and fail without it, and returns their failures.
    fn regression_tests(&mut self) -> Result<Vec<TestResult>> {
        ensure!(!self.deadline.has_passed(), Skip::OutOfTime);
        let fixed = self.tester.run_all(&self.fix.id)?.run;
        let all = Results::of(&fixed);
        ensure!(all.passes().next().is_some(), Skip::CannotRun(obstacle(fixed.as_ref())));
        let is_new = |test: &TestResult| {
            test.file.as_deref().is_none_or(|file| self.tests.paths().any(|path| path == file))
        };
        // Where only data changed, any test may be the one that reads it.
        let are_known = all.passes().any(is_new);
        self.selection = Selection::of(&all, |it| all.passed(&it.id) && (is_new(it) || !are_known));

        let before = self.first_run(&self.fix.parent)?;
        let mut failures = Vec::from_iter(Results::of(&before.run).failures().cloned());
        failures.retain(|test| all.passed(&test.id));
        ensure!(!failures.is_empty(), Skip::NoRegressionTest);
        self.selection = Selection::of(&all, |test| failures.iter().any(|it| it.id == test.id));
        for (commit, expected) in
            [(&self.fix.id, TestStatus::Passes), (&self.fix.parent, TestStatus::Fails)]
        {
            let again = self.run(commit)?;
            failures.retain(|test| status_of(&again, test) == expected);
            ensure!(!failures.is_empty(), Skip::Flaky);
        }
        Ok(failures)
    }

    /// The commit up to `tip`, where the test fails, at which it began to. If that is a merge whose
    /// branch had the bug already, the search goes on in the branch.
    fn culprit(&mut self, tip: &Sha, test: &TestResult) -> Result<Result<Commit, Skip>> {
        let mut line = self.tester.repo.first_parent_history(tip, MAX_DEPTH)?;
        line.reverse();
        let ids = Vec::from_iter(iter::once(tip).chain(line.iter().map(|it| &it.parent)));
        let probe = |at: usize| self.first_run(ids[at]).map(|tested| status_of(&tested, test));
        let commit = match origin(line.len(), probe)? {
            Origin::At(at) => line.swap_remove(at),
            Origin::NeverPassed => return Ok(Err(Skip::NeverPassed)),
            Origin::Obscured => return Ok(Err(Skip::Obscured)),
        };
        if let Some(branch) = self.tester.repo.merged_by(&commit.id)?.pop()
            && status_of(&*self.first_run(&branch)?, test) == TestStatus::Fails
            && let Ok(inner) = self.culprit(&branch, test)?
            && !self.tester.repo.is_ancestor(&inner.id, &commit.parent)?
        {
            return Ok(Ok(inner));
        }
        Ok(Ok(commit))
    }

    fn first_run(&mut self, commit: &Sha) -> Result<Rc<Tested>> {
        if !self.runs.contains_key(commit) {
            self.runs.insert(commit.clone(), Rc::new(self.run(commit)?));
        }
        Ok(self.runs[commit].clone())
    }

    fn run(&self, commit: &Sha) -> Result<Tested> {
        ensure!(!self.deadline.has_passed(), Skip::OutOfTime);
        let tree = self.tests.put_into(&self.tester.repo, commit)?;
        self.tester.run_some([commit, &tree], &self.selection)
    }
}

/// What a run shows about the test that gave `failure` just before the fix.
fn status_of(tested: &Tested, failure: &TestResult) -> TestStatus {
    let is_alike = |test: &TestResult| {
        read_alike(test.said(), failure.said())
            || root_error(test.said()) == root_error(failure.said())
    };
    match Results::of(&tested.run).get(&failure.id) {
        Some(test) if test.outcome == TestOutcome::Passed => TestStatus::Passes,
        Some(test) if test.outcome == failure.outcome && is_alike(test) => TestStatus::Fails,
        _ => TestStatus::Unknown,
    }
}

/// Why `run` has no test that passes.
fn obstacle(run: Option<&TreeRun>) -> String {
    let failed = run.and_then(|it| it.failed_setup.as_ref()).map(|it| (&it.command, &it.output));
    match failed.or_else(|| run?.suites.last().map(|it| (&it.command, &it.output))) {
        Some((command, output)) => {
            format!("`{command}` gave no passing test: {}", root_error(output))
        }
        None => "no test command was found; set `verify.command`".to_owned(),
    }
}
