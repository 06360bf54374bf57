//! What critics are told and when, and what they say that a change does.

use std::fs;

use serde_json::json;

use super::*;
use crate::{
    conversation::scene::{Scene, assert_says, summary},
    sim::model::{Model, Reply},
    support::Ran,
};

const REVIEW: [&str; 3] = ["review", "--base", "main"];

fn describing(text: &str) -> Reply {
    Reply::json(json!({ "summary": text, "findings": [] }))
}

#[test]
fn critics_begin_before_the_tests_end_and_can_wait_for_their_results() {
    let project = project(FIXED);
    let signals = project.beside("signals");
    fs::create_dir(&signals).unwrap();
    let asked = signals.join("asked");
    let settings = format!(
        "[verify]\ncommand = 'python3 -m pytest'\nmutation_seconds = 0\ntimeout_seconds = 60\n\
         env = {{ ASKED = '{}' }}\n",
        asked.display()
    );
    let waiting =
        "import os, time\nwhile not os.path.exists(os.environ['ASKED']):\n    time.sleep(0.1)\n";
    project.commit(&[(".github/atlasbot.toml", &settings), ("conftest.py", waiting)]);
    project.git(&["checkout", "-q", "-b", "topic"]);
    project.commit(&[("paging.py", &format!("{FIXED}\ndef last(rows):\n    return rows[-1]\n"))]);
    project.git(&["commit", "-q", "--amend", "-m", "Add last\n\nCallers want the final row."]);

    let model = Model::start(move |ask| match (ask.role.as_str(), ask.turn) {
        ("correctness", 0 | 1) => {
            fs::write(&asked, "").unwrap();
            Reply::call("test_results", json!({}))
        }
        _ => Reply::neutral(ask),
    });
    let mut review = project.command(&REVIEW);
    Ran::of(review.envs(model.env()).env("ATLASBOT_SANDBOX__READ_ONLY", signals)).exits(0);

    let last = model.asks_of("correctness").pop().unwrap();
    assert_says(&last.text, "Callers want the final row.");
    assert_says(&last.tool_results[0], "Tests: 1 passes");
    assert_says(&last.tool_results[0], "paging.py:6 last");
    assert!(!last.tool_results[1].contains("Tests:"), "the results are sent once");
    assert_eq!(["security", "code-quality"].map(|role| model.asks_of(role).len()), [1, 1]);
}

#[test]
fn a_large_changes_report_opens_with_what_all_its_batches_do() {
    let project = Project::new(&[(".github/atlasbot.toml", "[verify]\non_review = false\n")]);
    project.git(&["checkout", "-q", "-b", "topic"]);
    let body = |name: &str| String::from_iter((0..900).map(|n| format!("{name}_{n} = {n}\n")));
    project.commit(&[("auth.py", &body("risky")), ("a.py", &body("plain"))]);
    let model = Model::start(|ask| match ask.role.as_str() {
        "correctness" if ask.text.contains("Adds logins.") => describing("Adds logins\nand sums."),
        "correctness" => Reply::json(json!({
            "summary": "Adds logins.", "parts": { "auth.py": "Who may enter." }, "findings": [],
        })),
        _ => describing("Only the correctness critic is heard."),
    });
    let mut review = project.command(&REVIEW);
    let ran = Ran::of(review.envs(model.env()).env("ATLASBOT_MODEL__CONTEXT_TOKENS", "20000"));

    assert!(ran.stdout.starts_with("What it does: Adds logins and sums.\n"), "{ran}");
    ran.exits(0).says("auth.py  1 file, +900 −0: Who may enter.");
    assert_eq!(model.asks().len(), 6);
}

#[test]
fn the_summary_opens_with_what_the_change_does_and_outlasts_a_push() {
    let scene = Scene::new();
    let paths = Vec::from_iter((0..8).map(|n| format!("page{n}.js")));
    let files = Vec::from_iter(paths.iter().map(|path| (path.as_str(), "exports.size = 1;\n")));
    let pr = scene.repo.pull("writer", "pages", &files);
    scene.cast("correctness", |_| describing("Adds pages.\n\n# For @writer <img src=x>"));
    scene.run(&pr.opened());

    let opening = || summary(&pr).body.lines().nth(1).unwrap().to_owned();
    let first = opening();
    assert!(first.starts_with("**What it does:** Adds pages.") && first.contains("For"), "{first}");
    assert!(!first.contains(" @writer") && !first.contains(" <img"), "{first}");
    assert_says(&summary(&pr).body, "<summary>The change in 8 parts</summary>");

    scene.cast("correctness", Reply::neutral);
    scene.run(&pr.push(&[("page0.js", "exports.size = 2;\n")]));
    assert_eq!(opening(), first);
    let packet = scene.model.asks_of("correctness").pop().unwrap().text;
    assert_says(&packet, "Adds pages.");
    assert_says(&packet, &format!("commit {:.12}", pr.head()));

    scene.cast("correctness", |_| describing("Adds larger pages."));
    scene.run(&pr.push(&[("page1.js", "exports.size = 2;\n")]));
    assert_eq!(opening(), "**What it does:** Adds larger pages.");
}
