//! A repository, as its owner sets it up and as a test looks into it.

use jiff::SignedDuration;

use super::auth::{Token, WRITE_ALL};
use super::git::{self, Bare, Work};
use super::issue::Issue;
use super::pull::Pull;
use super::signing::Signing;
use super::world::{CheckRun, DEFAULT_BRANCH, PullState, RepoState, Source, now};
use super::{Files, GitHub};

pub(super) const ACTIONS_BOT: &str = "github-actions[bot]";

#[derive(Clone)]
pub struct Repo {
    /// `owner/name`.
    pub name: String,
    pub(super) github: GitHub,
    pub(super) bare: Bare,
}

impl GitHub {
    /// Creates `owner/name` with these files on `main`. The App is installed on it.
    pub fn repo(&self, name: &str, files: Files) -> Repo {
        let mut world = self.world.lock();
        let bare = Bare::init(world.dir.path().join(format!("{name}.git")));
        bare.work(None, &format!("refs/heads/{DEFAULT_BRANCH}"), |work| work.write(files));
        let roles = [("admin", "admin"), ("maintainer", "maintain"), ("writer", "write")];
        let state = RepoState {
            name: name.to_owned(),
            origin: world.origin.clone(),
            api_url: world.api_url(),
            clone_url: format!("{}/{name}.git", world.origin),
            git: bare.clone(),
            pushed_at: now(),
            roles: roles.map(|(login, role)| (login.to_owned(), role.to_owned())).into(),
            protected: Vec::new(),
            actions_may_open_pulls: true,
            signing: Signing::default(),
            issues: Vec::new(),
            checks: Vec::new(),
            statuses: Vec::new(),
            jobs: Vec::new(),
        };
        world.repos.insert(name.to_owned(), state);
        Repo { name: name.to_owned(), github: self.clone(), bare }
    }
}

impl Repo {
    pub(super) fn with<T>(&self, look: impl FnOnce(&mut RepoState) -> T) -> T {
        look(self.github.world.lock().repos.get_mut(&self.name).unwrap())
    }

    /// A workflow's token that may write checks, contents, issues, pull requests and statuses.
    pub fn workflow_token(&self) -> String {
        self.token(WRITE_ALL)
    }

    /// What a fork's `pull_request` run gets.
    pub fn read_only_token(&self) -> String {
        self.token(&WRITE_ALL.iter().map(|(name, _)| (*name, "read")).collect::<Vec<_>>())
    }

    /// A workflow's token with just these permissions, such as `("pull_requests", "write")`.
    pub fn token(&self, permissions: &[(&str, &str)]) -> String {
        self.token_of(ACTIONS_BOT, permissions)
    }

    /// Another App's installation token or, for a login without `[bot]`, a personal token.
    pub fn token_of(&self, login: &str, permissions: &[(&str, &str)]) -> String {
        self.github.world.lock().issue_token(Token {
            login: login.to_owned(),
            repos: Some(vec![self.name.clone()]),
            grants: permissions.into(),
            expires_at: now() + SignedDuration::from_hours(24),
        })
    }

    /// A token like a workflow's that reaches these repositories too.
    pub fn token_reaching(&self, others: &[&Repo]) -> String {
        let token = self.workflow_token();
        let mut world = self.github.world.lock();
        let reached = world.tokens.get_mut(&token).unwrap().repos.as_mut().unwrap();
        reached.extend(others.iter().map(|other| other.name.clone()));
        token
    }

    /// `admin`, `maintain`, `write`, `triage`, `read` or `none`.
    pub fn set_role(&self, login: &str, role: &str) {
        self.with(|repo| repo.roles.insert(login.to_owned(), role.to_owned()));
    }

    /// Refuses every token's pushes to the branch.
    pub fn protect(&self, branch: &str) {
        self.with(|repo| repo.protected.push(branch.to_owned()));
    }

    /// Keeps a workflow's token from opening pull requests, as a new repository's settings do.
    pub fn forbid_actions_to_open_pulls(&self) {
        self.with(|repo| repo.actions_may_open_pulls = false);
    }

