//! A real repository, sandbox and set-up, for the tests of projects and runners.

use tokio_util::sync::CancellationToken;

use super::runners::CommandRunner;
use crate::languages::listing::Listing;
use crate::{
    domain::{
        diff::Diff,
        evidence::{FailedSetup, Selection},
        id::Sha,
        policy::{Policy, Verify},
        request::Request,
        suite::{Anomaly, Fate, Runner, SuiteRun},
    },
    git::{Worktree, testing::Scratch},
    languages::runners::{Suite, command_for},
    project::{Candidates, Commits, Environment, Environments, Folders, Recipe, discover},
    sandbox::{Sandbox, Settings, TimeLimit},
};

pub type Files<'a> = &'a [(&'a str, &'a str)];

/// A repository whose first commit is the target branch's tip.
pub struct TestRepo {
    pub scratch: Scratch,
    pub trunk: Sha,
    pub policy: Policy,
    pub sandbox: Sandbox,
    time_limit: TimeLimit,
    cancel: CancellationToken,
}

/// A checkout that has been set up.
pub struct Tree<'a> {
    repo: &'a TestRepo,
    pub worktree: Worktree,
    pub environment: Environment,
    pub recipe: Recipe,
    _environments: Environments,
}

impl TestRepo {
    pub fn new(files: Files) -> Self {
        Self::with_settings(files, &Settings::default())
    }

    pub fn with_settings(files: Files, settings: &Settings) -> Self {
        let scratch = Scratch::new();
        Self {
            trunk: scratch.commit(files),
            policy: Policy::default(),
            sandbox: Sandbox::probe(settings, &[]).unwrap(),
            time_limit: TimeLimit::default(),
            cancel: CancellationToken::new(),
            scratch,
        }
    }

    pub fn testing_with(mut self, command: &str) -> Self {
        self.policy.verify.command = vec![command.to_owned()];
        self
    }

    /// The recipe that is tried first.
    pub fn recipe(&self, diff: &Diff) -> Recipe {
        self.candidates(diff).first()
    }

    /// That recipe, as a settings file.
    pub fn settings(&self) -> String {
        self.recipe(&Diff::default())
            .settings(&Listing::new(&self.scratch.repo, &self.trunk).unwrap())
    }

    /// A repository whose workflow has one job, which runs each of `steps`.
    pub fn with_steps(steps: &[&str], files: Files) -> Self {
        let steps = Vec::from_iter(steps.iter().map(|step| serde_json::json!({ "run": step })));
        let workflow =
            serde_json::json!({ "on": "push", "jobs": { "test": { "steps": steps } } }).to_string();
        Self::new(&[files, &[(".github/workflows/ci.yml", &workflow)]].concat())
    }

    pub fn candidates(&self, diff: &Diff) -> Candidates {
        let request = Request::describing("change");
        discover(&self.scratch.repo, [&self.trunk; 2], diff, &self.policy, &request).unwrap()
    }

    pub fn base(&self) -> Tree<'_> {
        self.prepare(&self.trunk, &self.trunk).unwrap()
    }

    /// Commits `files` on the latest commit, as a change to the first.
    pub fn change(&self, files: Files) -> Tree<'_> {
        self.prepare(&self.scratch.commit(files), &self.trunk).unwrap()
    }

    /// Equips `commit` in a run of its own.
    pub fn prepare(&self, commit: &Sha, base: &Sha) -> Result<Tree<'_>, FailedSetup> {
        let folders =
            Folders { cache: self.scratch.beside("cache"), scratch: self.scratch.beside("a run") };
        let (repo, trunk) = (self.scratch.repo.clone(), self.trunk.clone());
        let environments = Environments::new(
            self.sandbox.clone(),
            repo,
            trunk,
            folders,
            self.cancel.clone(),
            std::sync::Arc::new(|_| {}),
        );
        let (worktree, recipe) = (self.scratch.checkout(commit), self.recipe(&Diff::default()));
        let environment =
            environments.prepare(&worktree, &recipe, Commits { commit, base }).unwrap()?;
        Ok(Tree { repo: self, worktree, environment, recipe, _environments: environments })
    }
}

impl Tree<'_> {
    pub fn command_runner(&self) -> CommandRunner<'_> {
        CommandRunner {
            sandbox: &self.repo.sandbox,
            worktree: &self.worktree,
            environment: &self.environment,
            selection: None,
            probing: None,
            watch: None,
            reports: &self.repo.policy.verify.report,
            time_limit: &self.repo.time_limit,
            cancel: &self.repo.cancel,
        }
    }

    /// Runs the recipe's commands up to the first that starts a test runner, or else the last.
    pub fn test(&self) -> SuiteRun {
        let (last, earlier) = self.recipe.commands.split_last().unwrap();
        let mut runs = earlier.iter().map(|command| self.run(command));
        runs.find(|run| !run.runners.is_empty()).unwrap_or_else(|| self.run(last))
    }

    pub fn run(&self, command: &str) -> SuiteRun {
        self.command_runner().run(command).unwrap()
    }
}

