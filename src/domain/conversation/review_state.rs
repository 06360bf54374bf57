//! The state of a pull request's review, which is stored in the marker of our summary comment.

use serde::{Deserialize, Serialize};

use super::marker::{MAX_INFLATED_BYTES, Marker, TriggerId};
use crate::domain::{
    ci::reported::Reported,
    credentials::scrub,
    finding::{Closed, Dismissal, Finding},
    id::{FindingId, Sha},
    overview::Overview,
    receipt::Receipt,
    verdict::Verdict,
};

/// How much of a comment's 65,536 characters the marker may use.
const MAX_MARKER_BYTES: usize = 36_000;

const REMEMBERED_CAUSES: usize = 100;
const REMEMBERED_CLOSED: usize = 500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReviewState {
    /// The commit that was reviewed last, and its merge base.
    pub head: Sha,
    pub base: Sha,
    /// The pull request's target branch at the time of the review.
    pub target: String,
    /// This is false when the review had a gap, or when its findings did not all fit in the marker.
    pub complete: bool,
    /// Whether the critics read the whole change, so that the next review can start from `head`.
    pub read: bool,
    /// Whether tests and critics were skipped because no maintainer has asked to review this fork.
    pub held: bool,
    /// The open findings, worst first.
    pub open: Vec<Finding>,
    pub dismissed: Vec<Dismissal>,
    /// Findings that were open earlier. If one comes back, it is reported as new.
    pub closed: Vec<FindingId>,
    /// The `review` commands that have already been carried out.
    pub served: Vec<TriggerId>,
    /// What the change does, for critics that will read only later work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overview: Option<Overview>,
    /// What CI had reported for `verify.checks`. It tells only whether an event brings news.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reported: Option<Reported>,
}

/// Facts about a review that its receipt does not record.
#[derive(Debug, Clone, Copy, Default)]
pub struct ReviewConditions<'a> {
    pub target: &'a str,
    pub held: bool,
    /// The command that asked for the review, if any.
    pub cause: Option<&'a TriggerId>,
}

impl Marker for ReviewState {
    const KIND: &str = "summary";
}

/// Marks a summary comment that was posted before any review had finished. It holds no state.
#[derive(Serialize, Deserialize)]
pub struct NoReviewYet;

impl Marker for NoReviewYet {
    const KIND: &str = ReviewState::KIND;
}

impl ReviewState {
    /// The state after the review in `receipt`, shrunk to fit in a marker.
    pub fn after(
        receipt: &Receipt,
        before: Option<&Self>,
        conditions: ReviewConditions<'_>,
    ) -> Self {
        let closed_before = before.iter().flat_map(|before| &before.closed);
        let closed_now = receipt.fixed.iter().map(|closed| &closed.finding.id);
        let dismissed = receipt.dismissed.iter().map(|dismissal| &dismissal.finding.id);
        let mut closed: Vec<FindingId> = Vec::new();
        for id in closed_before.chain(closed_now).chain(dismissed) {
            if !closed.contains(id) && !receipt.findings.iter().any(|open| open.id == *id) {
                closed.push(id.clone());
            }
        }
        let served = before.iter().flat_map(|before| &before.served).chain(conditions.cause);
        Self {
            head: receipt.head.clone(),
            base: receipt.base.clone(),
            target: conditions.target.to_owned(),
            complete: receipt.gaps.is_empty(),
            read: receipt.critics_complete(),
            held: conditions.held,
            open: receipt.findings.iter().map(scrubbed).collect(),
            dismissed: receipt.dismissed.iter().map(trimmed_dismissal).collect(),
            closed: newest(closed, REMEMBERED_CLOSED),
            served: newest(served.cloned().collect(), REMEMBERED_CAUSES),
            overview: receipt.overview.clone(),
            reported: receipt.evidence.reported.clone().filter(|it| it.edited.is_empty()),
        }
        .shrunk()
    }

    pub fn finding(&self, id: &FindingId) -> Option<&Finding> {
        self.open.iter().find(|finding| finding.id == *id)
    }

    /// Applies to `receipt` the dismissals that were made while its review ran, that is, since
    /// `earlier`.
    pub fn dismissing_since(&self, earlier: Option<&Self>, mut receipt: Receipt) -> Receipt {
        let is_new = |dismissal: &&Dismissal| {
            !earlier.is_some_and(|earlier| earlier.dismissed.contains(dismissal))
        };
        for dismissal in self.dismissed.iter().filter(is_new) {
            let is_it =
                |open: &mut Finding| open.id == dismissal.finding.id && open.can_be_dismissed();
            let dismissed = receipt.findings.extract_if(.., is_it);
            receipt
                .dismissed
                .extend(dismissed.map(|finding| Dismissal { finding, ..dismissal.clone() }));
        }
        receipt.conclude()
    }

    /// Closes the unproven findings that a full review did not report again. If the critics did not
    /// read the whole change, those findings stay open.
    pub fn settled_by_full_review(&self, mut receipt: Receipt) -> Receipt {
        for opinion in self.open.iter().filter(|open| !open.is_proven()) {
            let dismissed = receipt.dismissed.iter().map(|dismissal| &dismissal.finding);
            if receipt.findings.iter().chain(dismissed).any(|known| known.id == opinion.id) {
                continue;
            }
            if receipt.critics_complete() {
                let reason = "a full review did not find it again".to_owned();
                receipt.fixed.push(Closed { finding: opinion.clone(), reason });
            } else {
                receipt.findings.push(opinion.clone());
            }
        }
        receipt.conclude()
    }

