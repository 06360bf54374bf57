//! Decides what a critic's reproducer proves, from its results with and without the change.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use regex::Regex;

use super::{cause::root_error, likeness::gist};
use crate::domain::{
    reproduction::{Observed, Shows, Trial, TrialOutcome},
    suite::{Ending, SuiteRun, TestId, TestOutcome, TestResult},
    text::pattern,
};

/// What interpreters say of a file that they cannot read, or of a name that does not exist.
static MISWRITTEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) (syntax|indentation)\ ?error | not\ (found|defined|a\ function) | no\ module\ named
        | can(not|'t)\ (import|find|load|locate) | module\ .*\ has\ no\ attribute",
    )
});

/// What one run showed of the reproducer's own tests.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Attempt {
    Passed,
    /// The message of each test that failed on an assertion or a raised error, and those that passed.
    Failed(BTreeMap<TestId, String>, BTreeSet<TestId>),
    /// It gave no result for a test, and ended badly with this output.
    Exited(Ending, String),
    /// Something is wrong with the file, or with what it needs of the code.
    NotLoaded(String),
    /// It could not be tried.
    NotRun(String),
}

impl Attempt {
    /// Reads the tests in `suite` that are the reproducer's. Returns `None` if the suite says
    /// nothing of them.
    pub fn of(suite: &SuiteRun, is_own: impl Fn(&TestResult) -> bool) -> Option<Self> {
        let own = || suite.tests.iter().filter(|test| is_own(test));
        let with = |outcome| own().filter(move |test| test.outcome == outcome);
        let failures = with(TestOutcome::Failed).map(|test| (test.id.clone(), test.said().into()));
        let failures: BTreeMap<_, _> = failures.collect();
        let passes: BTreeSet<_> = with(TestOutcome::Passed).map(|test| test.id.clone()).collect();

        Some(if !failures.is_empty() {
            Self::Failed(failures, passes)
        } else if let Some(test) = with(TestOutcome::Errored).next() {
            Self::NotLoaded(test.said().to_owned())
        } else if suite.was_cut_short() {
            Self::NotRun(format!("`{}` {}", suite.command, suite.ending))
        } else if own().next().is_none() {
            Self::NotLoaded(suite.load_errors.first()?.message.clone())
        } else if own().count() == passes.len() {
            Self::Passed
        } else {
            Self::NotLoaded("a test in it is skipped, or expected to fail".to_owned())
        })
    }

    /// Reads the exit code of a command whose success is known to depend on the reproducer.
    pub fn by_exit_code(suite: &SuiteRun) -> Self {
        match suite.ending {
            Ending::Exited(0) => Self::Passed,
            Ending::Exited(_) => Self::Exited(suite.ending, suite.output.clone()),
            ending => Self::NotRun(format!("`{}` {ending}", suite.command)),
        }
    }

    /// The trial of a reproducer that made this attempt with the change. `base` makes the one
    /// without it, and `again` a second one with it. Each is called only if it matters.
    pub fn tried<E>(
        self,
        base: impl FnOnce() -> Result<Self, E>,
        again: impl FnOnce() -> Result<Self, E>,
    ) -> Result<Trial, E> {
        if !self.is_failure() {
            return Ok(self.alone());
        }
        let trial = self.against(&base()?);
        if trial.shows() == Some(Shows::Regression) && again()? == Self::Passed {
            let head = Observed::Fails("only in one of two runs, so it is flaky").to_string();
            return Ok(Trial { outcome: TrialOutcome::Inconclusive, head, ..trial });
        }
        Ok(trial)
    }

    /// The trial that ends with this attempt, which is no failure.
    pub fn alone(self) -> Trial {
        let passed = self == Self::Passed;
        let outcome = if passed { TrialOutcome::Refuted } else { TrialOutcome::Inconclusive };
        Trial { outcome, head: self.describe(), base: None }
    }

