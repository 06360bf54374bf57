//! Scores a model's reviews against labelled cases, by file and line alone.

use std::ops::Add;

use serde::{Deserialize, Serialize};

use super::{
    finding::{Finding, Severity, Source},
    receipt::Receipt,
    replay::Commit,
};

/// The format version of both the cases and the results.
pub const SCHEMA: u32 = 1;

/// The labels of a case that was built from a repository's history.
pub const FROM_HISTORY: &str = "labelled by history";

/// How many lines outside an expected range a finding may point.
const SLACK: u32 = 2;

/// One labelled change. If no fault is expected, the change is a clean one.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub schema: u32,
    /// Who decided what is expected, such as "model-labelled".
    pub labels: String,
    pub title: String,
    #[serde(default)]
    pub description: String,
    /// The files of the base that the change deletes.
    #[serde(default)]
    pub removed: Vec<String>,
    #[serde(default)]
    pub expected: Vec<Expected>,
}

/// A fault that a review should report.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    pub path: String,
    /// The first and the last line, in the changed file.
    pub lines: [u32; 2],
    pub why: String,
    /// Other places at which a finding may point at the same fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Place>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Place {
    pub path: String,
    pub lines: [u32; 2],
}

/// Counts for one case, or summed over several.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Score {
    pub expected: usize,
    /// Expected faults that some finding points at.
    pub found: usize,
    /// The critics' open findings, except for LOW ones.
    pub reported: usize,
    /// Reported findings that point at an expected fault.
    pub correct: usize,
    /// Reported findings that came with a failing test.
    pub reproduced: usize,
    /// Cases that expect no fault.
    pub clean: usize,
    /// Reported findings in those cases.
    pub false_findings: usize,
    /// Reviews that had a gap. The faults that they missed still count as missed.
    pub incomplete: usize,
    pub tokens: u64,
    /// Runs of an outside agent that did not report their tokens.
    pub unknown_calls: u64,
    pub dollars: f64,
    pub seconds: f64,
}

impl Case {
    /// The case for a commit of a repository's history, under the commit's own message.
    pub fn from_history(commit: &Commit, removed: Vec<String>, expected: Vec<Expected>) -> Self {
        let (title, description) = (commit.subject().to_owned(), commit.body().to_owned());
        let labels = FROM_HISTORY.to_owned();
        Self { schema: SCHEMA, labels, title, description, removed, expected }
    }

    pub fn score(&self, receipt: &Receipt) -> Score {
        // Only critics' findings count, as the floor is the same for every model. LOW findings do
        // not count, as comments fold them away.
        let counts =
            |found: &&Finding| found.source == Source::Critic && found.severity > Severity::Low;
        let reported = Vec::from_iter(receipt.findings.iter().filter(counts));
        let is_found =
            |fault: &&Expected| reported.iter().any(|finding| fault.is_named_by(finding));
        let is_correct =
            |finding: &&&Finding| self.expected.iter().any(|fault| fault.is_named_by(finding));
        Score {
            expected: self.expected.len(),
            found: self.expected.iter().filter(is_found).count(),
            reported: reported.len(),
            correct: reported.iter().filter(is_correct).count(),
            reproduced: reported.iter().filter(|finding| finding.proof.is_some()).count(),
            clean: usize::from(self.expected.is_empty()),
            false_findings: if self.expected.is_empty() { reported.len() } else { 0 },
            incomplete: usize::from(!receipt.gaps.is_empty()),
            tokens: receipt.spend.tokens(),
            unknown_calls: receipt.spend.unknown_calls,
            dollars: receipt.spend.dollars,
            seconds: receipt.finished.duration_since(receipt.started).as_secs_f64(),
        }
    }
}

impl Expected {
    /// The fault at these places, if there are any. It says nothing about how it was fixed.
    pub fn from_history(places: Vec<Place>) -> Option<Self> {
        let mut places = places.into_iter();
        let Place { path, lines } = places.next()?;
        let why = "A later test passes before this change, and fails with it.".to_owned();
        Some(Self { path, lines, why, also: places.collect() })
    }

