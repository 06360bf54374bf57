//! Decides what a reproducer shows about code that no change has touched.
//!
//! A review runs a reproducer with and without the change. A sweep runs it twice on one commit.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use crate::domain::{
    evidence::{
        cause::{lines_in, root_error},
        trial::Attempt,
    },
    finding::{Finding, Proof},
    reproduction::{Observed, Trial, TrialOutcome},
    text::pattern,
};

static ASSERTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(AssertionError|assert)\b"));

static UNDEFINED: LazyLock<Regex> = LazyLock::new(|| pattern(r"([\w$]+)'? is not defined"));

/// Errors that may come from what is installed, wherever they are raised.
static UNAVAILABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(syntax|indentation) ?error|no module named|can(not|'t) (import|find|load|locate)",
    )
});

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shown {
    /// The test loads, and fails in both runs.
    Bug,
    Passes,
    /// There is no test, it does not load, or it fails only sometimes.
    Nothing,
    /// The test could not be tried, for this reason.
    Unknown(String),
}

/// Whether `attempt` failed because of the code in `files`, though its error may sound like a mistake
/// in the `test`, as "not found" and "not defined" do. A review learns this from the other side.
pub fn blames_the_code<'a>(
    attempt: &Attempt,
    test: &str,
    mut files: impl Iterator<Item = &'a str>,
) -> bool {
    let output = attempt.message();
    let error = root_error(&output);
    let is_the_codes = ASSERTION.is_match(&error)
        || UNDEFINED.captures(&error).is_some_and(|name| !test.contains(&name[1]))
        || files.any(|path| lines_in(&output, path).next().is_some());
    attempt.is_failure() && is_the_codes && !UNAVAILABLE.is_match(&error)
}

/// Reads the finding's trial, and marks the finding as reproduced if that is what it shows. Unless
/// the project's own tests run, a test that does not load may not be to blame.
pub fn settle(finding: &mut Finding, do_tests_run: bool) -> Shown {
    let shown = match finding.trial.as_ref().map(|trial| (trial.after(), trial.before())) {
        Some((Observed::Passes, _)) => Shown::Passes,
        Some((Observed::Fails(_), Some(Observed::Fails(_)))) => Shown::Bug,
        Some((Observed::NotRun(why), _) | (_, Some(Observed::NotRun(why)))) => {
            Shown::Unknown(format!("a reproducer was not run: {why}"))
        }
        Some((Observed::DoesNotLoad(error), _)) if !do_tests_run => {
            Shown::Unknown(format!("a reproducer does not load: {}", root_error(error)))
        }
        _ => Shown::Nothing,
    };
    (finding.proof, finding.shows) = ((shown == Shown::Bug).then_some(Proof::Reproduced), None);
    if let (Shown::Bug, Some(Trial { outcome, base, .. })) = (&shown, &mut finding.trial) {
        (*outcome, *base) = (TrialOutcome::Reproduced, None);
    }
    shown
}

/// Numbers a reproducer's path until it is none of those `taken`, so that `fix` can commit every
/// one. The number goes before the part by which runners know a test: `a_2_test.x`, `a_2.test.x`.
pub fn own_path(path: &str, taken: &mut HashSet<String>) -> String {
    let name = path.rfind('/').map_or(0, |slash| slash + 1);
    let stem = &path[..path[name..].find('.').map_or(path.len(), |dot| name + dot)];
    let front = ["_test", "_spec"].iter().find_map(|end| stem.strip_suffix(end)).unwrap_or(stem);
    // A name in capitals is that of a class in the file.
    let is_fixed = path[name..].starts_with(char::is_uppercase);
    let (mut free, mut number) = (path.to_owned(), 1);
    while !taken.insert(free.clone()) && !is_fixed {
        number += 1;
        free = format!("{front}_{number}{}", &path[front.len()..]);
    }
    free
}
