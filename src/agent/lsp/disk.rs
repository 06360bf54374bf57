//! Notices the files that the coder has changed, by any tool, since a server last heard of them.

use std::{
    collections::BTreeMap,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

/// The numbers are the protocol's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileChange {
    Created = 1,
    Changed = 2,
    Deleted = 3,
}

/// The size and the time of last change of each file that git does not ignore.
#[derive(Default)]
pub struct Snapshot(BTreeMap<PathBuf, (u64, i64, i64)>);

impl Snapshot {
    pub fn of(root: &Path) -> Self {
        let entries = ignore::WalkBuilder::new(root)
            .standard_filters(false)
            .git_ignore(true)
            .require_git(false)
            .filter_entry(|entry| entry.file_name() != ".git")
            .build();
        let stamps = entries.flatten().filter_map(|entry| {
            let file = entry.metadata().ok().filter(|metadata| metadata.is_file())?;
            Some((entry.into_path(), (file.len(), file.ctime(), file.ctime_nsec())))
        });
        Self(stamps.collect())
    }

    /// Takes the snapshot again, and lists how it differs.
    pub fn update(&mut self, root: &Path) -> Vec<(PathBuf, FileChange)> {
        let mut before = std::mem::replace(self, Self::of(root)).0;
        let written = self.0.iter().filter_map(|(path, stamp)| match before.remove(path) {
            None => Some((path.clone(), FileChange::Created)),
            Some(old) => (old != *stamp).then(|| (path.clone(), FileChange::Changed)),
        });
        let mut changes = Vec::from_iter(written);
        changes.extend(before.into_keys().map(|path| (path, FileChange::Deleted)));
        changes
    }
}
