//! Assesses the work of `learn`, by loading the skill and selecting it as a later run would.

use anyhow::Result;

use super::assessment::Assessment;
use crate::{
    domain::{evidence::Evidence, finding::Finding, id::Sha, learn},
    floor::{Examination, Lensed},
    pipeline::{inputs::RunInputs, run::Run},
    skills::TargetCommit,
};

pub fn assess(run: &Run, inputs: RunInputs, commit: &Sha, topic: &str) -> Result<Assessment> {
    let stats = run.repo().diff(inputs.base, commit)?.stats();
    Ok(Assessment { stats, ..examine(run, inputs, commit, topic)?.into() })
}

pub fn examine(run: &Run, inputs: RunInputs, commit: &Sha, topic: &str) -> Result<Examination> {
    let changed = TargetCommit { repo: run.repo().clone(), commit: commit.clone() };
    let catalog = &run.engine.parts.catalog;
    let skill = catalog.try_skills(inputs.base, &changed, topic, &run.policy.skills)?;

    let diff = run.repo().diff(inputs.base, commit)?;
    let Lensed { findings, .. } = run.floor.apply_lenses(&inputs.change(commit, &diff))?;
    // The lenses find credentials and unsafe scripts. A change elsewhere is refused in any case.
    let is_in_a_skill = |it: &Finding| it.path.as_deref().is_some_and(learn::may_change);
    Ok(Examination {
        findings: findings.into_iter().filter(is_in_a_skill).chain(skill.findings()).collect(),
        evidence: Evidence { skill: Some(skill), ..Evidence::default() },
        ..Examination::default()
    })
}
