//! The checked-out branch, as the gate sees it.

use anyhow::{Result, anyhow};
use jiff::Timestamp;

use super::Local;
use crate::{
    app::console,
    domain::{
        advice::News,
        id::{RunId, Sha},
        memory::{Lesson, Source},
        policy,
        proposal::{Approved, Proposal, Target},
        repair::conflicts::MergeTarget,
        run_state::RunState,
    },
    gate::{Announcement, Branch, Flow, GateRecords, Launch, Push, RunEnd},
    git::Repo,
    pipeline::{RunOutcome, Wait},
};

pub(super) struct LocalBranch<'a> {
    local: &'a Local<'a>,
    head: Sha,
}

impl<'a> LocalBranch<'a> {
    pub fn of(local: &'a Local<'a>) -> Result<Self> {
        Ok(Self { local, head: local.head()? })
    }
}

impl Branch for LocalBranch<'_> {
    fn target(&self) -> Target {
        Target::Local
    }

    fn repo(&self) -> &Repo {
        &self.local.repo
    }

    fn records(&self) -> Result<GateRecords<'_>> {
        Ok(self.local.records())
    }

    fn head(&self) -> &Sha {
        &self.head
    }

    fn contains(&self, commit: &Sha) -> Result<bool> {
        self.repo().is_ancestor(commit, &self.head)
    }

    fn latest(&self, target: MergeTarget) -> MergeTarget {
        MergeTarget { tip: self.repo().resolve(&target.branch).unwrap_or(target.tip), ..target }
    }

    fn is_fork(&self) -> bool {
        false
    }

    fn scrub(&self, text: &str) -> String {
        console::scrub(text)
    }

    fn learn(&self, lessons: Vec<Lesson>, by: Option<String>) {
        self.local.memory_store(&self.head).learn(lessons, &Source { by, number: None });
    }

    fn count(&self, news: News) {
        self.local.count(news, &self.head, false);
    }

    fn run(&self, launch: Launch) -> Flow<RunOutcome> {
        if let Launch::Replay(old, head) = launch {
            let (id, head) = (old.id(), head.short());
            console::note(&match &old.receipt.request.merge {
                Some(MergeTarget { branch, .. }) => {
                    format!("HEAD or {branch} has moved since {id} was verified; merging again")
                }
                None => format!("HEAD has moved since {id} was verified; replaying it on {head}"),
            });
        }
        let engine = self.local.context.engine()?;
        // Once the run can begin, its ledger has the plan, and `resume` can take it up.
        if let Launch::Approved(plan) = launch {
            engine.policy(self.repo(), &plan.order.base)?;
            self.local.records().remove_paused(plan)?;
        }
        let id = launch.continues().cloned();
        let id = id.unwrap_or_else(|| RunId::new(Timestamp::now(), fastrand::u32(..)));
        match launch.run(&engine, &id, self.local.start(&self.head))? {
            // The command line never prompts, so a run's question is an error.
            RunOutcome::Paused(paused) if paused.waits_for == Wait::Command => Err(anyhow!(
                "no test command was found; add `verify_cmd: <command>` to the request, or commit \
                 `verify.command` in {}",
                policy::FILE
            )
            .into()),
            outcome => Ok(outcome),
        }
    }

    fn push(&mut self, _: &Proposal, approved: &Approved) -> Flow<Push> {
        self.repo().fast_forward(approved)?;
        Ok(Push::Done)
    }

    fn note(&self, run: &RunId, state: RunState) {
        if let Ok(store) = self.local.context.store() {
            store.note_state(run, None, state);
        }
    }

    /// Each command prints its own result. A stored receipt means that there is nothing to resume,
    /// so it is stored only now that the proposal is safe.
    fn announce(&mut self, announcement: Announcement) -> Flow<()> {
        if let Announcement::Ran(RunEnd::Finished { receipt, .. }) = announcement {
            self.local.context.store()?.save_receipt(receipt)?;
        }
        Ok(())
    }
}
