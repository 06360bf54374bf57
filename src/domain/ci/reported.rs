//! `verify.checks`: CI's results, which stand in for tests that cannot run in the sandbox.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CiCheck, CiState};
use crate::domain::{
    finding::{Finding, Gap, Lens, Severity},
    text::some_of,
};

pub const CHECK_FAILS: &str = "ci-check-fails";

/// What CI reported for the checks that `verify.checks` names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reported {
    /// The entries of `verify.checks`.
    pub names: Vec<String>,
    /// The commit's checks that have those names.
    pub checks: Vec<CiCheck>,
    /// The failed ones that fail on the target branch too.
    pub failing_on_target: Vec<String>,
    /// The changed files that decide what CI runs. With any, its results do not count.
    pub edited: Vec<String>,
    /// Why CI's results could not be had, as part of a sentence.
    pub unavailable: Option<String>,
    /// Why commit statuses could not be read, if only check runs were.
    pub unread: Option<String>,
}

impl Reported {
    pub fn unavailable(names: &[String], why: impl Into<String>) -> Self {
        Self { names: names.to_vec(), unavailable: Some(why.into()), ..Self::default() }
    }

    /// Takes the named checks from `all` of the commit's, in place of any earlier results.
    pub fn with_checks(&self, all: impl IntoIterator<Item = CiCheck>) -> Self {
        let is_named = |check: &CiCheck| self.names.iter().any(|name| covers(name, &check.name));
        let mut checks = Vec::from_iter(all.into_iter().filter(is_named));
        checks.sort_by(|a, b| a.name.cmp(&b.name));
        Self { names: self.names.clone(), edited: self.edited.clone(), checks, ..Self::default() }
    }

    /// Whether a result that counts is still to come.
    pub fn is_waiting(&self) -> bool {
        self.edited.is_empty() && self.unavailable.is_none() && !self.awaited().is_empty()
    }

    /// Whether a review that rests on `earlier` would now end differently.
    pub fn supersedes(&self, earlier: &Self) -> bool {
        let outcome = |reported: &Self| {
            let (findings, gaps) = reported.judge();
            (findings, (!reported.is_waiting()).then_some(gaps))
        };
        outcome(self) != outcome(earlier)
    }

    pub fn named(&self, state: CiState) -> Vec<&str> {
        let checks = self.checks.iter().filter(|check| check.state == state);
        let mut names = Vec::from_iter(checks.map(|check| check.name.as_str()));
        names.dedup();
        names
    }

    pub fn judge(&self) -> (Vec<Finding>, Vec<Gap>) {
        let names = some_of(&self.names);
        if !self.edited.is_empty() {
            let gap = format!(
                "What CI reports for {names} does not count, since the change edits {}, and so \
                 decides what CI runs. Merge that edit separately.",
                some_of(&self.edited)
            );
            return (Vec::new(), vec![Gap(gap)]);
        }
        if let Some(why) = &self.unavailable {
            let gap = format!("`verify.checks` asks for CI's result of {names}, but {why}.");
            return (Vec::new(), vec![Gap(gap)]);
        }
        let is_old = |name: &&str| self.failing_on_target.iter().any(|old| old == name);
        let (old, new): (Vec<_>, Vec<_>) =
            self.named(CiState::Failed).into_iter().partition(is_old);
        let hint =
            self.unread.as_ref().map(|why| format!(". It may be a status, and atlasbot {why}"));
        let lacking = [
            (self.awaited(), "CI has yet to report", hint.as_deref().unwrap_or_default()),
            (old, "CI reports a failure of", ", on the target branch too"),
            (self.named(CiState::Skipped), "CI skipped", ""),
            (self.named(CiState::Interrupted), "CI did not finish", ". Run it again"),
        ];
        let lacking = lacking.into_iter().filter(|(names, ..)| !names.is_empty());
        let gaps =
            lacking.map(|(names, what, end)| Gap(format!("{what} {}{end}.", some_of(&names))));
        (new.into_iter().map(check_fails).collect(), gaps.collect())
    }

    /// The checks that are running, and the names that no check has yet.
    fn awaited(&self) -> Vec<&str> {
        let is_absent = |name: &&str| !self.checks.iter().any(|check| covers(name, &check.name));
        let absent = self.names.iter().map(String::as_str).filter(is_absent);
        absent.chain(self.named(CiState::Pending)).collect()
    }
}

/// A job's name also stands for every entry of its matrix, such as `test (3.13)`.
fn covers(name: &str, check: &str) -> bool {
    check.strip_prefix(name.trim()).is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
}

fn check_fails(name: &str) -> Finding {
    Finding::floor(CHECK_FAILS, Lens::DoesItRun, Severity::High, name).saying(
        format!("`{name}` fails, as reported by CI"),
        "`verify.checks` has this check stand in for the tests. The check's own page shows why it \
         failed.",
    )
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select};

    use super::{CiState::*, *};
    use crate::domain::{testing::seeded, verdict::Verdict};

    fn reported(checks: &[(&str, CiState)]) -> Reported {
        let checks = checks.iter().map(|&(name, state)| CiCheck { name: name.to_owned(), state });
        Reported { names: vec!["db".into(), "gpu".into()], ..Reported::default() }
            .with_checks(checks)
    }

    fn verdict(reported: &Reported) -> Verdict {
        let (findings, gaps) = reported.judge();
        Verdict::of(&findings, &gaps)
    }

    #[test]
    fn a_name_covers_its_matrix_and_no_longer_name() {
        let passed = reported(&[("db (16)", Passed), ("gpu", Passed), ("gpu-docs", Failed)]);
        assert_eq!(verdict(&passed), Verdict::Clean);
        assert!(reported(&[("dbx", Passed), ("gpu", Passed)]).is_waiting());
        let one_fails = reported(&[("db (16)", Passed), ("db (17)", Failed), ("gpu", Passed)]);
        assert_eq!(verdict(&one_fails), Verdict::Blocked);
    }

    #[test]
    fn a_failure_that_the_target_shares_blames_nobody() {
        let failed = reported(&[("db", Failed), ("gpu", Passed)]);
        let shared = Reported { failing_on_target: vec!["db".into()], ..failed };
        assert_eq!(verdict(&shared), Verdict::Incomplete);
    }

    #[test]
    fn only_an_end_or_a_failure_is_news() {
        let begun = reported(&[]);
        assert!(!reported(&[("db", Passed), ("gpu", Pending)]).supersedes(&begun));
        assert!(reported(&[("db", Failed), ("gpu", Pending)]).supersedes(&begun));
        assert!(reported(&[("db", Passed), ("gpu", Skipped)]).supersedes(&begun));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn it_is_clean_only_if_every_named_check_passed_and_ci_was_left_alone(
            checks in vec((select(&["db", "gpu"]), select(&[Passed, Passed, Pending, Failed, Skipped, Interrupted])), 0..5),
            edited in vec(Just("ci.yml".to_owned()), 0..2),
        ) {
            let has = |name| checks.iter().any(|(it, _)| *it == name);
            let all_pass = has("db") && has("gpu") && checks.iter().all(|(_, it)| *it == Passed);
            let is_clean = all_pass && edited.is_empty();
            let judged = verdict(&Reported { edited, ..reported(&checks) });
            prop_assert_eq!(judged == Verdict::Clean, is_clean);
        }
    }
}
