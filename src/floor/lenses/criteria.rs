//! Criteria that share no word with the change. A heuristic, so it never blocks.

use std::collections::HashSet;

use crate::domain::{
    change::Change,
    finding::{Finding, Lens, Severity},
};

/// Enough of a word to match its other forms: "paging" and "pagination".
const STEM_LETTERS: usize = 4;

/// Words that say how a criterion is phrased, not what it is about.
const FILLER: &str = "add added after all also and any are before behavior behaviour blocking break bug but can change \
    changed changes code correct correctly does each every existing fail failing fails finding findings fix fixed fixes \
    for from green has have into its keep longer make must new not now only open pass passes passing please should \
    still suite test tests than that the then there this unchanged was when will with without work works";

pub fn check(change: &Change) -> Vec<Finding> {
    let request = change.request;
    // A run that fixes findings or threads has a fixed request, and those are its real criteria.
    let is_fixed = !change.targets.is_empty() || request.review.is_some();
    if request.criteria.is_empty() || change.diff.is_empty() || is_fixed {
        return Vec::new();
    }
    let lines =
        change.diff.files.iter().flat_map(|file| file.lines()).map(|line| line.text.as_str());
    let present: HashSet<_> =
        change.diff.paths().chain(lines).flat_map(words).map(|word| stem(&word)).collect();
    let unaddressed = request.criteria.iter().filter(|criterion| {
        let stems = telling_stems(criterion);
        !stems.is_empty() && stems.is_disjoint(&present)
    });
    // The request's own text is a looser statement than a `success:` entry.
    let severity =
        |criterion| if criterion == &request.text { Severity::Low } else { Severity::Medium };
    unaddressed.map(|criterion| finding(criterion, severity(criterion))).collect()
}

fn finding(criterion: &str, severity: Severity) -> Finding {
    Finding::floor("criterion-unaddressed", Lens::RequirementsCoverage, severity, criterion).saying(
        "Nothing in the change seems to address a criterion",
        format!(
            "The diff has none of this criterion's words: {}",
            criterion.lines().next().unwrap_or_default()
        ),
    )
}

fn telling_stems(criterion: &str) -> HashSet<String> {
    // Code is mostly in English, so a criterion in another script can't be judged by its words.
    if criterion.chars().any(|c| c.is_alphabetic() && !c.is_ascii()) {
        return HashSet::new();
    }
    let telling =
        words(criterion).filter(|word| !FILLER.split_whitespace().any(|filler| filler == word));
    telling.map(|word| stem(&word)).collect()
}

/// The words of prose or code, in lower case: `parseRowCount` has three.
fn words(text: &str) -> impl Iterator<Item = String> {
    let joined = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && (a.is_ascii_uppercase() || b.is_ascii_lowercase())
    };
    let words = text.as_bytes().chunk_by(joined).filter(|word| word.len() > 2);
    words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase())
}

fn stem(word: &str) -> String {
    word.trim_end_matches('s').chars().take(STEM_LETTERS).collect()
}
