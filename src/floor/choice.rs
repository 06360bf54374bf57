//! Tries the candidate recipes on the base, and keeps the one that runs its tests.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{cache, suite_runner::SuiteRunner};
use crate::{
    domain::{
        evidence::{TreeRun, cause::root_error, experiments::Plant},
        id::{Sha, digest},
        recipe::FailedRecipe,
        suite::{SuiteRun, TestOutcome},
    },
    languages::listing::Listing,
    project::{Candidates, Choice, Recipe},
};

/// The choices made in this run, so that no recipe is tried twice for one base.
#[derive(Default)]
pub(super) struct RecipeChoices(Mutex<HashMap<String, RecipeChoice>>);

#[derive(Clone, Serialize, Deserialize)]
struct RecipeChoice {
    choice: Choice,
    failed: Vec<FailedRecipe>,
}

/// A recipe, and what the base's tests did with it.
pub struct Chosen<T> {
    pub recipe: Recipe,
    pub base: TreeRun,
    /// The recipes that did not work.
    pub failed: Vec<FailedRecipe>,
    /// The preparations of the projects whose tests work.
    optional: Vec<String>,
    /// What was done beside the first trial, if the recipe is that trial's.
    beside: Option<T>,
}

struct Trial {
    choice: Choice,
    run: TreeRun,
}

impl RecipeChoices {
    /// The recipe for `runner`'s base. Nothing is run if one was chosen before.
    pub fn recipe(&self, runner: SuiteRunner, candidates: &Candidates) -> Result<Recipe> {
        match self.recall(&key(&runner, candidates)) {
            Some(chosen) => Ok(candidates.recipe(&chosen.choice)),
            None => Ok(self.choose(runner, candidates, |_| Ok(()))?.recipe),
        }
    }

    /// The recipe that was chosen and `true`, or else the one that is tried first. Nothing is run.
    pub fn so_far(&self, runner: &SuiteRunner, candidates: &Candidates) -> Result<(Recipe, bool)> {
        if let Some(chosen) = self.recall(&key(runner, candidates)) {
            return Ok((candidates.recipe(&chosen.choice), true));
        }
        let stored = cache_entry(runner, candidates)?.read::<RecipeChoice>();
        Ok((stored.map_or_else(|| candidates.first(), |it| candidates.recipe(&it.choice)), false))
    }

    /// Tries the candidates in turn. The first usually works, so `beside` runs at the same time.
    pub fn choose<T>(
        &self,
        runner: SuiteRunner,
        candidates: &Candidates,
        beside: impl FnOnce(&SuiteRunner) -> Result<T>,
    ) -> Result<Chosen<T>> {
        let key = key(&runner, candidates);
        let has_others = candidates.has_alternatives();
        let stored = has_others.then(|| cache_entry(&runner, candidates)).transpose()?;
        let decided = self.recall(&key);
        let fresh = RecipeChoice { choice: candidates.first_choice(), failed: Vec::new() };
        let start = decided.clone().or_else(|| stored.as_ref()?.read()).unwrap_or(fresh);

        let recipe = candidates.recipe(&start.choice);
        let first = SuiteRunner { recipe: &recipe, ..runner };
        let (run, beside) = first.both(|| first.run_base(Plant::No), || beside(&first))?;
        let mut trials = vec![Trial { choice: start.choice.clone(), run }];
        let mut failed = start.failed;
        if decided.is_none() && !trials[0].works(candidates) {
            try_the_others(runner, candidates, &mut trials)?;
            failed = trials.iter().filter_map(|trial| trial.failure(candidates)).collect();
        }

        let Trial { choice, run } = best(trials, candidates);
        let chosen = RecipeChoice { choice, failed };
        let works = candidates.parts(&chosen.choice).all(|part| works(part, &run));
        if let Some(stored) = stored
            && works
            && !chosen.failed.is_empty()
            && runner.is_on_trunk(runner.base)
        {
            stored.write(&chosen)?;
        }
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(key, chosen.clone());
        let working = candidates.parts(&chosen.choice).filter(|part| self::works(part, &run));
        let optional = working.flat_map(|part| &part.preparations);
        Ok(Chosen {
            recipe: candidates.recipe(&chosen.choice),
            optional: optional.cloned().collect(),
            beside: (chosen.choice == start.choice).then_some(beside),
            failed: chosen.failed,
            base: run,
        })
    }

    fn recall(&self, key: &str) -> Option<RecipeChoice> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }
}

fn key(runner: &SuiteRunner, candidates: &Candidates) -> String {
    digest(&[runner.base.as_str(), &candidates.fingerprint()])
}

/// The cache's entry for the choice among `candidates`. It holds until a file that they came from
/// changes.
fn cache_entry(runner: &SuiteRunner, candidates: &Candidates) -> Result<cache::Entry> {
    let inputs = candidates.first().inputs(&Listing::new(&runner.inputs.repo, runner.base)?)?;
    Ok(cache::Entry::new(
        &runner.inputs.cache,
        runner.sandbox,
        &[&candidates.fingerprint(), &inputs],
    ))
}

/// Goes through the choices from the first, until one works or none is left.
fn try_the_others(
    runner: SuiteRunner,
    candidates: &Candidates,
    trials: &mut Vec<Trial>,
) -> Result<()> {
    let mut next = Some(candidates.first_choice());
    while let Some(choice) = next {
        let known = trials.iter().position(|trial| trial.choice == choice);
        if known.is_none() {
            let run = SuiteRunner { recipe: &candidates.recipe(&choice), ..runner }
                .run_base(Plant::No)?;
            trials.push(Trial { choice: choice.clone(), run });
        }
        let run = &trials[known.unwrap_or(trials.len() - 1)].run;
        next = candidates.after(&choice, |part| works(part, run));
    }
    Ok(())
}

