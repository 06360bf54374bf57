//! A confirmed failure shows on the pull request before the review has finished.

use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::scene::{PAGING, Scene, WITH_TESTS, assert_says, conclusion, summary};
use crate::{
    server::wait::until,
    sim::github::Pull,
    support::{atlasbot, held::release_after},
};

const BROKEN: (&str, &str) = ("paging.js", "exports.size = 20;\n");

const HELD_TEST: &str = "\
require('node:test')('held', async () => {
  while (!require('node:fs').existsSync('released')) await new Promise((go) => setTimeout(go, 50));
});
";

fn shows_the_failure(pr: &Pull) -> bool {
    let is_in_check = pr.checks().iter().any(|check| {
        check.conclusion.is_none() && check.title == "Still reviewing, but size fails"
    });
    is_in_check && pr.bot_comments().iter().any(|it| it.body.contains("`paging.test.js::size`"))
}

#[test]
fn a_failure_shows_while_the_suite_is_held_and_the_review_then_replaces_it() {
    let scene = Scene::with_settings(WITH_TESTS);
    scene.repo.commit("main", &[("a.test.js", HELD_TEST)]);
    let (pr, data) = (scene.repo.pull("writer", "sizes", &[BROKEN]), TempDir::new().unwrap());
    let (event, token) = (pr.opened(), scene.repo.workflow_token());
    let env = [("ATLASBOT_DATA_DIR", data.path().to_str().unwrap())];
    thread::scope(|scope| {
        let job = scope.spawn(|| scene.run_with(&event, &token, &env));
        assert!(release_after(|| shows_the_failure(&pr), data.path(), &job));
    });

    let summary = summary(&pr);
    assert_says(&summary.history[0], "1 test fails at");
    assert!(!summary.body.contains("has not finished"), "{}", summary.body);
    assert_eq!((conclusion(&pr).as_str(), pr.bot_comments().len()), ("failure", 1));
}

#[test]
fn a_failure_that_was_shown_is_taken_back_when_the_review_is_cancelled() {
    let scene = Scene::with_settings(WITH_TESTS);
    scene.repo.commit("main", &[("a.test.js", HELD_TEST)]);
    let (pr, data) = (scene.repo.pull("writer", "sizes", &[BROKEN]), TempDir::new().unwrap());
    let job = pr.opened().job(&scene.repo.workflow_token());
    let mut action = atlasbot(data.path());
    action.arg("action").envs(job.env()).envs(scene.model.env()).current_dir(data.path());
    let mut action = action.spawn().unwrap();
    // The job must be stopped even if the wait fails.
    let wait = || until("the failure shows", || shows_the_failure(&pr));
    let waited = thread::scope(|scope| scope.spawn(wait).join());
    kill_process(Pid::from_child(&action), Signal::TERM).unwrap();
    action.wait().unwrap();
    waited.unwrap();

    let body = summary(&pr).body;
    assert_says(&body, "stopped before it finished");
    assert!(!body.contains("paging.test.js"), "{body}");
    assert_eq!(conclusion(&pr), "cancelled");
}

#[test]
fn a_failure_shows_while_a_critic_is_held_and_the_earlier_reviews_state_is_kept() {
    let scene = Scene::with_settings(WITH_TESTS);
    let pr = scene.repo.pull("writer", "sizes", &[("paging.js", &format!("{PAGING}// Rows.\n"))]);
    scene.run(&pr.opened());
    let green = summary(&pr);
    assert!(green.history.is_empty() && scene.github.calls_to("PATCH /check-runs/*").len() == 1);

    scene.run_around(&pr.push(&[BROKEN]), "security", || {
        until("the failure shows", || shows_the_failure(&pr));
        assert_eq!(summary(&pr).body.lines().next(), green.body.lines().next());
    });
    assert_eq!(conclusion(&pr), "failure");
}

#[test]
fn a_full_review_and_a_rerun_take_no_result_from_an_earlier_review() {
    let (scene, data) = (Scene::with_settings(WITH_TESTS), TempDir::new().unwrap());
    let pr = scene.repo.pull("writer", "sizes", &[("paging.js", "exports.size = 5 + 5;\n")]);
    let env = [("ATLASBOT_DATA_DIR", data.path().to_str().unwrap())];
    let reuses = |event| {
        let step = scene.run_with(&event, &scene.repo.workflow_token(), &env);
        let receipt = std::fs::read(&step.job.outputs()["receipt"]).unwrap();
        let receipt: serde_json::Value = serde_json::from_slice(&receipt).unwrap();
        receipt["evidence"]["head"]["origin"] == "cache"
    };
    assert!(!reuses(pr.opened()));
    assert!(reuses(pr.comment("writer", "/atlasbot review")));
    assert!(!reuses(pr.comment("writer", "/atlasbot review full")));
    assert!(!reuses(pr.rerun("writer")));
}
