//! One run: its frozen policy, its budget, its ledger and its folder.

use std::{fs, panic::resume_unwind, thread};

use anyhow::{Context, Result};
use jiff::Timestamp;
use tempfile::TempDir;

use super::{Engine, Start, Trust, journal::Journal};
use crate::{
    agent::{Agents, Answered, Availability, Budget, Dispatch, Fault, Fence},
    domain::{
        finding::{Finding, Gap},
        id::{RunId, Sha},
        ledger::Event,
        policy::Policy,
        progress::Progress,
        receipt::{Receipt, RunKind},
        request::Request,
        role::{Role, Tier},
        stage::Stage,
    },
    floor::{self, Floor},
    git::{Repo, Worktree},
    sandbox::Sandbox,
};

/// Good for one review, one atlas, one replay or one question.
pub struct Run {
    engine: Engine,
    pub(super) start: Start,
    pub(super) policy: Policy,
    pub(super) journal: Journal,
    pub(super) floor: Floor,
    sandbox: Option<Sandbox>,
    budget: Budget,
    fence: Fence,
    began: Timestamp,
    scratch: TempDir,
}

/// The error that a cancelled run ends with.
#[derive(Debug, thiserror::Error)]
#[error("the run was cancelled")]
pub struct Cancelled;

/// Why a run has no model to ask.
pub(super) enum NoModel {
    /// The settings leave it off, which is no gap.
    LeftOff(&'static str),
    Missing(Gap),
}

impl Run {
    pub(super) fn new(engine: Engine, start: Start) -> Result<Self> {
        let began = Timestamp::now();
        let policy = engine.policy(&start.repo, &start.policy_commit)?;
        let home = engine.home_of(&start)?;
        let work = home.join("work");
        fs::create_dir_all(&work).with_context(|| format!("cannot make {}", work.display()))?;
        let scratch = TempDir::with_prefix_in("r", work)?;

        let sandbox = match start.trust {
            Trust::Unvetted => None,
            _ => engine.sandbox().inspect_err(|why| tracing::warn!("{why}")).ok().cloned(),
        };
        let floor = Floor::new(floor::Inputs {
            repo: start.repo.clone(),
            sandbox: sandbox.clone(),
            policy: policy.clone(),
            policy_commit: start.policy_commit.clone(),
            cache: home.join("cache"),
            scratch: scratch.path().to_owned(),
            cancel: start.cancel.clone(),
            progress: start.watcher.clone(),
        });
        let id = RunId::new(began, fastrand::u32(..));
        let journal = Journal::open(engine.store(), id, start.subject.as_ref())?;
        let (budget, fence) = (Budget::new(policy.limits), Fence::random());
        Ok(Self { engine, start, policy, journal, floor, sandbox, budget, fence, began, scratch })
    }

