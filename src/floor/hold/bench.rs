//! A checkout with probes and mutants in it, and the files through which it is switched and read.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;
use tempfile::TempDir;

use super::plan::Plan;
use crate::{
    domain::{
        evidence::{Selection, alignment::align},
        id::Sha,
        suite::SuiteRun,
    },
    floor::{
        runners::Probing,
        suite_runner::SuiteRunner,
        warm::{ReadyCheckout, Snapshot},
    },
    languages::{probes::Variant, results::record},
    sandbox::TimeLimit,
};

/// Tests can write the record, so only this much of it is believed.
const MAX_RECORDS: usize = 1_000_000;
const MAX_NOTE: usize = 500;

/// For each site that was reached, the tests that reached it, or the values that it recorded.
pub(super) type Reached = BTreeMap<usize, BTreeSet<String>>;

pub(super) struct Bench<'a> {
    runner: SuiteRunner<'a>,
    /// The head's runs of the commands that are repeated here.
    suites: &'a [SuiteRun],
    /// Whether each part of a command like `lint && test` runs, whatever became of the one before.
    pub is_forgiving: bool,
    /// How long it took to set up.
    pub cost: Duration,
    checkout: ReadyCheckout,
    snapshot: Option<Snapshot>,
    folder: TempDir,
}

/// One run on a bench.
#[derive(Clone, Copy, Default)]
pub(super) struct Setting<'a> {
    /// Without a mutant, every site is recorded.
    pub mutant: Option<&'a Variant>,
    pub selection: Option<&'a Selection>,
    pub time_limit: Option<&'a TimeLimit>,
    pub stops_early: bool,
}

impl<'a> Bench<'a> {
    /// Sets up `head` as `plan` rewrites it. Of its commands, those before the first test may
    /// build something, so they run once. Returns `None` if set-up fails.
    pub fn new(
        runner: SuiteRunner<'a>,
        plan: &Plan,
        head: &Sha,
        suites: &'a [SuiteRun],
    ) -> Result<Option<Self>> {
        let began = Instant::now();
        let folder = TempDir::with_prefix_in("probes-", runner.inputs.scratch.canonicalize()?)?;
        fs::create_dir(folder.path().join("out"))?;
        let commit = runner.inputs.repo.compose(head, &plan.edits(folder.path()))?;
        let Ok(checkout) = runner.set_up(&commit)? else { return Ok(None) };

        let has_tests = |suite: &SuiteRun| !suite.tests.is_empty();
        let first = suites.iter().position(has_tests).unwrap_or_default();
        let last = suites.iter().rposition(has_tests).unwrap_or_default();
        for earlier in &suites[..first] {
            runner.run_command(&checkout, &earlier.command, None)?;
        }
        let (suites, snapshot) = (&suites[first..=last], Snapshot::of_tree(&checkout));
        let cost = began.elapsed();
        Ok(Some(Self { runner, suites, is_forgiving: false, cost, checkout, snapshot, folder }))
    }

    /// Runs the tests on the tree as set-up left it. What was built outside the tree stays.
    pub fn run(&self, setting: Setting) -> Result<(Vec<SuiteRun>, Reached)> {
        let Setting { mutant, selection, time_limit, stops_early } = setting;
        // Where this fails, tests have edited the tree, and the control has run on it just the same.
        let _ = self.snapshot.as_ref().map(Snapshot::restore);
        let _ = fs::remove_file(self.record());
        let switch = mutant.map_or("0".to_owned(), |it| format!("{} {}", it.site, it.value));
        fs::write(self.folder.path().join("switch"), switch)?;

        let runner = SuiteRunner {
            probing: Some(Probing { folder: self.folder.path(), stops_early }),
            time_limit: time_limit.unwrap_or(self.runner.time_limit),
            ..self.runner
        };
        let run = |at_head: &SuiteRun| {
            let command =
                at_head.command.replace(" && ", if self.is_forgiving { "; " } else { " && " });
            let mut suite = runner.run_command(&self.checkout, &command, selection)?;
            align(&mut suite, at_head, |_| true);
            Ok(suite)
        };
        Ok((self.suites.iter().map(run).collect::<Result<_>>()?, self.reached()))
    }

    pub fn has_chained_commands(&self) -> bool {
        self.suites.iter().any(|suite| suite.command.contains(" && "))
    }

    fn reached(&self) -> Reached {
        let root = format!("{}/", self.checkout.environment.root().display());
        let mut reached = Reached::new();
        for line in record::lines(&self.record()).take(MAX_RECORDS) {
            let Some((site, note)) = line.split_once('\t') else { continue };
            let note =
                Some(note.strip_prefix(&root).unwrap_or(note)).filter(|it| it.len() <= MAX_NOTE);
            if let Ok(site) = site.parse() {
                reached.entry(site).or_default().insert(note.unwrap_or_default().to_owned());
            }
        }
        reached
    }

    fn record(&self) -> PathBuf {
        self.folder.path().join("out/reached")
    }
}
