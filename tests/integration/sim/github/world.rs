//! All that the simulated GitHub remembers.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;
use tempfile::TempDir;

use super::auth::{App, Token};
use super::faults::Faults;
use super::git::Bare;
use super::signing::Signing;

pub const DEFAULT_BRANCH: &str = "main";

pub struct World {
    pub dir: TempDir,
    pub origin: String,
    pub api_prefix: &'static str,
    pub repos: BTreeMap<String, RepoState>,
    /// Release files by the path of their download.
    pub downloads: BTreeMap<String, String>,
    pub tokens: BTreeMap<String, Token>,
    pub app: App,
    pub faults: Faults,
    /// The start of a path, and the address that replaces it.
    pub redirects: Vec<(String, String)>,
    pub calls: Vec<Call>,
    pub git_answers: Vec<GitAnswer>,
    pub page_size: usize,
}

impl World {
    pub fn new(origin: String, api_prefix: &'static str) -> Self {
        Self {
            dir: TempDir::new().unwrap(),
            origin,
            api_prefix,
            repos: BTreeMap::new(),
            downloads: BTreeMap::new(),
            tokens: BTreeMap::new(),
            app: App::default(),
            faults: Faults::default(),
            redirects: Vec::new(),
            calls: Vec::new(),
            git_answers: Vec::new(),
            page_size: 100,
        }
    }

    pub fn api_url(&self) -> String {
        format!("{}{}", self.origin, self.api_prefix)
    }

    pub fn graphql_path(&self) -> String {
        format!("{}/graphql", self.api_prefix.trim_end_matches("/v3"))
    }
}

/// One request from git, and the body of its answer.
pub struct GitAnswer {
    pub path: String,
    pub had_token: bool,
    pub body: Vec<u8>,
}

/// One request to the API.
#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    pub path: String,
    /// `Null` without one.
    pub body: Value,
    pub status: u16,
}

pub struct RepoState {
    /// `owner/name`.
    pub name: String,
    pub origin: String,
    pub api_url: String,
    pub clone_url: String,
    pub git: Bare,
    pub pushed_at: Timestamp,
    /// Role names by login. Everyone else can read.
    pub roles: BTreeMap<String, String>,
    pub protected: Vec<String>,
    /// The setting "Allow GitHub Actions to create and approve pull requests".
    pub actions_may_open_pulls: bool,
    pub signing: Signing,
    /// Pull requests too. Number 1 is at index 0.
    pub issues: Vec<IssueState>,
    pub checks: Vec<CheckRun>,
    pub statuses: Vec<Status>,
    pub jobs: Vec<WorkflowJob>,
}

impl RepoState {
    pub fn issue_mut(&mut self, number: u64) -> Option<&mut IssueState> {
        self.issues.iter_mut().find(|issue| issue.number == number)
    }

    pub fn issue(&self, number: u64) -> Option<&IssueState> {
        self.issues.iter().find(|issue| issue.number == number)
    }

    pub fn open_issue(
        &mut self,
        author: &str,
        title: &str,
        body: &str,
        pull: Option<PullState>,
    ) -> u64 {
        let number = self.issues.len() as u64 + 1;
        if let Some(pull) = &pull {
            self.git.set_ref(&format!("refs/pull/{number}/head"), &pull.head);
        }
        self.issues.push(IssueState {
            number,
            author: author.to_owned(),
            title: title.to_owned(),
            body: body.to_owned(),
            open: true,
            labels: Vec::new(),
            comments: Vec::new(),
            pull,
        });
        number
    }

    /// Moves the open pull requests of this repository's own branches to where those branches are.
    pub fn follow_branches(&mut self) {
        self.pushed_at = now();
        for issue in self.issues.iter_mut().filter(|issue| issue.open) {
            if let Some(pull) = issue.pull.as_mut().filter(|pull| pull.source == Source::Branch)
                && let Some(tip) = self.git.branch(&pull.branch)
            {
                self.git.set_ref(&format!("refs/pull/{}/head", issue.number), &tip);
                pull.head = tip;
            }
        }
    }
}

