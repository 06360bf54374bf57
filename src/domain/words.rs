//! Splits code and prose into the same words, so that each can be sought in the other.

use std::sync::LazyLock;

use regex::Regex;

use super::text::pattern;

/// A number, a name, or a sign such as that of a currency.
pub static WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[0-9]+(?:\.[0-9]+)*|[\p{L}_]\w*|[$%]|[^\x00-\x7f\s]"));

static PART: LazyLock<Regex> = LazyLock::new(|| pattern(r"\p{Lu}?\p{Ll}+|\p{Lu}+|\p{Lo}+|[0-9]+"));

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    WORD.find_iter(text).map(|word| word.as_str())
}

/// The parts of a name in lower case: `to`, `be` and `null` for `toBeNull` and for `to_be_null`.
pub fn parts(name: &str) -> impl Iterator<Item = String> {
    PART.find_iter(name).map(|part| part.as_str().to_lowercase())
}

/// Whether `c` can be part of a name in code.
pub fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// `text` split at every character that no name holds. Some of the pieces may be empty.
pub fn split_names(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c| !is_in_name(c))
}

/// Whether `text` has `name` as a whole word.
pub fn mentions(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name)
    })
}

/// Whether `word` is in `list`, whose words have spaces between them.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}
