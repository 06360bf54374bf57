//! Reduces text to the terms by which requests and skills are compared.

use std::{collections::HashSet, sync::LazyLock};

/// Words that say nothing about a subject.
const FILLER: &str = "a about after all also an and any are as ask asked asks at be because been before being both but by \
    can could did do does each every for from get gets had has have how if in instead into is it its just like may me more \
    most must my need needs no not of off on one only or other our out over please should since skill so some such than that \
    the their them then there these they this those to two up us use used user users uses using via want wants was we were \
    what when whenever where which while who why will with without would you your";

/// Words that are common in requests to change code. They count for little, and never select a
/// skill alone.
const GENERIC: &str = "add app application best bug build button call change check class clean code command common correct \
    create current data default delete document edit empty error existing expert fail feature field file find first fix format \
    function generate guide habits handle help helper implement improve input issue item last line list load make manage \
    method missing module move name new number option output package page pattern practice print problem process project read remove \
    rename replace request result return review right run second set show simple start support task test text time tool \
    type update value version work workflow write wrong";

/// The suffixes that stemming removes, longest first. [`SHORTEST_STEM`] bytes must remain, so that
/// different words keep different stems.
const SUFFIXES: &[&str] = &[
    "ations", "ation", "ating", "iness", "ated", "ates", "ions", "ings", "ate", "ion", "ing",
    "ies", "ied", "ers", "er", "ed", "es", "ly", "s", "e", "y",
];
const SHORTEST_STEM: usize = 3;

static FILLER_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| FILLER.split_whitespace().collect());
static GENERIC_STEMS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| GENERIC.split_whitespace().map(stem).collect());

/// The words of a lower-case text. Scripts that have no spaces are cut into pairs of characters.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_unspaced = |c: char| ('\u{3040}'..='\u{9fff}').contains(&c);
    let spaced = text
        .split(move |c: char| !c.is_alphanumeric() || is_unspaced(c))
        .filter(|word| !word.is_empty());
    let unspaced = if text.is_ascii() { "" } else { text };
    let pairs = unspaced.char_indices().zip(unspaced.chars().skip(1));
    let pairs = pairs.filter(move |((_, a), b)| is_unspaced(*a) && is_unspaced(*b));
    spaced.chain(pairs.map(move |((at, a), b)| &unspaced[at..at + a.len_utf8() + b.len_utf8()]))
}

pub fn is_filler(word: &str) -> bool {
    word.len() < 2 || FILLER_WORDS.contains(word) || word.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_generic(stem: &str) -> bool {
    GENERIC_STEMS.contains(stem)
}

pub fn is_specific(word: &str) -> bool {
    !is_filler(word) && !is_generic(stem(word))
}

/// Removes enough English endings to give "migrate", "migrating" and "migrations" the same stem.
pub fn stem(word: &str) -> &str {
    if word.ends_with("ss") {
        return word;
    }
    let mut stems = SUFFIXES.iter().filter_map(|suffix| word.strip_suffix(suffix));
    let stem = stems.find(|stem| stem.len() >= SHORTEST_STEM).unwrap_or(word);
    match stem.as_bytes() {
        [_, _, .., a, b] if a == b && b"gmnpt".contains(b) => &stem[..stem.len() - 1],
        _ => stem,
    }
}

/// The first bytes of a word, which its stem always keeps.
pub fn opening(word: &str) -> u32 {
    word.bytes().take(SHORTEST_STEM).fold(0, |packed, byte| packed << 8 | u32::from(byte))
}

/// The language that a word or a file's extension names.
pub fn language(word: &str) -> Option<&'static str> {
    Some(match word {
        "python" | "py" | "pyi" => "python",
        "rust" | "rs" => "rust",
        "typescript" | "javascript" | "ts" | "tsx" | "js" | "jsx" | "mjs" | "cjs" => "typescript",
        "go" | "golang" => "go",
        "java" => "java",
        "kotlin" | "kt" => "kotlin",
        "ruby" | "rb" => "ruby",
        "php" => "php",
        "swift" => "swift",
        "csharp" | "cs" => "csharp",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::domain::testing::seeded())]

        #[test]
        fn a_stem_opens_as_its_word_does(word in "[aeégnpst]{0,5}(ations|ing|ed|es|y|s)?") {
            prop_assert_eq!(opening(stem(&word)), opening(&word));
        }
    }
}
