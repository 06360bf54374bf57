//! The files of one repository or submodule in a worktree, with their private git folder.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use git2::{Repository, build::CheckoutBuilder};

use super::{
    Repo, first_checkout, oid,
    repo::init_options,
    submodules::{self, Submodule},
    tree::tree,
    visible_history,
};
use crate::domain::id::{Sha, digest};

/// Running tests leaves these files behind. They are not committed, even if no `.gitignore` says so.
const TEST_BYPRODUCTS: &str = "\
    __pycache__/ *.py[co] .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ *.egg-info/ .venv \
    .coverage .coverage.* node_modules .nyc_output/ **/coverage/lcov* **/coverage/tmp/ \
    **/coverage/coverage-final.json **/coverage/clover.xml /target/ Cargo.lock ";

pub(super) struct Checkout {
    pub repo: Repo,
    tree: PathBuf,
    git_dir: PathBuf,
    history_cache: PathBuf,
    /// The submodules that are checked out now, by their paths.
    submodules: BTreeMap<String, Checkout>,
}

impl Checkout {
    /// Makes the private git folder. The tree stays empty until the first [`Self::reset`].
    pub fn new(
        repo: Repo,
        tree: PathBuf,
        git_dir: PathBuf,
        history_cache: PathBuf,
    ) -> Result<Self> {
        let mut config = Repository::init_opts(&git_dir, &init_options(true))?.config()?;
        config.set_bool("core.bare", false)?;
        // The user's own configuration must not decide what a commit's files look like.
        config.set_bool("core.autocrlf", false)?;
        config.set_bool("core.safecrlf", false)?;
        config.set_bool("core.symlinks", true)?;
        config.set_str("core.eol", "lf")?;
        config.set_str("core.excludesFile", "/dev/null")?;
        config.set_str("core.attributesFile", "/dev/null")?;
        // What happens inside a submodule is never committed, so git need not look at it.
        config.set_str("diff.ignoreSubmodules", "all")?;
        fs::write(git_dir.join("info/exclude"), TEST_BYPRODUCTS.replace(' ', "\n"))?;
        Ok(Self { repo, tree, git_dir, history_cache, submodules: BTreeMap::new() })
    }

    /// Makes the files and the visible history those of `commit`, in submodules too.
    pub fn reset(&mut self, commit: &Sha) -> Result<()> {
        let submodules = submodules::of(&self.repo, commit)?;
        let sources = submodules.iter().filter_map(|(submodule, source)| {
            Some((submodule.path.as_str(), source.as_ref().ok()?.dir()))
        });
        self.remove_submodules_except(&sources.collect())?;

        self.write_files(commit)?;
        self.set_head(commit)?;
        let pointer = self.tree.join(".git");
        remove(&pointer)?;
        fs::write(pointer, format!("gitdir: {}\n", self.git_dir.display()))?;

        for (submodule, source) in submodules {
            self.reset_submodule(&submodule, source.ok())
                .with_context(|| format!("in submodule {:?}", submodule.path))?;
        }
        Ok(())
    }

    fn write_files(&self, commit: &Sha) -> Result<()> {
        let index = self.git_dir.join("index");
        if !index.exists() && fs::read_dir(&self.tree)?.next().is_none() {
            let git = self.open()?;
            if first_checkout::fill(&git, &tree(&git, commit)?).is_ok() {
                return Ok(());
            }
            // What was written may hold a `.git`, or a link where a folder belongs.
            remove(&index)?;
            fs::read_dir(&self.tree)?.try_for_each(|entry| remove(&entry?.path()))?;
        }
        let git = self.open()?;
        let tree = tree(&git, commit)?;
        let mut options = CheckoutBuilder::new();
        options.force().remove_untracked(true);
        Ok(git.checkout_tree(tree.as_object(), Some(&mut options))?)
    }

    /// Moves `HEAD` to `commit`, and makes that commit's history the only one that is visible.
    pub fn set_head(&self, commit: &Sha) -> Result<()> {
        visible_history::show(self.repo.dir(), oid(commit), &self.git_dir, &self.history_cache)
            .context("cannot pack the commit's history")
    }

    /// Opens the private git folder for the host, which reads and writes the repository's objects.
    pub fn open(&self) -> Result<Repository> {
        let git = Repository::open_bare(&self.git_dir)?;
        git.set_odb(&self.repo.reopen()?.odb()?)?;
        git.set_workdir(&self.tree, false)?;
        Ok(git)
    }

    /// Removes each submodule that `sources` lacks, or takes from another repository.
    fn remove_submodules_except(&mut self, sources: &BTreeMap<&str, &Path>) -> io::Result<()> {
        let is_outdated =
            |path: &String, old: &mut Self| sources.get(path.as_str()) != Some(&old.repo.dir());
        for (path, old) in self.submodules.extract_if(.., is_outdated) {
            fs::remove_dir_all(&old.git_dir)?;
            fs::remove_dir_all(real_folder(&self.tree, Path::new(&path))?)?;
        }
        Ok(())
    }

    /// Checks a submodule out from `source`. Without a source, its folder is left empty.
    fn reset_submodule(&mut self, submodule: &Submodule, source: Option<Repo>) -> Result<()> {
        let tree = real_folder(&self.tree, Path::new(&submodule.path))?;
        let Some(repo) = source else { return Ok(()) };

        // A build's own `git submodule update --init` then finds nothing to write or fetch.
        let mut config = git2::Config::open(&self.git_dir.join("config"))?;
        config.set_str(&format!("submodule.{}.url", submodule.name), &submodule.url)?;
        config.set_bool(&format!("submodule.{}.active", submodule.name), true)?;
        let git_dir = self.git_dir.join("modules").join(digest(&[&submodule.path]));
        let checkout = match self.submodules.remove(&submodule.path) {
            Some(old) => Self { repo, ..old },
            None => Self::new(repo, tree, git_dir, self.history_cache.clone())?,
        };
        self.submodules.entry(submodule.path.clone()).or_insert(checkout).reset(&submodule.commit)
    }
}

/// Makes a folder in `tree`, where a job may have left links that lead out of it.
fn real_folder(tree: &Path, relative: &Path) -> io::Result<PathBuf> {
    let mut folder = tree.to_owned();
    for part in relative {
        folder.push(part);
        if !folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            remove(&folder)?;
            fs::create_dir(&folder)?;
        }
    }
    Ok(folder)
}

/// Removes whatever is at `path`, without following a link.
fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
