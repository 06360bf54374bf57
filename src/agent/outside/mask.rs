//! Keeps a change from configuring the outside agent that reads it.
//!
//! An agent CLI takes hooks, servers, endpoints and instructions from files in its working folder.
//! It is therefore given a checkout in which those files are the target branch's.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::{
    agent::Agents,
    domain::id::Sha,
    git::{Edit, Repo},
};

/// The files and folders that the agents of the presets read at their start, at any depth.
const CONFIGURATION: &[&str] = &[
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".cursorrules",
    ".env",
    ".gemini",
    ".kigi",
    ".kimi",
    ".kimi-code",
    ".kiro",
    ".mcp.json",
    ".opencode",
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.local.md",
    "CLAUDE.md",
    "GEMINI.md",
    "bunfig.toml",
    "opencode.json",
    "opencode.jsonc",
];

/// The agent configuration in which one commit differs from the target branch.
pub struct Mask {
    repo: Repo,
    original: Sha,
    policy_commit: Sha,
    paths: BTreeSet<String>,
}

impl Agents {
    /// The configuration in `commit` to hide from these agents. Nothing is hidden from the built-in
    /// agent alone, since it reads no configuration from the tree.
    pub fn mask(&self, repo: &Repo, commit: &Sha, policy_commit: &Sha) -> Result<Mask> {
        let mut paths = BTreeSet::new();
        if self.needs_sandbox() {
            paths.extend(repo.diff(policy_commit, commit)?.paths().filter_map(configuration_in));
        }
        let (original, policy_commit) = (commit.clone(), policy_commit.clone());
        Ok(Mask { repo: repo.clone(), original, policy_commit, paths })
    }
}

impl Mask {
    /// The commit to check out in place of `commit`, which is the original or a descendant of it.
    /// The coder's own edits since the original stay in view, unless they conflict with the mask.
    pub fn over(&self, commit: &Sha) -> Result<Sha> {
        if self.paths.is_empty() {
            return Ok(commit.clone());
        }
        let masked = self.take_from(&self.policy_commit, &self.original)?;
        if *commit == self.original {
            return Ok(masked);
        }
        let edited = self.repo.transplant([&self.original, commit], &masked)?;
        edited.or_else(|_| self.take_from(&self.policy_commit, commit))
    }

    /// Moves work that was done on the masked commit onto the original. If the coder's edit of a
    /// masked file conflicts with the author's, the author's files are kept.
    pub fn lift(&self, edited: &Sha) -> Result<Sha> {
        if self.paths.is_empty() {
            return Ok(edited.clone());
        }
        let lifted = self.repo.transplant([&self.over(&self.original)?, edited], &self.original)?;
        lifted.or_else(|_| self.take_from(&self.original, edited))
    }

    fn take_from(&self, source: &Sha, onto: &Sha) -> Result<Sha> {
        let take = |path: &String| Edit::Take { path: path.clone(), from: source.clone() };
        self.repo.compose(onto, &self.paths.iter().map(take).collect::<Vec<_>>())
    }
}

/// The outermost configuration file or folder that `path` is, or lies in.
fn configuration_in(path: &str) -> Option<String> {
    let names: Vec<_> = path.split('/').collect();
    let is_known = |name: &&str| CONFIGURATION.iter().any(|known| known.eq_ignore_ascii_case(name));
    Some(names[..=names.iter().position(is_known)?].join("/"))
}
