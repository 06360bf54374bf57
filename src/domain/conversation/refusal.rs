//! Why a command starts nothing. A refusal is an answer; a fault of ours is another type.

use crate::domain::{
    advice::NotApplied,
    id::{FindingId, ProposalId},
    proposal::Proposal,
    repair::{
        ci::failure::NoCiRepair, comments::NoThreads, conflicts::NoMerge, coverage::Uncoverable,
    },
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    NotAWriter,
    /// GitHub did not say what the commenter may do.
    PermissionUnknown,
    NotAPullRequest,
    Closed,
    /// The fork was pushed to after the comment, so its writer has not seen the code.
    UnseenCode,
    /// The operator's own reason.
    NotServed(String),
    /// Almost the command with this first word.
    NearMiss(&'static str),
    BadRequest(String),
    /// The settings on the target branch cannot be read.
    BadSettings(String),
    /// The run must wait for a maintainer, and the remote would not store it, for this reason.
    CannotPause(String),
    NothingAsked,
    NothingRunning,
    NothingToResume,
    NoModel(String),
    NoMerge(NoMerge),
    Ci(NoCiRepair),
    NotApplied(NotApplied),

    NoProposal,
    /// An approval that names no proposal, or not the one that waits.
    NameTheProposal(Waiting),
    /// A `reject` that names a proposal other than the one that waits.
    OtherProposal(Waiting),
    OlderThanProposal(Waiting),
    Unverified(ProposalId),
    Expired(ProposalId),
    AlreadyPushed(ProposalId),
    /// The branch moved, and the proposal no longer applies to it.
    Conflict {
        id: ProposalId,
        paths: Vec<String>,
    },

    NothingToFix,
    /// The reproducers of a sweep's findings pass by now.
    AlreadyFixed,
    /// The command with this first word needs a finding, and could mean any of these.
    WhichFinding {
        command: &'static str,
        open: Vec<(FindingId, String)>,
    },
    NotOpen,
    FailingTest,
    NoThreads(NoThreads),
    Uncoverable(Uncoverable),
}

/// As much of a proposal as the line to copy needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Waiting {
    pub id: ProposalId,
    pub verified: bool,
}

impl From<&Proposal> for Waiting {
    fn from(proposal: &Proposal) -> Self {
        Self { id: proposal.id(), verified: proposal.is_verified() }
    }
}
