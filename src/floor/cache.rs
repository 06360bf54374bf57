//! Keeps results by all that they depend on: the tree, the recipe, the toolchains and the sandbox.
//!
//! An [`Entry`] is on the disk, where every change to the repository finds it. It holds a run of a
//! base, or the choice of a recipe, unless its key names one pull request. The host writes it, and
//! no job can reach its folder.
//! [`Memory`] holds the runs of trees with a change's code in them, and ends with the run.

use std::{
    collections::HashMap,
    fs,
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use anyhow::{Context, Result};
use serde::{Serialize, de::DeserializeOwned};
use tempfile::NamedTempFile;

use crate::{
    domain::{
        evidence::{Absent, RunSource, TreeRun},
        id::{Sha, digest},
        suite::{Anomaly, Ending, SuiteRun},
    },
    git::Repo,
    sandbox::Sandbox,
};

const FORMAT: &str = "results-1";

/// Tests can depend on the date, and unlocked dependencies move.
const MAX_AGE: Duration = Duration::from_hours(24);

/// The place for one value.
pub(super) struct Entry(PathBuf);

impl Entry {
    /// The place in the folder `cache` for what `key` names, when it was found out in `sandbox`.
    pub fn new(cache: &Path, sandbox: &Sandbox, key: &[&str]) -> Self {
        let sandbox = format!("{} {}", sandbox.confinement(), sandbox.uses_private_indexes());
        Self(cache.join(FORMAT).join(digest(&[key, &[&sandbox]].concat())))
    }

    /// An entry that is old or unreadable is as good as none.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&is_fresh(&self.0).then(|| fs::read(&self.0))?.ok()?).ok()
    }

    pub fn forget(&self) {
        // There may be nothing to remove.
        let _ = fs::remove_file(&self.0);
    }

    pub fn read_run(&self) -> Option<TreeRun> {
        Some(TreeRun { origin: RunSource::Cache, ..self.read()? })
    }

    /// Keeps a run of the whole suite, unless it may say more about the machine than about the tree.
    pub fn write_run(&self, run: &TreeRun) -> Result<()> {
        if run.selection.is_none() && is_reliable(run) { self.write(run) } else { Ok(()) }
    }

    pub fn write(&self, value: &impl Serialize) -> Result<()> {
        let folder = self.0.parent().unwrap_or(&self.0);
        let write = || -> Result<()> {
            fs::create_dir_all(folder)?;
            for entry in fs::read_dir(folder)?.flatten().filter(|entry| !is_fresh(&entry.path())) {
                // Another run may have removed it first.
                let _ = fs::remove_file(entry.path());
            }
            let mut file = NamedTempFile::new_in(folder)?;
            file.write_all(&serde_json::to_vec(value)?)?;
            file.persist(&self.0)?;
            Ok(())
        };
        write().with_context(|| format!("cannot cache test results in {}", folder.display()))
    }
}

/// What one run has found out, which its later passes need not find out again.
#[derive(Default)]
pub(super) struct Memory {
    runs: Mutex<HashMap<String, TreeRun>>,
    absent: Mutex<HashMap<Sha, Slot<Vec<Absent>>>>,
}

/// A value that the first thread to need it works out, while the others wait.
type Slot<T> = Arc<Mutex<Option<T>>>;

impl Memory {
    /// The run that was remembered under `key`, marked as cached.
    pub fn recall(&self, key: &str) -> Option<TreeRun> {
        let run = self.runs.lock().unwrap_or_else(PoisonError::into_inner).get(key).cloned()?;
        Some(TreeRun { origin: RunSource::Cache, ..run })
    }

    /// Keeps `run`, unless it may say more about the machine than about the tree.
    pub fn remember(&self, key: String, run: &TreeRun) {
        if is_reliable(run) {
            self.runs.lock().unwrap_or_else(PoisonError::into_inner).insert(key, run.clone());
        }
    }

    /// The paths that a checkout of `commit` lacks. Finding them means reading all its small files.
    pub fn absent(&self, repo: &Repo, commit: &Sha) -> Result<Vec<Absent>> {
        let mut slots = self.absent.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots.entry(commit.clone()).or_default().clone();
        drop(slots);
        let mut known = slot.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match &mut *known {
            Some(absent) => absent.clone(),
            none => none.insert(repo.absent_from_checkout(commit)?).clone(),
        })
    }
}

/// Whether everything was set up, built and finished, so that the results are the tree's own.
pub(super) fn is_reliable(run: &TreeRun) -> bool {
    let is_whole = |suite: &SuiteRun| {
        suite.load_errors.is_empty()
            && suite.anomalies.iter().all(|it| matches!(it, Anomaly::PatchedRunner { .. }))
    };
    has_exited(run) && run.suites.iter().all(is_whole)
}

/// Whether set-up worked, and each command started and exited by itself.
pub(super) fn has_exited(run: &TreeRun) -> bool {
    let is_own = |ending: Ending| matches!(ending, Ending::Exited(_)) && !ending.lacks_program();
    run.failed_setup.is_none() && run.suites.iter().all(|suite| is_own(suite.ending))
}

fn is_fresh(path: &Path) -> bool {
    let written = fs::metadata(path).and_then(|file| file.modified());
    written.is_ok_and(|time| time.elapsed().unwrap_or_default() < MAX_AGE)
}
