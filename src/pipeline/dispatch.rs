//! Gives tasks to the model's roles, and records their answers so that none is paid for twice.

use std::{panic::resume_unwind, thread};

use anyhow::Result;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    run::{Run, Trust},
    scrub,
};
use crate::{
    agent::{Agents, Availability, Fault, TaskContext, TaskResult},
    domain::{
        finding::Gap,
        id::Sha,
        ledger::Event,
        role::{Role, Tier},
        triage::Triage,
    },
    floor::BothSides,
    git::LazyWorktree,
};

/// Why a run has no model to ask.
pub enum NoModel {
    /// The settings leave the model off. That does not count as missing evidence.
    LeftOff(&'static str),
    Missing(Gap),
}

/// Runs the tasks of one run, at the tiers that its triage chose.
#[derive(Clone, Copy)]
pub struct Dispatcher<'a> {
    pub run: &'a Run,
    pub agents: &'a Agents,
    /// A question is not triaged, and gets the standard tier.
    pub triage: Option<&'a Triage>,
    /// Where the reviewers of a change may run code.
    pub both_sides: Option<&'a BothSides<'a>>,
}

/// The agents that may see this run's code.
pub fn agents_for(run: &Run) -> Result<&Agents, NoModel> {
    let agents = match &run.engine.parts.agents {
        _ if run.start.trust == Trust::Queued => {
            return Err(NoModel::LeftOff("no model is called in a merge queue"));
        }
        Availability::Ready(agents) => agents,
        Availability::Off => return Err(NoModel::LeftOff("no model is set")),
        Availability::NoKey(reason) => return Err(NoModel::Missing(Gap::new(reason))),
    };
    if (run.start.trust == Trust::Unvetted || agents.needs_sandbox())
        && let Some(gap) = run.sandbox_gap()
    {
        return Err(NoModel::Missing(gap));
    }
    match run.start.trust {
        Trust::Fork => {
            agents.for_forks().ok_or(NoModel::LeftOff("the outside agent is off for forks"))
        }
        Trust::Own | Trust::Unvetted | Trust::Queued => Ok(agents),
    }
}

impl NoModel {
    pub fn reason(self) -> String {
        match self {
            Self::LeftOff(reason) => reason.to_owned(),
            Self::Missing(Gap(reason)) => reason,
        }
    }
}

impl<'a> Dispatcher<'a> {
    /// A checkout for a read-only role. An outside agent's configuration files in it are those of
    /// the target branch.
    pub fn checkout(self, commit: &Sha) -> Result<LazyWorktree> {
        let mask = self.agents.mask(self.run.repo(), commit, &self.run.start.policy_commit)?;
        Ok(self.run.checkout(mask.over(commit)?))
    }

    /// Has `role` do a task in `worktree`, unless the ledger has its answer. `about` distinguishes
    /// the task from the role's other tasks. The outer error is our own, and the inner one is the
    /// model's.
    pub fn ask<T: Serialize + DeserializeOwned>(
        self,
        role: Role,
        about: &str,
        worktree: &LazyWorktree,
        task: impl FnOnce(&TaskContext) -> TaskResult<T>,
    ) -> Result<Result<T, Fault>> {
        self.once(role, about, || Ok(task(&self.context(role, worktree))))
    }

    /// Asks about each item, a few at a time, in one checkout of `commit`. An item has no answer
    /// if its task failed, or if the model had stopped answering before its turn.
    pub fn ask_each<I: Sync, T: Send>(
        self,
        commit: &Sha,
        items: &[I],
        ask: impl Fn(&I, &LazyWorktree) -> Result<Result<T, Fault>> + Sync,
    ) -> Result<Vec<Option<T>>> {
        const AT_ONCE: usize = 3;
        let (worktree, mut answers) = (self.checkout(commit)?, Vec::new());
        for group in items.chunks(AT_ONCE) {
            let results = in_parallel(group, |item| ask(item, &worktree));
            let results = results.into_iter().collect::<Result<Vec<_>>>()?;
            let is_down = results.iter().any(|it| it.as_ref().is_err_and(Fault::is_lasting));
            answers.extend(results.into_iter().map(Result::ok));
            if is_down {
                break;
            }
        }
        answers.resize_with(items.len(), || None);
        Ok(answers)
    }

    /// Like [`Self::ask`], for a task that makes its own context and can fail in our own code.
    pub fn once<T: Serialize + DeserializeOwned>(
        self,
        role: Role,
        about: &str,
        task: impl FnOnce() -> Result<TaskResult<T>>,
    ) -> Result<Result<T, Fault>> {
        let Run { engine, ledger, .. } = self.run;
        let step = format!("{role}: {about}");
        if let Some(result) = ledger.recall(&step) {
            return Ok(result);
        }
        let TaskResult { result, spend, tools } = task()?;
        self.run.shared.listing.task_ended(result.as_ref().err());
        let fault = result.as_ref().err().map(|fault| engine.scrub(&fault.to_string()));
        let tools = tools.iter().map(|call| engine.scrub(call)).collect();
        // A task that was cancelled, or found the model down, must be done again on resuming.
        let is_finished =
            self.run.check_cancelled().is_ok() && !result.as_ref().is_err_and(Fault::is_lasting);
        let answer = (step.as_str(), scrub::json(engine, serde_json::to_value(&result)?));
        let event = Event::Dispatched { role, spend, tools, fault };
        ledger.append(event, is_finished.then_some(answer))?;
        self.run.check_cancelled()?;
        Ok(result)
    }

    pub fn context(self, role: Role, worktree: &'a LazyWorktree) -> TaskContext<'a> {
        let Run { start, policy, ledger, node, shared, .. } = self.run;
        let passes = ledger.stages().refine_passes();
        let runs_commands = role == Role::Coder
            || self.agents.needs_sandbox()
            || !shared.extensions.language_servers().is_empty();
        TaskContext {
            worktree,
            sandbox: runs_commands.then(|| shared.sandbox.get()).flatten(),
            environment: None,
            both_sides: self.both_sides,
            late_checks: None,
            budget: &shared.budget,
            fence: &shared.fence,
            extensions: &shared.extensions,
            language_servers: &shared.language_servers,
            cancel: &start.cancel,
            tier: self.triage.map_or(Tier::Standard, |triage| triage.tier_of(role, passes)),
            allowance: self.triage.map(|triage| triage.allowance(role, policy.limits.tokens)),
            language: policy.review.language.as_deref(),
            node: node.as_deref(),
        }
    }
}

/// Does `work` on each item in a thread of its own. The results keep the order of the items.
pub fn in_parallel<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let span = tracing::Span::current();
    thread::scope(|scope| {
        let spawn = |item| scope.spawn(|| span.in_scope(|| work(item)));
        let threads: Vec<_> = items.into_iter().map(spawn).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    })
}
