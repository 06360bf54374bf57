//! Finds the comments and attributes that a change adds to make a checker look away.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;

use crate::languages::{checkers::every, pattern};

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    every(|table| table.suppressions).map(|it| pattern(&format!("(?i){it}"))).collect()
});

/// The offsets of each sort of suppression, by its pattern and the rule that it names, if any.
type Found<'a> = BTreeMap<(usize, Option<&'a str>), Vec<usize>>;

/// The line of a suppression that `after` has more of than `before`. One that was moved, laid out
/// anew or narrowed to some rules does not count.
pub(super) fn added(before: &str, after: &str) -> Option<u32> {
    let (old, new) = (found(before), found(after));
    let count = |found: &Found, index, rule| found.get(&(index, rule)).map_or(0, Vec::len);
    let is_added = |(index, rule)| {
        let is_narrowed = count(&new, index, None) < count(&old, index, None);
        count(&new, index, rule) > count(&old, index, rule) && !is_narrowed
    };
    let offset = new.iter().find(|(key, _)| is_added(**key))?.1.last()?;
    u32::try_from(after[..*offset].matches('\n').count() + 1).ok()
}

fn found(text: &str) -> Found<'_> {
    let mut found = Found::new();
    for (index, pattern) in PATTERNS.iter().enumerate() {
        for groups in pattern.captures_iter(text) {
            // An explanation may follow the rules.
            let named = groups.get(1).and_then(|it| it.as_str().split(" -- ").next());
            let words = named.unwrap_or_default().split([',', ' ', '\t', '\r', '\n']);
            let mut rules = Vec::from_iter(words.filter(|word| !word.is_empty()).map(Some));
            rules.extend(rules.is_empty().then_some(None));
            for rule in rules {
                found.entry((index, rule)).or_default().push(groups.get_match().start());
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_or_wider_suppression_counts() {
        for (before, after) in [
            ("import os", "import os  # NOQA"),
            ("import os", "# ruff: noqa: F401\nimport os"),
            ("a  # noqa: E501", "a  # noqa: E501, F401"),
            ("a  # noqa: E501", "a  # noqa"),
            ("a = f()", "a = f()  # type: ignore[assignment]"),
            ("a = f()", "# mypy: ignore-errors\na = f()"),
            ("var a", "// eslint-disable-next-line no-var\nvar a"),
            ("var a", "/* eslint no-var: 0 */ var a"),
            ("a()", "// @ts-expect-error\na()"),
            ("fn a() {}", "#[cfg_attr(all(), allow(dead_code))]\nfn a() {}"),
            ("#[allow(a)]", "#![allow(a, b)]"),
            ("f()", "f() //nolint:errcheck"),
            ("rm $a", "# shellcheck disable=SC2086\nrm $a"),
        ] {
            assert_eq!(added(before, after), Some(1), "{after}");
            assert_eq!(added(after, after), None, "{after}");
        }
    }

    #[test]
    fn one_that_is_moved_reformatted_or_narrowed_does_not() {
        for (before, after) in [
            ("a #noqa:E501\nb", "b\na  # noqa: E501"),
            ("a  # noqa", "a  # noqa: E501"),
            ("#[allow(a,b)]", "#[allow(\n    a,\n    b,\n)]"),
            ("f()", "f().expect(\"a value\"); allow(guest)"),
        ] {
            assert_eq!(added(before, after), None, "{after}");
        }
    }
}
