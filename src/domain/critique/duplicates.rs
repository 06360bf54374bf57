//! Decides whether two findings on one line are about one fault, and makes them one.
//!
//! This comes after each has been tested on its own, so that one cannot refute or shield the other.

use std::{collections::BTreeSet, mem, sync::LazyLock};

use regex::RegexSet;

use super::merge::{self, NEARBY_LINES};
use crate::domain::{
    evidence::cause::root_error,
    finding::{Duplicate, Finding},
    reproduction::{Observed, Shows},
    text::shortened,
};

const MAX_DUPLICATES: usize = 3;

/// How much of a finding's body is compared.
const COMPARED_CHARACTERS: usize = 600;

/// Kinds of fault that are not mistaken for a wrong result, or for each other. Each has the words
/// that name it, and those with which a report may describe it instead.
const KINDS: [(&str, &str); 7] = [
    (
        r"inject|\bxss\b|traversal|\bssrf\b|escap(e|ing)|saniti[sz]|parameteri[sz]|unquoted",
        r"concatenat|interpolat|untrusted|attacker|apostrophe|user.(input|supplied|controlled)",
    ),
    (r"secret|password|credential|api key", r"\btokens?\b|private key"),
    (r"\brace\b|deadlock|thread.safe|concurren", r"\block|\batomic|\bthreads\b"),
    (r"quadratic|\bslow|performance|\bn\+1\b", r"\bo\(n|inefficien"),
    (
        r"(never|not) (closed|released|freed)|(handle|descriptor|memory|resource) leak",
        r"\bleak|unclosed|(left|stays|remains) open",
    ),
    (r"(by|of) (zero|0)\b.*divi|divi[a-z]+.by.(zero|0)\b|zerodivision", r"crash|panic|\bempty\b"),
    (r"magic (number|constant|value)|\bnaming|renam|readab|docstring|unused|dead code", "unclear"),
];

static NAMED: LazyLock<RegexSet> =
    LazyLock::new(|| set_of(KINDS.map(|(names, _)| format!("(?i){names}"))));

static MENTIONED: LazyLock<RegexSet> =
    LazyLock::new(|| set_of(KINDS.map(|(names, signs)| format!("(?i){names}|{signs}"))));

fn set_of(patterns: impl IntoIterator<Item = String>) -> RegexSet {
    RegexSet::new(patterns).expect("valid patterns")
}

/// Whether nothing that the two findings hold tells their faults apart. `said_together` means that
/// both come from this review, where a critic that reports two things means two things.
pub fn seem_one(a: &Finding, b: &Finding, said_together: bool) -> bool {
    if !share_a_line(a, b) {
        return merge::are_alike(a, b) && !fail_differently(a, b);
    }
    let have_tests = a.reproducer.is_some() && b.reproducer.is_some();
    let same_suggestion = a.suggestion.is_some() && a.suggestion == b.suggestion;
    if same_suggestion || have_tests && !merge::have_different_tests(a, b) {
        return true;
    }
    let same_critic = said_together && a.votes.iter().any(|critic| b.votes.contains(critic));
    !fail_differently(a, b)
        && (merge::are_alike(a, b) || !differ_in_kind(a, b) && (!same_critic || share_words(a, b)))
}

/// Makes `other` part of `kept`. The result has the id of `kept`, the stronger proof with the words
/// that go with it, and the higher severity.
pub fn unite(kept: &mut Finding, mut other: Finding) {
    if strength(&other) > strength(kept) {
        mem::swap(kept, &mut other);
        mem::swap(&mut kept.id, &mut other.id);
    }
    let adds_proof = other.proof.is_some() && merge::have_different_tests(kept, &other);
    let reproducer = other.reproducer.take().filter(|_| adds_proof);
    let duplicate = Duplicate { title: other.title.clone(), body: other.body.clone(), reproducer };
    for duplicate in [duplicate].into_iter().chain(mem::take(&mut other.duplicates)) {
        let is_known = kept.title == duplicate.title
            || kept.duplicates.iter().any(|known| known.title == duplicate.title);
        if duplicate.reproducer.is_some() || !is_known {
            kept.duplicates.retain(|known| *known != duplicate);
            kept.duplicates.push(duplicate);
        }
    }
    kept.duplicates.sort_by_key(|duplicate| duplicate.reproducer.is_none());
    kept.duplicates.truncate(MAX_DUPLICATES);
    merge::absorb(kept, other);
}

/// Puts a duplicate that has a reproducer in the place of the finding's own report, whose reproducer
/// now passes. Returns whether there was one.
pub fn promote(finding: &mut Finding) -> bool {
    let Some(index) = finding.duplicates.iter().position(|it| it.reproducer.is_some()) else {
        return false;
    };
    let Duplicate { title, body, reproducer } = finding.duplicates.remove(index);
    (finding.title, finding.body, finding.reproducer) = (title, body, reproducer);
    (finding.trial, finding.intent) = (None, None);
    (finding.suggestion, finding.suggestion_trial) = (None, None);
    true
}

fn strength(finding: &Finding) -> impl Ord + use<> {
    (finding.proof.is_some(), finding.shows == Some(Shows::Regression), !finding.is_intended())
}

fn share_a_line(a: &Finding, b: &Finding) -> bool {
    merge::overlap(a, b) && a.line.zip(b.line).is_some_and(|(x, y)| x.abs_diff(y) <= NEARBY_LINES)
}

