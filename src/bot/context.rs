//! What all the work on one event shares.

use std::cell::RefCell;

use anyhow::Result;

use super::{
    attempt::{AttemptContext, Mode},
    conversation::Conversation,
    trigger::{Purpose, Task},
};
use crate::{
    domain::{conversation::conclusion::Conclusion, delivery::Subject, id::Sha},
    git::{Keep, Remote, Repo},
    github::{self, CiEnded, Client, Number, Repository},
    pipeline::Engine,
    render::comment::{Links, Markdown},
};

pub(super) struct EventContext<'a> {
    pub engine: &'a Engine,
    pub client: &'a Client,
    pub attempt: &'a AttemptContext,
    pub task: &'a Task,
    /// The pull request or issue that the event is about.
    pub number: Number,
    pub conversation: Conversation<'a>,
    /// These can show commands. A job's links can also point into the repository.
    pub links: Links,
    /// The check that the work has yet to conclude, if any.
    pub owed_check: RefCell<Option<OwedCheck>>,
}

#[derive(Clone)]
pub(super) struct OwedCheck {
    pub head: Sha,
    /// How the check concludes if the work is refused or fails.
    pub if_unfinished: Conclusion,
}

impl OwedCheck {
    /// The check fails, because only the settings can say that missing evidence may pass.
    pub fn before_settings(head: &Sha) -> Self {
        Self { head: head.clone(), if_unfinished: Conclusion::Failure }
    }
}

impl<'a> EventContext<'a> {
    /// Returns `None` when the task is about no open pull request. `name` is what commands start with.
    pub fn new(
        engine: &'a Engine,
        client: &'a Client,
        attempt: &'a AttemptContext,
        task: &'a Task,
        name: String,
    ) -> github::Result<Option<Self>> {
        let number = match (&task.purpose, task.number) {
            (Purpose::Rerun { head, .. } | Purpose::CiEnded(CiEnded { head, .. }), None) => {
                let pulls = client.open_pull_requests()?;
                pulls.iter().find(|pull| pull.head.sha == *head).map(|pull| pull.number)
            }
            // The queue waits for its check, whichever pull request it is for.
            (Purpose::Queued(_), None) => Some(Number(0)),
            (_, number) => number,
        };
        Ok(number.map(|number| {
            let (conversation, links) =
                (Conversation::new(client, number), Links { name, url: String::new() });
            let owed_check = RefCell::new(task.head_to_check().map(OwedCheck::before_settings));
            Self { engine, client, attempt, task, number, conversation, links, owed_check }
        }))
    }

    /// The context for more work in the same attempt, on another pull request.
    pub fn for_task(&self, task: &'a Task, number: Number) -> Self {
        let (conversation, links) = (Conversation::new(self.client, number), self.links.clone());
        Self { task, number, conversation, links, owed_check: RefCell::default(), ..*self }
    }

    pub fn subject(&self) -> Subject {
        Subject { repository: self.client.repo().to_string(), number: self.number.0 }
    }

    /// Shows the writer of a command that it has arrived.
    pub fn react(&self) {
        if let Some(target) = self.task.comment().and_then(|comment| comment.reaction)
            && let Err(error) = self.client.react(target)
        {
            tracing::warn!("{error}");
        }
    }

    /// Answers where the command was given. This settles it, so that it is not handled again.
    pub fn answer(&self, text: Markdown) -> github::Result<()> {
        self.conversation.answer(&self.task.cause, self.task.thread(), text)
    }

    /// Our mirror of `repository`, and where it is filled from. A runner's is gone after its job.
    pub fn mirror(&self, repository: &Repository) -> Result<(Repo, Remote)> {
        let keep = match self.attempt.mode {
            Mode::Action => Keep::Recent,
            Mode::Server => Keep::All,
        };
        let repo = self.engine.mirror(&self.client.repo().to_string())?.keeping(keep);
        let (url, token) = (self.client.git_url(repository)?.into(), self.client.token()?);
        Ok((repo, Remote { url, token }))
    }
}