    /// The verdict to show in a reply. It must never set the check, because anyone with write
    /// permission may have edited the marker.
    pub fn verdict(&self) -> Verdict {
        match Verdict::of(&self.open, &[]) {
            Verdict::Clean if !self.complete => Verdict::Incomplete,
            verdict => verdict,
        }
    }

    /// Drops the least useful details first, until the marker fits.
    fn shrunk(mut self) -> Self {
        let reductions: [fn(&mut Finding); 3] = [
            |finding| {
                finding.output = None;
                (finding.suggestion, finding.suggestion_trial) = (None, None);
                finding.duplicates.iter_mut().for_each(|duplicate| duplicate.body.clear());
            },
            |finding| finding.body = finding.body.chars().take(200).collect(),
            |finding| {
                finding.reproducer = None;
                finding.trial = None;
                finding.duplicates.clear();
            },
        ];
        for reduce in reductions {
            if !self.fits() {
                self.open.iter_mut().for_each(reduce);
            }
        }
        while !self.fits() && self.open.len() + self.dismissed.len() > 0 {
            (self.complete, self.read) = (false, false);
            if self.open.len() >= self.dismissed.len() {
                self.open.truncate(self.open.len() * 3 / 4);
            } else {
                self.dismissed.truncate(self.dismissed.len() * 3 / 4);
            }
        }
        self
    }

    fn fits(&self) -> bool {
        let readable = serde_json::to_vec(self).is_ok_and(|json| json.len() <= MAX_INFLATED_BYTES);
        readable && self.line().len() <= MAX_MARKER_BYTES
    }
}

/// Removes credentials from a finding. Later scrubbing cannot see into a compressed marker.
fn scrubbed(finding: &Finding) -> Finding {
    let mut finding = finding.clone();
    for text in finding.texts_mut() {
        *text = scrub(text);
    }
    finding
}

/// Keeps only the reason for a dismissal, and what is needed to find its code again.
fn trimmed_dismissal(dismissal: &Dismissal) -> Dismissal {
    let mut finding = Finding {
        body: String::new(),
        suggestion: None,
        output: None,
        reproducer: None,
        trial: None,
        intent: None,
        suggestion_trial: None,
        ..scrubbed(&dismissal.finding)
    };
    for duplicate in &mut finding.duplicates {
        (duplicate.body, duplicate.reproducer) = (String::new(), None);
    }
    let reason = scrub(&dismissal.reason).chars().take(300).collect();
    Dismissal { finding, by: dismissal.by.clone(), reason }
}

fn newest<T>(mut items: Vec<T>, count: usize) -> Vec<T> {
    items.split_off(items.len().saturating_sub(count))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        finding::{Lens, Severity},
        id::digest,
        receipt::RunKind,
        testing::receipt,
    };

    /// With a body that does not compress.
    fn finding(number: usize) -> Finding {
        let subject = number.to_string();
        let body: String = (0..20).map(|part| digest(&[&subject, &part.to_string()])).collect();
        Finding::floor("rule", Lens::Security, Severity::High, &subject).saying("title", body)
    }

    fn standing_with(count: usize) -> ReviewState {
        let findings = (0..count).map(finding).collect();
        ReviewState::after(
            &Receipt { findings, ..receipt(RunKind::Review) },
            None,
            Default::default(),
        )
    }

    #[test]
    fn detail_goes_before_findings_do_and_losing_one_is_recorded() {
        let [few, many, too_many] = [5, 100, 600].map(standing_with);
        assert_eq!(few.open[0], finding(0));
        assert!(many.complete && many.open.len() == 100);
        assert!(!too_many.complete && too_many.open[0].id == finding(0).id);
        for review_state in [few, many, too_many] {
            assert!(review_state.line().len() <= MAX_MARKER_BYTES);
            assert_eq!(ReviewState::read(&review_state.line()), Some(review_state));
        }
    }

    #[test]
    fn a_finding_is_closed_until_it_comes_back() {
        let fixed = vec![Closed { finding: finding(0), reason: "gone".into() }];
        let fixing = Receipt { fixed, ..receipt(RunKind::Review) };
        let second = ReviewState::after(&fixing, Some(&standing_with(1)), Default::default());
        assert_eq!(second.closed, [finding(0).id]);

        let breaking = Receipt { findings: vec![finding(0)], ..receipt(RunKind::Review) };
        assert_eq!(ReviewState::after(&breaking, Some(&second), Default::default()).closed, []);
    }

    #[test]
    fn a_credential_never_enters_the_marker() {
        let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
        let leaky = Finding { quote: Some(format!("key = '{token}'")), ..finding(0) };
        let receipt = Receipt { findings: vec![leaky], ..receipt(RunKind::Review) };
        assert!(
            !format!("{:?}", ReviewState::after(&receipt, None, Default::default()))
                .contains(&token)
        );
    }
}
