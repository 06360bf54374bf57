//! `verify.checks`: tests that only CI can run.

use tempfile::TempDir;

use super::scene::{Scene, assert_says, finding, summary};
use crate::{
    sim::github::{Event, Failure, Files, Pull, WORKFLOW},
    support::{Ran, atlasbot},
};

pub fn scene() -> Scene {
    Scene::with_settings(
        "fail_closed = true\n[verify]\ncommand = 'node --test'\nchecks = ['db', 'jenkins']\n",
    )
}

/// The conclusions of our check runs on `commit`, oldest first.
fn ours(scene: &Scene, commit: &str) -> Vec<String> {
    let runs =
        scene.repo.checks().into_iter().filter(|run| run.head == commit && run.name == "atlasbot");
    runs.map(|run| run.conclusion.unwrap_or(run.status)).collect()
}

fn pass(scene: &Scene, commit: &str) -> Event {
    scene.repo.report_status(commit, "jenkins", "success");
    scene.repo.start_job(commit, "db").end("success").ended("workflow_run")
}

/// `handle` passes an event to atlasbot, and `ended` is the kind that tells it of a job's end.
pub fn hold(scene: &Scene, ended: &'static str, mut handle: impl FnMut(&Event)) -> Pull {
    let pr = scene.pull();
    scene.critic_reports(&[finding("MEDIUM", "paging.js", 2, "The first page is skipped")]);
    let first = pr.head();
    handle(&pr.opened());
    assert_says(&summary(&pr).body, "waiting for CI");
    handle(&pr.push(&[("NOTES.md", "Written meanwhile.\n")]));
    let (head, paid) = (pr.head(), scene.model_calls());
    assert_eq!(ours(scene, &first), ["cancelled"]);
    handle(&pass(scene, &first));

    let job = scene.repo.start_job(&head, "db (17)");
    handle(&pr.event("reopened"));
    handle(&scene.repo.report_status(&head, "jenkins", "success"));
    assert_eq!(ours(scene, &head), ["in_progress"]);

    handle(&job.fail("Test", "").ended(ended));
    assert_eq!(ours(scene, &head), ["failure"]);
    assert_says(&summary(&pr).body, "`/atlasbot fix ci`");

    let passed = scene.repo.start_job(&head, "db (17)").end("success");
    handle(&passed.ended(ended));
    handle(&passed.ended(ended));
    assert_eq!(ours(scene, &head), ["failure", "success"]);
    assert_says(&summary(&pr).body, "`db (17)`, `jenkins` passed, as reported by CI");
    assert_says(&summary(&pr).body, "The first page is skipped");
    assert_eq!((scene.model_calls(), pr.threads().len()), (paid, 1));
    pr
}

#[test]
fn the_check_waits_for_ci_and_follows_it_with_no_second_round_of_critics() {
    let scene = scene();
    let pr = hold(&scene, "workflow_run", |event| {
        let (data, token) = (TempDir::new().unwrap(), scene.repo.workflow_token());
        let folder = [("ATLASBOT_DATA_DIR", data.path().to_str().unwrap())];
        let step = scene.run_with(event, &token, &folder);
        step.ran.exits(step.job.summary().contains('❌').into());
        if let Some(receipt) = step.job.outputs().get("receipt").filter(|it| !it.is_empty()) {
            Ran::of(atlasbot(data.path()).args(["audit", receipt])).says("is consistent");
        }
    });
    assert!(scene.repo.statuses(&pr.head()).pop().unwrap().starts_with("success"));
}

#[test]
fn ci_that_ends_during_the_review_is_not_missed() {
    let scene = scene();
    let pr = scene.pull();
    scene.run_around(&pr.opened(), "correctness", || drop(scene.run(&pass(&scene, &pr.head()))));
    assert_eq!(ours(&scene, &pr.head()), ["success"]);
}

#[test]
fn ci_that_ends_while_the_review_is_published_is_not_missed() {
    let scene = scene();
    let pr = scene.pull();
    pass(&scene, &pr.head());
    // The first listing is from a moment before the status was set.
    scene.github.fail("GET /commits/*/status", Failure::Before(404));
    scene.run(&pr.opened());
    assert_says(&summary(&pr).history[0], "waiting for CI");
    assert_eq!((ours(&scene, &pr.head()), scene.model_calls()), (vec!["success".to_owned()], 3));
}

#[test]
fn a_pull_request_that_changes_what_ci_runs_gets_no_credit() {
    let scene = scene();
    scene.repo.commit("main", &[(WORKFLOW, "jobs: {db: {steps: [{run: sh bin/run-db.sh}]}}")]);
    let edits: [Files; 3] =
        [&[(WORKFLOW, "on: push\n")], &[("jest.config.js", "")], &[("bin/run-db.sh", "true\n")]];
    for (index, files) in edits.into_iter().enumerate() {
        let pr = scene.repo.pull("writer", &format!("edit-{index}"), files);
        pass(&scene, &pr.head());
        scene.run_with(&pr.opened(), &scene.repo.workflow_token(), &[]).ran.exits(1);
        assert_says(
            &summary(&pr).body,
            &format!("does not count, since the change edits `{}`", files[0].0),
        );
    }
    let documents = scene.repo.pull("writer", "notes", &[("NOTES.md", "A note.\n")]);
    scene.run(&documents.opened());
    assert_eq!(ours(&scene, &documents.head()), ["success"]);
}

#[test]
fn cis_end_starts_no_review_of_a_fork() {
    let scene = scene();
    let pr = scene.repo.fork_pull("outsider", "idea", &[("idea.js", "exports.idea = 1;\n")]);
    scene.run(&pass(&scene, &pr.head()));
    assert_eq!((scene.model_calls(), pr.comments().len()), (0, 0));
}

#[test]
fn a_merge_queues_check_waits_too() {
    let scene = scene();
    let entry = scene.pull().enqueue(None);
    scene.run(&entry.event);
    assert_eq!(ours(&scene, &entry.commit), ["in_progress"]);
    scene.run(&pass(&scene, &entry.commit));
    assert_eq!(ours(&scene, &entry.commit), ["success"]);
}

#[test]
fn a_proposal_stays_unverified_until_ci_has_run() {
    let scene = scene();
    let pr = scene.pull();
    scene.coder_writes(&[("paging.js", "// Rows on a page.\nexports.size = 10;\n")]);
    let asked = pr.comment("writer", "/atlasbot atlas remove the unused offset");
    let step = scene.run_with(&asked, &scene.repo.workflow_token(), &[]);
    assert_says(&step.job.summary(), "❔ UNVERIFIED");
    assert_says(&step.job.summary(), "CI has not run on this commit");
}

#[test]
fn a_merge_that_needs_no_model_stays_unverified_too() {
    let scene = scene();
    let pr = scene.pull();
    scene.repo.commit("main", &[("NEWS.md", "Meanwhile.\n")]);
    let asked = pr.comment("writer", "/atlasbot fix conflicts");
    let step = scene.run_with(&asked, &scene.repo.workflow_token(), &[]);
    assert_says(&step.job.summary(), "❔ UNVERIFIED");
    assert_says(&step.job.summary(), "CI has not run on this commit");
    assert_eq!(scene.model_calls(), 0);
}
