//! The ways in which maintainers word what they want done to tests. The text is in lower case.

use std::sync::LazyLock;

use regex::Regex;

use crate::domain::text::pattern;

pub static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?](\s|$)|[;\n]"));

/// The number of an issue is no value.
pub static REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(#|\bgh-)[0-9]+|https?://\S+"));

pub static NEGATED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\b(not|never|without|no need)|n['’]t)\s[^,]*"));

pub static UPDATES_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    let verb = "(updat|adjust|adapt|chang|regenerat|refresh|re-?record|rewrit|amend|modif|bless|align|migrat)\\w*";
    let object = r"(tests?|test_\w+|specs?|snapshots?|goldens?|fixtures?|expectations?|assertions?|doctests?|expected)";
    // In "change the limit and add tests", the tests belong to another verb.
    let filler = r"(the|all|any|its|their|our|some|existing|affected|related|relevant|old|unit|integration|failing|broken|corresponding|inline|jest|docs?,?|documentation,?|readme,?|changelog,?|code|callers,?|examples,?|and|add|&)";
    pattern(&format!(
        r"(?x) \b{verb} \s+ ({filler}\s+)* `?{object}\b
        | \b{object} \s+ ((are|were|is|was|have|has|been|need|needs|should|must|to|be|will|also)\s+)* ((updat|adjust|adapt|regenerat|refresh|chang)(ed|ing)|accordingly)\b
        | (^\s*[*-]|\band|,) \s+ fix(ed)? \s+ (up\s+)? (the\s+)? (tests?|snapshots?)\s*$"
    ))
});

pub static ADDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(add(s|ed|ing)?|includ\w+|append\w*|expos\w+|introduc\w+|extend\w*|implement\w*|support\w*|feat|missing|lack(s|ed|ing)|preserv\w+|retain\w*)\b|^(\S+: )?(also )?(show|print|emit|report|mention)\b",
    )
});

/// A request for an error where there was none, and one for the opposite.
pub static REFUSES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^([*-]\ )? (\S+:\ )? ((reject|disallow|prohibit)(s|ed)? | refuse[sd]? | forbids? | throw | panic | error | (fail|raise)\ (on|if|when|for))\b
        | \b(raise|throw|return|as) \ (an?\ )? (\w+\ )? (error|exception)\b",
    )
});
pub static ACCEPTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^([*-] )?(\S+: )?((allow|accept|permit|tolerate)s?|(add(s|ed)? )?support)\b")
});

/// Test code, as it is written, that passes only on an error.
pub static EXPECTS_AN_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[rR]aises|[tT]hrow|\.rejects|is_err|_err\(|\bErr\(|should_panic|\berr == nil")
});

/// What people call the marks in a value.
pub const MARKS: [(&str, &[&str]); 10] = [
    ("backslash", &["\\"]),
    ("colon", &[":"]),
    ("comma", &[","]),
    ("hyphen", &["-"]),
    ("newline", &["\\n"]),
    ("quote", &["\\\"", "\"", "'"]),
    ("semicolon", &[";"]),
    ("slash", &["/"]),
    ("space", &[" "]),
    ("whitespace", &[" ", "\\t", "\\n"]),
];

/// Tests and documents are added with every kind of change.
pub static ADDS_NO_BEHAVIOUR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(add|includ|missing)\w*\s+(\w+\s+){0,2}(tests?|docs?|changelog|comments?|coverage)\b",
    )
});

pub static REMOVES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b(remov(e|es|al|ing)|delet(e|es|ing)|drop(s|ping)?|revert\w*|retire|replace|inline|rid\ of|no\ longer|stop)\b .*
        | .* \b(removed|deleted|dropped)\b .*",
    )
});

/// A verb of removal or loosening, and its object.
pub static WEAKENS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b(?: remov|delet|drop|(?<loosen>loosen|relax|weaken|widen) )\w* \s+ (?:of\s+)? (?<object>.*?)
        (?: \s(?:in|from|of|so|to|that|which|because|since|as|but|when|by|and\ (?:fix|add|make))\s (?<rest>.*) | $ )",
    )
});

/// The object of "remove the duplicate test", where it is left to the reader to see which.
pub static SOME_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(\w+ )?(obsolete|redundant|duplicated?|outdated|stale|flaky|useless|unnecessary|unneeded) (unit )?tests?( cases?)?$",
    )
});
