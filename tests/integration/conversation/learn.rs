//! `learn` as a comment.

use super::scene::{Scene, assert_says, proposal_in, replies};
use crate::support::Agent;

const FILE: &str = ".agents/skills/page-offsets/SKILL.md";
const SKILL: &str = "---\ndescription: How page offsets are computed.\n---\nPages start at 1.\n";

#[test]
fn on_an_issue_approval_opens_a_pull_request() {
    let scene = Scene::with_settings("[verify]\nchecks = ['ci']\n");
    scene.coder_writes(&[(FILE, SKILL)]);
    let issue = scene.repo.issue("writer", "Paging", "Coders keep skipping the first page.");
    assert_says(&scene.say(&issue, "outsider", "/atlasbot learn page offsets"), "write permission");
    let gate = scene.say(&issue, "writer", "/atlasbot learn page offsets");
    assert_says(&gate, "✅ VERIFIED");
    assert_says(&gate, "A request on the topic gets `page-offsets`");
    assert_says(&scene.model.asks_of("coder")[0].text, "keep skipping");

    let approve = format!("/atlasbot approve {}", proposal_in(&gate));
    assert_says(&scene.say(&issue, "writer", &approve), "/pull/2");
}

/// An outside agent is shown the target branch's `.agents` in place of the pull request's.
#[test]
fn on_a_pull_request_an_outside_agent_keeps_its_draft_between_passes() {
    let scene = Scene::new();
    let pr = scene.repo.pull("writer", "notes", &[(".agents/notes.md", "The author's.\n")]);
    let draft = Agent::writing(&[(FILE, SKILL.trim_end_matches("Pages start at 1.\n"))]);
    let coder = format!("if [ -e {FILE} ]; then echo Pages start at 1. >> {FILE}; else {draft} fi");
    let command = Agent::default().script("coder", &coder).command();
    let event = pr.comment("writer", "/atlasbot learn page offsets");
    let settings = [("ATLASBOT_AGENT__COMMAND", command.as_str())];
    scene.run_with(&event, &scene.repo.workflow_token(), &settings).ran.exits(0);
    let gate = replies(&pr).remove(0);
    assert_says(&gate, "✅ VERIFIED");

    let id = proposal_in(&gate);
    scene.run(&pr.comment("writer", &format!("/atlasbot approve {id}")));
    assert!(pr.head().starts_with(&id));
}
