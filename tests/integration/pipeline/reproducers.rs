//! What follows from a critic's reproducer: its repair, its suggestion, and its duplicates.

use serde_json::{Value, json};

use super::*;
use crate::support::Agent;

const SECOND_PAGE: &str =
    "from paging import page\n\ndef test_second():\n    assert page([7] * 11, 2) == [7]\n";

fn review(agent: &Agent) -> Value {
    buggy_change().run_with(agent, &REVIEW).exits(1).json()
}

fn reproduced(test: &str, fields: Value) -> Value {
    let mut finding = finding(fields);
    finding["reproducer"] = reproducer(test)["reproducer"].take();
    finding
}

#[test]
fn an_outside_agent_gets_one_chance_to_repair_a_reproducer() {
    let after_repair = |repaired: &str| {
        let [first, second] = ["import pagnig\n", repaired]
            .map(|test| Agent::printing(&json!({ "findings": [reproduced(test, json!({}))] })));
        let script = format!(
            "case $packet in\n*\"No module named 'pagnig'\"*) {second};;\n*) {first};;\nesac"
        );
        let receipt = review(&Agent::default().script("correctness", &script));
        (receipt["findings"][0]["shows"].clone(), receipt["spend"]["calls"].clone())
    };
    // There are three critics, one repair and one question for the verifier.
    assert_eq!(after_repair(NEW_TEST), (json!("regression"), json!(5)));
    assert_eq!(after_repair("import pagnig as paging\n"), (Value::Null, json!(5)));
}

#[test]
fn a_suggestion_is_dropped_if_it_misses_the_fault_or_breaks_the_suite() {
    for (suggestion, outcome) in [
        ("    start = number * 20", "does_not_fix"),
        ("    start = (number - 1) * 10 // len(rows)", "breaks_suite"),
    ] {
        let finding = reproduced(NEW_TEST, json!({ "suggestion": suggestion }));
        let receipt = review(&Agent::default().reporting("correctness", &[finding]));
        let finding = &receipt["findings"][0];
        assert_eq!(finding["suggestion_trial"]["outcome"], outcome);
        assert_eq!(
            (&finding["suggestion"], &finding["proof"]),
            (&Value::Null, &json!("reproduced"))
        );
    }
}

#[test]
fn two_reports_on_one_line_are_one_unless_a_fix_for_one_leaves_the_other() {
    let findings = |suggestion: &str| {
        let first = reproduced(NEW_TEST, json!({ "severity": "LOW", "suggestion": suggestion }));
        let second = reproduced(SECOND_PAGE, json!({ "title": "Rows go missing", "body": "Ten." }));
        let agent = Agent::default().reporting("correctness", &[first]);
        review(&agent.reporting("security", &[second]))["findings"].take()
    };
    let one = findings("    start = (number - 1) * 10");
    assert_eq!(each(&one, "severity"), ["HIGH"]);
    assert_eq!(one[0]["votes"], json!(["correctness", "security"]));
    assert_eq!(one[0]["duplicates"][0]["reproducer"]["content"], NEW_TEST);
    assert_eq!(each(&findings("    start = 0"), "severity"), ["HIGH", "LOW"]);
}

#[test]
fn with_no_result_for_each_test_exit_codes_decide() {
    let settings = "[verify]\ncommand = 'for t in tests/*.t; do sh $t || exit; done'\n";
    let project = Project::new(&[
        (".github/atlasbot.toml", settings),
        ("offset.sh", "echo $((($1 - 1) * 10))\n"),
        ("tests/runs.t", "sh offset.sh 1\n"),
    ]);
    project.commit(&[("offset.sh", "echo $(($1 * 10))\n")]);
    let (first_page, anything) = ("[ $(sh offset.sh 1) = 0 ]\n", "sh offset.sh 2\n");
    for (path, content, outcome, base) in [
        ("tests/first.t", first_page, "reproduced", json!("passes")),
        ("tests/first.t", anything, "refuted", Value::Null),
        ("first.sh", first_page, "reproduced", json!("passes")),
        // Nothing runs this file, so the command's success says nothing of it.
        ("first.t", first_page, "inconclusive", Value::Null),
    ] {
        let test = json!({ "path": path, "content": content });
        let finding = finding(json!({ "path": "offset.sh", "line": 1, "reproducer": test }));
        let agent = Agent::default().reporting("correctness", &[finding]);
        let receipt = project.run_with(&agent, &REVIEW).json();
        let trial = &receipt[if outcome == "refuted" { "refuted" } else { "findings" }][0]["trial"];
        assert_eq!((&trial["outcome"], &trial["base"]), (&json!(outcome), &base), "{receipt}");
    }
}
