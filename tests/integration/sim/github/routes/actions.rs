//! Workflow runs, their jobs, annotations and logs.

use serde_json::{Value, json};

use super::super::ci::WORKFLOW;
use super::super::http::{Reply, Request};
use super::super::world::{CheckRun, Log, WorkflowJob, World};
use super::{RepoCall, Served};

/// What makes the address of a log valid. It must never be repeated.
pub const SIGNATURE: &str = "c2lnbmVkLWZvci1hLW1pbnV0ZQ";

/// The storage that logs redirect to. As on GitHub, it refuses a request that has a token.
pub(super) fn stored_log(world: &World, request: &Request) -> Option<Served> {
    let id: u64 = request.uri.path().strip_prefix("/storage/logs/")?.parse().ok()?;
    let job = world.repos.values().flat_map(|repo| &repo.jobs).find(|job| job.id == id)?;
    let is_signed = request.query("sig").as_deref() == Some(SIGNATURE);
    Some(match &job.log {
        _ if request.header("authorization").is_some() || !is_signed => {
            Err(Reply::raw(403, "<Error><Code>AuthenticationFailed</Code></Error>"))
        }
        Log::Kept(text) => Ok(Reply::raw(200, text.clone())),
        Log::Expired | Log::Absent => {
            Err(Reply::raw(404, "<Error><Code>BlobNotFound</Code></Error>"))
        }
    })
}

impl RepoCall<'_> {
    pub(super) fn list_workflow_runs(&self) -> Served {
        self.token.may_read("actions")?;
        let head = self.request.query("head_sha");
        let on_head =
            self.jobs().filter(|(_, check)| head.as_ref().is_none_or(|it| *it == check.head));
        let runs = on_head.map(|(job, check)| {
            json!({"id": job.run, "path": WORKFLOW, "status": check.status, "conclusion": check.conclusion})
        });
        Ok(self
            .pager
            .wrapped(runs, |page, total| json!({"total_count": total, "workflow_runs": page})))
    }

    pub(super) fn list_jobs(&self, run: u64) -> Served {
        self.token.may_read("actions")?;
        let jobs = self.jobs().filter(|(job, _)| job.run == run).map(|(job, check)| {
            let step = |name: &str, conclusion: &str| {
                json!({"name": name, "status": "completed", "conclusion": conclusion})
            };
            let failed = job.failed_step.iter().map(|name| step(name, "failure"));
            let steps: Value = [step("Set up job", "success")].into_iter().chain(failed).collect();
            json!({"id": job.id, "name": check.name, "conclusion": check.conclusion, "steps": steps})
        });
        Ok(self.pager.wrapped(jobs, |page, total| json!({"total_count": total, "jobs": page})))
    }

    pub(super) fn job_log(&self, id: u64) -> Served {
        self.token.may_read("actions")?;
        match self.jobs().find(|(job, _)| job.id == id).ok_or_else(Reply::not_found)?.0.log {
            Log::Expired => Err(Reply::error(410, "Gone")),
            Log::Kept(_) | Log::Absent => {
                let place = format!("{}/storage/logs/{id}?sig={SIGNATURE}", self.repo.origin);
                Ok(Reply::raw(302, "").header("location", place))
            }
        }
    }

    pub(super) fn list_annotations(&self, id: u64) -> Served {
        self.token.may_read("checks")?;
        let run = self.repo.checks.iter().find(|run| run.id == id).ok_or_else(Reply::not_found)?;
        Ok(self.pager.page(run.annotations.clone()))
    }

    fn jobs(&self) -> impl Iterator<Item = (&WorkflowJob, &CheckRun)> {
        let check_of = |job: &WorkflowJob| self.repo.checks.iter().find(|run| run.id == job.id);
        self.repo.jobs.iter().filter_map(move |job| Some((job, check_of(job)?)))
    }
}
