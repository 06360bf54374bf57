//! `weave`, the plan gate, and runs that were cut off.

use std::{
    process::Stdio,
    sync::{Mutex, mpsc},
    time::Duration,
};

use super::*;
use crate::sim::model::{Model, Reply};

const REQUEST: &str = "document the sum  kind: docs  success: a guide; a note";

/// Plans two nodes, each of which writes one document.
fn weavers() -> Agent {
    let node = |id: &str, criterion: u8| json!({ "id": id, "intent": format!("Write the {id}"), "scope": [format!("{id}.md")], "criteria": [criterion], "deps": [] });
    Agent::default()
        .answering("planner", &json!({ "nodes": [node("guide", 0), node("note", 1)] }))
        .script("coder", "echo \"A $ATLASBOT_NODE.\" > \"$ATLASBOT_NODE.md\"")
}

fn waiting(project: &Project) -> Vec<Value> {
    project.run(&["status", "--format", "json"]).exits(0).json()["waiting"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn a_weave_shows_a_line_for_each_node_and_offers_a_commit_for_each() {
    let project = calculator();
    let ran = project.run_with(&weavers(), &["weave", REQUEST]).exits(0);
    for line in ["verified guide: Write the guide", "verified note: Write the note"] {
        assert!(ran.stdout.contains(line) && ran.stderr.matches(line).count() == 1, "{ran}");
    }
    let candidate = waiting(&project)[0]["candidate"].as_str().unwrap().to_owned();
    let shown = receipt(&project.run(&["status", &candidate, "--format", "json"]));
    assert_eq!(shown["kind"], "weave");
    project.run(&["status"]).says("History").says("coder finished");
    project.run(&["approve", &candidate]).exits(0);
    assert_eq!(project.git(&["rev-list", "--count", "HEAD"]), "3");
}

#[test]
fn a_plan_waits_for_approval_and_so_does_its_proposal() {
    let project = calculator();
    let head = project.commit(&[(SETTINGS, &format!("{VERIFY}[gates]\nplan = true\n"))]);
    let plan = |arguments: &[&str]| {
        let planned = project
            .run_with(&weavers(), &[arguments, &["--format", "json"]].concat())
            .exits(1)
            .json();
        assert_eq!(planned["status"], "PLANNED");
        planned["id"].as_str().unwrap().to_owned()
    };
    let first = plan(&["weave", REQUEST]);
    project.run(&["status", &first]).exits(0).says("guide: Write the guide; in guide.md");
    project.run(&["resume"]).exits(2).says(&first);
    let second = plan(&["revise", "keep it short"]);
    project.run_with(&weavers(), &["approve", &first]).exits(2);
    project.run(&["approve", &second]).exits(2).says("needs a model");

    project.run_with(&weavers(), &["approve", &second]).exits(0).says("Proposal");
    assert_eq!(project.git(&["rev-parse", "HEAD"]), head);
    project.run(&["reject"]).exits(0);
    assert_eq!(waiting(&project), [] as [Value; 0]);
}

#[test]
fn a_killed_run_is_listed_and_resumed_without_asking_the_coder_again() {
    let (arrived, arrival) = mpsc::channel();
    let (release, gate) = mpsc::channel::<()>();
    let gate = Mutex::new(gate);
    let model = Model::start(move |ask| match (ask.role.as_str(), ask.turn) {
        ("coder", 0) => Reply::write_file("guide.md", "A guide and a note.\n"),
        _ if ask.is_critic() => {
            // Both fail once the test has moved on, and then the critics answer at once.
            let _ = arrived.send(());
            let _ = gate.lock().unwrap().recv();
            Reply::neutral(ask)
        }
        _ => Reply::neutral(ask),
    });
    let project = calculator();
    project.run(&["resume"]).exits(2).says("no run was cut off");
    let mut atlas = project.command(&["atlas", REQUEST]);
    let mut child = atlas.envs(model.env()).stderr(Stdio::null()).spawn().unwrap();
    arrival.recv_timeout(Duration::from_secs(300)).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    drop(release);

    project.run(&["status"]).says("unfinished").says("coder finished");
    let (run, asked) = (waiting(&project)[0]["run"].clone(), model.asks_of("coder").len());
    let resumed =
        Ran::of(project.command(&["resume", "--format", "json"]).envs(model.env())).exits(0);
    assert_eq!((&receipt(&resumed)["run"], model.asks_of("coder").len()), (&run, asked));
    assert_eq!(Vec::from_iter(waiting(&project).iter().map(|each| &each["status"])), ["VERIFIED"]);
}
