//! The checks that run no tests, and the sandbox, as the binary puts them to use.

#[cfg(target_os = "linux")]
mod sandbox;

use serde_json::Value;

use crate::support::Project;

/// A pull request that adds `files`, in a repository whose reviews run no tests.
fn adding(settings: &str, files: &[(&str, &str)]) -> Project {
    let settings = format!("[verify]\non_review = false\n{settings}");
    let project = Project::new(&[(".github/atlasbot.toml", &settings)]);
    project.commit(files);
    project
}

fn rules(findings: &Value, key: &str) -> Vec<String> {
    let findings = findings.as_array().unwrap().iter();
    findings.map(|finding| finding[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_credential_blocks_and_is_printed_in_no_format() {
    let secret = ["Zk3vQ9", "mT1xLp", "8RwB2n", "Yc5HdJ", "7aGs4E", "uV6oNi"].concat();
    let project = adding("", &[("deploy.py", &format!("TOKEN = 'ghp_{secret}'\n"))]);
    for format in ["text", "json", "sarif"] {
        let ran = project.run(&["review", "--base", "HEAD^", "--format", format]).exits(1);
        assert!(ran.stdout.contains("a GitHub token"), "{}", ran.stdout);
        assert!(!ran.stdout.contains(&secret) && !ran.stderr.contains(&secret));
    }
}

#[test]
fn built_in_rules_and_configured_tools_end_up_in_one_sarif_log() {
    let settings = "[sast]\ntools = 'ruff check --select F401 --output-format sarif'";
    let project =
        adding(settings, &[("app.py", "import os\n\n\ndef run(text):\n    return eval(text)\n")]);
    let log = project.run(&["review", "--base", "HEAD^", "--format", "sarif"]).exits(1).json();
    assert_eq!(rules(&log["runs"][0]["results"], "ruleId"), ["ruff/F401", "python-eval"]);
}

#[test]
fn a_tool_that_fails_withholds_the_verdict() {
    let project = adding("[sast]\ntools = 'no-such-analyser'", &[("app.py", "pass\n")]);
    let receipt = project.run(&["review", "--base", "HEAD^", "--format", "json"]).exits(1).json();
    assert!(rules(&receipt["findings"], "rule").is_empty());
    assert!(receipt["gaps"][0].as_str().unwrap().contains("no-such-analyser"));
}
