//! Each run's state follows what happens to it.

use serde_json::json;

use super::{Database, Deployment, get, serve, states};
use crate::{
    conversation::scene::assert_says,
    server::{
        deployment::{SLOW, offered, pull, queued},
        process::Process,
    },
    sim::github::Pull,
    support::Agent,
};

const REQUEST: &str = "/atlasbot atlas add a note  kind: docs";

on_both_databases!(
    a_proposal_waits_goes_stale_and_is_pushed,
    runs_that_end_without_a_verdict_say_how,
    a_dismissal_replaces_the_verdict,
);

/// The states of the runs that `query` selects, oldest first.
fn runs(server: &Process, query: &str) -> Vec<String> {
    states(&get(server, &format!("/dashboard/runs?{query}")).text).into_iter().rev().collect()
}

fn approve(deployment: &Deployment, pull: &Pull) {
    deployment
        .play(&pull.comment("writer", &format!("/atlasbot approve {}", offered(pull).unwrap())));
}

fn a_proposal_waits_goes_stale_and_is_pushed(database: Database) {
    let mut deployment = Deployment::new(database);
    let server = serve(&mut deployment, &[]);
    let pull = pull(&deployment.repo("acme/shop"), "typo");
    let proposals = || runs(&server, "kind=atlas");

    deployment.play(&pull.comment("writer", REQUEST));
    deployment.play(&pull.opened());
    assert_eq!(proposals(), ["waiting for approval"]);
    deployment.play(&pull.push(&[("more.md", "More.\n")]));
    assert_eq!(proposals(), ["stale"]);
    approve(&deployment, &pull);
    assert_eq!(proposals(), ["stale, replayed", "waiting for approval"]);
    approve(&deployment, &pull);
    assert_eq!(proposals(), ["stale, replayed", "pushed"]);
    let page = get(&server, &format!("/dashboard/runs/{}", offered(&pull).unwrap())).text;
    assert!(!page.contains("To approve"), "{page}");
    assert_eq!(states(&page), ["done"; 2], "the deliveries that made it and pushed it");

    for comment in [REQUEST, REQUEST, "/atlasbot reject", REQUEST] {
        deployment.play(&pull.comment("writer", comment));
    }
    assert_eq!(proposals()[2..], ["superseded", "rejected", "waiting for approval"]);
    deployment.sql("UPDATE proposals SET created_at = 1");
    assert_eq!(proposals()[4], "expired");
    assert_says(&get(&server, "/dashboard").text, "No proposal waits");
    deployment.play(&pull.close());
    assert_eq!(proposals()[4], "closed");
}

fn runs_that_end_without_a_verdict_say_how(database: Database) {
    let mut deployment = Deployment::new(database);
    let server = serve(&mut deployment, &[]);
    let settings = "[verify]\ncommand = \"true\"\n[gates]\nplan = true\n";
    let files = [("NOTES.md", "# Notes\n"), (".github/atlasbot.toml", settings)];
    let pull = pull(&deployment.github.repo("acme/shop", &files), SLOW);

    deployment.play(&pull.comment("writer", "/atlasbot what does this change?"));
    deployment.play(&pull.comment("writer", REQUEST));
    assert_eq!(runs(&server, ""), ["answered", "waiting for plan approval"]);
    let ids = deployment.sql("SELECT id FROM runs ORDER BY started_at");
    let page = |index: usize| get(&server, &format!("/dashboard/runs/{}", ids[index])).text;
    assert_says(&page(0), "what does this change?");
    assert_says(&page(0), "<p>Done.</p>");
    let approval = format!("/atlasbot approve {}", offered(&pull).unwrap());
    assert_says(&page(1), &approval);

    queued(pull.comment("writer", &approval));
    deployment.await_held(1);
    assert_eq!(runs(&server, "kind=atlas"), ["running"]);
    deployment.play(&pull.comment("writer", "/atlasbot cancel"));
    assert_eq!(runs(&server, "kind=atlas"), ["cancelled"]);

    queued(pull.opened());
    deployment.await_held(2);
    queued(pull.push(&[("more.md", "More.\n")]));
    deployment.await_held(3);
    assert_eq!(runs(&server, "kind=review"), ["superseded", "running"]);
    deployment.release();
    deployment.settle();
    assert_eq!(runs(&server, "kind=review"), ["superseded", "finished"]);
}

fn a_dismissal_replaces_the_verdict(database: Database) {
    let finding = json!({"severity": "HIGH", "path": "risky.md", "line": 1, "title": "Unsafe", "body": "It is."});
    let agent = Agent::default().reporting("security", &[finding]);
    let mut deployment = Deployment::new(database);
    let server = serve(deployment.set("AGENT__COMMAND", agent.command()), &[]);
    let pull = pull(&deployment.repo("acme/shop"), "risky");

    deployment.play(&pull.opened());
    assert_says(&get(&server, "/dashboard").text, ">1 disputed<");
    let thread = pull.threads()[0].id;
    deployment.play(&pull.reply("writer", thread, "/atlasbot dismiss it is only prose"));
    assert_says(&get(&server, "/dashboard").text, ">1 verified<");
    assert_eq!(runs(&server, ""), ["reviewed again", "finished"]);
}
