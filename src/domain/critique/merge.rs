//! Decides from their places and titles when two reports are the same finding.

use std::collections::{BTreeSet, HashSet};

use crate::domain::{
    finding::{self, Finding},
    id::FindingId,
};

pub(super) const NEARBY_LINES: u32 = 3;

/// Merges findings that say the same thing in the same place, keeping the text of the worst one.
/// Those with different reproducers stay apart, so that each is run.
pub fn merge(mut findings: Vec<Finding>) -> Vec<Finding> {
    finding::sort(&mut findings);
    let mut merged: Vec<Finding> = Vec::new();
    for finding in findings {
        let is_same =
            |kept: &Finding| are_alike(kept, &finding) && !have_different_tests(kept, &finding);
        match merged.iter_mut().find(|kept| is_same(kept)) {
            Some(kept) => absorb(kept, finding),
            None => merged.push(finding),
        }
    }
    merged
}

/// For each finding in `fresh`, the index of the finding in `known` that it repeats. No known
/// finding is matched twice.
pub fn recognise(fresh: &[Finding], known: &[&Finding]) -> Vec<Option<usize>> {
    let mut matches = vec![None; fresh.len()];
    let mut taken = vec![false; known.len()];
    // Findings with similar titles are paired first, in case two findings share a line.
    for same in [are_alike, share_code] {
        for (finding, slot) in fresh.iter().zip(&mut matches).filter(|(_, slot)| slot.is_none()) {
            *slot = (0..known.len()).find(|&index| !taken[index] && same(known[index], finding));
            slot.iter().for_each(|&index| taken[index] = true);
        }
    }
    matches
}

/// Adds a second report of a finding to the first.
pub fn absorb(kept: &mut Finding, other: Finding) {
    let has_room = kept.reproducer.is_none() || kept.proof.is_none() && kept.trial.is_some();
    if has_room && other.reproducer.is_some() {
        kept.reproducer_is_borrowed =
            other.reproducer_is_borrowed || other.severity < kept.severity;
        (kept.reproducer, kept.trial) = (other.reproducer, None);
    }
    kept.severity = kept.severity.max(other.severity);
    kept.votes.extend(other.votes);
    kept.votes.sort();
    kept.votes.dedup();
    let same_lines =
        (kept.line, kept.end_line, kept.side) == (other.line, other.end_line, other.side);
    if same_lines && kept.suggestion.is_none() && other.suggestion.is_some() {
        (kept.suggestion, kept.suggestion_trial) = (other.suggestion, None);
    }
}

/// Whether each has a reproducer of its own.
pub fn have_different_tests(a: &Finding, b: &Finding) -> bool {
    a.reproducer.as_ref().zip(b.reproducer.as_ref()).is_some_and(|(a, b)| a.content != b.content)
}

/// Makes an id from the finding's path, lens and code. The id differs from all that are `taken`.
pub fn identify(finding: &Finding, taken: &mut HashSet<FindingId>) -> FindingId {
    let path = finding.path.as_deref().unwrap_or_default();
    let code = finding.quote.as_deref().unwrap_or(&finding.title).trim();
    let mut id = FindingId::of(&[path, &finding.lens.to_string(), code]);
    while !taken.insert(id.clone()) {
        id = FindingId::of(&[id.as_ref()]);
    }
    id
}

pub(super) fn are_alike(a: &Finding, b: &Finding) -> bool {
    let nearby = match (a.line, b.line) {
        (Some(x), Some(y)) => a.side == b.side && x.abs_diff(y) <= NEARBY_LINES,
        (x, y) => x == y,
    };
    a.path == b.path && nearby && titles_overlap(&a.title, &b.title)
}

/// Whether both point at the same lines through the same lens, whatever their words.
fn share_code(a: &Finding, b: &Finding) -> bool {
    overlap(a, b) && (a.lens == b.lens || a.votes.iter().any(|critic| b.votes.contains(critic)))
}

/// Whether some line belongs to both.
pub(super) fn overlap(a: &Finding, b: &Finding) -> bool {
    let (Some(x), Some(y)) = (a.line, b.line) else { return false };
    (&a.path, a.side) == (&b.path, b.side)
        && x <= b.end_line.unwrap_or(y)
        && y <= a.end_line.unwrap_or(x)
}

/// Whether the Jaccard index of their terms is at least a half.
fn titles_overlap(a: &str, b: &str) -> bool {
    let (a, b) = (terms(a), terms(b));
    2 * a.intersection(&b).count() >= a.union(&b).count()
}

/// Splits a text into words, or into pairs of characters in scripts that have no spaces.
pub(super) fn terms(text: &str) -> BTreeSet<String> {
    let unspaced = |c: &char| ('\u{2e80}'..='\u{d7af}').contains(c);
    let mut terms = BTreeSet::new();
    for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
        let letters: Vec<char> = word.chars().collect();
        for run in letters.chunk_by(|a, b| unspaced(a) == unspaced(b)) {
            let width = if unspaced(&run[0]) { run.len().min(2) } else { run.len() };
            terms.extend(run.windows(width).map(String::from_iter));
        }
    }
    terms
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::domain::{
        finding::{Lens, Severity},
        role::Critic,
        testing::{any_finding, seeded},
    };

    fn said(critic: Critic, line: u32, title: &str) -> Finding {
        let finding = Finding::floor("", Lens::Correctness, Severity::Medium, title);
        let finding = finding.at("a.py", Some(line)).saying(title, "");
        Finding { lens: critic.lens(), votes: vec![critic], ..finding }
    }

    #[test]
    fn only_near_duplicates_merge() {
        for (first, line, second, count) in [
            ("Off by one in paging", 13, "off-by-one in the offset", 1),
            ("Off by one in paging", 14, "Off by one in paging", 2),
            ("Off by one in paging", 10, "SQL injection in paging", 2),
            ("分页偏移量计算错误", 11, "分页偏移量计算有误", 1),
            ("分页偏移量计算错误", 11, "存在注入漏洞", 2),
        ] {
            let pair = [said(Critic::Correctness, 10, first), said(Critic::Security, line, second)];
            let merged = merge(pair.into());
            assert_eq!((merged.len(), merged[0].votes.len()), (count, 3 - count), "{second}");
        }
    }

    #[test]
    fn a_reworded_finding_is_recognised_once() {
        let known = said(Critic::Correctness, 10, "Off by one");
        let fresh = [
            said(Critic::Security, 10, "Injection"),
            said(Critic::Correctness, 10, "The first page is skipped"),
            said(Critic::Correctness, 10, "Zero is accepted"),
        ];
        assert_eq!(recognise(&fresh, &[&known]), [None, Some(0), None]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn merging_never_softens_and_is_settled_after_once(findings in vec(any_finding(), 0..12)) {
            let merged = merge(findings.clone());
            for finding in &findings {
                let stands_for = |kept: &Finding| kept.severity >= finding.severity && are_alike(kept, finding);
                prop_assert!(merged.iter().any(stands_for));
            }
            prop_assert_eq!(merge(merged.clone()), merged);
        }
    }
}
