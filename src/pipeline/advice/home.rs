//! Where a repository's history of runs is kept.

use std::{
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::{
    domain::{advice::History, id::Sha},
    git::{Remote, Repo, SharedRecord},
};

/// The history's folder under `refs/atlasbot/`. Every run fetches it along with the memory.
pub const FOLDER: &str = "advice";

pub enum Home {
    /// The command line keeps a file in the data folder, so that a review leaves the clone alone.
    File(PathBuf),
    Remote(Remote),
}

impl Home {
    pub fn read(&self, repo: &Repo) -> Result<History> {
        match self {
            Self::File(path) => read_file(path),
            Self::Remote(remote) => SharedRecord { repo, remote, folder: FOLDER }.read(decode),
        }
    }

    /// Makes `change`, and stores the result if it differs.
    pub fn update<T>(
        &self,
        repo: &Repo,
        tip: &Sha,
        change: impl Fn(&mut History) -> T,
    ) -> Result<T> {
        match self {
            Self::File(path) => update_file(path, change)
                .with_context(|| format!("cannot keep the history in {}", path.display())),
            Self::Remote(remote) => {
                SharedRecord { repo, remote, folder: FOLDER }.update(tip, decode, change)
            }
        }
    }
}

fn read_file(path: &Path) -> Result<History> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(History::default()),
        json => decode(&json.with_context(|| format!("cannot read {}", path.display()))?),
    }
}

fn update_file<T>(path: &Path, change: impl Fn(&mut History) -> T) -> Result<T> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let lock = File::create(path.with_extension("lock"))?;
    lock.lock()?;
    let before = read_file(path)?;
    let mut history = before.clone();
    let result = change(&mut history);
    if history != before {
        let draft = path.with_extension("new");
        fs::write(&draft, serde_json::to_vec(&history)?)?;
        fs::rename(draft, path)?;
    }
    Ok(result)
}

fn decode(json: &[u8]) -> Result<History> {
    Ok(History::read(json)?)
}