    /// Changes where signatures are required, and how well GitHub signs.
    pub fn signing(&self, change: impl FnOnce(&mut Signing)) {
        self.with(|repo| change(&mut repo.signing));
    }

    /// Refuses one push by a token, with these `remote:` lines.
    pub fn refuse_next_push(&self, lines: &str) {
        std::fs::write(self.bare.path.join("refuse-once"), lines).unwrap();
    }

    /// Makes the API name another address for git.
    pub fn set_clone_url(&self, url: &str) {
        self.with(|repo| repo.clone_url = url.to_owned());
    }

    /// Commits files to a branch, which starts from `main` if it is new. Gives the commit.
    pub fn commit(&self, branch: &str, files: Files) -> String {
        self.work_on(branch, |work| work.write(files))
    }

    /// Like [`Repo::commit`], for any change. What `change` leaves uncommitted is committed; the push is forced.
    pub fn work_on(&self, branch: &str, change: impl FnOnce(&Work)) -> String {
        let start = self.branch(branch).or_else(|| self.branch(DEFAULT_BRANCH));
        let commit = self.bare.work(start.as_deref(), &format!("refs/heads/{branch}"), change);
        self.with(RepoState::follow_branches);
        commit
    }

    pub fn issue(&self, author: &str, title: &str, body: &str) -> Issue {
        Issue {
            repo: self.clone(),
            number: self.with(|repo| repo.open_issue(author, title, body, None)),
        }
    }

    /// Commits the files to a branch and opens a pull request into `main`. With no files, takes the branch as it is.
    pub fn pull(&self, author: &str, branch: &str, files: Files) -> Pull {
        self.open_pull(author, branch, self.commit(branch, files), Source::Branch)
    }

    /// Opens a pull request from the author's fork, which no token can reach.
    pub fn fork_pull(&self, author: &str, branch: &str, files: Files) -> Pull {
        let target = format!("refs/pull/{}/head", self.with(|repo| repo.issues.len() + 1));
        let head = self
            .bare
            .work(self.branch(DEFAULT_BRANCH).as_deref(), &target, |work| work.write(files));
        self.open_pull(author, branch, head, Source::Fork { pushed_at: now() })
    }

    fn open_pull(&self, author: &str, branch: &str, head: String, source: Source) -> Pull {
        let base = self.branch(DEFAULT_BRANCH).unwrap();
        let pull = PullState { source, ..PullState::new(branch, head, DEFAULT_BRANCH, base) };
        let number = self.with(|repo| repo.open_issue(author, "Change the shop", "", Some(pull)));
        Pull(Issue { repo: self.clone(), number })
    }

    /// Every pull request, those opened through the API too.
    pub fn pulls(&self) -> Vec<Pull> {
        let handle = |number| Pull(Issue { repo: self.clone(), number });
        self.with(|repo| {
            repo.issues
                .iter()
                .filter(|issue| issue.pull.is_some())
                .map(|issue| handle(issue.number))
                .collect()
        })
    }

    /// The commit at a branch's tip.
    pub fn branch(&self, name: &str) -> Option<String> {
        self.bare.branch(name)
    }

    /// The names of the refs under a prefix such as `refs/atlasbot/`.
    pub fn refs(&self, prefix: &str) -> Vec<String> {
        self.git(&["for-each-ref", "--format=%(refname)", prefix])
            .lines()
            .map(str::to_owned)
            .collect()
    }

    pub fn read(&self, revision: &str, path: &str) -> Option<String> {
        self.bare.read(revision, path)
    }

    /// Runs git in the bare repository.
    pub fn git(&self, args: &[&str]) -> String {
        git::run(&self.bare.path, args)
    }

    /// Our statuses on `commit`, oldest first, each as `state: description`.
    pub fn statuses(&self, commit: &str) -> Vec<String> {
        let all = self.with(|repo| repo.statuses.clone());
        let ours = all.iter().filter(|it| it.commit == commit && it.context == "atlasbot");
        ours.map(|status| format!("{}: {}", status.state, status.description)).collect()
    }

    /// The check runs of every commit, oldest first.
    pub fn checks(&self) -> Vec<CheckRun> {
        self.with(|repo| repo.checks.clone())
    }
}
