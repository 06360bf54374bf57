//! The settings that only the operator may choose.

use std::{fs, os::unix::fs::DirBuilderExt, path::PathBuf};

use schemars::JsonSchema;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use super::BadSetting;
use crate::{agent, app::server, bot, github, sandbox, skills};

/// What only the operator may set.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "OperatorSettings")]
pub struct Settings {
    /// Where run records, clones and caches are kept. By default `atlasbot` in `XDG_DATA_HOME` or
    /// `~/.local/share`, and for the Action in `RUNNER_TEMP`.
    pub data_dir: Option<PathBuf>,
    /// A `postgres://` or `sqlite:` address. By default SQLite in the data folder.
    #[serde(skip_serializing)]
    #[schemars(with = "Option<String>")]
    pub database_url: Option<SecretString>,
    /// What is logged: a level such as `debug`, or a filter such as `atlasbot::github=debug`. By
    /// default `info` for the server and the Action, else `warn`.
    pub log: Option<String>,
    /// How log lines are written.
    pub log_format: LogFormat,
    pub model: agent::ModelSettings,
    pub agent: agent::Settings,
    pub sandbox: sandbox::Settings,
    pub extensions: skills::Settings,
    pub bot: bot::Settings,
    pub github: github::Settings,
    pub server: server::Settings,
    /// The operator's file, if there is one. It may hold keys.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// Every key and token that this process was given, so that they can be kept out of output.
    #[serde(skip)]
    pub secrets: Vec<SecretString>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

impl Settings {
    /// The data folder as an absolute path, made if need be.
    pub fn data_dir(&self) -> Result<PathBuf, BadSetting> {
        let fix = "set ATLASBOT_DATA_DIR to a folder that can be written";
        let Some(folder) = &self.data_dir else {
            return Err(BadSetting(format!("there is no home folder to keep data in; {fix}")));
        };
        // Only the owner may read the folder, since it holds private code and its reviews.
        let made = fs::DirBuilder::new().mode(0o700).recursive(true).create(folder);
        made.and_then(|()| fs::canonicalize(folder)).map_err(|error| {
            BadSetting(format!("cannot make the data folder {}: {error}; {fix}", folder.display()))
        })
    }

    pub(super) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        (self.data_dir.iter_mut().chain(&mut self.github.private_key_file))
            .chain(&mut self.agent.readable)
            .chain(&mut self.sandbox.read_only)
            .chain(&mut self.extensions.skills)
            .chain(&mut self.extensions.plugins)
    }
}
