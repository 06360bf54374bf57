//! The context in which stages run: the policy, the budget, the ledger and a folder.

mod commit_store;
mod folder;
mod ledger;
mod listing;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

pub(super) use self::ledger::Ledger;
use self::{commit_store::CommitStore, folder::RunFolder, listing::Listing};
use super::{engine::Engine, order::FrozenOrder};
use crate::{
    agent::{Budget, Fence, RunningServers},
    domain::{
        delivery::Subject,
        finding::Gap,
        history::RunCause,
        id::{RunId, Sha},
        ledger::{Event, spend, time_worked},
        memory::Memory,
        policy::{Limits, Policy},
        progress::{Progress, Watcher},
        stage::Stage,
    },
    floor::{self, Floor},
    git::{LazyWorktree, Repo},
    sandbox::{Deadline, LazySandbox},
    skills::{RunExtensions, RunFolders, TargetCommit},
};

/// Where a run takes place, and who follows it.
#[derive(Clone)]
pub struct Start {
    pub repo: Repo,
    /// The tip of the target branch.
    pub policy_commit: Sha,
    /// The pull request or issue. It is `None` on the command line.
    pub subject: Option<Subject>,
    /// The delivery that the run works for. Only the server has one.
    pub cause: Option<RunCause>,
    pub trust: Trust,
    pub memory: Memory,
    pub watcher: Watcher,
    pub cancel: CancellationToken,
}

/// Whose code a run handles.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// A branch of the repository itself.
    Own,
    /// A fork, which an outside agent sees only if the operator allows it.
    Fork,
    /// An outsider's fork that no maintainer has asked about. It gets no set-up, tests or model.
    Unvetted,
    /// A merge queue's commit, which writers have chosen to merge. It gets no model.
    Queued,
}

/// The context of one review, order, replay or question. It holds none of their results.
pub struct Run {
    pub(super) engine: Engine,
    pub(super) start: Start,
    pub(super) policy: Policy,
    pub(super) ledger: Ledger,
    pub(super) floor: Floor,
    /// The weave node that this part of the run works on, if any.
    pub(super) node: Option<String>,
    pub(super) shared: Arc<Shared>,
}

/// The part of the context that a weave shares with its nodes.
pub(super) struct Shared {
    pub sandbox: LazySandbox,
    pub budget: Budget,
    pub fence: Fence,
    pub extensions: RunExtensions,
    pub language_servers: RunningServers,
    pub began: Timestamp,
    /// The repository's cache, which outlasts the run.
    pub cache: PathBuf,
    pub folder: RunFolder,
    pub listing: Listing,
}

/// The error that a cancelled run ends with.
#[derive(Debug, thiserror::Error)]
#[error("the run was cancelled")]
pub struct Cancelled;

impl Run {
    pub fn begin(engine: &Engine, start: Start) -> Result<Self> {
        Self::begin_as(engine, RunId::new(Timestamp::now(), fastrand::u32(..)), start)
    }

    /// Begins the run `id`, or continues it if the store has its ledger.
    pub fn begin_as(engine: &Engine, id: RunId, mut start: Start) -> Result<Self> {
        let home = engine.home_of(&start.repo, start.subject.as_ref())?;
        start.repo = start.repo.caching_history_in(home.join("cache/history"));
        let ledger = open_ledger(engine, &id, &start)?;
        let (is_local, cancel) = (start.subject.is_none(), start.cancel.clone());
        let listing = Listing { engine: engine.clone(), run: id.clone(), is_local, cancel };
        if let Some(FrozenOrder { policy_commit, .. }) = ledger.recall(FrozenOrder::STEP)
            && start.repo.has(&policy_commit)
        {
            start.policy_commit = policy_commit;
        }
        let policy = engine.policy(&start.repo, &start.policy_commit)?;
        let folder = RunFolder::claim(&home.join("work"), &id)?;

        let budget = remaining_budget(&ledger, policy.limits);
        let began_before = ledger.entries().first().map(|first| first.at);
        if began_before.is_some() {
            ledger.append(Event::Resumed, None)?;
        }
        let target = TargetCommit { repo: start.repo.clone(), commit: start.policy_commit.clone() };
        let data = (start.trust == Trust::Own).then(|| home.join("plugin-data"));
        let folders = RunFolders { run: id.as_ref(), scratch: &folder.path, data };
        let shared = Arc::new(Shared {
            sandbox: sandbox_for(engine.clone(), start.trust, Deadline::after(budget.time_left())),
            budget,
            fence: Fence::random(),
            extensions: engine.parts.catalog.extensions(target, &folders)?,
            language_servers: RunningServers::default(),
            began: began_before.unwrap_or_else(Timestamp::now),
            cache: home.join("cache"),
            folder,
            listing,
        });
        let floor = shared.floor(&start, &policy, shared.cache.clone());
        Ok(Self { engine: engine.clone(), start, policy, ledger, floor, node: None, shared })
    }

