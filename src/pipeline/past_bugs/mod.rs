//! Finds, in a branch's history, the changes that brought bugs in and some that did not.

mod clean;
mod tester;
mod trace;

use std::time::Duration;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use self::{clean::CleanChangeSearch, tester::CommitTester, trace::Trace};
use super::engine::Engine;
use crate::{
    domain::{
        id::Sha,
        kind::Kind,
        past_bugs::{PastBug, PastChange, Skip, says_it_fixes},
        replay::Commit,
    },
    floor::NewTests,
    git::Repo,
    languages::files::{Role, role},
    sandbox::Deadline,
};

/// The last commits of a branch.
pub struct Past {
    tester: CommitTester,
    /// The newest commit is first.
    commits: Vec<Commit>,
    /// The end of the search for bugs, which leaves some of the time for clean changes.
    tracing: Deadline,
}

/// A commit that may be a fix, with the tests that it brings.
pub struct Fix {
    pub commit: Commit,
    tests: NewTests,
}

impl Past {
    /// Opens the `last` commits up to `HEAD`. Nothing runs for longer than `time` from now.
    pub fn open(
        engine: &Engine,
        repo: Repo,
        last: usize,
        time: Duration,
        cancel: CancellationToken,
    ) -> Result<Self> {
        let tip = repo.resolve("HEAD")?;
        let history = repo.first_parent_history(&tip, last)?.into_iter().rev();
        let tester = CommitTester::new(engine, repo, tip, Deadline::after(time), cancel)?;
        let commits = history.map(|commit| tester.described(commit)).collect::<Result<_>>()?;
        Ok(Self { tester, commits, tracing: Deadline::after(time / 10 * 9) })
    }

    pub fn commit_count(&self) -> usize {
        self.commits.len()
    }

    /// The commits that change source and tests, and are no features. Those that call themselves
    /// fixes come first. Any other must leave the existing tests' expectations alone.
    pub fn fixes(&self) -> Result<Vec<Fix>> {
        let (repo, mut fixes) = (&self.tester.repo, Vec::new());
        for commit in &self.commits {
            self.tester.check_cancelled()?;
            if !matches!(Kind::of(&commit.message), Kind::Bugfix | Kind::Change) {
                continue;
            }
            let diff = repo.diff(&commit.parent, &commit.id)?;
            let mut of_tests = diff.files.iter().filter(|file| role(&file.path) == Role::Test);
            let is_fix = says_it_fixes(commit) || of_tests.all(|file| file.removed().count() == 0);
            if is_fix
                && !self.tester.product(diff.clone(), &commit.id)?.is_empty()
                && let Some(tests) = NewTests::of(repo, commit, &diff)?
            {
                fixes.push(Fix { commit: commit.clone(), tests });
            }
        }
        fixes.sort_by_key(|fix| !says_it_fixes(&fix.commit));
        Ok(fixes)
    }

    /// Finds the change that made `fix` necessary, by running its test at earlier commits.
    pub fn trace(&self, fix: &Fix) -> Result<Result<PastBug, Skip>> {
        let traced = Trace::new(&self.tester, &fix.commit, &fix.tests, &self.tracing).bug();
        self.tester.check_cancelled()?;
        Ok(traced.map_err(|error| match error.downcast() {
            Ok(skip) => skip,
            Err(_) if self.tester.deadline.has_passed() => Skip::OutOfTime,
            Err(error) => Skip::CannotRun(format!("{error:#}")),
        }))
    }

    /// Up to `count` changes in which history has found no bug, unlike the `buggy` ones.
    pub fn clean_changes(&self, count: usize, buggy: &[&Sha]) -> Result<Vec<PastChange>> {
        CleanChangeSearch { tester: &self.tester, commits: &self.commits }.changes(count, buggy)
    }
}
