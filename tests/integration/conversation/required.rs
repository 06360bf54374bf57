//! What a branch rule that requires `atlasbot` gets to see.

use super::scene::{SETTINGS, Scene, WITHOUT_TESTS, conclusion, off_by_one, summary};
use crate::{
    server::deployment::{Database, Deployment},
    sim::github::Failure,
};

#[test]
fn the_status_fails_only_where_the_check_does_and_always_tells_the_verdict() {
    let scene = Scene::new();
    let pr = scene.pull();
    scene.critic_reports(&[off_by_one()]);
    scene.run(&pr.opened());
    let fail_closed = format!("fail_closed = true\n{WITHOUT_TESTS}");
    scene.repo.commit("main", &[(SETTINGS, &fail_closed)]);
    // A person's token can write a status, and no check run.
    let grants = [("contents", "read"), ("pull_requests", "write"), ("statuses", "write")];
    let token = scene.repo.token_of("writer", &grants);
    scene.run_with(&pr.comment("writer", "/atlasbot review"), &token, &[]).ran.exits(1);

    assert_eq!(
        scene.repo.statuses(&pr.head()),
        [
            "success: UNVERIFIED: 1 blocking finding from a model critic, without proof",
            "pending: Reviewing",
            "failure: UNVERIFIED: 1 blocking finding from a model critic, without proof",
        ]
    );
}

#[test]
fn a_workflow_that_may_write_no_status_works_as_before() {
    let scene = Scene::new();
    let pr = scene.pull();
    let grants = [("checks", "write"), ("contents", "read"), ("pull_requests", "write")];
    let step = scene.run_with(&pr.opened(), &scene.repo.token(&grants), &[]);
    step.ran.exits(0).says("`statuses: write`");
    assert_eq!(conclusion(&pr), "success");
    assert!(!summary(&pr).body.contains("statuses"));
}

#[test]
fn under_fail_closed_a_draft_fails_once_until_it_is_ready() {
    let scene = Scene::with_settings(&format!("fail_closed = true\n{WITHOUT_TESTS}"));
    let pr = scene.pull();
    pr.convert_to_draft();
    for _ in 0..2 {
        scene.run_with(&pr.opened(), &scene.repo.workflow_token(), &[]).ran.exits(1);
    }
    assert_eq!(
        (conclusion(&pr).as_str(), pr.checks().len(), scene.model_calls()),
        ("failure", 1, 0)
    );

    scene.run(&pr.mark_ready());
    // Becoming a draft again takes nothing from a head that was reviewed.
    pr.convert_to_draft();
    scene.run(&pr.reopen());
    assert_eq!(
        scene.repo.statuses(&pr.head()),
        [
            "failure: UNVERIFIED: this draft has not been reviewed",
            "pending: Reviewing",
            "success: VERIFIED: nothing blocks",
        ]
    );
}

#[test]
fn a_draft_does_not_cover_the_failure_of_another_pull_request_with_the_same_head() {
    let scene = Scene::new();
    let broken = scene.repo.pull("writer", "shared", &[("broken.js", "function (\n")]);
    let draft = scene.repo.pull("writer", "shared", &[("NOTES.md", "More.\n")]);
    draft.convert_to_draft();
    scene.run(&broken.opened());
    scene.run(&draft.opened());
    let statuses = scene.repo.statuses(&draft.head());
    assert!(matches!(&statuses[..], [only] if only.starts_with("failure")), "{statuses:?}");
}

#[test]
fn a_repeated_event_writes_the_status_that_was_lost() {
    let scene = Scene::new();
    let pr = scene.pull();
    scene.github.fail("POST /statuses/*", Failure::Before(403));
    scene.run(&pr.opened());
    assert_eq!(scene.repo.statuses(&pr.head()), [""; 0]);

    let paid = scene.model_calls();
    scene.run(&pr.opened());
    assert_eq!(scene.repo.statuses(&pr.head()), ["success: VERIFIED: nothing blocks"]);
    assert_eq!((scene.model_calls(), pr.checks().len()), (paid, 1));
}

#[test]
fn a_review_that_the_spending_cap_refuses_reports_missing_evidence() {
    let scene = Scene::new();
    let mut deployment = Deployment::of(&scene, Database::Sqlite);
    let _server = deployment.set("SERVER__DAILY_TOKENS", 0).serve(&[]);
    let pr = scene.pull();
    deployment.play(&pr.opened());
    assert_eq!((conclusion(&pr).as_str(), scene.model_calls()), ("neutral", 0));
    assert!(pr.check().summary.contains("daily spending cap"));
}
