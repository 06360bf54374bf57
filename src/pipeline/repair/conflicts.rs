//! `fix conflicts`: an atlas run whose commit is a merge, and which asks a model only if it must.

use anyhow::{Context, Result};

use crate::{
    agent::Note,
    domain::{
        conversation::refusal::Refusal,
        evidence::RedAtBase,
        finding::Finding,
        id::Sha,
        receipt::Receipt,
        repair::conflicts::{MergeTarget, NoMerge, markers},
        stage::Stage,
        text::some_of,
        triage::Triage,
    },
    git::Conflict,
    pipeline::{
        assess::{self, AssessedWork, Assessment, History, Work, left_to_ci},
        coding::{self, Assignment, Merging, capture_intent},
        dispatch::agents_for,
        inputs::RunInputs,
        order::AtlasOrder,
        outcome::{RunOutcome, finish, finish_without_coding},
        run::Run,
    },
};

/// Carries out an order whose request is to merge `target`.
pub fn merge(run: &Run, order: &AtlasOrder, target: &MergeTarget) -> Result<RunOutcome> {
    let needs_coder =
        |merging: &Merging| order.revising.is_some() || !merging.for_the_coder.is_empty();
    let agents = agents_for(run).map_err(|no_model| no_model.reason());
    match (Merging::begin(run, &order.base, target)?, run.sandbox_gap(), &agents) {
        (Err(why), ..) => return Ok(RunOutcome::Declined(Refusal::NoMerge(why))),
        (Ok(merging), Some(gap), _) if needs_coder(&merging) => {
            return finish_without_coding(run, order, gap);
        }
        (Ok(merging), _, Err(reason)) if needs_coder(&merging) => {
            return Ok(needs_model(&merging, reason));
        }
        _ => {}
    }

    // A resumed run goes on with the commits that it began with.
    let order = &capture_intent(run, order)?;
    let merging = &Merging::of(run, order)?.context("the run began as another command")?;
    let triage = &triage(run, merging)?;
    run.enter(Stage::Triaged)?;
    let inputs = order.inputs(triage);
    let automatic = (!needs_coder(merging))
        .then(|| run.ledger.once("git's own merge", || merge_automatically(run, inputs, merging)))
        .transpose()?;
    let faults = Vec::from_iter(automatic.iter().flat_map(|it| it.assessment.blocking()).cloned());
    match (automatic, agents) {
        (Some(result), agents) if faults.is_empty() || agents.is_err() => {
            conclude(run, inputs, result)
        }
        (_, Err(reason)) => Ok(needs_model(merging, &reason)),
        (_, Ok(agents)) => {
            let mut order = order.clone();
            order.background.extend(briefing(&order, merging, &faults));
            let test_commands = &run.floor.recipe(&order.base, &order.request)?.commands;
            let assignment = Assignment { order: &order, agents, test_commands, triage };
            coding::with_one_coder(run, assignment, None)
        }
    }
}

/// Makes the merge behind `old` again, of `head` and the target that its request now names. No coder
/// is asked.
pub fn replay(run: &Run, old: &Receipt, head: &Sha, target: &MergeTarget) -> Result<RunOutcome> {
    let merging = &match Merging::begin(run, head, target)? {
        Ok(merging) => merging,
        Err(why) => return Ok(RunOutcome::Declined(Refusal::NoMerge(why))),
    };
    run.enter(Stage::IntentCaptured)?;
    run.enter(Stage::Triaged)?;
    let inputs = RunInputs { base: head, head, ..RunInputs::of(old) };
    let was_automatic = old.evidence.merge.as_ref().is_some_and(|merge| merge.is_automatic());
    if was_automatic && merging.for_the_coder.is_empty() {
        return conclude(run, inputs, merge_automatically(run, inputs, merging)?);
    }
    let files = match merging.carry_over([&old.head, old.examined()])? {
        Ok(files) => files,
        Err(Conflict(paths)) => {
            return Ok(RunOutcome::Declined(Refusal::NoMerge(NoMerge::Outdated(
                target.branch.clone(),
                paths,
            ))));
        }
    };
    let (commit, gap) = merging.commit(&files, inputs)?;
    let (summary, unfinished) = (old.summary.clone(), gap.or(old.unfinished.clone()));
    let work = Work { candidate: Some(commit), summary, unfinished, ..Work::default() };
    let history = History { open: &assess::proven(old.findings.iter()), ..History::default() };
    run.enter(Stage::Verified)?;
    Ok(finish(run, inputs, assess::work(run, inputs, work, history)?)?.into())
}

