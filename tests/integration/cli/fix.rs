//! `atlasbot fix`, after a review.

use super::*;

const SQUARE: &str = "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a * a\n";

#[test]
fn the_last_reviews_finding_is_fixed_and_its_reproducer_is_committed() {
    let project = calculator();
    project.commit(&[("calc.py", WITH_DOUBLE)]);
    project.commit(&[("calc.py", SQUARE)]);
    let mut found = finding("It squares");
    found["reproducer"] = json!({ "path": "test_double.py", "content": TEST_DOUBLE });
    found["input"] = json!("double(4)");
    let lines = "It squares\n    Input:  `double(4)`\n    Before: the test passes\n    \
                 After:  the test fails: `AssertionError: 16 != 8`\n";
    let critic = Agent::default().reporting("correctness", &[found]);
    project.run_with(&critic, &["review"]).exits(1).says(lines).says("\n  atlasbot fix\n");

    project.run(&["fix"]).exits(2).says("needs a model");
    let coder = Agent::default().coding(&[("calc.py", WITH_DOUBLE)]);
    let receipt = receipt(&project.run_with(&coder, &["fix", "--format", "json"]).exits(0));
    assert_eq!(receipt["fixed"][0]["title"], "It squares");
    project.run(&["approve", receipt["candidate"].as_str().unwrap()]).exits(0);
    assert_eq!(project.git(&["show", "HEAD:test_double.py"]), TEST_DOUBLE.trim_end());
}

#[test]
fn only_a_review_of_this_commit_in_this_repository_is_taken() {
    let project = Project::new(&[("calc.py", SUM), (SETTINGS, "[verify]\non_review = false\n")]);
    project.commit(&[]);
    project.git(&["checkout", "-qb", "topic"]);
    project.commit(&[("calc.py", SQUARE)]);
    project.run(&["fix"]).exits(2).says("HEAD has not been reviewed here; run `atlasbot review`");

    let mut advice = finding("It squares");
    advice["severity"] = json!("LOW");
    let critic = Agent::default().reporting("correctness", &[advice]);
    let review = project.run_with(&critic, &["review", "--format", "json"]).exits(0).json();
    let id = review["findings"][0]["id"].as_str().unwrap();
    project.run(&["fix", "--base", "main"]).exits(0).says("Nothing to fix").says(id);
    project.run(&["fix", id]).exits(2).says("needs a model");
    project.run(&["fix", "0123abcd"]).exits(2).says("has no finding 0123abcd").says(id);
    project.run(&["fix", id, "--base", "main^"]).exits(2).says("had another base");

    project.git(&["clone", "-q", ".", "../clone"]);
    project.run(&["--repo", "../clone", "fix", id]).exits(2).says("has not been reviewed");
    project.commit(&[]);
    project.run(&["fix", id]).exits(2).says("HEAD is now");
    project.git(&["checkout", "-q", "main"]);
    project.run(&["fix", id]).exits(2).says("has not been reviewed");
}
