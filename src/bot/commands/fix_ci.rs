//! `fix ci`: gathers what the head's failed checks said, and starts the run that repairs them.

use std::collections::HashSet;

use super::requests;
use crate::{
    bot::{
        ci::{Checks, names},
        handled::Handled,
        job::Job,
    },
    domain::{
        ci::CiState,
        conversation::refusal::Refusal,
        repair::ci::{
            self,
            failure::{CiFailure, NoCiRepair},
            log::{FailedStep, without_secrets},
        },
        text::shortened,
    },
    gate::Flow,
    github::{self, ListedCheck, WorkflowJob},
    pipeline::AtlasOrder,
    project::{JobKind, job_kind},
};

/// The most checks that one run takes up. A matrix may fail alike in dozens.
const MAX_CHECKS: usize = 10;
const MAX_ANNOTATIONS: usize = 20;
const MAX_ANNOTATION_CHARS: usize = 400;
const MAX_OUTPUT_CHARS: usize = 4_000;

pub(super) fn run(job: Job) -> Flow<Handled> {
    let order = AtlasOrder::new(job.head.clone(), ci::request(failures(&job)?));
    requests::start(job, order)
}

fn failures(job: &Job) -> Flow<Vec<CiFailure>> {
    let client = job.context.client;
    let checks = refused(Checks::of(client, &job.head))?;
    let checks = checks.map_err(|error| Refusal::Ci(NoCiRepair::Unreadable(error.to_string())))?;
    let mut failed = checks.others_in(job, CiState::Failed);
    if failed.is_empty() {
        return Err(Refusal::Ci(nothing_to_fix(job, &checks)).into());
    }
    // A job that only sums up the others is repaired with them.
    let is_summary = |listed: &&ListedCheck| {
        job_kind(&job.repo, &job.tip, &listed.check.name, None)
            .is_ok_and(|it| it == JobKind::Summary)
    };
    if !failed.iter().all(is_summary) {
        failed.retain(|listed| !is_summary(listed));
    }
    // Every job comes before a second entry of any matrix.
    let mut seen = HashSet::new();
    let (first, others): (Vec<&ListedCheck>, Vec<_>) =
        failed.into_iter().partition(|it| seen.insert(it.check.name.split(" (").next()));

    let jobs = refused(client.workflow_jobs(&job.head))?.unwrap_or_default();
    let target = refused(Checks::of(client, &job.tip))?.ok();
    let mut failures = Vec::new();
    for listed in first.into_iter().chain(others).take(MAX_CHECKS) {
        let on_target = target.as_ref().and_then(|target| target.state_of(&listed.check.name));
        let steps = read(job, listed, &jobs)?.into_iter();
        failures.extend(steps.map(|failure| CiFailure { on_target, ..failure }));
    }
    if failures.iter().all(|it| it.lack().is_some())
        && let Some(first) = failures.first()
        && let Some(why) = first.lack()
    {
        return Err(Refusal::Ci(NoCiRepair::NoLog { check: first.check.clone(), why }).into());
    }
    Ok(failures)
}

fn nothing_to_fix(job: &Job, checks: &Checks) -> NoCiRepair {
    let [running, interrupted] =
        [CiState::Pending, CiState::Interrupted].map(|state| names(&checks.others_in(job, state)));
    match &checks.without_statuses {
        _ if !interrupted.is_empty() => NoCiRepair::Interrupted(interrupted),
        _ if !running.is_empty() => NoCiRepair::Running(running),
        Some(error) if checks.listed.is_empty() => NoCiRepair::Unreadable(error.to_string()),
        _ => NoCiRepair::NothingFails,
    }
}

/// A failure for each failed step of a check, or one for the check as a whole.
fn read(job: &Job, listed: &ListedCheck, jobs: &[WorkflowJob]) -> Flow<Vec<CiFailure>> {
    let (client, scrub) = (job.context.client, |text: &str| job.context.engine.scrub(text));
    let safe = |text: &str, chars| shortened(&without_secrets(text, &scrub), chars);
    let by_name = || jobs.iter().find(|it| listed.is_job && it.name == listed.check.name);
    let workflow_job = jobs.iter().find(|it| Some(it.id) == listed.id).or_else(by_name);
    let log = workflow_job.map(|it| it.id).or(listed.id.filter(|_| listed.is_job));
    let log = log.map(|id| client.job_log(id)).transpose()?;
    let annotations = refused(listed.id.map(|id| client.annotations(id)).transpose())?;
    let annotations =
        annotations.ok().flatten().unwrap_or_default().into_iter().take(MAX_ANNOTATIONS);
    let whole = CiFailure {
        check: listed.check.name.clone(),
        is_job: log.is_some(),
        workflow: workflow_job.and_then(|it| it.workflow.clone()),
        output: safe(&listed.output, MAX_OUTPUT_CHARS),
        annotations: annotations.map(|text| safe(&text, MAX_ANNOTATION_CHARS)).collect(),
        missing_log: log.as_ref().and_then(|log| log.as_ref().err().copied()),
        ..CiFailure::default()
    };
    let parts = log.and_then(Result::ok).map(|log| log.finish(scrub)).unwrap_or_default();

    // The log tells which steps failed where GitHub does not, though it knows no step's own name.
    let mut steps = Vec::from_iter(workflow_job.iter().flat_map(|it| it.failed_steps()).map(Some));
    if steps.is_empty() {
        steps.push(parts.last().and_then(|part| part.heading.as_deref()));
    }
    let are_paired = steps.len() == parts.len();
    let of_step = |(index, step): (usize, Option<&str>)| {
        // A step that may fail leaves an error in the log too, so the last parts matter most.
        let own: &[FailedStep] = if are_paired {
            &parts[index..=index]
        } else {
            &parts[parts.len().saturating_sub(2)..]
        };
        let log = own.iter().map(|part| part.text.as_str()).collect();
        CiFailure { step: step.map(str::to_owned), log, ..whole.clone() }
    };
    Ok(steps.into_iter().enumerate().map(of_step).collect())
}

/// Lets the caller do without what GitHub refuses, but not without what it failed to answer.
fn refused<T>(result: github::Result<T>) -> Flow<github::Result<T>> {
    match result {
        Err(error) if error.is_transient() => Err(error.into()),
        result => Ok(result),
    }
}
