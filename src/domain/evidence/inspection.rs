//! What the syntax trees of the changed source show, without running anything.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::suite::TestId;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Inspection {
    /// The sorts of edit that a candidate consists of. A pull request's code is not sorted.
    pub edits: BTreeSet<EditKind>,
    pub corners: Vec<Corner>,
    /// For a bugfix, the names that the source gains and the changed tests use.
    pub new_names: BTreeSet<String>,
    /// If there are any, those that each new or edited test uses itself.
    pub new_names_by_test: BTreeMap<TestId, BTreeSet<String>>,
    /// If a candidate's new or edited test checks nothing, whether each of them checks anything.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub checks_by_test: BTreeMap<TestId, bool>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum EditKind {
    /// Any edit to code that is of no other kind.
    Logic,
    Comments,
    Annotations,
    Logging,
    Formatting,
    Imports,
    /// Code is renamed or moved, and is otherwise the same.
    Names,
    Tests,
    Documents,
    /// The settings of editors, linters, runners and CI.
    Tooling,
    /// Any other file that is not code, such as a manifest or a template.
    Data,
}

/// A corner that the change cut.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Corner {
    pub kind: CornerKind,
    pub path: String,
    pub line: u32,
    /// The line's text, unless it is long or holds a credential.
    pub quote: Option<String>,
    /// The name that was removed, or the test file that has the special case's values.
    pub detail: Option<String>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum CornerKind {
    Stub,
    DetectsTests,
    SpecialCase,
    SwallowedError,
    RemovedName,
}

impl CornerKind {
    /// The `rule` of its findings.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stub => "stub",
            Self::DetectsTests => "detects-tests",
            Self::SpecialCase => "special-case",
            Self::SwallowedError => "swallowed-error",
            Self::RemovedName => "removed-name",
        }
    }

    /// The words with which a maintainer allows it, in a request or in a `revise`.
    pub fn allowance(self) -> Option<&'static str> {
        match self {
            Self::Stub => Some("leave a stub"),
            Self::DetectsTests => Some("behave differently under test"),
            Self::SpecialCase => Some("as a special case"),
            Self::SwallowedError => Some("ignore errors"),
            Self::RemovedName => None,
        }
    }
}
