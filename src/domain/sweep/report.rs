//! What a receipt records about a sweep.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::risk::Risk;
use crate::domain::id::{FindingId, Sha};

/// What a sweep read. The receipt's `unread` and `skipped` name what it did not.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SweepReport {
    /// The paths that were asked for. With none, the whole repository is meant.
    pub paths: Vec<String>,
    /// How many source files there are to read in those paths.
    pub files: usize,
    /// The files that this sweep read, in order.
    pub read: Vec<ReadFile>,
    /// How many files an earlier sweep has read, and have not changed since.
    pub read_before: usize,
    pub waves: usize,
    /// The findings that this sweep made.
    pub new: Vec<FindingId>,
    /// The findings of earlier sweeps that are still open.
    pub kept: Vec<FindingId>,
    /// How many of the critics' claims had no reproducer that loads and fails every time.
    pub unproven: usize,
    /// How many claims could not be tested, or got no answer from the verifier. They are a gap.
    pub undecided: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReadFile {
    pub path: String,
    /// The version that was read, as git names its content.
    pub blob: Sha,
    pub risk: Risk,
}
