//! The record of everything that a verdict rests on.

use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ci::reported::Reported,
    diff::Stats,
    evidence::Evidence,
    finding::{Closed, Dismissal, Finding, Gap, Severity},
    id::{RunId, Sha},
    overview::Overview,
    policy::Policy,
    request::Request,
    spend::Spend,
    triage::Triage,
    verdict::{Status, Verdict},
    weave::outcome::NodeReport,
};

/// The version of the receipt's format.
pub const SCHEMA: u32 = 1;

/// The result of one run, with its evidence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub schema: u32,
    pub run: RunId,
    pub kind: RunKind,
    pub status: Status,
    /// What the change started from: the merge base for a review, else the same as `head`.
    pub base: Sha,
    /// The branch's commit when the run began.
    pub head: Sha,
    /// The commit that our coder wrote, if it changed anything.
    pub candidate: Option<Sha>,
    /// Refine passes made, after the first attempt.
    pub passes: u32,
    /// The parts of a weave. Empty when one coder did it all.
    pub nodes: Vec<NodeReport>,
    pub gaps: Vec<Gap>,
    /// The findings that stand, worst first.
    pub findings: Vec<Finding>,
    /// Critics' findings that a reproducer or the verifier disproved.
    pub refuted: Vec<Closed>,
    /// Findings of the earlier review that this one closes.
    pub fixed: Vec<Closed>,
    pub dismissed: Vec<Dismissal>,
    /// How many of the critics' findings were about files that do not exist, or that a sweep does
    /// not cover.
    pub dropped: usize,
    /// What the settings leave off. It is no gap, and the verdict line names it.
    pub left_out: Vec<String>,
    /// Changed files that critics were not meant to read.
    pub skipped: Vec<Skipped>,
    /// Changed files that some critic was meant to read, and did not. Each is under a gap.
    pub unread: Vec<String>,
    /// The commit since which critics read the change, when not all of it was new to them.
    pub since: Option<Sha>,
    pub request: Request,
    /// The findings that the run was asked to fix.
    pub targets: Vec<Finding>,
    /// What was filled in where the request was silent.
    pub assumptions: Vec<String>,
    /// The coder's own account of its change. Not evidence.
    pub summary: Option<String>,
    /// What a reviewed change does, in a critic's words. Not evidence.
    pub overview: Option<Overview>,
    /// The one of `gaps` that says why the coder stopped short. It outlasts a replay.
    pub unfinished: Option<Gap>,
    pub stats: Stats,
    pub triage: Triage,
    pub evidence: Evidence,
    pub policy: Policy,
    /// The commit that settings and instructions were read from.
    pub policy_commit: Sha,
    /// What confined the repository's code. Null when nothing could, and so none was run.
    pub sandbox: Option<Confinement>,
    pub models: Vec<String>,
    /// The folder of each of the repository's own skills, and whether the coder was given it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub skills: BTreeMap<String, bool>,
    pub spend: Spend,
    #[schemars(with = "String")]
    pub started: Timestamp,
    #[schemars(with = "String")]
    pub finished: Timestamp,
    /// The version of atlasbot that wrote this.
    pub version: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunKind {
    Review,
    Atlas,
    Weave,
    Sweep,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Confinement {
    Bubblewrap,
    Landlock,
    /// The operator chose to run repository code unconfined.
    None,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    pub path: String,
    pub reason: SkipReason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    LockFile,
    Vendored,
    Generated,
    /// Matched by `review.ignore`.
    Ignored,
    Binary,
    /// Data of which the critics read a sample at most.
    Data,
    /// One of many files that moved together, unchanged.
    Moved,
}

impl Receipt {
    /// Sorts the findings and updates the status, after a finding was added or dismissed.
    pub fn conclude(mut self) -> Self {
        super::finding::sort(&mut self.findings);
        self.status = self.verdict().status();
        self
    }

    /// Puts what CI has `reported` in place of what it had reported before.
    pub fn with_reported(mut self, reported: Reported) -> Self {
        let (findings, gaps) = reported.judge();
        let earlier = self.evidence.reported.replace(reported);
        let (old_findings, old_gaps) = earlier.as_ref().map(Reported::judge).unwrap_or_default();
        self.findings.retain(|finding| old_findings.iter().all(|old| old.id != finding.id));
        self.gaps.retain(|gap| !old_gaps.contains(gap));
        self.findings.extend(findings);
        self.gaps.extend(gaps);
        self.conclude()
    }

    /// Whether a result of CI is still to come, and nothing has settled the verdict without it.
    pub fn waits_for_ci(&self) -> bool {
        self.evidence.reported.as_ref().is_some_and(Reported::is_waiting)
            && self.verdict() != Verdict::Blocked
    }

    /// Computes the verdict from the findings and gaps, whatever `status` says.
    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.findings, &self.gaps)
    }

    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.blocks())
    }

    /// Whether every critic read all that it was meant to, so that no line need be read again.
    pub fn critics_complete(&self) -> bool {
        !self.models.is_empty() && self.unread.is_empty()
    }

    /// A finding for each stretch of changed lines that no test runs, however `findings` groups them.
    pub fn untested_lines(&self) -> Vec<Finding> {
        let stretches = self.evidence.hold.iter().flat_map(|hold| &hold.unrun);
        let is_open = |finding: &Finding| {
            self.findings
                .iter()
                .any(|open| (&open.rule, &open.path) == (&finding.rule, &finding.path))
        };
        stretches.map(|stretch| stretch.finding(Severity::Low)).filter(is_open).collect()
    }

    /// The commit that was judged.
    pub fn examined(&self) -> &Sha {
        self.candidate.as_ref().unwrap_or(&self.head)
    }
}

impl fmt::Display for RunKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Review => "review",
            Self::Atlas => "atlas",
            Self::Weave => "weave",
            Self::Sweep => "sweep",
        })
    }
}

impl fmt::Display for Confinement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Landlock => "Landlock",
            Self::None => "none",
        })
    }
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::LockFile => "lock file",
            Self::Vendored => "vendored",
            Self::Generated => "generated",
            Self::Ignored => "in review.ignore",
            Self::Binary => "binary",
            Self::Data => "data, read as a sample at most",
            Self::Moved => "moved unchanged",
        })
    }
}
