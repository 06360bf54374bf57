//! The ways in which the gate starts a run.

use anyhow::Context as _;

use super::stop::Flow;
use crate::{
    domain::{
        conversation::refusal::Refusal,
        id::{RunId, Sha},
        proposal::Proposal,
    },
    git::Conflict,
    pipeline::{self, AtlasOrder, Engine, Paused, Run, RunOutcome, Start},
};

#[derive(Clone, Copy)]
pub enum Launch<'a> {
    New(&'a AtlasOrder),
    /// Carries out a plan that a maintainer has approved.
    Approved(&'a Paused),
    /// Continues a run that was cut off, from its ledger.
    Resumed(&'a RunId),
    /// Makes a proposal's change again on a new head, and verifies it there.
    Replay(&'a Proposal, &'a Sha),
}

impl<'a> Launch<'a> {
    /// The run that this launch continues, unless it begins a new one.
    pub fn continues(self) -> Option<&'a RunId> {
        match self {
            Self::Approved(plan) => Some(&plan.run),
            Self::Resumed(run) => Some(run),
            Self::New(_) | Self::Replay(..) => None,
        }
    }

    /// Runs the pipeline as the run `id`. A fault names the run, so that its ledger can be found.
    pub fn run(self, engine: &Engine, id: &RunId, start: Start) -> Flow<RunOutcome> {
        let run = match self {
            Self::Approved(plan) => pipeline::approve_plan(engine, plan, start)?,
            _ => Run::begin_as(engine, id.clone(), start)?,
        };
        let outcome = match self {
            Self::New(order) => pipeline::atlas(&run, order),
            Self::Approved(_) | Self::Resumed(_) => pipeline::resume(&run),
            Self::Replay(old, head) if let Some(target) = &old.receipt.request.merge => {
                pipeline::replay_merge(&run, &old.receipt, head, target)
            }
            Self::Replay(old, head) => match pipeline::replay(&run, &old.receipt, head) {
                Ok(Ok(receipt)) => Ok(receipt.into()),
                Ok(Err(Conflict(paths))) => Err(Refusal::Conflict { id: old.id(), paths })?,
                Err(fault) => Err(fault),
            },
        };
        Ok(outcome.with_context(|| format!("run {id}"))?)
    }
}
