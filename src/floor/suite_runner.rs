//! Makes one experiment: runs a recipe's commands on a clean checkout of one commit.

use std::{collections::BTreeSet, thread, time::Duration};

use anyhow::{Result, ensure};
use tokio_util::sync::CancellationToken;

use super::{
    Inputs,
    cache::{self, Memory},
    out_of_time::OutOfTime,
    runners::{CommandRunner, Probing, Watch},
    warm::{ReadyCheckout, Snapshot, Stamp, WarmCheckouts},
};
use crate::{
    domain::{
        credentials::scrub,
        evidence::{
            FailedSetup, RunSource, Selection, TreeRun,
            experiments::{Checkout, Design, Experiment, Plant, Purpose, Repetition, Tree},
        },
        id::{Sha, digest},
        receipt::Confinement,
        suite::{Ending, Planting, SuiteRun},
    },
    languages::files::{Role, role},
    project::{Commits, Environments, Recipe, Review, with_progress},
    sandbox::{Sandbox, TimeLimit},
};

/// The most overwritten files that a run records.
const MAX_OVERWRITTEN: usize = 10_000;

/// With no `verify.timeout_seconds`, a command may take this many times as long as the base's tests
/// did, and this much more.
const PATIENCE: (u64, Duration) = (10, Duration::from_mins(2));

/// Runs the tests of any tree of one change, all under one recipe.
#[derive(Clone, Copy)]
pub(super) struct SuiteRunner<'a> {
    pub inputs: &'a Inputs,
    pub sandbox: &'a Sandbox,
    pub environments: &'a Environments,
    pub memory: &'a Memory,
    /// Without these, each checkout is removed after its experiment.
    pub warm: Option<&'a WarmCheckouts>,
    pub probing: Option<Probing<'a>>,
    /// Follows each command, and then gets its results. Planted tests are kept from it.
    pub watch: Option<Watch<'a>>,
    /// The review that the change is the subject of, if any.
    pub review: Option<&'a Review>,
    /// Stops the commands. It is the run's own token, or a child of that.
    pub cancel: &'a CancellationToken,
    pub recipe: &'a Recipe,
    /// How long one test command may run.
    pub time_limit: &'a TimeLimit,
    pub base: &'a Sha,
}

