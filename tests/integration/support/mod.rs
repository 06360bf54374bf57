//! Repositories and commands that the tests share.

mod agent;
pub mod held;
mod output;
mod project;

pub use agent::Agent;
pub use output::Ran;
pub use project::{Project, atlasbot, git, write_files};
