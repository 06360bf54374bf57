//! `fix ci`: an atlas run that sees CI's failed steps fail first, and requires them to pass after.

pub mod examine;
mod reproduce;

use anyhow::Result;

use self::reproduce::{Reproduction, reproduce};
use crate::{
    agent::Note,
    domain::{repair::ci::trial::Diagnosis, stage::Stage},
    floor::Examination,
    pipeline::{
        assess::{self, AssessedWork, History, Work},
        coding::{self, Assignment, capture_intent, triage},
        commit_message::commit_message,
        dispatch::agents_for,
        order::AtlasOrder,
        outcome::{RunOutcome, finish, finish_without_coding},
        run::Run,
    },
};

const FORMATTED: &str = "Apply the formatter";

pub fn fix_ci(run: &Run, order: &AtlasOrder) -> Result<RunOutcome> {
    if let Some(gap) = run.sandbox_gap() {
        return finish_without_coding(run, order, gap);
    }
    let order = &capture_intent(run, order)?;
    let (AtlasOrder { base, request, .. }, triage) = (order, &triage(run, order)?);
    let (inputs, failures) = (order.inputs(triage), reproduce(run, base, request)?);

    if order.revising.is_none()
        && let Some(formatted) = examine::formatters_repair(run, base, &failures)?
    {
        run.enter(Stage::Verified)?;
        let message = commit_message(run, inputs, &formatted, FORMATTED)?;
        let candidate = Some(run.repo().recommit(&formatted, base, &message)?);
        let work = Work { candidate, ..Work::default() };
        return Ok(
            finish(run, inputs, assess::work(run, inputs, work, History::default())?)?.into()
        );
    }

    let any = |wanted: fn(&Diagnosis) -> bool| failures.iter().any(|it| wanted(&it.diagnosis));
    let agents = match agents_for(run) {
        Ok(agents) if any(Diagnosis::calls_for_a_change) => agents,
        Err(no_model) if any(|diagnosis| *diagnosis == Diagnosis::Reproduced) => {
            run.ledger.mark_stopped(true)?;
            return Ok(RunOutcome::NeedsModel(no_model.reason()));
        }
        _ => {
            run.enter(Stage::Verified)?;
            let mut examination = Examination::default();
            let trials = failures.into_iter().map(|failure| failure.trial).collect();
            examine::record(request, trials, Vec::new(), &mut examination);
            let result = AssessedWork { work: Work::default(), assessment: examination.into() };
            return Ok(finish(run, inputs, result)?.into());
        }
    };

    let to_repair = failures.iter().filter(|failure| failure.diagnosis.calls_for_a_change());
    let (mut order, mut commands) = (order.clone(), run.floor.recipe(base, request)?.commands);
    for failure in to_repair {
        order.background.extend(notes(failure));
        let is_new = !failure.trial.is_test_command && !commands.contains(&failure.step.shown);
        if is_new && failure.diagnosis == Diagnosis::Reproduced {
            commands.push(failure.step.shown.clone());
        }
    }
    let assignment = Assignment { order: &order, agents, test_commands: &commands, triage };
    coding::with_one_coder(run, assignment, None)
}

/// What CI and the sandbox printed. Notes reach a model fenced, as data.
fn notes(Reproduction { failure, trial, diagnosis, .. }: &Reproduction) -> Vec<Note> {
    let step = failure.step.as_ref().map(|step| format!(", step {step}")).unwrap_or_default();
    let report = format!("Check {}{step}\n\n{}", failure.check, failure.report());
    let output = trial.head.as_ref().filter(|_| *diagnosis == Diagnosis::Reproduced);
    let here =
        format!("{}\n\n{}", diagnosis.explain(failure, trial), output.map_or("", |it| &it.output));
    vec![
        Note::new("what CI reported", report),
        Note::new("what the program saw in its sandbox", here),
    ]
}
