//! `sweep`, and what `fix`, `explain` and `dismiss` mean on an issue that has had one.

use super::{questions, requests};
use crate::{
    bot::{handled::Handled, job::Job, run_inputs, sweep},
    domain::{
        conversation::refusal::Refusal,
        finding::{Dismissal, Finding},
        id::FindingId,
        memory::Lesson,
        sweep::{asked::Asked, state::Place},
    },
    gate::Flow,
    github::Actor,
    pipeline::{self, Coders},
    render::comment::{Markdown, reply, sweep as text},
};

/// Only the repository's files show whether `paths` are paths. If not, `message` is a request.
pub(super) fn run(job: Job, paths: &str, message: &str) -> Flow<Handled> {
    match Asked::read(paths, &job.repo.files(&job.head)?) {
        None => requests::implement(job, message, Coders::One),
        Some(_) if !job.topic.is_issue() => answer(&job, text::not_on_a_pull_request(&job.links)),
        Some(Err(bad)) => answer(&job, text::bad_paths(&job.links, &bad.to_string())),
        Some(Ok(asked)) => {
            let receipt = sweep::carry_out(&job, &asked, place(&job))?;
            let report = answer(&job, text::result(&job.links, &receipt))?.report;
            Ok(Handled { report, ..Handled::of(receipt) })
        }
    }
}

pub(super) fn fix(job: Job, id: Option<&FindingId>) -> Flow<Handled> {
    match meant(&job, id)? {
        None => requests::fix(job, id),
        Some(none) if none.is_empty() && id.is_some() => Err(Refusal::NotOpen.into()),
        Some(none) if none.is_empty() => answer(&job, text::nothing_to_fix(&job.links)),
        Some(findings) => {
            let order = pipeline::order_to_fix(job.head.clone(), findings);
            requests::start(job, order)
        }
    }
}

pub(super) fn explain(job: &Job, id: Option<&FindingId>, question: &str) -> Flow<Handled> {
    let finding = one_of(meant(job, id)?.unwrap_or_default(), id, "explain")?;
    answer(job, questions::answer(job, Some(&finding), question)?)
}

pub(super) fn dismiss(
    job: &Job,
    id: Option<&FindingId>,
    reason: &str,
    by: &Actor,
) -> Flow<Handled> {
    let finding = one_of(meant(job, id)?.ok_or(Refusal::NotAPullRequest)?, id, "dismiss")?;
    let (by, reason) = (by.to_string(), job.context.engine.scrub(reason));
    let dismissal = Dismissal { finding, by, reason };
    sweep::store(job).update(|state| state.dismiss(dismissal.clone()))?;
    let lesson = Lesson::dismissal(&dismissal.finding, &dismissal.reason);
    run_inputs::learn(job, lesson, Some(dismissal.by.clone()));
    answer(job, reply::dismissed(&dismissal))
}

/// The finding that `id` names. Without an id the writer is asked, with lines for `command`.
fn one_of(mut meant: Vec<Finding>, id: Option<&FindingId>, command: &'static str) -> Flow<Finding> {
    if id.is_none() && !meant.is_empty() {
        let open = meant.into_iter().map(|finding| (finding.id, finding.title)).collect();
        return Err(Refusal::WhichFinding { command, open }.into());
    }
    Ok(meant.pop().ok_or(Refusal::NotOpen)?)
}

fn meant(job: &Job, id: Option<&FindingId>) -> Flow<Option<Vec<Finding>>> {
    Ok(sweep::store(job).read()?.meant(place(job), id))
}

fn place(job: &Job) -> Place {
    Place::Issue(job.topic.number.0)
}

fn answer(job: &Job, text: Markdown) -> Flow<Handled> {
    let report = Some(text.to_string());
    job.context.answer(text)?;
    Ok(Handled { report, ..Handled::default() })
}
