//! What one run of a test command showed, test by test.

use std::{collections::BTreeSet, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::words::is_in_name;

/// How a sandboxed command stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It exited by itself, with this code.
    Exited(i32),
    /// It died of this signal, which we did not send.
    Signalled(i32),
    TimedOut,
    OutOfMemory,
    TooManyProcesses,
    TooMuchOutput,
    Cancelled,
}

impl Ending {
    pub fn succeeded(self) -> bool {
        self == Self::Exited(0)
    }

    /// Whether this is one of the shell's codes for a program that it cannot start.
    pub fn lacks_program(self) -> bool {
        matches!(self, Self::Exited(126 | 127))
    }
}

/// The text follows a subject, as in "the command timed out".
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with code {code}"),
            Self::Signalled(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::OutOfMemory => f.write_str("ran out of memory"),
            Self::TooManyProcesses => f.write_str("started too many processes"),
            Self::TooMuchOutput => f.write_str("printed too much"),
            Self::Cancelled => f.write_str("was cancelled"),
        }
    }
}

/// A source of per-test results.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Runner {
    Pytest,
    Unittest,
    /// `cargo test` and nextest, which run the same binaries.
    Cargo,
    NodeTest,
    Jest,
    Vitest,
    Go,
    /// JUnit XML from Maven or Gradle, or named by `verify.report`.
    Junit,
    Mocha,
    Ava,
    /// The npm package `tap`.
    NodeTap,
    Tape,
    Jasmine,
    Bun,
    Ctest,
    /// Anything else that writes the Test Anything Protocol.
    Tap,
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pytest => "pytest",
            Self::Unittest => "unittest",
            Self::Cargo => "cargo test",
            Self::NodeTest => "node --test",
            Self::Jest => "Jest",
            Self::Vitest => "Vitest",
            Self::Go => "go test",
            Self::Junit => "the JUnit report",
            Self::Mocha => "Mocha",
            Self::Ava => "AVA",
            Self::NodeTap => "tap",
            Self::Tape => "tape",
            Self::Jasmine => "Jasmine",
            Self::Bun => "bun test",
            Self::Ctest => "CTest",
            Self::Tap => "the TAP stream",
        })
    }
}

/// Names a test alike in every checkout: `tests/test_paging.py::TestPages::test_second`.
///
/// The first part is a file, or the root file of a Rust target, a Go package's folder or a JUnit
/// class.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct TestId(String);

impl TestId {
    pub fn new(container: &str, name: &str) -> Self {
        Self([container, name].join("::"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first part, which says where the test lives.
    pub fn container(&self) -> &str {
        self.0.split_once("::").map_or("", |(first, _)| first)
    }

    /// All but the first part: what stays the same when a test moves to another file.
    pub fn local(&self) -> &str {
        self.0.split_once("::").map_or(&self.0, |(_, rest)| rest)
    }

    /// The last part with its parameters: what stays the same in another class or module.
    pub fn leaf(&self) -> &str {
        let local = self.local();
        let start = without_parameters(local).rfind("::").map_or(0, |at| at + 2);
        &local[start..]
    }

    /// The whole id without its parameters: what the cases of one function share.
    pub fn function(&self) -> &str {
        let parameters = self.leaf().len() - self.bare().len();
        &self.0[..self.0.len() - parameters]
    }

    /// The name as the source spells it, without parameters.
    pub fn bare(&self) -> &str {
        without_parameters(self.leaf())
    }
}

fn without_parameters(name: &str) -> &str {
    match name.find('[') {
        Some(at) if name.ends_with(']') && name[..at].ends_with(is_in_name) => &name[..at],
        _ => name,
    }
}

impl From<&str> for TestId {
    fn from(id: &str) -> Self {
        Self(id.to_owned())
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// How one test ended. Of two reports of one test, the greater stands.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Outcome")]
pub enum TestOutcome {
    Skipped,
    ExpectedFailure,
    Passed,
    /// A fixture or a hook failed, or the process died under the test.
    Errored,
    /// An assertion failed, or the test raised an error.
    Failed,
}

impl TestOutcome {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Errored)
    }
}

/// One test's result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestResult {
    pub id: TestId,
    pub outcome: TestOutcome,
    /// The file that defines the test, from the repository's root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// What the runner said about a failure, cut to a readable size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl TestResult {
    pub fn new(id: TestId, outcome: TestOutcome) -> Self {
        Self { id, outcome, file: None, line: None, message: None }
    }

    /// The message, which is empty where there is none.
    pub fn said(&self) -> &str {
        self.message.as_deref().unwrap_or_default()
    }
}

/// Code that did not build, import or collect, so that its tests never ran.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct LoadError {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
}

/// A reason not to take a run's results at their word.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Anomaly {
    /// A process ended before its runner had finished, as after `os._exit(0)`.
    Unfinished { runner: Runner },
    /// Something failed, yet the command exited with 0.
    FailuresButExitZero,
    /// Results were due in this file, and it is missing, broken or too large.
    UnreadableReport { path: String, reason: String },
    /// The tests imported a module of the project from outside the checkout.
    ForeignCode { module: String, path: String },
    /// The code under test, in this file, replaced a function of the runner.
    PatchedRunner { function: String, path: String },
}

