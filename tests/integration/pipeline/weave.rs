//! A change split over several coders.

use serde_json::{Value, json};

use super::*;
use crate::support::{Agent, Ran};

pub const REQUEST: &str = "add the parts success: left works; right works";

pub fn shop() -> Project {
    Project::new(&[
        ("left.py", "RATE = 1\n"),
        ("right.py", "RATE = 1\n"),
        (
            "test_sum.py",
            "import left, right\n\ndef test_sum():\n    assert left.RATE + right.RATE < 4\n",
        ),
    ])
}

pub fn node(id: &str, criterion: usize, deps: &[&str]) -> Value {
    let scope = [format!("{id}.py"), format!("test_{id}.py")];
    json!({ "id": id, "intent": format!("add {id}"), "scope": scope, "criteria": [criterion], "deps": deps })
}

/// Shell that gives a module a function and a test for it.
pub fn part(id: &str, rate: u32) -> String {
    Agent::writing(&[
        (&format!("{id}.py"), &format!("RATE = {rate}\n\ndef works():\n    return True\n")),
        (
            &format!("test_{id}.py"),
            &format!("import {id}\n\ndef test_works():\n    assert {id}.works()\n"),
        ),
    ])
}

/// A planner that proposes `nodes`, and coders for `left`, for `right` and for the whole.
pub fn team(nodes: &[Value], [left, right, whole]: [&str; 3]) -> Agent {
    let coder = format!(
        "case $ATLASBOT_NODE in\nleft)\n{left}\n;;\nright)\n{right}\n;;\n*)\n{whole}\n;;\nesac"
    );
    Agent::default().answering("planner", &json!({ "nodes": nodes })).script("coder", &coder)
}

fn side_by_side() -> [Value; 2] {
    [node("left", 0, &[]), node("right", 1, &[])]
}

fn weave(project: &Project, agent: &Agent, request: &str, settings: &[(&str, &str)]) -> Ran {
    let mut command = project.command(&["weave", request, "--format", "json"]);
    Ran::of(command.env("ATLASBOT_AGENT__COMMAND", agent.command()).envs(settings.iter().copied()))
}

fn subjects(project: &Project, receipt: &Value) -> String {
    let range = format!("HEAD..{}", receipt["candidate"].as_str().unwrap());
    project.git(&["log", "--reverse", "--format=%s", &range])
}

#[test]
fn each_node_starts_from_its_dependencies_and_gets_one_commit() {
    let project = shop();
    let after_left = format!("if test -f test_left.py; then\n{}fi", part("right", 1));
    let nodes = [node("right", 1, &["left"]), node("left", 0, &[])];
    let seam =
        finding(json!({ "severity": "LOW", "path": "left.py", "line": 1, "title": "A seam" }));
    let agent =
        team(&nodes, [&part("left", 1), &after_left, "exit 1"]).reporting("integration", &[seam]);
    let receipt = weave(&project, &agent, REQUEST, &[]).exits(0).json();

    assert_eq!(subjects(&project, &receipt), "Add left\nAdd right");
    assert_eq!(each(&receipt["nodes"], "state"), ["verified", "verified"]);
    assert!(each(&receipt["findings"], "title").contains(&&json!("A seam")));
    std::fs::write(project.beside("receipt.json"), receipt.to_string()).unwrap();
    project.run(&["audit", "../receipt.json"]).exits(0);
}

#[test]
fn green_alone_and_red_combined_names_the_nodes_and_the_test() {
    let agent = team(&side_by_side(), [&part("left", 2), &part("right", 2), "echo Cannot see it."]);
    let receipt = weave(&shop(), &agent, REQUEST, &[]).exits(1).json();

    let findings = receipt["findings"].as_array().unwrap();
    let clash = findings.iter().find(|finding| finding["rule"] == "combined-tree").unwrap();
    assert_eq!(clash["severity"], "HIGH");
    for name in ["test_sum", "`left`", "`right`"] {
        assert!(clash["title"].as_str().unwrap().contains(name), "{clash}");
    }
}

#[test]
fn one_repair_may_mend_the_combination() {
    let project = shop();
    let agent = team(&side_by_side(), [&part("left", 2), &part("right", 2), &part("right", 1)]);
    let receipt = weave(&project, &agent, REQUEST, &[]).exits(0).json();
    assert_eq!(
        subjects(&project, &receipt),
        "Add left\nAdd right\nMake the combined parts work together"
    );
}

#[test]
fn a_refused_plan_becomes_one_atlas_run_and_the_receipt_says_why() {
    let project = shop();
    let whole = part("left", 1) + &part("right", 1);
    let tree = |receipt: &Value| {
        project.git(&["rev-parse", &format!("{}^{{tree}}", receipt["candidate"].as_str().unwrap())])
    };
    let cycle = team(&[node("left", 0, &["right"]), node("right", 1, &["left"])], ["", "", &whole]);
    let alone = project.run_with(&cycle, &["atlas", REQUEST, "--format", "json"]).exits(0).json();

    for (agent, why) in
        [(cycle.clone(), "cycle"), (cycle.script("planner", "echo Hmm."), "no JSON")]
    {
        let receipt = weave(&project, &agent, REQUEST, &[]).exits(0).json();
        assert!(receipt["assumptions"].to_string().contains(why), "{receipt}");
        assert_eq!((tree(&receipt), &receipt["nodes"]), (tree(&alone), &json!([])));
    }
}

#[test]
fn a_node_that_hangs_costs_its_attempts_and_nothing_else() {
    let project = Project::new(&[("README.md", "Shop\n")]);
    let nodes = ["left", "right"].map(|id| {
        json!({ "id": id, "intent": id, "scope": [format!("{id}.md")], "criteria": [0], "deps": [] })
    });
    let agent = team(&nodes, ["echo Left > left.md", "sleep 600", ""]);
    let lease = [("ATLASBOT_WEAVE__LEASE_SECONDS", "20")];
    let receipt =
        weave(&project, &agent, "document both sides", &lease).exits(1).says("lease").json();

    assert_eq!(each(&receipt["nodes"], "state"), ["verified", "blocked"]);
    assert_eq!(each(&receipt["nodes"], "attempts"), [1, 2]);
    assert_eq!(subjects(&project, &receipt), "Left");
}

#[test]
fn the_tasks_before_a_blocked_one_are_still_offered() {
    let project = shop();
    project.commit(&[(
        "docs/plan.md",
        "- [x] done\n- [ ] add left\n- [ ] add right\n- [ ] tidy up\n",
    )]);
    let coder = format!(
        "case $ATLASBOT_NODE in task-1)\n{}\n;; *) echo GIVE UP: no spec;; esac",
        part("left", 1)
    );
    let agent = Agent::default().script("coder", &coder).script("planner", "exit 1");
    let receipt = weave(&project, &agent, "tasks: docs/plan.md", &[]).exits(1).json();

    assert_eq!(each(&receipt["nodes"], "state"), ["verified", "blocked", "skipped"]);
    assert!(receipt["nodes"][1]["diagnosis"].as_str().unwrap().contains("no spec"));
    assert_eq!(subjects(&project, &receipt), "Add left");
    weave(&project, &agent, "tasks: nowhere.md", &[]).exits(2).says("nowhere.md");
}

#[test]
fn a_budget_that_cannot_fund_every_node_is_refused_up_front() {
    let agent = team(&side_by_side(), ["exit 1"; 3]);
    let ran = weave(&shop(), &agent, REQUEST, &[("ATLASBOT_LIMITS__TOKENS", "50000")]);
    assert_eq!(ran.exits(1).says("limits.tokens").json()["spend"]["calls"], 1);
}
