//! Finds out whether the tests hold a change: whether they run its lines, and notice faults in them.
//!
//! One tree has a probe before each changed statement and every mutant behind a switch, so it is
//! built once. Its first run, with no mutant on, is the control, and shows which tests reach what.
//! The control begins with the tests nearest to the change, and takes in the whole suite only if
//! those leave something unrun or uncaught.

mod budget;
mod calls;
mod control;
mod coverage;
mod disturbed;
mod early_run;
mod examine;
mod existing;
mod merged;
mod mutants;
mod nearest;
mod plan;
mod probed;
mod probed_suite;
mod remembered;
mod session;
mod trials;

pub(super) use self::existing::lines_run;
pub use self::mutants::LastReview;
pub use self::plan::SHOWCASES;
pub(super) use self::{
    early_run::EarlyRun,
    examine::{EarlierWork, examine, is_due},
};
