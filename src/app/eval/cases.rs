//! Reads and writes the folders of labelled cases, and makes a repository of each.

use std::{
    collections::BTreeSet,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use ignore::WalkBuilder;

use crate::{
    domain::{
        eval::{Case, Expected, FROM_HISTORY, SCHEMA},
        id::Sha,
        past_bugs::PastChange,
        policy,
    },
    git::{Edit, Repo},
};

pub const FILE: &str = "case.toml";

/// A folder with `case.toml`, the project in `base/`, and the files that change in `change/`.
pub struct Folder {
    pub name: String,
    pub case: Case,
    path: PathBuf,
}

/// Loads the case in `dir`, or else those in its subfolders, sorted by name. All of them are
/// validated before any model is called.
pub fn load(dir: &Path) -> Result<Vec<Folder>> {
    let mut paths = vec![dir.to_owned()];
    if !dir.join(FILE).is_file() {
        let entries = fs::read_dir(dir).map_err(|error| {
            anyhow!("cannot read {}: {error}; name a folder of cases", dir.display())
        })?;
        paths = entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.join(FILE).is_file())
            .collect();
        paths.sort();
    }
    ensure!(!paths.is_empty(), "{} has no cases; each is a folder with a {FILE}", dir.display());
    let read =
        |path: &PathBuf| Folder::read(path).with_context(|| path.join(FILE).display().to_string());
    paths.iter().map(read).collect()
}

/// Writes `base/` and `change/` into `folder`, and returns the files that the change removes. A link
/// becomes a copy of its target, and submodules are left out.
pub fn write_files(repo: &Repo, change: &PastChange, folder: &Path) -> Result<Vec<String>> {
    let write = |side: &str, path: &str, content: &[u8], is_executable: bool| {
        let file = folder.join(side).join(path);
        let mode = Permissions::from_mode(if is_executable { 0o755 } else { 0o644 });
        fs::create_dir_all(file.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&file, content))
            .and_then(|()| fs::set_permissions(&file, mode))
            .with_context(|| format!("cannot write {}", file.display()))
    };
    let copy = |side: &str, commit: &Sha, path: &str| {
        // A tree can hold names that git refuses to check out.
        let is_unsafe =
            path.split('/').any(|it| matches!(it, "" | "..") || it.eq_ignore_ascii_case(".git"));
        match repo.read(commit, path)?.filter(|_| !is_unsafe) {
            Some(content) => write(side, path, &content, repo.is_executable(commit, path)?),
            None => Ok(()),
        }
    };
    let (before, after) = (&change.commit.parent, &change.commit.id);
    repo.files(before)?.iter().try_for_each(|path| copy("base", before, path))?;
    if let Some(settings) = &change.settings {
        write("base", policy::FILE, settings.as_bytes(), false)?;
    }
    let diff = repo.diff(before, after)?;
    let written = BTreeSet::from_iter(diff.files.iter().filter_map(|file| file.new_path()));
    written.iter().try_for_each(|path| copy("change", after, path))?;
    let former = diff.files.iter().filter_map(|file| file.old_path());
    Ok(former.filter(|path| !written.contains(path)).map(str::to_owned).collect())
}

impl Folder {
    fn read(path: &Path) -> Result<Self> {
        let case: Case = toml::from_str(&fs::read_to_string(path.join(FILE))?)
            .map_err(|error| anyhow!("{}", error.message()))?;
        ensure!(
            case.schema == SCHEMA,
            "`schema` is {}, and this atlasbot reads {SCHEMA}",
            case.schema
        );
        ensure!(path.join("base").is_dir(), "there is no base/ beside it; put the project there");
        let changes_something = path.join("change").is_dir() || !case.removed.is_empty();
        ensure!(changes_something, "there is no change/ beside it; put the changed files there");
        for (file, [first, last]) in case.expected.iter().flat_map(Expected::places) {
            let text = ["change", "base"]
                .iter()
                .find_map(|side| fs::read(path.join(side).join(file)).ok());
            let text = text.with_context(|| format!("{file} is in neither change/ nor base/"))?;
            let length = String::from_utf8_lossy(&text).lines().count();
            // The fault of a change that empties a file is at its line 1.
            ensure!(
                1 <= first && first <= last && last as usize <= length.max(1),
                "{file} has no lines {first} to {last}; it has {length}",
            );
        }
        let name =
            path.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, case, path: path.to_owned() })
    }

    /// Creates a repository at `dir`, and returns the commits before and after the change. The
    /// labels are not copied into it.
    pub fn commit(&self, dir: &Path) -> Result<(Repo, [Sha; 2])> {
        let repo = Repo::init(dir)?;
        let base = repo.compose(&repo.commit_all("Begin")?, &self.files("base")?)?;
        let mut edits = self.files("change")?;
        edits.extend(self.case.removed.iter().map(|path| Edit::Remove { path: path.clone() }));
        let head = repo.compose(&base, &edits)?;
        Ok((repo, [base, head]))
    }

    fn files(&self, side: &str) -> Result<Vec<Edit>> {
        let root = self.path.join(side);
        // A case from history holds only what was committed, whatever ignores it now.
        let walk = WalkBuilder::new(&root)
            .standard_filters(self.case.labels != FROM_HISTORY)
            .hidden(false)
            .filter_entry(|entry| entry.file_name() != ".git")
            .build();
        let files = walk.flatten().filter(|entry| entry.path().is_file());
        files
            .map(|entry| {
                let path = entry.path().strip_prefix(&root)?.to_string_lossy().into_owned();
                let content = fs::read(entry.path())
                    .with_context(|| format!("cannot read {}", entry.path().display()))?;
                Ok(match fs::metadata(entry.path())?.permissions().mode() & 0o100 {
                    0 => Edit::Write { path, content },
                    _ => Edit::WriteExecutable { path, content },
                })
            })
            .collect()
    }
}
