//! What a failed step did in the sandbox, and whose failure that makes it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::failure::{CiFailure, blames_the_network};
use crate::domain::{
    ci::CiState,
    evidence::cause::root_error,
    suite::{Ending, TestId, TestResult},
    text::pattern,
};

/// What differs between two runs that make the same complaints: folders, numbers and spacing.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(/[\w.@-]+){2,}/|\d+|\s+"));

/// The evidence of `fix ci`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CiRepair {
    /// One for each of the request's `ci_failures`, in order.
    pub trials: Vec<StepTrial>,
    /// The edits that would quiet a check without satisfying it.
    pub silenced: Vec<Silencing>,
}

/// The runs of one failed step. A run that was not called for is null.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StepTrial {
    /// The step's command, or else the project's test command. It is empty if there is neither.
    pub command: String,
    /// Whether no step was found, so that the test command stands in.
    pub is_test_command: bool,
    /// What CI has and the sandbox lacks, as part of a sentence.
    pub obstacle: Option<String>,
    /// Whether the project's own set-up was used, because the job's did not work here.
    pub uses_project_set_up: bool,
    pub head: Option<StepRun>,
    pub head_again: Option<StepRun>,
    /// On the tip of the target branch.
    pub target: Option<StepRun>,
    /// On the head merged with that tip, which is what CI tests.
    pub merged: Option<StepRun>,
    pub candidate: Option<StepRun>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StepRun {
    pub ending: Ending,
    /// The end of what it printed.
    pub output: String,
    /// Whether it was set-up that failed, so that the step never ran.
    pub in_set_up: bool,
    pub tests: Vec<TestResult>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Silencing {
    pub kind: SilencingKind,
    pub path: String,
    pub line: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SilencingKind {
    /// A comment or an attribute tells a checker to look away.
    Suppression,
    Configuration,
    /// The file is part of the command that checks.
    Script,
    /// The file that the check complained about is gone.
    Deletion,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Diagnosis {
    /// It fails in the sandbox too, and the pull request is why.
    Reproduced,
    /// The sandbox cannot tell, for this reason. A coder can still work from CI's report.
    Unreproduced(String),
    PassesHere,
    Flaky,
    OnTarget,
    OnlyWhenMerged,
    Outage,
}

impl StepTrial {
    pub fn diagnosis(&self, failure: &CiFailure) -> Diagnosis {
        use Diagnosis::*;
        if failure.lost_its_runner() {
            return Outage;
        }
        let fails = |run: &Option<StepRun>| run.as_ref().is_some_and(|run| !run.passed());
        let here = match (&self.head, &self.target) {
            (None, _) => Unreproduced(self.obstacle.clone().unwrap_or("it was not run".into())),
            (Some(head), _) if head.passed() && fails(&self.merged) && fails(&self.target) => {
                OnTarget
            }
            (Some(head), _) if head.passed() && fails(&self.merged) => return OnlyWhenMerged,
            (Some(head), _) if head.passed() && fails(&self.head_again) => Flaky,
            (Some(head), _) if head.passed() => self.after_a_pass(failure),
            _ if self.head_again.as_ref().is_some_and(StepRun::passed) => Flaky,
            (Some(head), Some(target)) if !target.passed() => self.of_both(head, target, failure),
            _ => Reproduced,
        };
        match here {
            Unreproduced(_) | PassesHere if failure.on_target == Some(CiState::Failed) => OnTarget,
            Unreproduced(_) | PassesHere if blames_the_network(&failure.report()) => Outage,
            diagnosis => diagnosis,
        }
    }

    fn after_a_pass(&self, failure: &CiFailure) -> Diagnosis {
        match &self.obstacle {
            Some(obstacle) => Diagnosis::Unreproduced(format!("it passes here, and {obstacle}")),
            None if self.is_test_command && failure.points_at_code() => Diagnosis::Unreproduced(
                "the target branch's workflows have no such step, and the tests pass here".into(),
            ),
            None => Diagnosis::PassesHere,
        }
    }

    /// Diagnoses a step that fails here on the target branch too.
    fn of_both(&self, head: &StepRun, target: &StepRun, failure: &CiFailure) -> Diagnosis {
        let error = root_error(&head.output);
        let is_alike = head.adds_nothing_to(target);
        let why = match &self.obstacle {
            _ if head.in_set_up => format!("its set-up fails here (`{error}`)"),
            _ if head.ending.lacks_program() => format!("a program is missing here (`{error}`)"),
            _ if !is_alike => return Diagnosis::Reproduced,
            Some(obstacle) => obstacle.clone(),
            None if blames_the_network(&head.output) => format!("it needs the network (`{error}`)"),
            None if failure.on_target == Some(CiState::Passed) => {
                format!("here it fails on the target branch too, where CI passes (`{error}`)")
            }
            None => return Diagnosis::OnTarget,
        };
        Diagnosis::Unreproduced(why)
    }
}

impl StepRun {
    pub fn passed(&self) -> bool {
        self.ending.succeeded() && self.failed_tests().is_empty()
    }

    /// Whether the step itself never started.
    pub fn lacks_tools(&self) -> bool {
        self.in_set_up || self.ending.lacks_program()
    }

    /// Whether every failed test, or else every line of output, is one that `other` has too.
    pub fn adds_nothing_to(&self, other: &Self) -> bool {
        let failed = self.failed_tests();
        if !failed.is_empty() {
            return failed.is_subset(&other.failed_tests());
        }
        let (own, others) = (self.lines(), other.lines());
        self.ending == other.ending
            && own.iter().all(|(line, times)| others.get(line) >= Some(times))
    }

    fn failed_tests(&self) -> BTreeSet<&TestId> {
        self.tests.iter().filter(|test| test.outcome.is_failure()).map(|test| &test.id).collect()
    }

    fn lines(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for line in self.output.lines() {
            *counts.entry(INCIDENTAL.replace_all(line, "").into_owned()).or_default() += 1;
        }
        counts
    }
}
