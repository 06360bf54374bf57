//! Keeps the history of commits in packs that never change, so that checkouts can share them.
//!
//! A commit's history is a stack of packs. Each holds what some commits along its first parents
//! add to the packs below, and the older packs hold more commits. So a new commit costs one small
//! pack, and an ancestor can use the lower part of the stack. Only the host writes here.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::Result;
use git2::{Odb, OdbLookupFlags, Oid};
use serde::{Deserialize, Serialize};

use super::packs::{ObjectSource, pack_files};
use crate::domain::id::digest;

/// A pack is merged with those above it once they hold this many times as many commits. That keeps
/// a stack to a few dozen packs, and a commit is packed again only a few times in its life.
const MERGE_RATIO: usize = 8;

/// A pack that no checkout has used for this long is deleted.
const LIFETIME: Duration = Duration::from_hours(7 * 24);
const EVICTION_PERIOD: Duration = Duration::from_hours(24);

/// The cache in one folder, which is locked until this is dropped.
pub(super) struct HistoryCache<'a> {
    folder: &'a Path,
    source: &'a ObjectSource,
    /// A commit has another history once a shallow repository is deepened, so this is in every key.
    shallow: String,
    /// Its date is that of the last eviction.
    lock: File,
}

#[derive(Serialize, Deserialize)]
struct Pack {
    name: String,
    /// How many commits along the first parents it adds to the stack.
    commits: usize,
}

impl<'a> HistoryCache<'a> {
    pub fn lock(folder: &'a Path, source: &'a ObjectSource) -> Result<Self> {
        fs::create_dir_all(folder)?;
        let lock = File::options().create(true).append(true).open(folder.join("lock"))?;
        lock.lock()?;
        let shallow = digest(&[&String::from_iter(source.shallow.iter().map(Oid::to_string))]);
        Ok(Self { folder, source, shallow, lock })
    }

    /// Puts the history of `commit` in the empty folder `target`, whose packs `linked` reads.
    pub fn link(&self, commit: Oid, target: &Path, linked: &Odb) -> Result<()> {
        let (mut stack, missing) = self.reusable_stack(commit);
        stack.iter().try_for_each(|pack| self.link_pack(pack, target))?;

        let tips = Vec::from_iter(self.source.first_parents(commit).take(missing));
        let mut remaining = tips.len();
        while remaining > 0 {
            let commits = (remaining * 3 / 4).max(1);
            remaining -= commits;
            linked.refresh()?;
            let is_linked =
                |id| !stack.is_empty() && linked.exists_ext(id, OdbLookupFlags::NO_REFRESH);
            let objects = self.source.reachable([tips[remaining]], is_linked)?;
            let pack = Pack { name: self.source.pack(&objects, self.folder)?, commits };
            self.link_pack(&pack, target)?;
            stack.push(pack);
            fs::write(self.stack_file(tips[remaining]), serde_json::to_vec(&stack)?)?;
        }
        linked.refresh()?;
        Ok(self.evict()?)
    }

    /// The packs to start from, oldest first, and how many commits up to `commit` they lack.
    fn reusable_stack(&self, commit: Oid) -> (Vec<Pack>, usize) {
        let (mut stack, mut missing) = (Vec::new(), 0);
        for ancestor in self.source.first_parents(commit) {
            if let Some(found) = self.read_stack(&self.stack_file(ancestor)) {
                stack = found;
                break;
            }
            missing += 1;
        }
        let mut above = missing + stack.iter().map(|pack| pack.commits).sum::<usize>();
        for (position, pack) in stack.iter().enumerate() {
            if above - pack.commits > pack.commits * MERGE_RATIO {
                stack.truncate(position);
                break;
            }
            above -= pack.commits;
        }
        (stack, above)
    }

    fn stack_file(&self, commit: Oid) -> PathBuf {
        self.folder.join(format!("{commit}-{}.json", &self.shallow[..16]))
    }

    /// Returns `None` if the stack is not cached, or if an eviction or a crash has damaged it.
    fn read_stack(&self, file: &Path) -> Option<Vec<Pack>> {
        let stack: Vec<Pack> = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
        let mut files = stack.iter().flat_map(|pack| pack_files(self.folder, &pack.name));
        files.all(|file| file.metadata().is_ok_and(|file| file.len() > 0)).then_some(stack)
    }

    /// A hard link takes no space, and keeps working after an eviction.
    fn link_pack(&self, pack: &Pack, target: &Path) -> io::Result<()> {
        let [cached, links] = [self.folder, target].map(|folder| pack_files(folder, &pack.name));
        for (cached, link) in cached.iter().zip(&links) {
            File::open(cached)?.set_modified(SystemTime::now())?;
            fs::hard_link(cached, link).or_else(|_| fs::copy(cached, link).map(drop))?;
        }
        Ok(())
    }

    /// Deletes the packs that have not been used lately, and the stacks that lack a pack.
    fn evict(&self) -> io::Result<()> {
        let age = |file: fs::Metadata| file.modified().map(|at| at.elapsed().unwrap_or_default());
        if age(self.lock.metadata()?)? < EVICTION_PERIOD {
            return Ok(());
        }
        self.lock.set_modified(SystemTime::now())?;
        for file in fs::read_dir(self.folder)? {
            let path = file?.path();
            let is_expired = match path.extension() {
                Some(extension) if extension == "json" => self.read_stack(&path).is_none(),
                _ => age(path.metadata()?)? > LIFETIME,
            };
            if is_expired {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}
