//! The checks of the repository's own CI: check runs, commit statuses, and the jobs behind them.

use std::collections::HashSet;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    call::Call,
    checks::NAME,
    client::{ACTIONS_SLUG, Client},
    error::{Grant, Result},
    ids::CheckRunId,
    wire::or_default,
};
use crate::domain::{
    ci::{CiCheck, CiState},
    id::Sha,
};

/// A check run or a commit status that is not ours.
#[derive(Clone, Debug)]
pub struct ListedCheck {
    pub check: CiCheck,
    /// A commit status has none.
    pub id: Option<CheckRunId>,
    /// Whether GitHub Actions made it.
    pub is_job: bool,
    /// The workflow run that it is a job of.
    pub workflow_run: Option<u64>,
    /// Its title, summary and text, or a status's description.
    pub output: String,
}

/// A job of a workflow run. Its id is that of its check run.
#[derive(Clone, Debug, Deserialize)]
pub struct WorkflowJob {
    pub id: CheckRunId,
    #[serde(default, deserialize_with = "or_default")]
    pub name: String,
    /// The path of its workflow.
    #[serde(skip)]
    pub workflow: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    steps: Vec<Value>,
}

impl WorkflowJob {
    pub fn failed_steps(&self) -> impl Iterator<Item = &str> {
        let failed = self.steps.iter().filter(|step| state_of(step) == CiState::Failed);
        failed.filter_map(|step| step["name"].as_str())
    }
}

impl Client {
    /// The newest check run of each name in each suite.
    pub fn ci_check_runs(&self, commit: &Sha) -> Result<Vec<ListedCheck>> {
        let call =
            Call::get("list check runs", self.route(&format!("commits/{commit}/check-runs")));
        let mut runs: Vec<Value> = self.listed(call.needs(Grant::ChecksRead), "check_runs")?;
        runs.sort_by_key(|run| std::cmp::Reverse(run["id"].as_u64()));
        let (mut names, mut places, mut checks) = (HashSet::new(), HashSet::new(), Vec::new());
        for run in &runs {
            let Some(name) = run["name"].as_str().filter(|name| *name != NAME) else { continue };
            let (state, app) = (state_of(run), run["app"]["slug"].as_str());
            // A run that was cancelled in favour of a newer one says nothing.
            let is_replaced = !names.insert(name) && state == CiState::Interrupted;
            if places.insert((name, app, run["check_suite"]["id"].as_u64())) && !is_replaced {
                let output = ["title", "summary", "text"].map(|key| run["output"][key].as_str());
                checks.push(ListedCheck {
                    check: CiCheck { name: name.to_owned(), state },
                    id: run["id"].as_u64().map(CheckRunId),
                    is_job: app == Some(ACTIONS_SLUG),
                    workflow_run: ["details_url", "html_url"]
                        .iter()
                        .find_map(|key| run_in(run[key].as_str()?)),
                    output: Vec::from_iter(output.into_iter().flatten()).join("\n"),
                });
            }
        }
        checks.reverse();
        Ok(checks)
    }

    /// The newest commit status of each context.
    pub fn ci_statuses(&self, commit: &Sha) -> Result<Vec<ListedCheck>> {
        let call =
            Call::get("read the commit status", self.route(&format!("commits/{commit}/status")));
        let statuses: Vec<Value> = self.listed(call.needs(Grant::StatusesRead), "statuses")?;
        let listed = statuses.iter().filter_map(|status| {
            let name = status["context"].as_str().filter(|name| *name != NAME)?.to_owned();
            let output = status["description"].as_str().unwrap_or_default().to_owned();
            let check = CiCheck { name, state: state_of(status) };
            Some(ListedCheck { check, id: None, is_job: false, workflow_run: None, output })
        });
        Ok(listed.collect())
    }

    /// The first page of a check run's annotations, failures first, each as `path:line: message`.
    pub fn annotations(&self, run: CheckRunId) -> Result<Vec<String>> {
        let url = self.route(&format!("check-runs/{run}/annotations"));
        let call = Call::get("list a check's annotations", url).query("per_page", "100");
        let mut all: Vec<Value> = self.session.fetch(&call.needs(Grant::ChecksRead))?;
        all.sort_by_key(|annotation| annotation["annotation_level"] != "failure");
        let line = |annotation: &Value| {
            let [path, message] = ["path", "message"].map(|key| annotation[key].as_str());
            let line = annotation["start_line"].as_u64().unwrap_or(1);
            Some(format!("{}:{line}: {}", path.unwrap_or(".github"), message?))
        };
        Ok(all.iter().filter_map(line).collect())
    }

    /// The jobs of the workflow runs on `commit` that have not passed.
    pub fn workflow_jobs(&self, commit: &Sha) -> Result<Vec<WorkflowJob>> {
        const MAX_RUNS: usize = 20;
        let call = Call::get("list workflow runs", self.route("actions/runs"));
        let call = call.query("head_sha", commit.as_str()).needs(Grant::ActionsRead);
        let runs: Vec<Value> = self.listed(call, "workflow_runs")?;
        let mut jobs = Vec::new();
        for run in runs.iter().filter(|run| may_have_failed(run)).take(MAX_RUNS) {
            let Some(id) = run["id"].as_u64() else { continue };
            let call =
                Call::get("list a run's jobs", self.route(&format!("actions/runs/{id}/jobs")));
            let path = run["path"].as_str().and_then(|path| path.split('@').next());
            let listed: Vec<WorkflowJob> = self.listed(call.needs(Grant::ActionsRead), "jobs")?;
            let placed = |job| WorkflowJob { workflow: path.map(str::to_owned), ..job };
            jobs.extend(listed.into_iter().map(placed));
        }
        Ok(jobs)
    }

    /// Every page of a list that stands under `key`. Unreadable items are left out.
    fn listed<T: DeserializeOwned>(&self, call: Call, key: &str) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.session.pages(call, |page: Value| {
            let page = page[key].as_array().into_iter().flatten();
            items.extend(page.filter_map(|item| T::deserialize(item).ok()));
            true
        })?;
        Ok(items)
    }
}

/// A job's page is at `…/actions/runs/RUN/job/ID`.
fn run_in(url: &str) -> Option<u64> {
    url.split_once("/actions/runs/")?.1.split('/').next()?.parse().ok()
}

pub(super) fn may_have_failed(item: &Value) -> bool {
    !matches!(state_of(item), CiState::Passed | CiState::Skipped)
}

/// The state of a check, a run, a step or a commit status.
fn state_of(item: &Value) -> CiState {
    let has_ended = item["status"].as_str().is_none_or(|status| status == "completed");
    match item["conclusion"].as_str().or(item["state"].as_str()).filter(|_| has_ended) {
        None | Some("pending") => CiState::Pending,
        Some("success") => CiState::Passed,
        Some("failure" | "error" | "timed_out") => CiState::Failed,
        Some("neutral" | "skipped") => CiState::Skipped,
        Some(_) => CiState::Interrupted,
    }
}
