//! The overview says what is wrong, and stops saying it once that is mended.

use regex::Regex;

use super::{Database, Deployment, get, serve};
use crate::{
    conversation::scene::Scene,
    server::{
        deployment::{SLOW, pull, queued},
        process::Process,
        wait::until,
    },
    sim::model::Reply,
};

on_both_databases!(
    a_refused_key_the_cap_and_a_failed_delivery_each_show_until_they_are_over,
    a_long_wait_shows_with_or_without_a_worker,
);

/// The headings of the overview's first section.
fn health(server: &Process) -> Vec<String> {
    let page = get(server, "/dashboard").text;
    let (first, _) = page.split_once("</section>").unwrap();
    let heading = Regex::new("<h[12]>([^<]+)").unwrap();
    heading.captures_iter(first).map(|found| found[1].to_owned()).collect()
}

fn only(problem: &str) -> [&str; 2] {
    ["Needs attention: 1 problem", problem]
}

fn a_refused_key_the_cap_and_a_failed_delivery_each_show_until_they_are_over(database: Database) {
    let scene = Scene::new();
    let mut deployment = Deployment::of(&scene, database);
    let server = serve(deployment.set("SERVER__DAILY_TOKENS", 1_000_000), &[]);
    let pull = scene.pull();
    let ask = || deployment.play(&pull.comment("writer", "/atlasbot why is the size 10?"));
    assert_eq!(health(&server), ["Healthy"]);

    scene.cast("explainer", |_| Reply::error(401, "authentication_error", "Invalid key"));
    ask();
    assert_eq!(health(&server), only("The model refuses calls or cannot be reached"));
    scene.cast("explainer", Reply::neutral);
    ask();
    assert_eq!(health(&server), ["Healthy"]);

    deployment.sql("UPDATE deliveries SET state = 'failed', note = 'It broke.'");
    assert_eq!(health(&server), only("2 deliveries failed in the last day"));
    ask();
    assert_eq!(health(&server), ["Healthy"]);

    // The spend is dated ahead, so that midnight cannot pass over it.
    deployment.sql("UPDATE ledger SET tokens = 1000000, at = at + 3600000");
    assert_eq!(health(&server), only("The daily cap is reached"));
    deployment.sql("UPDATE ledger SET at = 1");
    assert_eq!(health(&server), ["Healthy"]);
}

fn a_long_wait_shows_with_or_without_a_worker(database: Database) {
    let mut deployment = Deployment::new(database);
    let server = serve(deployment.set("SERVER__WORKERS", 1), &["--no-workers"]);
    assert_eq!(health(&server), ["Receiving only"]);
    let repo = deployment.repo("acme/shop");
    for name in ["first", "second"] {
        queued(pull(&repo, &format!("{SLOW}-{name}")).opened());
    }
    deployment.sql("UPDATE deliveries SET received_at = received_at - 3 * 3600000");
    assert_eq!(health(&server), only("No worker is running"));

    let _worker = deployment.worker(1);
    deployment.await_held(1);
    let backlog = only("A delivery has been waiting 3 hours for a worker");
    until("the backlog shows", || health(&server) == backlog);
    deployment.release();
    deployment.settle();
    until("it is healthy", || health(&server) == ["Healthy"]);
}
