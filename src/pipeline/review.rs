//! A review, which assesses a change that a person wrote.

use anyhow::Result;

use super::{
    assess::{self, AssessedWork, History, Since, Work},
    inputs::RunInputs,
    outcome::finish,
    run::Run,
};
use crate::{
    agent::Note,
    domain::{
        credentials::scrub,
        finding::{Dismissal, Finding},
        id::Sha,
        overview::Overview,
        receipt::{Receipt, RunKind},
        request::Request,
        role::Critic,
        stage::Stage,
        text::shortened,
        triage::Triage,
    },
    git::Repo,
    project::Review,
};

/// The most commit messages that critics get, and the most characters of each.
const MESSAGES: (usize, usize) = (20, 2_000);

pub struct ReviewParams {
    /// The merge base.
    pub base: Sha,
    pub head: Sha,
    /// [`Request::describing`] the title, with any test command that the user gave.
    pub request: Request,
    /// The description, and the issues that it closes.
    pub background: Vec<Note>,
    pub earlier: Option<Earlier>,
    pub dismissed: Vec<Dismissal>,
    /// Whether to repeat the experiments that an earlier review has made.
    pub is_fresh: bool,
}

/// The last review of the same pull request. Its commits need not be in the repository.
pub struct Earlier {
    pub base: Sha,
    pub head: Sha,
    pub open: Vec<Finding>,
    /// Whether the critics may leave out what they read then.
    pub was_read: bool,
    pub overview: Option<Overview>,
}

impl ReviewParams {
    /// A first review, of a change that comes with no description.
    pub fn new(base: Sha, head: Sha, request: Request) -> Self {
        Self {
            base,
            head,
            request,
            background: Vec::new(),
            earlier: None,
            dismissed: Vec::new(),
            is_fresh: false,
        }
    }
}

/// Reviews a change. If this run has reviewed the same commits before, its stored receipt is
/// returned, and if it was interrupted, the critics' answers come from its ledger.
pub fn review(run: &Run, params: &ReviewParams) -> Result<Receipt> {
    let ReviewParams { base, head, request, background, earlier, dismissed, is_fresh } = params;
    let stored = run.engine.store().receipt(run.id())?;
    if let Some(receipt) = stored.filter(|it| (&it.base, &it.head) == (base, head)) {
        return Ok(with_later_dismissals(receipt, dismissed));
    }

    run.shared.listing.name("review", &request.text);
    run.floor.begin_review(Review { name: name(run), head: head.clone(), is_fresh: *is_fresh });
    run.enter(Stage::IntentCaptured)?;
    let diff = run.repo().diff(base, head)?;
    let size = diff.stats();
    let triage = &Triage::of_review(&Vec::from_iter(diff.paths()), size.added + size.removed);
    run.enter(Stage::Triaged)?;

    let since = earlier.as_ref().map(|earlier| since(run.repo(), earlier, base, head));
    let since = since.transpose()?.flatten();
    let open = earlier.as_ref().map_or(&[][..], |earlier| &earlier.open);
    let overview = earlier.as_ref().and_then(|earlier| earlier.overview.as_ref());
    let (commits, since) = (&commit_messages(run.repo(), base, head)?, since.as_ref());
    let history = History { background, commits, open, dismissed, since, overview, gaps: &[] };
    let inputs =
        RunInputs { kind: RunKind::Review, base, head, request, targets: &[], triage, asker: None };
    run.enter(Stage::Verified)?;
    let change = inputs.change(head, &diff);
    let assessment = assess::change(run, &change, history, triage, &Critic::PANEL)?;
    finish(run, inputs, AssessedWork { work: Work::default(), assessment })
}

/// Names what is reviewed: a pull request, or else the branch that is checked out.
fn name(run: &Run) -> String {
    match &run.start.subject {
        Some(subject) => format!("pull request {}", subject.number),
        None => format!("branch {}", run.repo().current_branch().unwrap_or_default()),
    }
}

/// The messages of the change's last commits, newest first.
fn commit_messages(repo: &Repo, base: &Sha, head: &Sha) -> Result<String> {
    let entry = |(id, message): &(Sha, String)| {
        format!("commit {}\n{}\n\n", id.short(), shortened(&scrub(message.trim()), MESSAGES.1))
    };
    Ok(repo.commits_between(base, head)?.iter().rev().take(MESSAGES.0).map(entry).collect())
}

/// A maintainer may have dismissed a finding since the receipt was stored.
fn with_later_dismissals(receipt: Receipt, dismissals: &[Dismissal]) -> Receipt {
    let (findings, later) = assess::split_dismissed(receipt.findings, dismissals);
    Receipt { findings, dismissed: [receipt.dismissed, later].concat(), ..receipt }.conclude()
}

