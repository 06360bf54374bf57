//! How long the mutants of one change may take.

use std::time::Duration;

/// A review tries at least this many mutants, so a small change gets the same result on any machine.
pub(super) const ALWAYS_TRIED: usize = 12;

/// What the mutants are tried for.
#[derive(Clone, Copy)]
pub(super) enum Aim {
    /// To advise the author of a pull request, who is waiting.
    Review,
    /// To measure a pull request's change outside a review of it.
    Measurement,
    /// To advise the coder of a candidate.
    Candidate,
    /// To decide a candidate's verdict.
    Verdict,
}

#[derive(Debug, PartialEq)]
pub(super) struct Budget {
    /// After this, a mutant is begun only if it is among the [`ALWAYS_TRIED`], or survived before.
    pub last_start: Duration,
    /// After this, every mutant is stopped.
    pub end: Duration,
}

impl Aim {
    /// `suite` is how long the tests take, and `seconds` is `verify.mutation_seconds`.
    pub fn budget(self, suite: Duration, seconds: Option<u32>) -> Budget {
        let (times, least_seconds) = match self {
            Self::Review | Self::Measurement => (1, 30),
            Self::Candidate => (2, 60),
            Self::Verdict => (10, 300),
        };
        let given = seconds.map(|seconds| Duration::from_secs(seconds.into()));
        let end = given.unwrap_or((suite * times).max(Duration::from_secs(least_seconds)));
        let last_start = if matches!(self, Self::Review) { given.unwrap_or(suite) } else { end };
        Budget { last_start, end }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_review_with_no_setting_stops_beginning_mutants_before_the_end() {
        for (aim, suite, setting, [last_start, end]) in [
            (Aim::Review, 2, None, [2, 30]),
            (Aim::Review, 90, None, [90, 90]),
            (Aim::Review, 2, Some(20), [20, 20]),
            (Aim::Measurement, 2, None, [30, 30]),
            (Aim::Candidate, 90, None, [180, 180]),
            (Aim::Verdict, 2, None, [300, 300]),
        ] {
            let [suite, last_start, end] = [suite, last_start, end].map(Duration::from_secs);
            assert_eq!(aim.budget(suite, setting), Budget { last_start, end });
        }
    }
}
