//! Recomputes what a receipt says about CI: a repair of it, and the checks of `verify.checks`.

use super::judge::{SILENCED, STEP_FAILS, judge};
use crate::domain::{
    ci::reported::{CHECK_FAILS, Reported},
    contradiction::those_present,
    evidence::NotRun,
    receipt::{Receipt, RunKind},
    request::Goal,
    verdict::Status,
};

/// Each way in which the receipt contradicts that evidence, as a sentence.
pub fn contradictions(receipt: &Receipt) -> Vec<String> {
    let Receipt { request, evidence, policy, .. } = receipt;
    let (mut findings, mut gaps) = judge(request, evidence);
    let (failed, awaited) = evidence.reported.as_ref().map(Reported::judge).unwrap_or_default();
    findings.extend(failed);
    gaps.extend(awaited);

    let mut found = Vec::new();
    for finding in &findings {
        if !receipt.blocking().any(|recorded| recorded.id == finding.id) {
            found
                .push(format!("the evidence gives \"{}\", which the receipt lacks", finding.title));
        }
    }
    let rules = [STEP_FAILS, SILENCED, CHECK_FAILS];
    for recorded in receipt.findings.iter().filter(|it| rules.contains(&it.rule.as_str())) {
        if findings.iter().all(|finding| finding.id != recorded.id) {
            found.push(format!("the evidence does not give \"{}\"", recorded.title));
        }
    }
    for gap in gaps.iter().filter(|_| receipt.gaps.is_empty()) {
        found.push(format!("evidence is missing, and the receipt does not say so: {gap}"));
    }

    let is_verified = receipt.status == Status::Verified;
    let names = evidence.reported.as_ref().map_or(&[][..], |reported| &reported.names);
    let needs_no_test = matches!(request.goal, Some(Goal::Setup | Goal::Learn))
        || evidence.not_run == Some(NotRun::OwnConfiguration)
        || matches!(evidence.not_run, Some(NotRun::NothingChanged | NotRun::DocumentsOnly));
    let trials = evidence.ci_repair.as_ref().map_or(0, |repair| repair.trials.len());
    let claims = [
        (
            is_verified && !needs_no_test && names != policy.verify.checks,
            "the status is VERIFIED, but CI's results are not those that `verify.checks` names",
        ),
        (
            evidence.not_run == Some(NotRun::LeftToCi) && names.is_empty(),
            "tests were left to CI, but no check stands in for them",
        ),
        (
            is_verified && !names.is_empty() && receipt.kind != RunKind::Review,
            "the status is VERIFIED, but CI cannot have run on a proposal",
        ),
        (
            is_verified
                && request.goal == Some(Goal::Ci)
                && trials != request.ci_failures.len().max(1),
            "the status is VERIFIED, but not every failure of CI was tried",
        ),
    ];
    found.extend(those_present(&claims));
    found
}
