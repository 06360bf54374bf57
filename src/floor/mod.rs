//! The floor: the experiments on a change, and the other checks that need no model.

mod baseline;
mod both_sides;
mod cache;
mod changed_files;
mod choice;
mod ci;
mod coverage;
mod documents;
mod early_failures;
mod examination;
mod experiments;
mod gather;
mod hold;
mod inline;
mod inputs;
mod inspection;
pub mod lenses;
mod merge;
mod mixed_trees;
mod out_of_time;
mod past;
mod related;
mod related_failures;
mod reproduce;
mod reproducer_run;
mod review_cache;
pub mod runners;
mod side_work;
mod successors;
mod suite_runner;
mod test_edits;
mod test_files;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod threads;
mod unreported;
mod usage;
mod warm;

use std::sync::OnceLock;

use anyhow::Result;

pub use self::{
    baseline::Baseline,
    both_sides::{BothSides, SideCommand, SideOutput},
    choice::Chosen,
    examination::{Examination, Lensed},
    hold::{LastReview, SHOWCASES},
    inputs::Inputs,
    past::NewTests,
};
use self::{
    choice::RecipeChoices, out_of_time::OutOfTime, related::Excerpt, suite_runner::SuiteRunner,
};
use crate::{
    domain::{
        change::Change,
        diff::Diff,
        evidence::{Terms, hold::Hold},
        id::Sha,
        repair::coverage::Uncoverable,
        request::Request,
    },
    git::Worktree,
    languages::scopes::ScopeCache,
    project::{self, Candidates, Commits, Environment, Environments, Folders, Recipe, Review},
    sandbox::TimeLimit,
};

/// Checks the changes of one run, and remembers what a later change can reuse.
pub struct Floor {
    inputs: Inputs,
    /// These exist exactly when there is a sandbox.
    environments: OnceLock<Option<Environments>>,
    choices: RecipeChoices,
    memory: cache::Memory,
    time_limit: TimeLimit,
    symbols: ScopeCache,
    hold_before: OnceLock<Result<Hold, Uncoverable>>,
    review: OnceLock<Review>,
}

impl Floor {
    pub fn new(inputs: Inputs) -> Self {
        let (environments, choices, memory, symbols) = Default::default();
        let time_limit = inputs.time_limit();
        Self {
            inputs,
            environments,
            choices,
            memory,
            time_limit,
            symbols,
            hold_before: OnceLock::new(),
            review: OnceLock::new(),
        }
    }

    /// Says that this run is a review, before anything is examined. Its failures are then reported
    /// early, and it shares results with the other reviews of the same name.
    pub fn begin_review(&self, review: Review) {
        self.review.get_or_init(|| review);
    }

    /// The callers, callees and overrides of what `diff` changes, with at most `byte_cap` of text.
    pub fn related(&self, head: &Sha, diff: &Diff, byte_cap: usize) -> Result<Vec<Excerpt>> {
        related::related(&self.inputs.repo, head, diff, &self.symbols, byte_cap)
    }

    /// The recipe for a change that starts at `commit`. Choosing it may take a run of the tests.
    pub fn recipe(&self, commit: &Sha, request: &Request) -> Result<Recipe> {
        self.choose(&self.discover(commit, request)?, commit)
    }

    /// Runs the tests of `commit` as a review would run its base's. Returns `None` without a
    /// sandbox or a test command.
    pub fn try_out(&self, commit: &Sha) -> Result<Option<Chosen<()>>> {
        let candidates = self.discover(commit, &Request::default())?;
        let first = candidates.first();
        let runner = self.runner(&first, commit).filter(|_| !candidates.is_empty());
        runner.map(|runner| self.choices.choose(runner, &candidates, |_| Ok(()))).transpose()
    }

    /// The candidates for any change that starts at `commit`.
    fn discover(&self, commit: &Sha, request: &Request) -> Result<Candidates> {
        let Inputs { repo, policy, policy_commit, .. } = &self.inputs;
        project::discover(repo, [commit, policy_commit], &Diff::default(), policy, request)
    }

    fn choose(&self, candidates: &Candidates, base: &Sha) -> Result<Recipe> {
        let first = candidates.first();
        let runner = candidates.has_alternatives().then(|| self.runner(&first, base)).flatten();
        let Some(runner) = runner else { return Ok(first) };
        Ok(OutOfTime::catch(self.choices.recipe(runner, candidates))?.unwrap_or(first))
    }

    /// Installs what the tests need into a checkout of `base`, for the coder's shell. Returns
    /// `None` without a sandbox, or when set-up fails.
    pub fn equip(
        &self,
        base: &Sha,
        worktree: &Worktree,
        request: &Request,
    ) -> Result<Option<Environment>> {
        if let Some(environment) = self.equip_for_steps(base, worktree, request)? {
            return Ok(Some(environment));
        }
        let Some(environments) = self.environments() else { return Ok(None) };
        let commits = Commits { commit: base, base };
        Ok(environments.prepare(worktree, &self.recipe(base, request)?, commits)?.ok())
    }

    fn runner<'a>(&'a self, recipe: &'a Recipe, base: &'a Sha) -> Option<SuiteRunner<'a>> {
        let environments = self.environments()?;
        Some(SuiteRunner {
            inputs: &self.inputs,
            sandbox: environments.sandbox(),
            environments,
            memory: &self.memory,
            warm: None,
            probing: None,
            watch: None,
            review: None,
            cancel: &self.inputs.cancel,
            recipe,
            time_limit: &self.time_limit,
            base,
        })
    }

    fn environments(&self) -> Option<&Environments> {
        let Inputs { repo, sandbox, policy_commit, cache, scratch, cancel, progress, .. } =
            &self.inputs;
        let with = |sandbox| {
            let folders = Folders { cache: cache.clone(), scratch: scratch.clone() };
            Environments::new(
                sandbox,
                repo.clone(),
                policy_commit.clone(),
                folders,
                cancel.clone(),
                progress.clone(),
            )
            .for_review(self.review.get().filter(|it| !it.is_fresh).cloned())
        };
        self.environments.get_or_init(|| sandbox.get().cloned().map(with)).as_ref()
    }

    fn terms<'a>(&'a self, change: &Change<'a>) -> Terms<'a> {
        Terms {
            subject: change.subject,
            request: change.request,
            targets: change.targets,
            known_failures: &self.inputs.policy.verify.known_failures,
        }
    }
}
