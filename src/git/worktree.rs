//! A checkout in which untrusted code may run.
//!
//! It has a git folder of its own, outside the tree. Tools inside find a working `git` with the
//! commit's history and the tags in it, but none of the repository's other objects, refs, remotes,
//! credentials or hooks. The user's `git worktree list` stays as it was, and the host never reads
//! the tree's `.git`.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
};

use anyhow::{Context, Result, anyhow};
use git2::{IndexAddOption, StatusOptions};
use tempfile::TempDir;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Repo, checkout::Checkout, commits::write, lfs, staging::stage_edits, tree::tree};
use crate::domain::id::Sha;

/// A checkout that is removed from the disk when it is dropped.
pub struct Worktree {
    removal: DropGuard,
    checkout: Mutex<Checkout>,
    tree: PathBuf,
    git_dir: PathBuf,
    folder: TempDir,
}

/// A worktree that is checked out when it is first wanted, if ever.
pub struct LazyWorktree {
    repo: Repo,
    commit: Sha,
    parent: PathBuf,
    made: OnceLock<Result<Worktree>>,
}

impl LazyWorktree {
    pub fn new(repo: Repo, commit: Sha, parent: PathBuf) -> Self {
        Self { repo, commit, parent, made: OnceLock::new() }
    }

    pub fn get(&self) -> Result<&Worktree> {
        let made = self.made.get_or_init(|| self.repo.checkout(&self.commit, &self.parent));
        made.as_ref().map_err(|error| anyhow!("{error:#}"))
    }
}

impl Repo {
    /// Checks `commit` out, with its submodules, in a new folder under `parent`.
    pub fn checkout(&self, commit: &Sha, parent: &Path) -> Result<Worktree> {
        self.require_files_of(commit)?;
        fs::create_dir_all(parent).with_context(|| format!("cannot make {}", parent.display()))?;
        let folder = TempDir::with_prefix_in("w", parent.canonicalize()?)?;
        let (tree, git_dir) = (folder.path().join("tree"), folder.path().join("git"));
        fs::create_dir(&tree)?;

        let cache = self.history_cache.clone().unwrap_or_else(|| folder.path().join("history"));
        let checkout = Checkout::new(self.clone(), tree.clone(), git_dir.clone(), cache)?.into();
        let removal = CancellationToken::new().drop_guard();
        let worktree = Worktree { removal, checkout, tree, git_dir, folder };
        worktree.reset(commit).with_context(|| format!("cannot check out {}", commit.short()))?;
        Ok(worktree)
    }
}

impl Worktree {
    pub fn path(&self) -> &Path {
        &self.tree
    }

    /// A token that is cancelled when the checkout is removed.
    pub fn removal(&self) -> &CancellationToken {
        self.removal.token()
    }

    /// The paths that `git` must read, and must not write, inside. A reset does not change them.
    pub fn git_paths(&self) -> Vec<PathBuf> {
        vec![self.git_dir.clone()]
    }

    /// Makes the files and the visible history those of `commit`. Ignored files, such as installed
    /// dependencies, stay. No job that can write the worktree may be running meanwhile.
    pub fn reset(&self, commit: &Sha) -> Result<()> {
        self.lock().reset(commit)
    }

    /// Ignores every file that is untracked now, so that what set-up wrote is not committed.
    pub fn overlook_untracked(&self) -> Result<()> {
        let git = self.lock().open()?;
        let mut exclude =
            fs::File::options().append(true).open(self.git_dir.join("info/exclude"))?;
        let mut options = StatusOptions::new();
        let statuses =
            git.statuses(Some(options.include_untracked(true).exclude_submodules(true)))?;
        for entry in statuses.iter().filter(|entry| entry.status().is_wt_new()) {
            let path = String::from_utf8_lossy(entry.path_bytes());
            writeln!(exclude, "/{}", globset::escape(&path).replace('\n', "?"))?;
        }
        Ok(())
    }

    /// Has the next commit take the files that match `pathspec`, even if they are ignored.
    pub fn track(&self, pathspec: &str) -> Result<()> {
        let git = self.lock().open()?;
        let mut index = git.index()?;
        index.add_all([pathspec], IndexAddOption::FORCE, None)?;
        Ok(index.write()?)
    }

    /// Commits the edits of every file that is not ignored, on `parent`, into the repository.
    pub fn commit(&self, parent: &Sha, message: &str) -> Result<Sha> {
        let checkout = self.lock();
        let edited = stage_edits(&checkout, self.folder.path())?;
        let commit =
            write(&checkout.open()?, edited, &[parent], message, &checkout.repo.signature()?)?;
        checkout.set_head(&commit)?;
        Ok(commit)
    }

    /// Whether Git LFS tracks `path`, which is relative to the root and need not exist.
    pub fn is_in_lfs(&self, path: &Path) -> Result<bool> {
        lfs::tracks(&self.lock().open()?, path)
    }

    /// The files that Git LFS tracks here, and that `edited` gives new content.
    pub fn lfs_writes(&self, base: &Sha, edited: &Sha) -> Result<Vec<String>> {
        let git = self.lock().open()?;
        lfs::written(&git, &tree(&git, base)?, &tree(&git, edited)?)
    }

    fn lock(&self) -> MutexGuard<'_, Checkout> {
        self.checkout.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