/// Offers what git and the lock files' tools make. That leaves a critic nothing to read.
fn merge_automatically(run: &Run, inputs: RunInputs, merging: &Merging) -> Result<AssessedWork> {
    let (commit, gap) = merging.commit(&merging.automatic.commit, inputs)?;
    let diff = inputs.diff(run.repo(), &commit)?;
    let change = inputs.change(&commit, &diff);
    let examination = run.floor.examine(&change, RedAtBase::Counts);
    run.check_cancelled()?;
    let examination = left_to_ci::note_absence(run, &change, examination?);
    let (stats, sandbox) = (diff.stats(), run.shared.sandbox.confinement());
    let assessment = Assessment { stats, sandbox, ..examination.into() }.with_gaps(gap.as_slice());
    Ok(AssessedWork { work: Work { candidate: Some(commit), ..Work::default() }, assessment })
}

fn conclude(run: &Run, inputs: RunInputs, result: AssessedWork) -> Result<RunOutcome> {
    run.enter(Stage::Verified)?;
    assess::record_verdict(run, result.work.commit(inputs.head), &result.assessment)?;
    Ok(finish(run, inputs, result)?.into())
}

fn needs_model(merging: &Merging, reason: &str) -> RunOutcome {
    RunOutcome::NeedsModel(match &Vec::from_iter(&merging.for_the_coder)[..] {
        [] => reason.to_owned(),
        paths => format!("the conflicts in {} need a model, but {reason}", some_of(paths)),
    })
}

/// Scores the conflicts, since all the rest is merged already.
fn triage(run: &Run, merging: &Merging) -> Result<Triage> {
    let (paths, mut lines) = (Vec::from_iter(merging.for_the_coder.iter().map(String::as_str)), 0);
    for path in &paths {
        let text = run.repo().read_text(&merging.automatic.commit, path)?.unwrap_or_default();
        lines += markers::lines_in_conflict(&text);
    }
    Ok(Triage::of(&paths, lines, 1))
}

/// Tells the coder and the critics what is merged, and what is wrong with git's own merge.
fn briefing(order: &AtlasOrder, merging: &Merging, faults: &[Finding]) -> Vec<Note> {
    let (head, MergeTarget { branch, tip }) = (&order.base, merging.target);
    let about = format!(
        "Git has merged {branch} ({tip}) into this branch ({head}). The change is what turns git's \
         own merge, with its conflict markers, into the final one. All else was merged in, and is \
         no part of the change."
    );
    let locks = &merging.automatic.conflicts - &merging.for_the_coder;
    let listed = |paths: Vec<&str>| paths.join("\n");
    let faults = faults.iter().map(|it| {
        format!("{}\n{}\n{}\n", it.title, it.body, it.output.as_deref().unwrap_or_default())
    });
    let notes = [
        ("the merge", about),
        ("files in conflict", listed(merging.for_the_coder.iter().map(String::as_str).collect())),
        (
            "lock files that the program regenerates",
            listed(locks.iter().map(String::as_str).collect()),
        ),
        ("what is wrong with git's own merge", faults.collect()),
    ];
    let notes = notes.into_iter().filter(|(_, text)| !text.is_empty());
    notes.map(|(label, text)| Note::new(label, text)).collect()
}
