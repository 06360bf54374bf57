//! Reads how the repository's own CI stands, for reviews and for `fix ci`.

use super::job::Job;
use crate::{
    domain::{
        ci::{CiState, reported::Reported},
        id::Sha,
    },
    gate::Flow,
    github::{self, Client, ListedCheck},
    project::{JobKind, job_kind},
    render::comment::repair::ci::offering,
};

/// The check runs and commit statuses of `commit`, less ours.
pub(super) struct Checks {
    pub listed: Vec<ListedCheck>,
    /// Why the statuses are not among them. An older installation may not read any.
    pub without_statuses: Option<github::Error>,
}

impl Checks {
    pub fn of(client: &Client, commit: &Sha) -> github::Result<Self> {
        let mut listed = client.ci_check_runs(commit)?;
        let without_statuses = match client.ci_statuses(commit) {
            Err(error) if error.is_transient() => return Err(error),
            statuses => statuses.map(|statuses| listed.extend(statuses)).err(),
        };
        Ok(Self { listed, without_statuses })
    }

    /// The state of the check `name`. Of several, a failed one counts.
    pub fn state_of(&self, name: &str) -> Option<CiState> {
        let named = self.listed.iter().filter(|it| it.check.name == name);
        named.map(|it| it.check.state).max_by_key(|state| *state == CiState::Failed)
    }

    /// The checks in `state`, less the jobs that run atlasbot.
    pub fn others_in(&self, job: &Job, state: CiState) -> Vec<&ListedCheck> {
        let is_ours = |listed: &ListedCheck| {
            let kind = || job_kind(&job.repo, &job.tip, &listed.check.name, None);
            let is_this_run = listed
                .workflow_run
                .is_some_and(|run| Some(run) == job.context.attempt.workflow_run);
            is_this_run || listed.is_job && kind().is_ok_and(|kind| kind == JobKind::Ours)
        };
        self.listed.iter().filter(|it| it.check.state == state && !is_ours(it)).collect()
    }
}

pub(super) fn names(checks: &[&ListedCheck]) -> Vec<String> {
    let mut names = Vec::from_iter(checks.iter().map(|listed| listed.check.name.clone()));
    names.sort();
    names.dedup();
    names
}

/// What CI says now about the checks that `asked` names.
pub(super) fn reported(job: &Job, asked: &Reported) -> Flow<Reported> {
    let (client, attempt) = (job.context.client, job.context.attempt);
    let checks = match attempt.unless_worth_retrying(Checks::of(client, &job.head))? {
        Ok(checks) => checks,
        Err(error) => {
            let unavailable = Some(format!("atlasbot {error}"));
            return Ok(Reported { unavailable, ..asked.with_checks([]) });
        }
    };
    let mut reported = asked.with_checks(checks.listed.into_iter().map(|listed| listed.check));
    reported.unread = checks.without_statuses.map(|error| error.to_string());
    let mut failed = Vec::from_iter(reported.named(CiState::Failed).into_iter().map(str::to_owned));
    if !failed.is_empty()
        && let Ok(target) = attempt.unless_worth_retrying(Checks::of(client, &job.tip))?
    {
        failed.retain(|name| target.state_of(name) == Some(CiState::Failed));
        reported.failing_on_target = failed;
    }
    Ok(reported)
}

/// The names of the head's failed checks. The offer is a courtesy, so an error gives none.
pub(super) fn failed(job: &Job) -> Option<Vec<String>> {
    let checks = Checks::of(job.context.client, &job.head);
    let checks = checks.inspect_err(|error| tracing::info!("{error}")).ok()?;
    Some(names(&checks.others_in(job, CiState::Failed)))
}

/// Has the head's summary offer `fix ci` for the `failed` checks, or stop offering it.
pub(super) fn offer_repair(job: &Job, failed: &[String]) -> github::Result<()> {
    let conversation = &job.context.conversation;
    conversation.refresh();
    if conversation.review_state()?.is_some_and(|state| state.head == job.head)
        && let Some(summary) = conversation.summary()?
        && let Some(body) = offering(&job.links, &summary.body, failed)
    {
        conversation.put(Some(summary.id), &body)?;
    }
    Ok(())
}
