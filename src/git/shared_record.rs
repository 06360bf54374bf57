//! A record on a remote that several jobs may change at once, without losing each other's changes.

use anyhow::{Context, Result};
use serde::Serialize;

use super::{
    PushError, Reach, Remote, Repo,
    records::{FILE, prefix},
    sha,
};
use crate::domain::id::{Sha, digest};

const NAME: &str = "record";

/// The one record in a folder under `refs/atlasbot/`. Its commit is its version.
pub struct SharedRecord<'a> {
    pub repo: &'a Repo,
    pub remote: &'a Remote,
    pub folder: &'a str,
}

impl SharedRecord<'_> {
    /// The version that the last fetch of its folder brought. This makes no request.
    pub fn last_fetched(&self) -> Option<Sha> {
        let local = format!("refs/fetched/{}/{NAME}", digest(&[&prefix(self.folder)]));
        self.repo.git().refname_to_id(&local).ok().map(sha)
    }

    /// The version that the remote has now.
    pub fn fetch(&self) -> Result<Option<Sha>> {
        let prefix = prefix(self.folder);
        Ok(self.repo.fetch_for(Reach::Tips, self.remote, &[&prefix])?.remove(&(prefix + NAME)))
    }

    pub fn read(&self, version: &Sha) -> Result<Vec<u8>> {
        Ok(self.repo.read(version, FILE)?.unwrap_or_default())
    }

    /// Stores `value`, provided that the remote still has the version `old`.
    pub fn replace(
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
