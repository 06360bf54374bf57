//! Pull requests and their files.

use serde::{Deserialize, Deserializer, Serialize};

use super::{
    actor::Actor,
    call::Call,
    client::Client,
    error::{Grant, Result},
    ids::Number,
    repository::Repository,
    retry::exactly_once,
    wire::{or_default, or_none},
};
use crate::domain::id::Sha;

#[derive(Clone, Debug, Deserialize)]
pub struct PullRequest {
    pub number: Number,
    #[serde(default, deserialize_with = "or_default")]
    pub title: String,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    #[serde(default)]
    pub state: State,
    #[serde(default, deserialize_with = "or_default")]
    pub draft: bool,
    #[serde(rename = "user", default, deserialize_with = "or_none")]
    pub author: Option<Actor>,
    pub head: Branch,
    /// Its `sha` need be neither the merge base nor the branch's tip.
    pub base: Branch,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Open,
    #[serde(other)]
    Closed,
}

/// One end of a pull request.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "BranchJson")]
pub struct Branch {
    /// Without `refs/heads/`.
    pub name: String,
    pub sha: Sha,
    /// `None` once a fork is deleted.
    pub repo: Option<Repository>,
    home: Home,
}

/// What else is known of the repository that a branch lives in.
#[derive(Clone, Debug)]
enum Home {
    /// `repo` was sent, and is null or unreadable if it is `None`.
    Sent,
    /// `repo` was left out, and `label` may give its owner.
    LeftOut { owner: Option<String> },
}

#[derive(Deserialize)]
struct BranchJson {
    #[serde(rename = "ref")]
    name: String,
    sha: Sha,
    /// `owner:branch`.
    label: Option<String>,
    #[serde(default, deserialize_with = "sent")]
    repo: Option<Option<Repository>>,
}

fn sent<'de, D: Deserializer<'de>>(
    value: D,
) -> std::result::Result<Option<Option<Repository>>, D::Error> {
    or_none(value).map(Some)
}

impl From<BranchJson> for Branch {
    fn from(BranchJson { name, sha, label, repo }: BranchJson) -> Self {
        let owner = label.and_then(|label| Some(label.split_once(':')?.0.to_owned()));
        let home = if repo.is_some() { Home::Sent } else { Home::LeftOut { owner } };
        Self { name, sha, repo: repo.flatten(), home }
    }
}

/// A changed file as GitHub sees it. Review comments can be anchored only within `patch`.
#[derive(Clone, Debug, Deserialize)]
pub struct PullFile {
    #[serde(rename = "filename")]
    pub path: String,
    /// Hunks with no file header. Absent for binary and very large files.
    pub patch: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct NewPullRequest<'a> {
    pub title: &'a str,
    pub body: &'a str,
    /// The branch with the change.
    pub head: &'a str,
    /// The branch to merge it into.
    pub base: &'a str,
}

impl Client {
    pub fn pull_request(&self, number: Number) -> Result<PullRequest> {
        let call = Call::get("read the pull request", self.route(&format!("pulls/{number}")));
        self.session.fetch(&call.needs(Grant::PullRequestsRead))
    }

    /// Whether the pull request's branch lives in another repository, or in one that is gone.
    pub fn is_fork(&self, pull: &PullRequest) -> bool {
        // The base carries the repository's present name, should it have been renamed since the event.
        let ours = pull.base.repo.as_ref().map_or(self.repo(), |base| &base.full_name);
        match &pull.head.home {
            Home::Sent => pull.head.repo.as_ref().is_none_or(|head| head.full_name != *ours),
            Home::LeftOut { owner } => {
                owner.as_ref().is_some_and(|owner| !owner.eq_ignore_ascii_case(ours.owner()))
            }
        }
    }

    /// GitHub lists 3,000 files at most, so the change itself must come from git.
    pub fn pull_files(&self, number: Number) -> Result<Vec<PullFile>> {
        let call =
            Call::get("list the changed files", self.route(&format!("pulls/{number}/files")));
        self.session.list(call.needs(Grant::PullRequestsRead))
    }

    pub fn open_pull_requests(&self) -> Result<Vec<PullRequest>> {
        self.session.list(self.list_open_pulls())
    }

    /// The open pull request from a branch of this repository.
    pub fn pull_request_from(&self, branch: &str) -> Result<Option<PullRequest>> {
        let call =
            self.list_open_pulls().query("head", &format!("{}:{branch}", self.repo().owner()));
        let pulls: Vec<PullRequest> = self.session.list(call)?;
        Ok(pulls.into_iter().find(|pull| pull.head.name == branch))
    }

    /// Opens it exactly once. `Unprocessable` if the branch already had one.
    pub fn create_pull_request(&self, new: &NewPullRequest) -> Result<PullRequest> {
        let call = Call::post("open a pull request", self.route("pulls"), new)
            .needs(Grant::PullRequestsWrite);
        exactly_once(|| self.session.fetch(&call), || self.pull_request_from(new.head))
    }

    fn list_open_pulls(&self) -> Call {
        Call::get("list pull requests", self.route("pulls"))
            .query("state", "open")
            .needs(Grant::PullRequestsRead)
    }
}
