//! Repositories and commands that the tests share.

mod agent;
mod output;
mod project;

pub use agent::Agent;
pub use output::Ran;
pub use project::{Project, atlasbot, git, write_files};
