//! Finds a repository's test command and installs what its tests depend on.

mod cargo;
mod environment;
mod environments;
mod go;
mod layer;
mod listing;
mod node;
mod plan;
mod python;
mod recipe;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod transfer;

use std::{borrow::Cow, path::PathBuf};

pub use environment::Environment;
pub use environments::{Environments, Folders, Lineage};
pub use plan::{Plan, discover};

use crate::sandbox::Outcome;
use listing::Listing;
use recipe::Recipe;

/// Everything that is particular to one language's package managers.
trait Ecosystem: Sync {
    /// Tells the ecosystems apart.
    fn name(&self) -> &'static str;

    /// The programs that a command names when it needs this ecosystem.
    fn programs(&self) -> &'static [&'static str];

    /// The folders that each hold one project, or one workspace. The root is `""`.
    fn folders(&self, listing: &Listing) -> Vec<String>;

    /// The command that tests the project, from its own folder, if it has tests.
    fn test_command(&self, listing: &Listing, folder: &str) -> Option<String>;

    /// Adds whatever the project needs before its tests can run.
    fn set_up(&self, listing: &Listing, project: &Project, recipe: &mut Recipe);

    /// The part of a manifest that set-up reads, so that editing the rest installs nothing anew.
    fn essence(&self, _listing: &Listing, _folder: &str, _name: &str) -> Option<serde_json::Value> {
        None
    }
}

const ECOSYSTEMS: [&dyn Ecosystem; 4] = [&python::Python, &node::Node, &cargo::Cargo, &go::Go];

/// One folder that one package manager looks after.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Project {
    ecosystem: &'static str,
    folder: String,
    /// What will run it, which may call for a runner that it does not declare.
    command: String,
}

/// `text` as one word of a shell command, or as an empty one if no word can hold it.
pub(super) fn quote(text: &str) -> Cow<'_, str> {
    shlex::try_quote(text).unwrap_or("''".into())
}

/// `command`, to be started from the repository's root and run in `folder`.
fn in_folder(folder: &str, command: &str) -> String {
    match folder {
        "" => command.to_owned(),
        _ if folder.starts_with('-') => {
            format!("cd {} && {command}", quote(&format!("./{folder}")))
        }
        _ => format!("cd {} && {command}", quote(folder)),
    }
}

/// Both of a job's streams.
pub(super) fn printed(outcome: &Outcome) -> String {
    [outcome.stdout.trim_end(), outcome.stderr.trim_end()].join("\n")
}

/// Where this machine has a program.
fn on_host(program: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path).map(|folder| folder.join(program)).find(|path| path.is_file())
}
