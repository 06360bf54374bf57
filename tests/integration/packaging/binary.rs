//! Where the action gets its binary: from an input, a release, or a cached build.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::{ACTION_REPOSITORY, TAG, action_checkout, asset_name, release};
use crate::sim::github::GitHub;
use crate::support::{Ran, write_files};

const RELEASED: &str = "#!/bin/sh\necho released\n";
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// A runner that has downloaded the action.
struct Runner {
    github: GitHub,
    action: TempDir,
    disk: TempDir,
}

impl Runner {
    fn new() -> Self {
        Self { github: GitHub::start(), action: action_checkout(), disk: TempDir::new().unwrap() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.disk.path().join(name)
    }

    /// One of the action's scripts, as a new step.
    fn step(&self, script: &str) -> Command {
        std::fs::write(self.path("output"), "").unwrap();
        let mut bash = Command::new("bash");
        bash.arg(self.action.path().join(".github/action").join(script))
            .current_dir(self.disk.path())
            .env("no_proxy", "*")
            .env("ACTION_REPOSITORY", ACTION_REPOSITORY)
            .env("GITHUB_ACTION_PATH", self.action.path())
            .env("GITHUB_OUTPUT", self.path("output"))
            .env("GITHUB_SERVER_URL", self.github.web_url())
            .env("GITHUB_WORKSPACE", self.disk.path())
            .env("RUNNER_TEMP", self.disk.path())
            .env("RUNNER_TOOL_CACHE", self.path("tools"))
            .env("CARGO_BUILD_BUILD_DIR", self.path("build"));
        bash
    }

    fn find(&self, action_ref: &str) -> Ran {
        Ran::of(self.step("find.sh").env("ACTION_REF", action_ref))
    }

    fn outputs(&self) -> BTreeMap<String, String> {
        let text = std::fs::read_to_string(self.path("output")).unwrap();
        let pairs = text.lines().map(|line| line.split_once('=').unwrap());
        pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    fn run_what_was_found(&self) -> Ran {
        assert!(!self.outputs().contains_key("cache-key"), "it has yet to be built");
        Ran::of(&mut Command::new(&self.outputs()["binary"])).exits(0)
    }
}

#[test]
fn the_release_at_the_actions_own_ref_is_used() {
    let runner = Runner::new();
    release(&runner.github, RELEASED);

    runner.find(TAG).exits(0);
    runner.run_what_was_found().says("released");
}

#[test]
fn a_download_that_fails_its_checksum_stops_the_job() {
    let runner = Runner::new();
    release(&runner.github, RELEASED);
    runner.github.release(ACTION_REPOSITORY, TAG, &[(&asset_name(), "#!/bin/sh\necho damaged\n")]);

    runner.find(TAG).exits(1).says("does not match its checksum");
    assert!(runner.outputs().is_empty());
}

#[test]
fn a_binary_without_a_checksum_is_not_used() {
    let runner = Runner::new();
    runner.github.release(ACTION_REPOSITORY, TAG, &[(&asset_name(), RELEASED)]);

    runner.find(TAG).exits(0).says("built from source");
}

#[test]
fn a_pinned_commit_gets_a_release_only_of_the_same_source() {
    let runner = Runner::new();
    release(&runner.github, RELEASED);
    let fingerprint =
        Ran::of(runner.step("fingerprint.sh").arg(runner.action.path())).exits(0).stdout;
    runner.github.release(ACTION_REPOSITORY, TAG, &[("source.sha256", &fingerprint)]);

    runner.find(COMMIT).exits(0);
    runner.run_what_was_found().says("released");

    write_files(runner.action.path(), &[("skills/README.md", "A later prompt.")]);
    runner.find(COMMIT).exits(0).says("built from source");
}

#[test]
fn without_a_release_the_source_is_built_once() {
    let runner = Runner::new();
    write_files(
        runner.disk.path(),
        &[(".cargo/config.toml", "a pull request's, and not even TOML")],
    );

    runner.find("main").exits(0);
    assert!(runner.outputs().contains_key("cache-key"));
    let binary = runner.outputs()["binary"].clone();
    Ran::of(runner.step("build.sh").env("BINARY", &binary)).exits(0);
    assert_eq!(runner.outputs()["built"], "true");

    Ran::of(runner.step("build.sh").env("BINARY", &binary)).exits(0);
    assert!(runner.outputs().is_empty(), "a restored build was built again");
    runner.find("main").exits(0);
    runner.run_what_was_found().says("built from source");
}

#[test]
fn a_given_binary_is_used_without_asking_github() {
    let runner = Runner::new();
    let find = |binary: &str| {
        Ran::of(runner.step("find.sh").env("ACTION_REF", TAG).env("INPUT_BINARY", binary))
    };

    find("no/such/file").exits(1).says("not the path of an executable");
    find(env!("CARGO_BIN_EXE_atlasbot")).exits(0);
    assert!(runner.outputs()["binary"].ends_with("/atlasbot"));
    assert!(runner.github.calls().is_empty());
}
