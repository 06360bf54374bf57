//! Runs a critic's reproducer, and the suite with its suggestion, on throwaway checkouts.

use anyhow::Result;

use super::{
    Floor, gather::Found, out_of_time::OutOfTime, reproducer_run::ReproducerRun,
    suite_runner::SuiteRunner,
};
use crate::{
    domain::{
        change::Change,
        evidence::trial::Attempt,
        id::Sha,
        reproduction::{Reproducer, Trial},
        scope::normalise,
        suite::SuiteRun,
        sweep::proof::blames_the_code,
    },
    languages::paths::is_within,
};

const MAX_BYTES: usize = 64 * 1024;

const MISPLACED: &str = "it is not a new file inside the repository";

impl Floor {
    /// Runs `reproducer` on both sides. If anything is wrong with it, the trial is inconclusive.
    pub fn reproduce(&self, change: &Change, reproducer: &Reproducer) -> Result<Trial> {
        let trial = self.with_runner(change, |runner| {
            let files = self.inputs.repo.files(change.head)?;
            let is_free = |path: &String| {
                !files.iter().any(|file| is_within(file, path) || is_within(path, file))
            };
            let Some(path) = inside_the_tree(&reproducer.path).filter(is_free) else {
                return Ok(Attempt::NotLoaded(MISPLACED.to_owned()).alone());
            };
            if reproducer.content.len() > MAX_BYTES {
                return Ok(Attempt::NotLoaded("it is longer than 64 KiB".to_owned()).alone());
            }
            self.inputs.report(format!("running the reproducer `{path}`"));
            let run = ReproducerRun { runner, path: &path, content: &reproducer.content };
            let at_head = || run.attempt(change.head);
            let (first, is_sweep) = (at_head()?, change.base == change.head);
            if is_sweep && blames_the_code(&first, &reproducer.content, change.diff.paths()) {
                return Ok(first.beside(&at_head()?));
            }
            first.tried(|| run.attempt(change.base), at_head)
        })?;
        Ok(trial.unwrap_or_else(|why| Attempt::NotRun(why).alone()))
    }

    /// Runs a reproducer that has been tried before on `commit`, which is an edit of the head.
    pub fn attempt(&self, change: &Change, commit: &Sha, test: &Reproducer) -> Result<Attempt> {
        let Some(path) = inside_the_tree(&test.path) else {
            return Ok(Attempt::NotRun(MISPLACED.to_owned()));
        };
        let attempt = self.with_runner(change, |runner| {
            ReproducerRun { runner, path: &path, content: &test.content }.attempt(commit)
        })?;
        Ok(attempt.unwrap_or_else(Attempt::NotRun))
    }

    /// Runs the change's commands on `commit`, or says why they could not be run.
    pub fn run_suite(
        &self,
        change: &Change,
        commit: &Sha,
    ) -> Result<Result<Vec<SuiteRun>, String>> {
        Ok(self.with_runner(change, |runner| runner.run_once(commit))?.flatten())
    }

    /// Does `work` under the change's recipe, or says why no test can be run.
    fn with_runner<T>(
        &self,
        change: &Change,
        work: impl FnOnce(SuiteRunner) -> Result<T>,
    ) -> Result<Result<T, String>> {
        if self.is_switched_off(change) {
            return Ok(Err("`verify.on_review` is false".to_owned()));
        }
        let Found { candidates, is_first } = self.find_candidates(change)?;
        let recipe =
            if is_first { candidates.first() } else { self.choose(&candidates, change.base)? };
        let Some(runner) = self.runner(&recipe, change.base) else {
            return Ok(Err("there is no sandbox".to_owned()));
        };
        Ok(OutOfTime::catch(work(runner))?.map_err(|_| "the run used up its time".to_owned()))
    }
}

/// The path in its plain form, unless it leaves the tree or enters `.git`.
fn inside_the_tree(path: &str) -> Option<String> {
    let clean = normalise(path).ok()?;
    let is_git = clean.split('/').any(|part| part.eq_ignore_ascii_case(".git"));
    let is_bad =
        path.starts_with('/') || clean == "." || is_git || clean.contains(char::is_control);
    (!is_bad).then_some(clean)
}
