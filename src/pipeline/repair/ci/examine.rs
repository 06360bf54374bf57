//! Examines a repair of CI: the failed steps must pass, and nothing may be silenced.

use anyhow::Result;

use super::reproduce::{Reproduction, reproduce, run_once};
use crate::{
    domain::{
        change::Change,
        id::Sha,
        repair::ci::{
            judge::judge,
            trial::{CiRepair, Diagnosis, Silencing, StepTrial},
        },
        request::{Goal, Request},
    },
    floor::Examination,
    pipeline::run::{Run, Trust},
};

/// Adds the failed steps' results on `change` to the floor's `examination`, in a run of `fix ci`.
pub fn steps(run: &Run, change: &Change, examination: &mut Examination) -> Result<()> {
    if change.request.goal != Some(Goal::Ci) {
        return Ok(());
    }
    let mut failures = reproduce(run, change.base, change.request)?;
    for failure in failures.iter_mut().filter(|it| it.diagnosis == Diagnosis::Reproduced) {
        failure.trial.candidate =
            run_once(run, &failure.step.recipe, [change.base, change.head], 1)?;
    }
    let steps = Vec::from_iter(failures.iter().map(|failure| &failure.step));
    let outputs = failures.iter().flat_map(|failure| &failure.trial.head).map(|head| &*head.output);
    let silenced = run.floor.silencing(change, &steps, &String::from_iter(outputs))?;
    let trials = failures.into_iter().map(|failure| failure.trial).collect();
    record(change.request, trials, silenced, examination);
    if run.start.trust == Trust::Fork {
        let remark = "The branch is in a fork, so approval gives a patch and pushes nothing.";
        examination.assumptions.push(remark.to_owned());
    }
    Ok(())
}

pub(super) fn record(
    request: &Request,
    trials: Vec<StepTrial>,
    silenced: Vec<Silencing>,
    examination: &mut Examination,
) {
    examination.evidence.ci_repair = Some(CiRepair { trials, silenced });
    let (findings, gaps) = judge(request, &examination.evidence);
    examination.findings.extend(findings);
    examination.gaps.extend(gaps);
}

/// Whether `change` is just what the failed steps' formatters make, which no critic need read.
pub fn is_formatters_own(run: &Run, change: &Change) -> Result<bool> {
    if change.request.goal != Some(Goal::Ci) {
        return Ok(false);
    }
    let failures = reproduce(run, change.base, change.request)?;
    let Some(formatted) = formatters_repair(run, change.base, &failures)? else { return Ok(false) };
    Ok(run.repo().tree_of(&formatted)? == run.repo().tree_of(change.head)?)
}

/// What the formatters make of `head`, if that is enough for every failure that was reproduced.
pub(super) fn formatters_repair(
    run: &Run,
    head: &Sha,
    failures: &[Reproduction],
) -> Result<Option<Sha>> {
    let reproduced = || failures.iter().filter(|it| it.diagnosis == Diagnosis::Reproduced);
    let formatted = run.ledger.once(&format!("formatting of {head}"), || {
        reproduced().try_fold(head.clone(), |commit, Reproduction { step, .. }| {
            match &step.formatting_commands()[..] {
                [] => Ok(commit),
                commands => run.floor.reformat(&step.recipe, commands, &commit),
            }
        })
    })?;
    if run.repo().tree_of(&formatted)? == run.repo().tree_of(head)? {
        return Ok(None);
    }
    for Reproduction { step, .. } in reproduced() {
        if !run_once(run, &step.recipe, [head, &formatted], 1)?.is_some_and(|after| after.passed())
        {
            return Ok(None);
        }
    }
    Ok(Some(formatted))
}
