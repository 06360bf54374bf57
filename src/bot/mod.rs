//! GitHub's side of an event: who may do what, the commands, and what is published.
//!
//! Any piece of work can be cut off and handled again from the top. So every write is looked for
//! before it is made, and the one that marks the work as done comes last.

mod advice;
mod attempt;
mod branch;
mod ci;
mod ci_ended;
mod commands;
mod context;
mod conversation;
mod handled;
mod job;
mod permission;
mod review;
mod reviewers;
mod router;
mod run_inputs;
mod settings;
mod sweep;
mod topic;
mod trigger;

use anyhow::Result;

pub use self::{
    attempt::{AttemptContext, Mode},
    handled::Handled,
    settings::Settings,
    trigger::{Step, StepCommand, Trigger, classify},
};
use self::{context::EventContext, trigger::Task};
use crate::{
    domain::conversation::refusal::Refusal,
    github::{Client, Event},
    pipeline::Engine,
};

pub struct Bot {
    engine: Engine,
    settings: Settings,
}

/// What the server has to tell a pull request itself.
#[derive(Debug, Clone)]
pub enum Notice {
    /// The last attempt failed, for this reason.
    Failed(String),
    Refused(String),
}

impl Bot {
    pub fn new(engine: Engine, settings: Settings) -> Self {
        Self { engine, settings }
    }

    /// Does what `trigger` asks. An error is a fault of ours or of GitHub's, and worth another try;
    /// in the Action, where none follows, the pull request is told.
    pub fn handle(
        &self,
        client: &Client,
        trigger: &Trigger,
        attempt: &AttemptContext,
    ) -> Result<Handled> {
        self.with_context(client, trigger, attempt, |context| {
            if attempt.mode == Mode::Server {
                return router::run(context);
            }
            context.react();
            router::run(context).inspect_err(|fault| {
                if let Err(error) = router::report_fault(context, &format!("{fault:#}")) {
                    tracing::warn!("{error}");
                }
            })
        })
    }

    /// Reacts to a command, so that its writer knows that it arrived while it waits in the queue.
    pub fn acknowledge(&self, client: &Client, event: &Event) -> Result<()> {
        self.between_attempts(client, event, |context| {
            context.react();
            Ok(())
        })
    }

    /// Tells the pull request, once however often it is called.
    pub fn report(&self, client: &Client, event: &Event, notice: Notice) -> Result<()> {
        self.between_attempts(client, event, |context| match notice {
            Notice::Failed(cause) => {
                review::close_abandoned_checks(context, []);
                Ok(router::report_fault(context, &cause)?)
            }
            Notice::Refused(reason) => {
                router::refuse(context, &Refusal::NotServed(reason)).map(drop)
            }
        })
    }

    fn between_attempts(
        &self,
        client: &Client,
        event: &Event,
        act: impl FnOnce(&EventContext) -> Result<()>,
    ) -> Result<()> {
        let (trigger, attempt) = (Trigger::Event(event.clone()), AttemptContext::new(Mode::Server));
        self.with_context(client, &trigger, &attempt, act)
    }

    /// Calls `act`, unless the trigger asks for nothing or is about no open pull request.
    fn with_context<T: Default>(
        &self,
        client: &Client,
        trigger: &Trigger,
        attempt: &AttemptContext,
        act: impl FnOnce(&EventContext) -> Result<T>,
    ) -> Result<T> {
        let slug = match client.app_slug() {
            Err(error) if !error.is_transient() => None,
            slug => slug?,
        };
        let Some(task) = Task::of(trigger, &self.settings.names(slug)) else {
            return Ok(T::default());
        };
        let name = self.settings.names(None).primary().to_owned();
        let context = EventContext::new(&self.engine, client, attempt, &task, name)?;
        context.as_ref().map_or_else(|| Ok(T::default()), act)
    }
}
