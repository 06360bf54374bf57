//! `atlasbot eval --from-history`, on histories whose bugs are known.

use std::{fs, os::unix::fs::PermissionsExt};

use super::*;
use crate::support::write_files;

const PRICE: &str = "def price(total):\n    return total - 10 if total >= 100 else total\n";

fn commit(project: &Project, message: &str, files: &[(&str, &str)]) -> String {
    project.commit(files);
    project.git(&["commit", "-q", "--amend", "-m", message]);
    project.git(&["rev-parse", "HEAD"])
}

fn test_of(check: &str) -> String {
    format!(
        "import unittest\nimport shop\n\n\nclass Shop(unittest.TestCase):\n    \
         def test_it(self):\n        self.assertEqual({check})\n"
    )
}

fn build(project: &Project) -> Ran {
    project.run(&["eval", "../cases", "--from-history", "--format", "json"])
}

#[test]
fn a_regression_is_traced_into_its_branch_and_can_be_scored() {
    let project = Project::new(&[("shop.py", PRICE), ("calc.py", SUM), ("test_calc.py", TEST_SUM)]);
    write_files(&project.path(), &[("check", "#!/bin/sh\nexec python3 -m unittest\n")]);
    fs::set_permissions(project.path().join("check"), fs::Permissions::from_mode(0o755)).unwrap();
    let clean = commit(&project, "Add doubling", &[("calc.py", WITH_DOUBLE)]);
    project.git(&["checkout", "-q", "-b", "topic"]);
    let slipped = PRICE.replace(">=", ">");
    let buggy = commit(&project, "Simplify prices\n\nIt reads better.", &[("shop.py", &slipped)]);
    commit(&project, "Document prices", &[("README", "Prices\n")]);
    project.git(&["checkout", "-q", "main"]);
    project.git(&["merge", "-q", "--no-ff", "--no-edit", "topic"]);
    // At one commit on the way the test cannot load, and after it the line has moved.
    commit(&project, "Add a header", &[("shop.py", &format!("import absent\n{slipped}"))]);
    commit(&project, "Add a plainer header", &[("shop.py", &format!("# Shop\n\n{slipped}"))]);
    let (fixed, test) = (format!("# Shop\n\n{PRICE}"), test_of("shop.price(100), 90"));
    let fix = commit(&project, "Fix the discount", &[("shop.py", &fixed), ("test_shop.py", &test)]);
    commit(&project, "Add settings", &[(SETTINGS, "[verify]\ncommand = './check'\n")]);
    write_files(&project.path(), &[("shop.py", "unfinished")]);
    let state = || [project.git(&["status", "--porcelain"]), project.git(&["for-each-ref"])];
    let before = state();

    let built = build(&project).exits(0).json();
    assert_eq!([&built["commits"][0]["commit"], &built["commits"][0]["fix"]], [&buggy, &fix]);
    assert_eq!(built["commits"][1]["commit"], clean);
    assert_eq!(state(), before);
    let folder = project.beside("cases").join(&buggy[..12]);
    let case = fs::read_to_string(folder.join("case.toml")).unwrap();
    for part in ["Simplify prices", "It reads better.", "path = \"shop.py\"", "lines = [2, 2]"] {
        assert!(case.contains(part), "{case}");
    }
    assert!(!case.contains("discount") && !case.contains(&fix[..7]), "{case}");
    assert!(!folder.join("base/test_shop.py").exists());
    assert_eq!(fs::read_to_string(folder.join("change/shop.py")).unwrap(), slipped);

    let alarm = json!({ "severity": "HIGH", "path": "shop.py", "line": 2, "title": "Off by one" });
    let script = format!(
        "if grep -q '>=' shop.py; then {}else {}fi",
        Agent::printing(&json!({ "findings": [finding("It doubles")] })),
        Agent::printing(&json!({ "findings": [alarm] })),
    );
    let scored =
        project.run_with(&Agent::default().script("correctness", &script), &["eval", "../cases"]);
    scored.exits(0).says("100% (1 of 1 fault)").says("1 on 1 clean change");
    build(&project).exits(2).says("is not empty");
}

#[test]
fn features_first_day_bugs_and_flaky_tests_give_no_case() {
    let project = calculator();
    let slipped = PRICE.replace(">=", ">");
    commit(&project, "Add prices", &[("shop.py", &slipped)]);
    let test = test_of("shop.price(100), 90");
    commit(&project, "Fix the discount", &[("shop.py", PRICE), ("test_shop.py", &test)]);
    let taxed = format!("{PRICE}TAX = 2\n");
    let test = test_of("shop.TAX, 2");
    commit(&project, "Add tax", &[("shop.py", &taxed), ("test_tax.py", &test)]);
    // Without the fix, this test fails in another way each time.
    commit(
        &project,
        "Add a seed",
        &[("shop.py", &format!("{taxed}import os\nSEED = os.urandom(9).hex()\n"))],
    );
    let (seeded, test) = (format!("{taxed}SEED = 'a'\n"), test_of("shop.SEED, 'a'"));
    commit(&project, "Fix the seed", &[("shop.py", &seeded), ("test_seed.py", &test)]);

    let built = build(&project).exits(1).json();
    let reasons = built["commits"].as_array().unwrap().iter().map(|it| it["skipped"].as_str());
    let never = "its test passes at none of the earlier commits that were tried";
    assert_eq!(Vec::from_iter(reasons.flatten()), ["its test is flaky", never]);
    assert_eq!(fs::read_dir(project.beside("cases")).unwrap().count(), 0);
}

#[test]
fn limits_for_building_are_refused_when_scoring() {
    calculator().run(&["eval", "../cases", "--last", "5"]).exits(2).says("--from-history");
}

#[test]
fn a_commit_whose_bug_cannot_be_placed_is_not_a_clean_case() {
    let project = calculator();
    let (shop, rates) = ("from rates import RATE\n", "RATE = 1\n");
    commit(&project, "Add rates", &[("shop.py", shop), ("rates.py", rates)]);
    // The change is too long to stand for its own fault, and the fix is in another file.
    let long = format!("{rates}{}", "RATE = 2\n".repeat(50));
    let unplaced = commit(&project, "Add more rates", &[("rates.py", &long)]);
    let (fixed, test) = (format!("{shop}RATE = 1\n"), test_of("shop.RATE, 1"));
    commit(&project, "Fix the rate", &[("shop.py", &fixed), ("test_rate.py", &test)]);
    // These give a case with a bug, so a clean one is sought, the oldest first.
    commit(&project, "Simplify the shop", &[("shop.py", "RATE = 1\nTAX = 2\n")]);
    commit(&project, "Simplify the tax", &[("shop.py", "RATE = 1\nTAX = 30\n")]);
    let test = test_of("shop.TAX, 2");
    commit(&project, "Fix the tax", &[("shop.py", "RATE = 1\nTAX = 2\n"), ("test_tax.py", &test)]);

    let built = project.run(&["eval", "../cases", "--from-history", "--last", "5"]).exits(0);
    built.says(&format!("{} brought the bug in", &unplaced[..12]));
    assert!(!project.beside("cases").join(&unplaced[..12]).exists());
}