    pub fn id(&self) -> &RunId {
        self.journal.run()
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub(super) fn repo(&self) -> &Repo {
        &self.start.repo
    }

    pub(super) fn checkout(&self, commit: &Sha) -> Result<Worktree> {
        self.repo().checkout(commit, self.scratch.path())
    }

    pub(super) fn enter(&self, stage: Stage) -> Result<()> {
        self.go_on()?;
        self.journal.record(Event::Entered { stage })?;
        self.report(Progress::Stage(stage));
        Ok(())
    }

    pub(super) fn go_on(&self) -> Result<(), Cancelled> {
        if self.start.cancel.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    pub(super) fn report(&self, progress: Progress) {
        (self.start.watcher)(progress);
    }

    pub(super) fn step(&self, text: impl Into<String>) {
        self.report(Progress::Step(text.into()));
    }

    /// Why repository code cannot run here, if it cannot.
    pub(super) fn lacks_sandbox(&self) -> Option<Gap> {
        if self.start.trust == Trust::Unvetted {
            return Some(Gap::new(
                "This fork's code was neither run nor shown to a model. A maintainer can allow \
                 both by asking for a `review`.",
            ));
        }
        self.engine.sandbox().err().map(Gap::new)
    }

    pub(super) fn agents(&self) -> Result<&Agents, NoModel> {
        let agents = match self.engine.agents() {
            Availability::Ready(agents) => agents,
            Availability::Off => return Err(NoModel::LeftOff("no model is set")),
            Availability::NoKey(reason) => return Err(NoModel::Missing(Gap::new(reason))),
        };
        let is_unvetted = self.start.trust == Trust::Unvetted;
        match self.lacks_sandbox() {
            Some(gap) if is_unvetted || agents.needs_sandbox() => Err(NoModel::Missing(gap)),
            _ if self.start.trust == Trust::Fork && !agents.serves_forks() => {
                Err(NoModel::LeftOff("the outside agent is off for forks"))
            }
            _ => Ok(agents),
        }
    }

    pub(super) fn dispatch<'a>(&'a self, worktree: &'a Worktree) -> Dispatch<'a> {
        Dispatch {
            worktree,
            sandbox: self.sandbox.as_ref(),
            environment: None,
            budget: &self.budget,
            fence: &self.fence,
            cancel: &self.start.cancel,
            tier: Tier::Standard,
            language: self.policy.review.language.as_deref(),
            node: None,
        }
    }

    /// Has a role do one task, and enters it in the ledger. The outer error is a fault of ours.
    pub(super) fn ask<T>(
        &self,
        role: Role,
        task: impl FnOnce() -> Answered<T>,
    ) -> Result<Result<T, Fault>> {
        let Answered { result, spend, tools } = task();
        let fault = result.as_ref().err().map(|fault| self.engine.scrub(&fault.to_string()));
        let tools = tools.iter().map(|call| self.engine.scrub(call)).collect();
        self.journal.record(Event::Dispatched { role, spend, tools, fault })?;
        self.go_on()?;
        Ok(result)
    }

    /// A receipt with what is known before any evidence.
    pub(super) fn draft(&self, kind: RunKind, commits: [&Sha; 2], request: &Request) -> Receipt {
        Receipt {
            request: request.clone(),
            policy: self.policy.clone(),
            policy_commit: self.start.policy_commit.clone(),
            sandbox: self.sandbox.as_ref().map(Sandbox::confinement),
            ..Receipt::blank(self.id().clone(), kind, commits.map(Sha::clone), self.began)
        }
    }

    /// Reaches OUTPUT, and stores the receipt.
    pub(super) fn finish(&self, mut receipt: Receipt) -> Result<Receipt> {
        self.enter(Stage::Output)?;
        let ledger = self.journal.ledger();
        (receipt.passes, receipt.spend) = (ledger.refine_passes(), ledger.spend());
        receipt.finished = Timestamp::now();
        for text in prose(&mut receipt) {
            *text = self.engine.scrub(text);
        }
        let receipt = receipt.conclude();
        self.engine.store().save_receipt(&receipt)?;
        Ok(receipt)
    }
}

/// The parts of a receipt that people and models wrote.
fn prose(receipt: &mut Receipt) -> impl Iterator<Item = &mut String> {
    fn of(finding: &mut Finding) -> impl Iterator<Item = &mut String> {
        let optional = [&mut finding.quote, &mut finding.suggestion, &mut finding.output];
        [&mut finding.title, &mut finding.body]
            .into_iter()
            .chain(optional.into_iter().flatten())
            .chain(finding.reproducer.iter_mut().map(|reproducer| &mut reproducer.content))
    }
    let closed = receipt.refuted.iter_mut().chain(&mut receipt.fixed);
    let findings = receipt.findings.iter_mut().chain(closed.map(|closed| &mut closed.finding));
    findings
        .flat_map(of)
        .chain(receipt.gaps.iter_mut().map(|gap| &mut gap.0))
        .chain(&mut receipt.summary)
        .chain(&mut receipt.request.criteria)
        .chain([&mut receipt.request.text])
}

/// Does `work` on all the items at once. The results keep their order.
pub(super) fn side_by_side<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let span = tracing::Span::current();
    thread::scope(|scope| {
        let spawn = |item| scope.spawn(|| span.in_scope(|| work(item)));
        let threads: Vec<_> = items.into_iter().map(spawn).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|e| resume_unwind(e)))
            .collect()
    })
}
