//! `fix conflicts` as a comment.

use super::scene::{PAGING, PAGING_TEST, Scene, assert_says, finding, proposal_in, replies};
use crate::{
    server::deployment::{Database, Deployment},
    sim::github::Pull,
};

const FIX: &str = "/atlasbot fix conflicts";
const WORKFLOW: &str = ".github/workflows/docs.yml";

/// The source and the tests, with a constant and its test for each of `names`.
fn with(names: &[&str]) -> [(&'static str, String); 2] {
    let (mut source, mut tests) = (PAGING.to_owned(), PAGING_TEST.to_owned());
    for name in names {
        source += &format!("exports.{name} = '{name}';\n");
        tests += &format!(
            "require('node:test')('{name}', () => assert.equal(require('./paging.js').{name}, '{name}'));\n"
        );
    }
    [("paging.js", source), ("paging.test.js", tests)]
}

fn borrowed<'a>(files: &'a [(&str, String); 2]) -> [(&'a str, &'a str); 2] {
    files.each_ref().map(|(path, text)| (*path, text.as_str()))
}

/// A pull request that adds `first`, while `main` adds `last` and a workflow.
fn conflicted(scene: &Scene) -> Pull {
    let pr = scene.repo.pull("writer", "paging", &borrowed(&with(&["first"])));
    scene.repo.commit("main", &borrowed(&with(&["last"])));
    scene.repo.commit("main", &[(WORKFLOW, "name: From the target\non: push\njobs: {}\n")]);
    pr
}

fn approve(scene: &Scene, pr: &Pull, gate: &str) -> String {
    scene.say(pr, "writer", &format!("/atlasbot approve {}", proposal_in(gate)))
}

#[track_caller]
fn assert_merges_main(scene: &Scene, commit: &str, head: &str) {
    let parents = scene.repo.git(&["log", "-1", "--format=%P", commit]);
    assert_eq!(parents, format!("{head} {}", scene.repo.branch("main").unwrap()));
}

#[test]
fn the_resolution_alone_is_shown_and_a_signed_merge_is_pushed() {
    let scene = Scene::new();
    let pr = conflicted(&scene);
    let head = pr.head();
    scene.repo.signing(|it| it.by_ruleset.push("paging".into()));
    scene.coder_writes(&borrowed(&with(&["first", "last"])));
    scene.critic_reports(&[finding("HIGH", WORKFLOW, 2, "The workflow runs on every push")]);

    let gate = scene.say(&pr, "writer", FIX);
    for expected in ["✅ VERIFIED", "\n-<<<<<<< HEAD\n exports.first", "2 of 2 from `main`"] {
        assert_says(&gate, expected);
    }
    let critic = &scene.model.asks_of("correctness")[0].text;
    assert!(!gate.contains("From the target") && !critic.contains("From the target"));
    assert_eq!(pr.head(), head);

    scene.critic_reports(&[]);
    assert_says(&approve(&scene, &pr, &gate), "Pushed");
    assert_merges_main(&scene, &pr.head(), &head);
    let raw = scene.repo.git(&["cat-file", "commit", &pr.head()]);
    assert!(raw.contains("\ngpgsig ") && raw.contains("\nRequested-by: writer\n"), "{raw}");
    assert_says(&scene.say(&pr, "writer", FIX), "already up to date with `main`");
}

#[test]
fn a_merge_that_drops_one_side_is_refused_and_none_is_pushed_once_a_parent_has_moved() {
    let scene = Scene::new();
    let pr = conflicted(&scene);
    let head = pr.head();
    scene.coder_writes(&borrowed(&with(&["first"])));
    let gate = scene.say(&pr, "writer", FIX);
    assert_says(&gate, "❌ UNVERIFIED");
    assert_says(&gate, "`last` no longer runs");
    assert_says(&gate, "`paging.js`, `paging.test.js` as on this branch");
    assert_says(&approve(&scene, &pr, &gate), "Nothing was pushed");

    scene.coder_writes(&borrowed(&with(&["first", "last"])));
    let revised = scene.say(&pr, "writer", "/atlasbot revise keep both");
    assert_says(&revised, "✅ VERIFIED");
    assert!(!revised.contains("Only one side kept"), "{revised}");

    scene.repo.commit("main", &[("NEWS.md", "Meanwhile.\n")]);
    let coder_calls = scene.model.asks_of("coder").len();
    let replayed = approve(&scene, &pr, &revised);
    assert_says(&replayed, "✅ VERIFIED");
    assert_says(&replayed, "its target moved");
    assert_merges_main(&scene, &proposal_in(&replayed), &head);
    assert_eq!((pr.head(), scene.model.asks_of("coder").len()), (head, coder_calls));

    pr.push(&borrowed(&with(&["second"])));
    let moved = pr.head();
    assert_says(&approve(&scene, &pr, &replayed), "there are new conflicts");
    assert_eq!(pr.head(), moved);
}

#[test]
fn a_fork_is_handed_the_merge_itself_and_no_patch() {
    let scene = Scene::new();
    let pr = scene.repo.fork_pull("outsider", "paging", &[("README.md", "Ours.\n")]);
    scene.repo.commit("main", &[("README.md", "Theirs.\n")]);
    let head = pr.head();
    scene.coder_writes(&[("README.md", "Ours.\nTheirs.\n")]);
    let gate = scene.say(&pr, "writer", FIX);
    let answer = approve(&scene, &pr, &gate);
    assert_says(&answer, "in a fork");
    assert_says(&answer, &format!("git merge --ff-only {}", proposal_in(&gate)));
    assert!(!answer.contains("git apply") && pr.threads().is_empty(), "{answer}");
    assert_eq!(pr.head(), head);
}

#[test]
fn workflows_that_both_sides_changed_are_beyond_a_workflows_token() {
    let scene = Scene::new();
    let pr = scene.repo.pull("writer", "paging", &[(WORKFLOW, "name: Ours\n")]);
    scene.repo.commit("main", &[(WORKFLOW, "on: push\n")]);
    scene.coder_writes(&[(WORKFLOW, "name: Ours\non: push\n")]);
    let gate = scene.say(&pr, "writer", FIX);
    assert_says(&gate, "✅ VERIFIED, but the proposal could not be stored");
    assert_says(&gate, "if both sides changed workflows");

    scene.coder_writes(&[(WORKFLOW, "name: Ours\non: pull_request_target\n")]);
    assert_says(&scene.say(&pr, "writer", FIX), "docs.yml` is protected");
}

#[test]
fn the_server_pushes_a_clean_merge_without_a_model_and_leaves_a_rename_to_a_person() {
    let scene = Scene::new();
    let deployment = Deployment::of(&scene, Database::Sqlite);
    let _server = deployment.serve(&[]);
    let pr = scene.pull();
    let head = pr.head();
    scene.repo.commit("main", &[("NEWS.md", "Meanwhile.\n")]);
    deployment.play(&pr.comment("writer", FIX));
    assert_eq!(scene.model_calls(), 0);
    let id = proposal_in(&replies(&pr)[0]);
    deployment.play(&pr.comment("writer", &format!("/atlasbot approve {id}")));
    assert_merges_main(&scene, &pr.head(), &head);

    pr.rework(|work| _ = work.git(&["mv", "NEWS.md", "CHANGES.md"]));
    scene.repo.work_on("main", |work| _ = work.git(&["mv", "NEWS.md", "HISTORY.md"]));
    deployment.play(&pr.comment("writer", FIX));
    assert_says(replies(&pr).last().unwrap(), "A rename conflicts");
    assert_eq!(scene.stored_refs(), [""; 0]);
}
