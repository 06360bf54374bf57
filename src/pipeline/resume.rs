//! Finds the runs that were interrupted, and continues or abandons them.

use anyhow::{Context, Result};

use super::{
    atlas::atlas,
    engine::Engine,
    order::{AtlasOrder, FrozenOrder},
    outcome::RunOutcome,
    run::{Ledger, Run},
};
use crate::{
    domain::{delivery::Subject, id::RunId, ledger::Entry, run_state::RunState},
    git::Repo,
};

/// A run that was interrupted or cancelled, or is still going.
pub struct Unfinished {
    pub run: RunId,
    pub order: AtlasOrder,
    pub entries: Vec<Entry>,
}

/// Continues the order in the ledger of a run that [`Run::begin_as`] has reopened.
pub fn resume(run: &Run) -> Result<RunOutcome> {
    let frozen: Option<FrozenOrder> = run.ledger.recall(FrozenOrder::STEP);
    atlas(run, &frozen.with_context(|| format!("there is no run {} to resume", run.id()))?.order)
}

/// The atlas and weave runs of a pull request, or else of a local repository, that have neither
/// finished nor paused, newest first.
pub fn unfinished(
    engine: &Engine,
    repo: &Repo,
    subject: Option<&Subject>,
) -> Result<Vec<Unfinished>> {
    let mut found = Vec::new();
    for run in engine.store().unfinished_runs(subject)? {
        let ledger = Ledger::open(engine.store(), run.clone(), None)?;
        if let Some(FrozenOrder { order, local_repository, .. }) = ledger.recall(FrozenOrder::STEP)
            && local_repository.is_none_or(|dir| dir == repo.dir())
            && !ledger.is_stopped()
        {
            found.push(Unfinished { run, order, entries: ledger.entries().clone() });
        }
    }
    Ok(found)
}

/// Takes a run off the list of [`unfinished`] ones.
pub fn abandon(engine: &Engine, run: &RunId) -> Result<()> {
    engine.store().note_state(run, None, RunState::Rejected);
    Ledger::open(engine.store(), run.clone(), None)?.mark_stopped(true)
}
