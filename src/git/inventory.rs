//! Tells which version of a file a commit has, and which files recent commits changed.

use anyhow::Result;
use git2::{FileMode, ObjectType};

use super::{
    Repo, oid, sha,
    tree::{entry, tree},
};
use crate::domain::id::Sha;

impl Repo {
    /// The id and the size of the content at `path`, unless that is a link or no file.
    pub fn blob_at(&self, commit: &Sha, path: &str) -> Result<Option<(Sha, usize)>> {
        let git = self.git();
        let file = entry(&tree(&git, commit)?, path)?.filter(|entry| {
            entry.kind() == Some(ObjectType::Blob) && entry.filemode() != i32::from(FileMode::Link)
        });
        let Some(file) = file else { return Ok(None) };
        let (bytes, _) = git.odb()?.read_header(file.id())?;
        Ok(Some((sha(file.id()), bytes)))
    }

    /// The paths that each of the last `count` commits changed, newest first along first parents.
    /// The list ends where a shallow or partial clone's history does.
    pub fn recently_changed(&self, tip: &Sha, count: usize) -> Result<Vec<Vec<String>>> {
        let git = self.git();
        let (mut commit, mut changes) = (git.find_commit(oid(tip))?, Vec::new());
        while changes.len() < count
            && let Ok(parent) = commit.parent(0)
            && let (Ok(old), Ok(new)) = (parent.tree(), commit.tree())
            && let Ok(diff) = git.diff_tree_to_tree(Some(&old), Some(&new), None)
        {
            let paths = diff.deltas().filter_map(|delta| delta.new_file().path_bytes());
            changes.push(paths.map(|path| String::from_utf8_lossy(path).into_owned()).collect());
            commit = parent;
        }
        Ok(changes)
    }
}
