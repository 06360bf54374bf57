//! Reviewers that run code at base and at head.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use super::*;
use crate::{
    sim::model::{Ask, KEY, Model, Reply},
    support::{Agent, Ran},
};

const FIRST_PAGE: &str = "python3 -c 'from paging import page; print(\"got\", page([7], 1))'";

fn command(script: &str) -> Value {
    json!({ "command": script })
}

fn with_file(script: &str, path: &str, content: &str) -> Value {
    json!({ "command": script, "files": [{ "path": path, "content": content }] })
}

/// A model whose correctness critic makes `calls`, one in each reply.
fn trying(calls: Vec<Value>) -> Model {
    Model::start(move |ask| match calls.get(ask.turn).filter(|_| ask.role == "correctness") {
        Some(call) => Reply::call("run_both", call.clone()),
        None => Reply::neutral(ask),
    })
}

fn review(project: &Project, model: &Model, settings: &[(&str, &str)]) -> Ran {
    Ran::of(project.command(&REVIEW).envs(model.env()).envs(settings.iter().copied()))
}

fn results(model: &Model, role: &str) -> Vec<String> {
    model.asks_of(role).pop().unwrap().tool_results
}

/// Asserts that the report has `before` in the base's output and `after` in the head's.
#[track_caller]
fn assert_sides(report: &str, before: &str, after: &str) {
    let (base, head) = report.split_once("output at head").unwrap_or_else(|| panic!("{report}"));
    assert!(base.contains(before) && head.contains(after), "{report}");
}

