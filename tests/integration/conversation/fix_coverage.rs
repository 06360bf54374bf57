//! `fix coverage`, from a review's offer to the push.

use super::scene::{PAGING, Scene, WITH_TESTS, assert_says, proposal_in, summary};
use crate::sim::{github::Pull, model::Reply};

const OFFSET: &str = "exports.offset = (page) => (page - 1) * exports.size;\n";

fn pull(scene: &Scene) -> Pull {
    scene.repo.pull("writer", "paging", &[("paging.js", &[PAGING, OFFSET].concat())])
}

fn test(check: &str) -> String {
    let imports =
        "const assert = require('node:assert');\nconst { offset } = require('./paging.js');";
    format!("{imports}\nrequire('node:test')('third page', () => {{ {check}; }});\n")
}

#[test]
fn the_review_offers_it_and_only_tests_that_check_something_are_verified() {
    let scene = Scene::with_settings(WITH_TESTS);
    let pr = pull(&scene);
    scene.run(&pr.opened());
    assert_says(&summary(&pr).body, "`/atlasbot fix coverage`");

    scene.coder_writes(&[("offset.test.js", &test("offset(3)"))]);
    let gate = scene.say(&pr, "writer", "/atlasbot add the missing tests");
    assert_says(&scene.model.asks_of("coder")[0].text, "No test runs line 2 of `exports.offset`");
    assert_says(&gate, "❌ UNVERIFIED");
    assert_says(&gate, "**HIGH** The tests do not notice when `exports.offset` does nothing");

    scene.coder_writes(&[("offset.test.js", &test("assert.equal(offset(3), 20)"))]);
    let gate = scene.say(&pr, "writer", "/atlasbot revise check the result");
    assert_says(&gate, "✅ VERIFIED");
    assert_says(&gate, "| Before | Tests run 0 of 1 changed line |");
    assert_says(
        &gate,
        "| After | Tests run 1 of 1 changed line, and catch 2 of 2 deliberate faults |",
    );

    let id = proposal_in(&gate);
    scene.run(&pr.comment("writer", &format!("/atlasbot approve {id}")));
    assert!(pr.head().starts_with(&id));
    assert!(!summary(&pr).body.contains("fix coverage"));
    let calls = scene.model_calls();
    assert_says(&scene.say(&pr, "writer", "/atlasbot fix coverage"), "nothing to cover");
    assert_eq!(scene.model_calls(), calls);
}

#[test]
fn a_failing_test_is_reported_and_the_coder_gets_no_chance_to_pin_the_bug() {
    let scene = Scene::with_settings(WITH_TESTS);
    let pr = scene.pull();
    scene.cast("coder", |ask| {
        let expected = if ask.nth < 2 { 20 } else { 30 };
        let test = test(&format!("assert.equal(offset(3), {expected})"));
        match ask.turn {
            0 => Reply::write_file("offset.test.js", &test),
            _ => Reply::text("BUG: `offset(3)` should give 20, and gives 30"),
        }
    });
    let gate = scene.say(&pr, "writer", "/atlasbot fix coverage");
    assert_says(&gate, "❌ UNVERIFIED");
    assert_says(&gate, "`third page` is new and fails, which may show a bug");
    assert_says(&gate, "- `offset(3)` should give 20, and gives 30");
    assert_eq!(scene.model.asks_of("coder").len(), 2);
}

#[test]
fn a_red_suite_and_code_that_cannot_be_measured_start_no_coder() {
    let scene = Scene::with_settings(WITH_TESTS);
    let red = scene.repo.pull("writer", "red", &[("paging.js", "exports.size = 11;\n")]);
    let answer = scene.say(&red, "writer", "/atlasbot fix coverage");
    assert_says(&answer, "These must pass first: `paging.test.js::size`");

    let other = scene.repo.pull("writer", "other", &[("paging.c", "int size() { return 10; }\n")]);
    let answer = scene.say(&other, "writer", "/atlasbot fix coverage");
    assert_says(&answer, "`paging.c` cannot be measured");
    assert_eq!((scene.model_calls(), scene.stored_refs().len()), (0, 0));
}
