//! Review, atlas and weave, from commits to a receipt. This folder knows nothing of GitHub.
//!
//! An [`Engine`] lasts as long as the process. A caller begins a [`Run`] on it, and passes the run
//! to one entry point, such as [`review()`] or [`atlas()`]. Each stage returns a value: `coding` and
//! `weave` produce the work, `assess` examines it, and `outcome` assembles the receipt from both.

mod advice;
mod assess;
mod atlas;
mod coding;
mod commit_message;
mod dispatch;
mod engine;
mod inputs;
mod instructions;
mod last_review;
mod learn;
mod memory;
mod order;
mod outcome;
mod past_bugs;
mod pause;
mod question;
mod repair;
mod replay;
mod resume;
mod review;
mod run;
mod scrub;
mod setup;
mod sweep;
mod weave;

pub use self::{
    advice::Adviser,
    atlas::atlas,
    engine::{Engine, Parts},
    last_review::LastReviews,
    memory::{MemoryStore, NotStored},
    order::{AtlasOrder, Coders},
    outcome::RunOutcome,
    past_bugs::Past,
    pause::{Paused, Wait, approve_plan},
    question::{Question, answer},
    repair::conflicts::replay as replay_merge,
    replay::{replay, rerun},
    resume::{Unfinished, abandon, resume, unfinished},
    review::{Earlier, ReviewParams, review},
    run::{Cancelled, Run, Start, Trust},
    sweep::{SweepStore, order_to_fix, rerun as rerun_sweep, sweep},
};
pub use crate::agent::Note;
