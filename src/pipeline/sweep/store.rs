//! Stores what the sweeps have read and found, in one record under `refs/atlasbot/sweep/`.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{
    domain::{
        id::Sha,
        sweep::state::{FORMAT, SweepState},
    },
    git::{Reach, Records, Remote, Repo},
};

const FOLDER: &str = "sweep";

pub struct SweepStore<'a> {
    repo: &'a Repo,
    head: &'a Sha,
    /// Gives the remote, if there is one, with a fresh token. A sweep can outlast a token.
    remote: Box<dyn Fn() -> Result<Option<Remote>> + 'a>,
}

impl<'a> SweepStore<'a> {
    /// The record in the repository itself.
    pub fn local(repo: &'a Repo, head: &'a Sha) -> Self {
        Self { repo, head, remote: Box::new(|| Ok(None)) }
    }

    pub fn remote(repo: &'a Repo, head: &'a Sha, remote: impl Fn() -> Result<Remote> + 'a) -> Self {
        Self { repo, head, remote: Box::new(move || remote().map(Some)) }
    }

    pub fn read(&self) -> Result<SweepState> {
        let Some(record) = self.records()?.list::<Value>(FOLDER, Reach::Tips)?.pop() else {
            return Ok(SweepState::default());
        };
        let is_known = record["format"].as_u64().is_none_or(|format| format <= FORMAT.into());
        ensure!(is_known, "a newer atlasbot has swept this repository; upgrade this one");
        serde_json::from_value(record)
            .with_context(|| format!("cannot read refs/atlasbot/{FOLDER}/state; delete that ref"))
    }

    /// Changes the state as it is now, since another job may have written to it meanwhile.
    pub fn update(&self, change: impl FnOnce(&mut SweepState)) -> Result<()> {
        let (mut state, files) = (self.read()?, self.repo.files(self.head)?);
        change(&mut state);
        state.read.retain(|path, _| files.binary_search(path).is_ok());
        Ok(self.records()?.put(&format!("{FOLDER}/state"), self.head, &state)?)
    }

    fn records(&self) -> Result<Records<'a>> {
        Ok(self.repo.records((self.remote)()?))
    }
}
