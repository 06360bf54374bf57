//! What `apply` does about a piece of advice.

use super::{
    edit::{Applied, Edit},
    piece::Advice,
};
use crate::domain::{
    id::AdviceId,
    kind::Kind,
    request::{Goal, Request},
    scope::Paths,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Prescription {
    pub advice: Advice,
    pub cure: Cure,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Cure {
    /// A run with this request makes a proposal.
    Run(Box<Request>),
    /// A skill is to be written on this topic.
    Learn(String),
    /// No change to the repository would help.
    ByHand,
}

/// Why `apply` starts nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NotApplied {
    #[error("no advice has the id {0} now")]
    Unknown(AdviceId),
    #[error("a proposal cannot cure this. {0}")]
    ByHand(String),
    #[error("the cure belongs in this repository, and this branch is in a fork")]
    Fork,
    #[error("this branch has that change already")]
    AlreadyMade,
}

impl Edit {
    /// The request for this edit alone, as the cure of the advice `id`.
    pub fn request(&self, id: &AdviceId) -> Request {
        Request {
            goal: Some(Goal::Advice),
            advice: Some(Applied { id: id.clone(), edit: Some(self.clone()) }),
            scope: Paths::new([self.path()]).unwrap_or_default(),
            kind: Kind::Change,
            waives_proof: true,
            ..Request::describing(&self.title())
        }
    }
}
