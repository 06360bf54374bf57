//! The colour that a critic's test gives the check.

use serde_json::{Value, json};

use super::scene::{OFF_BY_ONE, Scene, WITH_TESTS, assert_says, conclusion, off_by_one, summary};
use crate::sim::{github::Pull, model::Reply};

const CORRECT: &str = "exports.size = 10;\nexports.offset = (page) => (page - 1) * exports.size;\n";
const REPRODUCER: &str = "\
const assert = require('node:assert');
const { offset } = require('./paging.js');
require('node:test')('first page', () => {
  assert.strictEqual(offset(1), 0);
});
";

fn reproduced_by(test: &str) -> Value {
    let mut finding = off_by_one();
    finding["reproducer"] = json!({"path": "offset.test.js", "content": test});
    finding
}

/// A pull request that changes what `offset(1)` gives, and a critic that notices.
fn regression() -> (Scene, Pull) {
    let scene = Scene::with_settings(WITH_TESTS);
    scene.repo.commit("main", &[("paging.js", CORRECT)]);
    scene.critic_reports(&[reproduced_by(REPRODUCER)]);
    let pr = scene.pull();
    (scene, pr)
}

fn verifier_says(scene: &Scene, refuted: bool) {
    let answer = json!({"refuted": refuted, "reason": "The title says so."});
    scene.cast("verifier", move |_| Reply::json(answer.clone()));
}

#[test]
fn a_repaired_reproducer_shows_a_regression_which_is_red_with_no_word_from_the_verifier() {
    let (scene, pr) = regression();
    scene.cast("correctness", |ask| {
        let is_told = ask.text.contains("Cannot find module './pages.js'");
        let module = if is_told { "paging.js" } else { "pages.js" };
        let mut finding = reproduced_by(&REPRODUCER.replace("paging.js", module));
        finding["suggestion"] = json!(CORRECT.lines().last());
        Reply::findings(json!([finding]))
    });
    scene.cast("verifier", |_| Reply::text("I cannot tell."));
    scene.run(&pr.opened());

    assert_eq!(
        (conclusion(&pr).as_str(), scene.model.asks_of("correctness").len()),
        ("failure", 2)
    );
    let thread = &pr.threads()[0].body;
    let opening = "skipped\n\n- **Input:** `assert.strictEqual(offset(1), 0);`\n\
                   - **Before:** the test passes\n- **After:** the test fails: `";
    for part in [opening, "10 !== 0`\n", "```suggestion", "keeps the suite green", "<details>"] {
        assert_says(thread, part);
    }
}

#[test]
fn an_intended_change_is_neutral_through_later_pushes_until_a_writer_dismisses_it() {
    let (scene, pr) = regression();
    verifier_says(&scene, false);
    scene.run(&pr.opened());
    assert_eq!(conclusion(&pr), "failure");

    // The verifier is asked again only once there is another purpose to read.
    verifier_says(&scene, true);
    scene.run(&pr.comment("writer", "/atlasbot review"));
    assert_eq!(conclusion(&pr), "failure");
    pr.describe("Count pages from 0", "`offset(1)` is now 10.");
    let outputs = scene.run(&pr.comment("writer", "/atlasbot review")).job.outputs();
    assert_eq!((conclusion(&pr).as_str(), outputs["status"].as_str()), ("neutral", "UNVERIFIED"));
    assert_says(&summary(&pr).body, "looks intended");

    verifier_says(&scene, false);
    scene.run(&pr.push(&[("paging.js", &format!("{OFF_BY_ONE}// From 0.\n"))]));
    assert_eq!((conclusion(&pr).as_str(), pr.threads().len()), ("neutral", 1));
    scene.run(&pr.reply("writer", pr.threads()[0].id, "/atlasbot dismiss pages count from 0"));
    assert_eq!(conclusion(&pr), "success");
}

#[test]
fn an_expectation_of_new_code_is_shown_and_neutral_and_no_model_can_drop_it() {
    let scene = Scene::with_settings(WITH_TESTS);
    let pr = scene.repo.pull("writer", "new", &[("pages.js", OFF_BY_ONE)]);
    let mut finding = reproduced_by(&REPRODUCER.replace("paging.js", "pages.js"));
    finding["path"] = json!("pages.js");
    scene.critic_reports(&[finding]);
    verifier_says(&scene, true);
    scene.run(&pr.opened());

    assert_eq!(conclusion(&pr), "neutral");
    assert_says(&pr.threads()[0].body, "**Before:** the test does not load");
    assert_says(&summary(&pr).body, "reproduced, but not as a regression");
}

#[test]
fn what_the_critics_showed_outlasts_the_wait_for_ci() {
    let scene = Scene::with_settings("[verify]\ncommand = 'node --test'\nchecks = ['db']\n");
    let needs_ci = "require('node:test')('db', () => { throw new Error('no Docker'); });\n";
    scene.repo.commit("main", &[("db.test.js", needs_ci)]);
    let mut finding = reproduced_by(REPRODUCER);
    finding["suggestion"] = json!(CORRECT.lines().last());
    let answer = json!({"summary": "Adds an offset.", "findings": [finding]});
    scene.cast("correctness", move |_| Reply::json(answer.clone()));
    let pr = scene.pull();
    scene.run(&pr.opened());
    assert_says(&summary(&pr).body, "waiting for CI");
    assert_says(&pr.threads()[0].body, "```suggestion");

    let paid = scene.model_calls();
    scene.repo.start_job(&pr.head(), "lint").fail("Lint", "");
    scene.run(&scene.repo.start_job(&pr.head(), "db").end("success").ended("workflow_run"));
    let body = summary(&pr).body;
    let place = |part: &str| body.find(part).unwrap_or_else(|| panic!("no {part} in {body}"));
    assert!(["Adds an offset.", "⚠️ UNVERIFIED", "**CI fails:**"].map(place).is_sorted(), "{body}");
    let ours = pr.checks().into_iter().rfind(|check| check.name == "atlasbot").unwrap();
    assert_eq!(ours.conclusion.as_deref(), Some("neutral"));
    assert_eq!((scene.model_calls(), pr.threads().len()), (paid, 1));
}
