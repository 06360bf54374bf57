//! The branch that a merge brings in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::id::Sha;

/// The branch that a merge brings in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MergeTarget {
    /// Its name. On the command line, this can be any revision.
    pub branch: String,
    /// The merge's second parent.
    pub tip: Sha,
}
