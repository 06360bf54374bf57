//! What the `fix` commands that make a pull request ready to merge add to an atlas run.

pub mod ci;
pub mod conflicts;
pub mod coverage;
