//! The one `revise` that gets a refused proposal past its findings, where a maintainer's word can.

use std::collections::BTreeSet;

use super::{
    evidence::{Evidence, Rule, Terms, objections::listed},
    finding::Finding,
    receipt::Receipt,
};

/// Returns `None` unless something blocks, and all that does can be accepted.
pub fn feedback(receipt: &Receipt) -> Option<String> {
    let (mut about_tests, mut lacks_proof, mut outside) = (false, false, Vec::new());
    let mut allowances = BTreeSet::new();
    for finding in receipt.blocking() {
        match Rule::of(finding) {
            Some(
                Rule::TestRemoved
                | Rule::TestWeakened
                | Rule::PinnedBehaviour
                | Rule::UntestedLines
                | Rule::MutantSurvives,
            ) => about_tests = true,
            Some(Rule::NoProof) => lacks_proof = true,
            Some(Rule::Corner(kind)) => _ = allowances.insert(kind.allowance()?),
            _ if finding.rule == "out-of-scope" => outside.extend(&finding.path),
            _ => return None,
        }
    }
    let objections = receipt.evidence.judge(Terms::of(receipt)).objections;
    // Sentences come first, since a field takes the rest of the line.
    let mut parts = Vec::from_iter(allowances.iter().map(|words| format!("{words};")));
    if about_tests {
        parts.extend(objections.acceptance());
    }
    if lacks_proof {
        parts.push(format!("kind: {}", objections.fitting_kind.unwrap_or("change")));
    }
    let scope = receipt.request.scope.patterns().join(" ");
    parts.extend((!outside.is_empty()).then(|| format!("scope: {scope} {}", listed(outside))));
    Some(parts.join(" ").trim_end_matches(';').to_owned()).filter(|line| !line.is_empty())
}

/// Tells the findings which say only that nobody asked for a strict change to a test. They are a
/// question for a maintainer, and no failure of the coder's.
pub fn awaits_leave(evidence: &Evidence, terms: Terms) -> impl Fn(&Finding) -> bool + use<> {
    let lack_only_leave = evidence.judge(terms).objections.lack_only_leave;
    move |finding| lack_only_leave && Rule::of(finding) == Some(Rule::PinnedBehaviour)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        evidence::{
            inspection::{Corner, CornerKind, EditKind},
            samples::{change, proven_fix},
        },
        receipt::RunKind,
        testing,
    };

    fn judged(evidence: Evidence, request: &str) -> Receipt {
        let request = request.parse().unwrap();
        let mut receipt = Receipt { evidence, request, ..testing::receipt(RunKind::Atlas) };
        receipt.findings = receipt.evidence.judge(Terms::of(&receipt)).findings;
        receipt
    }

    #[test]
    fn the_kind_that_is_offered_gets_past_a_lack_of_proof() {
        for (edit, request, expected) in [
            (EditKind::Logic, "fix paging", "kind: change"),
            (EditKind::Comments, "change the discount to 20", "kind: refactor"),
        ] {
            let mut evidence = change("a", "a");
            evidence.inspection.edits.insert(edit);
            assert_eq!(feedback(&judged(evidence.clone(), request)).as_deref(), Some(expected));
            assert_eq!(judged(evidence, &format!("{request}  {expected}")).blocking().count(), 0);
        }
    }

    #[test]
    fn any_corner_can_be_accepted_but_the_use_of_a_removed_name() {
        for (kind, expected) in
            [(CornerKind::Stub, Some("leave a stub")), (CornerKind::RemovedName, None)]
        {
            let (mut evidence, path) = (proven_fix(), "shop.py".to_owned());
            let corner = Corner { kind, path, line: 3, quote: None, detail: None };
            evidence.inspection.corners.push(corner);
            assert_eq!(feedback(&judged(evidence, "fix paging")).as_deref(), expected);
        }
    }
}