pub struct IssueState {
    pub number: u64,
    pub author: String,
    pub title: String,
    pub body: String,
    pub open: bool,
    pub labels: Vec<String>,
    pub comments: Vec<Comment>,
    pub pull: Option<PullState>,
}

pub struct PullState {
    pub branch: String,
    pub source: Source,
    pub head: String,
    pub base_branch: String,
    /// The base branch's tip when the pull request was opened. As on GitHub, it does not follow the branch.
    pub base: String,
    pub draft: bool,
    pub reviews: Vec<Review>,
    pub review_comments: Vec<ReviewComment>,
}

impl PullState {
    pub fn new(branch: &str, head: String, base_branch: &str, base: String) -> Self {
        Self {
            branch: branch.to_owned(),
            source: Source::Branch,
            head,
            base_branch: base_branch.to_owned(),
            base,
            draft: false,
            reviews: Vec::new(),
            review_comments: Vec::new(),
        }
    }
}

/// Where a pull request's branch lives. A fork's commits are reachable only as `refs/pull/N/head`.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Branch,
    Fork { pushed_at: Timestamp },
    DeletedFork,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub created_at: Timestamp,
    /// The earlier bodies, oldest first.
    pub history: Vec<String>,
    /// Who last edited it as a person would, and when.
    pub edited: Option<(String, Timestamp)>,
    /// Such as `eyes`.
    pub reactions: Vec<String>,
}

impl Comment {
    pub fn new(author: &str, body: &str) -> Self {
        Self {
            id: next_id(),
            author: author.to_owned(),
            body: body.to_owned(),
            created_at: now(),
            history: Vec::new(),
            edited: None,
            reactions: Vec::new(),
        }
    }

    pub fn edit(&mut self, body: &str) {
        self.history.push(std::mem::replace(&mut self.body, body.to_owned()));
    }
}

#[derive(Clone, Debug)]
pub struct Review {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub commit: String,
    /// `COMMENTED`, `APPROVED`, `CHANGES_REQUESTED` or `PENDING`.
    pub state: &'static str,
    pub submitted_at: Timestamp,
}

/// A comment on a line. It dereferences to its [`Comment`].
#[derive(Clone, Debug)]
pub struct ReviewComment {
    pub comment: Comment,
    pub commit: String,
    pub path: String,
    pub line: u64,
    pub start_line: Option<u64>,
    /// `LEFT` or `RIGHT`.
    pub side: String,
    pub in_reply_to: Option<u64>,
    /// Set on a thread's first comment.
    pub resolved: bool,
    /// The hunk that it was written on, once its line has left the diff.
    pub outdated: Option<String>,
}

impl ReviewComment {
    pub fn answered(&self, author: &str, body: &str) -> Self {
        Self {
            comment: Comment::new(author, body),
            in_reply_to: Some(self.id),
            resolved: false,
            ..self.clone()
        }
    }
}

impl std::ops::Deref for ReviewComment {
    type Target = Comment;

    fn deref(&self) -> &Comment {
        &self.comment
    }
}

#[derive(Clone, Debug, Default)]
pub struct CheckRun {
    pub id: u64,
    /// The login of the App that made it.
    pub owner: String,
    pub name: String,
    pub head: String,
    pub external_id: String,
    pub status: String,
    pub conclusion: Option<String>,
    pub title: String,
    pub summary: String,
    pub annotations: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct Status {
    pub commit: String,
    pub context: String,
    pub state: String,
    pub description: String,
}

/// What Actions knows of a job, beyond the check run with the same id.
pub struct WorkflowJob {
    pub id: u64,
    pub run: u64,
    pub failed_step: Option<String>,
    pub log: Log,
}

pub enum Log {
    Kept(String),
    Expired,
    Absent,
}

/// Ids start beyond 32 bits, where GitHub's are.
pub fn next_id() -> u64 {
    use std::sync::atomic::{AtomicU64, Ordering};
    static NEXT: AtomicU64 = AtomicU64::new(5_000_000_001);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// GitHub's clock shows whole seconds.
pub fn now() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).unwrap()
}
