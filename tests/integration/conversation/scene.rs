//! A small repository on the simulated GitHub, and a model whose lines a test can change.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, mpsc},
    thread,
    time::Duration,
};

use regex::Regex;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    sim::{
        github::{Comment, Event, Files, GitHub, Issue, Job, Pull, Repo},
        model::{Ask, Model, Reply},
    },
    support::{Ran, atlasbot},
};

pub const SETTINGS: &str = ".github/atlasbot.toml";
pub const WITH_TESTS: &str = "[verify]\ncommand = 'node --test'\n";
/// Reviews run no tests. Neither does a proposal that changes documents alone.
pub const WITHOUT_TESTS: &str = "[verify]\ncommand = 'node --test'\non_review = false\n";

pub const PAGING: &str = "exports.size = 10;\n";
pub const PAGING_TEST: &str = "\
const assert = require('node:assert');
require('node:test')('size', () => assert.equal(require('./paging.js').size, 10));
";
/// What the pull request makes of `paging.js`. Line 2 is off by one page.
pub const OFF_BY_ONE: &str =
    "exports.size = 10;\nexports.offset = (page) => page * exports.size;\n";

pub const PATIENCE: Duration = Duration::from_secs(180);

type Part = Arc<dyn Fn(&Ask) -> Reply + Send + Sync>;

pub struct Scene {
    pub github: GitHub,
    pub repo: Repo,
    pub model: Model,
    parts: Arc<Mutex<HashMap<String, Part>>>,
}

/// One finished job of the Action.
pub struct Step {
    pub ran: Ran,
    pub job: Job,
}

impl Scene {
    pub fn new() -> Self {
        Self::with_settings(WITHOUT_TESTS)
    }

    pub fn with_settings(settings: &str) -> Self {
        Self::on(GitHub::start(), settings)
    }

    pub fn on(github: GitHub, settings: &str) -> Self {
        let files = [(SETTINGS, settings), ("paging.js", PAGING), ("paging.test.js", PAGING_TEST)];
        let repo = github.repo("acme/shop", &files);
        let parts = Arc::<Mutex<HashMap<String, Part>>>::default();
        let script = Arc::clone(&parts);
        let model = Model::start(move |ask| {
            let part = script.lock().unwrap().get(&ask.role).cloned();
            part.map_or_else(|| Reply::neutral(ask), |part| part(ask))
        });
        Self { github, repo, model, parts }
    }

    /// From now on, `role` answers like this.
    pub fn cast(&self, role: &str, part: impl Fn(&Ask) -> Reply + Send + Sync + 'static) {
        self.parts.lock().unwrap().insert(role.to_owned(), Arc::new(part));
    }

    pub fn critic_reports(&self, findings: &[Value]) {
        let findings = json!(findings);
        self.cast("correctness", move |_| Reply::findings(findings.clone()));
    }

    pub fn coder_writes(&self, files: Files) {
        let writes: Vec<_> =
            files.iter().map(|(path, text)| Reply::write_file(path, text)).collect();
        self.cast("coder", move |ask| {
            writes.get(ask.turn).cloned().unwrap_or(Reply::text("Done."))
        });
    }

    /// Runs the Action for `event` until `role` is first asked, does `meanwhile`, and lets it go on.
    pub fn run_around(&self, event: &Event, role: &str, meanwhile: impl FnOnce()) -> Step {
        let part = self.parts.lock().unwrap().get(role).cloned();
        let (arrive, arrived) = mpsc::channel();
        let (release, released) = mpsc::channel::<()>();
        let hold = Mutex::new(Some((arrive, released)));
        self.cast(role, move |ask| {
            let first = hold.lock().unwrap().take();
            if let Some((arrive, released)) = first {
                arrive.send(()).unwrap();
                released.recv().unwrap_err();
            }
            part.as_ref().map_or_else(|| Reply::neutral(ask), |part| part(ask))
        });
        thread::scope(move |scope| {
            let job = scope.spawn(|| self.run(event));
            arrived.recv_timeout(PATIENCE).expect("the role is asked");
            meanwhile();
            drop(release);
            job.join().unwrap()
        })
    }

