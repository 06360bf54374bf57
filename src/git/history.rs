//! Reads a branch's first-parent history.

use anyhow::Result;

use super::{Repo, oid, sha};
use crate::domain::{id::Sha, replay::Commit};

impl Repo {
    /// Up to `count` commits from `tip` back along first parents, oldest first. A root commit, or
    /// the oldest one of a shallow clone, has no parent here and is left out.
    pub fn first_parent_history(&self, tip: &Sha, count: usize) -> Result<Vec<Commit>> {
        let git = self.git();
        let (mut commit, mut history) = (git.find_commit(oid(tip))?, Vec::new());
        while history.len() < count && commit.parent_count() > 0 {
            let parent = commit.parent(0)?;
            history.push(Commit {
                id: sha(commit.id()),
                parent: sha(parent.id()),
                message: String::from_utf8_lossy(commit.message_bytes()).into_owned(),
            });
            commit = parent;
        }
        history.reverse();
        Ok(history)
    }

    /// Whether the clone was made with only the newest part of its history.
    pub fn is_shallow_clone(&self) -> bool {
        self.git().is_shallow()
    }
}
