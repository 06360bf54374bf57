use super::{
    audit::contradictions,
    failure::CiFailure,
    judge::judge,
    request,
    trial::{CiRepair, Diagnosis, Diagnosis::*, StepRun, StepTrial},
};
use crate::domain::{
    ci::{CiCheck, CiState, reported::Reported},
    evidence::{Evidence, NotRun},
    receipt::{Receipt, RunKind},
    suite::{Ending, TestOutcome, TestResult},
    testing,
    verdict::{Status, Verdict},
};

/// A run that passes if it prints nothing.
fn run(output: &str) -> Option<StepRun> {
    let code = if output.contains("not found") { 127 } else { (!output.is_empty()).into() };
    let (ending, output) = (Ending::Exited(code), output.to_owned());
    Some(StepRun { ending, output, in_set_up: false, tests: Vec::new() })
}

fn trial([head, again, target]: [&str; 3]) -> StepTrial {
    StepTrial { head: run(head), head_again: run(again), target: run(target), ..Default::default() }
}

fn logged(log: &str) -> CiFailure {
    CiFailure { log: log.to_owned(), ..CiFailure::default() }
}

fn repaired(trials: Vec<StepTrial>) -> Receipt {
    let request = request(vec![CiFailure::default(); trials.len()]);
    let ci_repair = Some(CiRepair { trials, silenced: Vec::new() });
    let evidence = Evidence { ci_repair, ..Evidence::default() };
    let (findings, gaps) = judge(&request, &evidence);
    Receipt { request, evidence, findings, gaps, ..testing::receipt(RunKind::Atlas) }.conclude()
}

#[test]
fn the_runs_say_whose_failure_it_is() {
    let (old, moved) = ("/tmp/a/x.c:1: bad", "/tmp/b/x.c:9: bad");
    let both = "/tmp/a/x.c:1: bad\n/tmp/a/y.c:1: bad";
    for (runs, expected) in [
        ([old, old, ""], Reproduced),
        ([both, both, moved], Reproduced),
        ([old, old, moved], OnTarget),
        ([old, "", ""], Flaky),
        (["", old, ""], Flaky),
        (["", "", ""], PassesHere),
    ] {
        assert_eq!(trial(runs).diagnosis(&logged("")), expected, "{runs:?}");
    }
    let merged = StepTrial { merged: run(old), ..trial(["", "", ""]) };
    assert_eq!(merged.diagnosis(&logged("")), OnlyWhenMerged);
}

#[test]
fn what_only_the_sandbox_lacks_is_not_blamed_on_the_target_branch() {
    let is_unreproduced = |diagnosis: Diagnosis| matches!(diagnosis, Unreproduced(_));
    assert!(is_unreproduced(trial(["sh: docker: not found"; 3]).diagnosis(&logged(""))));
    let passes_there = CiFailure { on_target: Some(CiState::Passed), ..logged("") };
    assert!(is_unreproduced(trial(["no GPU"; 3]).diagnosis(&passes_there)));
}

#[test]
fn a_log_that_speaks_of_the_network_does_not_excuse_what_fails_here() {
    let network = logged("npm error ECONNRESET");
    assert_eq!(trial(["", "", ""]).diagnosis(&network), Outage);
    assert_eq!(trial(["bad", "bad", ""]).diagnosis(&network), Reproduced);
    let lost = logged("Error: The runner has received a shutdown signal.");
    assert_eq!(StepTrial::default().diagnosis(&lost), Outage);
}

#[test]
fn every_reproduced_step_must_pass_and_another_branchs_failure_withholds_nothing() {
    let after = |output| StepTrial { candidate: run(output), ..trial(["new", "new", ""]) };
    for (trials, expected) in [
        (vec![after("")], Verdict::Clean),
        (vec![after(""), after("new")], Verdict::Blocked),
        (vec![after(""), trial(["old"; 3])], Verdict::Clean),
        (vec![after(""), trial([""; 3])], Verdict::Incomplete),
        (vec![trial(["old"; 3])], Verdict::Incomplete),
    ] {
        let receipt = repaired(trials);
        assert_eq!((receipt.verdict(), contradictions(&receipt)), (expected, Vec::new()));
    }
}

#[test]
fn a_test_that_only_the_step_runs_must_pass_and_not_just_stop_failing() {
    let verdict = |now: Option<TestOutcome>| {
        let with = |run: Option<StepRun>, outcome: Option<TestOutcome>| {
            let tests = Vec::from_iter(outcome.map(|it| TestResult::new("db::saves".into(), it)));
            run.map(|run| StepRun { tests, ..run })
        };
        let (head, candidate) = (with(run("bad"), Some(TestOutcome::Failed)), with(run(""), now));
        repaired(vec![StepTrial { head, candidate, ..trial(["bad", "bad", ""]) }]).verdict()
    };
    let outcomes = [Some(TestOutcome::Passed), Some(TestOutcome::Skipped), None];
    assert_eq!(outcomes.map(verdict), [Verdict::Clean, Verdict::Blocked, Verdict::Blocked]);
}

#[test]
fn a_failed_step_cannot_be_edited_out_of_a_receipt() {
    let failed = repaired(vec![StepTrial { candidate: run("new"), ..trial(["new", "new", ""]) }]);
    let mut forged = Receipt { findings: Vec::new(), ..failed }.conclude();
    assert!(contradictions(&forged)[0].contains("still fails"));
    forged.evidence.ci_repair = None;
    assert!(contradictions(&forged)[0].contains("not every failure"));
}

#[test]
fn a_review_is_verified_only_by_the_checks_that_its_policy_names() {
    let mut waiting = testing::receipt(RunKind::Review);
    waiting.policy.verify.checks = vec!["db".to_owned()];
    waiting.evidence.not_run = Some(NotRun::LeftToCi);
    let asked = Reported { names: vec!["db".to_owned()], ..Reported::default() };
    let waiting = waiting.with_reported(asked.clone());
    let ended = |state| {
        waiting.clone().with_reported(asked.with_checks([CiCheck { name: "db".into(), state }]))
    };
    let (passed, failed) = (ended(CiState::Passed), ended(CiState::Failed));
    assert!(waiting.waits_for_ci() && !failed.waits_for_ci());
    assert_eq!((passed.status, contradictions(&passed)), (Status::Verified, Vec::new()));

    let edits: [fn(&mut Receipt); 3] = [
        |_| {},
        |receipt| receipt.evidence.reported = None,
        |receipt| receipt.evidence.reported = Some(Reported::default()),
    ];
    for (edit, receipt) in edits.iter().flat_map(|edit| [(edit, &waiting), (edit, &failed)]) {
        let mut forged = Receipt { findings: vec![], gaps: vec![], ..receipt.clone() }.conclude();
        edit(&mut forged);
        assert!(!contradictions(&forged).is_empty());
    }
}
