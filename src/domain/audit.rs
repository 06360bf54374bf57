//! Recomputes a receipt's verdict from its evidence, and lists where the two disagree.
//!
//! This shows that a receipt is consistent. It cannot show who made it.

use super::{
    advice::is_own_configuration,
    contradiction::those_present,
    evidence::{Evidence, NotRun, RedAtBase, Rule, RunSource, Terms},
    finding::{Finding, Gap, Proof, Source},
    learn,
    receipt::{Receipt, RunKind, SCHEMA},
    repair,
    reproduction::{Shows, Trial, TrialOutcome},
    request::Goal,
    setup, sweep,
    verdict::Status,
};

/// Each way in which a receipt contradicts itself, as a sentence.
pub fn contradictions(receipt: &Receipt) -> Vec<String> {
    if receipt.schema != SCHEMA {
        return vec![format!("the schema is {}, and this version reads {SCHEMA}", receipt.schema)];
    }
    let mut found = Vec::new();
    let status = receipt.verdict().status();
    if receipt.status != status {
        found.push(format!(
            "the status is {}, but the findings and the missing evidence give {status}",
            receipt.status
        ));
    }
    if receipt.kind == RunKind::Sweep {
        found.extend(sweep::audit::contradictions(receipt));
        check_findings(receipt, &mut found);
        return found;
    }
    match receipt.request.goal {
        Some(Goal::Setup) => found.extend(setup::proof::contradictions(receipt)),
        Some(Goal::Learn) => found.extend(learn::proof::contradictions(receipt)),
        Some(Goal::Conflicts) => {
            check_judgement(receipt, &mut found);
            found.extend(repair::conflicts::contradictions(receipt));
        }
        None | Some(Goal::Advice | Goal::Ci | Goal::Comments | Goal::Coverage) => {
            check_judgement(receipt, &mut found)
        }
    }
    found.extend(repair::ci::audit::contradictions(receipt));
    check_runs(receipt, &mut found);
    check_findings(receipt, &mut found);
    found
}

/// How the floor's findings and gaps, gathered afresh, disagree with a receipt.
pub fn differences(
    receipt: &Receipt,
    evidence: Evidence,
    findings: &[Finding],
    gaps: &[Gap],
) -> Vec<String> {
    // The fresh runs are judged by the rules that the receipt was made under.
    let judged = Evidence { rules: receipt.evidence.rules, ..evidence }.judge(Terms::of(receipt));
    let of_lenses = findings.iter().filter(|finding| Rule::of(finding).is_none());
    let findings: Vec<_> = of_lenses.cloned().chain(judged.findings).collect();
    let blocks_again = |old: &Finding| findings.iter().any(|new| new.id == old.id && new.blocks());
    let new = findings.iter().filter(|finding| finding.blocks() && !records(receipt, finding));
    let gone = receipt.blocking().filter(|old| old.source == Source::Floor && !blocks_again(old));
    // A gap's words vary from run to run, so it differs only from a receipt that has none.
    let gaps = gaps.iter().filter(|_| receipt.gaps.is_empty());

    new.map(|finding| format!("the rerun finds {}, which the receipt lacks", named(finding)))
        .chain(gone.map(|finding| format!("the rerun does not find {}", named(finding))))
        .chain(gaps.map(|gap| {
            format!("the rerun is missing evidence, and the receipt does not say so: {gap}")
        }))
        .collect()
}

fn check_judgement(receipt: &Receipt, found: &mut Vec<String>) {
    // A run may end before the floor begins, but not with a pass.
    if receipt.evidence == Evidence::default() {
        if receipt.status == Status::Verified {
            found.push("the status is VERIFIED, but there is no evidence".to_owned());
        }
        return;
    }
    let judgement = receipt.evidence.judge(Terms::of(receipt));
    for finding in judgement.findings.iter().filter(|finding| !records(receipt, finding)) {
        found.push(format!("the evidence gives {}, which the receipt lacks", named(finding)));
    }
    for finding in receipt.findings.iter().filter(|finding| Rule::of(finding).is_some()) {
        if judgement.findings.iter().all(|derived| derived.id != finding.id) {
            found.push(format!("the evidence does not give {}", named(finding)));
        }
    }
    // The wording of a gap may change between versions; that there is one may not.
    for gap in judgement.gaps.iter().filter(|_| receipt.gaps.is_empty()) {
        found.push(format!("evidence is missing, and the receipt does not say so: {gap}"));
    }
}

