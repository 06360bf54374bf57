use super::*;
use crate::git::testing::Scratch;

const WORKFLOW: &str = r#"
on: pull_request
env: { RUSTFLAGS: -D warnings, HOME: /github/home }
jobs:
  lint:
    defaults: { run: { working-directory: api } }
    strategy: { matrix: { os: [ubuntu-latest, windows-latest], tool: [flake8, mypy] } }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: pip install ${{ matrix.tool }}
      - run: echo "STRICT=1" >> "$GITHUB_ENV"
      - run: ${{ matrix.tool }} shop
      - { name: Format, if: failure(), run: uvx black@25.1.0 --check . }
      - uses: astral-sh/ruff-action@v3
      - { name: Scan, uses: acme/scan@v1 }
      - { name: Title, run: "./check ${{ github.event.pull_request.title }}" }
      - run: tox -e style
  web:
    name: Web on ${{ matrix.node }}
    strategy: { matrix: { node: [22, 24] } }
    steps: [{ run: "npm ci\nnpm run style -- ${{ matrix.node }}" }]
  shared:
    uses: ./.github/workflows/shared.yml
    with: { folder: cmd }
  green:
    needs: [lint, web]
    steps: [{ run: "test '${{ needs.lint.result }}' = success" }]
  run:
    name: ${{ github.event.comment && 'other' || 'run' }}
    steps: [{ uses: acme/atlasbot@v1 }]
"#;

const SHARED: &str = r#"
on: { workflow_call: { inputs: { folder: { default: . } } } }
jobs: { fmt: { steps: [{ name: Format, run: 'test -z "$(gofmt -l ${{ inputs.folder }})"' }] } }
"#;

fn repository() -> (Scratch, Sha) {
    let scratch = Scratch::new();
    let commit = scratch.commit(&[
        (".github/workflows/ci.yml", WORKFLOW),
        (".github/workflows/shared.yml", SHARED),
        (".github/workflows/broken.yml", "jobs: [}"),
        (
            "api/tox.ini",
            "[testenv:style]\nskip_install = true\ndeps = isort\ncommands = isort --check .\n",
        ),
        ("package.json", r#"{"scripts": {"style": "eslint . && prettier --check ."}}"#),
    ]);
    (scratch, commit)
}

fn step(check: &str, name: &str) -> Option<CiStep> {
    let (scratch, commit) = repository();
    let (check, step) = (check.to_owned(), Some(name.to_owned()));
    let failure = CiFailure { check, step, is_job: true, ..CiFailure::default() };
    CiStep::find(&scratch.repo, [&commit; 2], &failure).unwrap()
}

fn installs(step: &CiStep) -> Vec<String> {
    let scripted = |project: &Project| match &project.installs {
        Installs::Scripted(installs) => installs.clone(),
        _ => Vec::new(),
    };
    step.recipe.projects.iter().flat_map(scripted).collect()
}

#[test]
fn an_unnamed_step_of_a_matrix_has_its_folder_its_variables_and_its_installs() {
    let found = step("lint (ubuntu-latest, flake8)", "Run flake8 shop").unwrap();
    assert_eq!((found.shown.as_str(), &found.obstacle), ("cd api && flake8 shop", &None));
    assert_eq!(installs(&found), ["cd api && pip install flake8"]);
    let variables = found.recipe.variables.iter().map(|(name, value)| format!("{name}={value}"));
    assert_eq!(Vec::from_iter(variables), ["RUSTFLAGS=-D warnings", "STRICT=1"]);

    assert!(step("lint (windows-latest, mypy)", "Run mypy shop").unwrap().obstacle.is_some());
    assert!(step("lint (ubuntu-latest, mypy)", "Run flake8 shop").is_none());
    assert!(step("other", "Format").is_none());
}

#[test]
fn what_a_step_downloads_becomes_set_up() {
    for (name, install, command) in [
        ("Format", "cd api && pip install black==25.1.0", "bash -e -c 'black --check .'"),
        ("Run astral-sh/ruff-action@v3", "pip install ruff", "true\nruff check ."),
        ("Run tox -e style", "cd api && pip install isort", "isort --check ."),
    ] {
        let found = step("lint (ubuntu-latest, mypy)", name).unwrap();
        let installs = installs(&found);
        assert_eq!(
            [&installs[0], installs.last().unwrap()],
            ["cd api && pip install mypy", install]
        );
        let last = found.recipe.commands.last().unwrap();
        assert!(
            last.contains(command) && !last.contains("install") && !last.contains("tox"),
            "{last}"
        );
    }
}

#[test]
fn a_formatter_is_found_behind_scripts_and_substitutions() {
    for (check, name, expected) in [
        ("Web on 24", "Run npm ci", "prettier --write ."),
        ("shared / fmt", "Format", "gofmt -w cmd"),
        ("lint (ubuntu-latest, mypy)", "Run tox -e style", "cd api && isort ."),
    ] {
        assert_eq!(step(check, name).unwrap().formatting_commands(), [expected]);
    }
}

#[test]
fn a_step_that_cannot_run_here_says_why() {
    for (name, why) in [("Scan", "`acme/scan@v1`"), ("Title", "only CI has")] {
        let found = step("lint (ubuntu-latest, mypy)", name).unwrap();
        assert!(found.recipe.commands.is_empty() && found.obstacle.unwrap().contains(why));
    }
}

#[test]
fn our_own_job_and_one_that_sums_up_others_are_known() {
    let (scratch, commit) = repository();
    let kinds = ["run", "green", "Web on 22", "jenkins"]
        .map(|check| job_kind(&scratch.repo, &commit, check, None).unwrap());
    assert_eq!(kinds, [JobKind::Ours, JobKind::Summary, JobKind::Other, JobKind::Other]);
}
