//! Runs a reviewer's own commands on throwaway checkouts of the base and the head.
//!
//! These checkouts are never those of the experiments, and nothing that happens in them is recorded.

use std::{
    path::Path,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;

use super::{
    Floor, Inputs, documents,
    gather::Found,
    suite_runner::SuiteRunner,
    warm::{Snapshot, WarmCheckouts},
};
use crate::{
    domain::{
        change::Change,
        evidence::{FailedSetup, NetworkAccess},
        id::{Sha, digest},
    },
    git::{LazyWorktree, Worktree},
    project::{Candidates, Recipe},
    sandbox::{JobOutput, SandboxJob},
};

/// The base and the head of one change. Neither is set up before the first command.
pub struct BothSides<'a> {
    floor: &'a Floor,
    base: &'a Sha,
    head: &'a Sha,
    candidates: Candidates,
    /// Whether the floor tries several recipes on the base, so that the first may not be kept.
    has_choice: bool,
    /// Returns once the floor has ended.
    wait_for_floor: &'a (dyn Fn() + Sync),
    /// Commands take turns, so that two checkouts serve all the reviewers.
    checkouts: Mutex<WarmCheckouts>,
    base_files: LazyWorktree,
}

/// One command, for both sides.
#[derive(Clone, Copy)]
pub struct SideCommand<'a> {
    pub script: &'a str,
    /// Writes the command's files into a checkout. Set-up, which has the network, is over by then.
    pub add_files: &'a (dyn Fn(&Path) -> Result<()> + Sync),
    pub timeout: Duration,
    pub cancel: &'a CancellationToken,
}

/// What became of a command on one side.
pub type SideOutput = Result<JobOutput, FailedSetup>;

impl Floor {
    /// Returns `None` where none of the change's code is run: tests are off, there is no sandbox, or
    /// only documents changed.
    pub fn both_sides<'a>(
        &'a self,
        change: &Change<'a>,
        wait_for_floor: &'a (dyn Fn() + Sync),
    ) -> Result<Option<BothSides<'a>>> {
        if change.diff.is_empty() || self.is_switched_off(change) {
            return Ok(None);
        }
        let Inputs { repo, scratch, .. } = &self.inputs;
        let Found { candidates, is_first } = self.find_candidates(change)?;
        if documents::are_all_that_changed(repo, change, &candidates.first().commands)? {
            return Ok(None);
        }
        Ok(self.environments().map(|_| BothSides {
            floor: self,
            base: change.base,
            head: change.head,
            has_choice: !is_first && candidates.has_alternatives(),
            candidates,
            wait_for_floor,
            checkouts: Mutex::default(),
            base_files: LazyWorktree::new(repo.clone(), change.base.clone(), scratch.clone()),
        }))
    }
}

impl BothSides<'_> {
    /// The commands that run the project's tests, as far as that is known.
    pub fn test_commands(&self) -> Vec<String> {
        self.recipe().map(|(recipe, _)| recipe.commands).unwrap_or_default()
    }

    /// A bare checkout of the base, for reading.
    pub fn base_files(&self) -> Result<&Worktree> {
        self.base_files.get()
    }

    /// Runs `command` at base and at head, in that order.
    pub fn run(&self, command: SideCommand) -> Result<[SideOutput; 2]> {
        let (recipe, is_final) = self.recipe()?;
        // On the host's network, a command could take a port from the tests.
        if self.runner(&recipe)?.sandbox.network_of_tests() == NetworkAccess::Host {
            (self.wait_for_floor)();
        }
        let outputs = self.run_with(&recipe, command)?;
        if is_final || outputs.iter().flatten().any(JobOutput::succeeded) {
            return Ok(outputs);
        }
        // The fault may lie with a recipe that the floor is about to give up.
        if let (_, false) = self.recipe()? {
            (self.wait_for_floor)();
        }
        let (chosen, _) = self.recipe()?;
        if chosen == recipe { Ok(outputs) } else { self.run_with(&chosen, command) }
    }

    /// The recipe that the floor is using, and whether it is sure to keep it.
    fn recipe(&self) -> Result<(Recipe, bool)> {
        let first = self.candidates.first();
        match self.has_choice {
            true => self.floor.choices.so_far(&self.runner(&first)?, &self.candidates),
            false => Ok((first, true)),
        }
    }

    fn runner<'a>(&'a self, recipe: &'a Recipe) -> Result<SuiteRunner<'a>> {
        self.floor.runner(recipe, self.base).context("there is no sandbox")
    }

    fn run_with(&self, recipe: &Recipe, command: SideCommand) -> Result<[SideOutput; 2]> {
        let turn = self.checkouts.lock().unwrap_or_else(PoisonError::into_inner);
        let (runner, checkouts) = (self.runner(recipe)?, &*turn);
        let run = |commit| run_at(runner, checkouts, commit, command);
        Ok(runner.both(|| run(self.base), || run(self.head))?.into())
    }
}

/// Runs `command` on a checkout of `commit` that is just as set-up left it.
fn run_at(
    runner: SuiteRunner,
    checkouts: &WarmCheckouts,
    commit: &Sha,
    command: SideCommand,
) -> Result<SideOutput> {
    let key = digest(&[commit.as_str(), &runner.recipe.fingerprint()]);
    let (checkout, snapshot) = match checkouts.take(&key) {
        Some((checkout, snapshot)) => (checkout, Some(snapshot)),
        None => {
            let checkout = match runner.set_up(commit)? {
                Ok(checkout) => checkout,
                Err(failure) => return Ok(Err(failure)),
            };
            for preparation in &runner.recipe.preparations {
                runner.run_command(&checkout, preparation, None)?;
            }
            let snapshot = Snapshot::sparing_builds(&checkout);
            (checkout, snapshot)
        }
    };

    let root = checkout.environment.root();
    let limit = runner.inputs.policy.verify.timeout_seconds;
    let limit = limit.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.get()));
    let job = SandboxJob::shell(command.script, root).writable(root);
    let job = checkout.environment.apply(job.timeout(command.timeout.min(limit)));
    let output = (command.add_files)(root).and_then(|()| {
        let output = runner.sandbox.run(job, command.cancel).context("cannot start the command")?;
        // Each side has its own folder, which would look like a difference in behaviour.
        let relative = |text: &str| text.replace(&*root.to_string_lossy(), ".");
        Ok(JobOutput {
            stdout: relative(&output.stdout),
            stderr: relative(&output.stderr),
            ..output
        })
    });
    if let Some(snapshot) = snapshot {
        checkouts.keep(key, checkout, snapshot);
    }
    output.map(Ok)
}
