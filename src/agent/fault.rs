//! The ways in which a model task can fail.

use serde::{Deserialize, Serialize};

/// Why a task has no answer. Each message is one line and contains no credential.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    #[error("the run was cancelled")]
    Cancelled,
    #[error("the run's budget of {0} is spent")]
    Budget(String),
    /// The model is down or refuses our key, or the agent cannot be started.
    #[error("{0}")]
    Unavailable(String),
    /// This task failed; another may well succeed.
    #[error("{0}")]
    Failed(String),
    #[error("no usable answer, even when asked again: {0}")]
    Unusable(String),
}

impl Fault {
    /// Whether every further task of this run would fail in the same way.
    pub fn is_lasting(&self) -> bool {
        matches!(self, Self::Cancelled | Self::Budget(_) | Self::Unavailable(_))
    }

    pub(super) fn unusable(reason: impl Into<String>) -> Self {
        Self::Unusable(reason.into())
    }
}
