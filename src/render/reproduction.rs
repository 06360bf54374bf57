//! What a reproducer and a suggestion showed, in words that comments, the terminal and SARIF share.
//!
//! Whatever is not marked as the critic's or the verifier's word was observed by the host.

use std::sync::LazyLock;

use regex::Regex;

use crate::domain::{
    evidence::cause::{lines_in, root_error},
    finding::Finding,
    receipt::Receipt,
    reproduction::{Observed, Reproducer, Shows, SuggestionOutcome},
    text::{one_line, pattern, shortened},
};

/// The most characters of one value.
const MAX_VALUE: usize = 200;

/// A statement that checks something.
static CHECK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(assert\w*|expect|raises)(\.\w+)*!?\(|^(assert|\[+|test|if) "));

/// A statement that only reports a failure, which an earlier one has found.
static REPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\w+\.)?(Error|Fatal|fail)f?\("));

/// An error whose values are on the lines below it.
static HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r":$|`left \S+ right`|\bexpect\(received\)"));

/// A line that is no longer part of an error's message.
static TRAILER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(at |note: |stack backtrace|>? ?\d+ \|)"));

/// The input, before and after of a reproduced finding, each with its label. The text is plain, with
/// `backticks` around code.
pub fn three_lines(finding: &Finding) -> Option<[(&'static str, String); 3]> {
    let (test, trial) =
        finding.proof.and(finding.reproducer.as_ref().zip(finding.trial.as_ref()))?;
    Some([
        ("Input", input(test, &trial.head)),
        ("Before", side(trial.before()?, test.before.as_deref())),
        ("After", side(trial.after(), test.after.as_deref())),
    ])
}

/// A few words for what a reproduced finding's test shows.
pub fn label(finding: &Finding) -> Option<&'static str> {
    finding.proof.map(|_| match finding.shows {
        _ if finding.upheld.is_some() => "reproduced",
        _ if finding.is_intended() => "reproduced, and looks intended",
        Some(Shows::Regression) => "reproduced as a regression",
        Some(Shows::UnmetExpectation) => "reproduced, but not as a regression",
        None => "reproduced",
    })
}

/// Why a reproduced finding is for a maintainer to judge, if it is.
pub fn caveat(finding: &Finding) -> Option<String> {
    if let Some(reason) = &finding.upheld {
        return Some(format!("The verifier, a model, upholds it: {}", one_line(reason)));
    }
    match (&finding.intent, finding.shows?) {
        (Some(ruling), _) if ruling.intended => Some(format!(
            "A model finds that the change's stated purpose asks for this \
             difference: {}",
            one_line(&ruling.reason)
        )),
        (_, Shows::UnmetExpectation) => Some(
            "The test has not been seen to pass without the change, as is usual for new code. It \
             shows only that the code differs from what the critic, a model, expects."
                .to_owned(),
        ),
        (_, Shows::Regression) => None,
    }
}

/// Why the blocking findings of a disputed review do not fail the check.
pub fn dispute(receipt: &Receipt) -> &'static str {
    let is_reproduced = receipt.blocking().any(|finding| finding.proof.is_some());
    if is_reproduced { "for a maintainer to judge" } else { "without proof" }
}

/// What came of trying the finding's suggestion, as a sentence.
pub fn suggestion_result(finding: &Finding) -> Option<String> {
    let trial = finding.suggestion_trial.as_ref()?;
    let detail = trial.detail.as_deref().unwrap_or_default();
    let dropped = "The critic's suggestion was tried and dropped";
    let sentence = match trial.outcome {
        SuggestionOutcome::DoesNotFix => format!("{dropped}: it does not fix the reproducer."),
        SuggestionOutcome::BreaksSuite => format!("{dropped}: it breaks {detail}."),
        _ if finding.suggestion.is_none() => return None,
        SuggestionOutcome::Fixes => {
            "The suggestion was tried: it fixes the reproducer and keeps the suite green.".into()
        }
        SuggestionOutcome::FixesReproducer => {
            format!("The suggestion was tried: it fixes the reproducer, and {detail}.")
        }
        SuggestionOutcome::Untried => format!("The suggestion was not tried: {detail}."),
    };
    Some(sentence)
}

/// The critic's input, or else the line of the test that failed, or else the file.
fn input(test: &Reproducer, failure: &str) -> String {
    if let Some(input) = &test.input {
        let is_in_test = one_line(&test.content).contains(&one_line(input));
        return code(input) + if is_in_test { "" } else { ", says the critic" };
    }
    let lines = || test.content.lines().map(str::trim);
    let numbered = |number: u32| lines().nth(usize::try_from(number).ok()?.checked_sub(1)?);
    let is_whole = |line: &&str| line.matches('(').count() == line.matches(')').count();
    let cited =
        lines_in(failure, &test.path).filter_map(numbered).filter(|line| !REPORT.is_match(line));
    let mut statements = cited.chain(lines().filter(|line| CHECK.is_match(line))).filter(is_whole);
    statements
        .find(|line| !line.is_empty())
        .map_or_else(|| format!("the test in {}", code(&test.path)), code)
}

