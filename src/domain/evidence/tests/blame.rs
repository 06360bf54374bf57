//! Who is blamed when the environment, chance or the base has a part in a failure.

use super::*;
use crate::domain::recipe::{FailedRecipe, RecipeRecord};

const NO_YAML: &str = "E   ModuleNotFoundError: No module named 'yaml'";

/// A run whose failures all have one message.
fn saying(tests: &str, message: &str) -> Option<TreeRun> {
    let mut run = run(tests);
    let failures = suites(&mut run)[0].tests.iter_mut().filter(|test| test.outcome.is_failure());
    failures.for_each(|test| test.message = Some(message.to_owned()));
    run
}

fn failing(base: &str, head: &str, message: &str) -> Evidence {
    Evidence { base: saying(base, message), head: saying(head, message), ..change("", "") }
}

fn not_loading(run: &mut Option<TreeRun>, file: &str) {
    let error = LoadError { file: Some(file.to_owned()), line: None, message: NO_YAML.to_owned() };
    suites(run)[0].load_errors.push(error);
    suites(run)[0].ending = Ending::Exited(1);
}

fn set_up_failing(output: &str, is_build: bool) -> Option<TreeRun> {
    let (command, output) = ("make".to_owned(), output.to_owned());
    let failed_setup = Some(FailedSetup { command, ending: Ending::Exited(2), output, is_build });
    run("").map(|run| TreeRun { failed_setup, suites: Vec::new(), ..run })
}

#[track_caller]
fn only_gap(evidence: &Evidence) -> String {
    assert_columns(evidence, REFACTOR, "gap", "gap");
    judgement(evidence, PullRequest, REFACTOR).gaps.remove(0).0
}

#[test]
fn a_run_works_when_nearly_all_its_tests_pass() {
    for (tests, works) in
        [("a", true), ("a b c:fail", true), ("a b:fail", false), ("a:skip", false)]
    {
        assert_eq!(run(tests).unwrap().works(), works, "{tests}");
    }
    let mut linted = run("a");
    suites(&mut linted).push(linter(1, "unused"));
    assert!(linted.unwrap().works() && !set_up_failing("", false).unwrap().works());
}

#[test]
fn a_few_old_failures_are_a_note_unless_they_concern_the_change() {
    let old = || failing("a b c:fail", "a b c:fail", NO_YAML);
    assert_columns(&old(), REFACTOR, "", "");
    assert!(judgement(&old(), PullRequest, REFACTOR).notes[0].contains("test_c"));
    assert_columns(&old(), "refactor for test_c", "HIGH test-still-fails", "gap");
    only_gap(&Evidence { related_failures: [id("c").to_string()].into(), ..old() });
    only_gap(&Evidence { rules: Rules::First, ..old() });

    let mut chained = old();
    suites(&mut chained.head)[0].command = "pytest unit && pytest system".to_owned();
    only_gap(&chained);
}

#[test]
fn a_change_is_not_blamed_for_the_errors_of_a_base_that_does_not_build() {
    let failing_in = |files: &[&str]| {
        let mut evidence = change("", "");
        for file in files {
            not_loading(&mut evidence.base, file);
            not_loading(&mut evidence.head, file);
        }
        evidence
    };
    let is_blamed = |it: &Evidence| judged(it, Candidate, BUGFIX).contains("build-fails");
    let mut evidence = failing_in(&["other.py", "shop.py"]);
    assert!(!is_blamed(&evidence) && !is_green(&judged(&evidence, Candidate, BUGFIX)));
    assert!(is_blamed(&failing_in(&["shop.py"])));
    suites(&mut evidence.head)[0].load_errors[1].message = "E   SyntaxError: no colon".to_owned();
    assert!(is_blamed(&evidence));
}

#[test]
fn a_doubtful_failure_at_base_is_run_again() {
    let request = Request::default();
    let terms =
        Terms { subject: PullRequest, request: &request, targets: &[], known_failures: &[] };
    let mut cached = failing("a b c:fail", "a b c:fail", NO_YAML);
    assert!(!cached.calls_for_base_again(terms));
    let different = Evidence { head: saying("a b c:fail", "E  KeyError: 1"), ..cached.clone() };
    cached.base.as_mut().unwrap().origin = RunSource::Cache;
    for evidence in [&cached, &different] {
        assert!(evidence.calls_for_base_again(terms));
        only_gap(evidence);
    }
    let passes = Evidence { base_again: run("a b c"), ..different };
    assert_columns(&passes, REFACTOR, "HIGH test-fails", "HIGH test-fails");
}

#[test]
fn a_new_test_with_the_bases_error_is_not_blamed() {
    let evidence = failing("a b c:fail", "a b c:fail new:fail", NO_YAML);
    assert!(only_gap(&evidence).contains("No module named 'yaml'"));
    assert_eq!(judged(&evidence, Candidate, BUGFIX), "gap");
    let asserting = failing("a b c:fail", "a b c:fail new:fail", "E  assert False");
    assert_eq!(judged(&asserting, PullRequest, BUGFIX), "HIGH new-test-fails");
}

