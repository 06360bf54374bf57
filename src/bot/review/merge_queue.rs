//! The check on a merge queue's commit. The floor alone judges it, and nothing else is posted.

use anyhow::Result;

use super::{awaiting, check, threads::worth_saying};
use crate::{
    bot::{
        context::EventContext, conversation::Conversation, handled::Handled, job::Job, run_inputs,
    },
    domain::{
        conversation::conclusion::Conclusion, finding::Dismissal, receipt::Receipt,
        request::Request,
    },
    gate::{Flow, Stop},
    github::{CheckReport, MergeGroup},
    pipeline::{self, ReviewParams, Run, Start, Trust},
    render::comment::summary::{Summary, WAITING},
};

/// Completes a check that waits for `verify.checks`, when a part of CI has ended.
pub fn after_ci(context: &EventContext, group: &MergeGroup) -> Flow<Handled> {
    let last = context.client.last_check_run(&group.head, context.number).ok().flatten();
    match last.is_some_and(|run| run.conclusion.is_none() && run.title().ends_with(WAITING)) {
        true if context.attempt.has_run_slot => run(context, group),
        true => Err(Stop::NeedsRunSlot),
        false => Ok(Handled::default()),
    }
}

pub fn run(context: &EventContext, group: &MergeGroup) -> Flow<Handled> {
    let job = &Job::open(context)?;
    // The entry has left the queue, or has been made again and has an event of its own.
    if job.head != group.head {
        check::cancel(context, &group.head)?;
        return Ok(Handled::default());
    }
    let policy = run_inputs::policy(job)?;
    let last = context.client.last_check_run(&job.head, context.number).ok().flatten();
    if let Some(conclusion) = last.as_ref().and_then(check::conclusion) {
        return Ok(Handled::concluded(conclusion, &policy));
    }
    // The queue merges as soon as a check passes, so a fault must not look like a pass.
    let handled = check::within(job, Conclusion::Failure, last.is_some(), |check| {
        let receipt = awaiting::with_results(job, examine(job, group)?)?;
        let findings = &worth_saying(&receipt);
        let summary =
            Summary { unsaid: findings, queued: true, ..Summary::of(&job.links, &receipt) };
        let (conclusion, text) = (Conclusion::of(receipt.verdict(), &policy), summary.text());
        let report = CheckReport {
            annotations: check::annotations(findings),
            ..check::completed(conclusion, &summary.title(), text.clone())
        };
        let checked = context
            .attempt
            .unless_worth_retrying(check.finish(&awaiting::report(&receipt, report)))?;
        Ok(Handled {
            conclusion: Some(conclusion),
            report: Some(text.to_string()),
            check_refused: checked.inspect_err(|error| tracing::warn!("{error}")).is_err(),
            ..Handled::of(receipt)
        })
    })?;
    match awaiting::has_ended_meanwhile(job, &handled)? {
        true => run(context, group),
        false => Ok(awaiting::unconcluded(handled)),
    }
}

/// Compares with the target branch, and not with the entry ahead. A queue may ask only its last
/// entry to pass, and what an earlier one broke would then count as already red.
fn examine(job: &Job, group: &MergeGroup) -> Result<Receipt> {
    let base = job.repo.merge_base(&job.tip, &job.head)?;
    let params = ReviewParams {
        dismissed: dismissals(job, group)?,
        ..ReviewParams::new(base, job.head.clone(), Request::describing(&job.topic.title))
    };
    let start = Start { trust: Trust::Queued, ..run_inputs::start(job) };
    pipeline::review(&Run::begin(job.context.engine, start)?, &params)
}

/// What maintainers have dismissed on the pull requests that the commit merges.
fn dismissals(job: &Job, group: &MergeGroup) -> Result<Vec<Dismissal>> {
    let mut dismissed = Vec::new();
    for (entry, commit) in job.repo.fetch(&job.remote()?, &[&group.queue_refs()])? {
        if let Some(number) = MergeGroup::number_in(&entry)
            && job.repo.is_ancestor(&commit, &job.head)?
            && let Some(state) = Conversation::new(job.context.client, number).review_state()?
        {
            dismissed.extend(state.dismissed);
        }
    }
    Ok(dismissed)
}
