//! The things that are worth advice if they keep happening.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::likeness::are_alike;
use crate::domain::{id::AdviceId, policy::Limits};

/// The variants are in the order in which advice is listed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Symptom {
    Recipe {
        fault: RecipeFault,
    },
    /// A test fails, or a test file does not load, without the change.
    RedTest {
        test: String,
    },
    FlakyTest {
        test: String,
    },
    Budget {
        limit: Limit,
    },
    /// One of `sast.tools` gives no report.
    Tool {
        command: String,
    },
    /// A gap that none of the symptoms above explains.
    Gap {
        gist: String,
    },
    DismissedRule {
        rule: String,
    },
    /// A critic's finding is dismissed. `about` holds the words for the first of its kind.
    DismissedKind {
        about: String,
    },
    Feedback {
        text: String,
    },
    UnusedSkill {
        folder: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RecipeFault {
    Missing,
    Broken,
    /// The recipe that is tried first fails, and another one works.
    FallsBack,
    /// The commands leave out some of the changed tests.
    MissesTests,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Tokens,
    Dollars,
    Minutes,
}

/// What a run can look into. If it did and saw no symptom there, that speaks against the symptom.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Area {
    Recipe,
    Tests,
    ChangedTests,
    Steadiness,
    Budget,
    Gaps,
}

/// One time that a symptom was seen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Seen {
    pub symptom: Symptom,
    /// The error, the gap or the writer's words.
    pub detail: String,
    pub path: Option<String>,
}

impl Symptom {
    pub fn id(&self) -> AdviceId {
        AdviceId::of(&[&serde_json::to_string(self).expect("a symptom is plain data")])
    }

    pub fn seen(self, detail: impl Into<String>) -> Seen {
        Seen { symptom: self, detail: detail.into(), path: None }
    }

    /// People and models say one thing in many ways, so their words need only be alike.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::DismissedKind { about: one }, Self::DismissedKind { about: other })
            | (Self::Feedback { text: one }, Self::Feedback { text: other }) => {
                are_alike(one, other)
            }
            _ => self == other,
        }
    }

    /// How often it must be seen. Most requests need no particular skill, so a skill gets longer.
    pub fn threshold(&self) -> usize {
        if matches!(self, Self::UnusedSkill { .. }) { 10 } else { 3 }
    }

    /// Where a run would have seen it, and after how many runs in a row that did not it is over.
    pub fn ends_after(&self) -> Option<(Area, u8)> {
        Some(match self {
            Self::Recipe { fault: RecipeFault::MissesTests } => (Area::ChangedTests, 1),
            Self::Recipe { .. } => (Area::Recipe, 1),
            Self::RedTest { .. } => (Area::Tests, 1),
            Self::Tool { .. } | Self::Gap { .. } => (Area::Gaps, 1),
            // These come and go by their nature.
            Self::FlakyTest { .. } => (Area::Steadiness, 5),
            Self::Budget { .. } => (Area::Budget, 5),
            _ => return None,
        })
    }

    /// Whether it is a property of the commit that a run started from, which may be an old one.
    pub fn is_in_the_code(&self) -> bool {
        matches!(self, Self::Recipe { .. } | Self::RedTest { .. } | Self::FlakyTest { .. })
    }
}

impl Limit {
    pub const ALL: [Self; 3] = [Self::Tokens, Self::Dollars, Self::Minutes];

    /// Its key in `[limits]`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Tokens => "tokens",
            Self::Dollars => "dollars",
            Self::Minutes => "minutes",
        }
    }

    /// Its value, which is infinite if there is no limit.
    pub fn of(self, limits: &Limits) -> f64 {
        match self {
            Self::Tokens => limits.tokens as f64,
            Self::Dollars => limits.dollars.unwrap_or(f64::INFINITY),
            Self::Minutes => limits.minutes as f64,
        }
    }
}
