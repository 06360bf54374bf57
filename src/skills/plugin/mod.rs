//! Plugins: folders of skills, commands, critics, hooks, MCP servers and language servers.

mod command;
mod language_server;
mod read;
mod server;

use std::{collections::BTreeMap, fmt::Display};

use anyhow::Result;
use serde::Serialize;

use super::{
    Catalog, Problem, Provenance, Skill, TargetCommit, files::Files, hooks::Hook,
    install::PluginStore, store::read_pinned,
};
pub use command::{Command, Expansion};
pub use language_server::{LanguageServer, LanguageServerConfig};
pub use server::{Server, ServerConfig};

/// Each folder in here is one of a repository's own plugins.
const IN_REPOSITORY: &str = ".agents/plugins";

#[derive(Serialize)]
pub struct Plugin {
    pub name: String,
    pub version: Option<String>,
    pub description: Option<String>,
    pub origin: Provenance,
    /// The hash of all the plugin's files. The operator gives trust to this hash.
    pub hash: String,
    pub enabled: bool,
    pub trusted: bool,
    pub skills: Vec<Skill>,
    pub commands: Vec<Command>,
    pub critics: Vec<PluginCritic>,
    pub hooks: Vec<Hook>,
    pub servers: Vec<ServerConfig>,
    pub language_servers: Vec<LanguageServerConfig>,
    /// The parts of the plugin that atlasbot does not support.
    pub unused: Vec<String>,
    /// The parts of the plugin that could not be loaded. The other parts still work.
    pub problems: Vec<Problem>,
    #[serde(skip)]
    pub(super) files: Files,
}

/// One of a plugin's agents, which reads each change beside our own critics.
#[derive(Debug, Clone, Serialize)]
pub struct PluginCritic {
    pub name: String,
    pub description: Option<String>,
    #[serde(skip)]
    pub instructions: String,
}

/// Every known plugin, enabled or not. The operator's plugin wins over a repository's of the same
/// name.
#[derive(Default)]
pub struct Plugins {
    by_name: BTreeMap<String, Plugin>,
    /// Plugins that could not be loaded at all.
    pub problems: Vec<Problem>,
}

impl Catalog {
    pub fn plugins(&self, target: Option<&TargetCommit>) -> Plugins {
        let mut plugins = Plugins::default();
        if let Some(target) = target {
            plugins.add_committed(target);
        }
        for path in &self.settings.plugins {
            let (name, origin) =
                (path.file_name().unwrap_or_default(), Provenance::Folder { path: path.clone() });
            plugins.add(path.display(), || {
                Plugin::read(Files::of_folder(path)?, &name.to_string_lossy(), origin)
            });
        }
        match PluginStore::read(self.plugins_dir()) {
            Ok(store) => {
                plugins.add_installed(&store);
                for plugin in plugins.by_name.values_mut() {
                    plugin.trusted = self.trusts(&store, &plugin.hash);
                }
            }
            Err(error) => plugins.problems.push(Problem::new("installed plugins", &error)),
        }
        plugins
    }
}

impl Plugins {
    pub fn all(&self) -> impl Iterator<Item = &Plugin> {
        self.by_name.values()
    }

    pub fn enabled(&self) -> impl Iterator<Item = &Plugin> {
        self.all().filter(|plugin| plugin.enabled)
    }

    pub fn get(&self, name: &str) -> Option<&Plugin> {
        self.by_name.get(name)
    }

    /// The plugins that could not be loaded, followed by the broken parts of the enabled ones.
    pub fn all_problems(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().chain(self.enabled().flat_map(|plugin| &plugin.problems))
    }

    /// Expands `/name arguments` or `/plugin:name arguments`. The error says what to type instead.
    pub fn expand(&self, call: &str) -> Result<Expansion, String> {
        let call = call.trim().trim_start_matches('/');
        let (name, arguments) = call.split_once(char::is_whitespace).unwrap_or((call, ""));
        let name = name.to_lowercase();
        let all = self.enabled().flat_map(|plugin| {
            plugin.commands.iter().map(|it| (format!("{}:{}", plugin.name, it.name), it))
        });
        let (matching, others): (Vec<_>, Vec<_>) =
            all.partition(|(full, command)| *full == name || command.name == name);
        let listed = |commands: &[(String, &Command)]| {
            commands.iter().map(|(full, _)| format!("/{full}")).collect::<Vec<_>>().join(", ")
        };
        match matching.as_slice() {
            [(_, command)] => Ok(command.expand(arguments.trim())),
            [] if others.is_empty() => Err("no enabled plugin has any command".to_owned()),
            [] => Err(format!("no enabled plugin has that command; there are {}", listed(&others))),
            _ => Err(format!(
                "several plugins have that command; say which of {}",
                listed(&matching)
            )),
        }
    }

    fn add(&mut self, path: impl Display, read: impl FnOnce() -> Result<Plugin>) {
        match read() {
            Ok(plugin) => _ = self.by_name.insert(plugin.name.clone(), plugin),
            Err(error) => self.problems.push(Problem::new(path, &error)),
        }
    }

    fn add_committed(&mut self, target: &TargetCommit) {
        let paths =
            target.repo.files_under(&target.commit, IN_REPOSITORY).unwrap_or_else(|error| {
                self.problems.push(Problem::new(IN_REPOSITORY, &error));
                Vec::new()
            });
        let mut names: Vec<_> = paths
            .iter()
            .filter_map(|path| Some(path[IN_REPOSITORY.len() + 1..].split_once('/')?.0))
            .collect();
        names.dedup();
        for name in names {
            let path = format!("{IN_REPOSITORY}/{name}");
            self.add(&path, || {
                Plugin::read(
                    Files::of_commit(target, &path)?,
                    name,
                    Provenance::Repository { path: path.clone() },
                )
            });
        }
    }

    fn add_installed(&mut self, store: &PluginStore) {
        for (name, entry) in &store.manifest.installed {
            let folder = store.path_of(name);
            self.add(folder.display(), || {
                let plugin =
                    Plugin::read(read_pinned(&folder, &entry.sha256)?, name, entry.origin())?;
                Ok(Plugin { enabled: entry.about.enabled, ..plugin })
            });
        }
    }
}

impl Plugin {
    /// Whether it has anything that needs the operator's trust.
    pub fn has_code(&self) -> bool {
        !self.hooks.is_empty() || !self.servers.is_empty() || !self.language_servers.is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        let has_text =
            !self.skills.is_empty() || !self.commands.is_empty() || !self.critics.is_empty();
        !has_text && !self.has_code() && self.unused.is_empty() && self.problems.is_empty()
    }
}
