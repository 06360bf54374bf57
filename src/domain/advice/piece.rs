//! One piece of advice, as people read it.

use serde::{Deserialize, Serialize};

use crate::domain::id::AdviceId;

/// Something that keeps going wrong in a repository's runs, and what to do about it. The texts are
/// plain sentences with `code spans`. They quote tests and people, so they must be escaped.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Advice {
    pub id: AdviceId,
    pub title: String,
    /// One line that sums up what was seen, and then a line for each time.
    pub evidence: String,
    /// What the cure would change.
    pub cure: String,
    /// The command that starts the cure, without our name. There is none if only the operator can
    /// make the change.
    pub command: Option<String>,
}
