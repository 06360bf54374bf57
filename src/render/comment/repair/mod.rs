//! What the `fix` commands add to our comments.

pub mod ci;
pub mod comments;
pub(super) mod conflicts;
pub(super) mod coverage;
pub(super) mod findings;
