//! The measured work. Each is a pull request that goes through the Action, on a fresh runner.

use std::{env, fs, path::PathBuf, process::Command};

use serde_json::Value;

use crate::{
    meter::{Cost, measure},
    sim::{github::GitHub, model::Model},
};

type Files = Vec<(String, String)>;

const NO_TESTS: &str = "[verify]\non_review = false\n";

pub fn binary() -> PathBuf {
    let named = env::var_os("BENCH_BINARY")
        .map(|path| fs::canonicalize(path).expect("BENCH_BINARY exists"));
    named.unwrap_or_else(|| env!("CARGO_BIN_EXE_atlasbot").into())
}

/// The standard pull request: 200 Python files of 100 lines, with 20 lines rewritten in 10.
pub fn ten_files() -> Cost {
    let (cost, receipt) = review(NO_TESTS, modules(200, 0), modules(10, 20));
    assert_eq!([&receipt["stats"]["files"], &receipt["stats"]["added"]], [10, 200]);
    cost
}

/// One changed file, and a command that reports 50,000 passing tests at base and at head.
pub fn many_results() -> Cost {
    let settings = "[verify]\ncommand = 'awk -f report.awk > junit.xml'\nreport = 'junit.xml'\n";
    let mut base = modules(1, 0);
    base.push(("report.awk".to_owned(), include_str!("report.awk").to_owned()));
    let (cost, receipt) = review(settings, base, modules(1, 20));
    assert!(receipt["evidence"].to_string().contains("case_49999"), "the results were not read");
    cost
}

/// 3,000 files with 2 lines rewritten in each, all of which the critics read.
pub fn many_files() -> Cost {
    let (cost, receipt) = review(NO_TESTS, modules(3000, 0), modules(3000, 2));
    assert_eq!(receipt["stats"]["files"], 3000);
    cost
}

/// Reviews `change` with a model that answers at once. Anything but VERIFIED would mean work left out.
fn review(settings: &str, mut base: Files, change: Files) -> (Cost, Value) {
    base.push((".github/atlasbot.toml".to_owned(), settings.to_owned()));
    let (github, model) = (GitHub::start(), Model::neutral());
    let repo = github.repo("acme/shop", &borrowed(&base));
    let job =
        repo.pull("writer", "change", &borrowed(&change)).opened().job(&repo.workflow_token());

    let mut action = Command::new(binary());
    action.arg("action").env_clear().env("PATH", env::var_os("PATH").unwrap());
    let (cost, _) = measure(action.envs(job.env()).envs(model.env()));

    let receipt: Value =
        serde_json::from_slice(&fs::read(&job.outputs()["receipt"]).unwrap()).unwrap();
    assert_eq!(receipt["status"], "VERIFIED", "{} {}", receipt["gaps"], receipt["findings"]);
    assert!(model.asks().len() >= 3, "the critics were not asked");
    (cost, receipt)
}

/// `count` modules of 100 lines, in each of which `rewritten` lines in the middle differ.
fn modules(count: usize, rewritten: usize) -> Files {
    let module = |number: usize| {
        let line = |line: usize| {
            let factor = if (42..42 + rewritten).contains(&line) { 3 } else { 2 };
            match line % 25 {
                0 => format!("def step_{number}_{}(total):\n", line / 25 + factor * 10),
                24 => format!("    return total + {factor}\n"),
                _ => format!("    total = total * {factor} + {}\n", number + line),
            }
        };
        (format!("shop/part_{}/module_{number}.py", number / 50), (0..100).map(line).collect())
    };
    (0..count).map(module).collect()
}

fn borrowed(files: &Files) -> Vec<(&str, &str)> {
    files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect()
}
