//! The line that a refusal gives, and the fields of a `revise`.

use serde_json::Value;

use crate::support::{Agent, Project};

const FEE: &str =
    "exports.fee = (days) => {\n  if (days > 30) return 50;\n  return days * 2;\n};\n";

fn test(check: &str) -> String {
    format!("require('node:test')('it', () => require('node:assert').ok({check}));\n")
}

fn project() -> Project {
    Project::new(&[
        (".github/atlasbot.toml", "[verify]\ncommand = 'node --test'\n"),
        ("shop.js", "exports.size = 1;\n"),
        ("size.test.js", &test("require('./shop').size")),
        ("todo.md", "- [ ] document the size in SIZE.md\n"),
    ])
}

/// Runs the command that ends the refusal of `request`, which must hold `feedback` and get past it.
#[track_caller]
fn accepted(files: &[(&str, &str)], request: &str, feedback: &str) -> Value {
    let (project, agent) = (project(), Agent::default().coding(files));
    let refused = project.run_with(&agent, &["atlas", request]).exits(1);
    let words = shlex::split(refused.stdout.lines().next_back().unwrap()).unwrap();
    assert_eq!(words.last().unwrap(), feedback, "{refused}");
    let arguments = words[1..].iter().map(String::as_str).chain(["--format", "json"]);
    project.run_with(&agent, &Vec::from_iter(arguments)).exits(0).json()
}

#[test]
fn one_line_accepts_untested_lines_and_surviving_mutants_and_the_coder_is_not_asked_again() {
    let check = test("typeof require('./fee').fee(3) === 'number'");
    let files = [("fee.js", FEE), ("fee.test.js", &check)];
    let receipt = accepted(&files, "add a fee", "accept the untested code in fee.js");
    assert_eq!(super::each(&receipt["findings"], "rule"), ["mutant-survives", "untested-lines"]);
    assert_eq!(receipt["passes"], 0);
}

#[test]
fn one_line_gives_another_kind_and_a_wider_scope_too() {
    let feedback = "accept the untested code in fee.js; kind: change scope: shop.js fee.js";
    let receipt = accepted(&[("fee.js", FEE)], "add a fee  scope: shop.js", feedback);
    assert_eq!(receipt["request"]["kind"], "change");
}

#[test]
fn a_task_list_in_a_revise_is_worked_through() {
    let (project, agent) = (project(), Agent::default().coding(&[("SIZE.md", "It is 1.\n")]));
    project.run_with(&agent, &["atlas", "document the shop"]).exits(0);
    let revised = project.run_with(&agent, &["revise", "tasks: todo.md", "--format", "json"]);
    assert_eq!(revised.exits(0).json()["kind"], "weave");
}