fn check_runs(receipt: &Receipt, found: &mut Vec<String>) {
    let Receipt { evidence, policy, .. } = receipt;
    let Evidence { touched, not_run, .. } = evidence;
    let is_review = receipt.kind == RunKind::Review;
    let made = evidence.runs().filter(|run| run.origin == RunSource::Ran && !run.suites.is_empty());
    let made = made.count();
    let ran_other_commands = evidence
        .runs()
        .filter(|run| run.failed_setup.is_none())
        .any(|run| run.suites.iter().map(|suite| &suite.command).ne(&evidence.commands));
    let reran_another_tree = [
        (&evidence.base, &evidence.base_again),
        (&evidence.head, &evidence.head_again),
        (&evidence.old_tests, &evidence.old_tests_again),
    ]
    .into_iter()
    .any(|(first, again)| {
        again.as_ref().is_some_and(|again| first.as_ref().is_none_or(|run| run.tree != again.tree))
    });
    let is_partial =
        [&evidence.base, &evidence.head].into_iter().flatten().any(|run| run.selection.is_some());
    let touches_code =
        [&touched.source, &touched.tests, &touched.runner_config].iter().any(|f| !f.is_empty());

    let claims = [
        (
            not_run.is_some() && evidence.runs().next().is_some(),
            "it has test runs, yet says none was made",
        ),
        (made > 0 && receipt.sandbox.is_none(), "tests ran, but there was no sandbox"),
        (made > evidence.suite_runs as usize, "it has more test runs than it counts"),
        (ran_other_commands, "a run's commands are not the recorded ones"),
        (is_partial, "the base or the head ran only a selection of the tests"),
        (reran_another_tree, "a rerun was made on another tree than its first run"),
        (
            *not_run == Some(NotRun::SwitchedOff) && (policy.verify.on_review || !is_review),
            "the tests were not run, which the settings do not allow",
        ),
        (
            *not_run == Some(NotRun::DocumentsOnly) && touches_code,
            "it says that only documents changed, and so ran no tests, but code changed",
        ),
        (
            *not_run == Some(NotRun::OwnConfiguration)
                && (receipt.request.goal != Some(Goal::Advice)
                    || touched.source.len() < receipt.stats.files
                    || !touched.source.iter().all(|path| is_own_configuration(path))),
            "tests were left off as for atlasbot's configuration, but more changed",
        ),
        (
            *not_run == Some(NotRun::NothingChanged) && receipt.stats.files > 0,
            "it says that nothing changed, and so ran no tests, but files changed",
        ),
        (
            evidence.hold.as_ref().is_some_and(|hold| hold.is_advice)
                && policy.verify.require_coverage,
            "untested lines were taken as advice, which the settings do not allow",
        ),
        (
            evidence.coverage.is_some() && policy.verify.mutation_seconds == Some(0),
            "the new tests were measured against deliberate faults, which the settings turn off",
        ),
        (
            evidence.red_at_base == RedAtBase::Deferred,
            "tests that already failed before the change were left unjudged",
        ),
        (
            // `setup` may prove that the settings need no change.
            !is_review
                && receipt.request.goal != Some(Goal::Setup)
                && receipt.status == Status::Verified
                && receipt.candidate.is_none(),
            "the status is VERIFIED, but there is no proposed commit",
        ),
    ];
    found.extend(those_present(&claims));
}

