//! Examines the change of an existing receipt again.

use anyhow::Result;

use super::{
    assess::{self, History, Work, checks, left_to_ci, own_configuration, recipe, skill},
    inputs::RunInputs,
    outcome::finish,
    run::Run,
};
use crate::{
    domain::{
        finding,
        id::Sha,
        receipt::Receipt,
        stage::Stage,
        weave::outcome::{NodeReport, aggregate},
    },
    floor::Examination,
    git::Conflict,
};

/// Applies a proposal's change to the new `head` of its branch, and assesses it there.
pub fn replay(run: &Run, old: &Receipt, head: &Sha) -> Result<Result<Receipt, Conflict>> {
    run.enter(Stage::IntentCaptured)?;
    let repo = run.repo();
    let candidate = match repo.replay([&old.head, old.examined()], head)? {
        Ok(candidate) => candidate,
        Err(conflict) => return Ok(Err(conflict)),
    };
    run.enter(Stage::Triaged)?;
    run.enter(Stage::Verified)?;
    let has_edits = repo.tree_of(&candidate)? != repo.tree_of(head)?;
    let without_commit = |node: &NodeReport| NodeReport { commit: None, ..node.clone() };
    let work = Work {
        candidate: has_edits.then_some(candidate),
        summary: old.summary.clone(),
        unfinished: old.unfinished.clone(),
        nodes: old.nodes.iter().map(without_commit).collect(),
    };
    let history = History {
        open: &assess::proven(old.findings.iter().chain(&old.targets)),
        // The nodes that were left undone then are still undone.
        gaps: &aggregate(&old.nodes, &old.request.criteria),
        ..History::default()
    };
    let inputs = RunInputs { base: head, head, ..RunInputs::of(old) };
    finish(run, inputs, assess::work(run, inputs, work, history)?).map(Ok)
}

/// Runs the floor on a receipt's commits again, for an audit. No model is asked.
pub fn rerun(run: &Run, receipt: &Receipt) -> Result<Examination> {
    let inputs = RunInputs::of(receipt);
    let mut examination = if inputs.is_setup() {
        recipe::try_out(run, inputs, receipt.candidate.as_ref())?
    } else if let Some(topic) = &receipt.request.topic {
        skill::examine(run, inputs, receipt.examined(), topic)?
    } else {
        let diff = inputs.diff(run.repo(), receipt.examined())?;
        let change = inputs.change(receipt.examined(), &diff);
        if let Some(examination) = own_configuration::examine(run, &change)? {
            return Ok(examination);
        }
        let lensed = run.floor.apply_lenses(&change)?;
        match left_to_ci::examine_again(run, &change, &lensed, &receipt.evidence)? {
            Some(examination) => examination,
            None => checks::floor(run, &change, lensed, None)?,
        }
    };
    finding::sort(&mut examination.findings);
    Ok(examination)
}
