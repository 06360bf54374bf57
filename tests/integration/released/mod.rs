//! Today's binary opens what release 0.1.0 stored. `0.1.0/README.md` describes the recording.

mod restore;

use std::{collections::BTreeSet, fs};

use regex::Regex;

use crate::{
    conversation::scene::{assert_says, conclusion, finding, replies, summary},
    server::{dashboard::states, deployment::offered},
    support::{Project, Ran},
};
use restore::{Installation, import};

const RULE: &str = "Money is always in cents.";

#[test]
fn the_dashboard_shows_the_old_runs_and_their_receipts_pass_the_audit() {
    const TOKEN: &str = "a-token-of-decent-length";
    let mut old = Installation::restore();
    let server = old.deployment.set("SERVER__ADMIN_TOKEN", TOKEN).serve(&["--no-workers"]);
    let get = |path: &str| server.get(path, &[("authorization", &format!("Bearer {TOKEN}"))]);
    // A plan expires too.
    old.deployment.sql("UPDATE ledger SET at = unixepoch() * 1000");
    let (overview, proposal) = (get("/dashboard").text, offered(&old.pull("proposed")).unwrap());
    assert_says(&overview, &proposal);
    assert_eq!(
        states(&get("/dashboard/runs").text),
        [
            "interrupted",
            "waiting for plan approval",
            "waiting for approval",
            "finished",
            "reviewed again"
        ]
    );
    let page = get(&format!("/dashboard/runs/{proposal}")).text;
    for text in ["add the number of the first page", "/acme/shop/pull/2", "/atlasbot approve"] {
        assert_says(&page, text);
    }

    let link = Regex::new("/runs/[0-9a-f]{16}").unwrap();
    let mut exit_codes = Vec::new();
    for page in BTreeSet::from_iter(link.find_iter(&overview).map(|link| link.as_str())) {
        assert_says(&get(&format!("/dashboard{page}")).text, "INTENT_CAPTURED");
        let receipt = get(&format!("/dashboard{page}/receipt.json"));
        if receipt.status == 200 {
            fs::write(old.deployment.path("receipt.json"), &receipt.text).unwrap();
            let ran = Ran::of(&mut old.deployment.command(&["audit", "receipt.json"]));
            exit_codes.extend(ran.says("The receipt is consistent").code);
        }
    }
    // The two reviews have a blocking finding, and the proposal has none.
    assert_eq!(exit_codes, [1, 1, 0]);
}

#[test]
fn a_new_server_carries_on_where_the_old_one_stopped() {
    let old = Installation::restore();
    let _server = old.deployment.serve(&[]);
    the_interrupted_run_resumes_and_the_queued_review_reads_the_memory(&old);
    the_proposal_is_pushed_once_it_is_approved(&old);
    the_paused_plan_is_carried_out_without_asking_the_scout_again(&old);
    the_summarys_marker_carries_the_open_finding_and_the_dismissed_one(&old);
}

fn the_interrupted_run_resumes_and_the_queued_review_reads_the_memory(old: &Installation) {
    old.deployment.settle();
    let (queued, resumed): (Vec<_>, Vec<_>) =
        old.scene.model.asks().into_iter().partition(|ask| ask.text.contains("Waiting in line."));
    assert_eq!(conclusion(&old.pull("queued")), "success");
    assert!(queued.iter().any(|ask| ask.text.contains(RULE)));

    // The scout, the coder and the other critics had answered before the server was killed.
    assert_eq!(Vec::from_iter(resumed.iter().map(|ask| &ask.role)), ["security"]);
    let reply = replies(&old.pull("interrupted")).pop().unwrap();
    assert_says(&reply, "✅ VERIFIED");
    assert_says(&reply, "+exports.last");
}

fn the_proposal_is_pushed_once_it_is_approved(old: &Installation) {
    let pull = old.pull("proposed");
    let id = offered(&pull).unwrap();
    old.deployment.play(&pull.comment("writer", &format!("@atlasbot approve {id}")));
    assert!(pull.head().starts_with(&id), "{:?}", pull.comments());
    assert_eq!(old.scene.repo.refs("refs/atlasbot/proposals/2/"), [""; 0]);
}

fn the_paused_plan_is_carried_out_without_asking_the_scout_again(old: &Installation) {
    old.scene.coder_writes(&[("README.md", "Pages start at 1.\n")]);
    let pull = old.pull("planned");
    let plan = offered(&pull).unwrap();
    old.deployment.play(&pull.comment("writer", &format!("@atlasbot approve {plan}")));
    assert_says(&replies(&pull).pop().unwrap(), "+Pages start at 1.");
    assert_ne!(offered(&pull), Some(plan));
    assert_eq!(old.scene.model.asks_of("scout").len(), 0);
}

fn the_summarys_marker_carries_the_open_finding_and_the_dismissed_one(old: &Installation) {
    let pull = old.pull("reviewed");
    let comment = summary(&pull).id;
    old.deployment.play(&pull.push(&[("NOTES.md", "Notes.\n")]));
    assert_eq!((summary(&pull).id, conclusion(&pull).as_str()), (comment, "neutral"));
    assert_says(&summary(&pull).body, "The first page is skipped");

    // A critic raises the dismissed finding again, and gets no new thread for it.
    old.scene.critic_reports(&[finding("HIGH", "paging.js", 3, "The limit is arbitrary")]);
    old.deployment.play(&pull.comment("writer", "@atlasbot review full"));
    assert_says(&summary(&pull).body, "the API allows no more");
    assert_eq!(pull.threads().len(), 2);
}

#[test]
fn the_command_line_reads_its_memory_and_applies_its_proposal() {
    let project = Project::new(&[]);
    import(&project.path(), "local.fi");
    project.git(&["reset", "--hard"]);
    project.run(&["memory"]).exits(0).says(RULE);

    let status = project.run(&["status", "--format", "json"]).exits(0).json();
    let candidate = status["waiting"][0]["candidate"].as_str().unwrap();
    project.run(&["approve", candidate]).exits(0);
    assert_eq!(project.git(&["rev-parse", "HEAD"]), candidate);
}