#[test]
fn a_test_that_passed_is_excused_only_for_its_own_edit() {
    let mut evidence = failing("a b c:fail d", "a b c:fail d:fail", NO_YAML);
    assert_eq!(judged(&evidence, PullRequest, BUGFIX), "HIGH test-fails");
    evidence.touched = proven_fix().touched;
    evidence.old_tests = evidence.base.clone();
    only_gap(&evidence);
}

#[test]
fn what_the_sandbox_or_the_checkout_lacks_excuses_new_tests_alone() {
    let absent =
        Absent { path: "vendor/rates".to_owned(), reason: "It is a submodule.".to_owned() };
    for (message, named) in [
        ("Error: listen EPERM: operation not permitted", "sandbox.allow_ip"),
        ("E  socket.gaierror: Temporary failure in name resolution", "no network"),
        ("E  FileNotFoundError: 'vendor/rates/vat.csv'", "It is a submodule."),
    ] {
        let confined = |base| Evidence {
            network: NetworkAccess::NoSockets,
            absent: vec![absent.clone()],
            ..failing(base, "a b:fail", message)
        };
        assert!(only_gap(&confined("a")).contains(named), "{message}");
        assert_eq!(judged(&confined("a b"), PullRequest, BUGFIX), "HIGH test-fails");
        let unconfined = failing("a", "a b:fail", message);
        assert_eq!(judged(&unconfined, PullRequest, BUGFIX), "HIGH new-test-fails");
    }
}

#[test]
fn files_that_load_on_neither_side_are_a_note_or_one_gap() {
    let broken = |files: usize| {
        let mut evidence = change("a", "a");
        for file in (0..files).map(|n| format!("tests/test_{n}.py")) {
            not_loading(&mut evidence.base, &file);
            not_loading(&mut evidence.head, &file);
        }
        evidence
    };
    assert_columns(&broken(1), REFACTOR, "", "");
    let mut many = broken(10);
    not_loading(&mut many.head, "tests/test_new.py");
    many.touched.tests.insert("tests/test_new.py".to_owned());
    assert_eq!(only_gap(&many).matches("No module named").count(), 1);
}

#[test]
fn the_gap_holds_the_cause_what_was_tried_and_the_settings() {
    let settings = "[verify]\nsetup = \"make\"";
    let (source, command, error) = ("`tox.ini`".into(), "tox".into(), "no python2".into());
    let failed = vec![FailedRecipe { source, command, error }];
    let run = set_up_failing("sh: 1: cc: not found\nmake: *** [all] Error 127", false);
    let recipe = Some(RecipeRecord { settings: settings.to_owned(), failed, ..Default::default() });
    let evidence = Evidence { base: run.clone(), head: run, recipe, ..change("", "") };
    let gap = crate::domain::finding::Gap(only_gap(&evidence));
    let (reason, pasted) = gap.parts();
    for words in ["cc: not found", "`tox.ini`", "no python2", "/atlasbot setup"] {
        assert!(reason.contains(words), "{reason}");
    }
    assert_eq!(pasted, Some(settings));
}

#[test]
fn a_build_step_is_blamed_when_it_fails_twice_for_the_sources_sake() {
    let twice = |output, is_build| {
        let head = set_up_failing(output, is_build);
        Evidence { head_again: head.clone(), head, ..change("a", "") }
    };
    let broken = twice("a.c:1:1: error: no", true);
    assert_columns(&broken, BUGFIX, "HIGH build-fails", "HIGH build-fails");
    only_gap(&Evidence { head_again: None, ..broken.clone() });
    only_gap(&Evidence { base: broken.head.clone(), ..broken });
    only_gap(&twice("a.c:1:1: error: no", false));
    only_gap(&twice("Could not resolve host: example.invalid", true));
}

#[test]
fn repeats_tell_a_flaky_test_from_a_broken_one() {
    let repeated = |evidence, passes: [u32; 2]| {
        let [base, head] = passes.map(|passed| Outcomes { passed, failed: 5 - passed });
        Evidence { repeats: [(id("b"), Repeats { base, head })].into(), ..evidence }
    };
    for (passes, expected) in [
        ([5, 0], "HIGH test-fails"),
        ([5, 5], "HIGH test-fails"),
        ([3, 2], "LOW flaky-test"),
        ([3, 0], "LOW flaky-test, gap"),
        ([5, 2], "LOW flaky-test, gap"),
    ] {
        assert_columns(&repeated(change("a b", "a b:fail"), passes), REFACTOR, expected, expected);
    }
    let lucky = repeated(change("a b:fail", "a b"), [2, 3]);
    assert_eq!(judged(&lucky, Candidate, BUGFIX), "HIGH no-failing-test");
}

#[test]
fn the_cases_of_a_function_make_one_finding() {
    let evidence = change("a[1] a[2] b", "a[1]:fail a[2]:fail b:fail");
    assert_eq!(judged(&evidence, PullRequest, BUGFIX), "HIGH test-fails, HIGH test-fails");
    let first = Evidence { rules: Rules::First, ..evidence };
    assert_eq!(judgement(&first, PullRequest, BUGFIX).findings.len(), 3);
}
