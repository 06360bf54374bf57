//! The rules of `fix coverage`: what there is to cover, and what the new tests must show.

mod judge;
mod measurement;
#[cfg(test)]
mod tests;
mod work;

pub use self::{
    judge::{judge, may_show_a_bug},
    measurement::{Coverage, written_tests},
    work::{Uncoverable, is_called_for, work_in},
};
use crate::domain::{
    id::Sha,
    kind::Kind,
    request::{Goal, Request},
};

/// The request to test what a branch changes, compared with the commit `target`.
pub fn request(target: Sha) -> Request {
    const CRITERIA: [&str; 2] = [
        "Only tests are added or changed",
        "Each new test expects what the code is meant to do, and none pins a bug",
    ];
    Request {
        goal: Some(Goal::Coverage),
        criteria: CRITERIA.map(str::to_owned).into(),
        kind: Kind::Test,
        compared_with: Some(target),
        ..Request::describing("Add the missing tests")
    }
}
