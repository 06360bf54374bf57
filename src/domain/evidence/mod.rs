//! What the floor observed, and what follows from it.
//!
//! The [`planner`] names experiments, the floor makes them, and [`experiments`] adds them up to
//! [`Evidence`]. [`Evidence::judge`] turns that into findings and gaps without I/O, so that anyone
//! can repeat the judgement from a receipt.

pub mod alignment;
mod asks;
pub mod cause;
mod commands;
mod corners;
pub mod edits;
mod environment;
mod exemption;
pub mod experiments;
mod failures;
mod flaky;
mod grouping;
pub mod hold;
mod inherited;
pub mod inspection;
mod judge;
mod leave;
mod likeness;
mod merged_in;
mod naming;
mod new_names;
pub mod objections;
mod old_forms;
mod parents;
mod phrases;
mod pinned;
pub mod planner;
mod planted;
mod proof;
mod repeats;
mod results;
mod rules;
#[cfg(test)]
pub mod samples;
mod selection;
mod suggestion;
mod terms;
#[cfg(test)]
mod tests;
mod tree_run;
pub mod trial;
mod unchecked;
mod unheld;
mod weakened;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    judge::Rule,
    likeness::read_alike,
    repeats::{Outcomes, Repeats},
    results::Results,
    rules::Rules,
    selection::Selection,
    terms::Terms,
    tree_run::{FailedSetup, RunSource, TreeRun},
};
use super::{
    ci::reported::Reported,
    learn::proof::SkillEvidence,
    recipe::RecipeRecord,
    repair::{ci::trial::CiRepair, comments::Trace, conflicts::MergeEvidence, coverage::Coverage},
    suite::TestId,
    sweep::report::SweepReport,
};

/// Everything that the floor's test findings rest on. A run that was not called for is null.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    #[serde(default)]
    pub rules: Rules,
    /// The commands that every run ran, in order.
    pub commands: Vec<String>,
    /// Where the commands and their set-up came from.
    #[serde(default)]
    pub recipe: Option<RecipeRecord>,
    #[serde(default)]
    pub network: NetworkAccess,
    /// The submodules and LFS files that the checkouts lack.
    #[serde(default)]
    pub absent: Vec<Absent>,
    /// Why nothing was run.
    pub not_run: Option<NotRun>,
    pub touched: Touched,
    #[serde(default)]
    pub inspection: inspection::Inspection,
    /// The tree before the change. Null when the change brings the first test command.
    pub base: Option<TreeRun>,
    /// A rerun of the base, made before a failure that is cached or reads differently is excused.
    #[serde(default)]
    pub base_again: Option<TreeRun>,
    /// The tree after the change.
    pub head: Option<TreeRun>,
    /// A rerun of the head, made before a failure is blamed.
    pub head_again: Option<TreeRun>,
    /// The base's tests, test data and runner configuration on the new source.
    pub old_tests: Option<TreeRun>,
    /// A rerun of the old tests, made before a failure is blamed.
    pub old_tests_again: Option<TreeRun>,
    /// The new tests on the base's source.
    pub old_source: Option<TreeRun>,
    /// For `setup`, the recipe on a tree that has only manifests, where no real test can pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without_source: Option<TreeRun>,
    /// For `learn`, what the loader and the selector made of the change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skill: Option<SkillEvidence>,
    /// For a sweep, what it read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sweep: Option<SweepReport>,
    /// For each base test that was moved, renamed or parametrised, the test that it became.
    pub successors: BTreeMap<TestId, TestId>,
    /// How the change edited the base's tests, by their syntax trees.
    #[serde(default)]
    pub test_edits: edits::TestEdits,
    /// The tests whose result differed between two runs, and what they did when repeated.
    #[serde(default)]
    pub repeats: BTreeMap<TestId, Repeats>,
    /// The tests and test files that fail on both sides, and were changed or use changed code.
    #[serde(default)]
    pub related_failures: BTreeSet<String>,
    /// For each changed file, the tests that it holds and no command reported.
    #[serde(default)]
    pub unreported: BTreeMap<String, Vec<String>>,
    /// The changed source files that the runner never compiled or loaded, where it can tell.
    #[serde(default)]
    pub unloaded: BTreeSet<String>,
    /// What the tests run of the changed code, and which faults in it they notice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<hold::Hold>,
    /// For `fix coverage`, the same of the pull request's code, without the new tests and with them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// For `fix comments`, what the change does at each of the request's threads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub threads: Vec<Trace>,
    /// For `fix conflicts`, the rest of what is known of the merge. `base` is then its first parent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merge: Option<Box<MergeEvidence>>,
    /// What CI reported for `verify.checks`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reported: Option<Reported>,
    /// For `fix ci`, what the failed steps did in the sandbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ci_repair: Option<CiRepair>,
    pub red_at_base: RedAtBase,
    /// How often the suite really ran, planted runs included. A selection of its tests counts only
    /// where it is one of the runs above, and the runs for `hold` do not count.
    pub suite_runs: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NotRun {
    NothingChanged,
    /// Only documents changed, and no code reads them.
    DocumentsOnly,
    /// `apply` changed only atlasbot's own settings or skills.
    OwnConfiguration,
    /// The settings have `verify.on_review = false`.
    SwitchedOff,
    /// The checks that `verify.checks` names stand in.
    LeftToCi,
    NoSandbox,
    NoCommand,
}

