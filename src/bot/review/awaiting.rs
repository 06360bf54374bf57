//! A check that rests on `verify.checks` stays in progress, with no worker, until CI has ended.

use crate::{
    bot::{ci, handled::Handled, job::Job},
    domain::receipt::Receipt,
    gate::Flow,
    github::{CheckReport, CheckState},
};

/// Fills in what CI has reported so far, if the review left its tests to CI.
pub(super) fn with_results(job: &Job, receipt: Receipt) -> Flow<Receipt> {
    let Some(asked) = receipt.evidence.reported.as_ref().filter(|it| it.edited.is_empty()) else {
        return Ok(receipt);
    };
    let reported = ci::reported(job, asked)?;
    let receipt = receipt.with_reported(reported);
    job.context.engine.store().save_receipt(&receipt)?;
    Ok(receipt)
}

/// The `finished` report, or else one that keeps the check in progress. GitHub appends
/// annotations, so they wait for the end.
pub(super) fn report(receipt: &Receipt, finished: CheckReport) -> CheckReport {
    match receipt.waits_for_ci() {
        true => CheckReport { state: CheckState::InProgress, annotations: Vec::new(), ..finished },
        false => finished,
    }
}

/// A check that waits has no conclusion, and fails no job, unless the job stands in for it.
pub(super) fn unconcluded(handled: Handled) -> Handled {
    match handled.receipt.as_ref().is_some_and(Receipt::waits_for_ci) && !handled.check_refused {
        true => Handled { conclusion: None, fail_closed: false, ..handled },
        false => handled,
    }
}

/// Whether CI ended while a check that waits was being published. Its event may then have come too
/// early to find that check, and no other need follow.
pub(super) fn has_ended_meanwhile(job: &Job, handled: &Handled) -> Flow<bool> {
    let receipt = handled.receipt.as_ref().filter(|it| it.waits_for_ci() && !handled.check_refused);
    match receipt.and_then(|receipt| receipt.evidence.reported.as_ref()) {
        Some(earlier) => Ok(ci::reported(job, earlier)?.supersedes(earlier)),
        None => Ok(false),
    }
}
