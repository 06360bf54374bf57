//! What runs a repository's tests: the set-up, commands, variables and services.

use std::time::UNIX_EPOCH;

use super::services::Service;
use crate::{
    domain::{id::digest, recipe::Variables},
    languages::{
        LANGUAGES,
        packages::{Project, add},
        shell::on_host,
    },
};

/// A recipe is made once, so that every tree of a change is tested alike.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Recipe {
    /// Where each part of the recipe is written down, as parts of a sentence.
    pub sources: Vec<String>,
    /// Each command runs from the repository's root. The list is empty if none was given or found.
    pub commands: Vec<String>,
    /// Whether the commands come from the settings or the request.
    pub is_given: bool,
    /// The commands that only prepare for the others. They are in `commands` too.
    pub preparations: Vec<String>,
    /// A sentence for each test command of a script that is not among the commands.
    pub notes: Vec<String>,
    /// These commands run in each checkout, with the network, once its dependencies are installed.
    pub(super) setup: Vec<String>,
    pub(super) variables: Variables,
    pub(super) services: Vec<Service>,
    pub(super) projects: Vec<Project>,
}

impl Recipe {
    pub fn source(&self) -> String {
        self.sources.join(" and ")
    }

    /// A hash of everything, besides the tree, that could change a run's results.
    pub fn fingerprint(&self) -> String {
        let unsourced = Self { sources: Vec::new(), notes: Vec::new(), ..self.clone() };
        digest(&[env!("CARGO_PKG_VERSION"), &format!("{unsourced:?}"), &host_tools()])
    }

    /// Adds another project's recipe. Where the two disagree, this one wins.
    pub(super) fn merge(&mut self, other: Self) {
        self.is_given |= other.is_given;
        other.sources.into_iter().for_each(|source| add(&mut self.sources, source));
        other.commands.into_iter().for_each(|command| add(&mut self.commands, command));
        other.preparations.into_iter().for_each(|command| add(&mut self.preparations, command));
        other.notes.into_iter().for_each(|note| add(&mut self.notes, note));
        other.setup.into_iter().for_each(|step| add(&mut self.setup, step));
        other.projects.into_iter().for_each(|project| add(&mut self.projects, project));
        for (name, value) in other.variables {
            self.variables.entry(name).or_insert(value);
        }
        for service in other.services {
            if self.services.iter().all(|known| known.port != service.port) {
                self.services.push(service);
            }
        }
    }
}

/// Names the machine's toolchains by place and age, which is cheaper than asking for versions.
pub(super) fn host_tools() -> String {
    let programs = LANGUAGES.iter().flat_map(|language| language.programs());
    let describe = |program: &&str| {
        let path = on_host(program)?;
        let age = path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(format!("{} {}\n", path.display(), age.as_secs()))
    };
    programs.filter_map(describe).collect()
}
