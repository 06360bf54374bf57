//! What follows when a part of CI ends: a review that waited for it, and the offer of `fix ci`.

use super::{
    attempt::Mode,
    ci,
    context::EventContext,
    handled::Handled,
    job::Job,
    review::{self, Occasion},
};
use crate::{
    domain::conversation::refusal::Refusal,
    gate::{Flow, Stop},
    github::CiEnded,
    render::comment::repair::ci::has_offer,
};

pub(super) fn run(context: &EventContext, ended: &CiEnded) -> Flow<Handled> {
    let handled = on_pull_request(context, ended)?;
    // Several pull requests can have one head, and the context is that of the first.
    if context.task.number.is_none() {
        let pulls = context.client.open_pull_requests()?;
        for pull in
            pulls.iter().filter(|it| it.head.sha == ended.head && it.number != context.number)
        {
            on_pull_request(&context.for_task(context.task, pull.number), ended)?;
        }
    }
    Ok(handled)
}

/// Acts only on a review that was published. One that is under way looks at CI after it publishes,
/// and this starts none: a workflow has secrets here even for an outsider's fork.
fn on_pull_request(context: &EventContext, ended: &CiEnded) -> Flow<Handled> {
    let (conversation, attempt) = (&context.conversation, context.attempt);
    let Some(state) = conversation.review_state()?.filter(|state| state.head == ended.head) else {
        return Ok(Handled::default());
    };
    let is_offered = conversation.summary()?.is_some_and(|summary| has_offer(&summary.body));
    if state.reported.is_none() && !ended.has_failed && !is_offered || is_overtaking(context)? {
        return Ok(Handled::default());
    }
    let job = match Job::open(context) {
        Ok(job) if job.head == ended.head => job,
        Ok(_) | Err(Stop::Refused(Refusal::Closed)) => return Ok(Handled::default()),
        Err(stop) => return Err(stop),
    };
    // An attempt that was cut off may have written the summary and not the check.
    if let Some(earlier) = &state.reported
        && (attempt.resumed || ci::reported(&job, earlier)?.supersedes(earlier))
    {
        return review::run(&job, Occasion::CiEnded);
    }
    if let Some(failed) = ci::failed(&job)
        && let Err(error) = attempt.unless_worth_retrying(ci::offer_repair(&job, &failed))?
    {
        tracing::warn!("{error}");
    }
    Ok(Handled::default())
}

/// The server gives a pull request's events turns, but cannot for one that names no pull request.
fn is_overtaking(context: &EventContext) -> Flow<bool> {
    let has_no_turn = context.attempt.mode == Mode::Server && context.task.number.is_none();
    let open = || context.engine.store().open_review(&context.subject());
    Ok(has_no_turn && !context.attempt.resumed && open()?.is_some())
}
