//! One attempt at a delivery: give it to the bot, and decide what its outcome means for the queue.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use tokio::runtime::Handle;

use super::{
    health, limits, retry,
    stop::{StopReason, StopSignal},
    worker::Worker,
};
use crate::{
    bot::{AttemptContext, Handled, Mode, Notice, Trigger},
    domain::delivery::{Lane, State},
    github::{Client, Event},
    store::queue::{Lease, Release},
};

pub async fn run(worker: &Arc<Worker>, lease: &Lease, stop: &Arc<StopSignal>) -> Release {
    // Whatever killed the worker at the last attempt gets no further chance to.
    if lease.taken_over && retry::is_last(&worker.service.settings, lease.attempt - 1) {
        return fail(worker, lease, &anyhow!("the server died while it worked on this")).await;
    }
    let (own_lease, own_stop) = (lease.clone(), stop.clone());
    let handled = worker.with_event(&lease.id, move |worker, client, event| {
        match limits::owner_refusal(&worker.service.settings, event.repo.owner()) {
            Some(reason) => refuse(worker, &client, &event, &own_lease, reason),
            None => handle(worker, client, event, &own_lease, &own_stop),
        }
    });
    match (handled.await, stop.reason()) {
        (_, Some(StopReason::Superseded)) => finish(State::Superseded, None),
        (_, Some(StopReason::Cancelled)) => finish(State::Cancelled, None),
        (_, Some(StopReason::Interrupted)) => Release::HandBack,
        (Ok(release), None) => release,
        (Err(error), None) => fail(worker, lease, &error).await,
    }
}

fn handle(
    worker: &Worker,
    client: Client,
    event: Event,
    lease: &Lease,
    stop: &StopSignal,
) -> Result<Release> {
    let client = client.cancelled_by(stop.cancel.clone());
    let has_run_slot = lease.work.lane() == Lane::Runs;
    // Short work can be over before a job of its own would have reacted.
    if lease.is_command && !has_run_slot {
        worker.bot.acknowledge(&client, &event)?;
    }
    let (span, runtime, own_lease) = (tracing::Span::current(), Handle::current(), lease.clone());
    let context = AttemptContext {
        cancel: stop.cancel.clone(),
        interrupted: stop.interrupted.clone(),
        stop_others: Some(Arc::new(move || runtime.block_on(own_lease.cancel_earlier_runs()))),
        progress: Arc::new(move |progress| span.in_scope(|| tracing::debug!("{progress:?}"))),
        resumed: lease.resumed,
        has_run_slot,
        delivery: Some(lease.id.clone()),
        refusal: limits::spending_refusal(&worker.service.settings, worker.service.spent_today()?),
        ..AttemptContext::new(Mode::Server)
    };
    let _in_use = worker.disk.hold(&event.repo)?;
    let handled = worker.bot.handle(&client, &Trigger::Event(event), &context)?;
    health::after_job(&worker.engine, context.refusal.as_deref());
    keep_report(worker, lease, &handled);
    if let Some(receipt) = &handled.receipt {
        tracing::info!(run = %receipt.run, status = %receipt.status, "judged");
    }
    Ok(match (handled.failure, context.refusal) {
        _ if handled.needs_run_slot => Release::AwaitRunSlot,
        // The cause is a wrong setting or a missing permission, which another attempt would not mend.
        (Some(failure), _) => {
            tracing::warn!("failed: {failure}");
            finish(State::Failed, Some(failure))
        }
        // A check that needed no model was not refused.
        (None, Some(refusal)) if has_run_slot && handled.conclusion.is_none() => {
            finish(State::Refused, Some(refusal))
        }
        (None, _) => finish(State::Done, None),
    })
}

/// Keeps what was posted for the page of the run that it is about.
fn keep_report(worker: &Worker, lease: &Lease, handled: &Handled) {
    let (store, judged) = (&worker.service.store, handled.receipt.as_ref());
    if let Some(report) = &handled.report
        && let Some(run) = judged.map(|it| it.run.clone()).or_else(|| store.running_for(&lease.id))
    {
        store.note_comment(&run, report);
    }
}

fn refuse(
    worker: &Worker,
    client: &Client,
    event: &Event,
    lease: &Lease,
    reason: String,
) -> Result<Release> {
    tracing::warn!("refused: {reason}");
    // Only somebody who asked is told, not every pull request of theirs.
    if lease.is_command {
        worker.bot.report(client, event, Notice::Refused(reason.clone()))?;
    }
    Ok(finish(State::Refused, Some(reason)))
}

/// Asks for another attempt or, after the last one, tells the pull request and gives up.
async fn fail(worker: &Arc<Worker>, lease: &Lease, error: &anyhow::Error) -> Release {
    let settings = &worker.service.settings;
    let error = worker.engine.scrub(&format!("{error:#}"));
    tracing::warn!(attempt = lease.attempt, "failed: {error}");
    if retry::is_last(settings, lease.attempt) {
        let notice = Notice::Failed(format!("{error} (delivery {})", lease.id));
        let reported = worker
            .with_event(&lease.id, |worker, client, event| {
                worker.bot.report(&client, &event, notice)
            })
            .await
            .inspect_err(|error| tracing::warn!("cannot report the failure: {error:#}"));
        if reported.is_ok() || retry::is_last_in_an_outage(settings, lease.attempt) {
            return finish(State::Failed, Some(error));
        }
    }
    Release::Retry { after: retry::back_off(settings, lease.attempt), error }
}

fn finish(state: State, note: Option<String>) -> Release {
    Release::Finish { state, note }
}
