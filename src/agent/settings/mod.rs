//! The operator's `[agent]` section.

mod model;
mod provider;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    model::ModelSettings,
    provider::{Api, Provider},
};
use super::outside::Preset;

/// How agents are run.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// An agent CLI that plays the roles in place of the built-in agent: `kimi`, `claude`, `codex`,
    /// `gemini`, `cursor`, `kiro`, `kigi` or `opencode`.
    pub preset: Option<Preset>,
    /// A shell command that plays the roles in place of a preset or the built-in agent.
    pub command: Option<String>,
    /// How to talk to the command: `stdio` (the prompt on stdin, the answer on stdout) or `acp`.
    pub protocol: Protocol,
    /// Roles that have an agent of their own.
    pub roles: Roles,
    /// The names of the environment variables that an outside agent gets, such as its key.
    pub env: Vec<String>,
    /// Files and folders that an outside agent may read, besides the files that the command names.
    pub readable: Vec<PathBuf>,
    /// Whether outside agents also run on pull requests from forks. Such an agent has its key and
    /// the network while it reads, and may run, a stranger's code.
    pub forks: bool,
    /// How long an outside agent may take for one task.
    pub timeout_seconds: u64,
    /// How many replies the built-in coder gets for one task.
    pub coder_steps: u32,
    /// How many replies each of the built-in read-only roles gets for one task.
    pub reader_steps: u32,
    /// How many tokens the built-in agent may spend on one task before it has to conclude.
    pub task_tokens: u64,
    /// How long one command of the built-in coder's shell, or of `run_both`, may take.
    pub shell_timeout_seconds: u64,
    /// How many commands a critic or the verifier may run with `run_both` in one task. 0 turns the
    /// tool off.
    pub run_both_calls: usize,
    /// How long those commands may take together. One may take a quarter of it.
    pub run_both_seconds: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            preset: None,
            command: None,
            protocol: Protocol::Stdio,
            roles: Roles::default(),
            env: Vec::new(),
            readable: Vec::new(),
            forks: false,
            timeout_seconds: 1200,
            coder_steps: 60,
            reader_steps: 30,
            task_tokens: 2_000_000,
            shell_timeout_seconds: 600,
            run_both_calls: 12,
            run_both_seconds: 360,
        }
    }
}

/// How atlasbot talks to the command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    Stdio,
    Acp,
}

/// Roles that have an agent of their own: `model`, `command` or the name of a preset.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Roles {
    /// The agent that reads the repository first: `model`, `command` or the name of a preset.
    pub scout: Option<String>,
    /// The agent that splits a `weave` into parts.
    pub planner: Option<String>,
    /// The agent that writes changes.
    pub coder: Option<String>,
    /// The agent of every critic, or reviewing role, that has none of its own.
    pub critics: Option<String>,
    /// The correctness critic's agent.
    pub correctness: Option<String>,
    /// The code-quality critic's agent.
    pub code_quality: Option<String>,
    /// The security critic's agent.
    pub security: Option<String>,
    /// The agent that checks the critics' claims.
    pub verifier: Option<String>,
    /// The agent that answers questions.
    pub explainer: Option<String>,
}

/// A text setting, unless it is absent or blank.
pub(super) fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
