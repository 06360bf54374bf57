//! What the floor is given at the start of a run.

use std::{path::PathBuf, time::Duration};

use tokio_util::sync::CancellationToken;

use crate::{
    domain::{
        id::Sha,
        policy::Policy,
        progress::{Progress, Watcher},
    },
    git::Repo,
    sandbox::{LazySandbox, TimeLimit},
};

/// What stays the same for a whole run.
pub struct Inputs {
    pub repo: Repo,
    /// Without a sandbox, none of the repository's code is run.
    pub sandbox: LazySandbox,
    pub policy: Policy,
    pub policy_commit: Sha,
    /// A folder that outlasts the run, and serves this repository only.
    pub cache: PathBuf,
    /// Where checkouts are made.
    pub scratch: PathBuf,
    pub cancel: CancellationToken,
    pub progress: Watcher,
}

impl Inputs {
    pub(super) fn report(&self, step: String) {
        (self.progress)(Progress::Step(step));
    }

    /// A new limit, which allows `verify.timeout_seconds` if that is set.
    pub(super) fn time_limit(&self) -> TimeLimit {
        let limit = TimeLimit::default();
        if let Some(seconds) = self.policy.verify.timeout_seconds {
            limit.allow(Duration::from_secs(seconds.get()));
        }
        limit
    }
}
