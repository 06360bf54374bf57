//! The command agent, in the real sandbox.

use std::fs;

use serde_json::json;

use super::{ATLAS, REVIEW, assert_gap, candidate_file, finding, project, run};
use crate::{
    sim::model::Model,
    support::{Agent, Ran},
};

const COMMAND: &str = "ATLASBOT_AGENT__COMMAND";

/// Reviews with `script` as the security critic.
fn review(script: &str, settings: &[(&str, &str)]) -> Ran {
    let project = project();
    let agent = Agent::default().script("security", script);
    Ran::of(project.command(REVIEW).env(COMMAND, agent.command()).envs(settings.iter().copied()))
}

/// A critic that prints `words` of shell as the body of a finding.
fn reporting(words: &str) -> String {
    let mut finding = finding();
    finding["body"] = json!("%s");
    format!(r#"printf '{}' "{words}""#, json!({ "findings": [finding] }))
}

fn body(ran: Ran) -> serde_json::Value {
    ran.exits(1).json()["findings"][0]["body"].take()
}

#[test]
fn a_script_named_by_absolute_path_runs_and_wins_over_a_model() {
    let (project, model) = (project(), Model::neutral());
    let script = project.beside("my agent.sh");
    let agent = Agent::default().script("security", &reporting("$ATLASBOT_ROLE in $(ls *.py)"));
    fs::write(&script, agent.command()).unwrap();
    let command = format!("sh '{}'", script.display());

    assert_eq!(
        body(run(&project, REVIEW, &model, &[(COMMAND, &command)])),
        "security in paging.py"
    );
    assert!(model.asks().is_empty());
}

#[test]
fn it_gets_the_listed_variables_and_no_others() {
    let settings = [
        ("ATLASBOT_AGENT__ENV", "REVIEWER_STYLE,REVIEWER_KEY"),
        ("REVIEWER_STYLE", "terse-but-friendly"),
        ("REVIEWER_KEY", "a-key-in-no-known-format"),
        ("UNLISTED", "present"),
    ];
    let ran = review(&reporting("$REVIEWER_STYLE $REVIEWER_KEY ${UNLISTED:-unset}"), &settings);
    assert_eq!(body(ran), "terse-but-friendly [redacted] unset");
}

#[test]
fn other_files_are_readable_only_by_a_setting() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("style"), "terse").unwrap();
    let folder = folder.path().to_str().unwrap();
    let script = reporting(&format!("$(cd {folder} && cat style || echo hidden)"));

    assert_eq!(body(review(&script, &[])), "hidden");
    assert_eq!(body(review(&script, &[("ATLASBOT_AGENT__READABLE", folder)])), "terse");
}

#[test]
fn it_can_reach_its_own_model() {
    let model = Model::neutral();
    let address = model.url().replace("http://", "").replace("/v1", "").replace(':', "/");
    let script = reporting(&format!("$(bash -c ': </dev/tcp/{address}' && echo connected)"));
    assert_eq!(body(review(&script, &[])), "connected");
}

#[test]
fn only_the_coder_can_write() {
    let project = project();
    let agent = Agent::default()
        .script("scout", "echo scout >> README.md; echo '{}'")
        .script("coder", "echo paging >> README.md");
    let ran = project.run_with(&agent, ATLAS);
    assert_eq!(candidate_file(&project, &ran, "README.md"), "# Shop\npaging");

    assert_eq!(body(review(&reporting("$(touch new || echo refused)"), &[])), "refused");
}

#[test]
fn the_repair_says_what_was_wrong() {
    let script = r#"case $packet in *"could not be used"*LGTM*) echo '{"findings": []}' ;; *) echo LGTM ;; esac"#;
    review(script, &[]).exits(0);
}

#[test]
fn a_failed_command_is_a_gap_whatever_it_printed() {
    let clean = r#"echo '{"findings": []}'"#;
    assert_gap(review(&format!("{clean}; echo Not signed in >&2; exit 3"), &[]), "Not signed in");
    assert_gap(review("no-such-reviewer", &[]), "agent.command");
    let impatient = [("ATLASBOT_AGENT__TIMEOUT_SECONDS", "1")];
    assert_gap(review(&format!("{clean}; sleep 600"), &impatient), "timed out");
}

#[test]
fn an_echo_of_the_packet_is_no_review() {
    let project = project();
    project.commit(&[("result.py", "EMPTY = {\"findings\": []}\n")]);
    assert_gap(Ran::of(project.command(REVIEW).env(COMMAND, "cat")), "no usable answer");
}
