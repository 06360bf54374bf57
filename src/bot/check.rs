//! The check run on a pull request's head.

use super::{job::Job, outcome::Flow};
use crate::{
    domain::{
        conversation::conclusion::Conclusion,
        credentials::scrub,
        finding::{Finding, Severity, Side},
    },
    github::{self, Annotation, AnnotationLevel, CheckReport, CheckRun, CheckRunId, CheckState},
    render::comment::{MAX_BODY_BYTES, Markdown, reply},
};

pub(super) const FAULT_TITLE: &str = "UNVERIFIED: the review could not finish";
const MAX_ANNOTATIONS: usize = 50;

/// A check run in progress, or why the token could not start one.
pub(super) type Check = github::Result<CheckRunId>;

impl Job<'_> {
    /// Our newest check run on the head, for this pull request. Unlike a marker, no person can edit it.
    pub(super) fn last_check(&self) -> github::Result<Option<CheckRun>> {
        self.client.last_check_run(&self.head, self.topic.number)
    }

    pub(super) fn start_check(&self) -> Flow<Check> {
        // The attempt that was cut off would otherwise leave its check running for ever.
        if self.context.resumed
            && let Ok(Some(run)) = self.last_check()
            && run.conclusion.is_none()
        {
            return Ok(Ok(run.id));
        }
        let started = report(CheckState::InProgress, "Reviewing", reply::reviewing(&self.head));
        self.unless_worth_retrying(self.create_check(&started))
    }

    pub(super) fn create_check(&self, report: &CheckReport) -> Check {
        self.client.create_check_run(&self.head, self.topic.number, report)
    }

    pub(super) fn finish_check(&self, check: &Check, report: &CheckReport) -> github::Result<()> {
        self.client.update_check_run(check.clone()?, report)
    }
}

pub(super) fn completed(conclusion: Conclusion, title: &str, text: Markdown) -> CheckReport {
    let conclusion = match conclusion {
        Conclusion::Success => github::Conclusion::Success,
        Conclusion::Neutral => github::Conclusion::Neutral,
        Conclusion::Failure => github::Conclusion::Failure,
    };
    report(CheckState::Completed(conclusion), title, text)
}

pub(super) fn cancelled() -> CheckReport {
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
                _ if finding.blocks() && finding.is_proven() => AnnotationLevel::Failure,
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
