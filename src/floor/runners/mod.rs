//! Runs one test command and gathers a result for each test from the runners that it starts.
//!
//! The command runs as written. Recorders reach the runners through the environment and through
//! stand-ins on `PATH`, so results arrive behind `make` or a script, and nothing is read from the
//! console, where a test could print whatever it likes.

mod bench;
mod cargo;
mod go;
mod journal;
mod junit;
mod layout;
mod manifest;
mod node;
mod plant;
mod python;
mod recorder;
mod tally;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use bench::Bench;
pub use layout::{Role, is_defined_in, role};
pub use manifest::with_runner_config_of;

use crate::{
    domain::suite::{Runner, TestResult},
    sandbox::Job,
};
use plant::Graft;
use recorder::{Hook, Record};
use tally::Tally;

/// Everything that is particular to one language's runners.
trait Family: Sync {
    /// The recorders and stand-ins that a run needs.
    fn hooks(&self) -> &'static [Hook];

    /// Sets the variables that lead the runners to the `hooks` folder.
    fn attach(&self, job: Job, _hooks: &Path) -> Job {
        job
    }

    /// Reads the records of this family's stand-ins. Journals are read for every family alike.
    fn read(&self, _records: &[Record], _tally: &mut Tally) {}

    /// What `path` is to these runners, if its name alone says so.
    fn role(&self, path: &str) -> Option<Role>;

    /// Adds tests that must fail to a file, given those of its tests that passed, in order of line.
    fn plant(&self, file: &str, source: &str, passed: &[&TestResult]) -> Option<Graft>;

    /// A command that runs the tests in `file` and few others, in the manner of `suite`.
    fn command_for(&self, file: &str, suite: Suite) -> Option<String>;
}

const FAMILIES: [&dyn Family; 4] = [&python::Python, &node::Node, &cargo::Cargo, &go::Go];

/// One of a project's own commands, and the runners that it may start.
#[derive(Clone, Copy)]
pub struct Suite<'a> {
    pub command: &'a str,
    pub runners: &'a [Runner],
}

/// A command that runs one new test file, in the manner of `suite`.
pub fn command_for(file: &str, suite: Suite) -> Option<String> {
    FAMILIES.iter().find_map(|family| family.command_for(file, suite))
}

/// Splits a discovered `cd web && npm test` into its prefix and `file`'s path from that folder.
fn from_command_folder<'a>(command: &'a str, file: &'a str) -> (&'a str, &'a str) {
    let inside = || {
        let (change, _) = command.split_once(" && ")?;
        let folder = change.strip_prefix("cd ")?.trim_matches('\'').trim_start_matches("./");
        let file = file.strip_prefix(folder)?.strip_prefix('/')?;
        Some((&command[..change.len() + " && ".len()], file))
    };
    inside().unwrap_or(("", file))
}
