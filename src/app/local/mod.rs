//! The commands that work on the user's own repository.

mod advice;
mod atlas;
mod base;
mod branch;
mod decisions;
mod fix;
mod fix_conflicts;
mod fix_coverage;
mod fix_findings;
mod learn;
mod memory;
mod replay;
mod review;
mod status;
mod sweep;
mod unused_settings;
mod waiting;

use anyhow::Result;

pub use self::{status::outline, unused_settings::mention_unused_settings};
use super::{console, context::AppContext};
use crate::{
    domain::{id::Sha, progress::Watcher, proposal::Target},
    gate::GateRecords,
    git::Repo,
    pipeline::{MemoryStore, Run, Start, Trust},
};

pub struct Local<'a> {
    context: &'a AppContext,
    pub repo: Repo,
    /// Who follows its runs in place of the console.
    watcher: Option<Watcher>,
}

impl<'a> Local<'a> {
    pub fn open(context: &'a AppContext) -> Result<Self> {
        Ok(Self { context, repo: Repo::discover(&context.folder)?, watcher: None })
    }

    pub fn watched_by(self, watcher: Watcher) -> Self {
        Self { watcher: Some(watcher), ..self }
    }

    /// Does `work` in a new run. Its progress line and its worktrees are gone when this returns.
    pub fn within_run<T>(
        &self,
        policy_commit: &Sha,
        work: impl FnOnce(&Run) -> Result<T>,
    ) -> Result<T> {
        work(&Run::begin(&self.context.engine()?, self.start(policy_commit))?)
    }

    fn start(&self, policy_commit: &Sha) -> Start {
        Start {
            repo: self.repo.clone(),
            policy_commit: policy_commit.clone(),
            subject: None,
            cause: None,
            trust: Trust::Own,
            memory: self.memory_store(policy_commit).read_or_go_without(),
            watcher: self.watcher.clone().unwrap_or_else(console::watcher),
            cancel: self.context.cancel.clone(),
        }
    }

    fn records(&self) -> GateRecords<'_> {
        GateRecords::new(self.repo.records(None), Target::Local)
    }

    fn memory_store<'b>(&'b self, tip: &'b Sha) -> MemoryStore<'b> {
        let is_default_branch =
            matches!(self.repo.current_branch().as_deref(), Some("main" | "master"));
        MemoryStore { repo: &self.repo, remote: None, tip, is_default_branch }
    }

    fn head(&self) -> Result<Sha> {
        self.repo.resolve("HEAD")
    }

    /// Notes what the checkout has and a run goes without. The run's settings are those of `source`.
    fn mention_left_out(&self, source: &Sha) -> Result<()> {
        if !self.repo.is_clean()? {
            console::note("uncommitted changes are left out; commit them to include them");
        }
        mention_unused_settings(&self.repo, source)
    }
}
