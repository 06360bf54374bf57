//! `atlasbot init`: writes a repository's workflow and settings from what it discovers.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context as _, Result};
use clap::Args;

use super::publisher;
use crate::{
    app::{AppContext, console},
    domain::{
        diff::Diff,
        policy::{self, Policy},
        request::Request,
    },
    git::Repo,
    github::RepoName,
    project::{self, Candidates},
};

const WORKFLOW_FILE: &str = ".github/workflows/atlasbot.yml";
const WORKFLOW: &str = include_str!("../../../references/workflow.yml");

#[derive(Debug, Args)]
pub struct Options {
    /// The repository that the Action is published in; by default, the one this was installed from
    #[arg(long, value_name = "OWNER/NAME")]
    action: Option<RepoName>,
    /// Write only the settings, for a repository that a server looks after
    #[arg(long, conflicts_with = "action")]
    no_workflow: bool,
}

pub fn prepare(options: &Options, context: &AppContext) -> Result<()> {
    let repo = Repo::discover(&context.folder)?;
    let root = repo.work_dir().context("this repository is bare; run this in a checkout")?;
    let head = repo.resolve("HEAD")?;
    let (policy, request) = (Policy::default(), Request::default());
    let candidates = project::discover(&repo, [&head; 2], &Diff::default(), &policy, &request)?;

    if write_new(&root, policy::FILE, &settings(&candidates))? && candidates.is_empty() {
        console::note(&format!(
            "no test command was found; set `verify.command` in {}",
            policy::FILE
        ));
    }
    if !options.no_workflow {
        let ci = project::names_for_pull_requests(&repo, &head)?;
        write_workflow(&root, options.action.clone().or_else(publisher::find), &ci)?;
        console::say(
            "To have a model review and write changes, run `gh secret set ATLASBOT_API_KEY`.",
        )?;
    }
    console::say(
        "If you make `atlasbot` a required check, set `fail_closed = true`, so that every \
         UNVERIFIED verdict fails it.",
    )?;
    console::say(
        "Commit what was written to the default branch, then run `atlasbot doctor` to try the \
         tests.",
    )
}

fn write_workflow(root: &Path, action: Option<RepoName>, ci: &[String]) -> Result<()> {
    let name = action.as_ref().map_or(publisher::UNKNOWN.to_owned(), ToString::to_string);
    let mut workflow = WORKFLOW.replace(publisher::UNKNOWN, &name);
    if !ci.is_empty() {
        workflow = workflow.replace("[CI]", &serde_json::Value::from(ci).to_string());
    }
    if !write_new(root, WORKFLOW_FILE, &workflow)? {
        return Ok(());
    }
    if action.is_none() {
        console::note(&format!(
            "in {WORKFLOW_FILE}, replace OWNER with the account that publishes the Action"
        ));
        return Ok(());
    }
    let version = env!("CARGO_PKG_VERSION");
    console::say(&format!("It uses {name}@v{version}. If there is no such tag, name a commit."))
}

fn settings(candidates: &Candidates) -> String {
    let command = match &candidates.first().commands[..] {
        [] => "# command = \"make test\"".to_owned(),
        [one] if !candidates.has_alternatives() => {
            format!("command = {}", toml::Value::from(one.as_str()))
        }
        // They stay commented out. Setting them would run every project's tests for every change,
        // and would rule out the other recipes.
        many => format!(
            "# Left unset, the commands are discovered for each change. These are tried first:\n# command = {}",
            serde_json::Value::from(many)
        ),
    };
    format!("{}{command}\n", include_str!("settings.toml"))
}

/// Writes a file unless it already exists, and returns whether it did.
fn write_new(root: &Path, name: &str, text: &str) -> Result<bool> {
    let path = root.join(name);
    let written = fs::create_dir_all(path.parent().unwrap_or(root))
        .and_then(|()| fs::File::create_new(&path))
        .and_then(|mut file| file.write_all(text.as_bytes()));
    match written {
        Ok(()) => console::say(&format!("Wrote {name}.")).map(|()| true),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.is_file() => {
            console::say(&format!("Kept {name}, which exists already.")).map(|()| false)
        }
        Err(error) => Err(error).with_context(|| format!("cannot write {}", path.display())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn the_job_has_a_fixed_image_and_outlasts_a_build_and_a_run() {
        let workflow: Value = serde_saphyr::from_str(WORKFLOW).unwrap();
        let job = &workflow["jobs"]["run"];
        assert!(!job["runs-on"].as_str().unwrap().ends_with("latest"));
        assert!(job["timeout-minutes"].as_u64() > Some(Policy::default().limits.minutes + 30));
    }
}
