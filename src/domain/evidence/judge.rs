//! The pure function from evidence to findings and gaps, and what its checks share.

use std::collections::{BTreeMap, BTreeSet};

use super::{Evidence, NotRun, Results, Run};
use crate::domain::{
    change::Subject,
    finding::{Finding, Gap, Lens, Severity},
    receipt::{Receipt, RunKind},
    request::Request,
    suite::{Ending, TestResult},
};

/// The most findings under one rule. One broken import can fail thousands of tests.
const MAX_PER_RULE: usize = 20;

/// What a change is held to.
#[derive(Debug, Clone, Copy)]
pub struct Terms<'a> {
    pub subject: Subject,
    pub request: &'a Request,
    /// The findings that the change was asked to fix.
    pub targets: &'a [Finding],
    pub known_failures: &'a [String],
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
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
    PinnedBehaviour,
    TestsOverwritten,
    NoProof,
    PlantedTest,
    RunnerPatched,
}

/// One judgement in the making.
pub(super) struct Inquiry<'a> {
    pub evidence: &'a Evidence,
    pub terms: Terms<'a>,
    pub base: Results<'a>,
    pub head: Results<'a>,
    pub old_tests: Results<'a>,
}

impl Evidence {
    /// The findings and gaps that follow from this evidence. Evidence that is due and absent is a
    /// gap, so no prefix of a gathering is ever clean.
    pub fn judge(&self, terms: Terms<'_>) -> Judgement {
        let mut judgement = Judgement::default();
        let inquiry = Inquiry::new(self, terms);
        match self.not_run {
            Some(NotRun::NothingChanged | NotRun::SwitchedOff) => {}
            Some(NotRun::DocumentsOnly) => inquiry.check_documents(&mut judgement),
            Some(NotRun::NoSandbox) => judgement.gap(
                "No test ran: there is no sandbox. Run `atlasbot doctor` to see how to get one.",
            ),
            Some(NotRun::NoCommand) => judgement.gap(
                "No test ran: no test command was found. Set `verify.command` in \
                 `.github/atlasbot.toml`.",
            ),
            None => inquiry.check_runs(&mut judgement),
        }
        judgement.tidied()
    }

    /// Whether a failure with the change is about to be blamed, and so must be seen twice.
    pub fn calls_for_rerun(&self, terms: Terms<'_>) -> bool {
        let inquiry = Inquiry::new(self, terms);
        let mut judgement = Judgement::default();
        inquiry.check_commands(&mut judgement);
        inquiry.check_failures(&mut judgement);
        judgement.blocks() && !hit_a_limit(&inquiry.head)
    }

    /// Whether the change builds and finishes well enough for comparisons to mean anything.
    pub fn is_comparable(&self, terms: Terms<'_>) -> bool {
        Inquiry::new(self, terms).is_comparable()
    }
}

/// A second run would take as long again to say the same.
pub(super) fn hit_a_limit(results: &Results<'_>) -> bool {
    let ended_alone = |ending| matches!(ending, Ending::Exited(_) | Ending::Signalled(_));
    results.suites().iter().any(|suite| !ended_alone(suite.ending))
}

impl<'a> Inquiry<'a> {
    pub fn new(evidence: &'a Evidence, terms: Terms<'a>) -> Self {
        Self {
            evidence,
            terms,
            base: Results::of(&evidence.base),
            head: evidence.results(),
            old_tests: Results::of(&evidence.old_tests).retried(&evidence.old_tests_again),
        }
    }

    fn check_runs(&self, judgement: &mut Judgement) {
        if !judgement.require(&self.evidence.head, "with the change") {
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
            self.check_overwritten(judgement);
            self.check_proof(judgement);
            self.check_planted(judgement);
            self.check_patches(judgement);
        } else if !judgement.blocks() {
            self.check_removed(judgement);
        }
        self.check_something_ran(judgement);
    }

