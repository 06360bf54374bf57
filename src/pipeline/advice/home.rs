//! Where a repository's history of runs is kept.

use std::{
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};

use crate::{
    domain::{advice::History, id::Sha},
    git::{PushError, Remote, Repo, SharedRecord},
};

/// The history's folder under `refs/atlasbot/`. Every run fetches it along with the memory.
pub const FOLDER: &str = "advice";

/// How often a change is made again because another job's came first.
const MAX_ATTEMPTS: usize = 8;

pub enum Home {
    /// The command line keeps a file in the data folder, so that a review leaves the clone alone.
    File(PathBuf),
    Remote(Remote),
}

impl Home {
    pub fn read(&self, repo: &Repo) -> Result<History> {
        match self {
            Self::File(path) => read_file(path),
            Self::Remote(remote) => {
                let record = SharedRecord { repo, remote, folder: FOLDER };
                read_record(&record, record.fetch()?.as_ref())
            }
        }
    }

    /// Makes `change`, and stores the result if it differs. A remote's history is taken as it was
    /// last fetched, so a change that changes nothing costs no request.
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
                update_record(&SharedRecord { repo, remote, folder: FOLDER }, tip, change)
            }
        }
    }
}

fn read_file(path: &Path) -> Result<History> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(History::default()),
        json => {
            Ok(History::read(&json.with_context(|| format!("cannot read {}", path.display()))?)?)
        }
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

fn read_record(record: &SharedRecord, version: Option<&Sha>) -> Result<History> {
    let Some(version) = version else { return Ok(History::default()) };
    Ok(History::read(&record.read(version)?)?)
}

fn update_record<T>(
    record: &SharedRecord,
    tip: &Sha,
    change: impl Fn(&mut History) -> T,
) -> Result<T> {
    let mut version = record.last_fetched();
    for _ in 0..MAX_ATTEMPTS {
        let before = read_record(record, version.as_ref())?;
        let mut history = before.clone();
        let result = change(&mut history);
        if history == before {
            return Ok(result);
        }
        let Err(error) = record.replace(version.as_ref(), tip, &history) else { return Ok(result) };
        // Remotes word a lost race in many ways, so where the ref is now tells what happened.
        let latest = record.fetch()?;
        if latest == version && !matches!(error, PushError::Moved) {
            return Err(error.into());
        }
        version = latest;
    }
    bail!("other jobs kept changing the history")
}
