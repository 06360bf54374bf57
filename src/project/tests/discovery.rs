//! Which projects a change reaches, and what the settings leave to be discovered.

use super::CRATE;
use crate::{
    domain::{diff::Diff, recipe::ServiceKind},
    floor::testing::{Files, TestRepo},
};

const NODE_TEST: &str = "require('node:test')('runs', () => {});";

#[test]
fn the_usual_layouts_need_no_settings() {
    let script = r#"{"scripts": {"test": "jest"}}"#;
    let cases: [(Files, &[&str]); 14] = [
        (&[("test_a.py", "")], &["pytest"]),
        (&[("tests.py", "")], &["pytest -o 'python_files=test.py tests.py test_*.py *_test.py'"]),
        (&[("api/pyproject.toml", ""), ("api/tests/test_a.py", "")], &["cd api && pytest"]),
        (&[("manage.py", ""), ("shop/tests.py", "")], &["python3 manage.py test"]),
        (&[("a.test.js", NODE_TEST)], &["node --test"]),
        (&[("package.json", script), ("yarn.lock", "")], &["yarn test"]),
        (&[("package.json", "{}"), ("my web/package.json", script)], &["cd 'my web' && npm test"]),
        (&[("package.json", r#"{"devDependencies": {"vitest": "3"}}"#)], &["vitest run"]),
        (
            &[("package.json", r#"{"workspaces": ["a"]}"#), ("a/package.json", script)],
            &["npm test --workspaces --if-present"],
        ),
        (
            &[("Cargo.toml", "[workspace]\nmembers = ['a']"), ("a/Cargo.toml", CRATE)],
            &["cargo test --workspace"],
        ),
        (
            &[("go.mod", ""), ("a.go", ""), ("tool/go.mod", ""), ("tool/a.go", "")],
            &["go test ./...", "cd tool && go test ./..."],
        ),
        (
            &[("Cargo.toml", CRATE), ("test_a.py", ""), ("examples/a/package.json", script)],
            &["pytest", "cargo test"],
        ),
        (&[("Makefile", "all:\n\ttrue\ntest: all\n\t./check")], &["make test"]),
        (&[("a.py", ""), ("package.json", "not JSON")], &[]),
    ];
    for (files, commands) in cases {
        assert_eq!(TestRepo::new(files).recipe(&Diff::default()).commands, commands, "{files:?}");
    }
}

#[test]
fn a_change_inside_one_project_spares_those_of_other_languages() {
    let repo =
        TestRepo::new(&[("api/setup.py", ""), ("api/test_a.py", ""), ("cli/Cargo.toml", CRATE)]);
    let commands = |files| {
        let head = repo.scratch.commit(files);
        repo.recipe(&repo.scratch.repo.diff(&repo.trunk, &head).unwrap()).commands
    };
    assert_eq!(commands(&[("api/a.py", "")]), ["cd api && pytest"]);
    assert_eq!(commands(&[("schema.json", "")]), ["cd api && pytest", "cd cli && cargo test"]);
}

#[test]
fn a_change_to_one_package_reaches_those_that_depend_on_it() {
    let package = |name, needs| format!("[project]\nname = '{name}'\ndependencies = [{needs}]");
    let repo = TestRepo::new(&[
        ("pyproject.toml", "[tool.ruff]"),
        ("libs/core/pyproject.toml", &package("shop-core", "")),
        ("libs/core/tests/test_a.py", ""),
        ("libs/web/pyproject.toml", &package("shop-web", "'Shop_Core>=1'")),
        ("libs/web/tests/test_a.py", ""),
        ("libs/cli/pyproject.toml", &package("shop-cli", "")),
        ("libs/cli/tests/test_a.py", ""),
    ]);
    let head = repo.scratch.commit(&[("libs/core/a.py", ""), ("CHANGELOG.md", "")]);
    let recipe = repo.recipe(&repo.scratch.repo.diff(&repo.trunk, &head).unwrap());
    assert_eq!(recipe.commands, ["cd libs/core && pytest", "cd libs/web && pytest"]);
    assert!(
        repo.settings().contains("cd libs/web && pip install -e ../core -e ."),
        "{}",
        repo.settings()
    );
}

#[test]
fn each_setting_is_final_and_leaves_the_others_to_be_discovered() {
    let workflow =
        "jobs: { test: { env: { A: ci, B: ci }, services: { db: { image: redis } }, steps: [
        { run: pip install six }, { run: ./generate }, { run: pytest -q } ] } }";
    let mut repo = TestRepo::new(&[
        (".github/workflows/ci.yml", workflow),
        ("test_a.py", ""),
        ("api/a.py", ""),
    ]);
    repo.policy.verify.env = [("B".to_owned(), "given".to_owned())].into();
    repo.policy.verify.command = vec!["pytest -x".to_owned()];
    let expected = "[verify]\nsetup = [\"pip install six\", \"./generate\"]\ncommand = \"pytest -x\"\n\
                    services = [\"redis\"]\n\n[verify.env]\nA = \"ci\"\nB = \"given\"\n";
    assert_eq!(repo.settings(), expected);

    repo.policy.verify.setup = vec!["pip install idna && ./other".to_owned()];
    repo.policy.verify.services = Some(vec![ServiceKind::Postgres]);
    repo.policy.verify.directory = Some("./api/".to_owned());
    let expected = "[verify]\nsetup = [\"cd api && pip install idna\", \"cd api && ./other\"]\n\
                    command = \"cd api && pytest -x\"\nservices = [\"postgres\"]\n";
    assert!(repo.settings().starts_with(expected), "{}", repo.settings());
}

#[test]
fn a_given_folder_is_where_the_discovered_command_runs() {
    let mut repo =
        TestRepo::new(&[("setup.cfg", ""), ("api/test_a.py", ""), ("cli/Cargo.toml", CRATE)]);
    repo.policy.verify.directory = Some("api".to_owned());
    assert_eq!(repo.recipe(&Diff::default()).commands, ["cd api && pytest"]);
}

#[test]
fn the_settings_are_named_as_a_source_even_if_they_give_no_command() {
    let mut repo = TestRepo::new(&[("setup.cfg", ""), ("test_a.py", "")]);
    assert_eq!(repo.recipe(&Diff::default()).source(), "the project's manifests");
    repo.policy.verify.env.insert("REGION".to_owned(), "eu".to_owned());
    assert_eq!(repo.recipe(&Diff::default()).source(), "the project's manifests and the settings");
}

#[test]
fn a_recipe_knows_whether_its_command_was_given() {
    let repo = TestRepo::new(&[("setup.cfg", ""), ("test_a.py", "")]);
    assert!(!repo.recipe(&Diff::default()).is_given);
    assert!(repo.testing_with("pytest -q").recipe(&Diff::default()).is_given);
}

#[test]
fn the_targets_of_make_and_just_come_to_their_commands() {
    let makefile = "RUN := python3 -m\n.PHONY: test\ninstall:\n\t@pip install six\n\
                    lint:\n\truff .\ntest: install lint ## Tests\n\t$(RUN) pytest $(ARGS) -q\n";
    let justfile = "run := \"python3 -m\"\n\ninstall:\n  pip install six\n\n\
                    test *args=\"-q\": install\n  {{ run }} pytest {{args}}\n";
    for file in [("Makefile", makefile), ("justfile", justfile)] {
        let repo = TestRepo::new(&[file, ("test_a.py", "")]);
        assert_eq!(
            repo.settings(),
            "[verify]\nsetup = \"pip install six\"\ncommand = \"python3 -m pytest -q\"\n"
        );
    }
    let opaque =
        TestRepo::new(&[("Makefile", "test:\n\t$(shell cat runner)\n"), ("test_a.py", "")]);
    assert_eq!(opaque.recipe(&Diff::default()).commands, ["make test"]);
}
