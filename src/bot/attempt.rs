//! The circumstances of one attempt at a trigger.

use std::sync::Arc;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use crate::{
    domain::{conversation::refusal::Refusal, progress::Watcher},
    gate::Flow,
    github,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Action,
    Server,
}

#[derive(Clone)]
pub struct AttemptContext {
    pub mode: Mode,
    pub cancel: CancellationToken,
    /// Fires before `cancel` when another attempt takes over. This one then writes nothing more.
    pub interrupted: CancellationToken,
    pub progress: Watcher,
    /// Whether an earlier attempt may have been cut off.
    pub resumed: bool,
    /// Whether a run may start. If not, a command that needs one changes nothing and says so.
    pub has_run_slot: bool,
    /// Why no model may be called just now. Approvals still work.
    pub refusal: Option<String>,
    /// On the server: stops the pull request's earlier runs, and says whether there were any.
    pub stop_others: Option<Arc<dyn Fn() -> Result<bool> + Send + Sync>>,
    /// On the server: the id of the delivery.
    pub delivery: Option<String>,
    /// In the Action: the id of the workflow run.
    pub workflow_run: Option<u64>,
    /// In the Action: the login of whoever started the workflow run.
    pub workflow_actor: Option<String>,
}

impl AttemptContext {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            cancel: CancellationToken::new(),
            interrupted: CancellationToken::new(),
            progress: Arc::new(|_| {}),
            resumed: false,
            has_run_slot: true,
            refusal: None,
            stop_others: None,
            delivery: None,
            workflow_run: None,
            workflow_actor: None,
        }
    }

    pub(super) fn check_may_spend(&self) -> Result<(), Refusal> {
        self.refusal.clone().map_or(Ok(()), |reason| Err(Refusal::NotServed(reason)))
    }

    /// Whether another attempt follows if this one ends with `error`, and may then succeed.
    pub(super) fn will_retry(&self, error: &github::Error) -> bool {
        error.is_transient() && self.mode == Mode::Server
    }

    /// Lets the caller work round a failed call, unless the server could simply try again.
    pub(super) fn unless_worth_retrying<T>(
        &self,
        result: github::Result<T>,
    ) -> Flow<github::Result<T>> {
        match result {
            Err(error) if self.will_retry(&error) => Err(error.into()),
            result => Ok(result),
        }
    }
}
