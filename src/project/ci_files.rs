//! The files that show that a repository has CI, on GitHub Actions or on another service.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::workflow::names_for_pull_requests;
use crate::{domain::id::Sha, git::Repo, languages::pattern};

/// The files in which CI services keep their jobs.
static WORKFLOW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^\.(github/(workflows|actions|scripts)|circleci|buildkite|woodpecker|semaphore|teamcity)/
        | (^|/)(action|\.gitlab-ci|\.travis|\.drone|\.cirrus|\.?appveyor|azure-pipelines|cloudbuild|buildspec)\.ya?ml$
        | (^|/)Jenkinsfile",
    )
});

pub fn defines_ci(path: &str) -> bool {
    WORKFLOW.is_match(path)
}

/// Whether the files at `commit` set up any CI besides atlasbot.
pub fn has_ci(repo: &Repo, commit: &Sha) -> Result<bool> {
    let (files, folders) = repo.children(commit, "")?;
    let mut paths = files.into_iter().chain(folders.into_iter().map(|folder| folder + "/"));
    Ok(paths.any(|path| defines_ci(&path)) || !names_for_pull_requests(repo, commit)?.is_empty())
}
