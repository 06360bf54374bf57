//! The whole conversation through the server, with real tests in the real sandbox.

use serde_json::{Value, json};

use super::deployment::{Database, Deployment, conclusion};
use crate::conversation::{fix_comments, scene::Scene, story};

on_both_databases!(it_is_held_though_the_server_is_killed_between_any_two_events);

fn it_is_held_though_the_server_is_killed_between_any_two_events(database: Database) {
    let scene = story::scene();
    // An installation of the first release needs no newer permission for any of this.
    for permission in ["actions", "merge_queues", "statuses"] {
        scene.github.leave_unaccepted(permission);
    }
    let deployment = Deployment::of(&scene, database);
    story::hold(&scene, |event| {
        let _server = deployment.serve(&[]);
        deployment.play(event);
    });
    assert_eq!(deployment.sql("SELECT id FROM deliveries WHERE state <> 'done'"), [""; 0]);
}

#[test]
fn review_threads_are_answered_once_though_the_server_is_killed_between_any_two_events() {
    let scene = story::scene();
    let deployment = Deployment::of(&scene, Database::Sqlite);
    fix_comments::hold(&scene, |event| {
        let _server = deployment.serve(&[]);
        deployment.play(event);
    });
}

#[test]
fn an_outsiders_fork_waits_for_a_maintainer_after_every_push() {
    let scene = Scene::new();
    let deployment = Deployment::of(&scene, Database::Sqlite);
    let _server = deployment.serve(&[]);
    let pull = scene.repo.fork_pull("outsider", "idea", &[("idea.js", "exports.idea = 1;\n")]);
    let standing = || (conclusion(&pull).unwrap(), scene.model_calls());

    deployment.play(&pull.opened());
    deployment.play(&pull.comment("outsider", "@atlasbot review"));
    assert_eq!(standing(), ("neutral".to_owned(), 0));

    deployment.play(&pull.comment("writer", "@atlasbot review"));
    assert_eq!(standing(), ("success".to_owned(), 3));

    deployment.play(&pull.push(&[("idea.js", "exports.idea = 2;\n")]));
    assert_eq!(standing(), ("neutral".to_owned(), 3));
}

#[test]
fn a_writers_late_event_does_not_vouch_for_what_was_pushed_to_their_fork_since() {
    let scene = Scene::new();
    let deployment = Deployment::of(&scene, Database::Sqlite);
    let _server = deployment.serve(&[]);
    let pull = scene.repo.fork_pull("writer", "idea", &[("idea.js", "exports.idea = 1;\n")]);
    let late = pull.opened();
    let own = pull.push(&[("idea.js", "exports.idea = 2;\n")]);

    deployment.play(&late);
    assert_eq!(scene.model_calls(), 0);
    deployment.play(&own);
    assert_eq!(scene.model_calls(), 3);
}

#[test]
fn logs_name_the_delivery_and_the_run_and_no_token() {
    let scene = Scene::new();
    let mut deployment = Deployment::of(&scene, Database::Sqlite);
    let server = deployment.set("LOG_FORMAT", "json").set("LOG", "atlasbot=debug").serve(&[]);
    let opened = scene.pull().opened();
    deployment.play(&opened);

    let log = server.log();
    let mut records = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let judged = records.find(|record| record["fields"]["message"] == "judged").unwrap();
    assert_eq!(judged["span"]["delivery"], opened.guid);
    assert_eq!(judged["fields"]["run"], deployment.sql("SELECT id FROM runs")[0]);
    assert!(scene.github.tokens().iter().all(|token| !log.contains(token)));
    let minted = scene.github.calls_to("POST /access_tokens");
    assert_eq!(minted[0].body["repositories"], json!(["shop"]));
}
