//! A record on a remote that several jobs may change at once, without losing each other's changes.

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::{
    PushError, Reach, Remote, Repo,
    records::{FILE, prefix},
    sha,
};
use crate::domain::id::{Sha, digest};

const NAME: &str = "record";

/// How often a change is made again because another job's came first.
const MAX_ATTEMPTS: usize = 8;

/// The one record in a folder under `refs/atlasbot/`. Its commit is its version.
pub struct SharedRecord<'a> {
    pub repo: &'a Repo,
    pub remote: &'a Remote,
    pub folder: &'a str,
}

impl SharedRecord<'_> {
    /// The value that the remote has now, or the default if it has none.
    pub fn read<V: Default>(&self, decode: impl Fn(&[u8]) -> Result<V>) -> Result<V> {
        self.value_at(self.fetch()?.as_ref(), decode)
    }

    /// Makes `change`, and stores the result if it differs. It starts from the value that was last
    /// fetched, so a change that changes nothing costs no request.
    pub fn update<V: Clone + Default + PartialEq + Serialize, T>(
        &self,
        about: &Sha,
        decode: impl Fn(&[u8]) -> Result<V>,
        change: impl Fn(&mut V) -> T,
    ) -> Result<T> {
        let mut version = self.last_fetched();
        for _ in 0..MAX_ATTEMPTS {
            let before = self.value_at(version.as_ref(), &decode)?;
            let mut value = before.clone();
            let result = change(&mut value);
            if value == before {
                return Ok(result);
            }
            let Err(error) = self.replace(version.as_ref(), about, &value) else {
                return Ok(result);
            };
            // Remotes word a lost race in many ways, so where the ref is now tells what happened.
            let latest = self.fetch()?;
            if latest == version && !matches!(error, PushError::Moved) {
                return Err(error.into());
            }
            version = latest;
        }
        bail!("other jobs kept changing {}{NAME}", prefix(self.folder))
    }

    /// The version that the last fetch of its folder brought. This makes no request.
    fn last_fetched(&self) -> Option<Sha> {
        let local = format!("refs/fetched/{}/{NAME}", digest(&[&prefix(self.folder)]));
        self.repo.git().refname_to_id(&local).ok().map(sha)
    }

    /// The version that the remote has now.
    fn fetch(&self) -> Result<Option<Sha>> {
        let prefix = prefix(self.folder);
        Ok(self.repo.fetch_for(Reach::Tips, self.remote, &[&prefix])?.remove(&(prefix + NAME)))
    }

    fn value_at<V: Default>(
        &self,
        version: Option<&Sha>,
        decode: impl Fn(&[u8]) -> Result<V>,
    ) -> Result<V> {
        let Some(version) = version else { return Ok(V::default()) };
        decode(&self.repo.read(version, FILE)?.unwrap_or_default())
    }

    /// Stores `value`, provided that the remote still has the version `old`.
    fn replace(
        &self,
        old: Option<&Sha>,
        about: &Sha,
        value: &impl Serialize,
    ) -> Result<(), PushError> {
        let record = self.repo.record(self.folder, about, value).context("cannot make a record")?;
        let (refspec, none) =
            (format!("+{record}:{}{NAME}", prefix(self.folder)), git2::Oid::ZERO_SHA1);
        self.repo.send(self.remote, &refspec, Some(old.unwrap_or(&sha(none))))
    }
}
