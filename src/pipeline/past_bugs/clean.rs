//! Picks the changes in which history has found no bug.

use std::collections::{HashMap, hash_map::Entry};

use anyhow::Result;

use super::tester::CommitTester;
use crate::{
    domain::{
        diff::Diff,
        evidence::{Results, TreeRun},
        id::Sha,
        kind::Kind,
        past_bugs::{PastChange, lines, says_it_fixes},
        replay::Commit,
    },
    languages::paths::file_name,
};

/// A commit that is followed by fewer than this has had little time to show a bug.
const SETTLED_AFTER: usize = 10;
/// The most lines of source that a clean change may add and remove.
const MAX_CLEAN_LINES: usize = 400;

pub struct CleanChangeSearch<'a> {
    pub tester: &'a CommitTester,
    /// The newest commit is first.
    pub commits: &'a [Commit],
}

impl CleanChangeSearch<'_> {
    /// Up to `count` changes to the source that are no fixes, that break no test, and to whose
    /// lines no later fix came back. None of them holds one of the `buggy` commits.
    pub fn changes(&self, count: usize, buggy: &[&Sha]) -> Result<Vec<PastChange>> {
        let (mut clean, mut fixes) = (Vec::new(), HashMap::new());
        let settled = SETTLED_AFTER.min(self.commits.len());
        for index in (settled..self.commits.len()).chain((0..settled).rev()) {
            if clean.len() == count || self.tester.deadline.has_passed() {
                break;
            }
            // A commit that cannot be examined is only not known to be clean.
            if self.seems_clean(index, buggy, &mut fixes).unwrap_or(false) {
                clean.extend(self.if_green(&self.commits[index]).ok().flatten());
            }
            self.tester.check_cancelled()?;
        }
        Ok(clean)
    }

    /// `later` keeps the changes to the source of the commits that were looked at, by index.
    fn seems_clean(
        &self,
        index: usize,
        buggy: &[&Sha],
        later: &mut HashMap<usize, Diff>,
    ) -> Result<bool> {
        let (commit, repo) = (&self.commits[index], &self.tester.repo);
        let change = self.tester.change_of(commit)?;
        let size = change.stats().added + change.stats().removed;
        if says_it_fixes(commit) || !(1..=MAX_CLEAN_LINES).contains(&size) {
            return Ok(false);
        }
        for bug in buggy {
            if repo.is_ancestor(bug, &commit.id)? && !repo.is_ancestor(bug, &commit.parent)? {
                return Ok(false);
            }
        }
        for (at, fix) in self.commits[..index].iter().enumerate() {
            if !matches!(Kind::of(&fix.message), Kind::Bugfix | Kind::Change) {
                continue;
            }
            let fixed = match later.entry(at) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.tester.change_of(fix)?),
            };
            if fixed.paths().any(|path| change.paths().any(|own| file_name(own) == file_name(path)))
                && !lines::revisited(&change, &repo.diff(&commit.id, &fix.parent)?, fixed)
                    .is_empty()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `commit`, if its tests run and none fails that did not fail before it.
    fn if_green(&self, commit: &Commit) -> Result<Option<PastChange>> {
        let after = self.tester.run_all(&commit.id)?;
        let results = Results::of(&after.run);
        let mut is_green = after.run.as_ref().is_some_and(TreeRun::works);
        if is_green && results.failures().next().is_some() {
            let before = self.tester.run_all(&commit.parent)?;
            let before = Results::of(&before.run);
            is_green = results.failures().all(|test| before.failed(&test.id));
        }
        Ok(is_green
            .then(|| PastChange { commit: commit.clone(), settings: after.settings.clone() }))
    }
}
