//! The check run on a head, and in the Action its commit status. Every check that we open gets closed.

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind},
};

use anyhow::anyhow;

use crate::{
    bot::{attempt::Mode, context::EventContext, job::Job, run_inputs},
    domain::{
        conversation::{conclusion::Conclusion, marker::Pushed},
        credentials::scrub,
        finding::{Finding, Severity, Side},
        id::Sha,
        verdict::Verdict,
    },
    gate::{Flow, Stop},
    github::{self, Annotation, AnnotationLevel, CheckReport, CheckRun, CheckRunId, CheckState},
    render::comment::{MAX_BODY_BYTES, Markdown, reply, summary},
};

const FAULT_TITLE: &str = "UNVERIFIED: the review could not finish";
const MAX_ANNOTATIONS: usize = 50;

/// A check in progress.
pub(super) struct Check<'a> {
    context: &'a EventContext<'a>,
    head: &'a Sha,
    /// Its check run, or why the token could not start one.
    pub run: github::Result<CheckRunId>,
}

impl Check<'_> {
    pub fn finish(&self, report: &CheckReport) -> github::Result<()> {
        conclude(self.context, self.head, report);
        self.context.client.update_check_run(self.run.clone()?, report)
    }
}

/// Opens a check for `work` to finish, and closes it as `on_fault` if `work` fails or panics. With
/// `may_exist`, one that is still in progress on the head is taken over.
pub(super) fn within<T>(
    job: &Job,
    on_fault: Conclusion,
    may_exist: bool,
    work: impl FnOnce(&Check) -> Flow<T>,
) -> Flow<T> {
    let (context, head, attempt) = (job.context, &job.head, job.context.attempt);
    let run = match may_exist.then(|| unfinished(context, head).ok()?).flatten() {
        Some(id) => Ok(id),
        None => {
            let created = context.client.create_check_run(head, context.number, &started(head));
            attempt.unless_worth_retrying(created)?
        }
    };
    let check = Check { context, head, run };
    let close = |stop: &Stop| {
        let report = match stop {
            // The attempt that takes over also takes over the check.
            _ if attempt.interrupted.is_cancelled() => return,
            Stop::Fault(fault) if !attempt.cancel.is_cancelled() => {
                let text = reply::fault(&context.engine.scrub(&format!("{fault:#}")));
                completed(on_fault, FAULT_TITLE, text)
            }
            _ => cancelled(),
        };
        if let Err(error) = check.finish(&report) {
            tracing::warn!("{error}");
        }
    };
    closing_on_failure(|| work(&check), close)
}

/// Posts a check that is finished from the start.
pub(super) fn post(context: &EventContext, head: &Sha, report: &CheckReport) -> github::Result<()> {
    conclude(context, head, report);
    context.client.create_check_run(head, context.number, report).map(drop)
}

/// Keeps the head's earlier status from letting a merge through while it is reviewed again.
pub(super) fn set_pending(job: &Job) {
    set_status(job.context, &job.head, &started(&job.head));
}

/// Sets the final status, and notes that `head` is owed no other check.
fn conclude(context: &EventContext, head: &Sha, report: &CheckReport) {
    context.owed_check.borrow_mut().take_if(|owed| owed.head == *head);
    set_status(context, head, report);
}

/// An App's check runs need no status. A workflow may lack the permission, and works without it.
fn set_status(context: &EventContext, head: &Sha, report: &CheckReport) {
    if context.attempt.mode == Mode::Action
        && let Err(error) = context.client.set_status(head, report, context.attempt.workflow_run)
    {
        tracing::warn!("{error}");
    }
}

/// Closes what a killed job has left in progress, on the head that it recorded and on `others`.
pub fn close_abandoned_checks(context: &EventContext, others: impl IntoIterator<Item = Sha>) {
    let recorded = context.engine.store().open_review(&context.subject());
    let recorded = recorded.inspect_err(|error| tracing::warn!("{error:#}")).unwrap_or_default();
    for head in BTreeSet::from_iter(recorded.map(|review| review.head).into_iter().chain(others)) {
        if let Err(error) = cancel(context, &head) {
            tracing::warn!("{error}");
        }
    }
}

/// Closes the check on `head` as cancelled, if it is in progress.
pub(super) fn cancel(context: &EventContext, head: &Sha) -> github::Result<()> {
    let Some(id) = unfinished(context, head)? else { return Ok(()) };
    Check { context, head, run: Ok(id) }.finish(&cancelled())
}

