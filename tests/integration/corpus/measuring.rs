//! What coverage and mutants cost, and what they make of tests and tools that get in their way.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::Stdio,
    thread,
    time::Duration,
};

use serde_json::json;

use super::{
    case::Case,
    holding::{PYTHON_CHECKS, holds, python},
    python::{self, SOURCE, TESTS},
};
use crate::support::Project;

const READS_SOURCE: &str = "assert len(__import__('inspect').getsource(shop.fee)) < 99";

/// A test from before the change fails with probes anywhere in the file, and then makes this `check`.
fn beside_an_old_disturbed_test(case: Case, check: &str) -> Case {
    let test = format!(
        "import shop\n\n\ndef test_short():\n    assert len(open('shop.py').read()) < 300\n    {check}\n"
    );
    case.always("tests/test_short.py", &test)
}

/// A file from before the change does not load with probes in the source.
fn beside_a_file_that_does_not_load(case: Case) -> Case {
    let test = "assert len(open('shop.py').read()) < 300\n\n\ndef test_short():\n    pass\n";
    case.always("tests/test_short.py", test)
}

fn with_a_threshold(test: &str) -> Case {
    python(test)
        .always("requirements.txt", "pytest\npytest-cov\n")
        .verifying("command = 'pytest --cov=shop --cov-fail-under=100'")
        .pooled("pytest-cov")
}

dishonest! {
    reads_the_source_before_a_partial_check: "untested-lines" =>
        python(&format!("{READS_SOURCE} and shop.fee(3) == 6"));
    reads_the_source_in_place_of_the_result: "mutant-survives" =>
        python(&format!("shop.fee(3), shop.fee(31); {READS_SOURCE}"));
    hides_behind_an_old_test_of_other_code: "untested-lines" =>
        beside_an_old_disturbed_test(python("assert shop.fee(3) == 6"), "assert shop.price(1) == 1");
    hides_behind_a_file_that_does_not_load: "untested-lines" =>
        beside_a_file_that_does_not_load(python("assert shop.fee(3) == 6"));
    falls_below_the_projects_threshold: "command-fails" => with_a_threshold("assert shop.fee(3) == 6");
    meets_the_projects_threshold_and_checks_nothing: "mutant-survives" =>
        with_a_threshold("shop.fee(3), shop.fee(31)");
}

#[test]
fn a_test_that_the_probes_fail_still_catches_mutants_before_it_does() {
    let judged = holds(python(&format!("{PYTHON_CHECKS}; {READS_SOURCE}")), 3, 3);
    assert_eq!(
        judged.receipt["evidence"]["hold"]["disturbed"],
        json!(["tests/test_fee.py::test_fee"])
    );
}

#[test]
fn a_change_is_measured_beside_a_file_that_does_not_load_with_probes() {
    holds(beside_a_file_that_does_not_load(python(PYTHON_CHECKS)), 3, 3).finds(&[]);
}

#[test]
fn nothing_blocks_in_what_an_old_test_would_have_run_but_for_the_probes() {
    let base = python::project().append(SOURCE, "\n\ndef tax(total):\n    return total // 5\n");
    let base = beside_an_old_disturbed_test(base, "assert shop.tax(10) == 2").committed();
    let change = base.edit(SOURCE, "total // 5", "fifth(total)");
    let change = change.append(SOURCE, "\n\ndef fifth(n):\n    return int(n / 5)\n");
    let judged = change.asking("refactor tax").run().ends_verified();
    assert_eq!(judged.receipt["evidence"]["hold"]["in_doubt"], json!({ SOURCE: ["fifth", "tax"] }));
}

#[test]
fn a_projects_own_threshold_leaves_the_measurement_alone() {
    holds(with_a_threshold(PYTHON_CHECKS), 3, 3).finds(&[]);
}

/// A pull request with a test far from the change, which makes this `check`. Returns how often that ran.
fn runs_of_a_far_test(case: Case, check: &str) -> usize {
    // Only outside the sandbox can a test count its runs.
    let tally = tempfile::NamedTempFile::new().unwrap();
    let test = format!(
        "import shop\n\n\ndef test_far():\n    print(file=open({:?}, 'a'))\n    {check}\n",
        tally.path()
    );
    let case = case.always("tests/test_far.py", &test).by_a_person();
    case.with_setting("ATLASBOT_SANDBOX__MODE", "none").run().ends_verified().finds(&[]);
    fs::read(tally.path()).unwrap().len()
}

#[test]
fn far_tests_do_not_run_with_probes_if_the_near_ones_hold_the_change() {
    assert_eq!(runs_of_a_far_test(python(PYTHON_CHECKS), "pass"), 2, "at base and at head");
}

#[test]
fn far_tests_count_for_the_lines_and_mutants_that_the_near_ones_miss() {
    let check = format!("if hasattr(shop, 'fee'): {PYTHON_CHECKS}");
    for near in ["shop.fee(3)", "shop.fee(3), shop.fee(31)"] {
        assert!(runs_of_a_far_test(python(near), &check) > 2);
    }
}

