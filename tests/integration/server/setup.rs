//! `init`, `init app` and `doctor`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use regex::Regex;
use serde_json::Value;

use super::process::Process;
use crate::sim::github::{GitHub, MANIFEST_CODE, WEBHOOK_SECRET};
use crate::sim::model::Model;
use crate::support::{Project, Ran};

const SETTINGS: &str = ".github/atlasbot.toml";
const WORKFLOW: &str = ".github/workflows/atlasbot.yml";
const PACKAGE: (&str, &str) = ("package.json", r#"{"scripts": {"test": "node --test"}}"#);
const GREEN: (&str, &str) = ("sum.test.js", "require('node:test')('adds', () => {});\n");
const RED: (&str, &str) = ("red.test.js", "require('node:test')('breaks', () => { throw 1; });\n");

/// What `doctor` said of one check.
#[track_caller]
fn line<'a>(ran: &'a Ran, check: &str) -> &'a str {
    ran.stdout.lines().find(|line| line[9..].starts_with(check)).unwrap_or_else(|| panic!("{ran}"))
}

#[test]
fn init_writes_what_it_discovers_and_overwrites_nothing() {
    let project = Project::new(&[PACKAGE, GREEN]);
    let read = |name| fs::read_to_string(project.path().join(name)).unwrap();

    project.run(&["init", "--action", "acme/atlasbot"]).exits(0).says("fail_closed");
    assert!(read(SETTINGS).contains("\ncommand = \"npm test"), "{}", read(SETTINGS));
    assert!(read(WORKFLOW).contains("uses: acme/atlasbot@"));
    project.commit(&[]);
    Ran::of(std::process::Command::new("actionlint").current_dir(project.path())).exits(0);
    let ran = project.run(&["doctor"]).exits(0);
    assert!(line(&ran, "tests").contains("1 passed") && line(&ran, "workflow").starts_with("ok"));

    project.commit(&[(SETTINGS, "# Ours.\n")]);
    project.run(&["init"]).exits(0).says("Kept");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn init_names_the_workflows_that_test_a_pull_request() {
    let project = Project::new(&[
        (".github/workflows/a.yml", "name: 'Lint, test: all'\non: [pull_request]\njobs: {}\n"),
        (".github/workflows/b.yml", "on: push\njobs: {}\n"),
        (".github/workflows/c.yml", "name: Release\non: release\njobs: {}\n"),
    ]);
    project.run(&["init"]).exits(0);
    let workflow = fs::read_to_string(project.path().join(WORKFLOW)).unwrap();
    let names = r#"workflows: ["Lint, test: all",".github/workflows/b.yml"]"#;
    assert!(workflow.contains(names), "{workflow}");
}

#[test]
fn init_says_what_it_could_not_discover() {
    let project = Project::new(&[("README.md", "# Shop\n")]);
    project.run(&["init", "--no-workflow"]).exits(0).says("no test command was found");
    assert!(!project.path().join(WORKFLOW).exists());
    project.run(&["init"]).exits(0).says("replace OWNER");
}

#[test]
fn init_names_the_repository_that_cargo_installed_it_from() {
    let clone = Project::new(&[]);
    clone.git(&["remote", "add", "origin", "git@github.com:cloned/atlasbot.git"]);
    let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let binary = root.path().join("bin/atlasbot");
    fs::create_dir(root.path().join("bin")).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_atlasbot"), &binary).unwrap();

    for (source, action) in [
        (format!("path+file://{}", clone.path().display()), "uses: cloned/atlasbot@v"),
        ("git+https://github.com/acme/bot#0a1b2c".to_owned(), "uses: acme/bot@v"),
    ] {
        let version = env!("CARGO_PKG_VERSION");
        let record = format!("[v1]\n\"atlasbot {version} ({source})\" = [\"atlasbot\"]\n");
        fs::write(root.path().join(".crates.toml"), record).unwrap();
        let project = Project::new(&[]);
        let mut init = std::process::Command::new(&binary);
        init.arg("init").env_clear().env("HOME", project.beside("home"));
        Ran::of(init.current_dir(project.path())).exits(0);
        assert!(fs::read_to_string(project.path().join(WORKFLOW)).unwrap().contains(action));
    }
}

#[test]
fn init_app_creates_an_app_that_the_server_can_act_as() {
    let (github, project) = (GitHub::enterprise(), Project::new(&[PACKAGE, GREEN]));
    let folder = project.beside("data/config/atlasbot");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("config.toml"), "# Ours.\n[server]\nworkers = 3\n").unwrap();
    let arguments = ["init", "app", "--url", "https://bot.example.com", "--org", "acme"];
    let mut init = Process::start(
        project.command(&arguments).env("ATLASBOT_GITHUB__API_URL", github.api_url()),
    );

    let find = |pattern: &str, text: &str| {
        Regex::new(pattern).unwrap().captures(text).unwrap()[1].to_owned()
    };
    let state = find("/([0-9a-f]{32}) ", &init.log());
    assert_eq!(init.get("/", &[]).status, 404);
    let page = init.get(&format!("/{state}"), &[]).text;
    let registration =
        format!("{}/organizations/acme/settings/apps/new?state={state}", github.web_url());
    assert_eq!(find(r#"action="([^"]*)""#, &page), registration);
    let manifest: Value =
        serde_json::from_str(&find(r#"value="([^"]*)""#, &page).replace("&quot;", "\"")).unwrap();
    assert_eq!(manifest["hook_attributes"]["url"], "https://bot.example.com/webhook");
    assert_eq!(manifest["redirect_url"], init.url("/created"));
    assert_eq!(manifest["public"], false);

    assert_eq!(init.get(&format!("/created?code={MANIFEST_CODE}&state=guessed"), &[]).status, 403);
    assert_eq!(init.get(&format!("/created?code={MANIFEST_CODE}&state={state}"), &[]).status, 200);
    assert_eq!(init.exit_code(), Some(0));
    assert!(!init.log().contains(WEBHOOK_SECRET) && init.log().contains("/installations/new"));
    for name in ["config.toml", "app.pem"] {
        assert_eq!(fs::metadata(folder.join(name)).unwrap().permissions().mode() & 0o777, 0o600);
    }
    assert!(fs::read_to_string(folder.join("config.toml")).unwrap().starts_with("# Ours."));

    let permissions = manifest["default_permissions"].as_object().unwrap().iter();
    let permissions: Vec<_> =
        permissions.map(|(name, level)| (name.as_str(), level.as_str().unwrap())).collect();
    github.set_app_permissions(&permissions);
    assert!(line(&project.run(&["doctor"]).exits(0), "GitHub App").starts_with("ok"));
    project.run(&arguments).exits(2).says("exists already");
}

#[test]
fn doctor_passes_a_sound_installation() {
    let known = (SETTINGS, "[verify]\nknown_failures = [\"red.test.js::breaks\"]\n");
    let (github, model, project) =
        (GitHub::start(), Model::neutral(), Project::new(&[PACKAGE, GREEN, RED, known]));
    let ran =
        Ran::of(project.command(&["doctor"]).envs(github.app_env()).envs(model.env())).exits(0);
    assert_eq!(ran.stdout.lines().filter(|line| line.starts_with("ok")).count(), 6, "{ran}");
}

#[test]
fn doctor_names_the_new_permissions_that_an_older_set_up_works_without() {
    let workflow = "on: pull_request\njobs: {run: {steps: [{uses: acme/atlasbot@v0.1.0}]}}\n";
    let (github, project) =
        (GitHub::start(), Project::new(&[PACKAGE, GREEN, (WORKFLOW, workflow)]));
    let warns = |check, words: [&str; 2]| {
        let ran = Ran::of(project.command(&["doctor"]).envs(github.app_env())).exits(0);
        let line = line(&ran, check);
        assert!(line.starts_with("warning") && words.iter().all(|it| line.contains(it)), "{ran}");
    };
    warns("workflow", ["`statuses: write`", "`merge_group`"]);

    github.leave_unaccepted("merge_queues");
    warns("GitHub App", ["installation acme", "`merge_queues: read`"]);

    let released = ["checks", "contents", "issues", "pull_requests"].map(|name| (name, "write"));
    github.set_app_permissions(&released);
    warns("GitHub App", ["Permissions & events", "`merge_queues: read`"]);
}

#[test]
fn doctor_goes_on_after_a_failure_and_gives_the_fix_for_each() {
    let (github, project) = (GitHub::start(), Project::new(&[PACKAGE, GREEN, RED]));
    github.set_app_permissions(&[
        ("metadata", "read"),
        ("contents", "read"),
        ("pull_requests", "write"),
    ]);
    let mut doctor = project.command(&["doctor"]);
    doctor.envs(github.app_env()).env("ATLASBOT_MODEL__PROVIDER", "anthropic");
    let no_server = format!("postgres://bot@localhost/bot?host={}", project.path().display());
    let ran = Ran::of(doctor.env("ATLASBOT_DATABASE_URL", no_server)).exits(1);

    for (check, fix) in [
        ("database", "ATLASBOT_DATABASE_URL"),
        ("model", "ANTHROPIC_API_KEY"),
        ("GitHub App", "`contents: write`"),
        ("tests", "verify.known_failures"),
    ] {
        assert!(
            line(&ran, check).starts_with("FAILED") && line(&ran, check).contains(fix),
            "{ran}"
        );
    }

    for (settings, fix) in [
        ("[verify]\ncomand = \"true\"\n", "command"),
        ("[verify]\ncommand = \"no-such-runner\"\n", "verify.setup"),
        ("[verify]\ncommand = \"true\"\n", "verify.report"),
        ("[verify]\ncommand = \"true\"\nsetup = \"false\"\n", "code 1 and printed no error;"),
    ] {
        project.commit(&[(SETTINGS, settings)]);
        let ran = project.run(&["doctor"]).exits(1);
        assert!(line(&ran, "tests").contains(fix), "{ran}");
    }
}

#[test]
fn doctor_quotes_a_failing_command_without_our_secrets() {
    let settings = "[verify]\ncommand = \"cat notes.txt; exit 3\"\n";
    let project = Project::new(&[(SETTINGS, settings), ("notes.txt", "left: plain-old-words\n")]);
    let mut doctor = project.command(&["doctor"]);
    let ran = Ran::of(doctor.env("ATLASBOT_GITHUB__WEBHOOK_SECRET", "plain-old-words")).exits(1);
    assert!(line(&ran, "tests").contains("left: [redacted]"), "{ran}");
    assert!(!ran.to_string().contains("plain-old-words"), "{ran}");
}
