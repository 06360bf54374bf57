//! What a job hands to the pipeline, which knows nothing of GitHub.

use anyhow::Result;
use jiff::Timestamp;

use super::{attempt::Mode, job::Job};
use crate::{
    domain::{
        conversation::{closing::closed_issues, refusal::Refusal},
        history::RunCause,
        id::{RunId, Sha},
        memory::{Lesson, Source},
        policy::Policy,
    },
    github::Number,
    pipeline::{MemoryStore, Note, Start, Trust},
};

/// Reads the settings at the tip of the target branch. Another attempt would not mend a mistake
/// in them, so that is a refusal.
pub(super) fn policy(job: &Job) -> Result<Policy, Refusal> {
    let policy = job.context.engine.policy(&job.repo, &job.tip);
    policy.map_err(|mistake| Refusal::BadSettings(format!("{mistake:#}")))
}

pub(super) fn check_may_call_a_model(job: &Job) -> Result<(), Refusal> {
    policy(job)?;
    job.context.attempt.check_may_spend()
}

/// On the server the id follows from the comment, so that another attempt resumes the same ledger.
/// A replay gets an id for each head that it is `replayed_on`.
pub(super) fn new_run_id(job: &Job, replayed_on: Option<&Sha>) -> RunId {
    let context = job.context;
    let written = context.task.comment().and_then(|comment| comment.written);
    let Some(written) = written.filter(|_| context.attempt.mode == Mode::Server) else {
        return RunId::new(Timestamp::now(), fastrand::u32(..));
    };
    let (subject, cause) = (context.subject().to_string(), context.task.cause.as_ref());
    match replayed_on {
        Some(head) => RunId::caused_by(&[&subject, cause, head.as_str()], written),
        None => RunId::caused_by(&[&subject, cause], written),
    }
}

pub(super) fn start(job: &Job) -> Start {
    let folder = if job.topic.is_issue() { "issues" } else { "pull" };
    let url = format!("{}/{folder}/{}", job.links.url, job.topic.number);
    Start {
        repo: job.repo.clone(),
        policy_commit: job.tip.clone(),
        subject: Some(job.context.subject()),
        cause: job.context.attempt.delivery.clone().map(|delivery| RunCause { delivery, url }),
        trust: if job.topic.is_fork() { Trust::Fork } else { Trust::Own },
        // Without a token there is no memory, and the run's next call to GitHub says why.
        memory: memory_store(job).map(|store| store.read_or_go_without()).unwrap_or_default(),
        watcher: job.context.attempt.progress.clone(),
        cancel: job.context.attempt.cancel.clone(),
    }
}

/// An issue's text, or else the pull request's description and the issues that it closes.
pub(super) fn background(job: &Job) -> Vec<Note> {
    let (topic, client) = (&job.topic, job.context.client);
    let of_issue = |number: Number, title: &str, body: &str| {
        Note::new(format!("issue #{number}"), format!("{title}\n\n{body}"))
    };
    if topic.is_issue() {
        return vec![of_issue(topic.number, &topic.title, &topic.body)];
    }
    let issues = closed_issues(&topic.body).into_iter().map(Number).filter_map(|number| {
        let issue = client.issue(number).inspect_err(|error| tracing::info!("{error}")).ok()?;
        Some(of_issue(number, &issue.title, &issue.body))
    });
    let description = Note::new("the pull request's description", &topic.body);
    (!topic.body.trim().is_empty()).then_some(description).into_iter().chain(issues).collect()
}

/// Adds to the memory that later runs get. A failure is only logged.
pub(super) fn learn(job: &Job, lessons: impl IntoIterator<Item = Lesson>, by: Option<String>) {
    match memory_store(job) {
        Ok(store) => store.learn(lessons, &Source { by, number: Some(job.topic.number.0) }),
        Err(error) => tracing::warn!("nothing was added to memory: {error:#}"),
    }
}

fn memory_store<'a>(job: &'a Job) -> Result<MemoryStore<'a>> {
    Ok(MemoryStore {
        repo: &job.repo,
        remote: Some(job.remote()?),
        tip: &job.tip,
        is_default_branch: job.repository.default_branch.as_ref() == Some(&job.topic.target),
    })
}
