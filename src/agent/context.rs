//! What one model task runs with, and what it returns.

use std::{sync::OnceLock, time::Duration};

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::{Budget, Checks, Fault, Fence, RunningServers, fence::safe_line};
use crate::{
    domain::{role::Tier, spend::Spend},
    floor::BothSides,
    git::{LazyWorktree, Worktree},
    project::Environment,
    sandbox::{Sandbox, SandboxJob},
    skills::RunExtensions,
};

#[derive(Clone, Copy)]
pub struct TaskContext<'a> {
    /// What the role reads, and what the coder edits.
    pub worktree: &'a LazyWorktree,
    /// Without it the built-in coder has no shell, and no command agent or language server runs.
    pub sandbox: Option<&'a Sandbox>,
    /// The project's dependencies, for the coder's commands.
    pub environment: Option<&'a Environment>,
    /// Where `run_both` runs. Without it, no role has that tool.
    pub both_sides: Option<&'a BothSides<'a>>,
    /// Where the tests' results will be, for a critic that begins before they are there.
    pub late_checks: Option<&'a OnceLock<Checks>>,
    /// The budget that all the tasks of the run share.
    pub budget: &'a Budget,
    /// All the tasks of a run share one fence, so that their packets begin alike and can be cached.
    pub fence: &'a Fence,
    /// The run's skills, hooks and servers.
    pub extensions: &'a RunExtensions,
    pub language_servers: &'a RunningServers,
    pub cancel: &'a CancellationToken,
    pub tier: Tier,
    /// The tokens after which the built-in agent must answer. The operator's limit applies if it is
    /// lower.
    pub allowance: Option<u64>,
    /// The language of the prose in the answer.
    pub language: Option<&'a str>,
    /// The id of the weave node that the task belongs to.
    pub node: Option<&'a str>,
}

/// The result of a task, with its cost. A failed task has a cost too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskResult<T> {
    pub result: Result<T, Fault>,
    pub spend: Spend,
    /// One short line for each tool call, in order.
    pub tools: Vec<String>,
}

/// A back end's conversation about one task.
pub(super) trait Session {
    /// Works until there is a final message. `objection` says what was wrong with the last one.
    fn answer(&mut self, objection: Option<&str>, usage: &mut TaskUsage) -> Result<String, Fault>;
}

/// What a task has cost and done so far.
#[derive(Default)]
pub(super) struct TaskUsage {
    pub spend: Spend,
    pub tools: Vec<String>,
}

impl<'a> TaskContext<'a> {
    /// The worktree. If it cannot be checked out the task fails, so that a role never answers
    /// without access to the files.
    pub(super) fn files(&self) -> Result<&'a Worktree, Fault> {
        self.worktree.get().map_err(|error| Fault::Unavailable(safe_line(&error.to_string())))
    }

    /// Refuses a call of about `tokens` if the run is cancelled or cannot afford it.
    pub(super) fn admit(&self, tokens: u64) -> Result<(), Fault> {
        if self.cancel.is_cancelled() {
            return Err(Fault::Cancelled);
        }
        self.budget.admit(tokens)
    }

    pub(super) fn charge(&self, spend: Spend, usage: &mut TaskUsage) {
        usage.spend += spend;
        self.budget.record(spend);
    }

    /// A job that can read the worktree and its history, and ends no later than the run must.
    pub(super) fn reading_job(&self, script: &str, timeout: Duration) -> Result<SandboxJob, Fault> {
        let worktree = self.files()?;
        let job = SandboxJob::shell(script, worktree.path());
        let job = worktree.git_paths().into_iter().fold(job, SandboxJob::readable);
        Ok(job.timeout(timeout.min(self.budget.time_left())))
    }

    /// A job for the coder, which can also write the worktree, read skills and use the
    /// dependencies.
    pub(super) fn writing_job(&self, script: &str, timeout: Duration) -> Result<SandboxJob, Fault> {
        let job = self.reading_job(script, timeout)?.writable(self.files()?.path());
        let job = self.extensions.skill_folder().into_iter().fold(job, SandboxJob::readable);
        Ok(match self.environment {
            Some(environment) => environment.apply(job),
            None => job,
        })
    }
}
