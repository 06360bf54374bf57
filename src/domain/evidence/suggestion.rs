//! Decides whether a critic's suggestion breaks anything in the suite.

use super::{Evidence, results::went_wrong};
use crate::domain::{reproduction::SuggestionOutcome, suite::SuiteRun, text::some_of};

impl Evidence {
    /// Judges a suggestion that fixes its reproducer, given the runs of the commands with it
    /// applied to the head. The text says what is wrong, if anything is.
    pub fn judge_suggestion(&self, suites: &[SuiteRun]) -> (SuggestionOutcome, Option<String>) {
        let (head, flaky) = (self.results(), self.flaky_tests());
        let failures = suites.iter().flat_map(SuiteRun::failures).map(|test| &test.id);
        let broken = failures.filter(|id| !head.failed(id) && !flaky.contains(id));
        let broken = Vec::from_iter(broken.map(|id| id.as_str()));
        let mut pairs = head.suites().iter().zip(suites);

        if !broken.is_empty() {
            (SuggestionOutcome::BreaksSuite, Some(some_of(&broken)))
        } else if let Some((_, suite)) =
            pairs.find(|(old, new)| went_wrong(new) && !went_wrong(old))
        {
            (SuggestionOutcome::BreaksSuite, Some(format!("`{}`", suite.command)))
        } else if suites.is_empty() {
            (SuggestionOutcome::FixesReproducer, Some("there is no suite to run".to_owned()))
        } else if suites.iter().all(|suite| suite.ending.succeeded()) {
            (SuggestionOutcome::Fixes, None)
        } else {
            let detail = "the suite fails only where it does without the suggestion";
            (SuggestionOutcome::FixesReproducer, Some(detail.to_owned()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{SuggestionOutcome::*, *};
    use crate::domain::{
        evidence::samples::{change, run},
        suite::Ending,
    };

    #[test]
    fn a_suggestion_is_blamed_only_for_what_worked_without_it() {
        let outcome = |head, suites: &[SuiteRun]| change("a b", head).judge_suggestion(suites).0;
        let suites = |tests| run(tests).unwrap().suites;
        assert_eq!(outcome("a b", &suites("a b")), Fixes);
        assert_eq!(outcome("a b:fail", &suites("a b")), Fixes);
        assert_eq!(outcome("a b:fail", &suites("a b:fail")), FixesReproducer);
        assert_eq!(outcome("a b:fail", &suites("a:fail b")), BreaksSuite);
        assert_eq!(outcome("a b", &[]), FixesReproducer);

        let hung = SuiteRun { ending: Ending::TimedOut, ..suites("a").remove(0) };
        assert_eq!(outcome("a b", &[hung]), BreaksSuite);
    }
}
