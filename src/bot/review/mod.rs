//! A review of a pull request, from opening its check to publishing the result.

mod awaiting;
mod check;
mod due;
mod failing_tests;
pub(super) mod merge_queue;
mod occasion;
mod publish;
pub(super) mod required;
mod threads;

use std::collections::BTreeSet;

use anyhow::{Context as _, Result};
use jiff::Timestamp;

use self::publish::Reviewed;
pub(super) use self::{
    check::{close_abandoned_checks, mark_unverified},
    occasion::Occasion,
    threads::{commentable, on_lines},
};
use super::{
    advice,
    context::{EventContext, OwedCheck},
    handled::Handled,
    job::Job,
    run_inputs,
};
use crate::{
    domain::{
        ci::reported::Reported,
        conversation::{
            conclusion::Conclusion,
            refusal::Refusal,
            review_state::{ReviewConditions, ReviewState},
        },
        id::{RunId, Sha, digest},
        progress::Watcher,
        receipt::Receipt,
        request::Request,
        verdict::Verdict,
    },
    gate::{Flow, Stop},
    git::Reach,
    pipeline::{self, ReviewParams, Run, Start, Trust},
    store::OpenReview,
};

/// Reviews the pull request, and does nothing if it is closed.
pub(super) fn if_open(context: &EventContext, occasion: Occasion) -> Flow<Handled> {
    match Job::open(context) {
        Err(Stop::Refused(Refusal::Closed)) => Ok(Handled::default()),
        job => run(&job?, occasion),
    }
}

pub(super) fn run(job: &Job, occasion: Occasion) -> Flow<Handled> {
    let (context, topic) = (job.context, &job.topic);
    context.owed_check.replace(Some(OwedCheck::before_settings(&job.head)));
    context.engine.store().note_head(&context.subject(), &job.head);
    let unpublished = context.engine.store().open_review(&context.subject())?;
    let replaced = if let Occasion::Changed(update) = &occasion { &update.before } else { &None };
    let before = context.conversation.review_state()?;
    let waiting = before.iter().filter(|it| it.reported.as_ref().is_some_and(Reported::is_waiting));
    let unfinished = unpublished.iter().map(|it| &it.head).chain(waiting.map(|it| &it.head));
    let heads = BTreeSet::from_iter(unfinished.chain(replaced));
    for earlier in heads.iter().filter(|head| ***head != job.head) {
        if let Err(error) =
            context.attempt.unless_worth_retrying(check::cancel(context, earlier))?
        {
            tracing::warn!("{error}");
        }
    }
    let may_have_check = heads.contains(&job.head)
        || context.attempt.resumed
        || !matches!(occasion, Occasion::Changed(_));

    let policy = run_inputs::policy(job)?;
    let on_fault = Conclusion::of(Verdict::Incomplete, &policy);
    context.owed_check.replace(Some(OwedCheck { head: job.head.clone(), if_unfinished: on_fault }));
    let opened_by = due::opening_approval(job)?;
    let pushed = match &occasion {
        Occasion::Pushed(pushed) => Some(pushed.clone()),
        _ => (opened_by.iter().cloned().chain(context.conversation.pushes()?))
            .rfind(|pushed| pushed.commit == job.head),
    };
    let base = job.repo.merge_base(&job.tip, &job.head)?;
    let current = before
        .as_ref()
        .filter(|last| (&last.head, &last.base, &last.target) == (&job.head, &base, &topic.target));

    let was_asked = before.as_ref().is_some_and(|last| !last.served.is_empty());
    let is_ours = opened_by.is_some() || pushed.is_some();
    let waits = due::waits_to_be_asked(job, &policy).filter(|_| !was_asked && !is_ours);
    match (&occasion, waits, current) {
        (Occasion::Changed(_), Some(why), None) => return due::report_waiting(job, why, &policy),
        (Occasion::Changed(_), Some(_), Some(_)) => return Ok(Handled::default()),
        (Occasion::Unfinished, _, None) if pushed.is_none() => return Ok(Handled::default()),
        _ => {}
    }
    let held = due::is_held(job, &occasion, current)?;
    if let Some(current) = current.filter(|it| occasion.may_repeat() && (it.complete || held))
        && let Some(handled) = due::already_checked(job, current, &policy)
    {
        return Ok(handled);
    }

    if matches!(occasion, Occasion::Unfinished | Occasion::CiEnded) && !context.attempt.has_run_slot
    {
        return Err(Stop::NeedsRunSlot);
    }
    let inputs = inputs(job, &base, held);
    let finished = finished_run(job, unpublished.filter(|review| review.inputs == inputs))?;
    if !held
        && finished.is_none()
        && !matches!(occasion, Occasion::Dismissed(_) | Occasion::CiEnded)
    {
        context.attempt.check_may_spend()?;
    }
    let id = finished.unwrap_or_else(|| RunId::new(Timestamp::now(), fastrand::u32(..)));
    let review = OpenReview { head: job.head.clone(), inputs, run: id };
    context.engine.store().begin_review(&context.subject(), &review)?;

    let handled = check::within(job, on_fault, may_have_check, |check| {
        if context.attempt.resumed || !occasion.brings_the_head() {
            check::set_pending(job);
        }
        let params = params(job, &occasion, base, before.as_ref());
        let receipt = failing_tests::shown_during(job, check, before.as_ref(), |watcher| {
            examine(job, &review.run, held, &params, watcher)
        });
        let receipt = awaiting::with_results(job, receipt?)?;
        let receipt = match (&occasion, &before) {
            (Occasion::Asked { full: true }, Some(last)) => last.settled_by_full_review(receipt),
            _ => receipt,
        };
        let cause = matches!(occasion, Occasion::Asked { .. }).then_some(&context.task.cause);
        let conditions = ReviewConditions { target: &topic.target, held, cause };
        let advice = match &occasion {
            Occasion::Dismissed(dismissal) => advice::count_dismissal(job, dismissal),
            _ => advice::count_review(job, &receipt, cause.is_some()),
        };
        publish::publish(job, check, Reviewed { receipt, before, conditions, pushed, advice })
    })?;
    if handled.failure.is_none() {
        context.engine.store().close_review(&context.subject(), &review.run)?;
    }
    if awaiting::has_ended_meanwhile(job, &handled)? {
        context.conversation.refresh();
        if context.conversation.review_state()?.is_some_and(|state| state.head == job.head) {
            return run(job, Occasion::CiEnded);
        }
    }
    Ok(awaiting::unconcluded(handled))
}

