//! A change that is being examined: its commits, its diff and the request behind it.

use super::{
    diff::Diff, finding::Finding, id::Sha, repair::conflicts::MergeTarget, request::Request,
};

#[derive(Debug, Clone, Copy)]
pub struct Change<'a> {
    pub subject: Subject,
    pub base: &'a Sha,
    pub head: &'a Sha,
    pub diff: &'a Diff,
    /// What the change is meant to do. For a pull request, this holds only the title.
    pub request: &'a Request,
    /// The findings that the change was asked to fix.
    pub targets: &'a [Finding],
}

impl<'a> Change<'a> {
    /// The second parent, if `head` is a merge of ours. `diff` then starts from git's own merge.
    pub fn merges(&self) -> Option<&'a MergeTarget> {
        self.request.merge.as_ref().filter(|_| self.head != self.base)
    }
}

/// Who wrote a change. Our own coder's work must meet stricter rules than a person's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Candidate,
    PullRequest,
}
