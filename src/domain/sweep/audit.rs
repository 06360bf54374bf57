//! Lists the ways in which a sweep's receipt contradicts itself.

use std::collections::BTreeSet;

use crate::domain::{
    contradiction::those_present, finding::Finding, receipt::Receipt, reproduction::Observed,
};

pub fn contradictions(receipt: &Receipt) -> Vec<String> {
    let Some(report) = &receipt.evidence.sweep else {
        return vec!["it is a sweep, but does not say what was read".to_owned()];
    };
    let covered = report.read.len().saturating_add(report.read_before);
    let is_incomplete = covered == 0 || covered < report.files || report.undecided > 0;
    let listed = BTreeSet::from_iter(report.new.iter().chain(&report.kept));
    let claims = [
        (
            covered.saturating_add(receipt.unread.len()) != report.files,
            "the files that were read and not read do not add up",
        ),
        (is_incomplete && receipt.gaps.is_empty(), "the sweep is incomplete, but there is no gap"),
        (!report.read.is_empty() && receipt.models.is_empty(), "files were read, but by no model"),
        (
            !report.new.is_empty() && receipt.sandbox.is_none(),
            "reproducers ran, but there was no sandbox",
        ),
        (
            listed != receipt.findings.iter().map(|finding| &finding.id).collect(),
            "the findings are not those that the sweep made or kept",
        ),
    ];
    let unproven = receipt.findings.iter().filter(|finding| !is_established(finding));
    let unproven = unproven.map(|finding| {
        format!("\"{}\" lacks a failing reproducer or the verifier's ruling", finding.title)
    });
    those_present(&claims).into_iter().chain(unproven).collect()
}

fn is_established(finding: &Finding) -> bool {
    finding.proofs().next().is_some()
        && finding.upheld.is_some()
        && finding.trial.as_ref().is_some_and(|trial| matches!(trial.after(), Observed::Fails(_)))
}
