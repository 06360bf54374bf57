//! Advice in the Action, where each job starts on a fresh machine.

use regex::Regex;

use super::scene::{
    SETTINGS, Scene, WITHOUT_TESTS, assert_says, conclusion, off_by_one, proposal_in, summary,
};
use crate::sim::github::Pull;

const RECORD: &str = "refs/atlasbot/advice/record";

/// No critic can afford to read anything.
fn with_a_small_budget() -> Scene {
    Scene::with_settings(&format!("{WITHOUT_TESTS}\n[limits]\ntokens = 10 # Thrifty.\n"))
}

fn pull(scene: &Scene, branch: &str, code: &str) -> Pull {
    scene.repo.pull("writer", branch, &[(&format!("{branch}.js"), code)])
}

/// The command in the line to copy.
fn apply_in(comment: &str) -> Option<String> {
    let line = Regex::new("/atlasbot apply [0-9a-f]{8}").unwrap();
    line.find(comment).map(|found| found.as_str().to_owned())
}

#[test]
fn the_third_review_mentions_the_advice_once_and_its_cure_waits_at_the_gate() {
    let scene = with_a_small_budget();
    let pulls = ["a", "b", "c", "d"].map(|branch| pull(&scene, branch, "exports.a = 1;\n"));
    let mentioned = |index: usize| {
        scene.run(&pulls[index].opened());
        apply_in(&summary(&pulls[index]).body)
    };
    assert_eq!([0, 0, 1, 1].map(mentioned), [None, None, None, None]);
    let command = mentioned(2).expect("a mention");
    assert_eq!(mentioned(3), None);

    let issue = scene.repo.issue("writer", "Upkeep", "");
    assert_says(&scene.say(&issue, "outsider", "/atlasbot advise"), "needs write permission");
    let list = scene.say(&issue, "writer", "/atlasbot advise");
    assert_says(&list, "ran out in 4 recent runs");
    assert_says(&list, &command);
    assert_says(&scene.say(&issue, "writer", "/atlasbot apply 00000000"), "No advice has");
    let fork = scene.repo.fork_pull("outsider", "main", &[("e.js", "")]);
    assert_says(&scene.say(&fork, "writer", &command), "in a fork");

    let gate = scene.say(&pulls[0], "writer", &command);
    assert_says(&gate, "✅ VERIFIED");
    assert_says(&gate, "+tokens = 400000 # Thrifty.");
    assert_eq!(scene.model_calls(), 0);
    let id = proposal_in(&gate);
    let line = scene.say(&pulls[0], "writer", &format!("/atlasbot apply {id}"));
    assert_says(&line, &format!("/atlasbot approve {id}"));
    assert!(!pulls[0].head().starts_with(&id));
    scene.run(&pulls[0].comment("writer", &format!("/atlasbot approve {id}")));
    assert!(pulls[0].head().starts_with(&id));
    assert_says(&scene.say(&issue, "writer", "/atlasbot advise"), "There is no advice");
}

#[test]
fn a_rule_that_keeps_being_dismissed_is_dismissed_by_the_settings() {
    let scene = Scene::new();
    let code = |name: &str| format!("exports.{name} = ({name}) => eval({name});\n");
    let mut mention = None;
    for name in ["a", "b", "c"] {
        assert_eq!(mention, None);
        let pull = pull(&scene, name, &code(name));
        scene.run(&pull.opened());
        scene.run(&pull.reply(
            "writer",
            pull.threads()[0].id,
            "/atlasbot dismiss it is a calculator",
        ));
        mention = apply_in(&summary(&pull).body);
    }
    let issue = scene.repo.issue("writer", "Upkeep", "");
    let proposal = proposal_in(&scene.say(&issue, "writer", &mention.unwrap()));
    scene.repo.commit("main", &[(SETTINGS, &scene.repo.read(&proposal, SETTINGS).unwrap())]);

    let later = pull(&scene, "d", &code("d"));
    scene.run(&later.opened());
    assert_eq!((conclusion(&later).as_str(), later.threads().len()), ("success", 0));
    assert_says(&summary(&later).body, "dismissed by `review.dismiss`");
    assert_says(&scene.say(&issue, "writer", "/atlasbot advise"), "There is no advice");
}

#[test]
fn jobs_that_overlap_lose_no_count() {
    let scene = Scene::with_settings(&format!("{WITHOUT_TESTS}\n[sast]\ntools = 'exit 3'\n"));
    let [first, second, third] = ["a", "b", "c"].map(|name| pull(&scene, name, "exports.a = 1;\n"));
    scene.run(&first.opened());
    scene.run_around(&second.opened(), "correctness", || drop(scene.run(&third.opened())));
    assert_says(&summary(&second).body, "It gave no report in 3 recent runs");
}

#[test]
fn nothing_is_pushed_without_a_count_and_a_token_that_cannot_push_holds_nothing_up() {
    let scene = Scene::new();
    scene.critic_reports(&[off_by_one()]);
    scene.run(&scene.pull().opened());
    assert_eq!(scene.repo.refs("refs/atlasbot/"), [""; 0]);

    let scene = with_a_small_budget();
    let pull = scene.pull();
    let token =
        scene.repo.token(&[("checks", "write"), ("contents", "read"), ("pull_requests", "write")]);
    let ran = scene.run_with(&pull.opened(), &token, &[]).ran.exits(0);
    assert!(!ran.stderr.contains("counted") && !ran.stderr.contains("push"), "{ran}");
    assert_eq!(
        (conclusion(&pull).as_str(), scene.repo.refs("refs/atlasbot/").len()),
        ("neutral", 0)
    );

    // A record that cannot be read is replaced.
    scene.repo.git(&["update-ref", RECORD, "main"]);
    scene.run(&pull.comment("writer", "/atlasbot review"));
    assert_says(&scene.repo.read(RECORD, ".atlasbot-record.json").unwrap(), "tokens");
}

#[test]
fn counting_costs_one_push_and_reading_rides_on_the_fetch_of_memory() {
    let scene = with_a_small_budget();
    let requests = |branch: &str| {
        let event = pull(&scene, branch, "exports.a = 1;\n").opened();
        scene.repo.take_traffic();
        scene.run(&event);
        scene.repo.take_traffic().requests
    };
    let counting = requests("a");
    scene.repo.commit("main", &[(SETTINGS, WITHOUT_TESTS)]);
    requests("b");
    let (record, reading) = (scene.repo.git(&["rev-parse", RECORD]), requests("c"));
    assert_eq!(scene.repo.git(&["rev-parse", RECORD]), record);
    scene.repo.git(&["update-ref", "-d", RECORD]);
    let ordinary = requests("d");
    assert_eq!([counting, reading], [ordinary + 2; 2]);
}
