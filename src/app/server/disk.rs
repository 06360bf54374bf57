//! Keeps the repositories' folders within the disk budget, without disturbing a run.
//!
//! Each repository has `repos/OWNER/NAME/`. A job holds a shared lock on a file in it, and touches
//! that file; collection takes the lock exclusively, or passes the repository by.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result};

use crate::github::RepoName;

const LOCK: &str = "in-use.lock";
/// Worktrees. With no job going, whatever is here was left by a process that was killed.
const LEFTOVERS: &str = "work";
/// Cheapest to lose first.
const EVICTABLE: [&str; 2] = ["cache", "mirror"];

#[derive(Clone)]
pub struct Disk {
    repositories: PathBuf,
    trash: PathBuf,
}

impl Disk {
    pub fn new(data_dir: PathBuf) -> Self {
        Self { repositories: data_dir.join("repos"), trash: data_dir.join("trash") }
    }

    /// Protects a repository's folder from collection until the file is dropped.
    pub fn hold(&self, repo: &RepoName) -> Result<File> {
        let folder = self.repositories.join(repo.key());
        let hold = || {
            fs::create_dir_all(&folder)?;
            let lock = open_lock(&folder)?;
            lock.lock_shared()?;
            lock.set_modified(SystemTime::now())?;
            io::Result::Ok(lock)
        };
        hold().with_context(|| format!("cannot use {}", folder.display()))
    }

    /// Removes leftovers, then evicts until at most `budget` bytes remain or all that is left is in
    /// use. Returns the bytes that remain.
    pub fn collect(&self, budget: u64) -> Result<u64> {
        let mut folders: Vec<PathBuf> =
            children(&self.repositories).flat_map(|owner| children(&owner)).collect();
        // The command line may share the data folder, and takes no lock.
        folders.retain(|folder| folder.join(LOCK).exists());
        folders.sort_by_cached_key(|folder| {
            folder.join(LOCK).metadata().and_then(|lock| lock.modified()).ok()
        });
        for folder in &folders {
            self.discard(folder, LEFTOVERS)?;
        }
        let mut used = folders.iter().map(|folder| size(folder)).fold(0, u64::saturating_add);
        for (part, folder) in
            EVICTABLE.iter().flat_map(|part| folders.iter().map(move |folder| (part, folder)))
        {
            if used <= budget {
                break;
            }
            used = used.saturating_sub(self.discard(folder, part)?);
        }
        for discarded in children(&self.trash) {
            remove(&discarded).with_context(|| format!("cannot remove {}", discarded.display()))?;
        }
        Ok(used)
    }

    /// Moves a part to the trash unless the repository is in use, and returns its size. A rename
    /// keeps the lock short, and a crash cannot leave half a mirror.
    fn discard(&self, folder: &Path, part: &str) -> io::Result<u64> {
        let part = folder.join(part);
        if !part.exists() {
            return Ok(0);
        }
        let lock = open_lock(folder)?;
        if lock.try_lock().is_err() {
            return Ok(0);
        }
        let discarded = self.trash.join(format!("{:016x}", fastrand::u64(..)));
        fs::create_dir_all(&self.trash)?;
        fs::rename(&part, &discarded)?;
        drop(lock);
        Ok(size(&discarded))
    }
}

fn open_lock(folder: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(folder.join(LOCK))
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Follows no links, and passes over what vanishes meanwhile.
fn walk(root: &Path) -> impl Iterator<Item = ignore::DirEntry> {
    ignore::WalkBuilder::new(root).standard_filters(false).build().flatten()
}

fn size(root: &Path) -> u64 {
    let files = walk(root).filter_map(|entry| entry.metadata().ok()).filter(fs::Metadata::is_file);
    files.map(|file| file.len()).fold(0, u64::saturating_add)
}

/// Go's module cache, for one, makes its folders read-only.
fn remove(root: &Path) -> io::Result<()> {
    #[cfg(unix)]
    for folder in walk(root).filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir())) {
        use std::os::unix::fs::PermissionsExt;
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o700)).ok();
    }
    match fs::remove_dir_all(root) {
        // Another process on this machine got there first.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Gives a repository 100 bytes in each part, last used `age` hours ago.
    fn fill(disk: &Disk, name: &str, age: u64) -> File {
        let lock = disk.hold(&name.parse().unwrap()).unwrap();
        lock.set_modified(SystemTime::now() - Duration::from_hours(age)).unwrap();
        for part in ["work", "cache", "mirror"] {
            let folder = disk.repositories.join(name).join(part);
            fs::create_dir(&folder).unwrap();
            fs::write(folder.join("data"), [0; 100]).unwrap();
        }
        lock
    }

    fn parts(disk: &Disk, name: &str) -> Vec<&'static str> {
        let kept = |part: &&str| disk.repositories.join(name).join(part).exists();
        ["work", "cache", "mirror"].into_iter().filter(kept).collect()
    }

    #[test]
    fn leftovers_always_go_then_old_caches_then_old_mirrors() {
        let data = tempfile::tempdir().unwrap();
        let disk = Disk::new(data.path().into());
        fill(&disk, "acme/new", 1).unlock().unwrap();
        fill(&disk, "acme/old", 9).unlock().unwrap();

        assert_eq!(disk.collect(1000).unwrap(), 400);
        assert_eq!(disk.collect(300).unwrap(), 300);
        assert_eq!(parts(&disk, "acme/old"), ["mirror"]);
        assert_eq!(parts(&disk, "acme/new"), ["cache", "mirror"]);

        assert_eq!(disk.collect(150).unwrap(), 100);
        assert_eq!(parts(&disk, "acme/old"), [""; 0]);
        assert_eq!(parts(&disk, "acme/new"), ["mirror"]);
        assert_eq!(children(&disk.trash).count(), 0);
    }

    #[test]
    fn a_repository_in_use_is_left_alone() {
        let data = tempfile::tempdir().unwrap();
        let disk = Disk::new(data.path().into());
        let _running = fill(&disk, "acme/busy", 9);
        fill(&disk, "acme/idle", 1).unlock().unwrap();

        assert_eq!(disk.collect(0).unwrap(), 300);
        assert_eq!(parts(&disk, "acme/busy"), ["work", "cache", "mirror"]);
    }

    #[test]
    #[cfg(unix)]
    fn a_link_in_a_cache_is_neither_counted_nor_followed() {
        let (data, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::write(outside.path().join("precious"), [0; 5000]).unwrap();
        let disk = Disk::new(data.path().into());
        fill(&disk, "acme/shop", 1).unlock().unwrap();
        std::os::unix::fs::symlink(outside.path(), disk.repositories.join("acme/shop/cache/link"))
            .unwrap();

        assert_eq!(disk.collect(1000).unwrap(), 200);
        assert_eq!(disk.collect(0).unwrap(), 0);
        assert!(outside.path().join("precious").exists());
    }
}
