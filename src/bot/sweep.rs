//! Runs a sweep of the default branch, and keeps a workflow's one issue up to date with it.

use anyhow::{Context as _, Result, anyhow};

use super::{
    context::EventContext, conversation::Conversation, handled::Handled, job::Job, run_inputs,
};
use crate::{
    domain::{
        conversation::{marker::Marker, refusal::Refusal},
        receipt::Receipt,
        sweep::{
            asked::Asked,
            state::{Place, SweepMarker},
        },
    },
    gate::{Flow, Stop},
    github::{self, ErrorKind, Issue, Number, State, exactly_once},
    pipeline::{self, Run, SweepStore},
    render::comment::{Body, reply, sweep},
};

pub(super) fn store<'a>(job: &'a Job) -> SweepStore<'a> {
    SweepStore::remote(&job.repo, &job.head, || job.remote())
}

pub(super) fn carry_out(job: &Job, asked: &Asked, place: Place) -> Flow<Receipt> {
    let context = job.context;
    run_inputs::check_may_call_a_model(job)?;
    if !context.attempt.has_run_slot {
        return Err(Stop::NeedsRunSlot);
    }
    let id = run_inputs::new_run_id(job, None);
    let run = Run::begin_as(context.engine, id, run_inputs::start(job))?;
    let swept = pipeline::sweep(&run, &job.head, asked, &store(job), place);
    Ok(swept.with_context(|| format!("run {}", run.id()))?.map_err(Refusal::NoModel)?)
}

/// Does what a step with `command: sweep` asks. No conversation can be told of a failure, so the
/// job fails with it.
pub(super) fn step(context: &EventContext, paths: &str) -> Handled {
    let failure = match sweep_and_publish(context, paths) {
        Ok(handled) => return handled,
        Err(Stop::Refused(refusal)) => reply::plain(&reply::refusal(&context.links, &refusal)),
        Err(Stop::NeedsRunSlot) => return Handled { needs_run_slot: true, ..Handled::default() },
        Err(Stop::Fault(fault)) => format!("{fault:#}"),
    };
    Handled { failure: Some(failure), ..Handled::default() }
}

fn sweep_and_publish(context: &EventContext, paths: &str) -> Flow<Handled> {
    let job = &Job::open(context)?;
    let asked = Asked::read(paths, &job.repo.files(&job.head)?)
        .ok_or_else(|| anyhow!("for `sweep`, the `request` input must list paths that exist"))??;
    let receipt = carry_out(job, &asked, Place::Workflow)?;
    let failure = publish(job, &receipt).err().map(|error| format!("{error:#}"));
    let report = Some(sweep::result(&job.links, &receipt).to_string());
    Ok(Handled { report, failure, ..Handled::of(receipt) })
}

fn publish(job: &Job, receipt: &Receipt) -> Result<()> {
    let (client, store) = (job.context.client, store(job));
    let body = Body::new(&SweepMarker {}, sweep::result(&job.links, receipt));
    let remembered = store.read()?.issue;
    let number = match find_issue(job, remembered.map(Number))? {
        Some(issue) => update(job, &issue, receipt, &body).map(|()| issue.number)?,
        None => {
            let create = || client.create_issue(sweep::ISSUE_TITLE, body.as_str());
            exactly_once(create, || find_issue(job, None))?.number
        }
    };
    // Where this fails, the issue says why, and the next sweep finds it by its marker.
    if remembered != Some(number.0)
        && let Err(error) = store.update(|state| state.issue = Some(number.0))
    {
        tracing::warn!("{error:#}");
    }
    Ok(())
}

/// An issue that was closed stays closed for as long as no bug is open.
fn update(job: &Job, issue: &Issue, receipt: &Receipt, body: &Body) -> Result<()> {
    let context = job.context;
    let reopen = issue.state == State::Closed && !receipt.findings.is_empty();
    context.client.edit_issue(issue.number, body.as_str(), reopen)?;
    let made_now = receipt.evidence.sweep.iter().flat_map(|report| &report.new);
    let new = made_now.filter(|id| !issue.body.contains(id.as_ref()));
    let new = Vec::from_iter(new.filter_map(|id| receipt.findings.iter().find(|it| it.id == *id)));
    if !new.is_empty() {
        let news = sweep::news(&job.links, receipt, &new);
        Conversation::new(context.client, issue.number).answer(&context.task.cause, None, news)?;
    }
    Ok(())
}

/// The issue that is `remembered`, unless it was deleted, or else an open one of ours with the marker.
fn find_issue(job: &Job, remembered: Option<Number>) -> github::Result<Option<Issue>> {
    let client = job.context.client;
    match remembered.map(|number| client.issue(number)) {
        Some(Err(error)) if error.kind != ErrorKind::NotFound => return Err(error),
        // A copy of the repository may have the refs, and other issues under the same numbers.
        Some(Ok(issue)) if SweepMarker::opens(&issue.body) => return Ok(Some(issue)),
        _ => {}
    }
    for issue in client.open_issues()? {
        if SweepMarker::opens(&issue.body) && client.is_me(issue.author.as_ref())? {
            return Ok(Some(issue));
        }
    }
    Ok(None)
}
