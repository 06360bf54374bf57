//! Stores the state that must outlive a machine as commits under `refs/atlasbot/`.
//!
//! A record is a child of the commit that it is about, which it thereby keeps reachable. Its tree
//! is that commit's plus one JSON file: were the other files left out, GitHub would see workflows
//! being deleted, and refuse the push.

use anyhow::{Context, Result, ensure};
use serde::{Serialize, de::DeserializeOwned};

use super::{Edit, PushError, Reach, Remote, Repo, oid, sha};
use crate::domain::{
    id::Sha,
    proposal::{self, Proposal, Target},
};

const ROOT: &str = "refs/atlasbot";
pub(super) const FILE: &str = ".atlasbot-record.json";

/// The records on a remote, or in the repository itself.
pub struct Records<'a> {
    repo: &'a Repo,
    remote: Option<Remote>,
    /// Another folder that each listing fetches, which saves a request later.
    companion: Option<&'a str>,
}

impl Repo {
    pub fn records(&self, remote: Option<Remote>) -> Records<'_> {
        Records { repo: self, remote, companion: None }
    }

    /// Makes the commit of a record, which no ref names yet.
    pub(super) fn record(&self, name: &str, about: &Sha, value: &impl Serialize) -> Result<Sha> {
        let content = serde_json::to_vec(value).context("cannot encode a record")?;
        let files = self.compose(about, &[Edit::Write { path: FILE.to_owned(), content }])?;
        self.recommit(&files, about, &format!("Record {name}"))
    }
}

impl<'a> Records<'a> {
    pub fn also_fetching(self, folder: &'a str) -> Self {
        Self { companion: Some(folder), ..self }
    }

    /// The proposals for `target`, newest first, with their commits fetched.
    pub fn proposals(&self, target: &Target) -> Result<Vec<Proposal>> {
        let mut proposals: Vec<Proposal> = self.list(&folder(target), Reach::Ancestors)?;
        let known = proposals.iter().all(|stored| stored.format <= proposal::FORMAT);
        ensure!(known, "a newer atlasbot stored a proposal here; upgrade this one");
        proposals.sort_by_key(|proposal| std::cmp::Reverse(proposal.created));
        Ok(proposals)
    }

    pub fn propose(&self, proposal: &Proposal) -> Result<(), PushError> {
        self.put(&name(proposal), &proposal.candidate, proposal)
    }

    pub fn withdraw(&self, proposal: &Proposal) -> Result<(), PushError> {
        self.delete(&name(proposal))
    }

    /// Stores `value` as `refs/atlasbot/<name>`, replacing what was there.
    pub fn put(&self, name: &str, about: &Sha, value: &impl Serialize) -> Result<(), PushError> {
        let record = self.repo.record(name, about, value)?;
        let name = format!("{ROOT}/{name}");
        match &self.remote {
            Some(remote) => self.repo.send(remote, &format!("+{record}:{name}"), None),
            None => {
                let git = self.repo.git();
                git.reference(&name, oid(&record), true, "atlasbot")
                    .context("cannot write a ref")?;
                Ok(())
            }
        }
    }

    /// Every record under `refs/atlasbot/<folder>/`.
    pub fn list<T: DeserializeOwned>(&self, folder: &str, reach: Reach) -> Result<Vec<T>> {
        let (companion, prefix) = (self.companion.map(prefix), prefix(folder));
        let records: Vec<Sha> = match &self.remote {
            Some(remote) => {
                let folders = Vec::from_iter(companion.as_deref().into_iter().chain([&*prefix]));
                let mut found = self.repo.fetch_for(reach, remote, &folders)?;
                found.retain(|name, _| name.starts_with(&prefix));
                found.into_values().collect()
            }
            None => {
                let git = self.repo.git();
                let found = git.references_glob(&format!("{prefix}*"))?.flatten();
                found.filter_map(|reference| reference.target().map(sha)).collect()
            }
        };
        let read = |record: &Sha| {
            let json = self.repo.read(record, FILE)?.unwrap_or_default();
            serde_json::from_slice(&json).with_context(|| {
                format!("cannot read the record {} under {prefix}; delete its ref", record.short())
            })
        };
        records.iter().map(read).collect()
    }

    /// Deletes a record. It is not an error if the record does not exist.
    pub fn delete(&self, name: &str) -> Result<(), PushError> {
        let name = format!("{ROOT}/{name}");
        match &self.remote {
            Some(remote) => self.repo.send(remote, &format!(":{name}"), None),
            None => {
                if let Ok(mut reference) = self.repo.git().find_reference(&name) {
                    reference.delete().context("cannot delete a ref")?;
                }
                Ok(())
            }
        }
    }
}

pub(super) fn prefix(folder: &str) -> String {
    format!("{ROOT}/{folder}/")
}

fn folder(target: &Target) -> String {
    format!("proposals/{}", target.key())
}

fn name(proposal: &Proposal) -> String {
    format!("{}/{}", folder(&proposal.target), proposal.id())
}
