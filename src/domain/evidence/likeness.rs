//! Decides whether two failures are the same failure.

use std::sync::LazyLock;

use regex::Regex;

use super::cause::root_error;
use crate::domain::text::pattern;

/// What differs between two reports of one failure: places, addresses and durations.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"0x[0-9a-f]+|(?:/[^\s/:'"]+){2,}|:\d+|line \d+|\(\d+\)|\d+(?:\.\d+)? ?m?s\b"#)
});

/// A word with a digit in it, such as a port, a process id or the name of a temporary file.
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w*\d\w*|\btmp\w+"));

/// How the common test libraries say that a value was not the expected one.
static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\bassert|\bexpect|\bwant\b|^Failed: |\bmismatch|^explicit panic|^--- FAIL")
});

/// A failure without its traceback, which quotes source lines that the change may have edited.
pub(super) fn gist(message: &str) -> String {
    let lines = || message.lines();
    // pytest marks the error's lines; Python and Node indent their frames.
    let marked: Vec<_> = lines().filter(|line| line.starts_with("E ")).collect();
    let is_traceback = message.contains("Traceback (most recent call last)");
    let is_frame =
        |line: &&str| is_traceback && line.starts_with(' ') || line.trim_start().starts_with("at ");
    let kept = if marked.is_empty() { lines().filter(|l| !is_frame(l)).collect() } else { marked };
    INCIDENTAL.replace_all(&kept.join("\n"), "").into_owned()
}

/// The root error without what changes from run to run.
pub(super) fn outline(message: &str) -> String {
    NUMBERED.replace_all(&root_error(message), "").into_owned()
}

/// The outline of an error that the environment may have caused. A failed assertion has none:
/// two tests that both say `assert False` need not share a cause.
pub(super) fn error_outline(message: &str) -> Option<String> {
    Some(outline(message)).filter(|line| line.contains(' ') && !is_assertion(line))
}

pub(super) fn is_assertion(error: &str) -> bool {
    ASSERTION.is_match(error)
}

/// Whether two messages of one test report the same failure.
pub fn read_alike(one: &str, other: &str) -> bool {
    gist(one) == gist(other) || error_outline(one).is_some_and(|error| error == outline(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_numbers_of_an_error_do_not_count_and_those_of_an_assertion_do() {
        assert!(read_alike("E  OSError: port 4001 is shut", "E  OSError: port 5317 is shut"));
        assert!(!read_alike("E  OSError: no space left", "E  KeyError: 'total'"));
        assert!(!read_alike("E  assert 100 == 90", "E  assert 0 == 90"));
    }
}