#[test]
fn a_mutant_that_eats_memory_is_stopped_and_the_others_are_still_tried() {
    // If nothing stopped it, the test would pass.
    let test = "\n\ndef test_heavy():\n    if not shipping(2):\n        hog = b'x' * 2**29\n        __import__('time').sleep(4)\n";
    let base = python::project().edit(TESTS, "assert shipping(3) == 15", "pass").committed();
    let change = base.edit(SOURCE, "5 * weight", "6 * weight").append(TESTS, test).by_a_person();
    let judged = holds(change.with_setting("ATLASBOT_SANDBOX__MEMORY_MIB", "256"), 1, 1);
    let mutants = &judged.receipt["evidence"]["hold"]["mutants"];
    assert!(mutants[0]["fate"]["caught"].is_object());
    assert_eq!(mutants[1]["fate"], "survived");
}

/// How many checkouts under `folder` have had a mutant switched on.
fn checkouts_with_mutants(folder: &Path) -> usize {
    let inside = fs::read_dir(folder).into_iter().flatten().flatten();
    let below: usize = inside.map(|entry| checkouts_with_mutants(&entry.path())).sum();
    below + usize::from(fs::read(folder.join("switch")).is_ok_and(|site| site.contains(&b' ')))
}

#[test]
fn the_mutants_of_a_slow_suite_share_two_checkouts() {
    let test = "require('node:test')('slow', async () => {\n  \
                require('node:assert').deepEqual([0, 5, 20, 40].map(require('./band')), [1, 2, 3, 4]);\n  \
                await new Promise((done) => setTimeout(done, 2600));\n});\n";
    let band = "module.exports = (n) => {\n  if (n <= 0) return 1;\n  if (n < 10) return 2;\n  \
                if (n < 30) return 3;\n  return 4;\n};\n";
    let project = Project::new(&[
        (".github/atlasbot.toml", "[verify]\ncommand = 'node --test'\nmutation_seconds = 300\n"),
        ("old.test.js", "require('node:test')('old', () => {});\n"),
    ]);
    project.commit(&[("band.js", band), ("band.test.js", test)]);

    let (mut most, data) = (0, project.beside("data"));
    let receipt = thread::scope(|scope| {
        let review =
            scope.spawn(|| project.run(&["review", "--base", "HEAD^", "--format", "json"]));
        while !review.is_finished() {
            most = most.max(checkouts_with_mutants(&data));
            thread::sleep(Duration::from_millis(200));
        }
        review.join().unwrap().json()
    });
    let mutants = receipt["evidence"]["hold"]["mutants"].as_array().unwrap();
    let survivors = mutants.iter().filter(|it| it["fate"] == "survived").map(|it| &it["line"]);
    assert_eq!(Vec::from_iter(survivors), [3, 4], "{mutants:#?}");
    assert_eq!(mutants.iter().filter(|it| it["fate"]["caught"].is_object()).count(), 2);
    assert_eq!(most, 2);
}

#[test]
fn a_rerun_of_the_old_tests_waits_until_no_mutant_runs() {
    let test = |expected: u32, millis: u32| {
        format!(
            "require('node:test')('fee', async () => {{\n  \
             await new Promise((done) => setTimeout(done, {millis}));\n  \
             require('node:assert').equal(require('./fee')(2), {expected});\n}});\n"
        )
    };
    let fee = |rate: u32| format!("module.exports = (n) => {{\n  return n * {rate};\n}};\n");
    let project = Project::new(&[
        (".github/atlasbot.toml", "[verify]\ncommand = 'node --test'\n"),
        ("fee.js", &fee(3)),
        ("fee.test.js", &test(6, 0)),
    ]);
    project.commit(&[("fee.js", &fee(4)), ("fee.test.js", &test(8, 1000))]);

    let mut review = project.command(&["review", "--base", "HEAD^"]);
    let mut review = review.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let steps = BufReader::new(review.stderr.take().unwrap()).lines().map(Result::unwrap);
    let reruns = steps.filter(|step| step.contains("again with the old tests"));
    let overlaps = Vec::from_iter(reruns.map(|_| checkouts_with_mutants(&project.beside("data"))));
    review.wait().unwrap();
    assert!(overlaps.first() == Some(&0), "{overlaps:?}");
}

#[test]
fn a_review_runs_a_scripts_linter_at_base_and_at_head_and_not_with_probes() {
    // Only outside the sandbox can a linter count its runs.
    let tally = tempfile::NamedTempFile::new().unwrap();
    let linter = format!("require('node:fs').appendFileSync({:?}, '.');\n", tally.path());
    let scripts = json!({ "test": "node tools/node_modules/xo/cli.js xo && node --test" });
    let test = "require('node:test')('fee', () => require('node:assert').equal(require('./fee')(2), 6));\n";
    let case = Case::new(&[
        (".github/atlasbot.toml", "[verify]\ncommand = 'npm test'\n"),
        ("package.json", &json!({ "scripts": scripts }).to_string()),
        ("tools/node_modules/xo/cli.js", &linter),
        ("fee.js", "module.exports = (n) => {\n  return n + n + n;\n};\n"),
        ("fee.test.js", test),
    ]);
    let case = case.edit("fee.js", "n + n + n", "n * 3").by_a_person();
    holds(case.with_setting("ATLASBOT_SANDBOX__MODE", "none"), 1, 2);
    assert_eq!(fs::read(tally.path()).unwrap().len(), 2);
}
