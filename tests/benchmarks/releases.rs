//! How much longer a review of a real release takes than the project's own tests, with no model.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;

use crate::{
    binary,
    meter::measure,
    repeated,
    sim::github::{Event, GitHub, Job, Pull},
    table::{Table, median, seconds},
};

/// One release, as a pull request against the one before it.
struct Release {
    registry: &'static str,
    name: &'static str,
    versions: [&'static str; 2],
    /// What a developer types, which is also what atlasbot discovers.
    install: &'static str,
    test: &'static str,
    /// A file of the release, and one of its changed lines: as released, reworded, and broken.
    file: &'static str,
    line: [&'static str; 3],
}

const RELEASES: [Release; 3] = [
    Release {
        registry: "pypi",
        name: "marshmallow",
        versions: ["3.21.3", "3.22.0"],
        install: "uv venv -q .venv && uv pip install -q --no-cache -p .venv -e '.[tests]'",
        test: ".venv/bin/pytest",
        file: "src/marshmallow/schema.py",
        line: ["if many is None else many", "if None is many else many", "if many else False"],
    },
    Release {
        registry: "npm",
        name: "fastq",
        versions: ["1.17.1", "1.18.0"],
        install: "npm install --cache \"$PWD/../npm\" --no-package-lock --no-audit --no-fund",
        test: "npm run test",
        file: "queue.js",
        line: ["=== 'function') previous", "!== 'undefined') previous", "=== 'string') previous"],
    },
    Release {
        registry: "crates",
        name: "shlex",
        versions: ["1.2.1", "1.3.0"],
        install: "cargo fetch",
        test: "cargo test",
        file: "src/bytes.rs",
        line: ["if in_bytes.is_empty() {", "if in_bytes.len() == 0 {", "if in_bytes.len() < 2 {"],
    },
];

/// Seconds of wall time.
struct Times {
    install: f64,
    suite: f64,
    first: f64,
    again: f64,
    push: f64,
    failure: f64,
}

pub fn table() -> Table {
    let only = env::var("BENCH_ONLY").unwrap_or_default();
    let releases = Vec::from_iter(RELEASES.iter().filter(|it| it.name.contains(&only)));
    let names = releases.iter().map(|it| format!("{} {}", it.name, it.versions.join(" to ")));
    let heads = Vec::from_iter(["A real release".to_owned()].into_iter().chain(names));
    let mut table = Table::new(&Vec::from_iter(heads.iter().map(String::as_str)));
    let times = Vec::from_iter(releases.iter().map(|release| repeated(|| release.time())));

    let mut row =
        |label, figure: fn(&Times) -> f64, show: fn(f64) -> String, limit: Option<f64>| {
            let figures = Vec::from_iter(times.iter().map(|runs| median(runs.iter().map(figure))));
            let cells = Vec::from_iter(figures.iter().copied().map(show));
            match limit {
                Some(limit) => {
                    table.judge(label, &cells, &show(limit), figures.iter().all(|it| *it <= limit))
                }
                None => table.show(label, &cells),
            }
        };
    let ratio = |figure| format!("{figure:.1}");
    row("Installing", |it| it.install, seconds, None);
    row("One run of the suite", |it| it.suite, seconds, None);
    row("A first review", |it| it.first, seconds, None);
    row("That over install and one run", |it| it.first / (it.install + it.suite), ratio, Some(2.5));
    row("A review of the same commit again", |it| it.again, seconds, None);
    row("A review after a one-line push", |it| it.push, seconds, None);
    row("That over one run", |it| it.push / it.suite, ratio, Some(2.0));
    row("Until a confirmed failure shows", |it| it.failure, seconds, Some(10.0));
    table
}

impl Release {
    fn time(&self) -> Times {
        let [old, new] = self.versions.map(|version| self.source(version));
        let folder = TempDir::new().unwrap();
        let (own, data) = (folder.path().join("own"), folder.path().join("data"));
        copy(&new, &own);
        let [install, suite] = [self.install, self.test].map(|script| {
            measure(Command::new("sh").args(["-c", script]).current_dir(&own)).0.wall
        });

        let github = GitHub::start();
        let repo = github.repo("acme/release", &[("README", "")]);
        for (branch, source) in [("main", &old), ("release", &new)] {
            repo.work_on(branch, |work| {
                work.git(&["rm", "-r", "--quiet", "."]);
                copy(source, work.path());
                work.git(&["add", "--all", "--force"]);
            });
        }
        let (pull, token) = (repo.pull("writer", "release", &[]), repo.workflow_token());
        let review = |event: Event| {
            let job = event.job(&token);
            let wall = measure(&mut action(&job, &data)).0.wall;
            let receipt = fs::read(&job.outputs()["receipt"]).unwrap();
            (wall, serde_json::from_slice::<Value>(&receipt).unwrap())
        };
        let green = |event| {
            let (wall, receipt) = review(event);
            assert_eq!(receipt["status"], "VERIFIED", "{}", pull.check().summary);
            assert!(receipt["evidence"]["hold"]["mutants"][0].is_object(), "there is no mutant");
            wall
        };
        let text = fs::read_to_string(new.join(self.file)).unwrap();
        let push = |line| pull.push(&[(self.file, &text.replacen(self.line[0], line, 1))]);
        Times {
            install,
            suite,
            first: green(pull.opened()),
            again: green(pull.comment("writer", "/atlasbot review")),
            push: green(push(self.line[1])),
            failure: {
                let event = push(self.line[2]);
                until_failure_shows(&pull, || _ = review(event))
            },
        }
    }

    fn source(&self, version: &str) -> PathBuf {
        let mut fetch =
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/benchmarks/releases.sh"));
        let fetched = fetch.args([self.registry, self.name, version]).stderr(Stdio::inherit());
        let fetched = fetched.output().unwrap();
        assert!(fetched.status.success(), "{} {version} could not be fetched", self.name);
        String::from_utf8(fetched.stdout).unwrap().trim_end().into()
    }
}

/// The Action, with a data folder that lasts as a server's does. It keeps this machine's way to the
/// registries, and gets no key for a model.
fn action(job: &Job, data: &Path) -> Command {
    let mut command = Command::new(binary());
    for (name, _) in env::vars() {
        if name.ends_with("_API_KEY") || name.starts_with("ATLASBOT_") {
            command.env_remove(name);
        }
    }
    command.arg("action").envs(job.env());
    command.env("ATLASBOT_DATA_DIR", data).env("XDG_CONFIG_HOME", data.join("config"));
    command
}

/// The seconds from the start of `review` until its check says that a test fails.
fn until_failure_shows(pull: &Pull, review: impl FnOnce() + Send) -> f64 {
    let began = Instant::now();
    let is_shown = || pull.checks().iter().any(|check| check.summary.contains(" fail"));
    thread::scope(|scope| {
        let review = scope.spawn(review);
        while !is_shown() && !review.is_finished() {
            thread::sleep(Duration::from_millis(20));
        }
        assert!(is_shown(), "no failure was shown");
        began.elapsed().as_secs_f64()
    })
}

fn copy(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-R").arg(from.join(".")).arg(to).status().unwrap().success());
}
