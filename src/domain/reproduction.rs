//! A critic's test, and what the host learned by running it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{id::Sha, role::Critic};

/// A new test file that should fail because of the fault.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reproducer {
    pub path: String,
    pub content: String,
    /// The input that shows the fault, in the critic's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// What the critic says that input gave without the change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// What the critic says that input gives with the change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// The critic that wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<Critic>,
}

/// A reproducer's results with and without the change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Trial {
    pub outcome: TrialOutcome,
    /// What happened with the change, with the failure's message.
    pub head: String,
    /// What happened without the change, if that run was needed.
    pub base: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TrialOutcome {
    /// The test fails with the change, and does not fail in the same way without it.
    Reproduced,
    /// The test passes with the change.
    Refuted,
    /// The test does not load, cannot be run, or fails in the same way without the change.
    Inconclusive,
}

/// One side of a [`Trial`]. Receipts and markers hold its text, which is therefore a stored format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Observed<'a> {
    Passes,
    Fails(&'a str),
    DoesNotLoad(&'a str),
    NotRun(&'a str),
}

/// What a reproducer that fails with the change shows about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shows {
    /// The test passes without the change.
    Regression,
    /// The test is not known to pass without the change, as when the code is new. So the code only
    /// differs from what the critic expects.
    UnmetExpectation,
}

/// The verifier's answer to whether a change's stated purpose asks for a regression.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct IntentRuling {
    pub intended: bool,
    pub reason: String,
    /// A digest of the purpose that the verifier read.
    pub purpose: String,
}

/// What happened when the host applied a finding's suggestion.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SuggestionTrial {
    pub outcome: SuggestionOutcome,
    /// What failed, or why something was not run.
    pub detail: Option<String>,
    /// The commit that it was applied to.
    pub commit: Sha,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SuggestionOutcome {
    /// The reproducer passes, and so does the suite.
    Fixes,
    /// The reproducer passes. The suite could not be run, or fails only as it did before.
    FixesReproducer,
    /// The reproducer still does not pass, so the suggestion was dropped.
    DoesNotFix,
    /// Something in the suite stops working, so the suggestion was dropped.
    BreaksSuite,
    Untried,
}

impl Trial {
    pub fn after(&self) -> Observed<'_> {
        Observed::read(&self.head)
    }

    pub fn before(&self) -> Option<Observed<'_>> {
        self.base.as_deref().map(Observed::read)
    }

    /// What the trial shows, if it reproduced the fault.
    pub fn shows(&self) -> Option<Shows> {
        let passed = self.before() == Some(Observed::Passes);
        let shows = if passed { Shows::Regression } else { Shows::UnmetExpectation };
        (self.outcome == TrialOutcome::Reproduced).then_some(shows)
    }
}

impl<'a> Observed<'a> {
    fn read(text: &'a str) -> Self {
        match text.split_once(": ") {
            None if text == "passes" => Self::Passes,
            Some(("fails", message)) => Self::Fails(message),
            Some(("does not load", error)) => Self::DoesNotLoad(error),
            Some(("was not run", reason)) => Self::NotRun(reason),
            _ => Self::NotRun(text),
        }
    }
}

/// The text follows a subject, as in "the test passes".
impl fmt::Display for Observed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passes => f.write_str("passes"),
            Self::Fails(message) => write!(f, "fails: {message}"),
            Self::DoesNotLoad(error) => write!(f, "does not load: {error}"),
            Self::NotRun(reason) => write!(f, "was not run: {reason}"),
        }
    }
}

impl SuggestionOutcome {
    pub fn drops_the_suggestion(self) -> bool {
        matches!(self, Self::DoesNotFix | Self::BreaksSuite)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::{seeded, soup};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_message_changes_what_was_observed(text in soup("passes¦fails¦: ¦does not load", 5)) {
            let all = [Observed::Fails, Observed::DoesNotLoad, Observed::NotRun].map(|it| it(&text));
            for observed in all.into_iter().chain([Observed::Passes]) {
                let stored = observed.to_string();
                prop_assert_eq!(Observed::read(&stored), observed);
            }
        }
    }
}
