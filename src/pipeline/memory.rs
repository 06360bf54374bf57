//! Stores a repository's memory in git. Each entry has its own ref, so concurrent writes are safe.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

use crate::{
    domain::{
        id::{MemoryId, Sha},
        memory::{BranchFiles, Entry, Full, Lesson, Memory, Source},
    },
    git::{PushError, Reach, Records, Remote, Repo},
};

const FOLDER: &str = "memory";

/// A repository's memory, on its remote or in the repository itself.
pub struct MemoryStore<'a> {
    pub repo: &'a Repo,
    pub remote: Option<Remote>,
    /// The commit whose files decide which entries still apply.
    pub tip: &'a Sha,
    /// Whether `tip` is the default branch's. Only then does a missing file count as deleted.
    pub is_default_branch: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum NotStored {
    #[error(transparent)]
    Full(#[from] Full),
    #[error(transparent)]
    Push(#[from] PushError),
}

impl MemoryStore<'_> {
    pub fn read(&self) -> Result<Memory> {
        let stored = self.stored()?;
        let tree = if stored.is_empty() { BranchFiles::default() } else { self.tree()? };
        Ok(Memory::new(stored, &tree, Timestamp::now()))
    }

    /// Memory is advice, so a run goes on without it when it cannot be read.
    pub fn read_or_go_without(&self) -> Memory {
        self.read()
            .inspect_err(|error| tracing::warn!("going on without memory: {error:#}"))
            .unwrap_or_default()
    }

    /// Stores the lesson, and deletes the entries that have lapsed.
    pub fn write(&self, lesson: Lesson, source: Source) -> Result<Entry, NotStored> {
        let (tree, now) = (self.tree().map_err(PushError::Failed)?, Timestamp::now());
        let memory = Memory::new(self.stored().map_err(PushError::Failed)?, &tree, now);
        let change = memory.admit(lesson.into_entry(&tree, source, now))?;
        let lapsed = memory.lapsed().iter().filter(|_| self.is_default_branch);
        lapsed.chain(&change.displaced).try_for_each(|id| self.forget(id))?;
        self.records().put(&name(&change.entry.id), self.tip, &change.entry)?;
        Ok(change.entry)
    }

    /// Stores lessons from other work. Errors are logged, so that they never fail that work.
    pub fn learn(&self, lessons: impl IntoIterator<Item = Lesson>, source: &Source) {
        if let Err(error) =
            lessons.into_iter().try_for_each(|lesson| self.write(lesson, source.clone()).map(drop))
        {
            tracing::warn!("nothing was added to memory: {error:#}");
        }
    }

    pub fn forget(&self, id: &MemoryId) -> Result<(), PushError> {
        self.records().delete(&name(id))
    }

    /// Reads all the entries. One that this version cannot parse is skipped, but not deleted.
    fn stored(&self) -> Result<Vec<Entry>> {
        let records: Vec<Value> =
            self.records().also_fetching(super::advice::FOLDER).list(FOLDER, Reach::Tips)?;
        Ok(records.into_iter().filter_map(|record| serde_json::from_value(record).ok()).collect())
    }

    fn records(&self) -> Records<'_> {
        self.repo.records(self.remote.clone())
    }

    fn tree(&self) -> Result<BranchFiles> {
        self.repo.files(self.tip).map(BranchFiles)
    }
}

fn name(id: &MemoryId) -> String {
    format!("{FOLDER}/{id}")
}
