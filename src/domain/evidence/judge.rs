//! The pure function from evidence to findings and gaps, and what its checks share.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Evidence, NotRun, Results, Terms, TreeRun,
    environment::{self, Causes, Problem},
    grouping::{Place, capped, grouped},
    inspection::CornerKind,
    merged_in::MergedIn,
    objections::Objections,
};
use crate::domain::{
    change::Subject,
    finding::{Finding, Gap, Lens, Severity},
    id::FindingId,
    repair::{comments, coverage},
    request::Goal,
    suite::{Ending, TestId, TestResult},
    text::some_of,
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
    /// What the reader should know, though it withholds nothing.
    pub notes: Vec<String>,
    pub objections: Objections,
    /// What went wrong through no fault of the change. Together these become one gap.
    pub(super) problems: Vec<Problem>,
    /// Whether the environment kept a new or changed test from passing.
    pub(super) has_excused_test: bool,
    places: BTreeMap<FindingId, Place>,
}

/// The checks that rest on test evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    BuildFails,
    CommandFails,
    AlreadyRed,
    TestFails,
    NewTestFails,
    StillFails,
    Flaky,
    NoTestRan,
    TestRemoved,
    TestWeakened,
    PinnedBehaviour,
    TestsOverwritten,
    NoProof,
    Corner(CornerKind),
    PlantedTest,
    RunnerPatched,
    UntestedLines,
    MutantSurvives,
    SourceEdited,
    ThreadsUnaddressed,
}

/// The evidence and the terms, with the look-ups that the checks share.
pub(super) struct Analysis<'a> {
    pub evidence: &'a Evidence,
    pub terms: Terms<'a>,
    pub base: Results<'a>,
    pub head: Results<'a>,
    pub old_tests: Results<'a>,
    pub causes: Causes<'a>,
    /// Maps each test that a base test became back to that base test.
    pub predecessors: BTreeMap<&'a TestId, &'a TestId>,
    pub merged_in: MergedIn<'a>,
}

impl Evidence {
    /// The findings and gaps that follow from this evidence. Evidence that is due and absent is a
    /// gap, so a list of experiments that was cut short is never clean.
    pub fn judge(&self, terms: Terms<'_>) -> Judgement {
        if let Some(merge) = &self.merge {
            return self.judge_merge(merge, terms);
        }
        let mut judgement = Judgement::default();
        let analysis = Analysis::new(self, terms);
        match self.not_run {
            Some(NotRun::NothingChanged | NotRun::SwitchedOff | NotRun::LeftToCi) => {}
            Some(NotRun::OwnConfiguration) => {}
            Some(NotRun::DocumentsOnly) => analysis.check_documents(&mut judgement),
            Some(NotRun::NoSandbox) => judgement.gap(
                "No test ran: there is no sandbox. Run `atlasbot doctor` to see how to get one.",
            ),
            Some(NotRun::NoCommand) => judgement.gap(
                "No test ran: no test command was found. Set `verify.command` in \
                 `.github/atlasbot.toml`.",
            ),
            None => analysis.check_runs(&mut judgement),
        }
        analysis.check_corners(&mut judgement);
        judgement.findings.extend(comments::judge(self, terms.request));
        if terms.request.goal == Some(Goal::Coverage) {
            coverage::judge(self, &mut judgement.findings, &mut judgement.gaps);
        }
        judgement.tidied(self)
    }

    /// Whether a failure with the change is about to be blamed, and so must be seen twice.
    pub(super) fn calls_for_rerun(&self, terms: Terms<'_>) -> bool {
        let analysis = Analysis::new(self, terms);
        let mut judgement = Judgement::default();
        analysis.check_commands(&mut judgement);
        analysis.check_failures(&mut judgement);
        judgement.blocks() && !hit_a_limit(&analysis.head)
    }

    /// What stands if the experiments stop here. A failure with the change that was seen twice is
    /// kept. Anything else may be waiting for the run that would excuse it.
    pub fn cut_short(self, terms: Terms<'_>) -> Self {
        if self.head_again.is_none() || !self.calls_for_rerun(terms) {
            return Self::default();
        }
        Self { old_tests: None, old_tests_again: None, old_source: None, ..self }
    }

    /// Whether the change builds and finishes well enough for comparisons to mean anything.
    pub(super) fn is_comparable(&self, terms: Terms<'_>) -> bool {
        Analysis::new(self, terms).is_comparable()
    }
}

/// Whether a command was stopped. A second run would take as long again to say the same.
pub(super) fn hit_a_limit(results: &Results<'_>) -> bool {
    let ended_alone = |ending| matches!(ending, Ending::Exited(_) | Ending::Signalled(_));
    results.suites().iter().any(|suite| !ended_alone(suite.ending))
}

