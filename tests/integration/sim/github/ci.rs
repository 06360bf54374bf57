//! The repository's own CI: jobs of GitHub Actions, and other services' commit statuses.

use serde_json::{Value, json};

use super::event::Event;
use super::repo::{ACTIONS_BOT, Repo};
use super::world::{CheckRun, Log, Status, WorkflowJob, next_id};

/// The workflow that every job belongs to.
pub const WORKFLOW: &str = ".github/workflows/ci.yml";

/// A job, which is alone in its workflow run.
pub struct CiJob {
    repo: Repo,
    id: u64,
}

impl Repo {
    pub fn start_job(&self, commit: &str, name: &str) -> CiJob {
        let (id, head) = (next_id(), commit.to_owned());
        let (owner, name, status) = (ACTIONS_BOT.into(), name.into(), "in_progress".into());
        self.with(|repo| {
            repo.checks.push(CheckRun { id, owner, name, head, status, ..CheckRun::default() });
            repo.jobs.push(WorkflowJob { id, run: next_id(), failed_step: None, log: Log::Absent });
        });
        CiJob { repo: self.clone(), id }
    }

    /// Sets another service's status. Its event names no pull request.
    pub fn report_status(&self, commit: &str, context: &str, state: &str) -> Event {
        let [commit, context, state] = [commit, context, state].map(str::to_owned);
        let payload = json!({"sha": commit, "context": context, "state": state, "branches": []});
        let description = format!("The build says: {state}");
        self.with(|repo| repo.statuses.push(Status { commit, context, state, description }));
        self.event("status", "ci[bot]", payload)
    }
}

impl CiJob {
    pub fn end(self, conclusion: &str) -> Self {
        self.change(|run, _| {
            (run.status, run.conclusion) = ("completed".into(), Some(conclusion.into()))
        });
        self
    }

    /// Fails in the step that GitHub shows as `step`, after printing `output`.
    pub fn fail(self, step: &str, output: &str) -> Self {
        let text = format!(
            "Current runner version: '2.330.0'\n##[group]{step}\n##[endgroup]\n{output}\n\
             ##[error]Process completed with exit code 1.\nPost job cleanup.\n"
        );
        let lines = text.lines().map(|line| format!("2026-01-02T03:04:05.0000000Z {line}\n"));
        let log = Log::Kept(format!("\u{feff}{}", String::from_iter(lines)));
        self.change(|_, job| (job.failed_step, job.log) = (Some(step.to_owned()), log));
        self.annotate(".github", "Process completed with exit code 1.").end("failure")
    }

    pub fn annotate(self, path: &str, message: &str) -> Self {
        let annotation = json!({"path": path, "start_line": 1, "annotation_level": "failure", "message": message});
        self.change(|run, _| run.annotations.push(annotation));
        self
    }

    pub fn set_log(&self, log: Log) {
        self.change(|_, job| job.log = log);
    }

    /// The `check_run`, `check_suite` or `workflow_run` event that tells of its end.
    pub fn ended(&self, name: &'static str) -> Event {
        let mut subject: Value = self.repo.with(|repo| {
            repo.check_run_json(repo.checks.iter().find(|run| run.id == self.id).unwrap())
        });
        let head = subject["head_sha"].as_str().unwrap().to_owned();
        let branches =
            ["for-each-ref", "--format=%(refname:short)", "--points-at", &head, "refs/heads"];
        subject["head_branch"] = json!(self.repo.git(&branches).lines().next());
        self.repo.event(name, "writer", json!({"action": "completed", name: subject}))
    }

    fn change(&self, change: impl FnOnce(&mut CheckRun, &mut WorkflowJob)) {
        self.repo.with(|repo| {
            let run = repo.checks.iter_mut().find(|run| run.id == self.id).unwrap();
            change(run, repo.jobs.iter_mut().find(|job| job.id == self.id).unwrap());
        });
    }
}
