//! The pull request or issue that a job is about, and the commits that it stands on.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use crate::{
    domain::id::Sha,
    git::{Remote, Repo},
    github::{Actor, Client, Issue, MergeGroup, Number, PullRequest, Repository, State},
    languages::versioning::takes_version_from_tags,
};

pub(super) struct Topic {
    pub number: Number,
    pub title: String,
    pub body: String,
    pub author: Option<Actor>,
    pub state: State,
    pub draft: bool,
    /// The branch that its change is meant for, and that policy comes from.
    pub target: String,
    pub source: Source,
}

/// Where the code under discussion lives.
pub(super) enum Source {
    Branch(String),
    /// `pushed_at` is unknown once the fork is deleted.
    Fork {
        head: Sha,
        pushed_at: Option<Timestamp>,
    },
    /// An issue has no code yet, so work starts from the target.
    Issue,
}

pub(super) struct Commits {
    pub head: Sha,
    /// Of the target branch.
    pub tip: Sha,
}

impl Topic {
    pub fn of_pull(client: &Client, pull: PullRequest) -> Self {
        let source = match client.is_fork(&pull) {
            true => Source::Fork {
                head: pull.head.sha,
                pushed_at: pull.head.repo.and_then(|fork| fork.pushed_at),
            },
            false => Source::Branch(pull.head.name),
        };
        let PullRequest { number, title, body, author, state, draft, .. } = pull;
        Self { number, title, body, author, state, draft, target: pull.base.name, source }
    }

    /// `seen` is the issue as it was when the comment was written: its author may edit it later.
    pub fn of_issue(client: &Client, seen: &Issue, repository: &Repository) -> Result<Self> {
        Ok(Self {
            title: seen.title.clone(),
            body: seen.body.clone(),
            author: seen.author.clone(),
            state: client.issue(seen.number)?.state,
            ..Self::of_default_branch(seen.number, repository)?
        })
    }

    /// Stands in for an issue, where work on the default branch has none yet.
    pub fn of_default_branch(number: Number, repository: &Repository) -> Result<Self> {
        Ok(Self {
            number,
            title: String::new(),
            body: String::new(),
            author: None,
            state: State::Open,
            draft: false,
            target: repository.default_branch.clone().context("GitHub names no default branch")?,
            source: Source::Issue,
        })
    }

    /// The queue's own branch stands in for that of the pull request `number`.
    pub fn of_merge_group(number: Number, group: &MergeGroup) -> Self {
        Self {
            number,
            title: format!("Merge #{number}"),
            body: String::new(),
            author: None,
            state: State::Open,
            draft: false,
            target: group.target().to_owned(),
            source: Source::Branch(group.branch().to_owned()),
        }
    }

    pub fn is_fork(&self) -> bool {
        matches!(self.source, Source::Fork { .. })
    }

    pub fn is_issue(&self) -> bool {
        matches!(self.source, Source::Issue)
    }

    pub fn fetch(&self, repo: &Repo, remote: &Remote) -> Result<Commits> {
        let refs = self.refs();
        let found = repo.fetch(remote, &Vec::from_iter(refs.iter().map(String::as_str)))?;
        let (target, sources) = refs.split_first().expect("the target is always among them");
        let tip = found.get(target).context("the target branch no longer exists")?.clone();

        let head = match &self.source {
            Source::Branch(_) => sources
                .iter()
                .find_map(|name| found.get(name))
                .context("the branch no longer exists")?,
            // The one that the API gave, since only its age is known.
            Source::Fork { head, .. } => head,
            Source::Issue => &tip,
        };
        let head = head.clone();
        ensure!(repo.has(&head), "the pull request's head was replaced while it was being fetched");
        self.deepen(repo, remote, [&tip, &head])?;
        Ok(Commits { head, tip })
    }

    /// Fetches as much more history as it takes to relate two commits.
    pub fn deepen(&self, repo: &Repo, remote: &Remote, commits: [&Sha; 2]) -> Result<()> {
        repo.deepen(remote, &Vec::from_iter(self.refs().iter().map(String::as_str)), commits)
    }

    /// Completes the tags in the head's history. A mirror of recent history is deepened to reach
    /// one only for a project that takes its version from them.
    pub fn fetch_tags(&self, repo: &Repo, remote: &Remote, [tip, head]: [&Sha; 2]) -> Result<()> {
        let base = repo.merge_base(tip, head)?;
        if repo.may_hide_a_tag([&base, head])? && takes_version_from_tags(repo, head) {
            let refs = self.refs();
            let names = Vec::from_iter(refs.iter().map(String::as_str));
            repo.deepen_to_tag(remote, &names, [&base, head])?;
        }
        repo.fetch_late_tags(remote)
    }

    /// The target, then where the head may be. All are the base repository's, so a deleted fork
    /// is no obstacle.
    fn refs(&self) -> Vec<String> {
        let target = format!("refs/heads/{}", self.target);
        let pull = format!("refs/pull/{}/head", self.number);
        match &self.source {
            // `refs/pull/` lags behind a branch of our own, so the branch comes first.
            Source::Branch(name) => vec![target, format!("refs/heads/{name}"), pull],
            Source::Fork { .. } => vec![target, pull],
            Source::Issue => vec![target],
        }
    }
}
