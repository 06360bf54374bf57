//! Adds what happens on GitHub to the repository's history of runs.

use anyhow::Result;

use super::{attempt::Mode, job::Job};
use crate::{
    domain::{
        advice::{Advice, News, Occasion},
        finding::Dismissal,
        id::digest,
        memory::BranchFiles,
        receipt::Receipt,
    },
    pipeline::Adviser,
};

pub(super) fn adviser<'a>(job: &'a Job) -> Result<Adviser<'a>> {
    let context = job.context;
    let listed_as = (context.attempt.mode == Mode::Server).then(|| context.subject().repository);
    Ok(Adviser::remote(context.engine, &job.repo, &job.tip, job.remote()?, listed_as))
}

/// Counts what a command led to.
pub(super) fn count(job: &Job, news: News) {
    count_as(job, news, job.context.task.cause.as_ref(), false);
}

/// Counts a review, and returns the advice for its summary. All the reviews of one commit count
/// once, except for those that someone asked for.
pub(super) fn count_review(job: &Job, receipt: &Receipt, was_asked: bool) -> Option<Advice> {
    let cause = if was_asked { job.context.task.cause.as_ref() } else { job.head.as_str() };
    count_as(job, News::Ran(receipt), cause, true)
}

/// Counts a dismissal in place of the review that it sets off.
pub(super) fn count_dismissal(job: &Job, dismissal: &Dismissal) -> Option<Advice> {
    let files = BranchFiles(job.repo.files(&job.tip).unwrap_or_default());
    count_as(job, News::Dismissed(dismissal, &files), job.head.as_str(), true)
}

/// Advice is an extra, and many tokens may not push, so a failure is not worth a warning.
fn count_as(job: &Job, news: News, cause: &str, has_summary: bool) -> Option<Advice> {
    let topic = &job.topic;
    // Other branches have other tests and settings.
    let is_elsewhere = job.repository.default_branch.as_ref().is_some_and(|it| *it != topic.target);
    if is_elsewhere || job.is_read_only_by_design() {
        return None;
    }
    let occasion = Occasion {
        key: digest(&[&topic.number.to_string(), cause])[..12].to_owned(),
        number: Some(topic.number.0),
        is_fork: topic.is_fork(),
        has_summary: has_summary && !topic.is_fork(),
    };
    let counted = adviser(job).and_then(|adviser| adviser.count(news, &occasion));
    counted.inspect_err(|error| tracing::debug!("nothing was counted: {error:#}")).ok()?
}
