//! The commands that people give in comments. [`dispatch`] lists them all.

mod advice;
mod decisions;
mod findings;
mod fix_ci;
mod fix_comments;
mod fix_conflicts;
mod fix_coverage;
mod learn;
mod memory;
mod questions;
mod requests;
mod status;
mod sweep;

pub(super) use self::requests::implement;
use super::{
    context::EventContext,
    handled::Handled,
    job::Job,
    permission::{check_code_was_seen, check_writer, is_writer},
    review::{self, Occasion},
    trigger::CommandComment,
};
use crate::{
    domain::conversation::{command::Command, refusal::Refusal, repair::Repair},
    gate::Flow,
    github,
    pipeline::Coders,
    render::comment::reply,
    skills::Expansion,
};

/// Carries the command out, if that is still to be done and its writer may ask for it.
pub(super) fn run(context: &EventContext, comment: &CommandComment) -> Flow<Handled> {
    if is_settled(context)? {
        return finish_check(context, comment);
    }
    if !comment.command.is_open_to_all() {
        check_writer(context, &comment.author)?;
    }
    dispatch(context, comment)
}

fn dispatch(context: &EventContext, comment: &CommandComment) -> Flow<Handled> {
    // A command that runs, reads or pushes the code needs the code that its writer saw.
    let job = || -> Flow<Job> {
        let job = Job::open(context)?;
        check_code_was_seen(&job, comment)?;
        Ok(job)
    };
    let without_code = || Job::look_up(context);
    let answer = |text| -> Flow<Handled> {
        context.answer(text)?;
        Ok(Handled::default())
    };
    match &comment.command {
        Command::Sweep { paths, message } => sweep::run(job()?, paths, message),
        Command::Fix(id) if comment.issue.is_some() => sweep::fix(job()?, id.as_ref()),
        Command::Explain { finding, question }
            if comment.issue.is_some() && (finding.is_some() || question.is_empty()) =>
        {
            sweep::explain(&job()?, finding.as_ref(), question)
        }
        Command::Dismiss { finding, reason } if comment.issue.is_some() => {
            sweep::dismiss(&job()?, finding.as_ref(), reason, &comment.author)
        }
        Command::Review { .. } | Command::Repair(_) if comment.issue.is_some() => {
            Err(Refusal::NotAPullRequest.into())
        }
        Command::NearMiss("approve") => Err(decisions::what_to_approve(&without_code()?)?.into()),
        Command::NearMiss(word) => Err(Refusal::NearMiss(word).into()),
        Command::Help => answer(reply::help(&context.links)),
        Command::Advise => answer(advice::advise(&Job::open(context)?)?),
        Command::Status => answer(status::status(&without_code()?)?),
        Command::Cancel => answer(status::cancel(&without_code()?)?),
        Command::Memory(command) => answer(memory::run(context, command, &comment.author)?),

        Command::Review { full } => review::run(&job()?, Occasion::Asked { full: *full }),
        Command::Dismiss { finding, reason } => {
            findings::dismiss(&job()?, finding.as_ref(), reason, &comment.author)
        }
        Command::Explain { finding, question } => {
            answer(questions::explain(&job()?, finding.as_ref(), question)?)
        }
        Command::Question(question) => answer(questions::ask(&job()?, question)?),

        Command::Atlas(request) => implement(job()?, request, Coders::One),
        Command::Weave(request) => implement(job()?, request, Coders::Several),
        Command::Setup => requests::set_up(job()?),
        Command::Learn(topic) => learn::run(job()?, topic),
        Command::Fix(None) if is_in_a_reviewers_thread(context)? => fix_comments::run(job()?),
        Command::Repair(Repair::Comments) if findings::pointed_at(context, None)?.is_some() => {
            requests::fix(job()?, None)
        }
        Command::Fix(finding) => requests::fix(job()?, finding.as_ref()),
        Command::Repair(Repair::Ci) => fix_ci::run(job()?),
        Command::Repair(Repair::Comments) => fix_comments::run(job()?),
        Command::Repair(Repair::Conflicts) => fix_conflicts::run(job()?),
        Command::Repair(Repair::Coverage) => fix_coverage::run(job()?),
        Command::Apply(id) => advice::apply(job()?, id),
        Command::Clarify(command) => requests::clarify(job()?, command),
        Command::Resume => requests::resume(job()?, comment),
        Command::Plugin(call) => {
            let job = job()?;
            match context.engine.expand(&job.repo, &job.tip, call).map_err(Refusal::BadRequest)? {
                Expansion::Request(request) => implement(job, &request, Coders::One),
                Expansion::Question(question) => answer(questions::ask(&job, &question)?),
            }
        }

        Command::Approve { id, unverified } => decisions::approve(job()?, id, *unverified, comment),
        Command::Revise(feedback) => decisions::revise(job()?, feedback, comment),
        Command::Reject(id) => decisions::reject(without_code()?, id.as_ref(), comment),
    }
}

/// Whether the command was given in a thread that is not about one of our findings.
fn is_in_a_reviewers_thread(context: &EventContext) -> github::Result<bool> {
    Ok(context.task.thread().is_some() && findings::pointed_at(context, None)?.is_none())
}

/// Deliveries repeat and jobs are run again, so a comment is known by its id.
fn is_settled(context: &EventContext) -> github::Result<bool> {
    let (task, conversation) = (context.task, &context.conversation);
    Ok(conversation.has_answered(&task.cause, task.thread())?
        || conversation.review_state()?.is_some_and(|state| state.served.contains(&task.cause)))
}

/// An attempt can be cut off between its answer and the end of the check that follows it.
fn finish_check(context: &EventContext, comment: &CommandComment) -> Flow<Handled> {
    let ends_in_a_check = comment.issue.is_none()
        && matches!(comment.command, Command::Review { .. } | Command::Approve { .. });
    if context.attempt.resumed && ends_in_a_check && is_writer(context, &comment.author)? {
        return review::if_open(context, Occasion::Unfinished);
    }
    Ok(Handled::default())
}
