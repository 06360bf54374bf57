//! Remembers the command line's latest review of each commit and branch, for `fix` to find.
//!
//! The store has the receipts. Each file here, in the repository's own data folder, names one run.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};

use super::engine::Engine;
use crate::{
    domain::{
        id::{Sha, digest},
        receipt::Receipt,
    },
    git::Repo,
};

pub struct LastReviews<'a> {
    engine: &'a Engine,
    folder: PathBuf,
}

impl<'a> LastReviews<'a> {
    pub fn of(engine: &'a Engine, repo: &Repo) -> Result<Self> {
        Ok(Self { engine, folder: engine.home_of(repo, None)?.join("reviews") })
    }

    pub fn remember(&self, receipt: &Receipt, branch: Option<&str>) -> Result<()> {
        let written = fs::create_dir_all(&self.folder).and_then(|()| {
            let run = receipt.run.to_string();
            self.files(&receipt.head, branch).try_for_each(|file| fs::write(file, &run))
        });
        written.with_context(|| format!("cannot write to {}", self.folder.display()))
    }

    /// The latest review of `head`, or else of an earlier commit of `branch`.
    pub fn recall(&self, head: &Sha, branch: Option<&str>) -> Result<Option<Receipt>> {
        let mut runs = self.files(head, branch).filter_map(|file| fs::read_to_string(file).ok());
        match runs.find_map(|run| run.parse().ok()) {
            Some(run) => self.engine.store().receipt(&run),
            None => Ok(None),
        }
    }

    fn files(&self, head: &Sha, branch: Option<&str>) -> impl Iterator<Item = PathBuf> {
        let names = [Some(head.to_string()), branch.map(|branch| digest(&[branch]))];
        names.into_iter().flatten().map(|name| self.folder.join(name))
    }
}
