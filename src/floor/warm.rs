//! Keeps checkouts that were set up, so that a later experiment on the same commit can use them.
//!
//! A checkout is handed out again only when it is just as set-up left it. Whatever a run added is
//! removed, and if the run changed or removed anything, the checkout is thrown away instead.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs::{self, Metadata},
    io,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use sha2::{Digest, Sha256};

use crate::{git::Worktree, languages::files::is_test_file, project::Environment};

/// Each checkout has its own copy of the dependencies, so only a base and a head are kept.
const MAX_KEPT: usize = 2;

/// A checkout with its dependencies. It is removed when it is dropped.
pub(super) struct ReadyCheckout {
    pub environment: Environment,
    pub worktree: Worktree,
}

/// The checkouts that the experiments on one change have finished with, the oldest first. Each is
/// under a key that names its commit and its recipe, and never serves any others.
#[derive(Default)]
pub(super) struct WarmCheckouts(Mutex<Vec<(String, ReadyCheckout, Snapshot)>>);

impl WarmCheckouts {
    /// Takes out the checkout for `key`, if there is one and it can be restored.
    pub fn take(&self, key: &str) -> Option<(ReadyCheckout, Snapshot)> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let index = kept.iter().position(|(known, ..)| known == key)?;
        let (_, checkout, snapshot) = kept.remove(index);
        drop(kept);
        snapshot.restore().ok()?.then_some((checkout, snapshot))
    }

    pub fn keep(&self, key: String, checkout: ReadyCheckout, snapshot: Snapshot) {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|(known, ..)| *known != key);
        kept.push((key, checkout, snapshot));
        if kept.len() > MAX_KEPT {
            kept.remove(0);
        }
    }

    pub fn clear(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }
}

/// Everything that was in some folders at one moment.
pub(super) struct Snapshot {
    roots: Vec<PathBuf>,
    /// The folders whose contents may change.
    spared: Vec<PathBuf>,
    /// Whether the code that a runtime compiled since may stay.
    keeps_caches: bool,
    entries: HashMap<OsString, Entry>,
}

struct Entry {
    stamp: Stamp,
    /// The hash of a test file, which planting writes to and then puts back.
    content: Option<[u8; 32]>,
}

/// A stamp changes with any write to a file, even one that is undone, because no process can set
/// a change time.
#[derive(PartialEq)]
pub(super) struct Stamp {
    inode: u64,
    mode: u32,
    /// A folder has no size and change time here, because they follow from its entries.
    written: Option<(u64, i64, i64)>,
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let written = (!file.is_dir()).then(|| (file.len(), file.ctime(), file.ctime_nsec()));
        Self { inode: file.ino(), mode: file.mode(), written }
    }

    fn shape(&self) -> (u32, Option<u64>) {
        (self.mode, self.written.map(|(size, ..)| size))
    }
}

impl Snapshot {
    /// Records how set-up left `checkout`, unless some of that cannot be read.
    pub fn of(ReadyCheckout { environment, .. }: &ReadyCheckout) -> Option<Self> {
        Self::take(&[environment.root(), environment.scratch()]).ok()
    }

    /// The same for the checkout's own folder alone, so that a restore keeps what was built or compiled.
    pub fn of_tree(ReadyCheckout { environment, .. }: &ReadyCheckout) -> Option<Self> {
        Some(Self { keeps_caches: true, ..Self::take(&[environment.root()]).ok()? })
    }

    /// The same for all but what compilers write, since they tell for themselves what is stale.
    pub fn sparing_builds(ReadyCheckout { environment, .. }: &ReadyCheckout) -> Option<Self> {
        let outputs = environment.outputs();
        outputs.iter().try_for_each(fs::create_dir_all).ok()?;
        Self::take_sparing(&[environment.root(), environment.scratch()], outputs).ok()
    }

    fn take(roots: &[&Path]) -> io::Result<Self> {
        Self::take_sparing(roots, Vec::new())
    }