    /// The trial of this attempt and a `second` one on the same commit.
    pub fn beside(&self, second: &Self) -> Trial {
        let (head, base) = (self.describe(), Some(second.describe()));
        Trial { outcome: TrialOutcome::Inconclusive, head, base }
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed(..) | Self::Exited(..))
    }

    /// Compares this failure with the attempt without the change.
    fn against(&self, base: &Self) -> Trial {
        let trial = |outcome, head: String, base: String| Trial { outcome, head, base: Some(base) };
        let is_new = match (self, base) {
            (_, Self::NotRun(_)) => false,
            (Self::Failed(failures, _), Self::Failed(earlier, passed)) => {
                if let Some((_, message)) = failures.iter().find(|(id, _)| passed.contains(*id)) {
                    let (head, base) = (Observed::Fails(message), Observed::Passes);
                    return trial(TrialOutcome::Reproduced, head.to_string(), base.to_string());
                }
                failures.iter().any(|(id, message)| {
                    earlier.get(id).is_none_or(|earlier| !fail_alike(earlier, message))
                })
            }
            // The rest of the output may be that of other tests.
            (Self::Exited(ending, output), Self::Exited(earlier, earlier_output)) => {
                ending != earlier || !fail_alike(&root_error(output), &root_error(earlier_output))
            }
            _ => true,
        };
        let error = self.message();
        if is_new {
            trial(TrialOutcome::Reproduced, self.describe(), base.describe())
        } else if base.is_failure() && MISWRITTEN.is_match(&root_error(&error)) {
            let head = Observed::DoesNotLoad(&error).to_string();
            Trial { outcome: TrialOutcome::Inconclusive, head, base: None }
        } else {
            trial(TrialOutcome::Inconclusive, self.describe(), base.describe())
        }
    }

    fn describe(&self) -> String {
        let message = &self.message();
        let observed = match self {
            Self::Passed => Observed::Passes,
            Self::Failed(..) | Self::Exited(..) => Observed::Fails(message),
            Self::NotLoaded(_) => Observed::DoesNotLoad(message),
            Self::NotRun(_) => Observed::NotRun(message),
        };
        observed.to_string()
    }

    /// What went wrong. It is empty if nothing did.
    pub fn message(&self) -> String {
        match self {
            Self::Passed => String::new(),
            Self::Failed(failures, _) => failures.values().next().cloned().unwrap_or_default(),
            Self::Exited(ending, output) => format!("it {ending}\n{output}").trim_end().to_owned(),
            Self::NotLoaded(why) | Self::NotRun(why) => why.clone(),
        }
    }
}

/// Whether two outputs report the same failure, paths and line numbers aside.
pub fn fail_alike(one: &str, other: &str) -> bool {
    gist(one) == gist(other)
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use super::{Shows::*, *};

    fn failed(message: &str) -> Attempt {
        Attempt::Failed([("t.py::test_it".into(), message.to_owned())].into(), [].into())
    }

    fn exited(code: i32, output: &str) -> Attempt {
        Attempt::Exited(Ending::Exited(code), output.to_owned())
    }

    fn trial(head: Attempt, base: Attempt) -> Trial {
        head.clone().tried(|| Ok::<_, Infallible>(base), || Ok(head)).unwrap()
    }

    #[test]
    fn only_a_test_that_passed_before_shows_a_regression() {
        let not_loaded = || Attempt::NotLoaded("ImportError".to_owned());
        let wrong = || failed("E  assert 2 == 3");
        let cases = [
            (wrong(), Attempt::Passed, Some(Regression)),
            (wrong(), not_loaded(), Some(UnmetExpectation)),
            (wrong(), failed("E  assert 1 == 3"), Some(UnmetExpectation)),
            (wrong(), wrong(), None),
            (wrong(), Attempt::NotRun("set-up failed".to_owned()), None),
            (not_loaded(), Attempt::Passed, None),
            (exited(1, ""), Attempt::Passed, Some(Regression)),
            (exited(1, ""), exited(127, ""), Some(UnmetExpectation)),
            (exited(1, "ran a\nran b\nerror: no"), exited(1, "ran a\nerror: no"), None),
        ];
        for (head, base, shows) in cases {
            assert_eq!(trial(head.clone(), base.clone()).shows(), shows, "{head:?} {base:?}");
        }
        assert_eq!(trial(Attempt::Passed, wrong()).outcome, TrialOutcome::Refuted);
    }

    #[test]
    fn one_test_that_regresses_is_not_hidden_by_another_that_never_passed() {
        let failure = |id: &str| (TestId::from(id), format!("E  {id}"));
        let head = Attempt::Failed([failure("t::a"), failure("t::b")].into(), [].into());
        let trial = trial(head, Attempt::Failed([failure("t::a")].into(), ["t::b".into()].into()));
        assert_eq!((trial.shows(), trial.after()), (Some(Regression), Observed::Fails("E  t::b")));
    }

    #[test]
    fn a_failure_that_does_not_come_again_is_no_regression() {
        let passes = || Ok::<_, Infallible>(Attempt::Passed);
        assert_eq!(failed("E  no").tried(passes, passes).unwrap().shows(), None);
    }

    #[test]
    fn a_mistake_in_the_test_itself_counts_as_not_loading() {
        let is_unloaded = |attempt: Attempt| {
            matches!(trial(attempt.clone(), attempt).after(), Observed::DoesNotLoad(_))
        };
        assert!(is_unloaded(failed("E  NameError: name 'pgae' is not defined")));
        assert!(is_unloaded(exited(2, "t.sh: 3: Syntax error: end of file unexpected")));
        assert!(!is_unloaded(failed("E  assert 2 == 3")) && !is_unloaded(exited(1, "")));
    }

    #[test]
    fn a_failure_that_only_moved_is_the_same_failure() {
        for (head, base) in [
            (
                "a.py:9: in f\n  return g(x)\nE  KeyError: 0x7f01",
                "a.py:4: in f\nE  KeyError: 0x7fe2",
            ),
            (
                "Error: no\n    at g (/tmp/a/x.js:3:1)\n    at f",
                "Error: no\n    at f (/tmp/b/x.js:9:1)",
            ),
            ("thread 't' (41) panicked at a.rs:3:5", "thread 't' (77) panicked at a.rs:8:5"),
        ] {
            assert_eq!(trial(failed(head), failed(base)).shows(), None, "{head}");
        }
    }
}
