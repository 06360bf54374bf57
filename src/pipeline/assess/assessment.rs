//! The values from which a receipt is assembled: the coders' work, and the assessment of it.
//!
//! Ledgers store these values. Their fields have the names and meanings of the [`Receipt`]'s
//! fields, so they can also be read from the first release's ledgers, which hold whole receipts.
//!
//! [`Receipt`]: crate::domain::receipt::Receipt

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{
    domain::{
        diff::Stats,
        evidence::Evidence,
        finding::{self, Closed, Dismissal, Finding, Gap},
        id::Sha,
        overview::Overview,
        receipt::{Confinement, Skipped},
        verdict::Verdict,
        weave::outcome::NodeReport,
    },
    floor::Examination,
};

/// What our coders produced. It is empty for a review.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Work {
    pub candidate: Option<Sha>,
    pub summary: Option<String>,
    pub unfinished: Option<Gap>,
    pub nodes: Vec<NodeReport>,
}

/// What the floor, the critics and the proof showed about one commit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Assessment {
    /// The findings that stand, worst first.
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
    pub refuted: Vec<Closed>,
    pub fixed: Vec<Closed>,
    pub dismissed: Vec<Dismissal>,
    pub dropped: usize,
    pub left_out: Vec<String>,
    pub skipped: Vec<Skipped>,
    pub unread: Vec<String>,
    pub since: Option<Sha>,
    pub overview: Option<Overview>,
    pub assumptions: Vec<String>,
    pub stats: Stats,
    pub evidence: Evidence,
    pub models: Vec<String>,
    pub sandbox: Option<Confinement>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct AssessedWork {
    #[serde(flatten)]
    pub work: Work,
    #[serde(flatten)]
    pub assessment: Assessment,
}

impl Work {
    /// The commit to assess. That is `start` if the coders changed nothing.
    pub fn commit<'a>(&'a self, start: &'a Sha) -> &'a Sha {
        self.candidate.as_ref().unwrap_or(start)
    }
}

impl Assessment {
    /// Takes the place of an assessment that was never made, for the reasons in `gaps`.
    pub fn missing(gaps: Vec<Gap>) -> Self {
        Examination { gaps, ..Examination::default() }.into()
    }

    pub fn with_findings(mut self, findings: impl IntoIterator<Item = Finding>) -> Self {
        self.findings.extend(findings);
        finding::sort(&mut self.findings);
        self
    }

    /// Adds gaps and removes repeats, since one cause, such as no sandbox, can stop several stages.
    pub fn with_gaps(mut self, gaps: &[Gap]) -> Self {
        let mut seen = BTreeSet::new();
        self.gaps.extend_from_slice(gaps);
        self.gaps.retain(|gap| seen.insert(gap.clone()));
        self
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.findings, &self.gaps)
    }

    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.blocks())
    }
}

/// An assessment by the floor alone.
impl From<Examination> for Assessment {
    fn from(mut floor: Examination) -> Self {
        finding::sort(&mut floor.findings);
        Self {
            findings: floor.findings,
            gaps: floor.gaps,
            left_out: floor.left_out,
            assumptions: floor.assumptions,
            evidence: floor.evidence,
            refuted: Vec::new(),
            fixed: Vec::new(),
            dismissed: Vec::new(),
            dropped: 0,
            skipped: Vec::new(),
            unread: Vec::new(),
            since: None,
            overview: None,
            stats: Stats::default(),
            models: Vec::new(),
            sandbox: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::domain::receipt::Receipt;

    #[test]
    fn a_receipt_in_an_old_ledger_reads_as_assessed_work_with_the_same_values() {
        let stored = include_str!("../../../tests/integration/cli/receipts/many_failures.json");
        let stored: Value = serde_json::from_str(stored).unwrap();
        let receipt = serde_json::to_value(Receipt::deserialize(&stored).unwrap()).unwrap();
        let assessed = serde_json::to_value(AssessedWork::deserialize(&stored).unwrap()).unwrap();
        for (field, value) in assessed.as_object().unwrap() {
            assert_eq!(receipt.get(field), Some(value), "{field}");
        }
    }
}
