//! What the checks that need no model have shown about a change.

use crate::domain::{evidence::hold::Unrun, finding::Finding};

#[derive(Debug, Default)]
pub struct Checks {
    /// Which test commands ran, and with what result. It is empty until they have ended.
    pub tests: String,
    /// The changed lines that no test runs.
    pub unrun: Vec<Unrun>,
    pub findings: Vec<Finding>,
}
