//! `setup`: an atlas run whose change is the settings file, and whose assessment tries its recipe.

use anyhow::Result;

use super::{
    assess::{self, AssessedWork, History, Work, recipe},
    coding::{self, Assignment, capture_intent, triage},
    dispatch::agents_for,
    order::AtlasOrder,
    outcome::{RunOutcome, finish, finish_without_coding},
    run::Run,
};
use crate::{
    agent::{Agents, Note},
    domain::{
        policy,
        setup::file::{self, Existing},
        stage::Stage,
    },
    floor::Examination,
};

pub fn set_up(run: &Run, order: &AtlasOrder) -> Result<RunOutcome> {
    if let Some(gap) = run.sandbox_gap() {
        return finish_without_coding(run, order, gap);
    }
    // A pull request may have broken the file, in a way that no recipe would mend.
    let current = recipe::settings_at(run.repo(), &order.base)?;
    if let Err(mistake) = recipe::merged_settings(&run.engine, &current, &current) {
        return Ok(RunOutcome::Refused(format!("{mistake:#}")));
    }
    match agents_for(run) {
        Ok(agents) => search_for_recipe(run, &capture_intent(run, order)?, agents),
        Err(no_model) if order.revising.is_some() => Ok(RunOutcome::NeedsModel(no_model.reason())),
        Err(no_model) => offer_discovered_recipe(run, order, &current, &no_model.reason()),
    }
}

/// Has the coder write a recipe, starting from what discovery found.
fn search_for_recipe(run: &Run, order: &AtlasOrder, agents: &Agents) -> Result<RunOutcome> {
    let triage = &triage(run, order)?;
    let tried = run.ledger.once("recipes tried", || {
        Ok(what_was_tried(&recipe::try_out(run, order.inputs(triage), None)?))
    })?;
    let mut order = order.clone();
    order.background.push(Note::new("what the program has tried", tried));
    let assignment = Assignment { order: &order, agents, test_commands: &[], triage };
    coding::with_one_coder(run, assignment, None)
}

/// Adds the recipe that discovery finds to the `current` settings, provided that it works.
fn offer_discovered_recipe(
    run: &Run,
    order: &AtlasOrder,
    current: &str,
    why_no_model: &str,
) -> Result<RunOutcome> {
    run.enter(Stage::IntentCaptured)?;
    let triage = triage(run, order)?;
    let inputs = order.inputs(&triage);
    run.enter(Stage::Verified)?;
    let (mut trial, mut existing) = (recipe::try_out(run, inputs, None)?, Existing::Keep);
    // Advice has shown that the recipe in the settings is stale, so another may take its place.
    if order.request.advice.is_some()
        && trial.findings.iter().any(|finding| finding.blocks())
        && let without_recipe = file::with_recipe(current, "", Existing::Replace)?
        && without_recipe != current
    {
        let commit = recipe::commit_settings(run, inputs, without_recipe)?;
        (trial, existing) = (recipe::try_out(run, inputs, Some(&commit))?, Existing::Replace);
    }
    if let Some(failure) = trial.findings.iter().find(|finding| finding.blocks()) {
        return Ok(RunOutcome::NeedsModel(run.engine.scrub(&format!(
            "`setup` needs a model to search for test settings ({}), since the tests do not run \
             with any that it found. {}. You can also write `[verify]` in `{}` by hand.",
            why_no_model.trim_end_matches('.'),
            failure.title.trim_end_matches('.'),
            policy::FILE
        ))));
    }
    let result = if let Some(found) = &trial.evidence.recipe
        && let proposed = file::with_recipe(current, &found.settings, existing)?
        && proposed != current
    {
        let candidate = Some(recipe::commit_settings(run, inputs, proposed)?);
        let work = Work { candidate, ..Work::default() };
        let mut result = assess::work(run, inputs, work, History::default())?;
        result
            .assessment
            .assumptions
            .insert(0, format!("What is proposed comes from {}.", found.source));
        result
    } else {
        AssessedWork { work: Work::default(), assessment: trial.into() }
    };
    Ok(finish(run, inputs, result)?.into())
}

/// Tells the coder, whose shell can install nothing, what the host saw with the network.
fn what_was_tried(Examination { evidence, findings, .. }: &Examination) -> String {
    let mut parts = Vec::new();
    if let Some(recipe) = &evidence.recipe {
        parts.extend(recipe.failed.iter().map(|failed| {
            format!("From {}, `{}` failed: {}", failed.source, failed.command, failed.error)
        }));
        parts.push(format!("The recipe in use is from {}:\n{}", recipe.source, recipe.settings));
    }
    parts.extend(
        evidence.commands.iter().map(|command| format!("Its test command is `{command}`.")),
    );
    match findings.iter().find(|finding| finding.blocks()) {
        Some(failure) => {
            parts.push(format!("The tests do not run yet. {}", failure.title));
            parts.extend(failure.output.clone());
        }
        None => parts.push("It works as it is, so write it down.".to_owned()),
    }
    parts.join("\n\n")
}
