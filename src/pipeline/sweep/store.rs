//! Stores what the sweeps have read and found, in one record under `refs/atlasbot/sweep/`.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{
    domain::{
        id::Sha,
        sweep::state::{FORMAT, SweepState},
    },
    git::{Reach, Remote, Repo, SharedRecord},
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
        let records = self.repo.records((self.remote)()?);
        records.list(FOLDER, Reach::Tips)?.pop().map_or_else(|| Ok(SweepState::default()), decode)
    }

    /// Changes the state as it is now, since another job may have written to it meanwhile.
    pub fn update(&self, change: impl Fn(&mut SweepState)) -> Result<()> {
        let (mut state, files) = (self.read()?, self.repo.files(self.head)?);
        let change = |state: &mut SweepState| {
            change(state);
            state.read.retain(|path, _| files.binary_search(path).is_ok());
        };
        let Some(remote) = &(self.remote)()? else {
            change(&mut state);
            return Ok(self.repo.records(None).put(
                &format!("{FOLDER}/record"),
                self.head,
                &state,
            )?);
        };
        let record = SharedRecord { repo: self.repo, remote, folder: FOLDER };
        record.update(self.head, |json| decode(serde_json::from_slice(json)?), change)
    }
}

fn decode(record: Value) -> Result<SweepState> {
    let is_known = record["format"].as_u64().is_none_or(|format| format <= FORMAT.into());
    ensure!(is_known, "a newer atlasbot has swept this repository; upgrade this one");
    serde_json::from_value(record)
        .with_context(|| format!("cannot read refs/atlasbot/{FOLDER}/record; delete that ref"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;

    #[test]
    fn what_another_job_stores_during_a_change_is_kept() {
        let scratch = Scratch::new();
        let head = scratch.commit(&[("a.py", "")]);
        let origin = Repo::mirror(&scratch.beside("origin")).unwrap();
        let remote = || Ok(Remote { url: origin.dir().display().to_string(), token: "".into() });
        let store = SweepStore::remote(&scratch.repo, &head, remote);

        let read_a_file = |state: &mut SweepState| {
            store.update(|other| other.issue = Some(7)).unwrap();
            state.read.insert("a.py".to_owned(), head.clone());
        };
        store.update(read_a_file).unwrap();
        let state = store.read().unwrap();
        assert_eq!((state.issue, state.read.len()), (Some(7), 1));
    }
}