    fn take_sparing(roots: &[&Path], spared: Vec<PathBuf>) -> io::Result<Self> {
        let mut entries = Vec::new();
        for root in roots {
            let start = root.join("").as_os_str().len();
            walk(root, |path, file| {
                let name = path.as_os_str().as_bytes().get(start..).unwrap_or_default();
                let is_test = file.is_file() && is_test_file(&String::from_utf8_lossy(name));
                let content = is_test.then(|| hash(path)).transpose()?;
                entries.push((path.into(), Entry { stamp: Stamp::of(file), content }));
                Ok(!spared.iter().any(|folder| folder == path))
            })?;
        }
        let roots = roots.iter().map(PathBuf::from).collect();
        // A map that grew as it was filled would hash each path several times.
        Ok(Self { roots, spared, keeps_caches: false, entries: HashMap::from_iter(entries) })
    }

    /// Removes all that was added since. Returns whether the rest is as it was.
    pub fn restore(&self) -> io::Result<bool> {
        let mut intact = 0;
        for root in &self.roots {
            walk(root, |path, file| {
                let Some(entry) = self.entries.get(path.as_os_str()) else {
                    if self.keeps_caches && Environment::is_cache(path) {
                        return Ok(false);
                    }
                    let remove = if file.is_dir() { fs::remove_dir_all } else { fs::remove_file };
                    return remove(path).map(|()| false);
                };
                let stamp = Stamp::of(file);
                let is_intact = stamp == entry.stamp
                    || stamp.shape() == entry.stamp.shape()
                        && entry.content.is_some_and(|old| hash(path).is_ok_and(|new| new == old));
                intact += usize::from(is_intact);
                Ok(is_intact && !self.spared.iter().any(|folder| folder == path))
            })?;
        }
        Ok(intact == self.entries.len())
    }
}

/// Visits `root` and, wherever `visit` returns true for a folder, its entries. A repository's code
/// wrote these folders, so no link is followed.
fn walk(
    root: &Path,
    mut visit: impl FnMut(&Path, &Metadata) -> io::Result<bool>,
) -> io::Result<()> {
    let mut pending = vec![(root.to_owned(), root.symlink_metadata()?)];
    while let Some((path, file)) = pending.pop() {
        if visit(&path, &file)? && file.is_dir() {
            for entry in fs::read_dir(&path)? {
                let entry = entry?;
                pending.push((entry.path(), entry.metadata()?));
            }
        }
    }
    Ok(())
}

fn hash(path: &Path) -> io::Result<[u8; 32]> {
    Ok(Sha256::digest(fs::read(path)?).into())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// Runs `script` in a small checkout. Returns what is there after a restore, if that worked.
    fn restored_after(script: &str) -> Option<String> {
        let folder = tempfile::tempdir().unwrap();
        let shell = |script: &str| {
            let ran =
                Command::new("sh").args(["-ec", script]).current_dir(&folder).output().unwrap();
            assert!(ran.status.success(), "{ran:?}");
            String::from_utf8(ran.stdout).unwrap()
        };
        shell(
            "mkdir -p tree/lib outside; cd tree; echo a >lib/a.py; echo t >test_a.py; touch ../outside/x",
        );
        let snapshot = Snapshot::take(&[&folder.path().join("tree")]).unwrap();
        shell(&format!("cd tree; {script}"));
        snapshot
            .restore()
            .unwrap()
            .then(|| shell("find . ! -type d | sort | xargs; ls tree | xargs"))
    }

    #[test]
    fn what_a_run_added_is_removed_and_a_planted_file_may_be_put_back() {
        let script = "mkdir cache; touch cache/x lib/seen; ln -s ../outside link; \
                      echo planted >test_a.py; echo t >test_a.py";
        let expected = "./outside/x ./tree/lib/a.py ./tree/test_a.py\nlib test_a.py\n";
        assert_eq!(restored_after(script).as_deref(), Some(expected));
    }

    #[test]
    fn a_checkout_that_a_run_changed_is_not_restored() {
        for script in [
            "echo more >>lib/a.py",
            "rm lib/a.py",
            "chmod 700 lib",
            "rm -r lib; ln -s ../outside lib",
            "echo u >new; mv new test_a.py",
        ] {
            assert_eq!(restored_after(script), None, "{script}");
        }
    }
}
