//! Skills and plugins: where they are found, how they are pinned, and which ones a run uses.
//!
//! Nothing here can remove a finding or close a gap. Text is loaded when it is enabled; code runs
//! only when the operator trusts its hash, and then in the sandbox.

mod choices;
mod extensions;
mod files;
mod front_matter;
mod hooks;
mod install;
mod library;
mod plugin;
mod select;
mod settings;
mod skill;
mod source;
mod store;
mod trial;

use std::{
    fmt,
    path::{Path, PathBuf},
};

use serde::Serialize;

use crate::{domain::id::Sha, git::Repo};
pub use extensions::{Advice, RunExtensions, RunFolders};
pub use hooks::{HookWorkspace, Hooks};
pub use library::Library;
pub use plugin::{
    Expansion, LanguageServer, LanguageServerConfig, Plugin, PluginCritic, Plugins, Server,
};
pub use select::{Choice, Query, can_select};
pub use settings::Settings;
pub use skill::Skill;

/// The skills and plugins that the operator has installed or named in the settings.
#[derive(Debug, Clone)]
pub struct Catalog {
    data_dir: PathBuf,
    settings: Settings,
}

/// The commit that a repository's own skills and plugins are read from: its target branch's tip.
#[derive(Clone)]
pub struct TargetCommit {
    pub repo: Repo,
    pub commit: Sha,
}

/// Where a skill or a plugin comes from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Provenance {
    BuiltIn,
    Installed { source: String, commit: Option<Sha> },
    Folder { path: PathBuf },
    Repository { path: String },
    Plugin { name: String },
}

/// A skill or plugin, or a part of one, that could not be loaded. The others still work.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub path: String,
    pub cause: String,
}

impl Catalog {
    pub fn new(data_dir: &Path, settings: &Settings) -> Self {
        Self { data_dir: data_dir.to_owned(), settings: settings.clone() }
    }
}

impl Problem {
    fn new(path: impl fmt::Display, cause: &anyhow::Error) -> Self {
        let cause = format!("{cause:#}");
        Self { path: path.to_string(), cause: cause.lines().next().unwrap_or_default().to_owned() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.cause)
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => f.write_str("built in"),
            Self::Installed { source, commit: None } => write!(f, "installed from {source}"),
            Self::Installed { source, commit: Some(commit) } => {
                write!(f, "installed from {source} at {}", commit.short())
            }
            Self::Folder { path } => write!(f, "{}", path.display()),
            Self::Repository { path } => write!(f, "{path} in the repository"),
            Self::Plugin { name } => write!(f, "plugin {name}"),
        }
    }
}