/// What has changed since the earlier review. Returns `None` if its commits are gone.
fn since(repo: &Repo, earlier: &Earlier, base: &Sha, head: &Sha) -> Result<Option<Since>> {
    if !(repo.has(&earlier.base) && repo.has(&earlier.head)) {
        return Ok(None);
    }
    let diff = repo.diff(&earlier.head, head)?;
    let unread = if !earlier.was_read {
        None
    } else if earlier.base == *base {
        Some(diff.clone())
    } else {
        // Once the earlier change is applied to today's base, only the author's new work sets it
        // apart from this one, however the branch was rebased or merged in between.
        let rebased = repo.transplant([&earlier.base, &earlier.head], base)?;
        rebased.ok().map(|rebased| repo.diff(&rebased, head)).transpose()?
    };
    Ok(Some(Since { commit: earlier.head.clone(), diff, unread }))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use jiff::Timestamp;
    use tokio::runtime::Runtime;
    use tokio_util::sync::CancellationToken;

    use super::*;
    use crate::{
        agent::{self, Agents},
        domain::{id::RunId, ledger, policy::Policy, progress::Progress},
        git::testing::Scratch,
        pipeline::{Cancelled, Engine, Parts, Start, Trust},
        skills::Catalog,
        store::Store,
    };

    /// A repository whose every review has the same run id, and whose critics are a shell command.
    struct Reviews {
        scratch: Scratch,
        base: Sha,
        engine: Engine,
        id: RunId,
        _runtime: Runtime,
    }

    impl Reviews {
        fn new(critic: &str) -> Self {
            let (scratch, runtime) = (Scratch::new(), Runtime::new().unwrap());
            let (data_dir, handle) = (scratch.beside("data"), runtime.handle());
            std::fs::create_dir(&data_dir).unwrap();
            let agent = agent::Settings { command: Some(critic.into()), ..Default::default() };
            let engine = Engine::new(Parts {
                store: Store::open(&data_dir, None, handle.clone()).unwrap(),
                agents: Agents::from_settings(&Default::default(), &agent, handle.clone()).unwrap(),
                catalog: Catalog::new(&data_dir, &Default::default()),
                data_dir,
                sandbox: Default::default(),
                private: Vec::new(),
                secrets: Vec::new(),
                policy: Arc::new(|_| Ok(Policy::default())),
            });
            let base = scratch.commit(&[("README.md", "Pages start at 0.\n")]);
            let id = RunId::new(Timestamp::UNIX_EPOCH, 0);
            Self { scratch, base, engine, id, _runtime: runtime }
        }

        fn change(&self, text: &str) -> ReviewParams {
            let head = self.scratch.commit(&[("README.md", text)]);
            ReviewParams::new(self.base.clone(), head, Request::describing("Describe paging"))
        }

        /// Reviews a change. With `interrupt`, the run is cancelled just before its receipt.
        fn review(&self, params: &ReviewParams, interrupt: bool) -> Result<Receipt> {
            let cancel = CancellationToken::new();
            let start = Start {
                repo: self.scratch.repo.clone(),
                policy_commit: self.base.clone(),
                subject: None,
                cause: None,
                trust: Trust::Own,
                memory: Default::default(),
                cancel: cancel.clone(),
                watcher: Arc::new(move |progress| {
                    if interrupt && matches!(progress, Progress::Judged { .. }) {
                        cancel.cancel();
                    }
                }),
            };
            review(&Run::begin_as(&self.engine, self.id.clone(), start)?, params)
        }

        fn calls(&self) -> u64 {
            ledger::spend(&self.engine.store().entries(&self.id).unwrap()).calls
        }
    }

    const OBJECTS: &str = r#"echo '{"findings": [{"severity": "HIGH", "path": "README.md",
        "line": 1, "title": "Pages start at 0", "body": "The code says so."}]}'"#;

    #[test]
    fn a_stored_review_asks_no_critic_again_even_if_the_model_was_down() {
        let reviews = Reviews::new("exit 127");
        let params = reviews.change("Pages start at 1.\n");
        let first = reviews.review(&params, false).unwrap();
        let again = reviews.review(&params, false).unwrap();
        assert_eq!(reviews.calls(), 3);
        assert_eq!(again, first);
    }

    #[test]
    fn a_review_that_is_begun_again_asks_the_critics_only_about_another_change() {
        let reviews = Reviews::new(OBJECTS);
        let mut params = reviews.change("Pages start at 1.\n");
        assert!(reviews.review(&params, true).unwrap_err().is::<Cancelled>());
        let state = || reviews.engine.store().runs(&Default::default(), 1).unwrap().rows[0].state;
        assert_eq!(state().as_str(), "cancelled");
        let finding = reviews.review(&params, false).unwrap().findings.remove(0);
        assert_eq!(state().as_str(), "finished");
        assert_eq!(reviews.calls(), 3);

        params.dismissed.push(Dismissal { finding, by: "writer".into(), reason: String::new() });
        let receipt = reviews.review(&params, false).unwrap();
        assert_eq!((receipt.findings.len(), receipt.dismissed.len(), reviews.calls()), (0, 1, 3));

        let pushed = reviews.change("Pages start at 2.\n");
        assert_eq!(reviews.review(&pushed, false).unwrap().head, pushed.head);
        assert_eq!(reviews.calls(), 6);

        let retargeted = ReviewParams { base: params.head, ..pushed };
        assert_eq!(reviews.review(&retargeted, false).unwrap().base, retargeted.base);
        assert_eq!(reviews.calls(), 9);
    }

    #[test]
    fn after_a_rebase_only_the_authors_new_work_is_unread() {
        let scratch = Scratch::new();
        let old_base = scratch.commit(&[("target.txt", "1\n")]);
        let old_head = scratch.commit(&[("read.txt", "1\n")]);
        std::fs::remove_file(scratch.path("read.txt")).unwrap();
        let base = scratch.commit(&[("target.txt", "2\n")]);
        let head = scratch.commit(&[("read.txt", "1\n"), ("new.txt", "1\n")]);

        let earlier = Earlier {
            base: old_base,
            head: old_head,
            open: Vec::new(),
            was_read: true,
            overview: None,
        };
        let since = since(&scratch.repo, &earlier, &base, &head).unwrap().unwrap();
        assert_eq!(Vec::from_iter(since.diff.paths()), ["new.txt", "target.txt"]);
        assert_eq!(Vec::from_iter(since.unread.unwrap().paths()), ["new.txt"]);
    }
}
