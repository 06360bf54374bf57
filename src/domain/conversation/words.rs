//! Splits a message into words, whatever markup and punctuation they were typed with.

use std::str::FromStr;

use crate::domain::{typing::unquoted, words::is_among};

/// What may follow a name or a command's word in place of a space.
pub(super) const SEPARATORS: [char; 5] = [':', ',', '：', '，', '、'];
pub(super) const QUESTION_MARKS: [char; 2] = ['?', '？'];

/// The words of `text` in lower case, without any symbol before or after them.
pub(super) fn of(text: &str) -> impl Iterator<Item = String> {
    let words = text.split_whitespace().map(|word| word.trim_matches(is_symbol));
    words.filter(|word| !word.is_empty()).map(|word| word.to_lowercase().replace('’', "'"))
}

pub(super) fn is_symbol(c: char) -> bool {
    !c.is_alphanumeric()
}

pub(super) fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// The first word, [`normalised`], and what follows it. `atlas:add…` is two words, while
/// `/kit:lint` and `memory::Entry` are one.
pub(super) fn split_first(text: &str) -> (String, &str) {
    let spaced = text.split(char::is_whitespace).next().unwrap_or_default();
    let joined = spaced.split_once(SEPARATORS).filter(|(word, rest)| {
        !word.starts_with('/') && !rest.starts_with(':') && !normalised(rest).is_empty()
    });
    let (word, rest) = joined.unwrap_or((spaced, ""));
    (normalised(word.trim_end_matches(QUESTION_MARKS)), text[spaced.len() - rest.len()..].trim())
}

/// `text` without the few words from `list` that it opens with.
pub(super) fn skip_listed<'a>(list: &str, text: &'a str) -> &'a str {
    const MAX_SKIPPED: usize = 8;
    (0..MAX_SKIPPED).fold(text, |text, _| match split_first(text) {
        (word, rest) if is_among(&word, list) => rest,
        _ => text,
    })
}

/// `word` in lower case, without emphasis, backticks or the punctuation after it. A dash becomes
/// the two hyphens that a phone made it from.
pub(super) fn normalised(word: &str) -> String {
    const MARKUP: [char; 2] = ['`', '*'];
    let is_trailing = |c| MARKUP.contains(&c) || SEPARATORS.contains(&c) || ".!。！".contains(c);
    let word = word.trim_start_matches(MARKUP).trim_end_matches(is_trailing);
    word.replace(['—', '–'], "--").to_lowercase()
}

/// The id that `text` opens with, if any, and the rest of `text`.
pub(super) fn leading_id<Id: FromStr>(text: &str) -> (Option<Id>, &str) {
    let (word, rest) = split_first(text);
    unquoted(&word).parse().map_or((None, text), |id| (Some(id), rest))
}
