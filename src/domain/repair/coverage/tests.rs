//! What the new tests must show.

use super::*;
use crate::domain::{
    change::Subject,
    evidence::{
        Evidence, Terms, Touched,
        hold::{Hold, Mutant, MutantFate, MutantKind, Unrun},
        inspection::EditKind,
        samples::{self, FILE},
    },
    testing::sha,
};

/// A measurement from words such as `f:unrun g:caught g:survived`, of which the first mutant of a
/// function replaces it whole.
fn hold(text: &str) -> Hold {
    let mut hold = Hold { run: [("shop.py".into(), [1].into())].into(), ..Hold::default() };
    for (name, what) in text.split_whitespace().filter_map(|word| word.split_once(':')) {
        let (path, function) = ("shop.py".to_owned(), name.to_owned());
        let fate = match what {
            "unrun" => {
                hold.unrun.push(Unrun { path, function, lines: [2].into(), code: "x".into() });
                continue;
            }
            "caught" => MutantFate::Caught { by: None },
            "survived" => MutantFate::Survived,
            "untried" => MutantFate::Untried,
            _ => MutantFate::Inconclusive,
        };
        let is_first = hold.mutants.iter().all(|mutant| mutant.function != name);
        let kind = if is_first { MutantKind::Function } else { MutantKind::Negation };
        let (before, after) = (format!("{kind:?}"), String::new());
        hold.mutants.push(Mutant { path, line: 1, function, kind, before, after, fate });
    }
    hold
}

fn new_test(head: &str) -> Evidence {
    let touched = Touched { tests: [FILE.to_owned()].into(), ..Touched::default() };
    Evidence { touched, ..samples::change("a", head) }
}

/// The rules that block, and `gap` for each gap.
fn objections(evidence: &Evidence) -> String {
    let request = &request(sha('a'));
    let terms = Terms { subject: Subject::Candidate, request, targets: &[], known_failures: &[] };
    let judgement = evidence.judge(terms);
    let blocking = judgement.findings.iter().filter(|it| it.blocks()).map(|it| it.rule.as_str());
    Vec::from_iter(blocking.chain(judgement.gaps.iter().map(|_| "gap"))).join(" ")
}

#[test]
fn the_new_tests_must_gain_something_and_hold_each_function_that_they_run() {
    for (before, after, alone, expected) in [
        ("f:unrun", "f:caught f:survived", None, ""),
        ("f:unrun g:unrun", "f:caught g:unrun", None, ""),
        ("f:survived", "f:caught", None, ""),
        ("f:unrun", "f:survived", None, "mutant-survives"),
        ("f:unrun", "f:unrun", None, "untested-lines"),
        ("f:unrun", "f:untried", None, "gap"),
        ("f:caught f:survived", "f:caught f:untried", None, "gap"),
        // Old tests hold the function, and a new one runs its last branch.
        ("f:unrun f:caught", "f:caught", Some("f:caught"), ""),
        ("f:unrun f:caught", "f:caught", Some("f:survived f:caught"), ""),
        ("f:unrun f:caught", "f:caught", Some("f:survived f:survived"), "mutant-survives"),
        ("f:unrun f:caught", "f:caught", None, "gap"),
        // One function is still not held, which matters if the new tests run it.
        ("f:unrun g:survived", "f:caught g:survived", Some("g:unreached"), ""),
        ("f:unrun g:survived", "f:caught g:survived", Some("g:survived"), "mutant-survives"),
    ] {
        let alone = alone.map(|text| hold(text).mutants);
        let coverage =
            Coverage { before: hold(before), after: hold(after), alone, ..Coverage::default() };
        let evidence = Evidence { coverage: Some(coverage), ..new_test("a new") };
        assert_eq!(objections(&evidence), expected, "{before} -> {after}");
    }
}

#[test]
fn tests_that_were_not_measured_or_are_not_steady_are_never_verified() {
    assert_eq!(objections(&new_test("a new")), "gap");
    let honest =
        Coverage { before: hold("f:unrun"), after: hold("f:caught"), ..Coverage::default() };
    let unsteady = Coverage { unsteady: [samples::id("new")].into(), ..honest.clone() };
    let failed = Coverage { after: Hold::default(), ..honest.clone() };
    let mut disturbed = honest;
    disturbed.after.disturbed.insert(samples::id("new"));
    for (coverage, expected) in [(unsteady, "flaky-test"), (failed, "gap"), (disturbed, "gap")] {
        let evidence = Evidence { coverage: Some(coverage), ..new_test("a new") };
        assert_eq!(objections(&evidence), expected);
    }
}

#[test]
fn neither_a_setting_nor_a_disturbed_old_test_excuses_a_test_that_checks_nothing() {
    for (after, expected) in [("f:survived", "mutant-survives"), ("f:caught", "")] {
        let advice = Hold { is_advice: true, ..hold(after) };
        let disturbed = Hold { disturbed: [samples::id("a")].into(), ..hold(after) };
        for after in [advice, disturbed] {
            let coverage = Coverage { before: hold("f:unrun"), after, ..Coverage::default() };
            let evidence = Evidence { coverage: Some(coverage), ..new_test("a new") };
            assert_eq!(objections(&evidence), expected);
        }
    }
}

#[test]
fn a_source_file_may_change_only_in_its_inline_tests() {
    let mut evidence = new_test("a new");
    evidence.inspection.edits.insert(EditKind::Tests);
    evidence.touched.source.insert(FILE.to_owned());
    assert_eq!(objections(&evidence), "gap");
    evidence.inspection.edits.insert(EditKind::Logic);
    assert_eq!(objections(&evidence), "source-edited");
}

#[test]
fn nothing_to_cover_is_told_from_what_cannot_be_measured() {
    assert_eq!(work_in(&hold("f:unrun g:survived h:caught")).unwrap().len(), 2);
    assert!(matches!(work_in(&hold("f:caught")), Err(Uncoverable::NothingLeft(_))));
    assert!(matches!(work_in(&Hold::default()), Err(Uncoverable::NothingLeft(_))));
    let unknown = Hold { unmeasured: vec!["It is C.".into()], ..Hold::default() };
    assert_eq!(work_in(&unknown), Err(Uncoverable::Unmeasurable("It is C.".into())));
}
