//! The settings that a repository may choose. They are read from the tip of the target branch.

use std::{collections::BTreeMap, num::NonZeroU64};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::recipe::{ServiceKind, Variables};

/// Where a repository keeps its settings.
pub const FILE: &str = ".github/atlasbot.toml";

/// Says that a file which looks like the settings is not read, if one `exists` and [`FILE`] does not.
pub fn note_on_misnamed_file(exists: impl Fn(&str) -> bool) -> Option<String> {
    let stems = [".github/atlasbot", ".github/.atlasbot", "atlasbot", ".atlasbot"].into_iter();
    let mut paths =
        stems.flat_map(|stem| ["toml", "yml", "yaml", "json"].map(|end| format!("{stem}.{end}")));
    let misnamed = paths.find(|path| exists(path)).filter(|path| path != FILE)?;
    Some(format!("`{misnamed}` is not read: settings go in `{FILE}`, written as TOML"))
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Fail the check, and the Action's step, whenever the verdict is UNVERIFIED.
    pub fail_closed: bool,
    pub verify: Verify,
    pub review: Review,
    pub sast: Sast,
    pub skills: Skills,
    pub gates: Gates,
    pub weave: Weave,
    pub limits: Limits,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gates {
    /// Show the plan, and wait for `approve`, before any code is written.
    pub plan: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Weave {
    /// How many drafts to make of each part of a `weave`, up to 3. The best one is kept.
    pub drafts: u32,
    /// Seconds that one attempt at a part of a `weave` may take.
    pub lease_seconds: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Verify {
    /// The test command, or a list of commands. By default it is discovered.
    #[serde(deserialize_with = "one_or_many")]
    pub command: Vec<String>,
    /// The command, or commands, that install dependencies. By default they are discovered.
    #[serde(deserialize_with = "one_or_many")]
    pub setup: Vec<String>,
    /// The folder in which the set-up and the commands run. By default it is discovered.
    pub directory: Option<String>,
    /// Variables for set-up and tests, as a table of plain values. They are added to those that
    /// are discovered.
    #[serde(deserialize_with = "plain_values")]
    pub env: Variables,
    /// Servers to start beside the tests: `postgres`, `redis`. By default they are discovered.
    pub services: Option<Vec<ServiceKind>>,
    /// The longest that one test command may run, up to the operator's limit. When absent, it is
    /// ten times what the tests took without the change, and two minutes more.
    pub timeout_seconds: Option<NonZeroU64>,
    /// Globs for the JUnit XML files that the test command writes.
    #[serde(deserialize_with = "one_or_many")]
    pub report: Vec<String>,
    /// Tests that are allowed to fail.
    #[serde(deserialize_with = "one_or_many")]
    pub known_failures: Vec<String>,
    /// The names of CI checks whose results stand in for tests that cannot run in the sandbox.
    #[serde(deserialize_with = "one_or_many")]
    pub checks: Vec<String>,
    /// Whether reviews run tests. Proposals always do.
    pub on_review: bool,
    /// The seconds spent on mutation testing, which checks that the tests catch deliberate faults,
    /// or 0 for none. When absent, it follows from the time that the suite takes.
    pub mutation_seconds: Option<u32>,
    /// Whether changed lines that no test runs, and deliberate faults that no test catches, block a
    /// proposal. Otherwise they are advice.
    pub require_coverage: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    /// Files, folders or globs that the reviewing models do not read.
    #[serde(deserialize_with = "one_or_many")]
    pub ignore: Vec<String>,
    /// The language of the models' prose.
    pub language: Option<String>,
    /// The most comments that one review puts on lines.
    pub max_comments: usize,
    /// Review draft pull requests without being asked.
    pub drafts: bool,
    /// Review bots' pull requests without being asked.
    pub bots: bool,
    /// Instructions for parts of the tree, as tables with `path` and `text`.
    pub instructions: Vec<PathInstruction>,
    /// Checks whose findings reviews dismiss, as tables with `rule` and perhaps `path`.
    pub dismiss: Vec<StandingDismissal>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StandingDismissal {
    /// The `rule` of the findings. Those of critics, and failing tests, are not dismissed.
    pub rule: String,
    /// A file, folder or glob. By default the findings are dismissed everywhere.
    pub path: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PathInstruction {
    /// A file, folder or glob.
    pub path: String,
    /// What the models are told when a change touches it.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sast {
    /// The folder that holds the repository's own ast-grep rules.
    pub rules: String,
    /// Commands that print SARIF.
    #[serde(deserialize_with = "one_or_many")]
    pub tools: Vec<String>,
}

/// Overrides for the choice of the coder's skills.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Skills {
    /// Skills that always come first, in this order.
    #[serde(deserialize_with = "one_or_many")]
    pub pin: Vec<String>,
    /// Skills that are never used, even if pinned.
    #[serde(deserialize_with = "one_or_many")]
    pub exclude: Vec<String>,
    /// A multiplier for a skill's score, by its name. 0 removes the skill.
    pub boost: BTreeMap<String, f64>,
    /// If any are given, only skills of these categories are selected.
    #[serde(deserialize_with = "one_or_many")]
    pub categories: Vec<String>,
}

/// What one run may spend. A repository can lower the operator's limits, never raise them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Model tokens for one run, read and written.
    pub tokens: u64,
    /// US dollars for one run, at the prices in the model's settings.
    pub dollars: Option<f64>,
    /// Minutes for one run.
    pub minutes: u64,
    /// How many parts of a `weave` are written at once.
    pub pool: usize,
}

impl Default for Verify {
    fn default() -> Self {
        Self {
            command: Vec::new(),
            setup: Vec::new(),
            directory: None,
            env: Variables::new(),
            services: None,
            timeout_seconds: None,
            report: Vec::new(),
            known_failures: Vec::new(),
            checks: Vec::new(),
            on_review: true,
            mutation_seconds: None,
            require_coverage: true,
        }
    }
}

impl Default for Review {
    fn default() -> Self {
        Self {
            ignore: Vec::new(),
            language: None,
            max_comments: 10,
            drafts: false,
            bots: false,
            instructions: Vec::new(),
            dismiss: Vec::new(),
        }
    }
}

impl Default for Sast {
    fn default() -> Self {
        Self { rules: ".github/atlasbot/rules".to_owned(), tools: Vec::new() }
    }
}

impl Default for Weave {
    fn default() -> Self {
        Self { drafts: 1, lease_seconds: 30 * 60 }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { tokens: 4_000_000, dollars: None, minutes: 90, pool: 3 }
    }
}

/// Reads `PORT = 5432` and `DEBUG = true` as the text that a shell would hold.
fn plain_values<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Variables, D::Error> {
    use serde::de::Error;
    use serde_json::Value;

    let variable = |(name, value): (String, Value)| match value {
        _ if name.is_empty() || name.contains(['=', '\0']) => {
            Err(Error::custom(format!("`{name}` is not the name of a variable")))
        }
        Value::String(text) => Ok((name, text)),
        Value::Number(_) | Value::Bool(_) => Ok((name, value.to_string())),
        _ => Err(Error::custom(format!("`{name}` must be a string, a number or a boolean"))),
    };
    BTreeMap::deserialize(deserializer)?.into_iter().map(variable).collect()
}

/// Reads a string as a list of one.
fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum OneOrMany {
        One(String),
        Many(Vec<String>),
    }

    Ok(match OneOrMany::deserialize(deserializer)? {
        OneOrMany::One(one) => vec![one],
        OneOrMany::Many(many) => many,
    })
}
