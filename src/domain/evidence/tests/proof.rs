//! When proof is due, and what counts as proof of a bugfix.

use super::*;
use crate::domain::evidence::inspection::{
    Corner, CornerKind,
    EditKind::{self, *},
};

const BLOCKED: &str = "HIGH no-failing-test";

fn untested(edits: &[EditKind]) -> Evidence {
    let mut evidence = change("a", "a");
    evidence.inspection.edits.extend(edits);
    evidence
}

#[test]
fn edits_need_no_test_if_the_request_is_about_them() {
    for (edits, request) in [
        (&[Comments][..], "Fix the wrong default in the docstring"),
        (&[Comments], "chore: odds and ends"),
        (&[Annotations, Imports], "Add type annotation for price"),
        (&[Logging, Imports], "Add a log line for refused orders"),
        (&[Formatting], "fix: run black"),
        (&[Names], "fix: rename cost to price"),
        (&[Tests], "Fix the race in the paging test"),
        (&[Tooling], "Add an .editorconfig"),
        (&[Data], "fix(deps): requests 2.32"),
        (&[Logic], "Fix clippy::needless_return"),
        (&[Logic], "fix: remove an unused variable"),
    ] {
        assert_eq!(judged(&untested(edits), Candidate, request), "", "{request}");
        for request in [BUGFIX, "add paging", "paging skips the last row"] {
            assert_eq!(judged(&untested(edits), Candidate, request), BLOCKED, "{edits:?}");
        }
    }
}

#[test]
fn the_edits_are_judged_before_the_wording() {
    for (edit, request, expected) in [
        (Logic, "Add a log line for refused orders", BLOCKED),
        (Logic, "Fix the crash in the linter", BLOCKED),
        (Comments, "Add a log line for refused orders", BLOCKED),
        (Comments, "change the discount to 20", BLOCKED),
        (Logging, "perf: price large orders faster", BLOCKED),
        (Tests, "fix the discount and add a test", BLOCKED),
        (Comments, "change the discount to 20  kind: refactor", ""),
        (Comments, "Odds and ends", "MEDIUM no-failing-test"),
        (Data, "change the discount to 20", "MEDIUM no-failing-test"),
        (Logic, "Don't skip the last row", BLOCKED),
        (Logic, "Don't skip the last row  kind: change", "MEDIUM no-failing-test"),
        (Tooling, "Don't skip the last row", "MEDIUM no-failing-test"),
        (Logic, "Make paging faster", "MEDIUM no-failing-test"),
        (Logic, "Remove deprecated foo", "MEDIUM no-failing-test"),
    ] {
        assert_eq!(judged(&untested(&[edit]), Candidate, request), expected, "{edit:?} {request}");
    }
    let old = Evidence { rules: Rules::First, ..untested(&[Comments]) };
    assert_eq!(judged(&old, Candidate, "change the discount"), "MEDIUM no-failing-test");
}

#[test]
fn a_part_of_a_weave_needs_no_proof_of_its_own() {
    let part = Evidence { red_at_base: RedAtBase::Deferred, ..untested(&[Logic]) };
    assert_eq!(judged(&part, Candidate, "Don't skip the last row"), "MEDIUM no-failing-test");
}

#[test]
fn a_test_that_checks_nothing_shows_only_a_crash() {
    let mut evidence = proven_fix();
    evidence.inspection.checks_by_test.insert(id("new"), false);
    for (request, expected) in [
        (BUGFIX, BLOCKED),
        ("add error codes", BLOCKED),
        ("fix the IndexError in paging", ""),
        ("paging crashes on an empty list", ""),
    ] {
        assert_eq!(judged(&evidence, Candidate, request), expected, "{request}");
    }
    (evidence.head, evidence.old_source) = (run("a new other"), run("a new:fail other:fail"));
    evidence.inspection.checks_by_test.insert(id("other"), true);
    assert_eq!(judged(&evidence, Candidate, BUGFIX), "");
}

/// A fix that brings the name `is_large`, with new tests that use it or do not.
fn with_new_name(tests: &[(&str, bool)]) -> Evidence {
    let names = Vec::from_iter(tests.iter().map(|(name, _)| *name)).join(" ");
    let mut evidence = Evidence { head: run(&format!("a {names}")), ..proven_fix() };
    evidence.inspection.new_names.insert("is_large".to_owned());
    for (name, uses_it) in tests {
        let used = uses_it.then(|| "is_large".to_owned());
        evidence.inspection.new_names_by_test.insert(id(name), used.into_iter().collect());
    }
    evidence
}

#[test]
fn a_bugfix_is_not_shown_by_a_missing_name() {
    for (message, expected) in [
        ("E   AttributeError: module 'shop' has no attribute 'is_large'", BLOCKED),
        ("TypeError: shop.is_large is not a function", BLOCKED),
        ("E   AttributeError: 'NoneType' object has no attribute 'total'", ""),
        ("E   assert is_large == 90", ""),
    ] {
        let mut evidence = with_new_name(&[("new", true)]);
        suites(&mut evidence.old_source)[0].tests[1].message = Some(message.to_owned());
        assert_eq!(judged(&evidence, Candidate, BUGFIX), expected, "{message}");
        assert_eq!(judged(&evidence, Candidate, "add paging"), "");
    }
}

#[test]
fn a_file_that_does_not_load_shows_a_bug_only_if_a_test_in_it_might() {
    let lacks_it = "ImportError: cannot import name 'is_large' from 'shop'";
    for (tests, message, expected) in [
        (&[("new", true)][..], lacks_it, BLOCKED),
        (&[("new", false)], lacks_it, BLOCKED),
        (&[("new", true), ("other", false)], lacks_it, ""),
        (&[("new", true)], "ZeroDivisionError: division by zero", ""),
    ] {
        let mut evidence = with_new_name(tests);
        let error = LoadError { file: Some(FILE.to_owned()), line: None, message: message.into() };
        *suites(&mut evidence.old_source) =
            vec![SuiteRun { load_errors: vec![error], ..suite("") }];
        assert_eq!(judged(&evidence, Candidate, BUGFIX), expected, "{tests:?} {message}");
    }
}

#[test]
fn a_cut_corner_blocks_only_a_candidate() {
    let mut evidence = proven_fix();
    let (kind, path) = (CornerKind::Stub, "shop.py".to_owned());
    evidence.inspection.corners.push(Corner { kind, path, line: 3, quote: None, detail: None });
    assert_columns(&evidence, BUGFIX, "HIGH stub", "MEDIUM stub");
    assert_columns(&Evidence { rules: Rules::First, ..evidence }, BUGFIX, "", "");
}
