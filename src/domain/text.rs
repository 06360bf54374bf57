//! Small operations on plain text, whoever wrote it.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

/// `text` with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// At most this many characters of `text`, and an ellipsis if there were more.
pub fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// How many bytes of white space `line` begins with.
pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Writes a count with its noun, as in "1 finding" and "2 findings".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few of `names`, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<_> =
        names.iter().take(SHOWN).map(|name| format!("`{}`", name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Whether `c` can mislead a reader. That is true of control characters other than tabs and line
/// feeds, and of characters that reorder the text around them.
pub fn misleads(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A tool's output without the escape sequences that colour it or move the cursor.
pub fn without_colour(output: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B)"));
    ESCAPE.replace_all(output, "")
}

/// Compiles one of our own regular expressions, and panics if it is invalid.
pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is not UTF-8; save it as UTF-8")]
pub struct NotUtf8;

/// A file's text, without any byte-order mark.
pub fn utf8(bytes: &[u8]) -> Result<&str, NotUtf8> {
    let text = str::from_utf8(bytes).ok().filter(|_| !is_utf16(bytes)).ok_or(NotUtf8)?;
    Ok(text.trim_start_matches('\u{feff}'))
}

/// Whether text is in UTF-16 or UTF-32. Without a byte-order mark, either can pass for UTF-8.
pub fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..])
}
