//! The rules of a change that is split over several coders.

pub mod outcome;
pub mod plan;
pub mod schedule;
pub mod tasks;
