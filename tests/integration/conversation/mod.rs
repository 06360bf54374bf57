//! The conversation on a pull request, held through `atlasbot action` with a simulated GitHub.

mod commands;
mod commits;
mod conflicts;
mod faults;
mod findings;
pub mod fix_ci;
pub mod fix_comments;
mod fix_coverage;
mod forks;
mod gate;
mod history;
mod holding;
mod issues;
mod merge_queue;
mod overlap;
mod own_words;
mod regressions;
mod repeats;
pub mod reported;
mod required;
mod runs;
pub mod scene;
mod setup;
mod shallow;
mod signatures;
pub mod story;
mod submodules;