    /// A writer's pull request that adds `OFF_BY_ONE`.
    pub fn pull(&self) -> Pull {
        self.repo.pull("writer", "paging", &[("paging.js", OFF_BY_ONE)])
    }

    /// Runs the Action on a fresh machine. It must succeed.
    #[track_caller]
    pub fn run(&self, event: &Event) -> Step {
        let Step { ran, job } = self.run_with(event, &self.repo.workflow_token(), &[]);
        Step { ran: ran.exits(0), job }
    }

    pub fn run_with(&self, event: &Event, token: &str, env: &[(&str, &str)]) -> Step {
        let (job, data) = (event.job(token), TempDir::new().unwrap());
        let mut command = atlasbot(data.path());
        command.arg("action").envs(job.env()).envs(self.model.env()).envs(env.iter().copied());
        Step { ran: Ran::of(command.current_dir(data.path())), job }
    }

    /// Comments, runs the Action, and gives the one answer.
    #[track_caller]
    pub fn say(&self, pull: &Issue, author: &str, text: &str) -> String {
        let before = replies(pull).len();
        self.run(&pull.comment(author, text));
        let mut new = replies(pull).split_off(before);
        assert_eq!(new.len(), 1, "answers to {text:?}: {new:?}");
        new.remove(0)
    }

    /// Has a VERIFIED proposal made without running any test, and gives its id.
    #[track_caller]
    pub fn propose(&self, pull: &Issue) -> String {
        self.coder_writes(&[("README.md", "Pages start at 1.\n")]);
        let gate = self.say(pull, "writer", "/atlasbot atlas document where pages start");
        assert!(gate.contains("✅ VERIFIED"), "{gate}");
        proposal_in(&gate)
    }

    pub fn model_calls(&self) -> usize {
        self.model.asks().len()
    }

    /// Proposals and paused runs. Memory and the history of runs are meant to outlast them.
    pub fn stored_refs(&self) -> Vec<String> {
        let mut refs = self.repo.refs("refs/atlasbot/");
        refs.retain(|name| !name.starts_with("refs/atlasbot/memory/"));
        refs.retain(|name| !name.starts_with("refs/atlasbot/advice/"));
        refs
    }
}

pub fn finding(severity: &str, path: &str, line: u32, title: &str) -> Value {
    json!({"severity": severity, "path": path, "line": line, "title": title, "body": "It goes wrong."})
}

/// The finding that `OFF_BY_ONE` deserves.
pub fn off_by_one() -> Value {
    finding("HIGH", "paging.js", 2, "The first page is skipped")
}

/// The one summary comment.
#[track_caller]
pub fn summary(pull: &Pull) -> Comment {
    let mut summaries = pull.bot_comments();
    summaries.retain(|comment| comment.body.starts_with("<!-- atlasbot:summary "));
    assert_eq!(summaries.len(), 1, "{:?}", pull.comments());
    summaries.remove(0)
}

/// The bot's other comments, oldest first.
pub fn replies(pull: &Issue) -> Vec<String> {
    let bodies = pull.bot_comments().into_iter().map(|comment| comment.body);
    bodies.filter(|body| body.starts_with("<!-- atlasbot:reply ")).collect()
}

/// The comments that show runs' progress, oldest first.
pub fn progress(pull: &Issue) -> Vec<Comment> {
    let mut comments = pull.bot_comments();
    comments.retain(|comment| comment.body.starts_with("<!-- atlasbot:progress "));
    comments
}

#[track_caller]
pub fn conclusion(pull: &Pull) -> String {
    pull.check().conclusion.expect("a finished check run")
}

/// The id in the line to copy.
#[track_caller]
pub fn proposal_in(comment: &str) -> String {
    let line = Regex::new("/atlasbot approve ([0-9a-f]{12})").unwrap();
    line.captures(comment).unwrap_or_else(|| panic!("no line to copy in {comment}"))[1].to_owned()
}

#[track_caller]
pub fn assert_says(text: &str, expected: &str) {
    assert!(text.contains(expected), "no {expected:?} in:\n{text}");
}

/// Moves a comment's date, as if its event had been long on its way.
pub fn backdated(mut event: Event) -> Event {
    let earlier = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1);
    event.payload["comment"]["created_at"] = json!(format!("{earlier:.0}"));
    event
}
