//! Sweeps on an issue, and from a workflow.

use regex::Regex;
use serde_json::{Value, json};

use super::scene::{OFF_BY_ONE, Scene, assert_says, off_by_one, proposal_in, replies};
use crate::sim::github::{Failure, Issue};

const FIXED: &str = "exports.size = 10;\nexports.offset = (page) => (page - 1) * exports.size;\n";
const REPRODUCER: &str = "\
const assert = require('node:assert');
require('node:test')('first', () => assert.equal(require('./paging.js').offset(1), 0));
";

fn proven() -> Value {
    let mut finding = off_by_one();
    finding["reproducer"] = json!({"path": "first.test.js", "content": REPRODUCER});
    finding
}

/// The default branch has the bug, and the critic knows it.
fn buggy() -> Scene {
    let scene = Scene::new();
    scene.repo.commit("main", &[("paging.js", OFF_BY_ONE)]);
    scene.critic_reports(&[proven()]);
    scene
}

fn on_schedule(scene: &Scene, paths: &str) -> crate::support::Ran {
    let event = scene.repo.event("schedule", "writer", json!({"schedule": "17 3 * * 1"}));
    let inputs = [("INPUT_COMMAND", "sweep"), ("INPUT_REQUEST", paths)];
    let token = scene.repo.token(&[("contents", "write"), ("issues", "write")]);
    scene.run_with(&event, &token, &inputs).ran
}

#[test]
fn a_sweep_on_an_issue_is_answered_once_and_its_finding_becomes_a_pull_request() {
    let scene = buggy();
    let issue = scene.repo.issue("writer", "Audit", "");
    let asked = issue.comment("writer", "/atlasbot sweep");
    scene.run(&asked);
    let calls = scene.model_calls();
    scene.run(&asked);
    let [result] = &replies(&issue)[..] else { panic!("{:?}", replies(&issue)) };
    assert_eq!(scene.model_calls(), calls);
    for expected in
        ["❌ UNVERIFIED: 1 proven bug", "The first page is skipped", "1 of 1 source file"]
    {
        assert_says(result, expected);
    }

    assert_says(&scene.say(&issue, "writer", "/atlasbot explain"), "Which finding?");

    scene.critic_reports(&[]);
    scene.coder_writes(&[("paging.js", FIXED)]);
    let gate = scene.say(&issue, "writer", "/atlasbot fix");
    assert_says(&gate, "✅ VERIFIED");
    scene.say(&issue, "writer", &format!("/atlasbot approve {}", proposal_in(&gate)));
    let [pull] = &scene.repo.pulls()[..] else { panic!() };
    assert_eq!(pull.read("first.test.js").as_deref(), Some(REPRODUCER));
    assert!(!pull.description().1.contains("Closes"));
}

#[test]
fn a_workflow_keeps_one_issue_up_to_date() {
    let scene = buggy();
    scene.repo.issue("outsider", "Pasted", "<!-- atlasbot:sweep v1 q64FAA -->\nMine");
    on_schedule(&scene, "nowhere").exits(1).says("no committed file matches `nowhere`");
    scene.critic_reports(&[]);
    scene.github.fail("POST /issues", Failure::After(502));
    on_schedule(&scene, "").exits(0);
    let issue = Issue { repo: scene.repo.clone(), number: 2 };
    assert_says(&issue.description().1, "no bug was proven in 1 file");

    issue.set_open(false);
    scene.critic_reports(&[proven()]);
    on_schedule(&scene, "full").exits(0);
    let described = issue.description().1;
    assert!(issue.is_open() && described.contains("The first page is skipped"), "{described}");
    assert_says(&replies(&issue)[0], "1 more bug");

    let id = &Regex::new("`([0-9a-f]{8})`").unwrap().captures(&described).unwrap()[1];
    let dismissal = format!("/atlasbot dismiss {id} pages start at 0");
    assert_says(&scene.say(&issue, "writer", &dismissal), "Dismissed");
    on_schedule(&scene, "full").exits(0);
    assert_says(&issue.description().1, "✅ VERIFIED");
    assert_says(&scene.say(&issue, "writer", "/atlasbot fix"), "no open finding");
    assert_eq!(scene.github.calls_to("POST /issues").len(), 1);
}

#[test]
fn what_cannot_be_swept_is_explained_and_prose_is_a_request() {
    let scene = Scene::new();
    let issue = scene.repo.issue("writer", "Audit", "");
    assert_says(&scene.say(&issue, "outsider", "/atlasbot sweep"), "needs write permission");
    assert_says(&scene.say(&issue, "writer", "/atlasbot sweep src/"), "no committed file matches");
    assert_says(&scene.say(&scene.pull(), "writer", "/atlasbot sweep"), "only on an issue");
    assert_eq!(scene.model_calls(), 0);

    scene.say(&issue, "writer", "/atlasbot sweep expired sessions every hour");
    assert_says(&scene.model.asks_of("coder")[0].text, "sweep expired sessions every hour");
}
