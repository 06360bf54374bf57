//! Hands a task to the code that does it, and tells people when it was refused or failed.

use anyhow::Result;

use super::{
    ci_ended, commands,
    context::EventContext,
    handled::Handled,
    job::Job,
    permission::is_writer,
    review::{self, Occasion, merge_queue, required},
    sweep,
    trigger::{Purpose, StepCommand},
};
use crate::{
    domain::conversation::{marker::TriggerId, refusal::Refusal},
    gate::{Flow, Stop},
    github::{self, State},
    pipeline::Coders,
    render::comment::reply,
};

pub(super) fn run(context: &EventContext) -> Result<Handled> {
    match route(context) {
        Ok(handled) => {
            required::repair_status(context);
            Ok(handled)
        }
        Err(Stop::Refused(refusal)) => refuse(context, &refusal),
        Err(Stop::NeedsRunSlot) => Ok(Handled { needs_run_slot: true, ..Handled::default() }),
        Err(Stop::Fault(fault)) => Err(fault),
    }
}

pub(super) fn refuse(context: &EventContext, refusal: &Refusal) -> Result<Handled> {
    let (task, text) = (context.task, reply::refusal(&context.links, refusal));
    let is_step = matches!(task.purpose, Purpose::Step(_));
    // A refusal settles a command, unless running the same job again can end differently.
    let cause = match is_step || *refusal == Refusal::PermissionUnknown {
        true => TriggerId::of(&["refused", task.cause.as_ref(), text.as_str()]),
        false => task.cause.clone(),
    };
    required::report_unfinished(context, &text)?;
    context.conversation.answer(&cause, task.thread(), text.clone())?;
    let fails_job = is_step || matches!(refusal, Refusal::BadSettings(_));
    Ok(Handled {
        failure: fails_job.then(|| reply::plain(&text)),
        report: Some(text.to_string()),
        ..Handled::default()
    })
}

/// The comment has a cause of its own, because a fault does not settle the command.
pub(super) fn report_fault(context: &EventContext, fault: &str) -> github::Result<()> {
    let cause = TriggerId::of(&["fault", context.task.cause.as_ref()]);
    let text = reply::fault(&context.engine.scrub(fault));
    required::report_unfinished(context, &text)?;
    context.conversation.answer(&cause, context.task.thread(), text)
}

fn route(context: &EventContext) -> Flow<Handled> {
    match &context.task.purpose {
        Purpose::Command(comment) => commands::run(context, comment),
        Purpose::Closed => clean_up(&Job::look_up(context)?).map(|()| Handled::default()),
        Purpose::Changed(update) => review::if_open(context, Occasion::Changed(update.clone())),
        Purpose::Rerun { sender, .. } => match is_writer(context, sender)? {
            true => review::if_open(context, Occasion::Rerun),
            false => Ok(Handled::default()),
        },
        Purpose::Queued(group) => merge_queue::run(context, group),
        Purpose::CiEnded(ended) => match &ended.queued {
            Some(group) => merge_queue::after_ci(context, group),
            None => ci_ended::run(context, ended),
        },
        Purpose::Step(StepCommand::Review) => review::if_open(context, Occasion::Step),
        Purpose::Step(StepCommand::Atlas(request)) => step(context, request, Coders::One),
        Purpose::Step(StepCommand::Weave(request)) => step(context, request, Coders::Several),
        Purpose::Step(StepCommand::Sweep(paths)) => Ok(sweep::step(context, paths)),
    }
}

/// A step that is run again only repeats the outputs of the attempt that made its proposal.
fn step(context: &EventContext, request: &str, coders: Coders) -> Flow<Handled> {
    if !context.conversation.has_answered(&context.task.cause, None)? {
        return commands::implement(Job::open(context)?, request, coders);
    }
    let waiting = Job::look_up(context)?.records()?.proposals()?.pop();
    Ok(waiting.map_or_else(Handled::default, |proposal| Handled {
        proposal: Some(proposal.id()),
        ..Handled::of(proposal.receipt)
    }))
}

/// Leaves nothing waiting or in progress on a closed pull request.
fn clean_up(job: &Job) -> Flow<()> {
    // The event may be late, and the pull request open again.
    if job.topic.state != State::Closed || job.is_read_only_by_design() {
        return Ok(());
    }
    review::close_abandoned_checks(job.context, [job.head.clone()]);
    let records = job.records()?;
    records.clear()?;
    job.context.engine.store().note_closed(&job.context.subject());
    // Nothing happens on the day that a proposal expires, so any closing deletes those that have.
    if let Err(error) = records.delete_expired() {
        tracing::warn!("cannot delete expired proposals: {error:#}");
    }
    Ok(())
}
