//! What a trial does to a claim, over several reviews.

use serde_json::json;

use super::{ClaimState::*, *};
use crate::domain::{
    diff::Diff,
    finding::{Duplicate, Lens, Severity, Source},
    testing::{intended, reproduced, sha},
};

const WRONG: &str = "E  assert 10 == 0";

fn opinion(severity: Severity) -> Finding {
    let finding = Finding::floor("correctness", Lens::Correctness, severity, "");
    let reproducer = Some(Reproducer::default());
    Finding { source: Source::Critic, reproducer, ..finding.saying("Wrong", "") }
}

fn regression() -> Finding {
    reproduced(opinion(Severity::High), "test", WRONG, Observed::Passes)
}

fn trial(outcome: TrialOutcome, head: Observed, base: Option<Observed>) -> Trial {
    Trial { outcome, head: head.to_string(), base: base.map(|base| base.to_string()) }
}

fn passing() -> Trial {
    trial(TrialOutcome::Refuted, Observed::Passes, None)
}

fn failing(outcome: TrialOutcome, message: &str, base: Observed) -> Trial {
    trial(outcome, Observed::Fails(message), Some(base))
}

/// An open finding after a push, on which its reproducer has this trial.
fn after_a_push(finding: Finding, targets: &[Finding], trial: Trial) -> Finding {
    let claims = vec![Claim { finding, state: Open }];
    try_claims(claims, targets, None, |_, _| Ok(trial.clone())).unwrap().remove(0).claim.finding
}

#[test]
fn a_regression_stays_red_until_a_run_shows_otherwise() {
    let is_red = |trial| after_a_push(regression(), &[], trial).fails_the_check();
    assert!(is_red(trial(TrialOutcome::Inconclusive, Observed::NotRun("no sandbox"), None)));
    assert!(is_red(failing(TrialOutcome::Reproduced, "E  assert 20 == 0", Observed::Passes)));
    assert!(!is_red(failing(TrialOutcome::Inconclusive, WRONG, Observed::Fails(WRONG))));
    assert!(!is_red(passing()));
}

#[test]
fn a_fix_that_fails_leaves_its_target_as_it_was() {
    let trial = failing(TrialOutcome::Reproduced, "E  assert 20 == 0", Observed::Fails(WRONG));
    assert_eq!(after_a_push(regression(), &[regression()], trial), regression());
}

#[test]
fn an_intended_change_stays_one_while_the_test_fails_in_the_same_way() {
    let stays = |message| {
        let trial = failing(TrialOutcome::Reproduced, message, Observed::Passes);
        after_a_push(intended(regression()), &[], trial).is_intended()
    };
    assert!(stays(WRONG) && !stays("E  KeyError: 'size'"));
}

#[test]
fn what_the_first_release_stored_is_read_without_a_second_trial() {
    let since = Since { commit: sha('a'), diff: Diff::default(), unread: Some(Diff::default()) };
    let is_red = |base: &str| {
        let mut stored = json!(opinion(Severity::High));
        stored["proof"] = json!("reproduced");
        stored["trial"] = json!({"outcome": "reproduced", "head": "fails: no", "base": base});
        let finding: Finding = serde_json::from_value(stored).unwrap();
        assert!(finding.fails_the_check(), "its own rules made it red");
        let claims = vec![Claim { finding, state: Open }];
        let tried = try_claims(claims, &[], Some(&since), |_, _| panic!("the code is unchanged"));
        tried.unwrap()[0].claim.finding.fails_the_check()
    };
    assert!(is_red("passes") && !is_red("does not load: ImportError") && !is_red("fails: other"));
}

#[test]
fn a_finding_is_closed_only_when_the_reproducers_of_all_its_reports_pass() {
    let reproducer = Some(Reproducer { content: "other".into(), ..Reproducer::default() });
    let duplicates = vec![Duplicate { title: "Other".into(), body: String::new(), reproducer }];
    let mut claim = Claim { finding: Finding { duplicates, ..regression() }, state: Open };
    let outcome = try_claim(&mut claim, &[], &|test, _| {
        let fails = failing(TrialOutcome::Reproduced, WRONG, Observed::Passes);
        Ok(if test.content == "other" { fails } else { passing() })
    });
    assert_eq!((outcome.unwrap(), &*claim.finding.title), (TrialOutcome::Reproduced, "Other"));
}

#[test]
fn a_borrowed_reproducer_refutes_nothing() {
    let finding = Finding { reproducer_is_borrowed: true, ..opinion(Severity::High) };
    let outcome = try_claim(&mut Claim { finding, state: New }, &[], &|_, _| Ok(passing()));
    assert_eq!(outcome.unwrap(), TrialOutcome::Inconclusive);
}

#[test]
fn a_borrowed_reproducer_that_proved_a_finding_closes_it_by_passing() {
    let finding = Finding { reproducer_is_borrowed: true, ..regression() };
    let outcome = try_claim(&mut Claim { finding, state: Open }, &[], &|_, _| Ok(passing()));
    assert_eq!(outcome.unwrap(), TrialOutcome::Refuted);
}

#[test]
fn the_worst_claims_are_tried_first_and_those_past_the_limit_are_not() {
    let severities = [Severity::Low].into_iter().chain([Severity::High; MAX_TRIALS]);
    let claims = severities.map(|severity| Claim { finding: opinion(severity), state: New });
    let mut tried = try_claims(claims.collect(), &[], None, |_, _| Ok(passing())).unwrap();
    tried.retain(|tried| tried.outcome != TrialOutcome::Refuted);
    assert_eq!(Vec::from_iter(tried.iter().map(|it| it.claim.finding.severity)), [Severity::Low]);
}

#[test]
fn a_repair_is_taken_only_from_the_report_of_the_same_finding() {
    let content = |answer: &[(&str, u32, &str)]| {
        let answer = answer.iter().map(|(title, line, content)| {
            let reproducer = json!({"path": "", "content": content});
            let raw = json!({"severity": "HIGH", "path": "a.py", "line": line, "title": title,
                "body": "", "reproducer": reproducer});
            serde_json::from_value(raw).unwrap()
        });
        let finding = opinion(Severity::High).at("a.py", Some(2));
        repaired(&finding, answer.collect()).map(|test| test.content)
    };
    assert_eq!(content(&[("Reworded", 9, "new")]).unwrap(), "new");
    assert_eq!(content(&[("Other", 2, "other"), ("Wrong", 3, "new")]).unwrap(), "new");
    assert_eq!(content(&[("Other", 9, "other"), ("Reworded", 2, "new")]).unwrap(), "new");
    assert_eq!(content(&[("Other", 9, "other"), ("Wrong", 2, "")]), None);
    assert_eq!(content(&[]), None);
}