fn check_findings(receipt: &Receipt, found: &mut Vec<String>) {
    for finding in &receipt.findings {
        let outcome = finding.trial.as_ref().map(|trial| trial.outcome);
        let is_proven = finding.proof == Some(Proof::Reproduced);
        if outcome.is_some_and(|outcome| (outcome == TrialOutcome::Reproduced) != is_proven) {
            found.push(format!(
                "the proof of {} does not match its reproducer's results",
                named(finding)
            ));
        }
        // A receipt of the first release does not say what a trial shows.
        let shown = finding.trial.as_ref().map(Trial::shows);
        if finding.shows.is_some() && (!is_proven || shown.is_some_and(|it| it != finding.shows)) {
            found.push(format!("the reproducer of {} shows something else", named(finding)));
        }
        if finding.intent.is_some() && finding.shows != Some(Shows::Regression) {
            found.push(format!("{} is no regression, so it cannot be intended", named(finding)));
        }
        let tried = finding.suggestion_trial.as_ref().filter(|_| finding.suggestion.is_some());
        if tried.is_some_and(|trial| trial.outcome.drops_the_suggestion()) {
            found.push(format!("{} keeps a suggestion that failed", named(finding)));
        }
    }
    for closed in receipt.refuted.iter().filter(|closed| closed.finding.proof.is_some()) {
        found.push(format!("{} was reproduced, so it is not refuted", named(&closed.finding)));
    }
    for closed in receipt.refuted.iter().filter(|closed| closed.finding.source == Source::Floor) {
        found.push(format!(
            "{} comes from an automatic check, and no model can refute it",
            named(&closed.finding)
        ));
    }
    for dismissal in receipt.dismissed.iter().filter(|it| !it.finding.can_be_dismissed()) {
        found.push(format!("{} cannot be dismissed", named(&dismissal.finding)));
    }
}

/// Whether `finding` stands in the receipt at the same weight, or was dismissed.
fn records(receipt: &Receipt, finding: &Finding) -> bool {
    let stands = receipt.findings.iter().any(|recorded| {
        (&recorded.id, recorded.severity, recorded.source)
            == (&finding.id, finding.severity, finding.source)
    });
    stands || receipt.dismissed.iter().any(|dismissal| dismissal.finding.id == finding.id)
}

