//! Review and atlas, from commits to a receipt. Knows nothing of GitHub.
//!
//! An [`Engine`] lasts as long as the process and begins each [`Run`]. Whatever a run is asked to
//! do ends in the same examination: the floor, then the critics, then proof for what they claim.

mod atlas;
mod claims;
mod coder;
mod engine;
mod examine;
mod instructions;
mod journal;
mod panel;
mod proof;
mod question;
mod review;
mod run;

pub use self::{
    atlas::{AtlasOrder, Outcome, Revision},
    engine::{Engine, Parts, PolicySource, Start, Trust},
    question::Question,
    review::{Earlier, ReviewOrder},
    run::{Cancelled, Run},
};
pub use crate::agent::Note;
