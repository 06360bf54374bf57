//! The pull request or issue that an event is about, with its commits in our mirror.

use anyhow::Result;

use super::{
    attempt::Mode,
    context::EventContext,
    topic::{Commits, Source, Topic},
    trigger::{CommandComment, Purpose, StepCommand},
};
use crate::{
    domain::{
        conversation::refusal::Refusal, id::Sha, proposal::Target, repair::conflicts::MergeTarget,
    },
    gate::{Flow, GateRecords},
    git::{Remote, Repo},
    github::{CiEnded, Repository, State},
    render::comment::Links,
};

pub(super) struct Job<'a> {
    pub context: &'a EventContext<'a>,
    pub links: Links,
    pub topic: Topic,
    pub repository: Repository,
    pub repo: Repo,
    pub head: Sha,
    /// The tip of the target branch.
    pub tip: Sha,
    clone_url: String,
}

impl<'a> Job<'a> {
    /// Asks the API how things stand. A pull request's commits are not fetched.
    pub fn look_up(context: &'a EventContext<'a>) -> Result<Self> {
        let client = context.client;
        let (topic, repository, told) = match &context.task.purpose {
            Purpose::Command(CommandComment { issue: Some(issue), .. }) => {
                let repository = client.repository()?;
                (Topic::of_issue(client, issue, &repository)?, repository, None)
            }
            Purpose::Step(StepCommand::Sweep(_)) => {
                let repository = client.repository()?;
                (Topic::of_default_branch(context.number, &repository)?, repository, None)
            }
            Purpose::Queued(group) | Purpose::CiEnded(CiEnded { queued: Some(group), .. }) => {
                let told = Commits { head: group.head.clone(), tip: group.parent.clone() };
                (Topic::of_merge_group(context.number, group), client.repository()?, Some(told))
            }
            _ => {
                let pull = client.pull_request(context.number)?;
                let repository = pull.base.repo.clone().map_or_else(|| client.repository(), Ok)?;
                let told = Commits { head: pull.head.sha.clone(), tip: pull.base.sha.clone() };
                (Topic::of_pull(client, pull), repository, Some(told))
            }
        };
        let (repo, remote) = context.mirror(&repository)?;
        let Commits { head, tip } = told.map_or_else(|| topic.fetch(&repo, &remote), Ok)?;
        let links = Links { url: client.page_url(&repository), name: context.links.name.clone() };
        Ok(Self { context, links, topic, repository, repo, head, tip, clone_url: remote.url })
    }

    /// Fetches the commits of an open pull request or issue, and refuses a closed one.
    pub fn open(context: &'a EventContext<'a>) -> Flow<Self> {
        let mut job = Self::look_up(context)?;
        if job.topic.state == State::Closed {
            return Err(Refusal::Closed.into());
        }
        job.fetch()?;
        Ok(job)
    }

    pub fn fetch(&mut self) -> Result<()> {
        let remote = self.remote()?;
        Commits { head: self.head, tip: self.tip } = self.topic.fetch(&self.repo, &remote)?;
        if let Err(error) = self.topic.fetch_tags(&self.repo, &remote, [&self.tip, &self.head]) {
            tracing::warn!("some tags may be missing: {error:#}");
        }
        self.repo = self.repo.fetching_submodules(remote, self.tip.clone());
        Ok(())
    }

    /// The remote has a fresh token each time, since a run can outlast one.
    pub fn remote(&self) -> Result<Remote> {
        Ok(Remote { url: self.clone_url.clone(), token: self.context.client.token()? })
    }

    pub fn target(&self) -> Target {
        let repository = self.repository.full_name.to_string().to_lowercase();
        let number = self.topic.number.0;
        match self.topic.source {
            Source::Issue => Target::Issue { repository, number },
            Source::Branch(_) | Source::Fork { .. } => Target::PullRequest { repository, number },
        }
    }

    pub fn merge_target(&self) -> MergeTarget {
        MergeTarget { branch: self.topic.target.clone(), tip: self.tip.clone() }
    }

    pub fn records(&self) -> Result<GateRecords<'_>> {
        let records = GateRecords::new(self.repo.records(Some(self.remote()?)), self.target());
        Ok(records.listed_in(self.context.engine.store(), self.context.subject()))
    }

    /// Workflows get a read-only token for a fork, except on a comment in the conversation, which
    /// is the only kind whose event names no head.
    pub fn is_read_only_by_design(&self) -> bool {
        let in_conversation = self.context.task.comment().is_some_and(|it| it.head.is_none());
        self.context.attempt.mode == Mode::Action && self.topic.is_fork() && !in_conversation
    }
}
