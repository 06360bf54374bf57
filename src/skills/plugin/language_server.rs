//! A plugin's language servers, as configured and as jobs for the sandbox.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Server, ServerConfig};
use crate::{
    sandbox::{Network, SandboxJob},
    skills::extensions::UnpackedPlugin,
};

/// One entry of `.lsp.json`. Some tools write its keys in snake case.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LanguageServerConfig {
    #[serde(flatten)]
    pub program: ServerConfig,
    /// The language of each file extension that the server reads.
    #[serde(alias = "extensionToLanguage", alias = "extension_to_language")]
    pub extensions: BTreeMap<String, String>,
    #[serde(default, skip_serializing, alias = "initializationOptions")]
    pub initialization_options: Value,
    #[serde(default, skip_serializing)]
    pub settings: Value,
    #[serde(default, skip_serializing, alias = "workspaceFolder")]
    workspace_folder: String,
    /// In milliseconds.
    #[serde(default, skip_serializing, alias = "startupTimeout")]
    pub startup_timeout: Option<u32>,
}

/// A trusted language server.
pub struct LanguageServer {
    pub config: LanguageServerConfig,
    server: Server,
}

impl LanguageServerConfig {
    /// Reads every server in `config`. Those that listen on a socket are added to `unused`.
    pub(super) fn all_in(config: &Value, unused: &mut Vec<String>) -> Result<Vec<Self>> {
        let entries = config.get("lspServers").unwrap_or(config).as_object();
        let mut servers = Vec::new();
        for (name, entry) in entries.context("`lspServers` is not an object")? {
            if entry["transport"].as_str().is_some_and(|transport| transport != "stdio") {
                unused.push(format!("the language server `{name}`, whose transport is not stdio"));
                continue;
            }
            let mut server = Self::of(entry).with_context(|| format!("the server `{name}`"))?;
            server.program.name.clone_from(name);
            servers.push(server);
        }
        Ok(servers)
    }

    fn of(entry: &Value) -> Result<Self> {
        let lists_files = ["extensionToLanguage", "extension_to_language", "extensions"]
            .iter()
            .any(|key| entry[key].as_object().is_some_and(|map| !map.is_empty()));
        ensure!(lists_files, r#"it needs `extensionToLanguage`, such as {{".py": "python"}}"#);
        Ok(Self::deserialize(entry)?)
    }

    /// The language of `file`, if the server reads it. Of `.ts` and `.d.ts`, the longer decides.
    pub fn language_of(&self, file: &Path) -> Option<&str> {
        let name = format!(".{}", file.file_name()?.to_string_lossy().to_lowercase());
        let matching = self.extensions.iter().filter(|(extension, _)| {
            let rest = name.strip_suffix(&extension.trim_start_matches('.').to_lowercase());
            rest.is_some_and(|rest| rest.ends_with('.'))
        });
        matching.max_by_key(|(extension, _)| extension.len()).map(|(_, language)| language.as_str())
    }
}

impl LanguageServer {
    /// It may run a pull request's code, so it never gets the network or the operator's variables.
    pub(in crate::skills) fn new(config: &LanguageServerConfig, plugin: UnpackedPlugin) -> Self {
        let server = Server {
            name: config.program.name.clone(),
            config: config.program.clone(),
            plugin,
            network: Network::None,
            variables: BTreeMap::new(),
        };
        Self { config: config.clone(), server }
    }

    pub fn name(&self) -> &str {
        &self.server.name
    }

    /// The job that starts it in `checkout`, which it can read and not write.
    pub fn job(&self, checkout: &Path) -> io::Result<SandboxJob> {
        self.server.job(checkout)
    }

    /// The folder of `checkout` that it takes as the project's root.
    pub fn workspace(&self, checkout: &Path) -> io::Result<PathBuf> {
        let folder = self.server.expand(&self.config.workspace_folder, checkout)?;
        Ok(checkout.join(folder).components().collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(entry: Value) -> Result<Vec<LanguageServerConfig>> {
        LanguageServerConfig::all_in(&json!({ "c/c++": entry }), &mut Vec::new())
    }

    #[test]
    fn the_longest_whole_extension_names_the_language() {
        let extensions = json!({".ts": "code", "d.ts": "types", "Dockerfile": "docker"});
        let server = read(json!({"command": "serve", "extensions": extensions})).unwrap().remove(0);
        let languages = ["a/b.TS", "b.d.ts", "Dockerfile", "b.mts", "a.ts/b"]
            .map(|file| server.language_of(Path::new(file)));
        assert_eq!(languages, [Some("code"), Some("types"), Some("docker"), None, None]);
    }

    #[test]
    fn a_missing_key_is_named() {
        for (entry, key) in [
            (json!({"command": "serve"}), "`extensionToLanguage`"),
            (json!({"extensionToLanguage": {".c": "c"}}), "`command`"),
        ] {
            assert!(format!("{:#}", read(entry).unwrap_err()).contains(key), "{key}");
        }
    }
}
