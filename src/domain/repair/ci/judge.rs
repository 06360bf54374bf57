//! The findings and gaps that follow from the evidence of `fix ci`.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    failure::CiFailure,
    trial::{CiRepair, Diagnosis, Silencing, SilencingKind, StepRun, StepTrial},
};
use crate::domain::{
    evidence::Evidence,
    finding::{Finding, Gap, Lens, Severity},
    request::Request,
    suite::{TestOutcome, TestResult},
    text::{one_line, shortened, some_of},
};

pub const STEP_FAILS: &str = "ci-step-fails";
pub const SILENCED: &str = "check-silenced";

const MAX_FINDINGS: usize = 20;

/// Judges a run of `fix ci`. For any other run there is nothing to say.
pub fn judge(request: &Request, evidence: &Evidence) -> (Vec<Finding>, Vec<Gap>) {
    let Some(repair) = &evidence.ci_repair else { return Default::default() };
    let mut findings = Vec::from_iter(repair.silenced.iter().map(silenced));
    let mut gaps = Vec::new();
    let has_work = diagnoses(request, repair).any(|(.., diagnosis)| diagnosis.calls_for_a_change());
    for (failure, trial, diagnosis) in diagnoses(request, repair) {
        let (check, command) = (&failure.check, trial.short_command());
        match (&diagnosis, &trial.candidate) {
            (Diagnosis::Reproduced, None) => {
                gaps.push(Gap(format!("`{command}` fails, and was not run on any repair.")));
            }
            (Diagnosis::Reproduced, Some(after)) => {
                findings.extend(tests_tampered_with(trial, after, request, evidence));
                let target = trial.target.as_ref().filter(|target| !target.passed());
                if after.passed() {
                    continue;
                }
                match target.is_some_and(|target| after.adds_nothing_to(target)) {
                    true => gaps.push(Gap(format!(
                        "`{check}` will still fail, though only as it does on the target branch."
                    ))),
                    false => findings.push(still_fails(&command, after)),
                }
            }
            _ if has_work && diagnosis.is_not_the_changes() => {}
            _ => gaps.push(Gap(diagnosis.explain(failure, trial))),
        }
    }
    let mut seen = BTreeSet::new();
    findings.retain(|finding| seen.insert(finding.id.clone()));
    findings.truncate(MAX_FINDINGS);
    (findings, gaps)
}

pub fn diagnoses<'a>(
    request: &'a Request,
    repair: &'a CiRepair,
) -> impl Iterator<Item = (&'a CiFailure, &'a StepTrial, Diagnosis)> {
    let pairs = request.ci_failures.iter().zip(&repair.trials);
    pairs.map(|(failure, trial)| (failure, trial, trial.diagnosis(failure)))
}

impl Diagnosis {
    pub fn calls_for_a_change(&self) -> bool {
        matches!(self, Self::Reproduced | Self::Unreproduced(_))
    }

    /// Whether the pull request is shown not to be the cause.
    pub fn is_not_the_changes(&self) -> bool {
        matches!(self, Self::Flaky | Self::OnTarget | Self::Outage)
    }

    /// What was found, and what to do about it.
    pub fn explain(&self, failure: &CiFailure, trial: &StepTrial) -> String {
        let (check, command) = (&failure.check, trial.short_command());
        let what = match trial.is_test_command {
            true => format!("the test command `{command}`, which stands in for it,"),
            false => format!("`{command}`"),
        };
        match self {
            Self::Reproduced => {
                let after = match &trial.candidate {
                    Some(after) if after.passed() => ", and passes with it",
                    Some(_) => ", and with it too",
                    None => "",
                };
                format!("`{check}`: {what} fails here without the change{after}.")
            }
            Self::Unreproduced(why) => format!(
                "The failure of `{check}` could not be reproduced: {why}. Only CI can show that it \
                 is fixed."
            ),
            Self::PassesHere => format!(
                "The failure of `{check}` could not be reproduced: {what} passes here. It may be a \
                 flake, so re-run the check."
            ),
            Self::Flaky => format!(
                "`{check}` is flaky: here {what} both failed and passed on this commit. Re-run the \
                 check."
            ),
            Self::OnTarget => format!(
                "`{check}` also fails on the target branch, so this pull request is not the cause. \
                 Repair it there."
            ),
            Self::OnlyWhenMerged => format!(
                "`{check}` fails only once the target branch is merged in. Merge it, as \
                 `/atlasbot fix conflicts` does, and ask again."
            ),
            Self::Outage => format!(
                "`{check}` failed in an outage of its runner or of the network, and not because of \
                 the code. Re-run the check."
            ),
        }
    }
}

impl StepTrial {
    fn short_command(&self) -> String {
        shortened(&one_line(&self.command.trim().replace('\n', "; ").replace('`', "'")), 120)
    }
}

fn still_fails(command: &str, after: &StepRun) -> Finding {
    let finding = Finding::floor(STEP_FAILS, Lens::DoesItRun, Severity::High, command).saying(
        format!("`{command}` still fails"),
        "CI runs this command. Run it, and repair what it reports.",
    );
    Finding { output: Some(after.output.clone()).filter(|it| !it.trim().is_empty()), ..finding }
}

/// Guards the tests that only the step runs. The floor guards those of the project's own command.
fn tests_tampered_with(
    trial: &StepTrial,
    after: &StepRun,
    request: &Request,
    evidence: &Evidence,
) -> Option<Finding> {
    let guarded = evidence.base_results();
    let outcomes = BTreeMap::from_iter(after.tests.iter().map(|test| (&test.id, test.outcome)));
    let counts = |outcome: TestOutcome| outcome >= TestOutcome::Passed;
    let is_tampered_with = |test: &&TestResult| {
        let file = test.file.as_deref().unwrap_or(test.id.container());
        let is_gone = after.passed() && !outcomes.get(&test.id).copied().is_some_and(counts);
        let is_edited = test.outcome.is_failure() && evidence.touched.tests.contains(file);
        counts(test.outcome)
            && guarded.get(&test.id).is_none()
            && !request.rewrite_tests.contains(file)
            && (is_gone || is_edited)
    };
    let tests = trial.head.iter().flat_map(|head| &head.tests).filter(is_tampered_with);
    let ids = Vec::from_iter(tests.map(|test| test.id.as_str()));
    let finding = Finding::floor(SILENCED, Lens::TestAdequacy, Severity::High, ids.first()?);
    Some(finding.saying(
        "Tests that CI runs were removed, skipped or edited",
        format!(
            "Leave {} as before, and repair the code. Only `rewrite_tests:` lets them change.",
            some_of(&ids)
        ),
    ))
}

fn silenced(Silencing { kind, path, line }: &Silencing) -> Finding {
    let what = match kind {
        SilencingKind::Suppression => format!("`{path}` tells a checker to look away"),
        SilencingKind::Configuration => format!("`{path}` changes what is checked"),
        SilencingKind::Script => format!("`{path}` is part of the check, and was edited"),
        SilencingKind::Deletion => format!("`{path}` was deleted, and not repaired"),
    };
    let finding = Finding::floor(SILENCED, Lens::TestAdequacy, Severity::High, &what);
    let body = "That silences the check without satisfying it. Undo it, and repair what the check \
                reports.";
    finding.saying(what, body).at(path, *line)
}