    /// The path and the lines of each place at which the fault is.
    pub fn places(&self) -> impl Iterator<Item = (&String, [u32; 2])> {
        let others = self.also.iter().map(|place| (&place.path, place.lines));
        [(&self.path, self.lines)].into_iter().chain(others)
    }

    /// Whether `finding` points at this fault. Its first or last line must be near, so that a range
    /// over the whole file does not count.
    fn is_named_by(&self, finding: &Finding) -> bool {
        self.places().any(|(path, [first, last])| {
            let near = first.saturating_sub(SLACK)..=last.saturating_add(SLACK);
            finding.path.as_ref() == Some(path)
                && [finding.line, finding.end_line].iter().flatten().any(|line| near.contains(line))
        })
    }
}

impl Score {
    pub fn precision(&self) -> Option<f64> {
        share(self.correct, self.reported)
    }

    pub fn recall(&self) -> Option<f64> {
        share(self.found, self.expected)
    }

    pub fn share_reproduced(&self) -> Option<f64> {
        share(self.reproduced, self.reported)
    }
}

/// Returns `None` when `whole` is 0, since the share is then undefined.
fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

impl Add for Score {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            expected: self.expected + other.expected,
            found: self.found + other.found,
            reported: self.reported + other.reported,
            correct: self.correct + other.correct,
            reproduced: self.reproduced + other.reproduced,
            clean: self.clean + other.clean,
            false_findings: self.false_findings + other.false_findings,
            incomplete: self.incomplete + other.incomplete,
            tokens: self.tokens.saturating_add(other.tokens),
            unknown_calls: self.unknown_calls + other.unknown_calls,
            dollars: self.dollars + other.dollars,
            seconds: self.seconds + other.seconds,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::domain::{
        finding::Lens,
        receipt::RunKind,
        testing::{any_finding, receipt, seeded},
    };

    fn score(findings: Vec<Finding>) -> Score {
        let case = "schema = 1\nlabels = 'model-labelled'\ntitle = ''\n\
                    expected = [{ path = 'a', lines = [10, 12], why = '', also = [\
                    { path = 'c', lines = [3, 3] }] }]";
        let case: Case = toml::from_str(case).unwrap();
        case.score(&Receipt { findings, ..receipt(RunKind::Review) })
    }

    fn critic(path: &str, line: u32, end_line: Option<u32>) -> Finding {
        let finding = Finding::floor("correctness", Lens::Correctness, Severity::High, "");
        Finding { source: Source::Critic, end_line, ..finding.at(path, Some(line)) }
    }

    #[test]
    fn a_finding_counts_only_near_the_fault() {
        for (path, line, end_line, found) in [
            ("a", 8, None, 1),
            ("a", 14, None, 1),
            ("a", 2, Some(10), 1),
            ("a", 7, None, 0),
            ("a", 15, None, 0),
            ("a", 1, Some(500), 0),
            ("b", 11, None, 0),
            ("c", 3, None, 1),
            ("c", 11, None, 0),
        ] {
            assert_eq!(score(vec![critic(path, line, end_line)]).found, found, "{path}:{line}");
        }
    }

    #[test]
    fn the_floor_and_low_findings_are_not_the_models_score() {
        let low = Finding { severity: Severity::Low, ..critic("a", 11, None) };
        let floor = Finding { source: Source::Floor, ..critic("a", 11, None) };
        let score = score(vec![low, floor]);
        assert_eq!((score.precision(), score.recall()), (None, Some(0.0)));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn shares_are_shares_in_any_order(findings in vec(any_finding(), 0..8)) {
            let forwards = score(findings.clone());
            prop_assert_eq!(forwards, score(findings.into_iter().rev().collect()));
            let shares = [forwards.precision(), forwards.recall(), forwards.share_reproduced()];
            prop_assert!(shares.iter().flatten().all(|share| (0.0..=1.0).contains(share)));
        }
    }
}
