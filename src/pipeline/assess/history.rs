//! What was known about a change before it is assessed.

use crate::{
    agent::{Intent, Note},
    domain::{
        change::{Change, Subject},
        diff::Diff,
        finding::{Closed, Dismissal, Finding, Gap, Source},
        id::Sha,
        overview::Overview,
    },
    floor::LastReview,
};

#[derive(Clone, Copy, Default)]
pub struct History<'a> {
    pub background: &'a [Note],
    /// The change's commit messages. Critics never get those of our own coder.
    pub commits: &'a str,
    /// Earlier findings, which stay open until something closes them.
    pub open: &'a [Finding],
    pub dismissed: &'a [Dismissal],
    /// Evidence that is already known to be missing.
    pub gaps: &'a [Gap],
    pub since: Option<&'a Since>,
    /// What the last review said that the change does.
    pub overview: Option<&'a Overview>,
}

/// What has changed since the commit to which the open findings' lines refer.
pub struct Since {
    pub commit: Sha,
    /// The diff from that commit to the one being assessed.
    pub diff: Diff,
    /// The author's own part of `diff`, if the critics have already read everything else.
    pub unread: Option<Diff>,
}

impl<'a> History<'a> {
    pub fn intent(self, change: &Change<'a>) -> Intent<'a> {
        let Self { background, commits, .. } = self;
        Intent { request: change.request, background, commits, targets: change.targets }
    }

    /// A candidate has none, since each of its passes must hold in full.
    pub fn last_review(self, change: &Change) -> Option<LastReview<'a>> {
        let since = self.since.filter(|_| change.subject == Subject::PullRequest)?;
        Some(LastReview { diff: &since.diff, open: self.open })
    }

    /// The floor's open findings that are not among its new `findings`. With `gaps`, the tests may
    /// not have run, so a failing test or build is not reported as cleared.
    pub fn cleared_checks(self, findings: &[Finding], gaps: &[Gap]) -> Vec<Closed> {
        let is_cleared = |earlier: &&Finding| {
            earlier.source == Source::Floor
                && findings.iter().all(|finding| finding.id != earlier.id)
                && (gaps.is_empty() || earlier.can_be_dismissed())
        };
        let reason = "The check no longer reports it.";
        let close = |finding: &Finding| Closed { finding: finding.clone(), reason: reason.into() };
        self.open.iter().filter(is_cleared).map(close).collect()
    }
}

/// Separates the findings that stay open from those that were dismissed.
///
/// Dismissals come from comments, which any writer can edit. So the current finding, and not the
/// dismissal's copy of it, decides whether it can be dismissed.
pub fn split_dismissed(
    findings: Vec<Finding>,
    dismissals: &[Dismissal],
) -> (Vec<Finding>, Vec<Dismissal>) {
    let (mut open, mut dismissed) = (Vec::new(), Vec::new());
    for finding in findings {
        let dismissal = dismissals.iter().find(|dismissal| dismissal.finding.id == finding.id);
        match dismissal.filter(|_| finding.can_be_dismissed()) {
            Some(dismissal) => dismissed.push(Dismissal { finding, ..dismissal.clone() }),
            None => open.push(finding),
        }
    }
    (open, dismissed)
}

/// The findings that a reproducer has proven, without repeats.
pub fn proven<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Finding> {
    let mut proven: Vec<Finding> = findings.filter(|it| it.proof.is_some()).cloned().collect();
    proven.sort_by(|a, b| a.id.cmp(&b.id));
    proven.dedup_by(|a, b| a.id == b.id);
    proven
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::finding::{Lens, Severity};

    fn failing_test_and_pattern_match() -> [Finding; 2] {
        [("test", Lens::DoesItRun), ("pattern", Lens::Security)]
            .map(|(rule, lens)| Finding::floor(rule, lens, Severity::High, ""))
    }

    #[test]
    fn a_failing_test_is_not_cleared_while_evidence_is_missing() {
        let open = failing_test_and_pattern_match();
        let cleared = |findings: &[Finding], gaps: &[Gap]| {
            let cleared =
                History { open: &open, ..History::default() }.cleared_checks(findings, gaps);
            Vec::from_iter(cleared.into_iter().map(|closed| closed.finding.rule))
        };
        assert_eq!(cleared(&open[1..], &[]), ["test"]);
        assert_eq!(cleared(&[], &[Gap::new("There is no sandbox.")]), ["pattern"]);
    }

    #[test]
    fn a_failing_test_cannot_be_dismissed_whatever_the_dismissal_says_about_it() {
        let findings = failing_test_and_pattern_match();
        let dismissals = findings.clone().map(|finding| Dismissal {
            finding: Finding { lens: Lens::Security, ..finding },
            by: "writer".into(),
            reason: String::new(),
        });
        let (open, dismissed) = split_dismissed(findings.to_vec(), &dismissals);
        assert_eq!((&open[..], &dismissed[..]), (&findings[..1], &dismissals[1..]));
    }
}
