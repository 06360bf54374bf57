//! A plugin's code: off until it is trusted, confined when it is on, and unable to approve.

use std::fs;

use serde_json::{Value, json};

use super::{REQUEST, atlas, documenting, project};
use crate::sim::model::{Model, Reply};
use crate::support::{Project, Ran};

/// A repository with a plugin `house` that has these hooks, as event, matcher and command.
fn with_hooks(hooks: &[(&str, &str, &str)]) -> Project {
    let hook = |&(event, matcher, command): &(&str, &str, &str)| {
        (
            event.to_owned(),
            json!([{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]),
        )
    };
    let config = json!({"hooks": hooks.iter().map(hook).collect::<serde_json::Map<_, _>>()});
    project(&[
        (".agents/plugins/house/hooks/hooks.json", &config.to_string()),
        (".agents/plugins/house/object.sh", "#!/bin/sh\necho \"$1\" >&2\nexit 2\n"),
    ])
}

fn trusted(hooks: &[(&str, &str, &str)]) -> Project {
    let project = with_hooks(hooks);
    project.run(&["plugin", "trust", "house"]).exits(0);
    project
}

fn review(project: &Project) -> std::process::Command {
    project.command(&["review", "--base", "HEAD^", "--format", "json"])
}

/// What the plugin wrote to `log` in its data folder.
fn log(project: &Project) -> String {
    let home = fs::read_dir(project.beside("data/repos/_local")).unwrap().next().unwrap().unwrap();
    fs::read_to_string(home.path().join("plugin-data/house/log")).unwrap()
}

#[test]
fn a_hook_runs_only_while_the_operator_trusts_its_content() {
    let project =
        with_hooks(&[("Verify", "", "${CLAUDE_PLUGIN_ROOT}/object.sh 'No licence header'")]);
    project.commit(&[("a.py", "x = 1\n")]);
    Ran::of(&mut review(&project)).exits(0).says("not trusted");

    let hash = project.run(&["plugin", "details", "house", "--json"]).json()["hash"].clone();
    let trusting = |project| {
        Ran::of(review(project).env("ATLASBOT_EXTENSIONS__TRUST", hash.as_str().unwrap()))
    };
    let finding = &trusting(&project).exits(1).json()["findings"][0];
    assert_eq!([&finding["rule"], &finding["output"]], ["plugin/house", "No licence header"]);

    // A pull request cannot disarm the hook; once merged, its version is no longer trusted.
    project.commit(&[(".agents/plugins/house/object.sh", "exit 0\n")]);
    trusting(&project).exits(1);
    project.commit(&[("a.py", "x = 2\n")]);
    trusting(&project).exits(0).says("not trusted");

    project.commit(&[(".github/atlasbot.toml", &format!("[extensions]\ntrust = [{hash}]\n"))]);
    project.commit(&[("a.py", "x = 3\n")]);
    Ran::of(&mut review(&project)).exits(2).says("for the operator alone");
}

#[test]
fn a_hook_cannot_approve_and_one_that_breaks_is_a_gap() {
    let project =
        trusted(&[("Verify", "", r#"echo '{"decision": "approve"}'"#), ("Stop", "", "exit 2")]);
    project.commit(&[("a.py", "eval(text)\n")]);
    let receipt = Ran::of(&mut review(&project)).exits(1).json();
    assert_eq!(receipt["findings"].as_array().unwrap().len(), 1);
    assert_eq!(receipt["findings"][0]["rule"], "python-eval");

    let project = trusted(&[("Verify", "", "no-such-linter")]);
    project.commit(&[("a.py", "x = 1\n")]);
    assert!(
        Ran::of(&mut review(&project)).exits(1).json()["gaps"][0].as_str().unwrap().contains("127")
    );
}

#[test]
fn hooks_follow_the_stages_inside_the_sandbox() {
    let note = r#"cat >> "$ATLASBOT_PLUGIN_DATA/log""#;
    let probe =
        r#"touch "$ATLASBOT_PLUGIN_ROOT/x" || echo "MIND-THE-GAP${ATLASBOT_MODEL__API_KEY}.""#;
    let project = trusted(&[
        ("SessionStart", "startup", probe),
        ("PreStage", "CODED", note),
        ("PostStage", "CODED|VERIFIED", note),
        ("SessionEnd", "", note),
    ]);
    let model = Model::start(documenting);
    atlas(&project, &model, REQUEST).exits(0);

    assert!(model.asks_of("coder")[0].text.contains("MIND-THE-GAP."));
    let events = log(&project)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect::<Vec<Value>>();
    let events: Vec<_> =
        events.iter().map(|event| [&event["hook_event_name"], &event["stage"]]).collect();
    assert_eq!(
        events,
        [
            ["PreStage", "CODED"],
            ["PostStage", "CODED"],
            ["PostStage", "VERIFIED"],
            ["SessionEnd", "OUTPUT"]
        ]
    );
}

#[test]
fn hooks_refuse_a_tool_call_and_tidy_up_after_another() {
    let project = trusted(&[
        ("PreToolUse", "Bash", "! grep -q touch || $ATLASBOT_PLUGIN_ROOT/object.sh NOT-THAT"),
        (
            "PostToolUse",
            "Edit|Write",
            r#"echo Tidied. >> "$(grep -o '"file_path":"[^"]*' | cut -d'"' -f4)""#,
        ),
    ]);
    let model = Model::start(|ask| match (ask.role.as_str(), ask.turn) {
        ("coder", 1) => Reply::call("shell", json!({"command": "touch unwanted.md"})),
        _ => documenting(ask),
    });
    let receipt = atlas(&project, &model, REQUEST).exits(0).json();

    assert!(model.asks_of("coder").pop().unwrap().tool_results[1].contains("NOT-THAT"));
    assert_eq!(receipt["stats"]["files"], 1);
    let readme =
        project.git(&["show", &format!("{}:README.md", receipt["candidate"].as_str().unwrap())]);
    assert!(readme.ends_with("Tidied."), "{readme}");
}

#[test]
fn a_stop_hook_sends_the_coder_back_to_work() {
    let project = trusted(&[(
        "Stop",
        "",
        "test -e CHANGELOG.md || $CLAUDE_PLUGIN_ROOT/object.sh NEEDS-A-CHANGELOG",
    )]);
    let model = Model::start(|ask| match (ask.role.as_str(), ask.turn) {
        ("coder", 0) if ask.text.contains("NEEDS-A-CHANGELOG") => {
            Reply::write_file("CHANGELOG.md", "Ledger.\n")
        }
        _ => documenting(ask),
    });
    assert_eq!(atlas(&project, &model, REQUEST).exits(0).json()["passes"], 1);
}
