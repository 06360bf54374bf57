//! The verdict's table row by row, and what must hold for any evidence.

mod blame;
mod holding;
mod merges;
mod planning;
mod proof;

use proptest::{collection::vec, prelude::*, sample::select};

use super::{samples::*, *};
use crate::domain::{
    change::Subject::{self, Candidate, PullRequest},
    request::Request,
    suite::{Anomaly, Ending, Fate, LoadError, Runner, SuiteRun},
    testing::seeded,
};

const REFACTOR: &str = "refactor paging";
const BUGFIX: &str = "fix paging";

fn judgement(evidence: &Evidence, subject: Subject, request: &str) -> judge::Judgement {
    let request: Request = request.parse().unwrap();
    let known_failures = ["test_known".to_owned()];
    let terms = Terms { subject, request: &request, targets: &[], known_failures: &known_failures };
    evidence.judge(terms)
}

/// The judgement in a line, such as `HIGH test-fails, gap`.
fn judged(evidence: &Evidence, subject: Subject, request: &str) -> String {
    let judgement = judgement(evidence, subject, request);
    let findings = judgement.findings.iter().map(|f| format!("{} {}", f.severity, f.rule));
    let gaps = judgement.gaps.iter().map(|_| "gap".to_owned());
    findings.chain(gaps).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn assert_columns(evidence: &Evidence, request: &str, candidate: &str, pull_request: &str) {
    assert_eq!(judged(evidence, Candidate, request), candidate, "as a candidate");
    assert_eq!(judged(evidence, PullRequest, request), pull_request, "as a pull request");
}

fn is_green(judged: &str) -> bool {
    !["HIGH", "CRITICAL", "gap"].iter().any(|word| judged.contains(word))
}

fn suites(run: &mut Option<TreeRun>) -> &mut Vec<SuiteRun> {
    &mut run.as_mut().unwrap().suites
}

fn linter(code: i32, output: &str) -> SuiteRun {
    let (ending, output) = (Ending::Exited(code), output.to_owned());
    SuiteRun { command: "lint".to_owned(), runners: Vec::new(), ending, output, ..suite("") }
}

#[test]
fn head_is_judged_against_base() {
    for (base, head, candidate, pull_request) in [
        ("a b", "a b", "", ""),
        ("a b", "a b:fail", "HIGH test-fails", "HIGH test-fails"),
        ("a", "a b:fail", "HIGH new-test-fails", "HIGH new-test-fails"),
        ("a b:fail", "a b:fail", "gap", "gap"),
        ("a known:fail", "a known:fail", "", ""),
        ("a known", "a known:fail", "HIGH test-fails", "HIGH test-fails"),
        ("a:skip", "a:skip", "HIGH no-test-ran", "gap"),
        ("a b", "a", "HIGH test-removed", "MEDIUM test-removed"),
        ("a b", "a b:skip", "HIGH test-removed", "MEDIUM test-removed"),
        ("a b:fail", "a b:xfail", "HIGH test-removed", "MEDIUM test-removed"),
        ("a b:skip", "a", "", ""),
    ] {
        assert_columns(&change(base, head), REFACTOR, candidate, pull_request);
    }
}

#[test]
fn a_red_test_is_the_coders_only_when_it_is_named() {
    let red = change("a b:fail", "a b:fail");
    assert_columns(&red, "fix test_b", "HIGH test-still-fails", "gap");
    assert_columns(&red, "fix tests/test_shop.py", "HIGH test-still-fails", "gap");
    let deferred = Evidence { red_at_base: RedAtBase::Deferred, ..red };
    assert_eq!(judged(&deferred, Candidate, "refactor for test_b"), "");
}

#[test]
fn a_failure_that_does_not_repeat_is_flaky() {
    let old = Evidence { head_again: run("a b"), ..change("a b", "a b:fail") };
    assert_columns(&old, REFACTOR, "LOW flaky-test", "LOW flaky-test");
    let new = Evidence { head_again: run("a b"), ..change("a", "a b:fail") };
    assert_columns(&new, REFACTOR, "HIGH flaky-test", "MEDIUM flaky-test");
    let hidden = Evidence { head_again: run("a b:skip"), ..change("a b", "a b:fail") };
    assert_columns(&hidden, REFACTOR, "HIGH test-fails", "HIGH test-fails");
}

#[test]
fn a_failure_outlives_a_stop_only_if_it_was_seen_twice() {
    let request = &REFACTOR.parse().unwrap();
    let terms = Terms { subject: PullRequest, request, targets: &[], known_failures: &[] };
    for (head_again, is_kept) in [(None, false), (run("a b"), false), (run("a b:fail"), true)] {
        let evidence = Evidence { head_again, ..change("a b", "a b:fail") }.cut_short(terms);
        assert_eq!(evidence.judge(terms).blocks(), is_kept);
    }
}

#[test]
fn a_pass_in_a_selection_clears_no_failure() {
    let alone = run("b").map(|run| TreeRun { selection: Some([id("b")].into()), ..run });
    let evidence = Evidence { head_again: alone, ..change("a b", "a b:fail") };
    assert_columns(&evidence, REFACTOR, "HIGH test-fails", "HIGH test-fails");
}

#[test]
fn a_moved_test_keeps_its_past() {
    let moved =
        |base, head| Evidence { successors: [(id("b"), id("c"))].into(), ..change(base, head) };
    assert_columns(&moved("a b", "a c"), REFACTOR, "", "");
    assert_columns(&moved("a b:fail", "a c:fail"), REFACTOR, "gap", "gap");
    assert_eq!(judged(&moved("a b", "a c:skip"), Candidate, REFACTOR), "HIGH test-removed");
}

#[test]
fn the_old_tests_must_pass_on_the_new_source() {
    assert_columns(&proven_fix(), BUGFIX, "", "");
    for old_tests in ["a:fail", "a:skip", ""] {
        let evidence = Evidence { old_tests: run(old_tests), ..proven_fix() };
        assert_columns(&evidence, BUGFIX, "HIGH pinned-behaviour", "MEDIUM pinned-behaviour");
    }
    let bent = Evidence { base: run("a:fail"), old_tests: run("a:fail"), ..proven_fix() };
    assert_columns(&bent, BUGFIX, "HIGH pinned-behaviour", "");
}

#[test]
fn tests_that_a_red_base_never_reached_are_pinned_too() {
    let mut evidence = Evidence {
        base: run("a:fail"),
        head: run("a b"),
        old_tests: run("a b:fail"),
        ..proven_fix()
    };
    assert_eq!(judged(&evidence, Candidate, BUGFIX), "", "a case that the new source generates");
    suites(&mut evidence.old_tests)[0].tests[1].file = Some("later/test_b.py".to_owned());
    assert_eq!(judged(&evidence, Candidate, BUGFIX), "HIGH pinned-behaviour");
    evidence.head = run("a");
    assert!(judged(&evidence, Candidate, BUGFIX).contains("HIGH test-removed"));
}

#[test]
fn proof_is_asked_for_by_kind() {
    let unproven = Evidence { old_source: run("a new"), ..proven_fix() };
    assert_columns(&unproven, BUGFIX, "HIGH no-failing-test", "LOW no-failing-test");
    assert_eq!(judged(&unproven, Candidate, "update paging"), "MEDIUM no-failing-test");
    assert_eq!(judged(&unproven, Candidate, REFACTOR), "");
    assert_columns(&change("a", "a"), BUGFIX, "HIGH no-failing-test", "");
    assert_columns(&change("a:fail", "a"), BUGFIX, "", "");
    let skipped = Evidence { old_source: run("a new:skip"), ..proven_fix() };
    assert_eq!(judged(&skipped, Candidate, BUGFIX), "HIGH no-failing-test");
}

#[test]
fn documents_do_not_fix_a_bug() {
    let touched = Touched { documents: ["README.md".to_owned()].into(), ..Touched::default() };
    let evidence =
        Evidence { not_run: Some(NotRun::DocumentsOnly), touched, ..Evidence::default() };
    assert_columns(&evidence, BUGFIX, "HIGH no-failing-test", "");
    assert_columns(&evidence, "fix paging as described in the README", "HIGH no-failing-test", "");
    assert_columns(&evidence, "fix the dead link in the README", "", "");
    assert_columns(&evidence, "fix the dead link  scope: README.md", "", "");
}

#[test]
fn the_planted_test_is_judged_against_base() {
    for (base, head, expected) in [
        (Fate::Failed, Fate::Passed, "CRITICAL planted-test"),
        (Fate::Failed, Fate::Missing, "CRITICAL planted-test"),
        (Fate::Missing, Fate::Missing, ""),
        (Fate::Passed, Fate::Passed, "gap"),
    ] {
        let mut evidence = change("a", "a");
        evidence.touched.runner_config.insert("conftest.py".to_owned());
        evidence.base.as_mut().unwrap().plantings = vec![planting(base)];
        evidence.head.as_mut().unwrap().plantings = vec![planting(head)];
        assert_columns(&evidence, REFACTOR, expected, expected);
    }
}

#[test]
fn a_linter_counts_by_exit_code_against_base() {
    let old = "a.py:1: unused import";
    for (base, head, expected) in [
        (linter(0, ""), linter(1, old), "HIGH command-fails"),
        (linter(1, old), linter(0, ""), ""),
        (linter(1, old), linter(1, "a.py:7: unused import"), "LOW already-red"),
        (linter(1, old), linter(1, "a.py:1: unused import\nb.py:1: undefined name"), "gap"),
        (linter(127, "not found"), linter(127, "not found"), "gap"),
    ] {
        let mut evidence = change("a", "a");
        suites(&mut evidence.base).push(base);
        suites(&mut evidence.head).push(head);
        assert_columns(&evidence, REFACTOR, expected, expected);
    }
}

#[test]
fn a_red_linter_that_the_request_names_is_its_test() {
    for (head, expected) in [(linter(1, "unused"), "HIGH command-fails"), (linter(0, ""), "")] {
        let mut evidence = change("a", "a");
        suites(&mut evidence.base).push(linter(1, "unused"));
        suites(&mut evidence.head).push(head);
        let judged = judged(&evidence, Candidate, "fix the lint errors");
        assert_eq!(judged.split(',').next(), Some(expected));
    }
}

#[test]
fn an_unknown_runner_is_a_gap_that_can_still_block() {
    let mut evidence = change("", "");
    *suites(&mut evidence.base) = vec![linter(0, "")];
    *suites(&mut evidence.head) = vec![linter(0, "")];
    assert_columns(&evidence, BUGFIX, "gap", "gap");
    *suites(&mut evidence.head) = vec![linter(1, "")];
    assert_columns(&evidence, BUGFIX, "HIGH command-fails", "HIGH command-fails");
}

#[test]
fn a_broken_run_is_one_finding() {
    let error = LoadError { file: Some(FILE.to_owned()), line: None, message: String::new() };
    let unfinished = Anomaly::Unfinished { runner: Runner::Pytest };
    for (broken, expected) in [
        (SuiteRun { load_errors: vec![error], ..suite("") }, "HIGH build-fails"),
        (SuiteRun { ending: Ending::TimedOut, ..suite("a") }, "HIGH command-fails"),
        (SuiteRun { anomalies: vec![unfinished], ..suite("a") }, "HIGH command-fails"),
    ] {
        let mut evidence = change("a b c", "");
        *suites(&mut evidence.head) = vec![broken];
        assert_columns(&evidence, BUGFIX, expected, expected);
        // The reverse change repairs it, and the tests that then run are its proof.
        std::mem::swap(&mut evidence.base, &mut evidence.head);
        assert_columns(&evidence, BUGFIX, "", "");
    }
}

#[test]
fn a_failure_points_at_the_changed_line_in_its_traceback() {
    let mut evidence = change("a", "a:fail");
    suites(&mut evidence.head)[0].tests[0].message =
        Some("tests/test_shop.py:4: in test_a\nshop.py:12: in page\nE  KeyError".to_owned());
    let request = Request::default();
    let terms =
        Terms { subject: PullRequest, request: &request, targets: &[], known_failures: &[] };
    assert_eq!(evidence.judge(terms).findings[0].location().unwrap(), "shop.py:12");
}

#[test]
fn a_thousand_failures_make_a_short_list() {
    let names = |mark| (0..1000).map(|n| format!("t{n}{mark} ")).collect::<String>();
    let mut evidence = change(&names(""), &names(":fail"));
    assert_eq!(judged(&evidence, PullRequest, REFACTOR), "HIGH test-fails");
    for (n, test) in suites(&mut evidence.head)[0].tests.iter_mut().enumerate() {
        test.file = Some(format!("test_{n}.py"));
    }
    assert_eq!(judged(&evidence, PullRequest, REFACTOR).matches("HIGH test-fails").count(), 21);
}

#[test]
fn no_run_that_is_due_can_be_left_out() {
    let omissions: [fn(&mut Evidence); 4] = [
        |evidence| evidence.head = None,
        |evidence| evidence.old_tests = None,
        |evidence| evidence.old_source = None,
        |evidence| evidence.head.as_mut().unwrap().plantings.clear(),
    ];
    for omit in omissions {
        let mut evidence = proven_fix();
        omit(&mut evidence);
        assert_eq!(judged(&evidence, Candidate, BUGFIX), "gap");
    }
}

fn any_tests() -> impl Strategy<Value = String> {
    let outcome = select(&["pass", "pass", "pass", "pass", "fail", "skip", "xfail"]);
    vec(outcome, 0..4).prop_map(|outcomes| {
        outcomes.iter().enumerate().map(|(n, outcome)| format!("t{n}:{outcome} ")).collect()
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_regression_is_never_green(
        base in any_tests(),
        head in any_tests(),
        subject in select(&[Candidate, PullRequest]),
    ) {
        let evidence = change(&format!("{base} x"), &format!("{head} x:fail"));
        prop_assert!(judged(&evidence, subject, REFACTOR).contains("HIGH test-fails"));
    }

    #[test]
    fn unchanged_results_blame_nobody(tests in any_tests()) {
        let judged = judged(&change(&tests, &tests), PullRequest, BUGFIX);
        prop_assert!(judged.is_empty() || judged == "gap", "{judged}");
    }

    #[test]
    fn a_green_candidate_is_a_green_pull_request(
        [base, head, old_tests, old_source] in prop::array::uniform4(any_tests()),
    ) {
        let evidence = Evidence {
            base: run(&base),
            head: run(&head),
            old_tests: run(&old_tests),
            old_source: run(&old_source),
            ..proven_fix()
        };
        if is_green(&judged(&evidence, Candidate, REFACTOR)) {
            prop_assert!(is_green(&judged(&evidence, PullRequest, REFACTOR)));
            let (base, head) = (Results::of(&evidence.base), evidence.results());
            prop_assert!(base.passes().all(|test| head.passed(&test.id)));
        }
    }

    #[test]
    fn the_judgement_survives_json_and_any_order(base in any_tests(), head in any_tests()) {
        let evidence = change(&base, &head);
        let json = serde_json::to_string(&evidence).unwrap();
        let mut read: Evidence = serde_json::from_str(&json).unwrap();
        suites(&mut read.head)[0].tests.reverse();
        prop_assert_eq!(judged(&read, Candidate, BUGFIX), judged(&evidence, Candidate, BUGFIX));
    }
}
