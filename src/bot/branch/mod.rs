//! A pull request's branch, or an issue's future one, as the gate sees it.

mod handover;
mod issue;
mod progress;
mod signing;
mod thread_answers;

use anyhow::{Context as _, Result};

pub(super) use self::issue::default_request;
use super::{advice, handled::Handled, job::Job, run_inputs, topic::Source};
use crate::{
    domain::{
        advice::News,
        conversation::marker::{Pushed, ReplyMarker},
        id::{ProposalId, RunId, Sha},
        memory::Lesson,
        proposal::{Approved, Offer, Proposal, Signing, Target},
        repair::conflicts::MergeTarget,
        run_state::RunState,
    },
    gate::{Announcement, Branch, Flow, GateRecords, Launch, Pending, Push, RunEnd, Stop},
    git::{PushError, Repo},
    github::Number,
    pipeline::{Paused, RunOutcome, Start, Wait},
    render::comment::{
        self, Body, Links, Markdown,
        proposal::{self, ProposalComment, Unwritable},
    },
};

pub(super) struct GitHubBranch<'a> {
    pub job: Job<'a>,
    /// The pull request that was opened for an issue's approved proposal.
    pub opened: Option<Number>,
}

impl<'a> GitHubBranch<'a> {
    pub fn of(job: Job<'a>) -> Self {
        Self { job, opened: None }
    }

    /// The result of a command that ran to a gate.
    pub fn handled(&self, end: RunEnd) -> Flow<Handled> {
        let report = Some(self.describe(&end)?.to_string());
        Ok(match end {
            RunEnd::Finished { receipt, offer: Offer::Waiting(waiting), .. } => {
                Handled { proposal: Some(waiting.id), report, ..Handled::of(*receipt) }
            }
            RunEnd::Finished { receipt, .. } => Handled { report, ..Handled::of(*receipt) },
            RunEnd::Paused(paused) => {
                Handled { proposal: plan_id(&paused), report, ..Handled::default() }
            }
        })
    }

    fn describe(&self, end: &RunEnd) -> Result<Markdown> {
        let links = &self.job.links;
        Ok(match end {
            RunEnd::Finished { receipt, offer, signing, replays } => {
                let unedited = self.repo().before_edits(&receipt.head, receipt.examined())?;
                let patch = &self.scrub(&self.repo().patch(&unedited, receipt.examined())?);
                let replays = replays.as_ref();
                ProposalComment { links, receipt, offer, signing, patch, replays }.text()
            }
            RunEnd::Paused(paused) => describe_pause(links, paused),
        })
    }

    fn new_run_id(&self, launch: Launch) -> RunId {
        match launch {
            Launch::Replay(_, head) => run_inputs::new_run_id(&self.job, Some(head)),
            _ => run_inputs::new_run_id(&self.job, None),
        }
    }

    /// Nothing is pushed while this is unknown.
    fn default_branch(&self) -> Result<String> {
        let name = match &self.job.repository.default_branch {
            None => self.job.context.client.repository()?.default_branch,
            known => known.clone(),
        };
        name.context("GitHub names no default branch")
    }

    fn announce_push(&mut self, proposal: &Proposal, pushed: &Pushed) -> Flow<()> {
        let (context, job) = (self.job.context, &mut self.job);
        let marker = ReplyMarker { to: context.task.cause.clone(), pushed: Some(pushed.clone()) };
        if job.topic.is_issue() {
            self.opened = issue::open_pull_request(job, proposal, pushed, &marker)?;
            return Ok(());
        }
        job.head = pushed.commit.clone();
        // These come first, since the announcement settles the approval.
        thread_answers::post(job, proposal)?;
        if !context.conversation.pushes()?.iter().any(|earlier| earlier.commit == pushed.commit) {
            let text = proposal::pushed(&job.links, pushed, context.client.has_workflow_token());
            context.conversation.post(&Body::new(&marker, text))?;
        }
        Ok(())
    }
}