#[test]
fn a_critic_runs_both_sides_in_each_language() {
    let package = ("package.json", r#"{"type": "module", "scripts": {"test": "node --test"}}"#);
    let node_test = "import test from 'node:test';\ntest('loads', () => {});\n";
    let go_test = "package shop\n\nimport \"testing\"\n\nfunc TestLoads(t *testing.T) {}\n";
    let go_main =
        "package main\n\nimport \"shop\"\n\nfunc main() { println(\"fee\", shop.Fee()) }\n";
    let crate_manifest = "[package]\nname = 'shop'\nedition = '2021'\n[lib]\ndoctest = false\n";
    let languages = [
        (
            [("conftest.py", ""), ("test_shop.py", "def test_loads():\n    import shop\n")],
            ("shop.py", "def fee():\n    return 41\n"),
            with_file("python3 try.py", "try.py", "import shop\nprint('fee', shop.fee())"),
        ),
        (
            [package, ("shop.test.js", node_test)],
            ("shop.js", "export const fee = () => 41;\n"),
            with_file(
                "node try.js",
                "try.js",
                "import { fee } from './shop.js'; console.log('fee', fee())",
            ),
        ),
        (
            [package, ("shop.test.ts", node_test)],
            ("shop.ts", "export const fee = (): number => 41;\n"),
            with_file(
                "node try.ts",
                "try.ts",
                "import { fee } from './shop.ts'; console.log('fee', fee())",
            ),
        ),
        (
            [("Cargo.toml", crate_manifest), ("tests/loads.rs", "#[test]\nfn loads() {}\n")],
            ("src/lib.rs", "pub fn fee() -> u8 { 41 }\n"),
            with_file(
                "cargo run --example fee",
                "examples/fee.rs",
                r#"fn main() { println!("fee {}", shop::fee()) }"#,
            ),
        ),
        (
            [("go.mod", "module shop\n\ngo 1.20\n"), ("shop_test.go", go_test)],
            ("shop.go", "package shop\n\nfunc Fee() int { return 41 }\n"),
            with_file("go run ./try", "try/main.go", go_main),
        ),
    ];
    for ([manifest, test], (path, source), call) in languages {
        let project = Project::new(&[manifest, test, (path, source)]);
        project.commit(&[(path, &source.replace("41", "42"))]);
        let model = trying(vec![call]);
        review(&project, &model, &[]).exits(0);
        assert_sides(&results(&model, "correctness")[0], "fee 41", "fee 42");
    }
}

#[test]
fn a_command_has_the_projects_set_up_variables_and_services_and_no_key_or_network() {
    let settings = "[verify]\ncommand = 'python3 -m pytest'\nmutation_seconds = 0\n\
                    setup = 'echo prepared > made'\nservices = ['redis']\nenv = { SHOP = 'open' }\n";
    let project = project(FIXED);
    project.commit(&[(".github/atlasbot.toml", settings)]);
    project.commit(&[("paging.py", BUGGY)]);
    let look = command("echo $SHOP $(cat made) $(redis-cli incr calls); env");
    let own_address = Model::neutral();
    let address = own_address.url().replace("http://", "").replace("/v1", "").replace(':', "/");
    let connect = command(&format!("bash -c ': </dev/tcp/{address}' || echo offline"));
    let model = trying(vec![look.clone(), look, connect]);
    review(&project, &model, &[]).exits(0);

    let [first, second, connected] = &results(&model, "correctness")[..] else { panic!() };
    for report in [first, second] {
        assert_sides(report, "open prepared 1", "open prepared 1");
        assert!(!report.contains(KEY) && !report.contains("ATLASBOT_MODEL"), "{report}");
    }
    assert_sides(connected, "offline", "offline");
}

#[test]
fn a_bad_command_costs_only_its_own_call() {
    let project = project(FIXED);
    let outside = project.beside("outside");
    fs::create_dir(&outside).unwrap();
    symlink(&outside, project.path().join("link")).unwrap();
    project.commit(&[]);
    project.commit(&[("paging.py", BUGGY)]);
    let bad = [
        (command("sleep 600"), "head: the command timed out"),
        (command("yes"), "bytes left out"),
        (command("rm -rf ./* && chmod 0 . && exit 3"), "base: the command exited with code 3"),
        (with_file("touch left", "paging.py", "broken("), "head: the command exited with code 0"),
        (with_file("true", "../escaped", ""), "outside the repository"),
        (with_file("true", "link/escaped", ""), "outside the repository"),
        (
            with_file("true", outside.join("escaped").to_str().unwrap(), ""),
            "outside the repository",
        ),
        (with_file("true", ".git", ""), "git's own data"),
        (with_file("true", "tests", ""), "not a regular file"),
        (json!({ "command": "true", "files": [{ "path": "a" }] }), "missing field `content`"),
        (command(" "), "the command is empty"),
    ];
    let honest = command(&format!("test ! -e left && {FIRST_PAGE}"));
    let calls = bad.iter().map(|(call, _)| call.clone()).chain([honest]);
    let model = trying(calls.collect());
    let limits =
        [("ATLASBOT_AGENT__RUN_BOTH_SECONDS", "16"), ("ATLASBOT_SANDBOX__OUTPUT_MIB", "2")];
    let receipt = review(&project, &model, &limits).exits(0).json();

    let mut reports = results(&model, "correctness");
    assert_sides(&reports.pop().unwrap(), "got [7]", "got []");
    for (report, (_, expected)) in reports.iter().zip(bad) {
        assert!(report.contains(expected) && report.len() < 16_000, "{expected}: {report:.2000}");
        assert!(report.starts_with("<<<") && report.ends_with(">>>\n"), "{report:.2000}");
    }
    assert_eq!(fs::read_dir(outside).unwrap().count(), 0);
    let unaided = project.run(&REVIEW).exits(0).json();
    assert_eq!(receipt["evidence"]["hold"], unaided["evidence"]["hold"]);
}

#[test]
fn a_spent_budget_ends_the_commands_and_not_the_review() {
    let model = trying(vec![command("echo ran"); 5]);
    review(&buggy_change(), &model, &[("ATLASBOT_AGENT__RUN_BOTH_CALLS", "1")]).exits(0);
    let reports = results(&model, "correctness");
    assert_sides(&reports[0], "ran", "ran");
    assert!(reports[1..].iter().all(|report| report.contains("used up")), "{reports:?}");
}

#[test]
fn the_verifier_and_the_critics_of_behaviour_may_run_code() {
    let model = Model::start(|ask| match (ask.role.as_str(), ask.turn) {
        (_, 0) => Reply::call("run_both", command(FIRST_PAGE)),
        ("correctness", _) => Reply::findings(json!([finding(json!({}))])),
        _ => Reply::neutral(ask),
    });
    review(&buggy_change(), &model, &[]).exits(1);

    for role in ["correctness", "security", "verifier"] {
        assert_sides(&results(&model, role)[0], "got [7]", "got []");
    }
    assert!(results(&model, "code-quality")[0].contains("no such tool"));
    let prefix = |role| {
        let Ask { body, text, .. } = model.asks_of(role).remove(0);
        (body["tools"].clone(), text.split("# Your role: ").next().unwrap().to_owned())
    };
    assert_eq!(prefix("code-quality"), prefix("correctness"));
}

#[test]
fn where_tests_are_off_so_is_the_tool() {
    for setting in
        [("ATLASBOT_VERIFY__ON_REVIEW", "false"), ("ATLASBOT_AGENT__RUN_BOTH_CALLS", "0")]
    {
        let model = trying(vec![command("true")]);
        review(&buggy_change(), &model, &[setting]).exits(0);
        assert!(!model.asks_of("correctness")[0].body.to_string().contains("run_both"));
        assert!(results(&model, "correctness")[0].contains("no such tool"));
    }
}

#[test]
fn a_command_that_fails_under_a_recipe_that_is_given_up_runs_under_the_next() {
    let workflow = "on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    \
                    env: { RECIPE: broken }\n    steps:\n      - run: python3 -m pytest\n";
    let conftest =
        "import os, time\nif 'RECIPE' in os.environ:\n    time.sleep(2)\n    raise OSError\n";
    let project = project(FIXED);
    project.commit(&[(".github/workflows/ci.yml", workflow), ("conftest.py", conftest)]);
    project.commit(&[("paging.py", BUGGY)]);
    let model = trying(vec![command(&format!("test -z \"$RECIPE\" && {FIRST_PAGE}"))]);
    review(&project, &model, &[]).exits(0);
    assert_sides(&results(&model, "correctness")[0], "got [7]", "got []");
}

#[test]
fn an_outside_agent_runs_both_sides_without_its_key() {
    let script = format!(
        r#"run_both | grep -q 'the command is empty' || exit 8
        test_results >/dev/null
        seen=$(run_both {}; test_results; grep -h 'start =' "$ATLASBOT_BASE/paging.py")
        case $packet in *"run_both 'COMMAND'"*) ;; *) exit 9 ;; esac
        python3 -c 'import json, sys; print(json.dumps({{"findings": [{{"severity": "LOW",
            "path": "paging.py", "line": 2, "title": "Seen", "body": sys.argv[1]}}]}}))' \
            "$(echo "$seen" | grep -v '<<<')""#,
        shlex::try_quote(&format!("echo key: ${{REVIEWER_KEY:-none}}; {FIRST_PAGE}")).unwrap()
    );
    let project = buggy_change();
    for mode in ["bubblewrap", "landlock"] {
        let mut review = project.command(&REVIEW);
        review
            .env("ATLASBOT_AGENT__COMMAND", Agent::default().script("security", &script).command());
        review.env("ATLASBOT_AGENT__ENV", "REVIEWER_KEY").env("REVIEWER_KEY", "a-key-of-the-agent");
        let receipt = Ran::of(review.env("ATLASBOT_SANDBOX__MODE", mode)).exits(0).json();

        let findings = receipt["findings"].as_array().unwrap();
        let seen =
            findings.iter().find(|it| it["title"] == "Seen").unwrap()["body"].as_str().unwrap();
        assert_sides(seen, "key: none\ngot [7]", "key: none\ngot []");
        assert!(seen.contains("Tests: 1 passes") && seen.contains("(number - 1)"), "{seen}");
    }
}
