//! weave, and runs that stop for an answer or for their plan's approval, across separate jobs.

use std::time::Instant;

use serde_json::json;

use super::scene::{
    PATIENCE, SETTINGS, Scene, WITHOUT_TESTS, assert_says, backdated, progress, proposal_in,
    replies,
};
use crate::sim::{github::Failure, model::Reply};

const WEAVE: &str = "/atlasbot weave document the shop success: paging is told; sizes are told";

pub fn cast_two_nodes(scene: &Scene) {
    let nodes = json!({"nodes": [
        {"id": "paging", "intent": "Write PAGING.md", "scope": ["PAGING.md"], "criteria": [0], "deps": []},
        {"id": "sizes", "intent": "Write SIZES.md", "scope": ["SIZES.md"], "criteria": [1], "deps": ["paging"]},
    ]});
    scene.cast("planner", move |_| Reply::json(nodes.clone()));
    scene.cast("coder", |ask| match ask.turn {
        0 if ask.text.contains("Write SIZES.md") => {
            Reply::write_file("SIZES.md", "Sizes are told.\n")
        }
        0 => Reply::write_file("PAGING.md", "Paging is told.\n"),
        _ => Reply::text("Done."),
    });
}

fn with_plan_gate() -> Scene {
    let scene = Scene::with_settings(&format!("{WITHOUT_TESTS}[gates]\nplan = true\n"));
    scene.coder_writes(&[("README.md", "Pages start at 1.\n")]);
    scene
}

