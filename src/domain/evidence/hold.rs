//! Which changed lines the tests run, and which deliberate faults in them the tests notice.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::suite::TestId;

/// The results of running the tests with probes and mutants in the changed code.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hold {
    /// Whether `verify.require_coverage` is false, so that nothing here blocks.
    pub is_advice: bool,
    /// For each file, the changed lines that tests run. Lines that need no test are not counted.
    pub run: BTreeMap<String, BTreeSet<u32>>,
    pub unrun: Vec<Unrun>,
    /// The mutants of the code that tests run, riskiest first.
    pub mutants: Vec<Mutant>,
    /// The tests that fail without the change and run none of the changed code, if all do so.
    pub idle: BTreeSet<TestId>,
    /// The tests that stop passing once the probes are in. They count only as far as they get.
    pub disturbed: BTreeSet<TestId>,
    /// For each file, the functions that a disturbed test from before the change may go on to hold.
    /// Nothing in them blocks.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub in_doubt: BTreeMap<String, BTreeSet<String>>,
    /// What could not be measured, as whole sentences.
    pub unmeasured: Vec<String>,
}

/// Changed lines of one function that no test runs, with no line between them that a test does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unrun {
    pub path: String,
    pub function: String,
    pub lines: BTreeSet<u32>,
    /// The text of the first line.
    pub code: String,
}

/// A deliberate fault.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mutant {
    pub path: String,
    pub line: u32,
    pub function: String,
    pub kind: MutantKind,
    /// The code as it is, on one line.
    pub before: String,
    /// The code with the fault. It is empty where a whole line is deleted.
    pub after: String,
    pub fate: MutantFate,
}

/// The kinds of fault, from the one whose survival says most.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum MutantKind {
    /// The function does nothing, and returns another value of its type.
    Function,
    Boundary,
    Negation,
    Operator,
    Deletion,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MutantFate {
    /// A test failed. None is named if the run hung, crashed or did not load.
    Caught {
        by: Option<TestId>,
    },
    Survived,
    /// No passing test reached it, or not every test that should have run did.
    Inconclusive,
    /// The budget was used up.
    Untried,
    /// An earlier review had these lines, and left no finding about them.
    Reviewed,
}

impl Hold {
    /// How many changed lines the tests run, and how many there are.
    pub fn lines(&self) -> (usize, usize) {
        let run = self.run.values().map(BTreeSet::len).sum();
        let unrun = self.unrun.iter().flat_map(|it| it.lines.iter().map(|line| (&it.path, line)));
        (run, run + BTreeSet::from_iter(unrun).len())
    }

    /// How many mutants the tests catch, and how many got an answer.
    pub fn faults(&self) -> (usize, usize) {
        let caught = self.mutants.iter().filter(|it| it.is_caught()).count();
        (caught, caught + self.with(MutantFate::Survived).count())
    }

    pub fn with(&self, fate: MutantFate) -> impl Iterator<Item = &Mutant> {
        self.mutants.iter().filter(move |mutant| mutant.fate == fate)
    }
}

impl Mutant {
    pub fn is_caught(&self) -> bool {
        matches!(self.fate, MutantFate::Caught { .. })
    }

    pub fn is_whole_function(&self) -> bool {
        self.kind == MutantKind::Function
    }
}
