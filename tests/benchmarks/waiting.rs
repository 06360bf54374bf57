//! How long a run takes when the tests and the model are slow, which shows what overlaps.

use std::{thread, time::Duration};

use serde_json::{Value, json};

use crate::{
    binary, isolated,
    meter::measure,
    review::{ATLASBOT, Bot},
    shop::{Change, Shop, suite},
    sim::model::{Ask, Model, Reply},
    support::Project,
    table::{Table, seconds},
};

const NODES: [&str; 3] = ["alpha", "beta", "gamma"];

pub fn table() -> Table {
    let mut table = Table::new(&["With slow tests and models", "Wall time"]);
    // Only statements are measured, so new names for functions need no run with probes.
    let renaming = Change { lines: 25..26, ..Change::standard(10) };
    for (label, change) in [
        ("A review with no lines to measure: a 5 s suite and 5 s critics", renaming),
        ("The standard pull request, whose changed lines are measured", Change::standard(10)),
    ] {
        let wall = review(&change);
        table.judge(label, &[seconds(wall)], "6.5 s", wall <= 6.5);
    }
    table
}

pub fn weave_table() -> Table {
    let mut table = Table::new(&["With a slow model", "Wall time"]);
    let [alone, together] = [1, 3].map(weave);
    table.show("A weave of three nodes at 2 s a call, one at a time", &[seconds(alone)]);
    table.judge(
        "The same in a pool of three",
        &[seconds(together)],
        "Half",
        together <= alone / 2.0,
    );
    table
}

fn review(change: &Change) -> f64 {
    let answer = |ask: &Ask| {
        thread::sleep(Duration::from_secs(5));
        Reply::neutral(ask)
    };
    let review = Bot { answer, ..ATLASBOT }.read(&Shop::new(200, &suite(5, 100)), change);
    assert_eq!(review.receipt()["evidence"]["suite_runs"], 2, "at base and at head");
    review.cost.wall
}

/// The whole run counts: the planner and INTEGRATE too, which no pool can shorten.
fn weave(pool: usize) -> f64 {
    let project = Project::new(&[("README.md", "A project.\n")]);
    let model = Model::start(weave_answer);
    let request = format!("write three pages  kind: docs  success: {}", NODES.join("; "));
    let mut weave = isolated(binary());
    weave.args(["weave", &request, "--format", "json"]).current_dir(project.path());
    weave.envs(model.env());
    weave
        .env("ATLASBOT_DATA_DIR", project.beside("data"))
        .env("ATLASBOT_LIMITS__POOL", pool.to_string());
    let (cost, receipt) = measure(&mut weave);
    let receipt: Value = serde_json::from_str(&receipt).unwrap();
    assert_eq!(receipt["nodes"].as_array().unwrap().len(), NODES.len(), "{receipt}");
    cost.wall
}

fn weave_answer(ask: &Ask) -> Reply {
    thread::sleep(Duration::from_secs(2));
    let intent = |id: &str| format!("Write the page about {id}");
    match (ask.role.as_str(), ask.turn) {
        ("planner", _) => {
            let node = |(index, id)| json!({ "id": id, "intent": intent(id), "scope": [format!("{id}.md")], "criteria": [index], "deps": [] });
            Reply::json(json!({ "nodes": Vec::from_iter(NODES.into_iter().enumerate().map(node)) }))
        }
        ("coder", 0) => {
            let id = NODES.into_iter().find(|id| ask.text.contains(&intent(id))).unwrap();
            Reply::write_file(&format!("{id}.md"), &format!("About {id}.\n"))
        }
        _ => Reply::neutral(ask),
    }
}