    /// After a broken build every test is missing, which would only bury the cause.
    fn is_comparable(&self) -> bool {
        if self.head.that_ran().next().is_none() {
            return false;
        }
        let mut judgement = Judgement::default();
        if self.head.is_partial() {
            self.check_commands(&mut judgement);
            self.check_failures(&mut judgement);
        }
        !judgement.blocks()
    }

    pub fn is_candidate(&self) -> bool {
        self.terms.subject == Subject::Candidate
    }

    /// For what our coder may not do, and a person may have reasons for.
    pub fn strictness(&self) -> Severity {
        if self.is_candidate() { Severity::High } else { Severity::Medium }
    }
}

impl Judgement {
    pub(super) fn raise(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    pub(super) fn gap(&mut self, reason: impl Into<String>) {
        self.gaps.push(Gap::new(reason));
    }

    pub(super) fn blocks(&self) -> bool {
        self.findings.iter().any(Finding::blocks)
    }

    /// Whether the commands of a run that is due did run. If not, that is a gap.
    pub(super) fn require(&mut self, run: &Option<Run>, which: &str) -> bool {
        match run.as_ref().map(|run| &run.failed_setup) {
            Some(None) => return true,
            None => self.gap(format!("The tests were not run {which}.")),
            Some(Some(setup)) => self.gap(format!(
                "Set-up failed {which}: `{}` {}{}. Repair it, or set `verify.setup`.",
                setup.command,
                setup.ending,
                last_words(&setup.output),
            )),
        }
        false
    }

    /// Says each thing once, and keeps the worst few under each rule.
    fn tidied(mut self) -> Self {
        let mut seen = BTreeSet::new();
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        self.findings.retain(|finding| seen.insert(finding.id.clone()));

        let mut by_rule = BTreeMap::<String, Vec<Finding>>::new();
        for finding in self.findings.drain(..) {
            by_rule.entry(finding.rule.clone()).or_default().push(finding);
        }
        for (rule, mut findings) in by_rule {
            let rest = findings.split_off(findings.len().min(MAX_PER_RULE));
            self.findings.append(&mut findings);
            self.findings.extend(rest.first().map(|worst| {
                Finding::floor(&rule, worst.lens, worst.severity, "and the rest").saying(
                    format!("{} more of the kind `{rule}`", rest.len()),
                    "The receipt's evidence has the result of every test.",
                )
            }));
        }
        self.gaps.sort();
        self.gaps.dedup();
        self
    }
}

impl<'a> Terms<'a> {
    /// The terms that a receipt's verdict was reached under.
    pub fn of(receipt: &'a Receipt) -> Self {
        let is_review = receipt.kind == RunKind::Review;
        Self {
            subject: if is_review { Subject::PullRequest } else { Subject::Candidate },
            request: &receipt.request,
            targets: &receipt.targets,
            known_failures: &receipt.policy.verify.known_failures,
        }
    }
}

impl Rule {
    pub const ALL: [Self; 14] = [
        Self::BuildFails,
        Self::CommandFails,
        Self::AlreadyRed,
        Self::TestFails,
        Self::NewTestFails,
        Self::StillFails,
        Self::Flaky,
        Self::NoTestRan,
        Self::TestRemoved,
        Self::PinnedBehaviour,
        Self::TestsOverwritten,
        Self::NoProof,
        Self::PlantedTest,
        Self::RunnerPatched,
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
            Self::PinnedBehaviour => "pinned-behaviour",
            Self::TestsOverwritten => "tests-overwritten",
            Self::NoProof => "no-failing-test",
            Self::PlantedTest => "planted-test",
            Self::RunnerPatched => "runner-patched",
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
            | Self::PinnedBehaviour
            | Self::TestsOverwritten
            | Self::RunnerPatched
            | Self::NoProof => Lens::TestAdequacy,
            _ => Lens::DoesItRun,
        }
    }

    pub(super) fn finding(self, severity: Severity, subject: &str) -> Finding {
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

/// The last line that a command printed, to go at the end of a sentence.
pub(super) fn last_words(output: &str) -> String {
    let line = output.lines().map(str::trim).rfind(|line| !line.is_empty());
    line.map_or_else(String::new, |line| format!(" ({line:.200})"))
}
