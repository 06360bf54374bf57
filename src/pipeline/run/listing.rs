//! What a run tells the dashboard about itself while it has no receipt.

use tokio_util::sync::CancellationToken;

use crate::{
    agent::Fault,
    domain::{health::Dependency, id::RunId, run_state::RunState, text::shortened},
    pipeline::engine::Engine,
};

const MAX_TITLE_CHARS: usize = 300;

pub struct Listing {
    pub engine: Engine,
    pub run: RunId,
    /// Whether the run is on the command line, with no queue behind it and settings of its own.
    pub is_local: bool,
    pub cancel: CancellationToken,
}

impl Listing {
    /// The title is the first line of `text`.
    pub fn name(&self, kind: &str, text: &str) {
        let text = self.engine.scrub(text);
        let title = shortened(text.lines().next().unwrap_or_default(), MAX_TITLE_CHARS);
        self.engine.store().note_title(&self.run, kind, &title);
    }

    /// Reports what a task's end says about the model. `fault` is absent if the task succeeded.
    pub fn task_ended(&self, fault: Option<&Fault>) {
        let dependencies: &[Dependency] = match fault {
            _ if self.is_local || self.cancel.is_cancelled() => &[],
            None => &[Dependency::Model, Dependency::Answers],
            Some(Fault::Unavailable(_)) => &[Dependency::Model],
            Some(Fault::Failed(_) | Fault::Unusable(_)) => &[Dependency::Answers],
            Some(Fault::Cancelled | Fault::Budget(_)) => &[],
        };
        let error = fault.map(|fault| self.engine.scrub(&fault.to_string()));
        for &dependency in dependencies {
            self.engine.store().note_health(dependency, error.as_deref(), Some(&self.run));
        }
    }
}

/// On the server, the queue records how a run was cut off. The command line has only this.
impl Drop for Listing {
    fn drop(&mut self) {
        if self.is_local {
            let state = if self.cancel.is_cancelled() {
                RunState::Cancelled
            } else {
                RunState::Interrupted
            };
            self.engine.store().note_end(&self.run, state, None);
        }
    }
}
