//! The rules of the `fix` commands that make a pull request ready to merge.

pub mod ci;
pub mod comments;
pub mod conflicts;
pub mod coverage;
