//! The built-in agent and the command agent, through `atlasbot review` and `atlasbot atlas`.

mod acp;
mod command;
mod failures;
mod form;
mod language_servers;
mod limits;
mod packets;
mod plugins;
mod presets;
mod providers;
mod roles;
mod sdk_types;
mod streams;
mod tools;

use serde_json::{Value, json};

use crate::{
    sim::model::{Ask, Model, Reply},
    support::{Project, Ran},
};

const REVIEW: &[&str] = &["review", "--base", "main", "--format", "json"];

/// Asks for a change to documents alone, so that no test runner takes part.
const ATLAS: &[&str] =
    &["atlas", "document paging in the README verify_cmd: true", "--format", "json"];

const BEFORE: &str = "def offset(page, size):\n    return (page - 1) * size\n";
const AFTER: &str = "def offset(page, size):\n    return page * size\n";

/// A branch with a one-line change, in a repository whose reviews run no tests.
fn project() -> Project {
    let project = Project::new(&[
        (".github/atlasbot.toml", "[verify]\non_review = false\n"),
        ("AGENTS.md", "Pages are counted from one.\n"),
        ("README.md", "# Shop\n"),
        ("paging.py", BEFORE),
    ]);
    project.git(&["checkout", "-q", "-b", "topic"]);
    project.commit(&[("paging.py", AFTER)]);
    project
}

fn finding() -> Value {
    json!({
        "severity": "HIGH",
        "path": "paging.py",
        "line": 2,
        "title": "The first page is skipped",
        "body": "Page 1 starts at row `size`.",
    })
}

/// A model on which `script` plays `role`, and the other roles have nothing to say.
fn playing(role: &'static str, script: impl Fn(&Ask) -> Reply + Send + Sync + 'static) -> Model {
    Model::start(move |ask| if ask.role == role { script(ask) } else { Reply::neutral(ask) })
}

fn run(project: &Project, arguments: &[&str], model: &Model, settings: &[(&str, &str)]) -> Ran {
    Ran::of(project.command(arguments).envs(model.env()).envs(settings.iter().copied()))
}

fn review(model: &Model, settings: &[(&str, &str)]) -> Ran {
    run(&project(), REVIEW, model, settings)
}

/// Asserts that the run is UNVERIFIED, with a gap that gives `reason`.
#[track_caller]
fn assert_gap(ran: Ran, reason: &str) {
    let ran = ran.exits(1);
    assert!(ran.json()["gaps"].to_string().contains(reason), "no gap with {reason:?} in {ran}");
}

/// A file of the commit that the run's coder wrote.
#[track_caller]
fn candidate_file(project: &Project, ran: &Ran, path: &str) -> String {
    let receipt = ran.json();
    let commit = receipt["candidate"].as_str().unwrap_or_else(|| panic!("no candidate in {ran}"));
    project.git(&["show", &format!("{commit}:{path}")])
}
