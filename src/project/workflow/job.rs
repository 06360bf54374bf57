//! Reads the jobs of one workflow, and ranks them by how much each looks like the everyday test run.

use std::cmp::Reverse;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    Files, Job, containers,
    expression::{as_text, interpolate, is_true, may_run, resolve},
    matrix::{self, Entry},
    steps::{self, Steps},
};
use crate::{
    domain::recipe::{CHECKOUT, Variables},
    languages::{
        commands::{Availability, availability},
        paths::stem,
        script::{Script, has_any_word, is_unusual, numbers},
    },
};

/// A workflow that starts on none of these events is no part of checking a change.
const EVENTS: &str = "pull_request push merge_group workflow_call";

/// How much a job looks like the everyday test run. A lower rank is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    is_unusual: bool,
    misses_pull_requests: bool,
    availability: Reverse<Availability>,
    is_not_named_for_tests: bool,
    /// A plain name, such as `test`, is shorter than that of a variation on it.
    name_length: usize,
    /// Newer versions of everything in the matrix come first.
    versions: Reverse<Vec<Vec<u64>>>,
}

/// Each entry of each job that runs on Linux for a pull request.
pub(super) fn all(
    files: Files,
    path: &str,
    workflow: &Value,
    entries_left: &mut usize,
) -> Result<Vec<(Rank, Job)>> {
    let jobs = workflow["jobs"].as_object().context("it has no jobs")?;
    let events = events(workflow);
    if !workflow["on"].is_null()
        && !events.iter().any(|it| EVENTS.split(' ').any(|event| it == event))
    {
        return Ok(Vec::new());
    }
    let context = context_of(workflow, &Variables::new());

    let misses_pull_requests = !events.iter().any(|event| event == "pull_request");
    let (mut found, mut unknown) = (Vec::new(), None);
    for (id, job) in jobs.iter().filter(|(_, job)| may_run(&job["if"], &context)) {
        let name = format!("{} {id}", stem(path));
        for entry in matrix::entries(&job["strategy"]["matrix"], &context) {
            *entries_left = entries_left.checked_sub(1).context("there are too many jobs")?;
            let Some(mut read) = read(files, workflow, job, &entry, context.clone()) else {
                continue;
            };
            let script = &mut read.script;
            unknown = unknown.or_else(|| unknown_test_step(script));
            script.source = format!("the job `{id}` of `{path}`");
            script.is_unusual |= is_unusual(id) || is_unusual(stem(path)) || is_special(&entry);
            let availability = availability(&script.versions);
            script.is_unusual |= availability == Availability::Unusual;
            let rank = Rank {
                is_unusual: script.is_unusual,
                misses_pull_requests,
                availability: Reverse(availability),
                is_not_named_for_tests: !has_any_word(&name, "test tests unit"),
                name_length: name.len(),
                versions: Reverse(entry.values().map(|value| numbers(&as_text(value))).collect()),
            };
            found.push((rank, read));
        }
    }
    let is_readable = |(_, job): &(Rank, Job)| {
        job.script
            .blocks
            .iter()
            .any(|it| !it.text.contains("${{") && has_any_word(&it.text, TEST_WORDS))
    };
    if let Some(expression) = unknown {
        ensure!(
            found.iter().any(is_readable),
            "only a real run could tell the value of `{expression}`"
        );
    }
    Ok(found)
}

pub(super) fn events(workflow: &Value) -> Vec<String> {
    match &workflow["on"] {
        Value::Object(events) => Vec::from_iter(events.keys().cloned()),
        Value::Array(events) => events.iter().map(as_text).collect(),
        event => vec![as_text(event)],
    }
}

/// What the expressions of a workflow can know on a pull request, given a caller's `inputs`.
pub(super) fn context_of(workflow: &Value, inputs: &Variables) -> Value {
    let mut context = json!({
        "github": {
            "event_name": "pull_request",
            "ref": "refs/pull/1/merge",
            "ref_type": "branch",
            "workspace": CHECKOUT,
        },
        "runner": { "os": "Linux", "arch": "X64", "temp": "/tmp" },
        "inputs": steps::default_inputs(&workflow["on"]["workflow_call"]),
        "env": {},
    });
    inputs.iter().for_each(|(name, value)| context["inputs"][name] = value.as_str().into());
    steps::add_variables(&mut context, &workflow["env"]);
    context
}

const TEST_WORDS: &str = "test tests pytest unittest jest vitest mocha tox nox ctest";

/// The first expression that hides a whole command, or part of one that seems to run tests.
fn unknown_test_step(script: &Script) -> Option<String> {
    let lines = script.blocks.iter().filter(|it| !it.needs_secret).flat_map(|it| it.text.lines());
    let mut hiding = lines.filter(|line| {
        let known = line.split("${{").next().unwrap_or_default();
        known.trim().is_empty()
            || has_any_word(known, TEST_WORDS) && !has_any_word(known, "tox nox echo")
    });
    hiding.find_map(|line| Some(line[line.find("${{")?..].split_inclusive("}}").next()?.to_owned()))
}

fn read(
    files: Files,
    workflow: &Value,
    job: &Value,
    entry: &Entry,
    mut context: Value,
) -> Option<Job> {
    context["matrix"] = entry.clone().into();
    let machine = interpolate(&job["runs-on"].to_string(), &context);
    if has_any_word(&machine, "windows macos") || !job["steps"].is_array() {
        return None;
    }
    let containers = containers::of_job(job, &mut context);

    let default =
        |key| [job, workflow].into_iter().find_map(|it| it["defaults"]["run"][key].as_str());
    let folder = default("working-directory").unwrap_or_default();
    let mut steps = Steps { files, script: Script::default(), folder, count: 0 };
    steps.read(&job["steps"], &context, 0);
    let mut script = steps.script;
    if !job["container"].is_null() {
        containers.move_to_loopback(&mut script);
    }
    let may_fail = resolve(&job["continue-on-error"], &context).is_some_and(|it| is_true(&it));
    script.is_unusual |= may_fail || containers.has_unknown || has_any_word(&machine, "arm arm64");
    Some(Job { script, services: containers.services })
}

/// Whether the entry is for something other than the released, everyday setting.
fn is_special(entry: &Entry) -> bool {
    entry.iter().any(|(key, value)| match value {
        Value::Bool(is_set) => *is_set && is_unusual(key),
        value => {
            let text = as_text(value).replace("-latest", "");
            is_unusual(&text) || has_any_word(&text, "main master next head")
        }
    })
}
