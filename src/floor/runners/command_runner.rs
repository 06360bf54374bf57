//! Runs test commands on one checkout that has been set up.

use std::path::Path;

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;

use super::{
    plant::PlantableFiles,
    recorder::Recorder,
    watch::{Watch, watching},
};
use crate::{
    domain::{
        evidence::Selection,
        suite::{Ending, Planting, SuiteRun},
    },
    floor::out_of_time::OutOfTime,
    git::Worktree,
    languages::{other::reports::Reports, results::collector::Collector},
    project::Environment,
    sandbox::{Sandbox, SandboxJob, TimeLimit},
};

/// A planted test can hide others, by ending `a && b` early or by breaking the build. Those get
/// another round without it.
const MAX_ROUNDS: usize = 4;

/// Where test commands run.
#[derive(Clone, Copy)]
pub struct CommandRunner<'a> {
    pub sandbox: &'a Sandbox,
    pub worktree: &'a Worktree,
    pub environment: &'a Environment,
    /// Without a selection, every test runs.
    pub selection: Option<&'a Selection>,
    pub probing: Option<Probing<'a>>,
    pub watch: Option<Watch<'a>>,
    /// Globs for JUnit files, from `verify.report`.
    pub reports: &'a [String],
    pub time_limit: &'a TimeLimit,
    pub cancel: &'a CancellationToken,
}

/// What a run needs when the checkout has probes in it.
#[derive(Clone, Copy)]
pub struct Probing<'a> {
    /// The folder that the probes use. Tests can write only to its `out`.
    pub folder: &'a Path,
    /// Whether a runner may stop at the first failure.
    pub stops_early: bool,
    /// Whether the linters that the command starts may end without checking anything.
    pub skips_linters: bool,
}

impl Probing<'_> {
    fn attach(self, job: SandboxJob) -> SandboxJob {
        let job = job.readable(self.folder).writable(self.folder.join("out"));
        let job = if self.skips_linters { job.env("ATLASBOT_SKIP_LINTERS", "1") } else { job };
        if self.stops_early { job.env("ATLASBOT_STOP_EARLY", "1") } else { job }
    }
}

impl CommandRunner<'_> {
    /// Runs `command` from the checkout's root. A command that fails is no error.
    pub fn run(&self, command: &str) -> Result<SuiteRun> {
        let root = self.environment.root();
        let reports = Reports::new(root, self.reports)?;
        reports.remove_stale()?;
        let recorder = Recorder::install(self.environment, self.selection)
            .context("cannot install the scripts that record test results")?;

        let job = SandboxJob::shell(command, root)
            .writable(self.worktree.path())
            .time_limit(self.time_limit.clone());
        let job = recorder.attach(self.environment.apply(job));
        let job = self.probing.into_iter().fold(job, |job, probing| probing.attach(job));
        let so_far = |elapsed| {
            let mut collector = Collector::new(root);
            recorder.read(&mut collector);
            collector.finish(command, Ending::Cancelled, "", elapsed)
        };
        let outcome = match self.watch {
            Some(watch) => watching(watch, so_far, self.cancel, |it| self.sandbox.run(job, it)),
            None => self.sandbox.run(job, self.cancel),
        };
        let outcome = outcome.context("cannot start the tests")?;

        let mut collector = Collector::new(root);
        recorder.read(&mut collector);
        reports.read(&outcome, &mut collector);
        let suite = collector.finish(command, outcome.ending, &outcome.printed(), outcome.elapsed);
        OutOfTime::check(self.sandbox, command, suite.ending, &suite.tests)?;
        Ok(suite)
    }

    /// Repeats `ordinary`, a run on this same tree, with tests that must fail planted beside those
    /// that passed.
    ///
    /// It is a run of its own so that no threshold, count or exit code of the real suite moves.
    pub fn plant(&self, ordinary: &SuiteRun) -> Result<Planting> {
        let mut files = PlantableFiles::find(self.environment.root(), ordinary);
        for _ in 0..MAX_ROUNDS {
            if files.is_settled() {
                break;
            }
            files.plant().context("cannot plant a test")?;
            let planted = self.run(&ordinary.command);
            files.restore().context("cannot remove a planted test")?;
            files.inspect(ordinary, &planted?);
        }
        Ok(files.into_planting())
    }
}