/// A digest that is the same for every attempt at one review.
fn inputs(job: &Job, base: &Sha, held: bool) -> String {
    digest(&[job.context.task.cause.as_ref(), job.head.as_str(), base.as_str(), &held.to_string()])
}

/// The run of an attempt that got its receipt and could not publish it. Begun again, that run
/// returns its receipt, so that the critics are not paid twice.
fn finished_run(job: &Job, unpublished: Option<OpenReview>) -> Result<Option<RunId>> {
    let Some(review) = unpublished else { return Ok(None) };
    Ok(job.context.engine.store().receipt(&review.run)?.map(|receipt| receipt.run))
}

fn params(job: &Job, occasion: &Occasion, base: Sha, last: Option<&ReviewState>) -> ReviewParams {
    for commit in last.into_iter().flat_map(|last| [&last.head, &last.base]) {
        recover(job, commit);
    }
    ReviewParams {
        background: run_inputs::background(job),
        earlier: last.map(|last| occasion.builds_on(last, &job.head, &job.topic.target)),
        dismissed: occasion.dismissals(last),
        is_fresh: matches!(occasion, Occasion::Asked { full: true } | Occasion::Rerun),
        ..ReviewParams::new(base, job.head.clone(), Request::describing(&job.topic.title))
    }
}

/// A commit of the last review may be older than what was fetched, or replaced by a force-push,
/// after which GitHub keeps it for a while. Without it, the critics read everything.
fn recover(job: &Job, commit: &Sha) {
    if !job.repo.has(commit)
        && let Ok(remote) = job.remote()
        && let Err(error) = job.repo.fetch_for(Reach::Tips, &remote, &[commit.as_str()])
    {
        tracing::info!("the last reviewed commit is gone: {error:#}");
    }
}

fn examine(
    job: &Job,
    id: &RunId,
    held: bool,
    params: &ReviewParams,
    watcher: Watcher,
) -> Result<Receipt> {
    let start = Start { watcher, ..run_inputs::start(job) };
    let start = Start { trust: if held { Trust::Unvetted } else { start.trust }, ..start };
    let run = Run::begin_as(job.context.engine, id.clone(), start)?;
    pipeline::review(&run, params).with_context(|| format!("run {id}"))
}
