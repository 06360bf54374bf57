//! The commands that have code written: `atlas`, `weave`, `setup`, `fix` and `resume`.

use super::{decisions::decision, findings::pointed_at};
use crate::{
    bot::{
        attempt::Mode,
        branch::{GitHubBranch, default_request, describe_pause, plan_id},
        handled::Handled,
        job::Job,
        run_inputs,
        trigger::CommandComment,
    },
    domain::{
        conversation::{command::test_command_in, marker::ProgressMarker, refusal::Refusal},
        critique::targets,
        id::{FindingId, RunId},
        request::BadRequest,
        setup,
    },
    gate::{self, Flow},
    pipeline::{self, AtlasOrder, Coders, Paused, Wait},
};

pub fn implement(job: Job, request: &str, coders: Coders) -> Flow<Handled> {
    let request = match request.parse() {
        Err(BadRequest::Empty) if job.topic.is_issue() && asking(&job)?.is_none() => {
            format!("{}\n{request}", default_request(job.topic.number)).parse()
        }
        Err(BadRequest::Empty) if let Some(command) = test_command_in(request) => {
            return clarify(job, &command);
        }
        parsed => parsed,
    };
    let request = request.map_err(|bad| Refusal::BadRequest(bad.to_string()))?;
    let order = match coders {
        Coders::One => AtlasOrder::new(job.head.clone(), request),
        Coders::Several => AtlasOrder::weave(job.head.clone(), request),
    };
    start(job, order)
}

pub(super) fn set_up(job: Job) -> Flow<Handled> {
    let order = AtlasOrder::new(job.head.clone(), setup::request());
    start(job, order)
}

/// Takes the answer to a run's question about which command runs the tests.
pub(super) fn clarify(job: Job, command: &str) -> Flow<Handled> {
    let order = asking(&job)?.ok_or(Refusal::NothingAsked)?.answered(command);
    let base = job.head.clone();
    start(job, AtlasOrder { base, ..order })
}

pub(super) fn fix(job: Job, id: Option<&FindingId>) -> Flow<Handled> {
    if job.topic.is_issue() {
        return implement(job, "", Coders::One);
    }
    let review_state = job.context.conversation.review_state()?;
    let open = review_state.map(|state| state.open).unwrap_or_default();
    let pointed = pointed_at(job.context, id)?;
    let targets = targets::chosen(open, pointed.as_deref());
    if targets.is_empty() {
        return Err(if pointed.is_some() { Refusal::NotOpen } else { Refusal::NothingToFix }.into());
    }
    let order = AtlasOrder::fixing(job.head.clone(), targets);
    start(job, order)
}

/// Continues from the ledger where there is one, and else from the last stored gate.
pub(super) fn resume(job: Job, comment: &CommandComment) -> Flow<Handled> {
    let context = job.context;
    let markers =
        Vec::from_iter(context.conversation.progress_markers()?.into_iter().map(|it| it.1));
    let mut branch = GitHubBranch::of(job);
    if let Some(run) = cut_off_run(&branch.job, &markers)? {
        let end = gate::resume(&mut branch, &run)?;
        return branch.handled(end);
    }
    let paused = branch.job.records()?.paused()?;
    let paused = paused.first().ok_or(Refusal::NothingToResume)?;
    if plan_id(paused).is_some_and(|id| markers.iter().any(|it| it.plan.as_ref() == Some(&id))) {
        // The plan was approved in a job that did not finish.
        let end = gate::approve_plan(&mut branch, paused, &decision(context, comment)?)?;
        return branch.handled(end);
    }
    context.answer(describe_pause(&branch.job.links, paused))?;
    Ok(Handled::default())
}

/// The run that an earlier attempt at this `resume` took up, or else the newest unfinished one.
/// Only the server keeps its ledgers.
fn cut_off_run(job: &Job, markers: &[ProgressMarker]) -> Flow<Option<RunId>> {
    let context = job.context;
    if context.attempt.mode != Mode::Server {
        return Ok(None);
    }
    if let Some(begun) = markers.iter().rfind(|marker| marker.to == context.task.cause) {
        return Ok(Some(begun.run.clone()));
    }
    let unfinished = pipeline::unfinished(context.engine, &job.repo, Some(&context.subject()))?;
    Ok(unfinished.into_iter().next().map(|unfinished| unfinished.run))
}

pub(super) fn start(job: Job, order: AtlasOrder) -> Flow<Handled> {
    let commenter = job.context.task.comment().map(|comment| comment.author.to_string());
    let asker =
        order.asker.clone().or(commenter).or_else(|| job.context.attempt.workflow_actor.clone());
    let order = AtlasOrder { background: run_inputs::background(&job), asker, ..order };
    let mut branch = GitHubBranch::of(job);
    let end = gate::start(&mut branch, &order)?;
    branch.handled(end)
}

/// The run that waits to be told which command runs the tests.
fn asking(job: &Job) -> Flow<Option<Paused>> {
    let newest = job.records()?.paused()?.into_iter().next();
    Ok(newest.filter(|paused| paused.waits_for == Wait::Command))
}
