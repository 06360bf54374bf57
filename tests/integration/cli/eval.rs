//! `atlasbot eval`, with scripted critics, and the cases that ship.

use std::{fs, path::Path};

use super::*;
use crate::support::write_files;

const CASE: &str = "schema = 1\nlabels = 'model-labelled'\ntitle = 'Add doubling'\n";
const FAULT: &str = "[[expected]]\npath = 'calc.py'\nlines = [6, 6]\nwhy = 'It squares.'\n";

/// Writes a case whose change gives `double` this body.
fn write_case(project: &Project, name: &str, body: &str, labels: &str) {
    let folder = project.beside("cases").join(name);
    write_files(&folder.join("base"), &BASE);
    let changed = WITH_DOUBLE.replace("a * 2", body);
    write_files(
        &folder,
        &[("change/calc.py", &changed), ("case.toml", &format!("{CASE}{labels}"))],
    );
}

#[test]
fn hits_misses_and_false_alarms_are_counted() {
    let project = calculator();
    write_case(&project, "caught", "a * a", FAULT);
    write_case(&project, "clean", "2 * a", "");
    write_case(&project, "false-alarm", "a + a", "");
    write_case(&project, "missed", "a ** 2", FAULT);
    write_case(&project, "missed-too", "a ** a", FAULT);
    let mut proven = finding("It squares");
    proven["reproducer"] = json!({ "path": "test_double.py", "content": TEST_DOUBLE });
    let [proven, alarm, silence] = [json!([proven]), json!([finding("It adds")]), json!([])]
        .map(|findings| Agent::printing(&json!({ "findings": findings })));
    let script = format!(
        "case $(cat calc.py) in\n*'a * a') {proven};;\n*'a + a') {alarm};;\n*) {silence};;\nesac"
    );
    let critic = Agent::default().script("correctness", &script);

    let json = project.run_with(&critic, &["eval", "../cases", "--format", "json"]).exits(0).json();
    assert_eq!([&json["precision"], &json["recall"], &json["reproduced"]], [0.5, 1.0 / 3.0, 0.5]);
    assert_eq!([&json["false_findings"], &json["total"]["clean"]], [1, 2]);
    assert_eq!(json["cases"][2]["name"], "false-alarm");
    assert_eq!(json["cases"][2]["score"]["correct"], 0);

    let text = project.run_with(&critic, &["eval", "../cases/caught"]).exits(0);
    text.says("found 1 of 1").says("100% (1 of 1 fault)").says("model-labelled").says("Cost");
}

#[test]
fn a_critic_with_no_answer_does_not_score_as_silent() {
    let project = calculator();
    write_case(&project, "clean", "2 * a", "");
    let broken = Agent::default().script("correctness", "exit 1");
    project.run_with(&broken, &["eval", "../cases"]).exits(1).says("1 incomplete");
}

#[test]
fn bad_cases_are_refused_before_any_review() {
    let project = calculator();
    let eval = || project.run_with(&Agent::default(), &["eval", "../cases"]).exits(2);
    eval().says("folder of cases");
    write_case(&project, "a", "2 * a", "");
    project.run(&["eval", "../cases"]).exits(2).says("needs a model");
    write_case(&project, "b", "a * a", &FAULT.replace("[6, 6]", "[6, 60]"));
    assert_eq!(eval().says("b/case.toml").says("no lines 6 to 60").stdout, "");
}

#[test]
fn a_fault_may_be_in_a_file_that_the_change_empties() {
    let project = calculator();
    write_case(&project, "emptied", "a * a", &FAULT.replace("[6, 6]", "[1, 1]"));
    write_files(&project.beside("cases").join("emptied"), &[("change/calc.py", "")]);
    project.run(&["eval", "../cases"]).exits(2).says("needs a model");
}

#[test]
fn the_shipped_cases_load_and_a_third_are_clean() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/eval");
    let project = calculator();
    let mut eval = project.command(&["eval", cases.to_str().unwrap(), "--format", "json"]);
    eval.env("ATLASBOT_AGENT__COMMAND", Agent::default().command());
    let json = Ran::of(eval.env("ATLASBOT_VERIFY__ON_REVIEW", "false")).exits(0).json();

    let scored = json["cases"].as_array().unwrap();
    let clean = scored.iter().filter(|case| case["score"]["expected"] == 0).count();
    assert_eq!(scored.len(), fs::read_dir(cases).unwrap().count());
    assert!(scored.len() >= 20 && clean * 3 >= scored.len());
    assert!(scored.iter().all(|case| case["labels"] == "model-labelled"));
    assert_eq!(json!([json["precision"], json["recall"]]), json!([null, 0.0]));
}