/// Picks the trial that works, unless it owes that to running few of the tests. Otherwise it picks
/// the one with the most passes, and the earliest among equals.
fn best(trials: Vec<Trial>, candidates: &Candidates) -> Trial {
    let most = trials.iter().map(Trial::passes).max().unwrap_or(0);
    let merit = |trial: &Trial| {
        let is_set_up = trial.run.failed_setup.is_none();
        let results = trial.run.suites.iter().map(|suite| suite.tests.len()).sum::<usize>();
        (
            trial.works(candidates) && trial.passes() * 2 >= most,
            trial.passes(),
            results > 0,
            is_set_up,
        )
    };
    trials.into_iter().rev().max_by_key(merit).expect("there is always a first trial")
}

/// Whether one of a project's commands runs tests, and nearly all the tests of each pass. A command
/// that starts no runner and succeeds is no fault.
fn works(recipe: &Recipe, run: &TreeRun) -> bool {
    // A script may go on from its tests to a linter or a browser that cannot run here.
    let passes =
        |suite: &SuiteRun| suite.works() && (recipe.is_given || !suite.unexplained_failure());
    let is_no_test = |suite: &SuiteRun| {
        recipe.preparations.contains(&suite.command)
            || suite.runners.is_empty() && (suite.ending.succeeded() || recipe.is_given)
    };
    suites(recipe, run).any(SuiteRun::works)
        && suites(recipe, run).all(|suite| passes(suite) || is_no_test(suite))
}

fn suites<'a>(recipe: &'a Recipe, run: &'a TreeRun) -> impl Iterator<Item = &'a SuiteRun> {
    run.suites.iter().filter(|suite| recipe.commands.contains(&suite.command))
}

impl Trial {
    fn works(&self, candidates: &Candidates) -> bool {
        candidates.parts(&self.choice).all(|part| works(part, &self.run))
    }

    fn passes(&self) -> usize {
        let tests = self.run.suites.iter().flat_map(|suite| &suite.tests);
        tests.filter(|test| test.outcome == TestOutcome::Passed).count()
    }

    fn failure(&self, candidates: &Candidates) -> Option<FailedRecipe> {
        let part = candidates.parts(&self.choice).find(|part| !works(part, &self.run))?;
        let (command, error) = match &self.run.failed_setup {
            Some(setup) => (&setup.command, root_error(&setup.output)),
            None => {
                let failing = suites(part, &self.run).find(|suite| !suite.ending.succeeded());
                let suite = failing.or_else(|| suites(part, &self.run).last())?;
                (&suite.command, cause(suite))
            }
        };
        Some(FailedRecipe { source: part.source(), command: command.clone(), error })
    }
}

fn cause(suite: &SuiteRun) -> String {
    let load_errors = suite.load_errors.iter().map(|error| &error.message);
    let message = load_errors.chain(suite.failures().flat_map(|test| &test.message)).next();
    match message {
        None if suite.ending.succeeded() => "it reported no test".to_owned(),
        message => root_error(message.unwrap_or(&suite.output)),
    }
}

/// The first run of each side of a change, under the recipe that was chosen.
pub(super) struct FirstRuns {
    pub recipe: Recipe,
    pub base: Option<TreeRun>,
    pub head: TreeRun,
    pub failed: Vec<FailedRecipe>,
    /// A sentence for each command that was left out.
    pub left_out: Vec<String>,
}

impl FirstRuns {
    pub fn without_base(recipe: &Recipe, head: TreeRun) -> Self {
        Self { recipe: recipe.clone(), base: None, head, failed: Vec::new(), left_out: Vec::new() }
    }
}

impl Chosen<TreeRun> {
    /// Adds the run of the head, unless the one that was made beside the first trial serves.
    pub(super) fn with_head(
        mut self,
        runner: SuiteRunner,
        commit: &Sha,
        run: impl Fn(&SuiteRunner) -> Result<TreeRun>,
    ) -> Result<FirstRuns> {
        let runner = SuiteRunner { recipe: &self.recipe, ..runner };
        let mut head = self.beside.take().map_or_else(|| run(&runner), Ok)?;
        // In a replay, each commit is the base of the next.
        if runner.is_on_trunk(commit) && !head.is_cached() {
            runner.results_entry(commit)?.write_run(&head)?;
        }
        let left_out = self.leave_out_broken(&mut head);
        Ok(FirstRuns {
            recipe: self.recipe,
            base: Some(self.base),
            head,
            failed: self.failed,
            left_out,
        })
    }

    /// Takes out the preparations that fail both at base and at `head`, and
    /// returns a sentence for each. CI may run steps that need what only its own machine has.
    fn leave_out_broken(&mut self, head: &mut TreeRun) -> Vec<String> {
        let is_broken = |suite: &SuiteRun| suite.tests.is_empty() && !suite.ending.succeeded();
        let mut notes = Vec::new();
        for index in (0..self.base.suites.len().min(head.suites.len())).rev() {
            let (before, after) = (&self.base.suites[index], &head.suites[index]);
            if self.optional.contains(&before.command) && is_broken(before) && is_broken(after) {
                let (command, cause) = (self.recipe.commands.remove(index), cause(before));
                notes.push(format!(
                    "`{command}` is left out, since it fails without the change too: {cause}"
                ));
                for run in [&mut self.base, &mut *head] {
                    run.suites.remove(index);
                    if index < run.plantings.len() {
                        run.plantings.remove(index);
                    }
                }
            }
        }
        notes
    }
}
