//! Something that waits for a maintainer.

use jiff::Timestamp;

use crate::{
    domain::{
        conversation::refusal::Waiting,
        id::{ProposalId, RunId},
        proposal::Proposal,
        request::Request,
    },
    pipeline::Paused,
};

pub enum Pending {
    Proposal(Box<Proposal>),
    /// A run that waits for its plan's approval, or for the answer to its question.
    Paused(Box<Paused>),
}

impl Pending {
    pub fn id(&self) -> ProposalId {
        self.to_approve().id
    }

    pub fn request(&self) -> &Request {
        match self {
            Self::Proposal(proposal) => &proposal.receipt.request,
            Self::Paused(paused) => &paused.order.request,
        }
    }

    /// What an approval of it must say.
    pub fn to_approve(&self) -> Waiting {
        match self {
            Self::Proposal(proposal) => Waiting::from(&**proposal),
            Self::Paused(paused) => Waiting { id: paused.id(), verified: true },
        }
    }

    pub(super) fn run(&self) -> &RunId {
        match self {
            Self::Proposal(proposal) => &proposal.receipt.run,
            Self::Paused(paused) => &paused.run,
        }
    }

    pub(super) fn created(&self) -> Timestamp {
        match self {
            Self::Proposal(proposal) => proposal.created,
            Self::Paused(paused) => paused.created,
        }
    }
}
