//! Runs a command confined, with limits. The manual's `sandbox.md` says what that guarantees.

mod backend;
mod capture;
mod deadline;
mod git_pointer;
mod host;
mod job;
mod launch;
mod lazy;
mod memory;
mod packages;
mod private_index;
mod process;
mod removal;
mod service;
mod settings;
mod view;

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod platform;
#[cfg(not(target_os = "linux"))]
#[path = "portable.rs"]
mod platform;

#[cfg(all(test, target_os = "linux"))]
mod tests;

pub use backend::Sandbox;
pub use deadline::Deadline;
pub use job::{JobOutput, Network, SandboxJob, TimeLimit};
pub use lazy::LazySandbox;
pub use memory::available_memory;
pub use process::Pipes;
pub use removal::remove_folder;
pub use service::Service;
pub use settings::{Mode, Settings};
