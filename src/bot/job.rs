//! One task on one pull request: its commits, fetched, and the means to run and to answer.

use anyhow::anyhow;

use super::{
    Bot, Context, Mode,
    dispatch::Dispatch,
    outcome::{Flow, Handled},
    talk::Talk,
    trigger::{Intent, Order, Origin},
};
use crate::{
    domain::{
        conversation::{marker::Cause, refusal::Refusal},
        id::Sha,
    },
    git::{Remote, Repo},
    github::{self, Client, PullRequest, Repository},
    render::comment::{Markdown, Site},
    store::Subject,
};

pub(super) struct Job<'a> {
    pub bot: &'a Bot,
    pub client: &'a Client,
    pub context: &'a Context,
    pub talk: &'a Talk<'a>,
    pub cause: Cause,
    pub site: Site,
    pub pull: PullRequest,
    pub repository: Repository,
    pub repo: Repo,
    /// The pull request's head and the target branch's tip: as the API says, until `fetch`.
    pub head: Sha,
    pub tip: Sha,
    clone_url: String,
    by_comment_in_conversation: bool,
}

impl<'a> Job<'a> {
    pub fn new(dispatch: &'a Dispatch<'a>, context: &'a Context) -> Flow<Self> {
        let Dispatch { bot, client, task, talk } = dispatch;
        let pull = client.pull_request(talk.number)?;
        let repository = match &pull.base.repo {
            Some(repository) => repository.clone(),
            None => client.repository()?,
        };
        Ok(Self {
            bot,
            client,
            context,
            talk,
            cause: task.cause.clone(),
            site: Site { url: client.page_url(&repository), ..dispatch.site() },
            repo: bot.engine.mirror(&client.repo().to_string())?,
            head: pull.head.sha.clone(),
            tip: pull.base.sha.clone(),
            clone_url: client.git_url(&repository)?.into(),
            by_comment_in_conversation: matches!(&task.intent, Intent::Order(order) if order.origin.head.is_none()),
            pull,
            repository,
        })
    }

    /// With a fresh token, since a run can outlast one.
    pub fn remote(&self) -> Flow<Remote> {
        Ok(Remote { url: self.clone_url.clone(), token: self.client.token()? })
    }

    /// Everything comes from the base repository, so a deleted fork is no obstacle.
    pub fn fetch(&mut self) -> Flow<()> {
        let target = format!("refs/heads/{}", self.pull.base.name);
        let pull = format!("refs/pull/{}/head", self.pull.number);
        let branch = (!self.is_fork()).then(|| format!("refs/heads/{}", self.pull.head.name));
        let names: Vec<&str> =
            [&target, &pull].into_iter().chain(&branch).map(String::as_str).collect();
        let mut found = self.repo.fetch(&self.remote()?, &names)?;

        self.tip =
            found.remove(&target).ok_or_else(|| anyhow!("the target branch no longer exists"))?;
        // The API and `refs/pull/` lag behind a branch of our own. A fork's head stays the one
        // that the API gave, since that is the one whose age was told with it.
        if let Some(head) = branch.and_then(|branch| found.remove(&branch)) {
            self.head = head;
        }
        if !self.repo.has(&self.head) {
            return Err(
                anyhow!("the pull request's head was replaced while it was being fetched").into()
            );
        }
        Ok(())
    }

    pub fn is_fork(&self) -> bool {
        self.client.is_fork(&self.pull)
    }

    /// Refuses a fork that was pushed to after the comment. Commit dates prove nothing, since
    /// their author chooses them.
    pub fn if_seen(self, origin: &Origin) -> Flow<Self> {
        let pushed_at = self.pull.head.repo.as_ref().and_then(|fork| fork.pushed_at);
        let unseen = match (&origin.head, pushed_at, origin.written) {
            (Some(seen), ..) if *seen != self.head => true,
            (_, Some(pushed), Some(written)) => pushed.as_second() > written.as_second(),
            _ => false,
        };
        if self.is_fork() && unseen { Err(Refusal::UnseenCode.into()) } else { Ok(self) }
    }

    /// Workflows get a read-only token for a fork, except on a comment in the conversation.
    pub fn is_read_only_by_design(&self) -> bool {
        self.context.mode == Mode::Action && self.is_fork() && !self.by_comment_in_conversation
    }

    /// Lets the caller work round a failed call, unless the server could simply try again.
    pub fn unless_worth_retrying<T>(&self, result: github::Result<T>) -> Flow<github::Result<T>> {
        match result {
            Err(error) if error.is_transient() && self.context.mode == Mode::Server => {
                Err(error.into())
            }
            result => Ok(result),
        }
    }

    /// Answers where `order` was given.
    pub fn answer(&self, order: &Order, text: Markdown) -> Flow {
        self.talk.answer(&self.cause, order.origin.thread, text)?;
        Ok(Handled::default())
    }

    pub fn subject(&self) -> Subject {
        Subject { repository: self.client.repo().to_string(), number: self.pull.number.0 }
    }
}