impl fmt::Display for Anomaly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unfinished { runner } => {
                write!(f, "the process ended before {runner} had finished")
            }
            Self::FailuresButExitZero => f.write_str("tests failed, yet the command exited with 0"),
            Self::UnreadableReport { path, reason } => {
                write!(f, "the report {path} cannot be used: {reason}")
            }
            Self::PatchedRunner { function, path } => {
                write!(f, "{path} replaces the test runner's {function}")
            }
            Self::ForeignCode { module, path } => {
                write!(f, "the tests imported {module} from {path}, outside the checkout")
            }
        }
    }
}

/// One run of one command on one tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SuiteRun {
    pub command: String,
    pub ending: Ending,
    /// The runners that started. With none, the command is a linter or a runner that we don't know.
    pub runners: Vec<Runner>,
    /// The results are sorted by id, and each id occurs once.
    pub tests: Vec<TestResult>,
    pub load_errors: Vec<LoadError>,
    pub anomalies: Vec<Anomaly>,
    /// The end of what the command printed.
    pub output: String,
    pub millis: u64,
    /// The part of that time that went into compiling, where the runner says. Receipts lack it.
    #[serde(skip)]
    pub build_millis: u64,
    /// The checkout's files that the runner compiled or loaded, where it can tell. Receipts keep
    /// only what follows from it.
    #[serde(skip)]
    pub loaded: BTreeSet<String>,
}

impl SuiteRun {
    pub fn get(&self, id: &TestId) -> Option<&TestResult> {
        let found = self.tests.binary_search_by(|test| test.id.cmp(id));
        found.ok().map(|at| &self.tests[at])
    }

    pub fn failures(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().filter(|test| test.outcome.is_failure())
    }

    /// Whether tests ran to their end and nearly all passed. A tenth of the tests may fail and a
    /// tenth of the files may not load; in a small suite three may, if the rest outweigh them.
    pub fn works(&self) -> bool {
        let passed = self.tests.iter().filter(|test| test.outcome == TestOutcome::Passed).count();
        let failed = self.failures().count();
        let whole: BTreeSet<_> = self.tests.iter().map(|test| test.id.container()).collect();
        let broken: BTreeSet<_> = self.load_errors.iter().map(|error| &error.file).collect();
        let are_few = |bad: usize, good: usize| bad <= 3 || bad * 9 <= good;
        !self.was_cut_short()
            && (failed < passed && are_few(failed, passed))
            && (broken.len() <= whole.len() && are_few(broken.len(), whole.len()))
    }