/// Gives `head` a check that says `why` it has no result, unless it has a finished one.
pub(super) fn give_up(
    context: &EventContext,
    head: &Sha,
    conclusion: Conclusion,
    why: Markdown,
) -> github::Result<()> {
    let report = completed(conclusion, FAULT_TITLE, why);
    match standing(context, head) {
        Ok(Some(run)) if run.conclusion.is_some() => Ok(()),
        Ok(Some(run)) => Check { context, head, run: Ok(run.id) }.finish(&report),
        // A check that passes must not cover a failure that could not be listed.
        Err(error) if conclusion != Conclusion::Failure => Err(error),
        Ok(None) | Err(_) => post(context, head, &report),
    }
}

/// The run on `head` that a check without a review must not cover. A result belongs to the commit,
/// so another pull request's failure counts too.
pub(super) fn standing(context: &EventContext, head: &Sha) -> github::Result<Option<CheckRun>> {
    let counts = |run: &CheckRun| {
        run.is_for(context.number) || run.conclusion == Some(github::Conclusion::Failure)
    };
    Ok(context.client.check_runs(head)?.into_iter().rfind(counts))
}

/// Keeps a commit that was approved with `--unverified` from looking clean until it is reviewed.
pub fn mark_unverified(job: &Job, pushed: &Pushed) -> Flow<()> {
    let conclusion = Conclusion::of(Verdict::Incomplete, &run_inputs::policy(job)?);
    let title = "UNVERIFIED: approved with --unverified";
    let report = completed(conclusion, title, summary::unverified_note(pushed));
    Ok(post(job.context, &job.head, &report)?)
}

fn unfinished(context: &EventContext, head: &Sha) -> github::Result<Option<CheckRunId>> {
    let run = context.client.last_check_run(head, context.number)?;
    Ok(run.filter(|run| run.conclusion.is_none()).map(|run| run.id))
}

/// Calls `close` if `work` stops or panics. A panic's own message is already in the log.
fn closing_on_failure<T>(work: impl FnOnce() -> Flow<T>, close: impl FnOnce(&Stop)) -> Flow<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("atlasbot panicked, which is a bug; see its log").into()))
        .inspect_err(close)
}

pub(super) fn completed(conclusion: Conclusion, title: &str, text: Markdown) -> CheckReport {
    let conclusion = match conclusion {
        Conclusion::Success => github::Conclusion::Success,
        Conclusion::Neutral => github::Conclusion::Neutral,
        Conclusion::Failure => github::Conclusion::Failure,
    };
    report(CheckState::Completed(conclusion), title, text)
}

fn started(head: &Sha) -> CheckReport {
    in_progress("Reviewing", reply::reviewing(head))
}

pub(super) fn in_progress(title: &str, text: Markdown) -> CheckReport {
    report(CheckState::InProgress, title, text)
}

fn cancelled() -> CheckReport {
    report(CheckState::Completed(github::Conclusion::Cancelled), "Stopped", reply::stopped())
}

/// What a run concluded, if it got that far.
pub(super) fn conclusion(run: &CheckRun) -> Option<Conclusion> {
    match run.conclusion? {
        _ if run.title() == FAULT_TITLE => None,
        github::Conclusion::Success => Some(Conclusion::Success),
        github::Conclusion::Neutral => Some(Conclusion::Neutral),
        github::Conclusion::Failure => Some(Conclusion::Failure),
        github::Conclusion::Cancelled | github::Conclusion::Skipped => None,
    }
}

/// Puts findings on their lines when no review can.
pub(super) fn annotations(findings: &[&Finding]) -> Vec<Annotation> {
    let annotation = |finding: &&Finding| {
        let line = finding.line.filter(|_| finding.side == Side::New)?;
        Some(Annotation {
            path: finding.path.clone()?,
            start_line: line,
            end_line: finding.end_line.unwrap_or(line),
            level: match finding.severity {
                Severity::Low => AnnotationLevel::Notice,
                _ if finding.fails_the_check() => AnnotationLevel::Failure,
                _ => AnnotationLevel::Warning,
            },
            title: scrub(&finding.title),
            message: scrub(&finding.body),
        })
    };
    findings.iter().filter_map(annotation).take(MAX_ANNOTATIONS).collect()
}

fn report(state: CheckState, title: &str, text: Markdown) -> CheckReport {
    let summary = text.cut(MAX_BODY_BYTES).to_string();
    CheckReport { state, title: title.to_owned(), summary, annotations: Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_check_is_closed_after_a_panic_or_a_fault_and_not_after_success() {
        let closes = |work: fn() -> Flow<()>| {
            let mut closed = false;
            let result = closing_on_failure(work, |stop| closed = matches!(stop, Stop::Fault(_)));
            assert_eq!(result.is_err(), closed);
            closed
        };
        assert!(closes(|| panic!("an index is out of bounds")));
        assert!(closes(|| Err(anyhow!("the disk is full").into())));
        assert!(!closes(|| Ok(())));
    }
}