impl SuiteRunner<'_> {
    /// Checks `commit` out and gives it its dependencies.
    pub fn set_up(&self, commit: &Sha) -> Result<Result<ReadyCheckout, FailedSetup>> {
        let worktree = self.inputs.repo.checkout(commit, &self.inputs.scratch)?;
        let commits = Commits { commit, base: self.base };
        let environment = self.environments.prepare(&worktree, self.recipe, commits)?;
        if let Err(FailedSetup { command, ending, .. }) = &environment {
            OutOfTime::check(self.sandbox, command, *ending, &[])?;
        }
        Ok(environment.map(|environment| ReadyCheckout { environment, worktree }))
    }

    /// Runs one command. Its results have no credentials in them, so they can be stored and shown.
    pub fn run_command(
        &self,
        checkout: &ReadyCheckout,
        command: &str,
        selection: Option<&Selection>,
    ) -> Result<SuiteRun> {
        let mut suite =
            CommandRunner { selection, watch: self.watch, ..self.command_runner(checkout) }
                .run(command)?;
        // A killed suite looks like a failing one, and must be neither blamed nor cached.
        ensure!(!self.cancel.is_cancelled(), "the run was cancelled");
        let failures = suite.tests.iter_mut().filter_map(|test| test.message.as_mut());
        let errors = suite.load_errors.iter_mut().map(|error| &mut error.message);
        for text in failures.chain(errors).chain([&mut suite.output]) {
            *text = scrub(text);
        }
        self.show(&suite);
        Ok(suite)
    }

    /// Runs the commands on a fresh checkout of `commit`, as no part of the evidence. If set-up
    /// fails, says so.
    pub fn run_once(&self, commit: &Sha) -> Result<Result<Vec<SuiteRun>, String>> {
        let checkout = match self.set_up(commit)? {
            Ok(checkout) => checkout,
            Err(failure) => return Ok(Err(format!("`{}` failed", failure.command))),
        };
        let commands = self.recipe.commands.iter();
        commands.map(|it| self.run_command(&checkout, it, None)).collect::<Result<_>>().map(Ok)
    }

    /// Makes the experiment that `design` describes, on `commit`.
    pub fn run(&self, commit: &Sha, design: Design) -> Result<Experiment> {
        let key = digest(&[commit.as_str(), &self.recipe.fingerprint()]);
        // A mixed tree is seldom tested twice, so its checkout is not worth the disk space.
        let warm = self.warm.filter(|_| matches!(design.purpose.tree(), Tree::Base | Tree::Head));
        let reusable = warm.filter(|_| design.checkout == Checkout::Warm);
        let (checkout, snapshot) = match reusable.and_then(|warm| warm.take(&key)) {
            Some((checkout, snapshot)) => (checkout, Some(snapshot)),
            None => match self.set_up(commit)? {
                Ok(checkout) => {
                    let snapshot = warm.and_then(|_| Snapshot::of(&checkout));
                    (checkout, snapshot)
                }
                Err(failure) => {
                    let run = TreeRun { failed_setup: Some(failure), ..self.empty_run(commit)? };
                    return Ok(Experiment::new(design, run));
                }
            },
        };
        let mut run = self.run_commands(&checkout, commit, &self.recipe.commands, &design)?;
        if design.plant == Plant::Yes {
            run.plantings = self.plant(&checkout, &run, design.purpose)?;
        }
        let rounds = self.repeat(&checkout, commit, &run, &design)?;
        if let Some((warm, snapshot)) = warm.zip(snapshot) {
            warm.keep(key, checkout, snapshot);
        }
        Ok(Experiment { design, run, rounds })
    }

    /// The base's results, from the cache if they are there. They set the time limit of later runs.
    pub fn run_base(&self, plant: Plant) -> Result<TreeRun> {
        let entry = self.results_entry(self.base)?;
        let has_own_limit = self.inputs.policy.verify.timeout_seconds.is_some();
        let cached = entry.read_run().filter(|run| plant == Plant::No || !run.plantings.is_empty());
        let run = match cached {
            Some(run) => {
                run.suites.iter().for_each(|suite| self.show(suite));
                run
            }
            None => {
                let unlimited = TimeLimit::default();
                let time_limit = if has_own_limit { self.time_limit } else { &unlimited };
                let design = Design { plant, ..Design::new(Purpose::Base) };
                let run = SuiteRunner { time_limit, ..*self }.run(self.base, design)?.run;
                entry.write_run(&run)?;
                run
            }
        };
        // A suite that did not load says nothing about how long it takes.
        let is_telling = |suite: &SuiteRun| {
            !suite.was_cut_short() && (suite.works() || suite.load_errors.is_empty())
        };
        if !has_own_limit
            && run.suites.iter().all(is_telling)
            && run.suites.iter().any(|it| !it.tests.is_empty())
        {
            self.time_limit.allow(Duration::from_millis(run.millis() * PATIENCE.0) + PATIENCE.1);
        }
        Ok(run)
    }

    /// The cache's entry for the results of `commit` under this recipe.
    pub fn results_entry(&self, commit: &Sha) -> Result<cache::Entry> {
        self.entry(commit, &[self.inputs.repo.tree_of(commit)?.as_str()])
    }

    /// The cache's entry for what `key` names, under this recipe and with the submodules and tags
    /// of `commit`.
    pub fn entry(&self, commit: &Sha, key: &[&str]) -> Result<cache::Entry> {
        let Inputs { repo, policy, cache, .. } = self.inputs;
        let absent = self.memory.absent(repo, commit)?;
        let facts =
            serde_json::to_string(&(&policy.verify.report, absent, repo.nearest_tag(commit)))?;
        let recipe = self.recipe.fingerprint();
        Ok(cache::Entry::new(cache, self.sandbox, &[key, &[&facts, &recipe]].concat()))
    }

    /// Whether the target branch holds `commit`, so that other changes may rely on what it showed.
    pub fn is_on_trunk(&self, commit: &Sha) -> bool {
        self.inputs.repo.is_ancestor(commit, &self.inputs.policy_commit).unwrap_or(false)
    }

    /// Whether each command has a network of its own, and so its own ports.
    pub fn can_overlap(&self) -> bool {
        self.sandbox.confinement() == Confinement::Bubblewrap
    }

    /// Does both, at once where commands can overlap.
    pub fn both<A: Send, B>(
        &self,
        first: impl FnOnce() -> Result<A> + Send,
        second: impl FnOnce() -> Result<B>,
    ) -> Result<(A, B)> {
        if !self.can_overlap() {
            return Ok((first()?, second()?));
        }
        thread::scope(|scope| {
            let first = scope.spawn(first);
            let second = second();
            let first = first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok((first?, second?))
        })
    }

    /// Runs `commands` in order on one checkout, so that an earlier one can build for a later.
    fn run_commands(
        &self,
        checkout: &ReadyCheckout,
        commit: &Sha,
        commands: &[String],
        design: &Design,
    ) -> Result<TreeRun> {
        let root = checkout.worktree.path();
        let stamp =
            |path: &String| root.join(path).symlink_metadata().ok().map(|it| Stamp::of(&it));
        let mut watched = self.inputs.repo.files(commit)?;
        watched.retain(|path| !matches!(role(path), Role::Source | Role::Manifest));
        let stamps: Vec<_> = watched.iter().map(stamp).collect();

        let (mut run, selection) = (self.empty_run(commit)?, design.selection.as_ref());
        for command in commands {
            let step = format!("running `{command}` {}", design.purpose.description());
            let work = || self.run_command(checkout, command, selection);
            run.suites.push(with_progress(&self.inputs.progress, &step, work)?);
        }
        let changed = watched.into_iter().zip(stamps).filter(|(path, old)| stamp(path) != *old);
        run.overwritten = changed.map(|(path, _)| path).take(MAX_OVERWRITTEN).collect();

        let applied = selection.filter(|selection| selection.may_have_narrowed(&run.suites));
        Ok(TreeRun { selection: applied.map(Selection::wanted_ids), ..run })
    }

    fn plant(
        &self,
        checkout: &ReadyCheckout,
        ordinary: &TreeRun,
        purpose: Purpose,
    ) -> Result<Vec<Planting>> {
        // A suite that hit a limit would only hit it again.
        if ordinary.suites.iter().any(|suite| !matches!(suite.ending, Ending::Exited(_))) {
            return Ok(vec![Planting::default(); ordinary.suites.len()]);
        }
        self.inputs
            .report(format!("running a planted test, which must fail, {}", purpose.description()));
        let runner = self.command_runner(checkout);
        let plantings = ordinary.suites.iter().map(|it| runner.plant(it)).collect::<Result<_>>()?;
        ensure!(!self.cancel.is_cancelled(), "the run was cancelled");
        Ok(plantings)
    }

    /// Makes the rounds that `design` asks for, with the commands that reported its tests.
    fn repeat(
        &self,
        checkout: &ReadyCheckout,
        commit: &Sha,
        first: &TreeRun,
        design: &Design,
    ) -> Result<Vec<TreeRun>> {
        let Some(Repetition { tests, rounds: most, millis, .. }) = &design.repetition else {
            return Ok(Vec::new());
        };
        // The runner may give a test a new id each time, but it stays in its file or package.
        let containers: BTreeSet<_> = tests.iter().map(|id| id.container()).collect();
        let has_tests =
            |it: &&SuiteRun| it.tests.iter().any(|test| containers.contains(test.id.container()));
        let commands: Vec<_> =
            first.suites.iter().filter(has_tests).map(|suite| suite.command.clone()).collect();
        let mut rounds = Vec::new();
        while rounds.len() < *most && rounds.iter().map(TreeRun::millis).sum::<u64>() <= *millis {
            rounds.push(self.run_commands(checkout, commit, &commands, design)?);
        }
        Ok(rounds)
    }

    fn show(&self, suite: &SuiteRun) {
        self.watch.iter().for_each(|watch| _ = watch(suite));
    }

    fn empty_run(&self, commit: &Sha) -> Result<TreeRun> {
        Ok(TreeRun {
            tree: self.inputs.repo.tree_of(commit)?,
            origin: RunSource::Ran,
            selection: None,
            failed_setup: None,
            suites: Vec::new(),
            overwritten: BTreeSet::new(),
            plantings: Vec::new(),
        })
    }

    fn command_runner<'a>(&'a self, checkout: &'a ReadyCheckout) -> CommandRunner<'a> {
        CommandRunner {
            sandbox: self.sandbox,
            worktree: &checkout.worktree,
            environment: &checkout.environment,
            selection: None,
            probing: self.probing,
            watch: None,
            reports: &self.inputs.policy.verify.report,
            time_limit: self.time_limit,
            cancel: self.cancel,
        }
    }
}
