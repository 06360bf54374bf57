//! Runs one test command and gathers a result for each test from the runners that it starts.
//!
//! The command runs as written. Recorders reach the runners through the environment and through
//! stand-ins on `PATH`, so results arrive behind `make` or a script, and nothing is read from the
//! console, where a test could print whatever it likes.

mod command_runner;
mod plant;
mod recorder;
#[cfg(test)]
mod tests;
mod watch;

pub use command_runner::{CommandRunner, Probing};
pub use watch::Watch;