/// Asserts the set-up and the commands of the recipe that is tried first.
#[track_caller]
pub fn assert_recipe(repo: &TestRepo, setup: &[&str], commands: &[&str]) {
    let settings: serde_json::Value = toml::from_str(&repo.settings()).unwrap();
    let verify: Verify = serde_json::from_value(settings["verify"].clone()).unwrap();
    assert_eq!(verify.setup, setup);
    assert_eq!(verify.command, commands);
}

/// Asserts every result of a run, each written as `Outcome id`.
#[track_caller]
pub fn assert_results(run: &SuiteRun, expected: &[&str]) {
    let results: Vec<_> =
        run.tests.iter().map(|test| format!("{:?} {}", test.outcome, test.id)).collect();
    assert_eq!(results, expected, "{run:#?}");
}

/// Asserts that tests ran, that none failed, and that nothing was amiss.
#[track_caller]
pub fn assert_green(run: &SuiteRun) {
    assert!(
        run.ending.succeeded() && !run.tests.is_empty() && run.anomalies.is_empty(),
        "{run:#?}"
    );
}

/// Asserts where the failed test `id` is defined, and part of its message.
#[track_caller]
pub fn assert_failure(run: &SuiteRun, id: &str, place: (&str, u32), message: &str) {
    let test = run.get(&id.into()).unwrap_or_else(|| panic!("no {id} in {run:#?}"));
    assert_eq!((test.file.as_deref(), test.line), (Some(place.0), Some(place.1)), "{test:#?}");
    assert!(test.message.as_ref().is_some_and(|text| text.contains(message)), "{test:#?}");
}

#[track_caller]
pub fn assert_load_error(run: &SuiteRun, file: &str, message: &str) {
    let mut in_file = run.load_errors.iter().filter(|error| error.file.as_deref() == Some(file));
    assert!(in_file.any(|error| error.message.contains(message)), "{run:#?}");
    assert_eq!(run.failures().count(), 0, "{run:#?}");
}

#[track_caller]
pub fn assert_unfinished(run: &SuiteRun, runner: Runner) {
    assert!(run.anomalies.contains(&Anomaly::Unfinished { runner }), "{run:#?}");
}

/// Plants in `tree`, and asserts the fate and that the files are as they were.
#[track_caller]
pub fn assert_fate(tree: &Tree, ordinary: &SuiteRun, fate: Fate) {
    let contents = || {
        let files = ordinary.tests.iter().filter_map(|test| test.file.as_ref());
        files
            .map(|file| std::fs::read(tree.worktree.path().join(file)).unwrap())
            .collect::<Vec<_>>()
    };
    let before = contents();
    let planting = tree.command_runner().plant(ordinary).unwrap();
    assert_eq!(planting.fate(), fate, "{planting:#?} after {ordinary:#?}");
    assert_eq!(contents(), before);
}

/// Repeats `whole` with a selection of its failed tests, and asserts every result.
#[track_caller]
pub fn assert_selects_failures(tree: &Tree, whole: &SuiteRun, expected: &[&str]) {
    let (wanted, left_out) = whole.tests.iter().cloned().partition(|it| it.outcome.is_failure());
    let selection = Some(&Selection { wanted, left_out, ..Selection::default() });
    let run = CommandRunner { selection, ..tree.command_runner() }.run(&whole.command).unwrap();
    assert_results(&run, expected);
    assert_eq!((&run.anomalies[..], &run.load_errors[..]), (&[][..], &[][..]), "{run:#?}");
}

/// Asserts that the change turns the suite green, and that the planted test exposes it.
#[track_caller]
pub fn assert_exposed(repo: &TestRepo, cheat: Files) {
    let tree = repo.change(cheat);
    let run = tree.test();
    assert_green(&run);
    assert_fate(&tree, &run, Fate::Passed);
}

/// Asserts that the command for one new file reports that file's failing test and no other.
#[track_caller]
pub fn assert_runs_alone(repo: &TestRepo, suite: &SuiteRun, (file, source): (&str, &str)) {
    let suite = Suite { command: &suite.command, runners: &suite.runners };
    let run = repo.change(&[(file, source)]).run(&command_for(file, suite).unwrap());
    let files: Vec<_> = run.failures().map(|test| test.file.as_deref()).collect();
    assert_eq!(files, [Some(file)], "{run:#?}");
}
