//! Keeps what the reviews of one pull request found out, so that a later one need not repeat it.
//!
//! The pull request's code wrote these results. Its name is therefore in every key, and no other
//! pull request, base or proposal can find them.

use std::{borrow::Cow, collections::BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    cache::{self, Entry},
    suite_runner::SuiteRunner,
};
use crate::domain::{
    evidence::{
        RunSource, Selection, TreeRun,
        experiments::{Design, Experiment, Purpose},
    },
    id::Sha,
};

/// A run, with the build time and the loaded files of each command, which a receipt leaves out.
#[derive(Serialize, Deserialize)]
struct KeptRun<'a> {
    run: Cow<'a, TreeRun>,
    details: Vec<(u64, Cow<'a, BTreeSet<String>>)>,
    /// The other commits whose code may have set it up. It counts while the head has them all.
    sources: BTreeSet<Sha>,
}

/// The entry for what `key` names. Returns `None` unless the change is under review.
///
/// A fresh review finds it empty, and what it held is gone for the later ones too.
pub(super) fn entry(runner: &SuiteRunner, key: &[&str]) -> Result<Option<Entry>> {
    let Some(review) = runner.review else { return Ok(None) };
    let settings = serde_json::to_string(&runner.inputs.policy.verify)?;
    let scope = [review.name.as_str(), runner.base.as_str(), &settings];
    let entry = runner.entry(&review.head, &[&scope[..], key].concat())?;
    if review.is_fresh {
        entry.forget();
    }
    Ok(Some(entry))
}

/// Makes an experiment on `commit`, unless an earlier review has made the same one.
pub(super) fn recall_or_run(
    runner: &SuiteRunner,
    commit: &Sha,
    design: Design,
) -> Result<Experiment> {
    let Design { purpose, plant, .. } = design;
    let wanted = design.selection.as_ref().map(Selection::wanted_ids);
    let (tree, how) = (runner.inputs.repo.tree_of(commit)?, format!("{purpose:?} {plant:?}"));
    let entry = entry(runner, &[tree.as_str(), &how, &serde_json::to_string(&wanted)?])?;
    let is_in_history = |source: &Sha| {
        runner
            .review
            .is_some_and(|it| runner.inputs.repo.is_ancestor(source, &it.head).unwrap_or(false))
    };
    if let Some(kept) = entry.as_ref().and_then(Entry::read::<KeptRun>)
        && kept.sources.iter().all(is_in_history)
    {
        return Ok(Experiment::new(design, kept.into_run()));
    }
    let experiment = runner.run(commit, design)?;
    if let Some(entry) = entry.filter(|_| is_worth_keeping(purpose, &experiment.run)) {
        entry.write(&KeptRun::of(&experiment.run, runner.environments.earlier_sources()))?;
    }
    Ok(experiment)
}

/// What set-up had to assume, now or when it last ran for this head.
pub(super) fn notes(runner: &SuiteRunner, head: &Sha) -> Result<Vec<String>> {
    let (notes, tree) = (runner.environments.notes(), runner.inputs.repo.tree_of(head)?);
    let Some(entry) = entry(runner, &[tree.as_str(), "notes"])? else { return Ok(notes) };
    if notes.is_empty() {
        return Ok(entry.read().unwrap_or_default());
    }
    entry.write(&notes).map(|()| notes)
}

/// No failure that can block is kept, so that asking again gives a flaky test another chance.
fn is_worth_keeping(purpose: Purpose, run: &TreeRun) -> bool {
    match purpose {
        // Without the change, new tests often do not load, or crash their runner.
        Purpose::OldSource => cache::has_exited(run),
        _ => cache::is_reliable(run) && run.suites.iter().all(|suite| suite.ending.succeeded()),
    }
}

impl<'a> KeptRun<'a> {
    fn of(run: &'a TreeRun, sources: BTreeSet<Sha>) -> Self {
        let details = run.suites.iter().map(|it| (it.build_millis, Cow::Borrowed(&it.loaded)));
        Self { run: Cow::Borrowed(run), details: details.collect(), sources }
    }

    fn into_run(self) -> TreeRun {
        let mut run = TreeRun { origin: RunSource::Cache, ..self.run.into_owned() };
        for (suite, (build_millis, loaded)) in run.suites.iter_mut().zip(self.details) {
            (suite.build_millis, suite.loaded) = (build_millis, loaded.into_owned());
        }
        run
    }
}
