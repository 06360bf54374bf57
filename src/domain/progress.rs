//! What a run tells whoever is watching it.

use std::sync::Arc;

use super::{finding::Finding, stage::Stage, verdict::Verdict, weave::outcome::NodeReport};

#[derive(Debug, Clone)]
pub enum Progress {
    /// Work on a stage has begun.
    Stage(Stage),
    /// What is happening now, such as "running `pytest` at base". May quote untrusted text.
    Step(String),
    /// A weave's nodes, whenever one of them changes its state.
    Nodes(Vec<NodeReport>),
    /// One pass was judged. `blocking` is what stands against it.
    Judged { verdict: Verdict, blocking: Vec<Finding> },
}

/// Receives progress, from any thread.
pub type Watcher = Arc<dyn Fn(Progress) + Send + Sync>;
