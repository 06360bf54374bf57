//! Checks that the repository's workflow has what the shipped one has gained since it was copied.

use anyhow::Result;
use serde_json::Value;

use super::health::Health;
use crate::{app::AppContext, git::Repo};

pub fn check(context: &AppContext) -> Result<Health> {
    let found = Repo::discover(&context.folder).ok().and_then(|repo| find(&repo));
    Ok(match found {
        None => Health::Skipped("none here uses atlasbot; `atlasbot init` writes one".to_owned()),
        Some((path, missing)) if missing.is_empty() => {
            Health::Good(format!("{path} can report a required check"))
        }
        Some((path, missing)) => {
            Health::Warning(format!("{path} works, but lacks {}", missing.join(", ")))
        }
    })
}

/// The committed workflow that uses the Action and lacks the least, with what it lacks.
fn find(repo: &Repo) -> Option<(String, Vec<&'static str>)> {
    let head = repo.resolve("HEAD").ok()?;
    let paths = repo.files_under(&head, ".github/workflows").ok()?;
    let ours = paths.into_iter().filter_map(|path| {
        let missing = lacking(&repo.read_text(&head, &path).ok()??)?;
        Some((path, missing))
    });
    ours.min_by_key(|(_, missing)| missing.len())
}

/// Returns `None` for a workflow that does not use the Action.
fn lacking(workflow: &str) -> Option<Vec<&'static str>> {
    let workflow: Value = serde_saphyr::from_str(workflow).ok()?;
    let is_ours = |step: &Value| step["uses"].as_str().is_some_and(|it| it.contains("/atlasbot@"));
    let has_our_step =
        |job: &&Value| job["steps"].as_array().is_some_and(|it| it.iter().any(is_ours));
    let job = workflow["jobs"].as_object()?.values().find(has_our_step)?;

    let permissions = job.get("permissions").unwrap_or(&workflow["permissions"]);
    let sets_statuses = permissions == "write-all" || permissions["statuses"] == "write";
    let reads_logs = permissions == "write-all"
        || permissions["actions"].as_str().is_some_and(|it| it != "none");
    let hears = |name: &str| match &workflow["on"] {
        Value::Array(events) => events.iter().any(|event| event == name),
        events => events == name || events.get(name).is_some(),
    };
    let needs = [
        (sets_statuses, "`statuses: write` (for the status that a branch rule can require)"),
        (reads_logs, "`actions: read` (for the logs that `fix ci` reads)"),
        (hears("merge_group"), "the `merge_group` event (for the check in a merge queue)"),
        (hears("workflow_run"), "the `workflow_run` event (to hear that CI has ended)"),
    ];
    Some(needs.into_iter().filter(|(is_met, _)| !is_met).map(|(_, need)| need).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_and_permissions_count_in_each_of_their_forms() {
        let missing = |top: &str, job: &str| {
            let steps = "steps: [{uses: acme/atlasbot@v1}]";
            lacking(&format!("{top}\njobs: {{run: {{{job} {steps}}}}}")).unwrap().len()
        };
        assert_eq!(missing("on: pull_request", ""), 4);
        assert_eq!(missing("on: [workflow_run, merge_group]\npermissions: write-all", ""), 0);
        assert_eq!(
            missing("on: {merge_group: }", "permissions: {statuses: write, actions: read},"),
            1
        );
        assert_eq!(missing("on: merge_group\npermissions: write-all", "permissions: {},"), 3);
        assert_eq!(lacking("on: push\njobs: {test: {steps: [{run: make}]}}"), None);
    }
}
