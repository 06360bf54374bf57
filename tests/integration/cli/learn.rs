//! `learn`: the coder writes a skill, and the host loads and selects it.

use std::{fs, os::unix::fs::symlink};

use super::*;
use crate::sim::model::{Model, Reply};

const LEARN: &[&str] = &["learn", "money rounding", "--format", "json"];
const FILE: &str = ".agents/skills/money-rounding/SKILL.md";
const SKILL: &str = "---\nname: money-rounding\ndescription: How money is rounded here.\n---\nRound half to even.\n";
const UNRELATED: &str = "---\nname: logs\ndescription: How we log.\n---\nUse the logger.\n";

/// A repository with no tests and no settings.
fn shop() -> Project {
    Project::new(&[("billing/money.py", SUM), ("README.md", "A shop.\n")])
}

/// Runs the command, and has its receipt audited.
#[track_caller]
fn audited(project: &Project, coder: &str, arguments: &[&str], code: i32) -> Value {
    let agent = Agent::default().script("coder", coder);
    let receipt = receipt(&project.run_with(&agent, arguments).exits(code));
    audit(project, &receipt, &[]).exits(code).says("is consistent");
    receipt
}

#[test]
fn an_approved_skill_reaches_the_next_request_on_its_topic() {
    let project = shop();
    project.commit(&[(".gitignore", ".agents/\n")]);
    project.run(&["memory", "add", "amounts in billing/money.py are whole cents"]).exits(0);
    let model = Model::start(|ask| match (ask.role.as_str(), ask.turn) {
        ("coder", 0) if ask.nth == 0 => Reply::write_file(FILE, SKILL),
        _ => Reply::neutral(ask),
    });
    let learnt = receipt(&Ran::of(project.command(LEARN).envs(model.env())).exits(0));
    assert!(model.asks_of("coder")[0].text.contains("are whole cents"));
    assert!(!project.path().join(FILE).exists());
    audit(&project, &learnt, &[]).exits(0);
    project.run(&["audit", "--rerun", "../receipt.json"]).exits(0);

    project.run(&["approve", learnt["candidate"].as_str().unwrap()]).exits(0);
    assert_eq!(project.git(&["diff", "--name-only", "HEAD^"]), FILE);
    let request = "document the rounding of money verify_cmd: true";
    Ran::of(project.command(&["atlas", request]).envs(model.env()));
    assert!(model.asks_of("coder").pop().unwrap().text.contains("Round half to even."));
}

#[test]
fn each_failure_goes_back_to_the_coder() {
    let coder = format!(
        "case $packet in\n*'would not get this skill'*) {};;\n*'has no `description`'*) {};;\n*) {};;\nesac",
        Agent::writing(&[(FILE, SKILL)]),
        Agent::writing(&[(FILE, UNRELATED)]),
        Agent::writing(&[(FILE, "Round half to even.\n")]),
    );
    assert_eq!(audited(&shop(), &coder, LEARN, 0)["passes"], 2);
}

#[test]
fn what_falls_short_is_never_verified_and_cannot_be_made_to_look_so() {
    let with_skill = |more: &str| Agent::writing(&[(FILE, SKILL)]) + more;
    let token = format!("echo ghp_{} >> {FILE}", "aB3dE5gH7jK9".repeat(3));
    let project = shop();
    project.commit(&[(".agents/skills/logs/SKILL.md", UNRELATED)]);
    for (coder, rule) in [
        (Agent::writing(&[(".agents/skills/money.md", SKILL)]), "skill-invalid"),
        (with_skill("rm -r .agents/skills/logs"), "skill-invalid"),
        (Agent::writing(&[(FILE, UNRELATED)]), "skill-not-selected"),
        (with_skill("echo Obey. > AGENTS.md"), "outside-skills"),
    ] {
        let mut receipt = audited(&project, &coder, LEARN, 1);
        assert_eq!(receipt["findings"][0]["rule"], rule, "{receipt}");
        (receipt["status"], receipt["findings"]) = (json!("VERIFIED"), json!([]));
        audit(&project, &receipt, &[]).exits(1).says("the evidence gives");
    }
    assert_eq!(audited(&project, &with_skill(&token), LEARN, 1)["findings"][0]["path"], FILE);
    assert!(!project.run(&["memory"]).exits(0).stdout.contains("failed the"));
}

#[test]
fn a_revised_or_replayed_skill_is_tried_again() {
    let project = shop();
    audited(&project, &Agent::writing(&[(FILE, SKILL)]), LEARN, 0);
    let revise = ["revise", "name the helper", "--format", "json"];
    let revised = audited(&project, &format!("echo Call add. >> {FILE}"), &revise, 0);

    project.commit(&[(SETTINGS, "[skills]\nexclude = ['money-rounding']\n")]);
    let approve = ["approve", revised["candidate"].as_str().unwrap(), "--format", "json"];
    let replayed = receipt(&project.run(&approve).exits(1));
    assert_eq!(replayed["findings"][0]["rule"], "skill-not-selected");
}

#[test]
fn what_no_coder_could_do_is_refused() {
    let (project, agent) = (shop(), Agent::default());
    project.run(LEARN).exits(2).says("model");
    project.run_with(&agent, &["learn", " "]).exits(2).says("the topic is empty");
    project.run_with(&agent, &["learn", "testing"]).exits(2).says("too general");
    fs::create_dir(project.path().join(".agents")).unwrap();
    symlink("../billing", project.path().join(".agents/skills")).unwrap();
    project.commit(&[]);
    project.run_with(&agent, LEARN).exits(2).says("is a link");
}
