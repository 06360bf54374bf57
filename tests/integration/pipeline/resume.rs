//! Runs that are killed, and go on from their ledgers.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    sync::{Mutex, mpsc},
};

use serde_json::{Value, json};

use super::{weave::*, *};
use crate::{
    sim::model::{Model, Reply},
    support::{Agent, Ran},
};

/// What must not depend on interruptions: the tree, the verdict, the passes and the tasks paid for.
fn result(project: &Project, receipt: &Value) -> Value {
    let tree = project
        .git(&["rev-parse", &format!("{}^{{tree}}", receipt["candidate"].as_str().unwrap())]);
    json!([tree, receipt["status"], receipt["passes"], receipt["spend"]["calls"]])
}

/// Runs `arguments` once in peace. Then runs them again, and kills the process each time that it
/// enters a stage further on than before, resuming until the run is over.
fn survives_every_stage(project: impl Fn() -> Project, agent: &Agent, arguments: [&str; 2]) {
    let command = |project: &Project, arguments: &[&str]| {
        let mut command = project.command(arguments);
        command.args(["--format", "json"]).env("ATLASBOT_AGENT__COMMAND", agent.command());
        command.env("ATLASBOT_LOG", "atlasbot::pipeline=info").env("ATLASBOT_LIMITS__POOL", "1");
        command
    };
    let calm = project();
    let ran = Ran::of(&mut command(&calm, &arguments)).exits(0);
    let expected = result(&calm, &ran.json());
    let stages = ran.stderr.matches(ENTERED).count();
    assert!(stages > 8, "{ran}");

    let project = project();
    for stage in 0..stages {
        let arguments: &[&str] = if stage == 0 { &arguments } else { &["resume"] };
        let mut command = command(&project, arguments);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        log.by_ref().filter(|line| line.contains(ENTERED)).nth(stage);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    // The last kills may have come too late to stop it.
    Ran::of(&mut command(&project, &["resume"]));
    let record =
        project.git(&["for-each-ref", "--format=%(objectname)", "refs/atlasbot/proposals"]);
    let proposal = project.git(&["show", &format!("{record}:.atlasbot-record.json")]);
    assert_eq!(
        result(&project, &serde_json::from_str::<Value>(&proposal).unwrap()["receipt"]),
        expected
    );
}

const ENTERED: &str = "entered a stage";

#[test]
fn atlas_survives_a_kill_at_every_stage() {
    let honest = Agent::writing(&[("paging.py", FIXED), ("tests/test_first.py", NEW_TEST)]);
    // The refine pass makes it worse, so that a rollback is among what is interrupted.
    let coder = format!(
        "case $packet in *'refine pass'*) echo 'broken(' >> paging.py;; *)\n{honest}\n;; esac"
    );
    let advice = finding(json!({ "severity": "MEDIUM" }));
    let agent = Agent::default().script("coder", &coder).reporting("correctness", &[advice]);
    survives_every_stage(|| project(BUGGY), &agent, ["atlas", "fix the first page"]);
}

#[test]
fn weave_survives_a_kill_at_every_stage() {
    let nodes = [node("left", 0, &[]), node("right", 1, &[])];
    let agent = team(&nodes, [&part("left", 2), &part("right", 2), &part("right", 1)]);
    survives_every_stage(shop, &agent, ["weave", REQUEST]);
}

#[test]
fn a_finished_model_call_is_not_made_again() {
    let (reached, critics) = mpsc::channel();
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let model = Model::start(move |ask| match (ask.role.as_str(), ask.turn) {
        ("coder", 0) => Reply::write_file("paging.py", FIXED),
        ("coder", 1) => Reply::write_file("tests/test_first.py", NEW_TEST),
        ("security", _) if ask.nth == 0 => {
            reached.send(()).unwrap();
            _ = released.lock().unwrap().recv();
            Reply::neutral(ask)
        }
        _ => Reply::neutral(ask),
    });
    let project = project(BUGGY);
    let mut command = project.command(&["atlas", "fix the first page"]);
    let mut child = command.envs(model.env()).stderr(Stdio::null()).spawn().unwrap();
    critics.recv_timeout(std::time::Duration::from_secs(300)).unwrap();
    Ran::of(project.command(&["resume"]).envs(model.env())).exits(2).says("still going");
    child.kill().unwrap();
    child.wait().unwrap();
    drop(release);

    Ran::of(project.command(&["resume"]).envs(model.env())).exits(0);
    assert_eq!(["scout", "coder", "security"].map(|role| model.asks_of(role).len()), [1, 3, 2]);
}
