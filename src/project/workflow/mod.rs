//! Reads a repository's GitHub workflows as scripts, one for each Linux entry of each job's matrix.

mod containers;
mod expression;
mod job;
mod matrix;
pub mod named_jobs;
mod steps;

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use super::services::Service;
use crate::{
    domain::{
        id::Sha,
        text::{one_line, shortened},
    },
    git::Repo,
    languages::{paths::extension, script::Script},
};

pub(super) const FOLDER: &str = ".github/workflows";
const MAX_FILES: usize = 100;
const MAX_BYTES: usize = 256 * 1024;
/// The most entries that are read, of all jobs together.
const MAX_ENTRIES: usize = 2_000;

#[derive(Default)]
pub(super) struct Workflows {
    /// The job that is likeliest to be the everyday test run comes first.
    pub jobs: Vec<Job>,
    /// A sentence for each workflow that was skipped.
    pub notes: Vec<String>,
}

/// One entry of a job's matrix.
pub(super) struct Job {
    pub script: Script,
    pub services: Vec<Service>,
}

/// A commit's workflows, and the actions beside them.
#[derive(Clone, Copy)]
struct Files<'a> {
    repo: &'a Repo,
    commit: &'a Sha,
}

pub(super) fn read(repo: &Repo, commit: &Sha) -> Result<Workflows> {
    let (files, mut notes, mut ranked) = (Files { repo, commit }, Vec::new(), Vec::new());
    let mut entries_left = MAX_ENTRIES;
    for path in &paths_at(repo, commit)? {
        match files
            .yaml(path)
            .and_then(|workflow| job::all(files, path, &workflow, &mut entries_left))
        {
            Ok(jobs) => ranked.extend(jobs),
            Err(why) => notes.push(format!("The workflow `{path}` was skipped: {why}.")),
        }
    }
    ranked.sort_by(|(a, _), (b, _)| a.cmp(b));
    let mut jobs = Vec::<Job>::new();
    for (_, job) in ranked {
        // Entries that differ only in a version run the same tests.
        if jobs.iter().all(|better| better.script.blocks != job.script.blocks) {
            jobs.push(job);
        }
    }
    Ok(Workflows { jobs, notes })
}

/// The names of the workflows that check a pull request, as `workflow_run` lists them.
pub fn names_for_pull_requests(repo: &Repo, commit: &Sha) -> Result<Vec<String>> {
    let name_of = |path: String| {
        let workflow = Files { repo, commit }.yaml(&path).ok()?;
        let is_ours = workflow["jobs"].to_string().contains("/atlasbot@");
        let events = job::events(&workflow);
        let checks = events.iter().any(|it| matches!(it.as_str(), "pull_request" | "push"));
        (checks && !is_ours).then(|| workflow["name"].as_str().map_or(path, str::to_owned))
    };
    Ok(paths_at(repo, commit)?.into_iter().filter_map(name_of).collect())
}

fn paths_at(repo: &Repo, commit: &Sha) -> Result<Vec<String>> {
    let mut paths = repo.children(commit, FOLDER)?.0;
    paths.retain(|path| matches!(extension(path), "yml" | "yaml"));
    paths.truncate(MAX_FILES);
    Ok(paths)
}

impl Files<'_> {
    fn yaml(self, path: &str) -> Result<Value> {
        let text = self.repo.read_text(self.commit, path)?.unwrap_or_default();
        ensure!(text.len() <= MAX_BYTES, "it is larger than {} KiB", MAX_BYTES / 1024);
        // Otherwise the key `on` would be read as a boolean.
        let mut options = serde_saphyr::Options::default();
        options.strict_booleans = true;
        serde_saphyr::from_str_with_options(&text, options).map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().next().unwrap_or_default().trim_start_matches("error: ");
            anyhow!("it is not valid YAML ({})", shortened(&one_line(cause), 120))
        })
    }
}
