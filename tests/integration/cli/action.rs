//! `atlasbot action` as a step: inputs, outputs, annotations and exit codes.

use std::fs;

use tempfile::TempDir;

use super::*;
use crate::{
    sim::{
        github::{GitHub, Job, Repo},
        model::Model,
    },
    support::atlasbot,
};

fn shop() -> Repo {
    GitHub::start().repo("acme/shop", &BASE)
}

/// Runs the step in an empty folder, which it must leave empty.
fn step(job: &Job, variables: &[(&str, &str)]) -> Ran {
    let workspace = TempDir::new().unwrap();
    let mut action = atlasbot(workspace.path());
    action.arg("action").env_remove("ATLASBOT_DATA_DIR").current_dir(workspace.path());
    let ran = Ran::of(action.envs(job.env()).envs(variables.iter().copied()));
    assert_eq!(fs::read_dir(workspace.path()).unwrap().count(), 0);
    ran
}

fn variable(variables: Vec<(&str, String)>, name: &str) -> String {
    variables.into_iter().find(|(each, _)| *each == name).unwrap().1
}

#[test]
fn the_check_carries_the_verdict_and_the_outputs_repeat_it() {
    let repo = shop();
    let (pull, token) =
        (repo.pull("writer", "slip", &[("calc.py", BROKEN_SUM)]), repo.workflow_token());
    let job = pull.opened().job(&token);
    let ran =
        step(&job, &[("INPUT_COMMAND", ""), ("INPUT_API_KEY", ""), ("ATLASBOT_LOG", "trace")])
            .exits(0);

    let outputs = job.outputs();
    assert_eq!(
        [&outputs["status"], &outputs["blocking"], &outputs["proposal"]],
        ["UNVERIFIED", "1", ""]
    );
    assert!(outputs["receipt"].starts_with(&variable(job.env(), "RUNNER_TEMP")));
    let stored = fs::read_to_string(&outputs["receipt"]).unwrap();
    assert!(stored.contains("test_add") && job.summary().contains("UNVERIFIED"));
    assert!(!format!("{ran}{stored}{}", job.summary()).contains(&token));
}

#[test]
fn fail_closed_fails_the_step_even_when_the_job_is_run_again() {
    let repo = shop();
    let opened = repo.pull("writer", "slip", &[("calc.py", BROKEN_SUM)]).opened();
    for attempt in ["1", "2"] {
        let variables = [("ATLASBOT_FAIL_CLOSED", "true"), ("GITHUB_RUN_ATTEMPT", attempt)];
        step(&opened.job(&repo.workflow_token()), &variables).exits(1);
    }
}

#[test]
fn the_key_and_the_token_arrive_under_either_spelling() {
    for (key_input, token_input) in
        [("INPUT_API-KEY", "INPUT_GITHUB-TOKEN"), ("INPUT_API_KEY", "INPUT_GITHUB_TOKEN")]
    {
        let (repo, model) = (shop(), Model::neutral());
        let job = repo.pull("writer", "double", &[("calc.py", WITH_DOUBLE)]).opened().job("stale");
        let key = variable(model.env(), "ATLASBOT_MODEL__API_KEY");
        let (url, token) =
            (variable(model.env(), "ATLASBOT_MODEL__BASE_URL"), repo.workflow_token());
        let inputs = [
            (key_input, &*key),
            (token_input, &token),
            ("INPUT_BASE_URL", &url),
            ("INPUT_MODEL", "chosen"),
        ];
        let ran = step(&job, &inputs).exits(0);
        assert_eq!(job.outputs()["status"], "VERIFIED", "{ran}");
        assert_eq!(model.asks()[0].model(), "chosen");
    }
}

#[test]
fn inputs_start_atlas_and_it_stops_at_the_gate() {
    let repo = shop();
    let pull = repo.pull("writer", "notes", &[("README.md", "Hello.\n")]);
    let before = repo.branch("notes");
    let job = repo.event("workflow_dispatch", "writer", json!({})).job(&repo.workflow_token());
    let agent = honest_coder().command();
    let inputs = [
        ("INPUT_COMMAND", "atlas"),
        ("INPUT_REQUEST", "add doubling"),
        ("INPUT_PULL-REQUEST", "#1"),
        ("ATLASBOT_AGENT__COMMAND", &agent),
    ];
    step(&job, &inputs).exits(0);

    let outputs = job.outputs();
    assert_eq!((&*outputs["status"], outputs["proposal"].len()), ("VERIFIED", 12));
    let approval = format!("approve {}", outputs["proposal"]);
    assert!(pull.bot_comments().iter().any(|comment| comment.body.contains(&approval)));
    assert_eq!(repo.branch("notes"), before);
}

#[test]
fn a_forks_run_annotates_fails_and_obeys_nothing_that_its_tests_print() {
    let repo = shop();
    let source = "def add(a, b):\n    raise ValueError('\\n::add-mask::x\\n ##[error]y\\r::stop-commands::z')\n";
    let job = repo
        .fork_pull("outsider", "slip", &[("calc.py", source)])
        .opened()
        .job(&repo.read_only_token());
    let ran = step(&job, &[]).exits(1).says("add-mask");

    let log = format!("{}{}", ran.stdout, ran.stderr);
    let commands =
        Vec::from_iter(log.split(['\n', '\r']).filter(|line| line.trim_start().starts_with("::")));
    assert!(
        matches!(commands[..], [only] if only.starts_with("::error ") && only.contains("test_add")),
        "{ran}"
    );
    assert!(!log.contains("##[") && job.summary().contains("UNVERIFIED"), "{ran}");
}

#[test]
fn the_runner_names_the_repository_where_the_payload_does_not() {
    let repo = shop();
    let pull = repo.pull("writer", "notes", &[("README.md", "Hello.\n")]);
    let mut opened = pull.opened();
    opened.payload.as_object_mut().unwrap().remove("repository");
    let job = opened.job(&repo.workflow_token());

    step(&job, &[("GITHUB_REPOSITORY", "")]).exits(1).says("repository");
    step(&job, &[]).exits(0);
    assert_eq!(pull.check().conclusion.as_deref(), Some("success"));
}

#[test]
fn an_event_of_no_use_succeeds_with_empty_outputs() {
    let repo = shop();
    let job = repo.event("push", "writer", json!({})).job(&repo.workflow_token());
    step(&job, &[]).exits(0);
    assert_eq!(job.outputs()["status"], "");
}

#[test]
fn a_wrong_workflow_fails_with_the_cause() {
    let repo = shop();
    let job = repo.event("workflow_dispatch", "writer", json!({})).job(&repo.workflow_token());
    for (variables, cause) in [
        (&[("INPUT_COMMAND", "deploy")][..], "`review`, `atlas`, `weave` or `sweep`"),
        (&[("INPUT_COMMAND", "atlas")], "`request`"),
        (&[("INPUT_COMMAND", "review")], "`pull-request`"),
        (&[("INPUT_PULL_REQUEST", "latest")], "number"),
        (&[("INPUT_PULL_REQUEST", "1"), ("GITHUB_TOKEN", "")], "github-token"),
        (&[("GITHUB_EVENT_NAME", "")], "GitHub Actions job"),
        (&[("ATLASBOT_VERIFY__COMAND", "make")], "ATLASBOT_VERIFY__COMMAND"),
    ] {
        let ran = step(&job, variables).exits(1);
        assert!(ran.stderr.lines().count() == 1 && ran.stderr.contains(cause), "{ran}");
        assert!(ran.stdout.starts_with("::error "), "{ran}");
    }
}
