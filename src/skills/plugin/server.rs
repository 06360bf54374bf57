//! A plugin's MCP servers, as configured and as jobs for the sandbox.

use std::{collections::BTreeMap, io, path::Path};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    sandbox::{Network, SandboxJob},
    skills::{extensions::UnpackedPlugin, front_matter::slug},
};

/// One entry of `.mcp.json`, or the same keys of one in `.lsp.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ServerConfig {
    #[serde(skip_deserializing)]
    pub name: String,
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    /// The server's variables. They are never shown, as people put keys here.
    #[serde(default, skip_serializing)]
    env: BTreeMap<String, String>,
}

/// A trusted server that speaks over its standard input and output.
pub struct Server {
    pub name: String,
    pub(in crate::skills) config: ServerConfig,
    pub(in crate::skills) plugin: UnpackedPlugin,
    pub(in crate::skills) network: Network,
    /// The operator's variables that the configuration may use.
    pub(in crate::skills) variables: BTreeMap<String, String>,
}

impl ServerConfig {
    /// Reads every server in `config`. Remote servers are unsupported, and are added to `unused`.
    pub(super) fn all_in(config: &Value, unused: &mut Vec<String>) -> Result<Vec<Self>> {
        let entries = config
            .get("mcpServers")
            .unwrap_or(config)
            .as_object()
            .context("`mcpServers` is not an object")?;
        let mut servers = Vec::new();
        for (name, entry) in entries {
            if entry.get("url").is_some() {
                unused.push(format!("the remote MCP server `{name}`"));
                continue;
            }
            let server =
                Self::deserialize(entry).with_context(|| format!("the server `{name}`"))?;
            servers.push(Self { name: slug(name)?, ..server });
        }
        Ok(servers)
    }
}

impl Server {
    /// The job that starts it in `cwd`, which it can read and not write.
    pub fn job(&self, cwd: &Path) -> io::Result<SandboxJob> {
        let words = [&self.config.command].into_iter().chain(&self.config.args);
        let words = words.map(|word| self.expand(word, cwd)).collect::<io::Result<Vec<_>>>()?;
        let line = shlex::try_join(words.iter().map(String::as_str)).map_err(io::Error::other)?;

        let mut job = self.plugin.job(&format!("exec {line}"), cwd).network(self.network);
        for (name, value) in &self.config.env {
            job = job.env(name, self.expand(value, cwd)?);
        }
        Ok(job)
    }

    /// Fills in the variables that the configuration may use when the server runs in `cwd`.
    pub(super) fn expand(&self, text: &str, cwd: &Path) -> io::Result<String> {
        let mut variables = self.variables.clone();
        variables.extend(self.plugin.variables(cwd));
        expand(text, &variables)
    }
}

/// Replaces `${NAME}` and `${NAME:-default}`.
fn expand(text: &str, variables: &BTreeMap<String, String>) -> io::Result<String> {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, (inside, after))) =
        rest.split_once("${").and_then(|(before, open)| Some((before, open.split_once('}')?)))
    {
        let (name, default) =
            inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        let missing = || {
            io::Error::other(format!(
                "it needs ${{{name}}}; for an MCP server, set it, and list it in `extensions.env`"
            ))
        };
        expanded.extend([
            before,
            variables.get(name).map(String::as_str).or(default).ok_or_else(missing)?,
        ]);
        rest = after;
    }
    Ok(expanded + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_given_variables_are_expanded() {
        let variables = BTreeMap::from([("ROOT".to_owned(), "/${X}".to_owned())]);
        assert_eq!(
            expand("${ROOT}/a ${PORT:-80} $HOME ${", &variables).unwrap(),
            "/${X}/a 80 $HOME ${"
        );
        assert!(expand("${PATH}", &variables).is_err());
    }
}
