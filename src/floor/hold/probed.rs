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
    domain::{evidence::Selection, id::Sha, suite::SuiteRun},
    floor::{
        runners::Probing,
        suite_runner::SuiteRunner,
        warm::{ReadyCheckout, Snapshot},
    },
    git::Edit,
    languages::{probes::Variant, results::record},
    sandbox::TimeLimit,
};

/// Tests can write the record, so only this much of it is believed.
const MAX_RECORDS: usize = 1_000_000;
const MAX_NOTE: usize = 500;

/// For each site that was reached, the tests that reached it, or the values that it recorded.
pub(super) type Reached = BTreeMap<usize, BTreeSet<String>>;

pub(super) struct ProbedCheckout {
    /// How long it took to make ready.
    pub cost: Duration,
    began: Instant,
    checkout: ReadyCheckout,
    snapshot: Option<Snapshot>,
    folder: TempDir,
    edits: Vec<Edit>,
}

/// How one run with probes is made.
#[derive(Clone, Copy, Default)]
pub(super) struct Setting<'a> {
    /// Without a mutant, every site is recorded.
    pub mutant: Option<&'a Variant>,
    pub selection: Option<&'a Selection>,
    pub time_limit: Option<&'a TimeLimit>,
    pub stops_early: bool,
}

impl ProbedCheckout {
    /// Sets up `head` as `plan` rewrites it. Returns `None` if set-up fails.
    pub fn set_up(runner: SuiteRunner, plan: &Plan, head: &Sha) -> Result<Option<Self>> {
        let began = Instant::now();
        let folder = TempDir::with_prefix_in("probes-", runner.inputs.scratch.canonicalize()?)?;
        fs::create_dir(folder.path().join("out"))?;
        let edits = plan.edits(folder.path());
        let commit = runner.inputs.repo.compose(head, &edits)?;
        let Ok(checkout) = runner.set_up(&commit)? else { return Ok(None) };
        Ok(Some(Self { cost: began.elapsed(), began, checkout, snapshot: None, folder, edits }))
    }

    /// Whether it holds just the probes and mutants of `plan`.
    pub fn follows(&self, plan: &Plan) -> bool {
        plan.edits(self.folder.path()) == self.edits
    }

    /// Runs a command that comes before the tests, and may build something for them.
    pub fn prepare(&self, runner: SuiteRunner, command: &str) -> Result<()> {
        runner.run_command(&self.checkout, command, None).map(drop)
    }

    /// Makes the tree as it is now the one that [`Self::restore`] goes back to.
    pub fn mark_ready(&mut self) {
        self.snapshot = Snapshot::of_tree(&self.checkout);
        self.cost = self.began.elapsed();
    }

    /// Removes what tests have added to the tree. What was built or compiled stays.
    pub fn restore(&self) {
        // Where this fails, tests have edited the tree, and the control has run on it just the same.
        let _ = self.snapshot.as_ref().map(Snapshot::restore);
    }

    /// Forgets what was reached, and switches `mutant` on.
    pub fn switch(&self, mutant: Option<&Variant>) -> Result<()> {
        let _ = fs::remove_file(self.record());
        let switch = mutant.map_or("0".to_owned(), |it| format!("{} {}", it.site, it.value));
        Ok(fs::write(self.folder.path().join("switch"), switch)?)
    }

    pub fn run(&self, runner: SuiteRunner, command: &str, setting: Setting) -> Result<SuiteRun> {
        let Setting { selection, time_limit, stops_early, .. } = setting;
        // A test may need a linter after all, so none is skipped where the results can block.
        let skips_linters = runner.review.is_some();
        let runner = SuiteRunner {
            probing: Some(Probing { folder: self.folder.path(), stops_early, skips_linters }),
            time_limit: time_limit.unwrap_or(runner.time_limit),
            ..runner
        };
        runner.run_command(&self.checkout, command, selection)
    }

    pub fn reached(&self) -> Reached {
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