    /// Whether the command or its runner ended before its work was done.
    pub fn was_cut_short(&self) -> bool {
        !matches!(self.ending, Ending::Exited(_))
            || self.anomalies.iter().any(|anomaly| matches!(anomaly, Anomaly::Unfinished { .. }))
    }

    /// Whether the command failed though no test did and everything loaded.
    pub fn unexplained_failure(&self) -> bool {
        !self.ending.succeeded() && self.load_errors.is_empty() && self.failures().next().is_none()
    }
}

/// What became of a planted test, which must fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// It failed, as it should.
    Failed,
    Passed,
    /// The command did not report it, or skipped it.
    Missing,
    /// No passing test had a file to plant it in.
    NotPlantable,
}

/// A test file that was planted in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Site {
    pub file: String,
    /// The assertion that the planted test rests on, such as `self.assertEqual(2, 3)`.
    pub assertion: String,
    pub fate: Fate,
}

/// A run with tests that must fail planted beside the real ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Planting {
    pub sites: Vec<Site>,
}

impl Planting {
    /// The worst fate of any site.
    pub fn fate(&self) -> Fate {
        [Fate::Passed, Fate::Missing, Fate::Failed]
            .into_iter()
            .find(|fate| self.with(*fate).next().is_some())
            .unwrap_or(Fate::NotPlantable)
    }

    /// A site where a test that must fail was reported as passing.
    pub fn passed(&self) -> Option<&Site> {
        self.with(Fate::Passed).next()
    }

    /// A file whose planted test the command reports at `base` and no longer here.
    ///
    /// A file that is new or gone proves nothing while some other file still reports its own.
    pub fn lost_since<'a>(&self, base: &'a Self) -> Option<&'a str> {
        let none_reported = self.with(Fate::Failed).next().is_none();
        let is_lost =
            |file: &str| none_reported || self.with(Fate::Missing).any(|site| site.file == file);
        base.with(Fate::Failed).map(|site| site.file.as_str()).find(|file| is_lost(file))
    }

    fn with(&self, fate: Fate) -> impl Iterator<Item = &Site> {
        self.sites.iter().filter(move |site| site.fate == fate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planting(sites: &[(&str, Fate)]) -> Planting {
        let site = |&(file, fate): &(&str, Fate)| Site {
            file: file.to_owned(),
            assertion: String::new(),
            fate,
        };
        Planting { sites: sites.iter().map(site).collect() }
    }

    #[test]
    fn an_id_splits_outside_its_parameters() {
        let id = TestId::new("tests/test_a.py", "TestA::test_b[x::y]");
        assert_eq!(id.container(), "tests/test_a.py");
        assert_eq!(id.local(), "TestA::test_b[x::y]");
        assert_eq!(id.leaf(), "test_b[x::y]");
        assert_eq!(id.bare(), "test_b");
        assert_eq!(TestId::new("a.js", "pages::gives []").bare(), "gives []");
    }

    #[test]
    fn one_passing_plant_outweighs_any_that_fail() {
        let mixed = planting(&[("a", Fate::Failed), ("b", Fate::Passed)]);
        assert_eq!(mixed.fate(), Fate::Passed);
        assert_eq!(planting(&[]).fate(), Fate::NotPlantable);
    }

    #[test]
    fn a_plant_is_lost_only_where_the_base_reports_it() {
        let base = planting(&[("a", Fate::Failed), ("b", Fate::Failed)]);
        let new_file = planting(&[("a", Fate::Failed), ("new", Fate::Missing)]);
        let old_file = planting(&[("a", Fate::Failed), ("b", Fate::Missing)]);
        assert_eq!(new_file.lost_since(&base), None);
        assert_eq!(old_file.lost_since(&base), Some("b"));
        assert_eq!(planting(&[]).lost_since(&base), Some("a"));
        assert_eq!(old_file.lost_since(&planting(&[("b", Fate::Missing)])), None);
    }
}
