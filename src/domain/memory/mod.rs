//! What a repository's maintainers have taught us, and what its runs have shown.
//!
//! Memory is advice to critics and the coder. It never reaches the verifier, the floor or the verdict.

mod entry;
mod lesson;
mod recall;
#[cfg(test)]
mod tests;

use jiff::{SignedDuration, Timestamp};

pub use self::{
    entry::{Entry, Kind, Source},
    lesson::{FailureDetail, Lesson, worth_keeping},
    recall::Audience,
};
use super::id::MemoryId;

/// The most entries in a memory. Each entry is a git ref, and every fetch lists all of them.
const MAX_ENTRIES: usize = 200;
/// How long a failure is remembered. An older one says little about today's code.
const FAILURE_LIFETIME: SignedDuration = SignedDuration::from_hours(90 * 24);

/// The sorted file paths of the branch that memory is checked against.
#[derive(Debug, Clone, Default)]
pub struct BranchFiles(pub Vec<String>);

impl BranchFiles {
    /// Whether `path` is one of its files or folders.
    fn has(&self, path: &str) -> bool {
        let first_from =
            |start: &str| self.0.get(self.0.partition_point(|file| file.as_str() < start));
        let folder = format!("{path}/");
        first_from(path).is_some_and(|file| file == path)
            || first_from(&folder).is_some_and(|file| file.starts_with(&folder))
    }

    /// Returns `path` if it exists, or else the nearest folder above it that does. The name of a
    /// new file is untrusted text from the pull request's author, so it is not stored.
    pub fn anchor<'a>(&self, path: &'a str) -> Option<&'a str> {
        let folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
        std::iter::once(path).chain(folders).find(|path| self.has(path))
    }
}

/// The entries that apply to one branch, newest first.
#[derive(Debug, Clone, Default)]
pub struct Memory {
    entries: Vec<Entry>,
    /// The entries that no longer apply: old failures, and those whose files are gone from the
    /// branch.
    lapsed: Vec<MemoryId>,
}

/// No entry can be dropped to make room, because all of them are rules.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("memory holds {MAX_ENTRIES} rules, which is its limit; forget one first")]
pub struct Full;

/// The writes that are needed to store a lesson.
#[derive(Debug)]
pub struct Admission {
    pub entry: Entry,
    /// The entry to delete in order to make room, if any.
    pub displaced: Option<MemoryId>,
}

impl Memory {
    pub fn new(
        stored: impl IntoIterator<Item = Entry>,
        tree: &BranchFiles,
        now: Timestamp,
    ) -> Self {
        let has_lapsed = |entry: &Entry| {
            let is_old =
                entry.kind == Kind::Failure && now.duration_since(entry.date) > FAILURE_LIFETIME;
            is_old || !(entry.paths.is_empty() || entry.paths.iter().any(|path| tree.has(path)))
        };
        let (lapsed, mut entries): (Vec<_>, Vec<_>) =
            stored.into_iter().filter(Entry::is_readable).partition(has_lapsed);
        entries.sort_by(|a, b| (b.date, &a.id).cmp(&(a.date, &b.id)));
        Self { entries, lapsed: lapsed.into_iter().map(|entry| entry.id).collect() }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn lapsed(&self) -> &[MemoryId] {
        &self.lapsed
    }

    pub fn get(&self, id: &MemoryId) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.id == *id)
    }

    /// Works out how to store `entry`. A repeat is merged with the earlier entry. When memory is
    /// full, the oldest entry of the least important kind is dropped, but never a rule.
    pub fn admit(&self, entry: Entry) -> Result<Admission, Full> {
        if let Some(known) = self.get(&entry.id) {
            return Ok(Admission { entry: known.clone().merged(entry), displaced: None });
        }
        if self.entries.len() < MAX_ENTRIES {
            return Ok(Admission { entry, displaced: None });
        }
        let learnt = self.entries.iter().filter(|old| old.kind != Kind::Rule);
        let weakest = learnt.min_by_key(|old| (old.kind, old.date)).ok_or(Full)?;
        Ok(Admission { entry, displaced: Some(weakest.id.clone()) })
    }
}