fn side(observed: Observed, claim: Option<&str>) -> String {
    let text = match observed {
        Observed::Passes => "the test passes".to_owned(),
        Observed::Fails(message) => format!("the test fails{}", cause(message)),
        Observed::DoesNotLoad(error) => format!("the test does not load{}", cause(error)),
        Observed::NotRun(_) => "the test was not run".to_owned(),
    };
    match claim {
        Some(claim) => format!("{text} (the critic says {})", code(claim)),
        None => text,
    }
}

/// The root error of `message` with the values that it compares, after a colon.
fn cause(message: &str) -> String {
    let root = root_error(message);
    if root.is_empty() {
        return root;
    }
    let below = message.lines().map(str::trim).skip_while(|line| !line.ends_with(&root)).skip(1);
    let values = below.take_while(|line| HEADING.is_match(&root) && !TRAILER.is_match(line));
    format!(": {}", code(&Vec::from_iter([root.as_str()].into_iter().chain(values)).join(" ")))
}

fn code(text: &str) -> String {
    let bare = text.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    let text = one_line(bare.unwrap_or(text)).replace('`', "'");
    format!("`{}`", shortened(&text, MAX_VALUE))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::{
        finding::{Lens, Severity},
        testing::{reproduced, seeded, soup},
    };

    fn finding(test: &str, failure: &str) -> Finding {
        let finding = Finding::floor("", Lens::Correctness, Severity::High, "");
        reproduced(finding, test, failure, Observed::Passes)
    }

    fn lines(finding: &Finding) -> [String; 3] {
        three_lines(finding).unwrap().map(|(_, text)| text)
    }

    #[test]
    fn with_nothing_from_the_critic_the_lines_are_what_the_test_did() {
        let test = "import a\nassert a.ready()\nassert a.offset(1) == 0\n";
        let shown = lines(&finding(test, "test_it.py:3: in test_it\nE   assert 10 == 0"));
        let expected =
            ["`assert a.offset(1) == 0`", "the test passes", "the test fails: `assert 10 == 0`"];
        assert_eq!(shown, expected);

        let test = "const assert = require('assert');\nassert.equal(offset(1), 0);";
        assert_eq!(lines(&finding(test, "no"))[0], "`assert.equal(offset(1), 0);`");
        assert_eq!(lines(&finding("run(\n1)", "test_it.py:1"))[0], "the test in `test_it.py`");
    }

    #[test]
    fn values_below_an_error_are_part_of_it() {
        for (message, expected) in [
            (
                "AssertionError: Expected values to be equal:\n\n10 !== 0\n\n    at f (a.js:1:1)",
                ": `AssertionError: Expected values to be equal: 10 !== 0`",
            ),
            (
                "panicked at a.rs:3:5:\nassertion `left == right` failed\n  left: 2\n \
                 right: 3\nnote: run with RUST_BACKTRACE=1",
                ": `assertion 'left == right' failed left: 2 right: 3`",
            ),
            ("E   assert [] == [7]\nE     Use -v to get more diff", ": `assert [] == [7]`"),
            ("error[E0425]: no function `f`", ": `error[E0425]: no function 'f'`"),
            ("", ""),
        ] {
            assert_eq!(cause(message), expected);
        }
    }

    #[test]
    fn what_the_critic_says_is_marked_and_never_replaces_what_was_observed() {
        let claiming = |input: &str| {
            let mut finding = finding("assert offset(1) == 0", "E   assert 10 == 0");
            let test = finding.reproducer.as_mut().unwrap();
            (test.input, test.after) = (Some(input.to_owned()), Some("99".to_owned()));
            lines(&finding)
        };
        assert_eq!(claiming("offset(1)")[0], "`offset(1)`");
        assert_eq!(claiming("offset(5)")[0], "`offset(5)`, says the critic");
        assert_eq!(claiming("x")[2], "the test fails: `assert 10 == 0` (the critic says `99`)");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn there_are_always_three_short_lines(
            test in soup("assert ¦(¦)¦\n¦`", 12),
            failure in soup("test_it.py:¦0¦1¦99999999999¦E  ¦Error:¦\n¦`", 200),
        ) {
            for line in lines(&finding(&test, &failure)) {
                prop_assert!(!line.contains(['\n', '\r']) && line.chars().count() < 2 * MAX_VALUE);
                prop_assert!(line.matches('`').count() % 2 == 0);
            }
        }
    }
}
