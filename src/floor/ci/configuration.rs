//! Finds the files of a change that decide what CI runs.

use anyhow::Result;

use crate::{
    domain::{change::Change, evidence::Evidence},
    floor::{Floor, Inputs, changed_files::ChangedFiles, documents},
    project::{defines_ci, job_commands},
};

impl Floor {
    /// The changed workflows and runner configuration. Returns `None` if the change needs no test.
    pub fn edits_to_ci(&self, change: &Change) -> Result<Option<Vec<String>>> {
        let Inputs { repo, policy, policy_commit, .. } = &self.inputs;
        let mut commands = self.find_candidates(change)?.candidates.first().commands;
        if change.diff.is_empty() || documents::are_all_that_changed(repo, change, &commands)? {
            return Ok(None);
        }
        for check in &policy.verify.checks {
            commands.extend(job_commands(repo, policy_commit, check.trim())?);
        }
        // As one command, they do not make a linter's settings count as the runner's.
        let evidence = Evidence { commands: vec![commands.join("\n")], ..Evidence::default() };
        let mut edited = ChangedFiles::sort(repo, change, &evidence)?.touched().runner_config;
        edited.extend(change.diff.paths().filter(|it| defines_ci(it)).map(str::to_owned));
        Ok(Some(Vec::from_iter(edited)))
    }
}