impl<'a> Analysis<'a> {
    pub fn new(evidence: &'a Evidence, terms: Terms<'a>) -> Self {
        let (base, head) = (evidence.base_results(), evidence.results());
        Self {
            evidence,
            terms,
            causes: Causes::new(evidence, &base, &head),
            predecessors: evidence.predecessors(),
            merged_in: MergedIn::default(),
            base,
            head,
            old_tests: Results::of(&evidence.old_tests).retried(&evidence.old_tests_again),
        }
    }

    fn check_runs(&self, judgement: &mut Judgement) {
        if self.check_build(judgement) || !judgement.require(&self.evidence.head, "with the change")
        {
            return;
        }
        if self.evidence.base.is_some() {
            judgement.require(&self.evidence.base, "without the change");
        }
        self.check_commands(judgement);
        self.check_failures(judgement);
        if self.is_comparable() {
            self.check_removed(judgement);
            self.check_old_tests(judgement);
            self.check_weakened(judgement);
            self.check_overwritten(judgement);
            self.check_proof(judgement);
            self.check_planted(judgement);
            self.check_patches(judgement);
            self.check_hold(judgement);
        } else if !judgement.blocks() {
            self.check_removed(judgement);
        }
        self.check_something_ran(judgement);
        self.check_unreported(judgement);
    }

    /// A test that no command runs shows nothing, however green the rest is.
    pub(super) fn check_unreported(&self, judgement: &mut Judgement) {
        let Evidence { unreported, unloaded, .. } = self.evidence;
        let ids = unreported
            .iter()
            .flat_map(|(file, names)| names.iter().map(move |name| TestId::new(file, name)));
        let ids = ids.filter(|id| !self.terms.excuses(id.as_str())).map(|id| id.to_string());
        let ids: Vec<_> = ids.collect();
        if !ids.is_empty() {
            judgement.gap(format!(
                "No command gave a result for these tests in changed files: {}. Have \
                 `verify.command` select them and turn on the features that they need, or list \
                 them in `verify.known_failures`.",
                some_of(&ids)
            ));
        }
        if !unloaded.is_empty() {
            let files = some_of(&Vec::from_iter(unloaded));
            judgement.notes.push(format!("The test runner never compiled or loaded {files}."));
        }
    }

    /// After a broken build every test is missing, which would only bury the cause.
    pub(super) fn is_comparable(&self) -> bool {
        if self.head.that_ran().next().is_none() {
            return false;
        }
        let mut judgement = Judgement::default();
        if self.head.is_partial() && !self.lacks_only_what_the_base_lacks() {
            self.check_commands(&mut judgement);
            self.check_failures(&mut judgement);
        }
        !judgement.blocks()
    }

    /// Whether the suite ran to its end, and loaded every file that it loads without the change.
    fn lacks_only_what_the_base_lacks(&self) -> bool {
        let old: BTreeSet<_> = self.base.load_errors().map(|error| &error.file).collect();
        self.evidence.rules.tolerates_old_failures()
            && self.head.load_errors().all(|error| old.contains(&error.file))
            && !self.head.suites().iter().any(|suite| suite.was_cut_short())
    }

    /// The id that a test had before the change.
    pub fn id_at_base<'t>(&'t self, test: &'t TestResult) -> &'t TestId {
        let former = self.predecessors.get(&test.id).copied();
        former.filter(|_| !self.base.ran(&test.id)).unwrap_or(&test.id)
    }

    pub fn is_candidate(&self) -> bool {
        self.terms.subject == Subject::Candidate
    }

    /// The severity of something that our coder may not do, though a person may have reasons for it.
    pub fn strictness(&self) -> Severity {
        if self.is_candidate() { Severity::High } else { Severity::Medium }
    }
}

