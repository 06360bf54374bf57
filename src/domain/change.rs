//! The thing under examination.

use super::{diff::Diff, finding::Finding, id::Sha, request::Request};

#[derive(Debug, Clone, Copy)]
pub struct Change<'a> {
    pub subject: Subject,
    pub base: &'a Sha,
    pub head: &'a Sha,
    pub diff: &'a Diff,
    /// For a pull request: its title, with no criteria and no scope.
    pub request: &'a Request,
    /// The findings that the change was asked to fix.
    pub targets: &'a [Finding],
}

/// Who wrote a change. Our own coder is held to more than a person is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Candidate,
    PullRequest,
}
