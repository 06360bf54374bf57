//! A repository's recipe: finding it, setting it up, its services, and the cache of set-ups.

mod candidates;
mod ci_files;
mod ci_step;
mod environment;
mod environments;
mod given;
mod layer;
mod progress;
mod projects;
mod reading;
mod recipe;
mod review;
mod scripted;
mod search;
mod services;
mod setup;
#[cfg(test)]
mod tests;
mod transfer;
mod workflow;

pub use candidates::{Candidates, Choice, discover};
pub use ci_files::{defines_ci, has_ci};
pub use ci_step::{CiStep, JobKind, job_commands, job_kind};
pub use environment::Environment;
pub use environments::{Commits, Environments, Folders};
pub use progress::with_progress;
pub use recipe::Recipe;
pub use review::Review;
pub use workflow::names_for_pull_requests;
