//! What a run is about. It is known before any work is done, and is the same for every pass.

use anyhow::Result;

use crate::{
    domain::{
        change::{Change, Subject},
        diff::Diff,
        finding::Finding,
        id::Sha,
        receipt::{Receipt, RunKind},
        request::{Goal, Request},
        triage::Triage,
    },
    git::Repo,
};

#[derive(Clone, Copy)]
pub struct RunInputs<'a> {
    pub kind: RunKind,
    /// The merge base for a review. For other runs it is the same as `head`.
    pub base: &'a Sha,
    /// The branch's commit when the run began.
    pub head: &'a Sha,
    pub request: &'a Request,
    /// The findings that the run was asked to fix.
    pub targets: &'a [Finding],
    pub triage: &'a Triage,
    /// The login of the person who asked for code to be written, if it is known.
    pub asker: Option<&'a str>,
}

impl<'a> RunInputs<'a> {
    /// The inputs of the run that made `receipt`.
    pub fn of(receipt: &'a Receipt) -> Self {
        let Receipt { kind, base, head, request, targets, triage, .. } = receipt;
        Self { kind: *kind, base, head, request, targets, triage, asker: None }
    }

    /// The diff to judge `commit` by. For a merge of ours, that is its resolution alone.
    pub fn diff(self, repo: &Repo, commit: &Sha) -> Result<Diff> {
        match self.request.merge {
            Some(_) => repo.edits_in(self.base, commit),
            None => repo.diff(self.base, commit),
        }
    }

    /// The change from the base to `commit`, whose diff is `diff`.
    pub fn change(self, commit: &'a Sha, diff: &'a Diff) -> Change<'a> {
        let subject = match self.kind {
            RunKind::Review => Subject::PullRequest,
            RunKind::Atlas | RunKind::Weave | RunKind::Sweep => Subject::Candidate,
        };
        let Self { base, request, targets, .. } = self;
        Change { subject, base, head: commit, diff, request, targets }
    }

    /// Whether the run looks for a recipe, in place of changing code.
    pub fn is_setup(self) -> bool {
        self.request.goal == Some(Goal::Setup)
    }

    /// Whether the run writes a skill, in place of changing code.
    pub fn is_learn(self) -> bool {
        self.request.goal == Some(Goal::Learn)
    }
}
