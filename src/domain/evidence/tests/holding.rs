//! What follows from untested lines and surviving mutants.

use super::*;
use crate::domain::evidence::{
    hold::{Hold, Mutant, MutantFate, MutantKind, Unrun},
    inspection::EditKind,
};

fn with(hold: Hold) -> Evidence {
    Evidence { hold: Some(hold), ..proven_fix() }
}

fn unrun(count: u32) -> Hold {
    let (path, function) = ("shop.py".to_owned(), "price".to_owned());
    let first = Unrun { path, function, lines: [].into(), code: String::new() };
    let stretch = |n: u32| Unrun { lines: [n].into(), code: n.to_string(), ..first.clone() };
    Hold { unrun: (1..=count).map(stretch).collect(), ..Hold::default() }
}

fn mutants(count: u32, kind: MutantKind, fate: MutantFate) -> Hold {
    let mutant = |line: u32| Mutant {
        path: "shop.py".to_owned(),
        line,
        function: format!("price_{line}"),
        kind,
        before: "a".to_owned(),
        after: "b".to_owned(),
        fate: fate.clone(),
    };
    Hold { mutants: (1..=count).map(mutant).collect(), ..Hold::default() }
}

#[test]
fn each_result_has_its_weight_for_a_candidate_and_for_a_pull_request() {
    use MutantFate::*;
    use MutantKind::*;
    for (hold, candidate, pull_request) in [
        (unrun(1), "HIGH untested-lines", "LOW untested-lines"),
        (unrun(6), "HIGH untested-lines", "LOW untested-lines"),
        (mutants(1, Function, Survived), "HIGH mutant-survives", "MEDIUM mutant-survives"),
        (mutants(1, Boundary, Survived), "MEDIUM mutant-survives", "LOW mutant-survives"),
        (mutants(1, Function, Untried), "gap", ""),
        (mutants(1, Boundary, Untried), "", ""),
        (mutants(1, Function, Inconclusive), "", ""),
        (mutants(1, Function, Caught { by: None }), "", ""),
        (Hold { idle: [id("new")].into(), ..Hold::default() }, "HIGH no-failing-test", ""),
        (Hold { idle: [id("a")].into(), ..Hold::default() }, "", ""),
    ] {
        assert_columns(&with(hold), BUGFIX, candidate, pull_request);
    }
}

#[test]
fn nothing_blocks_when_it_is_advice_or_in_a_function_that_a_disturbed_test_may_hold() {
    let whole = |fate| mutants(1, MutantKind::Function, fate);
    for hold in [unrun(1), unrun(6), whole(MutantFate::Survived), whole(MutantFate::Untried)] {
        let passes = |hold| is_green(&judged(&with(hold), Candidate, BUGFIX));
        let doubting = |path: &str| Hold {
            disturbed: [id("a")].into(),
            in_doubt: [(path.into(), ["price".into(), "price_1".into()].into())].into(),
            ..hold.clone()
        };
        assert!(passes(doubting("shop.py")));
        assert!(!passes(doubting("post.py")));
        assert!(passes(Hold { is_advice: true, ..hold }));
    }
}

#[test]
fn the_line_that_is_offered_accepts_the_untested_code_of_its_files_alone() {
    for (hold, rule) in [
        (unrun(1), "untested-lines"),
        (mutants(1, MutantKind::Function, MutantFate::Survived), "mutant-survives"),
    ] {
        let evidence = with(hold);
        let offered = judgement(&evidence, Candidate, BUGFIX).objections.acceptance();
        assert_eq!(offered, ["accept the untested code in shop.py;"]);
        let after = |words: &str| judged(&evidence, Candidate, &format!("{BUGFIX}; {words}"));
        assert_eq!(after(&offered[0]), format!("LOW {rule}"));
        assert_eq!(after("accept the untested code in post.py"), format!("HIGH {rule}"));
        assert_eq!(after(&format!("do not {}", offered[0])), format!("HIGH {rule}"));
    }
}

#[test]
fn a_pull_request_is_shown_three_finer_mutants_and_an_old_receipt_none() {
    let evidence = with(mutants(9, MutantKind::Operator, MutantFate::Survived));
    assert_eq!(judgement(&evidence, PullRequest, BUGFIX).findings.len(), 3);
    assert_columns(&Evidence { rules: Rules::First, ..evidence }, BUGFIX, "", "");
}

#[test]
fn a_change_that_needs_no_proof_needs_no_test_to_run_it() {
    let mut evidence = with(unrun(1));
    evidence.inspection.edits.insert(EditKind::Logic);
    assert_eq!(
        judged(&evidence, Candidate, "Fix clippy::needless_return"),
        "MEDIUM untested-lines"
    );
    assert_eq!(judged(&evidence, Candidate, BUGFIX), "HIGH untested-lines");
}