impl Branch for GitHubBranch<'_> {
    fn target(&self) -> Target {
        self.job.target()
    }

    fn repo(&self) -> &Repo {
        &self.job.repo
    }

    fn records(&self) -> Result<GateRecords<'_>> {
        self.job.records()
    }

    fn head(&self) -> &Sha {
        &self.job.head
    }

    fn contains(&self, commit: &Sha) -> Result<bool> {
        let Job { topic, repo, head, .. } = &self.job;
        topic.deepen(repo, &self.job.remote()?, [commit, head])?;
        repo.is_ancestor(commit, head)
    }

    fn latest(&self, _: MergeTarget) -> MergeTarget {
        self.job.merge_target()
    }

    fn is_fork(&self) -> bool {
        self.job.topic.is_fork()
    }

    fn scrub(&self, text: &str) -> String {
        self.job.context.engine.scrub(text)
    }

    fn learn(&self, lessons: Vec<Lesson>, by: Option<String>) {
        run_inputs::learn(&self.job, lessons, by);
    }

    fn count(&self, news: News) {
        advice::count(&self.job, news);
    }

    fn run(&self, launch: Launch) -> Flow<RunOutcome> {
        let job = &self.job;
        run_inputs::check_may_call_a_model(job)?;
        if !job.context.attempt.has_run_slot {
            return Err(Stop::NeedsRunSlot);
        }
        let id = launch.continues().cloned().unwrap_or_else(|| self.new_run_id(launch));
        let plan = if let Launch::Approved(plan) = launch { Some(plan.id()) } else { None };
        let repo = job.repo.clone().committing_as(job.context.client.commit_author()?);
        progress::shown_during(job, &id, plan, |watcher| {
            launch.run(job.context.engine, &id, Start { repo, watcher, ..run_inputs::start(job) })
        })
    }

    fn sign(&self, proposal: Proposal) -> Flow<Proposal> {
        signing::sign(&self.job, proposal)
    }

    fn push(&mut self, proposal: &Proposal, approved: &Approved) -> Flow<Push> {
        let job = &self.job;
        if let Some(why) = signing::missing(job, proposal)? {
            return handover::post(job, proposal, &Unwritable::Unsigned(why));
        }
        let name = match &job.topic.source {
            Source::Issue => return issue::push_branch(job, proposal, approved),
            Source::Fork { .. } => return handover::post(job, proposal, &Unwritable::Fork),
            Source::Branch(name) if self.default_branch()? == *name => {
                return handover::post(job, proposal, &Unwritable::DefaultBranch);
            }
            Source::Branch(name) => name,
        };
        let Err(error) = job.repo.push(&job.remote()?, name, approved) else {
            return Ok(Push::Done);
        };
        // Whatever the remote said, where the branch is now tells what happened.
        self.job.fetch()?;
        self.job.context.conversation.refresh();
        match error {
            _ if self.job.head == proposal.candidate => Ok(Push::Done),
            _ if self.job.head != proposal.head => Ok(Push::Moved),
            PushError::Refused(why) => {
                handover::post(&self.job, proposal, &Unwritable::Refused(why))
            }
            PushError::Moved | PushError::Failed(_) => Err(error.into()),
        }
    }

    fn note(&self, run: &RunId, state: RunState) {
        let (context, store) = (self.job.context, self.job.context.engine.store());
        store.note_state(run, Some(&context.subject()), state);
        if let Some(delivery) = &context.attempt.delivery {
            store.note_delivery(run, delivery);
        }
    }

    fn announce(&mut self, announcement: Announcement) -> Flow<()> {
        let context = self.job.context;
        match announcement {
            Announcement::Ran(end) => {
                let text = self.describe(end)?;
                context.engine.store().note_comment(end.run(), text.as_str());
                context.conversation.answer(&context.task.cause, None, text)?;
                // Until now another attempt needed the run's own commits, which the store keeps.
                if let RunEnd::Finished { receipt, signing: Signing::Signed, .. } = end {
                    context.engine.store().save_receipt(receipt)?;
                }
            }
            Announcement::Pushed(proposal, pushed) => self.announce_push(proposal, pushed)?,
            Announcement::Rejected(Pending::Proposal(rejected)) => {
                context.answer(proposal::withdrawn(&rejected.id()))?;
            }
            Announcement::Rejected(Pending::Paused(plan)) => {
                context.answer(comment::progress::plan_withdrawn(&plan.id()))?;
            }
        }
        Ok(())
    }
}

/// Asks the question that a run waits on, or shows its plan.
pub(super) fn describe_pause(links: &Links, paused: &Paused) -> Markdown {
    match &paused.waits_for {
        Wait::Command => comment::progress::question(links),
        Wait::Approval(outline) => {
            comment::progress::plan(links, &paused.id(), &paused.order.request, outline)
        }
    }
}

/// What `approve` must name, if the run waits for approval rather than for an answer.
pub(super) fn plan_id(paused: &Paused) -> Option<ProposalId> {
    matches!(paused.waits_for, Wait::Approval(_)).then(|| paused.id())
}
