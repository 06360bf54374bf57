//! What spares a user from waiting: a failure that shows early, and results that are reused.

use std::{
    fs::{self, File},
    thread,
};

use serde_json::Value;

use super::{SETTINGS, SUM, WITH_DOUBLE, receipt};
use crate::support::{Project, held::release_after};

/// By default the mutants are stopped after 30 seconds, which a loaded machine can reach.
const PYTEST: (&str, &str) = (SETTINGS, "[verify]\ncommand = 'pytest'\nmutation_seconds = 300\n");
const TEST_ADD: &str = "import calc\ndef test_add(): assert calc.add(2, 3) == 5\n";

#[test]
fn a_failure_is_printed_while_the_suite_is_held_and_an_old_one_is_not() {
    let held = "import os, time\ndef test_held():\n    \
                while not os.path.exists('released'): time.sleep(0.05)\n";
    let tests = format!("{TEST_ADD}def test_old(): assert 0\n");
    let project =
        Project::new(&[PYTEST, ("calc.py", SUM), ("test_a.py", held), ("test_calc.py", &tests)]);
    project.commit(&[("calc.py", super::BROKEN_SUM)]);
    let log = project.beside("log");
    let mut review = project.command(&["review", "--base", "HEAD^"]);
    review.stderr(File::create(&log).unwrap());
    let printed = || fs::read_to_string(&log).unwrap();
    thread::scope(|scope| {
        let run = scope.spawn(|| review.output().unwrap());
        let is_shown = || printed().contains("1 test fails with the change");
        assert!(release_after(is_shown, &project.beside("data"), &run), "{}", printed());
        assert_eq!(run.join().unwrap().status.code(), Some(1));
    });
    assert!(printed().contains("test_calc.py::test_add: assert -1 == 5"), "{}", printed());
}

/// Where the results of the head and of the old source came from, and each mutant's fate.
fn review(project: &Project) -> (String, Value) {
    let receipt = receipt(&project.run(&["review", "--base", "main", "--format", "json"]));
    let evidence = &receipt["evidence"];
    let origins = ["head", "old_source"].map(|run| evidence[run]["origin"].as_str().unwrap());
    let mutants = evidence["hold"]["mutants"].as_array().unwrap().iter();
    let fates = mutants.filter(|it| it["kind"] == "function").map(|it| {
        format!("{}:{}", it["function"].as_str().unwrap(), it["fate"].as_str().unwrap_or("caught"))
    });
    (format!("{} {}", origins.join(" "), Vec::from_iter(fates).join(" ")), receipt)
}

#[test]
fn a_later_review_of_the_same_branch_repeats_only_what_has_changed() {
    let project = Project::new(&[PYTEST, ("calc.py", SUM), ("test_calc.py", TEST_ADD)]);
    project.git(&["checkout", "-q", "-b", "topic"]);
    let source = |half: &str| format!("{WITH_DOUBLE}\n\ndef half(a):\n    return {half}\n");
    let tests = |check: &str| {
        format!(
            "import calc\ndef test_half(): assert calc.half(4) == 2\ndef test_double(): {check}\n"
        )
    };
    let strict = tests("assert calc.double(4) == 8");
    project.commit(&[("calc.py", &source("a // 2")), ("test_more.py", &strict)]);
    assert_eq!(review(&project).0, "ran ran double:caught half:caught");

    let (again, receipt) = review(&project);
    assert_eq!(again, "cache cache double:caught half:caught");
    assert_eq!(
        (&receipt["status"], &receipt["evidence"]["suite_runs"]),
        (&"VERIFIED".into(), &0.into())
    );
    super::audit(&project, &receipt, &[]).exits(0);

    let full = project.run(&["review", "--base", "main", "--full", "--format", "json"]).json();
    assert_eq!(full["evidence"]["head"]["origin"], "ran");

    project.commit(&[("calc.py", &source("a >> 1"))]);
    assert_eq!(review(&project).0, "ran cache double:reviewed half:caught");

    project.git(&["checkout", "-q", "-b", "another"]);
    assert_eq!(review(&project).0, "ran ran double:caught half:caught");

    project.commit(&[("test_more.py", &tests("calc.double(4)"))]);
    assert_eq!(review(&project).0, "ran ran double:survived half:caught");
}

#[test]
fn a_caught_mutant_stands_neither_for_its_twin_nor_for_a_function_whose_end_has_changed() {
    let project = Project::new(&[PYTEST, ("calc.py", SUM), ("test_calc.py", TEST_ADD)]);
    project.git(&["checkout", "-q", "-b", "topic"]);
    let class =
        |name: &str| format!("class {name}:\n    def size(self, a):\n        return a * 3\n");
    let (classes, words) = (class("Bag") + &class("Box"), "word\n".repeat(3_000));
    let source = |half: &str| {
        format!("{SUM}\n{classes}def half(a):\n    \"\"\"{words}\"\"\"\n    return {half}\n")
    };
    let tests = "import calc\ndef test_half(): assert calc.half(4) == 2\n\
                 def test_bag(): assert calc.Bag().size(2) == 6\ndef test_box(): calc.Box().size(2)\n";
    project.commit(&[("calc.py", &source("a // 2")), ("test_more.py", tests)]);
    review(&project);

    project.commit(&[("calc.py", &source("a >> 1"))]);
    let fates = review(&project).0;
    assert!(fates.contains("size:survived") && fates.contains("half:caught"), "{fates}");
}

#[test]
fn a_caught_mutant_is_tried_again_when_its_caller_or_its_helper_changes() {
    let project = Project::new(&[PYTEST, ("calc.py", SUM), ("test_calc.py", TEST_ADD)]);
    project.git(&["checkout", "-q", "-b", "topic"]);
    let source = |total: &str| {
        format!("{SUM}\ndef tax(a):\n    return round(a)\n\ndef total(a):\n    return {total}\n")
    };
    let tests = "import calc\ndef test_total(): assert calc.total(4) == 4\n";
    project.commit(&[("calc.py", &source("tax(a)")), ("test_more.py", tests)]);
    assert_eq!(review(&project).0, "ran ran tax:caught total:caught");

    project.commit(&[("calc.py", &source("(tax(a), a)[1]"))]);
    assert_eq!(review(&project).0, "ran cache tax:survived total:caught");

    project.commit(&[("calc.py", &source("(tax(a), a)[1]").replace("round", "int"))]);
    assert_eq!(review(&project).0, "ran cache tax:survived total:caught");
}
