//! What a run tells whoever is watching it.

use std::sync::Arc;

use super::{
    finding::Finding, stage::Stage, suite::TestResult, verdict::Verdict, weave::outcome::NodeReport,
};

#[derive(Debug, Clone)]
pub enum Progress {
    /// Work on a stage has begun.
    Stage(Stage),
    /// What is happening now, such as "running `pytest` at base". It may quote untrusted text.
    Step(String),
    /// The state of all the nodes of a weave. This is sent whenever one of them changes.
    Nodes(Vec<NodeReport>),
    /// These tests failed twice with the change under review, and did not fail without it. This is
    /// sent at most once, ahead of the verdict, and has no part in it.
    TestsFail(Vec<TestResult>),
    /// One pass was judged, with these blocking findings.
    Judged { verdict: Verdict, blocking: Vec<Finding> },
}

/// Receives progress, from any thread.
pub type Watcher = Arc<dyn Fn(Progress) + Send + Sync>;
