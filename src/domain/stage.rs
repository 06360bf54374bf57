//! The stages of a run, and which may follow which.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most refine passes that one run may make.
pub const MAX_REFINE_PASSES: u32 = 2;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Stage {
    #[default]
    Init,
    IntentCaptured,
    Clarify,
    Triaged,
    Grounded,
    Coded,
    /// The floor and the critics have looked. It says nothing of what they found.
    Verified,
    Refine,
    Decomposed,
    Budgeted,
    Schedule,
    Integrate,
    Repair,
    Aggregate,
    Output,
}

impl Stage {
    pub fn leads_to(self, next: Self) -> bool {
        use Stage::*;
        matches!(
            (self, next),
            (Init, IntentCaptured)
                | (IntentCaptured, Clarify | Triaged)
                | (Clarify, Triaged)
                // A review or a replay has its change already.
                | (Triaged, Grounded | Verified)
                | (Grounded | Refine, Coded)
                | (Coded, Verified)
                | (Verified, Refine | Output)
                | (Triaged, Decomposed)
                // A plan that is refused becomes one atlas run.
                | (Decomposed, Budgeted | Grounded)
                | (Budgeted, Schedule | Aggregate)
                | (Schedule, Integrate)
                | (Integrate, Repair | Aggregate)
                | (Repair, Aggregate)
                | (Aggregate, Output)
        )
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Init => "INIT",
            Self::IntentCaptured => "INTENT_CAPTURED",
            Self::Clarify => "CLARIFY",
            Self::Triaged => "TRIAGED",
            Self::Grounded => "GROUNDED",
            Self::Coded => "CODED",
            Self::Verified => "VERIFIED",
            Self::Refine => "REFINE",
            Self::Decomposed => "DECOMPOSED",
            Self::Budgeted => "BUDGETED",
            Self::Schedule => "SCHEDULE",
            Self::Integrate => "INTEGRATE",
            Self::Repair => "REPAIR",
            Self::Aggregate => "AGGREGATE",
            Self::Output => "OUTPUT",
        })
    }
}
