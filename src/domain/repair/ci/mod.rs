//! The rules of `fix ci`: what it asks for, whose failure it is, and what proves a repair.

pub mod audit;
pub mod failure;
pub mod judge;
pub mod log;
#[cfg(test)]
mod tests;
pub mod trial;

use self::failure::CiFailure;
use crate::domain::{
    kind::Kind,
    request::{Goal, Request},
};

/// The words are fixed, because what CI printed is the author's and reaches the coder only as data.
pub fn request(ci_failures: Vec<CiFailure>) -> Request {
    const TEXT: &str = "Fix the failing CI";
    Request {
        goal: Some(Goal::Ci),
        kind: Kind::Change,
        criteria: vec![TEXT.to_owned()],
        ci_failures,
        ..Request::describing(TEXT)
    }
}
