//! Finds the lines of a pull request that only came in from its target.
//!
//! A merge moves the pull request's base, so its lines are not in the diff at all. A squashed merge,
//! a picked commit or a parent branch that has been squashed into the target leaves them there.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::{
    domain::{
        change::{Change, Subject},
        diff::Diff,
    },
    floor::Inputs,
    git::Edit,
};

/// The diff from the target's version of the changed source to the head, if the target has moved on.
pub(super) struct MergedLines(Option<Diff>);

impl MergedLines {
    pub fn find(inputs: &Inputs, change: &Change, source: &BTreeSet<String>) -> Result<Self> {
        let Inputs { repo, policy_commit: target, .. } = inputs;
        // In a replay, and in a review of the last commit, the target holds the change itself.
        if change.subject != Subject::PullRequest
            || change.base == target
            || repo.is_ancestor(change.head, target).unwrap_or(true)
        {
            return Ok(Self(None));
        }
        let take = |path: &String| Edit::Take { path: path.clone(), from: target.clone() };
        let theirs = repo.compose(change.head, &Vec::from_iter(source.iter().map(take)))?;
        // A partial clone may lack the target's files, and then every line counts.
        Ok(Self(repo.diff(&theirs, change.head).ok()))
    }

    /// Leaves only those `lines` of a file that the target lacks.
    pub fn take_out(&self, path: &str, lines: &mut BTreeSet<u32>) {
        let Some(diff) = &self.0 else { return };
        let own = diff.file(path).into_iter().flat_map(|file| file.added().map(|(line, _)| line));
        let own = BTreeSet::from_iter(own);
        lines.retain(|line| own.contains(line));
    }
}