    /// The context for one attempt at a weave node, which writes to its own lane of the ledger.
    pub(super) fn for_node(&self, node: &str, lane: String, cancel: CancellationToken) -> Self {
        let (outer, id) = (self.start.watcher.clone(), node.to_owned());
        let watcher = Arc::new(move |progress| {
            if let Progress::Step(text) = progress {
                outer(Progress::Step(format!("{id}: {text}")));
            }
        });
        let start = Start { watcher, cancel, ..self.start.clone() };
        Self {
            engine: self.engine.clone(),
            floor: self.shared.floor(&start, &self.policy, self.shared.cache.clone()),
            start,
            policy: self.policy.clone(),
            ledger: self.ledger.lane(lane),
            node: Some(node.to_owned()),
            shared: self.shared.clone(),
        }
    }

    pub fn id(&self) -> &RunId {
        self.ledger.run()
    }

    pub(super) fn repo(&self) -> &Repo {
        &self.start.repo
    }

    pub(super) fn checkout(&self, commit: Sha) -> LazyWorktree {
        LazyWorktree::new(self.repo().clone(), commit, self.shared.folder.path.clone())
    }

    /// Records that `stage` has begun, and tells the plugins' hooks and the watcher.
    pub(super) fn enter(&self, stage: Stage) -> Result<()> {
        self.check_cancelled()?;
        self.ledger.record(Event::Entered { stage })?;
        // Hooks follow the run as a whole, and not each node of a weave.
        let hooks = self.shared.extensions.hooks();
        if self.node.is_none()
            && !hooks.is_empty()
            && let Some(sandbox) = self.shared.sandbox.get()
        {
            hooks.enter(stage, sandbox, &self.start.cancel);
        }
        tracing::info!(run = %self.id(), node = self.node, %stage, "entered a stage");
        self.report(Progress::Stage(stage));
        Ok(())
    }

    pub(super) fn check_cancelled(&self) -> Result<(), Cancelled> {
        if self.start.cancel.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    pub(super) fn report(&self, progress: Progress) {
        (self.start.watcher)(progress);
    }

    pub(super) fn report_step(&self, text: impl Into<String>) {
        self.report(Progress::Step(text.into()));
    }

    /// The reason why the repository's code cannot run here, if there is one.
    pub(super) fn sandbox_gap(&self) -> Option<Gap> {
        if self.start.trust == Trust::Unvetted {
            return Some(Gap::new(
                "This fork's code was neither run nor shown to a model. A maintainer can allow \
                 both by commenting `/atlasbot review`.",
            ));
        }
        self.shared.sandbox.get().is_none().then(|| self.engine.sandbox().err())?.map(Gap::new)
    }
}

impl Shared {
    pub fn floor(&self, start: &Start, policy: &Policy, cache: PathBuf) -> Floor {
        Floor::new(floor::Inputs {
            repo: start.repo.clone(),
            sandbox: self.sandbox.clone(),
            policy: policy.clone(),
            policy_commit: start.policy_commit.clone(),
            cache,
            scratch: self.folder.path.clone(),
            cancel: start.cancel.clone(),
            progress: start.watcher.clone(),
        })
    }
}

fn open_ledger(engine: &Engine, id: &RunId, start: &Start) -> Result<Ledger> {
    let store = engine.store();
    store.open_run(id, start.subject.as_ref())?;
    if let Some(cause) = &start.cause {
        store.note_cause(id, cause);
    }
    // On the command line the run's commits stay in the user's repository, so none is stored.
    let commits = start.subject.is_some().then(|| {
        CommitStore::open(store, id.clone(), start.repo.clone(), start.policy_commit.clone())
    });
    Ledger::open(store, id.clone(), commits.transpose()?)
}

/// The time and tokens that were used before an interruption still count.
fn remaining_budget(ledger: &Ledger, limits: Limits) -> Budget {
    let entries = ledger.entries();
    let minutes = limits.minutes.saturating_sub(time_worked(&entries).as_mins().unsigned_abs());
    let budget = Budget::new(Limits { minutes, ..limits });
    budget.record(spend(&entries));
    budget
}

fn sandbox_for(engine: Engine, trust: Trust, deadline: Deadline) -> LazySandbox {
    LazySandbox::new(move || {
        let probed = (trust != Trust::Unvetted).then(|| engine.sandbox())?;
        let sandbox = probed.inspect_err(|why| tracing::warn!("{why}")).ok()?.clone();
        let sandbox = sandbox.until(deadline.clone());
        Some(if trust == Trust::Fork { sandbox } else { sandbox.with_private_indexes() })
    })
}