fn named(finding: &Finding) -> String {
    format!("{} {} \"{}\"", finding.severity, finding.rule, finding.title)
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        sample::{Index, select},
    };
    use serde_json::{Value, json};

    use super::*;
    use crate::domain::{
        evidence::samples::{change, run},
        finding::{Closed, Dismissal, Lens, Severity},
        receipt::Confinement,
        reproduction::Observed,
        testing::{beginning, receipt, reproduced, seeded, soup},
    };

    fn review(base: &str, head: &str) -> Receipt {
        let mut receipt = receipt(RunKind::Review);
        receipt.evidence = change(base, head);
        receipt.sandbox = Some(Confinement::Bubblewrap);
        let judgement = receipt.evidence.judge(Terms::of(&receipt));
        Receipt { findings: judgement.findings, gaps: judgement.gaps, ..receipt }.conclude()
    }

    #[test]
    fn an_untouched_receipt_is_consistent() {
        for (base, head) in [("a", "a"), ("a", "a:fail"), ("a:fail", "a:fail"), ("a b", "a")] {
            assert_eq!(contradictions(&review(base, head)), [""; 0]);
        }
    }

    #[test]
    fn no_single_edit_turns_a_receipt_green() {
        let edits: [fn(&mut Receipt); 7] = [
            |_| {},
            |receipt| receipt.findings.clear(),
            |receipt| receipt.findings[0].severity = Severity::Low,
            |receipt| receipt.evidence.head = run("a"),
            |receipt| {
                receipt.findings.clear();
                receipt.evidence = Evidence::default();
            },
            |receipt| {
                receipt.findings.clear();
                receipt.evidence.not_run = Some(NotRun::SwitchedOff);
            },
            |receipt| {
                let (finding, by) = (receipt.findings.remove(0), "writer".to_owned());
                receipt.dismissed.push(Dismissal { finding, by, reason: String::new() });
            },
        ];
        for (index, edit) in edits.into_iter().enumerate() {
            let mut receipt = Receipt { status: Status::Verified, ..review("a", "a:fail") };
            edit(&mut receipt);
            assert!(!contradictions(&receipt).is_empty(), "edit {index}");
        }
    }

    #[test]
    fn a_reproduced_finding_must_agree_with_its_trial() {
        let audited = |edit: fn(&mut Receipt)| {
            let finding = Finding::floor("correctness", Lens::Correctness, Severity::High, "");
            let findings = vec![reproduced(finding, "", "no", Observed::Passes)];
            let mut receipt = Receipt { findings, ..review("a", "a") };
            edit(&mut receipt);
            contradictions(&receipt.conclude()).concat()
        };
        assert_eq!(audited(|_| {}), "");
        assert_eq!(audited(|receipt| receipt.findings[0].shows = None), "");
        let relabelled = audited(|it| it.findings[0].shows = Some(Shows::UnmetExpectation));
        assert!(relabelled.contains("shows something else"));
        let refuted = audited(|receipt| {
            let finding = receipt.findings.remove(0);
            receipt.refuted.push(Closed { finding, reason: String::new() });
        });
        assert!(refuted.contains("was reproduced"));
    }

    #[test]
    fn a_gap_cannot_be_dropped() {
        let receipt = Receipt { gaps: Vec::new(), ..review("a:fail", "a:fail") }.conclude();
        assert!(contradictions(&receipt)[0].contains("evidence is missing"));
    }

    #[test]
    fn a_rerun_differs_in_both_directions() {
        let (green, red) = (review("a", "a"), review("a", "a:fail"));
        let rerun = |receipt: &Receipt, fresh: &Receipt| {
            differences(receipt, fresh.evidence.clone(), &fresh.findings, &[])
        };
        assert_eq!(rerun(&red, &red), [""; 0]);
        assert!(rerun(&green, &red)[0].contains("finds HIGH test-fails"));
        assert!(rerun(&red, &green)[0].contains("does not find"));
    }

    /// The JSON pointer of everything inside `value`.
    fn pointers(value: &Value) -> Vec<String> {
        let children: Vec<(String, _)> = match value {
            Value::Object(fields) => fields.iter().map(|(key, it)| (key.clone(), it)).collect(),
            Value::Array(items) => {
                items.iter().enumerate().map(|(n, it)| (n.to_string(), it)).collect()
            }
            _ => Vec::new(),
        };
        let below = |(key, child)| {
            pointers(child)
                .into_iter()
                .chain([String::new()])
                .map(move |rest| format!("/{key}{rest}"))
        };
        children.into_iter().flat_map(below).collect()
    }

    const TESTS: &str = "(a(:fail|:skip)? )?(b(:fail|:xfail)? )?(機 )?";

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_receipt_comes_back_whole_or_not_at_all(
            (base, head) in (TESTS, TESTS),
            summary in soup("\"¦\\¦}¦word", 8),
            cut in any::<Index>(),
        ) {
            let receipt = Receipt { summary: Some(summary), ..review(&base, &head) };
            let json = serde_json::to_string_pretty(&receipt).unwrap().replace('\n', "\r\n");
            let read: Receipt = serde_json::from_str(&json).unwrap();
            prop_assert_eq!(contradictions(&read), [""; 0]);
            prop_assert_eq!(read, receipt);
            prop_assert!(serde_json::from_str::<Receipt>(beginning(&json, cut)).is_err());
        }

        #[test]
        fn no_one_value_makes_a_false_status_consistent(
            (base, head) in (TESTS, TESTS),
            place in any::<Index>(),
            value in select(vec![
                json!(null), json!([]), json!({}), json!(0), json!(u32::MAX), json!(true), json!(""),
                json!("LOW"), json!("critic"), json!("passed"), json!("switched_off"), json!("atlas"),
            ]),
        ) {
            let mut json = json!(review(&format!("{base} x"), &format!("{head} x:fail")));
            json["status"] = json!(Status::Verified);
            let pointers = pointers(&json);
            *json.pointer_mut(place.get::<String>(&pointers)).unwrap() = value;
            if let Ok(forged) = serde_json::from_value(json) {
                prop_assert!(!contradictions(&forged).is_empty());
            }
        }
    }
}
