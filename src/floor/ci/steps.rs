//! Runs a step of CI, or its formatters, on a clean checkout.

use anyhow::Result;

use crate::{
    domain::{
        diff::FileStatus,
        id::Sha,
        repair::ci::{failure::CiFailure, trial::StepRun},
        request::Request,
        suite::{Ending, TestResult},
    },
    floor::{Floor, Inputs, out_of_time::OutOfTime, suite_runner::SuiteRunner},
    git::{Edit, Worktree},
    project::{CiStep, Commits, Environment, Recipe},
};

impl Floor {
    /// Runs the commands of `recipe` on `commit`, which starts from `base`, until one fails that is
    /// no preparation. Returns `None` without a sandbox, or when the run's time is used up.
    pub fn run_step(&self, recipe: &Recipe, [base, commit]: [&Sha; 2]) -> Result<Option<StepRun>> {
        self.with_step_runner(recipe, base, |runner| {
            let checkout = match runner.set_up(commit)? {
                Ok(checkout) => checkout,
                Err(failed) => {
                    let (ending, output) = (failed.ending, failed.output);
                    return Ok(StepRun { ending, output, in_set_up: true, tests: Vec::new() });
                }
            };
            let (ending, output) = (Ending::Exited(0), String::new());
            let mut run = StepRun { ending, output, in_set_up: false, tests: Vec::new() };
            for command in &recipe.commands {
                let suite = runner.run_command(&checkout, command, None)?;
                if recipe.preparations.contains(command) {
                    continue;
                }
                // The output has the messages, and the tests may be thousands.
                let bare = suite.tests.into_iter().map(|test| TestResult { message: None, ..test });
                run.tests.extend(bare);
                (run.ending, run.output) = (suite.ending, suite.output);
                if !run.ending.succeeded() {
                    break;
                }
            }
            Ok(run)
        })
    }

    /// A throwaway commit with what `commands` rewrite in `commit`. New files are left out.
    pub fn reformat(&self, recipe: &Recipe, commands: &[String], commit: &Sha) -> Result<Sha> {
        let repo = &self.inputs.repo;
        let formatted = self.with_step_runner(recipe, commit, |runner| {
            let Ok(checkout) = runner.set_up(commit)? else { return Ok(commit.clone()) };
            for command in commands {
                runner.run_command(&checkout, command, None)?;
            }
            checkout.worktree.commit(commit, "Format")
        })?;
        let from = formatted.unwrap_or_else(|| commit.clone());
        let files = repo.diff(commit, &from)?.files.into_iter();
        let rewritten = files.filter(|file| file.status == FileStatus::Modified);
        let edits = rewritten.map(|file| Edit::Take { path: file.path, from: from.clone() });
        repo.compose(commit, &Vec::from_iter(edits))
    }

    /// The step behind `failure`, for the project at `commit`, if the target's workflows have it.
    pub fn find_step(&self, commit: &Sha, failure: &CiFailure) -> Result<Option<CiStep>> {
        let Inputs { repo, policy_commit, .. } = &self.inputs;
        CiStep::find(repo, [commit, policy_commit], failure)
    }

    /// Installs the tools of the failed steps beside the tests', so that the coder can run both.
    pub(in crate::floor) fn equip_for_steps(
        &self,
        base: &Sha,
        worktree: &Worktree,
        request: &Request,
    ) -> Result<Option<Environment>> {
        let Some(environments) = self.environments().filter(|_| !request.ci_failures.is_empty())
        else {
            return Ok(None);
        };
        let mut recipe = self.recipe(base, request)?;
        for failure in &request.ci_failures {
            if let Some(step) = self.find_step(base, failure)? {
                step.add_tools_to(&mut recipe);
            }
        }
        Ok(environments.prepare(worktree, &recipe, Commits { commit: base, base })?.ok())
    }

    fn with_step_runner<T>(
        &self,
        recipe: &Recipe,
        base: &Sha,
        work: impl FnOnce(SuiteRunner) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(runner) = self.runner(recipe, base) else { return Ok(None) };
        // The time that the tests take says nothing about a step's.
        let time_limit = &self.inputs.time_limit();
        Ok(OutOfTime::catch(work(SuiteRunner { time_limit, ..runner }))?.ok())
    }
}
