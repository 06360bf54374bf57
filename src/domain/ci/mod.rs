//! What a repository's own CI says about a commit.

pub mod reported;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A check run or a commit status, other than ours.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CiCheck {
    pub name: String,
    pub state: CiState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CiState {
    Pending,
    Passed,
    Failed,
    /// It was skipped, or ended as neutral.
    Skipped,
    /// It was cancelled, or could not start.
    Interrupted,
}
