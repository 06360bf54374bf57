//! Publishes a review through its three channels. What one refuses, the next carries.

use super::{
    awaiting,
    check::{self, Check},
    threads::{self, worth_saying},
};
use crate::{
    bot::{attempt::Mode, ci, context::EventContext, handled::Handled, job::Job},
    domain::{
        advice::Advice,
        conversation::{
            conclusion::Conclusion,
            marker::Pushed,
            review_state::{ReviewConditions, ReviewState},
        },
        receipt::Receipt,
    },
    gate::Flow,
    github::CheckReport,
    project::has_ci,
    render::comment::{Body, summary::Summary},
};

/// A finished review, with what the conversation knows about it.
pub(super) struct Reviewed<'a> {
    pub receipt: Receipt,
    /// How things stood when it began.
    pub before: Option<ReviewState>,
    pub conditions: ReviewConditions<'a>,
    pub pushed: Option<Pushed>,
    pub advice: Option<Advice>,
}

/// Each step can be repeated, and the check goes last: while it is unfinished, so is the rest.
pub(super) fn publish(job: &Job, check: &Check, reviewed: Reviewed<'_>) -> Flow<Handled> {
    let EventContext { attempt, client, conversation, .. } = job.context;
    let Reviewed { mut receipt, mut before, conditions, pushed, advice } = reviewed;
    if let Some(latest) = written_meanwhile(job, before.as_ref())? {
        receipt = latest.dismissing_since(before.as_ref(), receipt);
        if latest.head != job.head && client.pull_request(job.topic.number)?.head.sha != job.head {
            return check_alone(job, receipt, check);
        }
        before = Some(latest);
    }
    let before = before.as_ref();
    let after = ReviewState::after(&receipt, before, conditions);
    let mut refusals = Vec::new();

    let mut unsaid = worth_saying(&receipt);
    let said = threads::unsaid(job, &receipt, before).and_then(|findings| {
        unsaid = findings;
        threads::say(job, &receipt, &unsaid)
    });
    match attempt.unless_worth_retrying(said)? {
        Ok(()) => unsaid.clear(),
        Err(error) => refusals.push(error.to_string()),
    }
    if let Some(before) = before
        && let Err(error) =
            attempt.unless_worth_retrying(threads::resolve_threads(job, &receipt, before))?
    {
        tracing::warn!("{error}");
    }
    refusals.extend(check.run.as_ref().err().map(ToString::to_string));

    let (links, held) = (&job.links, after.held);
    let summary = Summary {
        links,
        receipt: &receipt,
        before,
        unsaid: &unsaid,
        pushed: pushed.as_ref(),
        held,
        queued: false,
        troubles: &refusals,
        advice: advice.as_ref(),
    };
    let text = summary.text();
    let commented = attempt
        .unless_worth_retrying(conversation.put_summary(&Body::new(&after, text.clone())))?;

    // CI is listed after the summary is written, so a later failure's event will find the summary.
    if commented.is_ok()
        && is_worth_listing_ci(job, &receipt)
        && let Some(failed) = ci::failed(job).filter(|failed| !failed.is_empty())
        && let Err(error) = ci::offer_repair(job, &failed)
    {
        tracing::warn!("{error}");
    }

    let conclusion = Conclusion::of(receipt.verdict(), &receipt.policy);
    let unrun = receipt.untested_lines();
    let report = CheckReport {
        annotations: check::annotations(&Vec::from_iter(unsaid.iter().copied().chain(&unrun))),
        ..check::completed(conclusion, &summary.title(), text.clone())
    };
    let checked =
        attempt.unless_worth_retrying(check.finish(&awaiting::report(&receipt, report)))?;

    // A fork's run is read-only by design, and reports through the job instead.
    let failure = match (&commented, &checked) {
        (Err(comment), Err(check)) if !job.is_read_only_by_design() => {
            Some(format!("nothing could be published: {comment}; {check}"))
        }
        _ => None,
    };
    if let Err(error) = commented {
        tracing::warn!("{error}");
    }
    Ok(Handled {
        conclusion: Some(conclusion),
        report: Some(text.to_string()),
        check_refused: checked.is_err(),
        failure,
        ..Handled::of(receipt)
    })
}

/// Listing takes two calls. A review that has findings to post does without them, unless the
/// repository shows signs of CI.
fn is_worth_listing_ci(job: &Job, receipt: &Receipt) -> bool {
    worth_saying(receipt).is_empty()
        || receipt.evidence.reported.is_some()
        || has_ci(&job.repo, &job.head).unwrap_or(false)
}

/// The state that another job has written meanwhile, if any. Only a workflow's jobs overlap.
fn written_meanwhile(job: &Job, before: Option<&ReviewState>) -> Flow<Option<ReviewState>> {
    if job.context.attempt.mode == Mode::Server {
        return Ok(None);
    }
    job.context.conversation.refresh();
    Ok(job.context.conversation.review_state()?.filter(|latest| Some(latest) != before))
}

/// Finishes only the check, because a review of a newer commit has overtaken this one.
fn check_alone(job: &Job, receipt: Receipt, check: &Check) -> Flow<Handled> {
    let summary = Summary::of(&job.links, &receipt);
    let conclusion = Conclusion::of(receipt.verdict(), &receipt.policy);
    let checked = check.finish(&check::completed(conclusion, &summary.title(), summary.text()));
    Ok(Handled {
        conclusion: Some(conclusion),
        check_refused: checked.is_err(),
        ..Handled::of(receipt)
    })
}
