//! Keeps the results of base runs, by tree and command.
//!
//! An entry is written by the host from a run of that very tree, and no job can reach the folder.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::rig::Rig;
use crate::domain::{
    evidence::{Origin, Run},
    id::digest,
    suite::{Anomaly, Ending, SuiteRun},
};

const FORMAT: &str = "results-1";

/// Tests can depend on the date, and unlocked dependencies move.
const MAX_AGE: Duration = Duration::from_hours(24);

/// The place for the results of one rig's base.
pub(super) struct Entry(PathBuf);

impl Entry {
    pub fn of(rig: &Rig) -> Result<Self> {
        let key = digest(&[
            rig.inputs.repo.tree_of(rig.base)?.as_str(),
            &serde_json::to_string(&(&rig.plan.commands, &rig.inputs.policy.verify.report))?,
            &rig.plan.fingerprint(),
            &rig.sandbox.confinement().to_string(),
        ]);
        Ok(Self(rig.inputs.cache.join(FORMAT).join(key)))
    }

    /// An entry that is old or unreadable is as good as none.
    pub fn read(&self) -> Option<Run> {
        let bytes = is_fresh(&self.0).then(|| fs::read(&self.0))?.ok()?;
        Some(Run { origin: Origin::Cache, ..serde_json::from_slice(&bytes).ok()? })
    }

    /// Keeps `run`, unless it may say more about the machine than about the tree.
    pub fn write(&self, run: &Run) -> Result<()> {
        if run.failed_setup.is_some() || !run.suites.iter().all(is_settled) {
            return Ok(());
        }
        let folder = self.0.parent().unwrap_or(&self.0);
        let write = || -> Result<()> {
            fs::create_dir_all(folder)?;
            for entry in fs::read_dir(folder)?.flatten().filter(|entry| !is_fresh(&entry.path())) {
                // Another run may have removed it first.
                let _ = fs::remove_file(entry.path());
            }
            let mut file = NamedTempFile::new_in(folder)?;
            file.write_all(&serde_json::to_vec(run)?)?;
            file.persist(&self.0)?;
            Ok(())
        };
        write().with_context(|| format!("cannot cache test results in {}", folder.display()))
    }
}

fn is_settled(suite: &SuiteRun) -> bool {
    match suite.ending {
        // The shell's codes for a program that is missing.
        Ending::Exited(126 | 127) => false,
        Ending::Exited(_) => {
            let is_the_trees = |anomaly| matches!(anomaly, &Anomaly::PatchedRunner { .. });
            suite.load_errors.is_empty() && suite.anomalies.iter().all(is_the_trees)
        }
        _ => false,
    }
}

fn is_fresh(path: &Path) -> bool {
    let written = fs::metadata(path).and_then(|file| file.modified());
    written.is_ok_and(|time| time.elapsed().unwrap_or_default() < MAX_AGE)
}
