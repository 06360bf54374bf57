//! Finds the jobs that GitHub shows under a check's name, and their steps by the names that it shows.

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Files, MAX_ENTRIES, containers,
    expression::{as_text, interpolate, may_run},
    job::context_of,
    matrix::{self, Entry},
    paths_at,
    steps::{self, Steps},
};
use crate::{
    domain::{id::Sha, recipe::Variables, text::one_line},
    git::Repo,
    languages::{
        LANGUAGES,
        script::{Block, Script, Versions, has_any_word},
    },
    project::services::Service,
};

/// One entry of a job's matrix.
pub struct NamedJob {
    /// Whether it runs atlasbot.
    pub is_ours: bool,
    /// Whether it only passes on the results of the jobs that it needs.
    pub is_summary: bool,
    /// What its machine has and the sandbox lacks, as part of a sentence.
    pub obstacle: Option<String>,
    pub steps: Vec<NamedStep>,
    pub versions: Versions,
    pub services: Vec<Service>,
}

pub struct NamedStep {
    /// Its own name if it has one, and the name that a runner gives a step without.
    names: Vec<String>,
    /// The action that it uses, if any.
    pub action: Option<String>,
    pub blocks: Vec<Block>,
    /// Whether its shell fails a pipeline when any part of it fails.
    pub has_pipefail: bool,
    /// Whether its condition lets it run for a pull request.
    pub is_usual: bool,
}

impl NamedStep {
    pub fn is_called(&self, name: &str) -> bool {
        self.names.iter().any(|own| reads_as(own, name))
    }
}

/// The jobs that best fit the name of `check`, in `workflow` if that is known. A workflow that
/// cannot be read has none.
pub fn named(
    repo: &Repo,
    commit: &Sha,
    check: &str,
    workflow: Option<&str>,
) -> Result<Vec<NamedJob>> {
    let files = Files { repo, commit };
    let mut search = Search { files, entries_left: MAX_ENTRIES, best: 1, found: Vec::new() };
    for path in paths_at(repo, commit)?.iter().filter(|it| workflow.is_none_or(|path| path == *it))
    {
        search.workflow(path, check, &Variables::new());
    }
    Ok(search.found)
}

struct Search<'a> {
    files: Files<'a>,
    entries_left: usize,
    /// How well the jobs in `found` fit.
    best: usize,
    found: Vec<NamedJob>,
}

impl Search<'_> {
    fn workflow(&mut self, path: &str, check: &str, inputs: &Variables) {
        let Ok(workflow) = self.files.yaml(path) else { return };
        let context = context_of(&workflow, inputs);
        for (id, job) in workflow["jobs"].as_object().into_iter().flatten() {
            for entry in matrix::entries(&job["strategy"]["matrix"], &context) {
                let Some(left) = self.entries_left.checked_sub(1) else { return };
                self.entries_left = left;
                let mut context = context.clone();
                context["matrix"] = entry.clone().into();
                let name = interpolate(job["name"].as_str().unwrap_or(id), &context);
                // A job of a workflow that another calls is shown as `caller / job`.
                if let Some(called) = job["uses"].as_str().and_then(|it| it.strip_prefix("./"))
                    && let Some((caller, inner)) = check.split_once(" / ")
                    && fit(&name, &entry, caller) > 0
                {
                    self.workflow(called, inner, &steps::known(&job["with"], &context));
                    continue;
                }
                // Of a name that only a real run could tell, the id is the best guess.
                let fit = fit(if name.starts_with("${{") { id } else { &name }, &entry, check);
                if fit > self.best {
                    (self.best, self.found) = (fit, Vec::new());
                }
                if fit == self.best {
                    self.found.push(read(self.files, &workflow, job, context));
                }
            }
        }
    }
}

