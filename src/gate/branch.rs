//! What the gate needs from a pull request's branch or a local one.

use anyhow::Result;

use super::{launch::Launch, pending::Pending, records::GateRecords, stop::Flow};
use crate::{
    domain::{
        advice::News,
        conversation::marker::Pushed,
        id::{ProposalId, RunId, Sha},
        memory::Lesson,
        proposal::{Approved, Offer, Proposal, Signing, Target},
        receipt::Receipt,
        repair::conflicts::MergeTarget,
        run_state::RunState,
    },
    git::Repo,
    pipeline::{Paused, RunOutcome, Wait},
};

/// The place where approved commits go, and the people who decide about them.
pub trait Branch {
    fn target(&self) -> Target;

    fn repo(&self) -> &Repo;

    /// Opens the stored proposals and paused runs. Ask again after a run, which can outlast a token.
    fn records(&self) -> Result<GateRecords<'_>>;

    fn head(&self) -> &Sha;

    /// Whether `commit` is the head or one of its ancestors.
    fn contains(&self, commit: &Sha) -> Result<bool>;

    /// The target of an earlier merge, as it is now.
    fn latest(&self, target: MergeTarget) -> MergeTarget {
        target
    }

    /// Whether the branch is someone else's, so that we neither push to it nor trust its text.
    fn is_fork(&self) -> bool;

    /// Hides the secrets in `text`.
    fn scrub(&self, text: &str) -> String;

    /// Adds to the repository's memory. That is only advice, so a failure stops nothing.
    fn learn(&self, lessons: Vec<Lesson>, by: Option<String>);

    /// Adds to the history that advice is drawn from. A failure stops nothing.
    fn count(&self, _: News) {}

    fn run(&self, launch: Launch) -> Flow<RunOutcome>;

    /// Gives the proposal signed commits with the same trees, if the branch's rules ask for them.
    fn sign(&self, proposal: Proposal) -> Flow<Proposal> {
        Ok(proposal)
    }

    fn push(&mut self, proposal: &Proposal, approved: &Approved) -> Flow<Push>;

    /// Records what has become of a run, for the dashboard. A failure stops nothing.
    fn note(&self, _run: &RunId, _state: RunState) {}

    /// Makes an outcome known. A repeated announcement must do no harm.
    fn announce(&mut self, announcement: Announcement) -> Flow<()>;
}

/// What came of a push.
pub enum Push {
    Done,
    /// The branch moved meanwhile, and [`Branch::head`] says where to.
    Moved,
    /// We cannot write the branch, and its author has been told how to take the commit.
    HandedOver,
}

impl Push {
    /// The state in which this leaves the run that made the proposal.
    pub(super) fn state(&self) -> RunState {
        match self {
            Self::Done => RunState::Pushed,
            Self::Moved => RunState::Stale,
            Self::HandedOver => RunState::HandedOver,
        }
    }
}

pub enum Announcement<'a> {
    Ran(&'a RunEnd),
    Pushed(&'a Proposal, &'a Pushed),
    Rejected(&'a Pending),
}

/// What a run has left at a gate.
pub enum RunEnd {
    Finished {
        receipt: Box<Receipt>,
        offer: Offer,
        signing: Signing,
        /// The proposal that the run made again, because the branch had moved.
        replays: Option<ProposalId>,
    },
    Paused(Box<Paused>),
}

impl RunEnd {
    pub fn run(&self) -> &RunId {
        match self {
            Self::Finished { receipt, .. } => &receipt.run,
            Self::Paused(paused) => &paused.run,
        }
    }

    pub(super) fn state(&self) -> RunState {
        match self {
            Self::Finished { offer: Offer::Waiting(_), .. } => RunState::Proposed,
            Self::Finished { .. } => RunState::Finished,
            Self::Paused(paused) if paused.waits_for == Wait::Command => {
                RunState::AwaitsTestCommand
            }
            Self::Paused(_) => RunState::AwaitsPlanApproval,
        }
    }
}
