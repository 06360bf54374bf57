//! The rules of `fix conflicts`: what it asks for, when it refuses, and what a merge may change.

mod evidence;
pub mod markers;
mod refusal;
mod target;

pub use self::{
    evidence::{MergeEvidence, contradictions},
    refusal::{NoMerge, Obstacle},
    target::MergeTarget,
};
use crate::domain::{
    kind::Kind,
    request::{Goal, Request},
};

/// The request behind every `fix conflicts`. It leaves out the branch's name, whose words could be
/// read as leave to change a test.
pub fn request(target: MergeTarget) -> Request {
    const CRITERION: &str = "What each side of a conflict meant to do is kept";
    Request {
        goal: Some(Goal::Conflicts),
        merge: Some(target),
        criteria: vec![CRITERION.to_owned()],
        // A merge brings no behaviour of its own.
        kind: Kind::Refactor,
        ..Request::describing("Merge the target branch in, and resolve any conflicts")
    }
}