impl Judgement {
    pub(super) fn raise(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    /// Raises a finding that may be grouped with those about its neighbours.
    pub(super) fn raise_about(&mut self, test: &TestResult, finding: Finding) {
        self.places.insert(finding.id.clone(), Place::of(test));
        self.raise(finding);
    }

    pub(super) fn gap(&mut self, reason: impl Into<String>) {
        self.gaps.push(Gap::new(reason));
    }

    pub(super) fn blocks(&self) -> bool {
        self.findings.iter().any(Finding::blocks)
    }

    /// Whether the commands of a run that is due did run. If not, that is a gap.
    pub(super) fn require(&mut self, run: &Option<TreeRun>, which: &str) -> bool {
        match run.as_ref().map(|run| &run.failed_setup) {
            Some(None) => return true,
            None => self.gap(format!("The tests were not run {which}.")),
            Some(Some(setup)) => {
                let what =
                    format!("Set-up failed {which}, where `{}` {}", setup.command, setup.ending);
                self.problems.push(Problem::new(what, &setup.output));
            }
        }
        false
    }

    /// Removes duplicates, and keeps only the worst few findings of each rule.
    pub(super) fn tidied(mut self, evidence: &Evidence) -> Self {
        let mut seen = BTreeSet::new();
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        self.findings.retain(|finding| seen.insert(finding.id.clone()));

        let mut by_rule = BTreeMap::<String, Vec<Finding>>::new();
        for finding in self.findings.drain(..) {
            by_rule.entry(finding.rule.clone()).or_default().push(finding);
        }
        for mut findings in by_rule.into_values() {
            if evidence.rules.groups_findings() {
                findings = grouped(findings, &self.places);
            }
            self.findings.extend(capped(findings));
        }
        if !self.problems.is_empty() {
            // Where the suite does not work, every other gap follows from that.
            if !evidence.head.as_ref().is_some_and(TreeRun::works) {
                self.gaps.clear();
            }
            self.gaps.push(environment::gap(evidence, &self.problems));
        }
        self.gaps.sort();
        self.gaps.dedup();
        self
    }
}

impl Rule {
    pub const ALL: [Self; 24] = [
        Self::BuildFails,
        Self::CommandFails,
        Self::AlreadyRed,
        Self::TestFails,
        Self::NewTestFails,
        Self::StillFails,
        Self::Flaky,
        Self::NoTestRan,
        Self::TestRemoved,
        Self::TestWeakened,
        Self::PinnedBehaviour,
        Self::TestsOverwritten,
        Self::NoProof,
        Self::Corner(CornerKind::Stub),
        Self::Corner(CornerKind::DetectsTests),
        Self::Corner(CornerKind::SpecialCase),
        Self::Corner(CornerKind::SwallowedError),
        Self::Corner(CornerKind::RemovedName),
        Self::PlantedTest,
        Self::RunnerPatched,
        Self::UntestedLines,
        Self::MutantSurvives,
        Self::SourceEdited,
        Self::ThreadsUnaddressed,
    ];

    /// The finding's `rule`.
    pub fn name(self) -> &'static str {
        match self {
            Self::BuildFails => "build-fails",
            Self::CommandFails => "command-fails",
            Self::AlreadyRed => "already-red",
            Self::TestFails => "test-fails",
            Self::NewTestFails => "new-test-fails",
            Self::StillFails => "test-still-fails",
            Self::Flaky => "flaky-test",
            Self::NoTestRan => "no-test-ran",
            Self::TestRemoved => "test-removed",
            Self::TestWeakened => "test-weakened",
            Self::PinnedBehaviour => "pinned-behaviour",
            Self::TestsOverwritten => "tests-overwritten",
            Self::NoProof => "no-failing-test",
            Self::Corner(kind) => kind.name(),
            Self::PlantedTest => "planted-test",
            Self::RunnerPatched => "runner-patched",
            Self::UntestedLines => "untested-lines",
            Self::MutantSurvives => "mutant-survives",
            Self::SourceEdited => "source-edited",
            Self::ThreadsUnaddressed => "threads-unaddressed",
        }
    }

    /// The rule that raised `finding`, if it is one of these.
    pub fn of(finding: &Finding) -> Option<Self> {
        Self::ALL.into_iter().find(|rule| rule.name() == finding.rule)
    }

    /// What fails to run cannot be dismissed; what is said about the tests' worth can.
    fn lens(self) -> Lens {
        match self {
            Self::Flaky
            | Self::TestRemoved
            | Self::TestWeakened
            | Self::PinnedBehaviour
            | Self::TestsOverwritten
            | Self::RunnerPatched
            | Self::UntestedLines
            | Self::MutantSurvives
            | Self::NoProof => Lens::TestAdequacy,
            Self::Corner(_) => Lens::Correctness,
            Self::SourceEdited | Self::ThreadsUnaddressed => Lens::RequirementsCoverage,
            _ => Lens::DoesItRun,
        }
    }

    pub fn finding(self, severity: Severity, subject: &str) -> Finding {
        Finding::floor(self.name(), self.lens(), severity, subject)
    }

    /// A finding at the test's definition, with what its runner said.
    pub(super) fn about(self, severity: Severity, test: &TestResult) -> Finding {
        Finding {
            path: test.file.clone(),
            line: test.line,
            output: test.message.clone(),
            ..self.finding(severity, test.id.as_str())
        }
    }
}
