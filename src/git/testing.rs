//! Real repositories for unit tests.

use std::{fs, path::PathBuf};

use tempfile::TempDir;

use super::{Repo, Worktree};
use crate::domain::id::Sha;

/// A repository in a temporary folder.
pub struct Scratch {
    pub repo: Repo,
    folder: TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { repo: Repo::init(&folder.path().join("repo")).unwrap(), folder }
    }

    /// A path in the working tree.
    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join("repo").join(path)
    }

    /// A path beside the repository, for worktrees and caches.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes the files and commits the whole working tree.
    pub fn commit(&self, files: &[(&str, &str)]) -> Sha {
        for (path, content) in files {
            fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
            fs::write(self.path(path), content).unwrap();
        }
        self.repo.commit_all("Change").unwrap()
    }

    pub fn checkout(&self, commit: &Sha) -> Worktree {
        self.repo.checkout(commit, &self.beside("worktrees")).unwrap()
    }
}