/// Whether one's title names a kind of fault that the other never mentions.
fn differ_in_kind(a: &Finding, b: &Finding) -> bool {
    [(a, b), (b, a)].into_iter().any(|(one, other)| {
        let (named, mentioned) = (NAMED.matches(&one.title), MENTIONED.matches(&words_of(other)));
        named.matched_any() && !named.iter().any(|kind| mentioned.matched(kind))
    })
}

/// Whether both were reproduced, and their tests end in different errors. Any failed assertion
/// counts as the same one.
fn fail_differently(a: &Finding, b: &Finding) -> bool {
    let error = |finding: &Finding| {
        let Observed::Fails(message) = finding.proof.and(finding.trial.as_ref())?.after() else {
            return None;
        };
        let line = root_error(message);
        let name = line.split([':', ' ']).next().unwrap_or_default();
        let is_raised = ["Error", "Exception"].iter().any(|end| name.ends_with(end));
        Some((is_raised && !name.contains("Assertion")).then(|| name.to_owned()))
    };
    error(a).zip(error(b)).is_some_and(|(one, other)| one != other)
}

/// Whether a quarter of their longer words are common to both.
fn share_words(a: &Finding, b: &Finding) -> bool {
    let [a, b] = [a, b].map(|finding| {
        BTreeSet::from_iter(merge::terms(&words_of(finding)).into_iter().filter(|it| it.len() > 3))
    });
    4 * a.intersection(&b).count() >= a.union(&b).count()
}

fn words_of(finding: &Finding) -> String {
    format!("{}\n{}", finding.title, shortened(&finding.body, COMPARED_CHARACTERS))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::{
        finding::{Lens, Severity, Source},
        role::Critic::{self, *},
        testing::{any_finding, reproduced, seeded},
    };

    fn said(critic: Critic, line: u32, title: &str, body: &str) -> Finding {
        let finding = Finding::floor("", Lens::Correctness, Severity::High, title);
        let finding = finding.at("a.py", Some(line)).saying(title, body);
        Finding { source: Source::Critic, votes: vec![critic], ..finding }
    }

    fn skipped_page() -> Finding {
        said(Correctness, 2, "The first page is skipped", "Page 1 starts at row 10, not row 0.")
    }

    #[test]
    fn findings_on_one_line_are_one_unless_something_tells_them_apart() {
        for (critic, line, title, body, is_one) in [
            (Security, 2, "Off-by-one offset", "Nobody sees the earliest rows.", true),
            (CodeQuality, 2, "分页偏移量计算错误", "", true),
            (Security, 3, "Off-by-one offset", "Nobody sees the earliest rows.", false),
            (Security, 2, "SQL injection through `page`", "It is put into the query.", false),
            (CodeQuality, 2, "Magic number", "Give 10 a name.", false),
            (Correctness, 2, "Wrong offset", "The first page starts at row 10.", true),
            (Correctness, 2, "Negative numbers are accepted", "They count from the end.", false),
        ] {
            let other = said(critic, line, title, body);
            assert_eq!(seem_one(&skipped_page(), &other, true), is_one, "{title}");
            assert_eq!(seem_one(&other, &skipped_page(), true), is_one, "{title}");
        }
        let quoting = said(Correctness, 2, "O'Neil breaks the query", "The name is not escaped.");
        assert!(seem_one(&quoting, &said(Security, 2, "SQL injection", ""), true));
    }

    #[test]
    fn a_fault_is_one_whether_a_title_names_it_or_describes_it() {
        for (name, description) in [
            ("Division by zero", "An empty list crashes `mean`"),
            ("SQL injection", "The name is concatenated into the query"),
            ("File handle leak", "The log is left open"),
        ] {
            let named = said(Security, 2, name, "");
            assert!(seem_one(&named, &said(Correctness, 2, description, ""), true), "{name}");
            assert!(!seem_one(&named, &skipped_page(), true), "{name}");
        }
    }

    #[test]
    fn tests_that_end_in_different_errors_show_different_faults() {
        let first = reproduced(skipped_page(), "a", "E  assert [] == [7]", Observed::Passes);
        let second = |failure| {
            reproduced(said(Security, 2, "Rows are lost", ""), "b", failure, Observed::Passes)
        };
        assert!(seem_one(&first, &second("AssertionError: 10 != 0"), true));
        assert!(!seem_one(&first, &second("E  TypeError: not a number"), true));
    }

    #[test]
    fn the_weaker_proof_is_kept_and_takes_over_when_the_stronger_one_passes() {
        let mut kept = reproduced(skipped_page(), "a", "no", Observed::DoesNotLoad(""));
        let other = reproduced(said(Security, 2, "Rows are lost", ""), "b", "no", Observed::Passes);
        unite(&mut kept, other);
        assert_eq!((&kept.id, &*kept.title), (&skipped_page().id, "Rows are lost"));
        assert!(kept.fails_the_check());
        assert_eq!(Vec::from_iter(kept.proofs().map(|test| test.content.as_str())), ["b", "a"]);

        assert!(promote(&mut kept));
        assert_eq!(kept.reproducer.as_ref().unwrap().content, "a");
        assert!(!promote(&mut kept));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn uniting_loses_no_severity_and_no_proof(a in any_finding(), b in any_finding()) {
            let [a, b] = [a, b].map(|finding| Finding { source: Source::Critic, ..finding });
            let mut united = a.clone();
            unite(&mut united, b.clone());
            prop_assert_eq!(&united.id, &a.id);
            prop_assert_eq!(united.severity, a.severity.max(b.severity));
            prop_assert_eq!(united.proof, a.proof.or(b.proof));
            prop_assert!(united.fails_the_check() >= (a.fails_the_check() || b.fails_the_check()));
        }
    }
}