/// How well a job's name fits a check's, where 0 is not at all. Unless the name shows the values of
/// the matrix, GitHub adds them in brackets.
fn fit(name: &str, entry: &Entry, check: &str) -> usize {
    let shown = check.strip_prefix(name).and_then(|rest| rest.strip_prefix(" ("));
    let Some(shown) = shown.filter(|_| !entry.is_empty()) else {
        return if name == check { usize::MAX } else { reads_as(name, check).into() };
    };
    let shown = Vec::from_iter(shown.trim_end_matches(')').split(", "));
    let values = entry.values().flat_map(|value| match value {
        Value::Object(fields) => fields.values().map(as_text).collect(),
        value => vec![as_text(value)],
    });
    let values = Vec::from_iter(values);
    let in_place = values.iter().zip(&shown).filter(|(value, shown)| value == *shown).count();
    1 + in_place + values.iter().filter(|value| shown.contains(&value.as_str())).count()
}

/// Whether `shown` can be what GitHub made of `written`, whose unknown expressions it filled in.
fn reads_as(written: &str, shown: &str) -> bool {
    let (written, shown) = (one_line(written), one_line(shown));
    match (written.split_once("${{"), shown.strip_suffix("...").or(shown.strip_suffix('…'))) {
        _ if written == shown => true,
        (Some((known, _)), _) => !matches!(known, "" | "Run ") && shown.starts_with(known),
        (None, Some(beginning)) => written.starts_with(beginning),
        (None, None) => false,
    }
}

fn read(files: Files, workflow: &Value, job: &Value, mut context: Value) -> NamedJob {
    let containers = containers::of_job(job, &mut context);
    let default =
        |key| [job, workflow].into_iter().find_map(|it| it["defaults"]["run"][key].as_str());

    let folder = default("working-directory").unwrap_or_default();
    let mut reader = Steps { files, script: Script::default(), folder, count: 0 };
    let listed = job["steps"].as_array().into_iter().flatten();
    let steps = listed.filter(|step| step.is_object()).map(|step| {
        reader.read(&json!([unconditional(step, &context)]), &context, 0);
        if !job["container"].is_null() {
            containers.move_to_loopback(&mut reader.script);
        }
        let what = step["run"].as_str().or(step["uses"].as_str()).unwrap_or_default();
        let by_default = format!("Run {}", what.trim().lines().next().unwrap_or_default());
        let names = step["name"].as_str().into_iter().chain([by_default.as_str()]);
        NamedStep {
            names: names.map(|name| interpolate(name, &context)).collect(),
            action: step["uses"].as_str().map(str::to_owned),
            blocks: std::mem::take(&mut reader.script.blocks),
            has_pipefail: step["shell"].as_str().or(default("shell")) == Some("bash"),
            is_usual: may_run(&step["if"], &context),
        }
    });
    let steps = Vec::from_iter(steps);

    let machine = interpolate(&job["runs-on"].to_string(), &context);
    let obstacles = [
        (has_any_word(&machine, "windows macos"), "CI runs it on another operating system"),
        (containers.has_unknown, "its job has a service that cannot start here"),
    ];
    let text = job.to_string();
    let uses = |part| steps.iter().flat_map(|it| &it.action).any(|action| action.contains(part));
    NamedJob {
        is_ours: uses("/atlasbot@"),
        is_summary: text.contains("toJSON(needs)")
            || text.contains("needs.") && text.contains(".result"),
        obstacle: obstacles.iter().find(|(holds, _)| *holds).map(|(_, why)| (*why).to_owned()),
        steps,
        versions: reader.script.versions,
        services: containers.services,
    }
}

/// The step without its condition, and with commands in place of an action that only runs a checker.
fn unconditional(step: &Value, context: &Value) -> Value {
    let (mut step, inputs) = (step.clone(), steps::known(&step["with"], context));
    step["if"] = Value::Null;
    let action = step["uses"].as_str().and_then(|it| it.split('@').next()).unwrap_or_default();
    if let Some(commands) = LANGUAGES.iter().find_map(|it| it.commands_of_action(action, &inputs)) {
        // A job's default folder does not reach into an action.
        (step["run"], step["working-directory"]) = (commands.into(), ".".into());
    }
    step
}
