//! What became of each node, and what that means for the whole.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::plan::Node;
use crate::domain::{
    evidence::{Evidence, Results},
    finding::{Finding, Gap, Lens, Severity},
    id::Sha,
    text::some_of,
    verdict::Status,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NodeReport {
    #[serde(flatten)]
    pub node: Node,
    pub state: State,
    /// The verdict on the node's last attempt, without the other nodes.
    pub status: Option<Status>,
    pub attempts: u32,
    /// The number of refine passes in the node's last attempt.
    pub passes: u32,
    /// Its commit in the proposal.
    pub commit: Option<Sha>,
    /// Why its last attempt failed.
    pub diagnosis: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Waiting,
    Running,
    Verified,
    /// Every attempt at the node failed.
    Blocked,
    /// A node that it depends on is blocked.
    Skipped,
}

impl NodeReport {
    pub fn waiting(node: &Node) -> Self {
        let (node, state) = (node.clone(), State::Waiting);
        Self { node, state, status: None, attempts: 0, passes: 0, commit: None, diagnosis: None }
    }
}

/// The AGGREGATE stage. It returns a gap for each node that was not verified and each criterion
/// that no verified node covers, so that the whole cannot be VERIFIED.
pub fn aggregate(nodes: &[NodeReport], criteria: &[String]) -> Vec<Gap> {
    let (verified, unresolved): (Vec<_>, Vec<_>) =
        nodes.iter().partition(|report| report.state == State::Verified);
    let (blocked, unstarted): (Vec<_>, Vec<_>) =
        unresolved.into_iter().partition(|report| report.state == State::Blocked);

    let mut gaps = Vec::new();
    for NodeReport { node, attempts, diagnosis, .. } in blocked {
        let why = diagnosis.as_deref().unwrap_or_default();
        gaps.push(Gap(format!(
            "The part `{}` is blocked after {attempts} attempts, so its work was left out: {why}",
            node.id
        )));
    }
    if !unstarted.is_empty() {
        let ids: Vec<_> = unstarted.iter().map(|report| &report.node.id).collect();
        gaps.push(Gap(format!(
            "These parts were not started, so their work is missing: {}.",
            some_of(&ids)
        )));
    }
    for (index, criterion) in criteria.iter().enumerate().filter(|_| !nodes.is_empty()) {
        if !verified.iter().any(|report| report.node.criteria.contains(&index)) {
            let first_line = criterion.lines().next().unwrap_or_default();
            gaps.push(Gap(format!("No verified part covers the criterion: {first_line}")));
        }
    }
    gaps
}

/// Returns a finding for each test that passes in a node alone and fails with the nodes combined.
pub fn combination_failures(alone: &[(&str, &Evidence)], combined: &Evidence) -> Vec<Finding> {
    let alone: Vec<(&str, Results)> =
        alone.iter().map(|(id, evidence)| (*id, evidence.results())).collect();
    let everyone: Vec<_> = alone.iter().map(|(id, _)| *id).collect();
    let results = combined.results();
    let clashes = results.failures().filter_map(|test| {
        let green = alone.iter().filter(|(_, results)| results.passed(&test.id));
        let green: Vec<_> = green.map(|(id, _)| *id).collect();
        let finding =
            Finding::floor("combined-tree", Lens::DoesItRun, Severity::High, &test.id.to_string());
        let finding = finding.saying(
            format!("`{}` fails only when {} are combined", test.id, some_of(&everyone)),
            format!(
                "It passes in {} alone, so the parts disagree with each other.",
                some_of(&green)
            ),
        );
        let (path, output) = (test.file.clone(), test.message.clone());
        (!green.is_empty()).then_some(Finding { path, line: test.line, output, ..finding })
    });
    clashes.collect()
}

/// The finding for a file that two nodes changed, neither starting from the other's result.
pub fn collision(path: &str, [first, second]: [&str; 2]) -> Finding {
    let finding = Finding::floor("node-overlap", Lens::Correctness, Severity::High, path);
    let body = "Only the later one's version is kept. Split the request another way, or use \
                `atlas`, which does not split it.";
    finding.at(path, None).saying(format!("`{first}` and `{second}` both changed this file"), body)
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Verified => "verified",
            Self::Blocked => "blocked",
            Self::Skipped => "skipped",
        })
    }
}
