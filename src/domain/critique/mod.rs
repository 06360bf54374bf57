//! The rules around critics: what they read, where their findings point, and which are the same.

pub mod anchor;
pub mod duplicates;
pub mod merge;
pub mod reading;
pub mod targets;