#[test]
fn a_weave_shows_its_graph_while_it_runs_and_is_pushed_as_a_commit_for_each_node() {
    let scene = Scene::new();
    let pr = scene.pull();
    let head = pr.head();
    cast_two_nodes(&scene);
    scene.run_around(&pr.comment("writer", WEAVE), "coder", || {
        let began = Instant::now();
        while !progress(&pr).iter().any(|comment| comment.body.contains("paging: running")) {
            assert!(began.elapsed() < PATIENCE, "{:?}", pr.comments());
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        assert_says(&progress(&pr)[0].body, "n0 --> n1");
        assert_says(&scene.say(&pr, "writer", "/atlasbot cancel"), "/actions/runs/");
    });

    let [board] = &progress(&pr)[..] else { panic!("{:?}", pr.comments()) };
    assert_says(&board.body, "sizes: verified");
    let gate = replies(&pr).pop().unwrap();
    assert_says(&gate, "✅ VERIFIED");
    assert_says(&scene.say(&pr, "writer", "/atlasbot cancel"), "none to cancel");
    scene.say(&pr, "writer", &format!("/atlasbot approve {}", proposal_in(&gate)));
    assert_eq!(scene.repo.git(&["rev-list", "--count", &format!("{head}..{}", pr.head())]), "2");
}

#[test]
fn a_step_can_weave() {
    let scene = Scene::new();
    let pr = scene.pull();
    cast_two_nodes(&scene);
    let request = WEAVE.strip_prefix("/atlasbot weave ").unwrap();
    let env = [("INPUT_COMMAND", "weave"), ("INPUT_REQUEST", request)];
    scene.run_with(&pr.opened(), &scene.repo.workflow_token(), &env).ran.exits(0);
    assert_says(&replies(&pr)[0], "2 parts");
}

#[test]
fn the_one_question_is_answered_by_a_maintainer_in_a_later_job() {
    let scene = Scene::with_settings("");
    scene.repo.work_on("main", |work| drop(work.git(&["rm", "paging.test.js", SETTINGS])));
    let pr = scene.pull();
    scene.coder_writes(&[("README.md", "Pages start at 1.\n")]);
    let answer = "/atlasbot verify_cmd: `node --test`";
    assert_says(&scene.say(&pr, "writer", answer), "No run is waiting");

    assert_says(&scene.say(&pr, "writer", "/atlasbot atlas tidy the pager"), "Which command");
    assert_says(&scene.say(&pr, "outsider", answer), "needs write permission");
    assert_says(&scene.say(&pr, "outsider", "/atlasbot status"), "verify_cmd: <command>");
    assert_eq!((scene.model_calls(), progress(&pr).len()), (0, 0));

    let gate = scene.say(&pr, "writer", answer);
    assert_says(&gate, "Request: tidy the pager");
    assert_says(&scene.model.asks_of("coder")[0].text, "node --test");
    assert!(scene.stored_refs().iter().all(|name| !name.contains("/paused/")));
}

#[test]
fn no_code_is_written_before_the_plan_is_approved_and_approving_it_pushes_nothing() {
    let scene = with_plan_gate();
    let pr = scene.pull();
    let head = pr.head();
    let plan = scene.say(&pr, "writer", "/atlasbot document the pager");
    assert_says(&plan, "No code has been written");
    let approve = format!("/atlasbot approve {}", proposal_in(&plan));

    assert_says(&scene.say(&pr, "outsider", &approve), "needs write permission");
    assert_says(&scene.say(&pr, "writer", "/atlasbot lgtm"), &approve);
    assert_says(&scene.say(&pr, "writer", "/atlasbot resume"), &approve);
    scene.run(&backdated(pr.comment("writer", &approve)));
    assert!(scene.model.asks_of("coder").is_empty());

    let gate = scene.say(&pr, "writer", &approve);
    assert_says(&gate, "✅ VERIFIED");
    assert_eq!((scene.model.asks_of("scout").len(), pr.head()), (1, head));
    assert_says(&scene.say(&pr, "writer", &approve), &proposal_in(&gate));
}

#[test]
fn a_plan_can_be_revised_or_rejected_and_goes_when_the_pull_request_closes() {
    let scene = with_plan_gate();
    let pr = scene.pull();
    let first = proposal_in(&scene.say(&pr, "writer", "/atlasbot document the pager"));
    let second = proposal_in(&scene.say(&pr, "writer", "/atlasbot revise keep it to one line"));
    assert_says(&scene.model.asks_of("scout")[1].text, "keep it to one line");
    assert_says(&scene.say(&pr, "writer", &format!("/atlasbot approve {first}")), &second);
    assert_says(&scene.say(&pr, "writer", "/atlasbot reject"), "is dropped");
    assert_says(&scene.say(&pr, "writer", "/atlasbot resume"), "No run is stored");

    scene.say(&pr, "writer", "/atlasbot document the pager");
    scene.run(&pr.close());
    assert_eq!((scene.stored_refs().len(), scene.model.asks_of("coder").len()), (0, 0));
}

#[test]
fn a_plan_that_has_expired_cannot_be_approved_and_goes_too() {
    let scene = with_plan_gate();
    let pr = scene.pull();
    let plan = proposal_in(&scene.say(&pr, "writer", "/atlasbot document the pager"));
    super::gate::age_the_record(&scene);
    scene.say(&pr, "writer", &format!("/atlasbot approve {plan}"));
    assert_eq!((scene.stored_refs().len(), scene.model.asks_of("coder").len()), (1, 0));
    scene.run(&pr.close());
    assert_eq!(scene.stored_refs(), [""; 0]);
}

#[test]
fn resume_starts_again_from_a_plan_that_was_approved_in_a_job_that_failed() {
    let scene = with_plan_gate();
    let pr = scene.pull();
    let plan = proposal_in(&scene.say(&pr, "writer", "/atlasbot document the pager"));
    let github = scene.github.clone();
    scene.cast("security", move |ask| {
        github.fail_always("POST /issues/*/comments", Failure::Before(403));
        Reply::neutral(ask)
    });
    let approval = pr.comment("writer", &format!("/atlasbot approve {plan}"));
    scene.run_with(&approval, &scene.repo.workflow_token(), &[]).ran.exits(1);

    scene.github.heal();
    scene.cast("security", Reply::neutral);
    assert_says(&scene.say(&pr, "writer", "/atlasbot resume"), "✅ VERIFIED");
}
