//! Tells whether two short texts are about the same thing.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;

use crate::domain::{
    text::{one_line, pattern, shortened},
    words::{is_among, parts},
};

/// Enough of a word to match its other forms.
const STEM_LETTERS: usize = 5;

/// Words that say nothing about a text's subject.
const FILLER: &str = "add again all also always and any are but can could does don false fine fix \
    for from has have here instead into its just keep make more must need needs never not now one \
    only our please positive redo should than that the them then there this too try update use \
    was when will with would wrong you your";

/// What differs between two reports of one gap: names, lists of names, and numbers.
static INCIDENTAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"`[^`]*`(, `[^`]*`)*( and [0-9]+ more)?|\w*[0-9]\w*"));

/// Whether `text` names a subject, which "try again" and "false positive" do not.
pub fn has_a_subject(text: &str) -> bool {
    let stems = stems(text);
    // Some scripts put no space between words.
    stems.len() >= 2 || stems.iter().any(|stem| !stem.is_ascii())
}

/// Whether at least three fifths of the two texts' telling words are in both.
pub fn are_alike(one: &str, other: &str) -> bool {
    let (one, other) = (stems(one), stems(other));
    let shared = one.intersection(&other).count();
    shared > 0 && 2 * shared * 5 >= (one.len() + other.len()) * 3
}

/// The words of a gap that stay the same from run to run.
pub fn gist(gap: &str) -> String {
    shortened(&one_line(&INCIDENTAL.replace_all(gap, "…")), 160)
}

fn stems(text: &str) -> BTreeSet<String> {
    let telling = parts(text).filter(|word| word.len() > 2 && !is_among(word, FILLER));
    telling.map(|word| word.trim_end_matches('s').chars().take(STEM_LETTERS).collect()).collect()
}
