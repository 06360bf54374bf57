//! The one function that decides pass or fail.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::finding::{Finding, Gap};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    Verified,
    Unverified,
}

/// The verdict with its cause, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Nothing blocks, and no evidence is missing.
    Clean,
    /// Nothing blocks, but some evidence is missing.
    Incomplete,
    /// A critic reports something blocking, and only a maintainer can say whether it is a fault.
    Disputed,
    /// A blocking finding comes from the floor, or is a regression that nobody asked for.
    Blocked,
}

impl Verdict {
    pub const ALL: [Self; 4] = [Self::Clean, Self::Incomplete, Self::Disputed, Self::Blocked];

    pub fn of(findings: &[Finding], gaps: &[Gap]) -> Self {
        if findings.iter().any(Finding::fails_the_check) {
            Self::Blocked
        } else if findings.iter().any(Finding::blocks) {
            Self::Disputed
        } else if !gaps.is_empty() {
            Self::Incomplete
        } else {
            Self::Clean
        }
    }

    pub fn status(self) -> Status {
        match self {
            Self::Clean => Status::Verified,
            Self::Incomplete | Self::Disputed | Self::Blocked => Status::Unverified,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Verified => "VERIFIED",
            Self::Unverified => "UNVERIFIED",
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::domain::{
        finding::{Severity, Source},
        reproduction::Shows,
        testing::{any_finding, seeded},
    };

    fn any_gaps() -> impl Strategy<Value = Vec<Gap>> {
        vec("[a-z]{1,4}".prop_map(Gap), 0..3)
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_blocking_finding_is_never_green(
            mut findings in vec(any_finding(), 0..5),
            gaps in any_gaps(),
            extra in any_finding().prop_filter("blocking", Finding::blocks),
        ) {
            let before = Verdict::of(&findings, &gaps);
            findings.push(extra);
            let after = Verdict::of(&findings, &gaps);
            prop_assert_eq!(after.status(), Status::Unverified);
            prop_assert!(after >= before);
        }

        #[test]
        fn a_gap_is_never_green(findings in vec(any_finding(), 0..5), mut gaps in any_gaps()) {
            let before = Verdict::of(&findings, &gaps);
            gaps.push(Gap::new("no test command"));
            let after = Verdict::of(&findings, &gaps);
            prop_assert_eq!(after.status(), Status::Unverified);
            prop_assert!(after >= before);
        }

        #[test]
        fn order_does_not_matter(
            (findings, shuffled) in vec(any_finding(), 0..6)
                .prop_flat_map(|findings| (Just(findings.clone()), Just(findings).prop_shuffle())),
            gaps in any_gaps(),
        ) {
            prop_assert_eq!(Verdict::of(&findings, &gaps), Verdict::of(&shuffled, &gaps));
        }

        #[test]
        fn advice_alone_is_green(mut findings in vec(any_finding(), 0..6)) {
            findings.retain(|finding| !finding.blocks());
            prop_assert_eq!(Verdict::of(&findings, &[]), Verdict::Clean);
        }

        #[test]
        fn of_the_critics_findings_only_an_unintended_regression_is_red(finding in any_finding()) {
            let finding = Finding { source: Source::Critic, severity: Severity::High, ..finding };
            let is_red = finding.shows == Some(Shows::Regression) && finding.intent.is_none();
            let expected = if is_red { Verdict::Blocked } else { Verdict::Disputed };
            prop_assert_eq!(Verdict::of(&[finding], &[]), expected);
        }

        #[test]
        fn a_models_word_alone_is_never_red(mut findings in vec(any_finding(), 0..6)) {
            findings.retain(|finding| finding.source == Source::Critic && finding.proof.is_none());
            prop_assert_ne!(Verdict::of(&findings, &[]), Verdict::Blocked);
        }
    }
}
