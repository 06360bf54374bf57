//! The operator's `[extensions]` section.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Skills and plugins beyond those that are installed, and what plugins' code may do.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Folders to search for skills, which are used as they are and not pinned.
    pub skills: Vec<PathBuf>,
    /// Folders that each hold one plugin.
    pub plugins: Vec<PathBuf>,
    /// The hashes of plugins whose hooks and servers may run, as `plugin details` shows them.
    pub trust: Vec<String>,
    /// Give trusted MCP servers the network. Hooks and language servers never have it.
    pub network: bool,
    /// Variables that a trusted MCP server's configuration may use as `${NAME}`. Forks get none.
    pub env: Vec<String>,
}
