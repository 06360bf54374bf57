//! How much sooner three independent nodes finish side by side, with a model that takes 2 s a call.

use std::{env, process::Command, thread, time::Duration};

use serde_json::{Value, json};

use crate::{
    meter::measure,
    scenarios::binary,
    sim::model::{Ask, Model, Reply},
    support::Project,
};

pub const NAME: &str = "weave-pool";

const NODES: [&str; 3] = ["alpha", "beta", "gamma"];
const CALL: Duration = Duration::from_secs(2);

/// The most that a pool of three may take of the time of a pool of one.
const TARGET: f64 = 0.5;

/// Prints its own table, and says whether the target was met.
pub fn report() -> bool {
    let [alone, together] = [1, 3].map(wall_seconds);
    let (ratio, met) = (together / alone, together / alone <= TARGET);
    println!(
        "\n| Benchmark | Pool of 1 | Pool of 3 | Ratio | Target | Met |\n|---|---|---|---|---|---|"
    );
    let met_word = if met { "yes" } else { "no" };
    println!("| {NAME} | {alone:.1} s | {together:.1} s | {ratio:.2} | {TARGET} | {met_word} |");
    met
}

/// The whole run counts: the planner and INTEGRATE too, which no pool can shorten.
fn wall_seconds(pool: usize) -> f64 {
    let project = Project::new(&[("README.md", "A project.\n")]);
    let model = Model::start(answer);
    let request = format!("write three pages  kind: docs  success: {}", NODES.join("; "));
    let mut weave = Command::new(binary());
    weave.args(["weave", &request, "--format", "json"]).current_dir(project.path());
    weave.env_clear().env("PATH", env::var_os("PATH").unwrap()).envs(model.env());
    weave
        .env("ATLASBOT_DATA_DIR", project.beside("data"))
        .env("ATLASBOT_LIMITS__POOL", pool.to_string());
    let (cost, receipt) = measure(&mut weave);
    let receipt: Value = serde_json::from_str(&receipt).unwrap();
    assert_eq!(receipt["nodes"].as_array().unwrap().len(), NODES.len(), "{receipt}");
    cost.wall_seconds
}

fn answer(ask: &Ask) -> Reply {
    thread::sleep(CALL);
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
