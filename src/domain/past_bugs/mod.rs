//! The rules by which a repository's own history becomes cases for `atlasbot eval`.

pub mod lines;
pub mod search;

use std::sync::LazyLock;

use regex::Regex;

use super::{eval::Expected, id::Sha, kind::Kind, replay::Commit, suite::TestId, text::pattern};

static MENDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b((bug|hot)?fix(e[sd]|ing)?|bugs?|regressions?)\b"));

/// Whether a commit's message says that it fixes something.
pub fn says_it_fixes(commit: &Commit) -> bool {
    match Kind::of(&commit.message) {
        Kind::Change => MENDS.is_match(commit.subject()),
        kind => kind == Kind::Bugfix,
    }
}

/// A commit that a case is made of.
#[derive(Debug, Clone)]
pub struct PastChange {
    pub commit: Commit,
    /// Today's recipe, as a settings file, if the commit's tests needed it.
    pub settings: Option<String>,
}

/// A bug that a later fix's test traces to one change.
#[derive(Debug, Clone)]
pub struct PastBug {
    pub change: PastChange,
    pub test: TestId,
    pub expected: Expected,
}

/// Why a fix gives no case.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Skip {
    #[error("its tests cannot be run: {0}")]
    CannotRun(String),
    #[error("none of its tests loads and fails without it")]
    NoRegressionTest,
    #[error("its test is flaky")]
    Flaky,
    #[error("its test passes at none of the earlier commits that were tried")]
    NeverPassed,
    #[error("the bug came in among commits at which its test cannot run, or fails in another way")]
    Obscured,
    #[error("{} brought the bug in, but which of its lines did cannot be told", .0.short())]
    Unplaced(Sha),
    #[error("the time was used up")]
    OutOfTime,
}
