//! The rules of `fix comments`: whose words count, what became of each thread, and what proof is due.

mod choice;
mod outcome;
mod proof;
mod review;
#[cfg(test)]
mod tests;
mod trace;

pub use self::{
    choice::{AuthorKind, Comment, LeftOut, NoThreads, choose},
    outcome::{Outcome, Seen, State, outcomes},
    proof::{judge, needs_no_proof},
    review::{Place, Review, Thread, threads_of},
    trace::{Trace, traces},
};
use crate::domain::request::{Goal, Request};

/// The request to do what the threads of `review` ask. Their words are maintainers' words, so they
/// can give leave to change a test.
pub fn request(review: Review) -> Request {
    const CRITERION: &str =
        "Each thread is done as it asks or left alone, and nothing else changes";
    Request {
        goal: Some(Goal::Comments),
        criteria: vec![CRITERION.to_owned()],
        kind: review.kind(),
        remarks: review.threads.iter().map(Thread::as_remark).collect(),
        review: Some(review),
        ..Request::describing("Address the review feedback")
    }
}
