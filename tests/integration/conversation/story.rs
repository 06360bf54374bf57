//! The whole conversation, from the first review to the push, by any way in.

use serde_json::json;

use super::scene::{
    Scene, WITH_TESTS, assert_says, conclusion, off_by_one, proposal_in, replies, summary,
};
use crate::sim::github::Event;

const FIXED: &str = "exports.size = 10;\nexports.offset = (page) => (page - 1) * exports.size;\n";
const REPRODUCER: &str = "\
const assert = require('node:assert');
require('node:test')('first page', () => assert.equal(require('./paging.js').offset(1), 0));
";

pub fn scene() -> Scene {
    Scene::with_settings(WITH_TESTS)
}

/// `handle` passes an event to atlasbot, and returns once it has been dealt with.
pub fn hold(scene: &Scene, mut handle: impl FnMut(&Event)) {
    let pr = scene.pull();
    let last_reply = || replies(&pr).pop().unwrap_or_default();

    let mut finding = off_by_one();
    finding["reproducer"] = json!({"path": "offset.test.js", "content": REPRODUCER});
    scene.critic_reports(&[finding]);
    handle(&pr.opened());
    let [thread] = &pr.threads()[..] else { panic!("{:?}", pr.comments()) };
    assert_eq!((thread.path.as_str(), thread.line), ("paging.js", 2));
    assert_says(&thread.body, "offset(1), 0");
    // `offset` is new, so its test shows no regression.
    assert_says(&summary(&pr).body, "⚠️ UNVERIFIED");
    assert_eq!((conclusion(&pr).as_str(), pr.reviews().len()), ("neutral", 1));

    scene.critic_reports(&[]);
    scene.coder_writes(&[("paging.js", FIXED), ("offset.test.js", REPRODUCER)]);
    let reviewed = pr.head();
    handle(&pr.comment("writer", "/atlasbot fix"));
    assert_says(&last_reply(), "✅ VERIFIED");
    assert_says(&last_reply(), "+exports.offset = (page) => (page - 1)");
    assert_says(
        &last_reply(),
        "**Findings that it fixes**\n\n- **HIGH** The first page is skipped",
    );
    let first = proposal_in(&last_reply());
    let approve = format!("/atlasbot approve {first}");

    handle(&pr.comment("outsider", &approve));
    assert_says(&last_reply(), "needs write permission");
    let answered = replies(&pr).len();
    scene.repo.set_role("helper[bot]", "write");
    handle(&pr.comment("helper[bot]", &approve));
    let innocent = pr.comment("writer", "Looking at it.");
    handle(&pr.edit_comment("writer", innocent.comment_id(), &approve));
    handle(&pr.comment("writer", &format!("> {approve}\n\n```\n{approve}\n```\nShould I?")));
    assert_eq!((pr.head(), replies(&pr).len()), (reviewed, answered));

    pr.push(&[("NOTES.md", "Written meanwhile.\n")]);
    let moved = pr.head();
    handle(&pr.comment("writer", &approve));
    assert_says(&last_reply(), "The branch moved");
    let second = proposal_in(&last_reply());
    assert_ne!(second, first);
    handle(&pr.comment("writer", &approve));
    assert_eq!(pr.head(), moved);

    let approval = pr.comment("maintainer", &format!("/atlasbot approve {second}"));
    handle(&approval);
    assert!(pr.head().starts_with(&second), "{}", last_reply());
    assert_eq!(scene.repo.git(&["rev-parse", &format!("{}^", pr.head())]), moved);
    assert_eq!(pr.read("paging.js").as_deref(), Some(FIXED));
    assert_eq!(scene.stored_refs(), [""; 0]);
    let is_a_workflow = summary(&pr).author == "github-actions[bot]";
    assert_eq!(last_reply().contains("Approve workflows to run"), is_a_workflow);

    // Only an App's push comes back as an event; it is harmless where the Action has reviewed.
    handle(&pr.event("synchronize"));
    assert_eq!((conclusion(&pr).as_str(), pr.checks().len()), ("success", 1));
    assert_says(&summary(&pr).body, "2 fixed");
    assert!(pr.threads()[0].resolved);

    let (pushed, answered) = (pr.head(), replies(&pr).len());
    handle(&approval);
    assert_eq!(replies(&pr).len(), answered);
    handle(&pr.comment("writer", &format!("/atlasbot approve {second}")));
    assert_says(&last_reply(), "already on the branch");
    assert_eq!(pr.head(), pushed);

    let written = format!("{:?}{:?}{:?}", pr.comments(), pr.review_comments(), pr.checks());
    assert!(!scene.github.tokens().iter().any(|token| written.contains(token)));
}

#[test]
fn through_the_action_on_a_fresh_machine_each_time() {
    let scene = scene();
    hold(&scene, |event| drop(scene.run(event)));
}
