//! Keeps the critics from blaming a merge for the code that it brings in.

use anyhow::Result;

use super::proof::Rulings;
use crate::{
    domain::{
        change::Change,
        finding::{Closed, Finding},
        id::Sha,
        reproduction::TrialOutcome,
    },
    pipeline::run::Run,
};

const REASON: &str = "It is about code that was merged in, and not about the resolution.";

/// Closes the upheld findings that one parent of a merge answers for. Any other change keeps all.
pub fn set_aside(run: &Run, change: &Change, mut rulings: Rulings) -> Result<Rulings> {
    let Some(target) = change.merges() else { return Ok(rulings) };
    for finding in std::mem::take(&mut rulings.upheld) {
        match is_the_resolutions(run, change, &target.tip, &finding)? {
            true => rulings.upheld.push(finding),
            false => rulings.refuted.push(Closed { finding, reason: REASON.to_owned() }),
        }
    }
    Ok(rulings)
}

/// A fault that was reproduced against the first parent must be new against the second too. Without
/// proof, it must lie in a file that the resolution edits.
fn is_the_resolutions(run: &Run, change: &Change, tip: &Sha, finding: &Finding) -> Result<bool> {
    let Some(reproducer) = finding.reproducer.as_ref().filter(|_| finding.proof.is_some()) else {
        return Ok(finding
            .path
            .as_deref()
            .is_none_or(|it| change.diff.paths().any(|path| path == it)));
    };
    let trial = run.floor.reproduce(&Change { base: tip, ..*change }, reproducer);
    run.check_cancelled()?;
    // A trial that never got as far as the second parent shows nothing about it.
    trial.map(|trial| trial.outcome == TrialOutcome::Reproduced || trial.base.is_none())
}