/// What becomes of a test that failed before the change and still fails.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RedAtBase {
    #[default]
    Counts,
    /// The change is one part of several, and the test is judged when they are combined.
    Deferred,
}

/// The changed files, by what they are to the suite. A file that holds both is in two lists.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Touched {
    /// Code under test, and all else that is in no other list.
    pub source: BTreeSet<String>,
    /// Tests and their data.
    pub tests: BTreeSet<String>,
    pub runner_config: BTreeSet<String>,
    pub documents: BTreeSet<String>,
    /// The files that `old_tests` puts back as they were.
    pub restored: BTreeSet<String>,
}

/// What the sandbox let the tests reach.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NetworkAccess {
    /// Whatever the host can reach.
    #[default]
    Host,
    /// A loopback of their own.
    Loopback,
    /// Nothing, because they cannot open an IP socket.
    NoSockets,
}

/// A path that the repository has and the checkout lacks: a submodule, or a file that LFS stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Absent {
    pub path: String,
    /// A whole sentence that names the path and says why it is absent.
    pub reason: String,
}

impl Evidence {
    pub fn runs(&self) -> impl Iterator<Item = &TreeRun> {
        let Self { base, base_again, head, head_again, old_tests, old_tests_again, .. } = self;
        let runs = [base, base_again, head, head_again, old_tests, old_tests_again];
        runs.into_iter().chain([&self.old_source]).flatten()
    }

    /// Whether set-up worked with the change, so that its commands ran.
    pub fn head_is_set_up(&self) -> bool {
        self.head.as_ref().is_some_and(|head| head.failed_setup.is_none())
    }

    /// Maps each test that a base test became back to that base test.
    fn predecessors(&self) -> BTreeMap<&TestId, &TestId> {
        self.successors.iter().map(|(old, new)| (new, old)).collect()
    }

    /// The results without the change, where a test that passed in either run has passed.
    pub fn base_results(&self) -> Results<'_> {
        Results::of(&self.base).retried(&self.base_again)
    }

    /// The results with the change, where a test that passed in either run has passed.
    pub fn results(&self) -> Results<'_> {
        Results::of(&self.head).retried(&self.head_again)
    }
}

impl Touched {
    fn contains(&self, path: &str) -> bool {
        [&self.source, &self.tests, &self.runner_config].iter().any(|files| files.contains(path))
    }

    fn has_test_side(&self) -> bool {
        !self.tests.is_empty() || !self.runner_config.is_empty()
    }
}
