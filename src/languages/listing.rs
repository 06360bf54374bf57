//! The files of one commit, as discovery needs to see them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::{Timestamp, tz::TimeZone};

use super::{
    files::is_test_file,
    paths::{file_name, folder, folder_names, in_folder_named, is_within, join},
};
use crate::{
    domain::{
        diff::{Diff, FileDiff},
        id::Sha,
    },
    git::Repo,
};

/// Folders whose manifests and tests are not the repository's own.
const FOREIGN: [&str; 13] = [
    "node_modules",
    "vendor",
    "third_party",
    "site-packages",
    "examples",
    "example",
    "docs",
    "fixtures",
    "__fixtures__",
    "testdata",
    "templates",
    "benchmarks",
    "fuzz",
];

pub struct Listing<'a> {
    repo: &'a Repo,
    commit: &'a Sha,
    /// The paths of all files, in sorted order.
    files: Vec<String>,
    /// The files that a change edits or removes, and whether it removes them.
    changed: BTreeMap<&'a str, bool>,
}

impl<'a> Listing<'a> {
    pub fn new(repo: &'a Repo, commit: &'a Sha) -> Result<Self> {
        Ok(Self { repo, commit, files: repo.files(commit)?, changed: BTreeMap::new() })
    }

    /// Marks this listing as the tree that the change `diff` starts from.
    pub fn before(self, diff: &'a Diff) -> Self {
        let fate =
            |file: &'a FileDiff| Some((file.old_path()?, file.new_path() != file.old_path()));
        Self { changed: diff.files.iter().filter_map(fate).collect(), ..self }
    }

    pub fn is_changed(&self, file: &str) -> bool {
        self.changed.contains_key(file)
    }

    /// Whether the change removes this file, or all that is in this folder.
    pub fn is_removed(&self, path: &str) -> bool {
        let is_removed = |file: &str| self.changed.get(file) == Some(&true);
        let mut inside = self.all_under(path).peekable();
        is_removed(path) || inside.peek().is_some() && inside.all(|it| is_removed(&join(path, it)))
    }

    pub fn has(&self, folder: &str, name: &str) -> bool {
        self.files.binary_search(&join(folder, name)).is_ok()
    }

    /// Whether `path` is a file or a folder.
    pub fn exists(&self, path: &str) -> bool {
        self.has("", path) || self.all_under(path).next().is_some()
    }

    /// The first day of the month after the commit was made, if that day has passed. Dependencies
    /// without a lock file may have had releases since then that break an old commit.
    pub fn month_end(&self) -> Option<String> {
        let date =
            self.repo.committed_at(self.commit).ok()?.to_zoned_datetime(TimeZone::UTC).date();
        let end = date.last_of_month().tomorrow().ok()?;
        (end < Timestamp::now().to_zoned_datetime(TimeZone::UTC).date()).then(|| end.to_string())
    }

    /// The latest tag in the commit's history.
    pub fn nearest_tag(&self) -> Option<String> {
        self.repo.nearest_tag(self.commit)
    }

    /// A file's text. It is empty if the file is missing or is not text, which the file's own tool
    /// will report.
    pub fn text(&self, folder: &str, name: &str) -> String {
        self.repo.read_text(self.commit, &join(folder, name)).ok().flatten().unwrap_or_default()
    }

    pub fn bytes(&self, path: &str) -> Result<Vec<u8>> {
        Ok(self.repo.read(self.commit, path)?.unwrap_or_default())
    }

    pub fn toml(&self, folder: &str, name: &str) -> serde_json::Value {
        toml::from_str(&self.text(folder, name)).unwrap_or_default()
    }

    /// Every file under `folder`, as a path from there.
    pub fn all_under(&self, folder: &str) -> impl Iterator<Item = &str> + use<'_> {
        let prefix = join(folder, "");
        let files = &self.files[self.files.partition_point(|path| *path < prefix)..];
        files.iter().map_while(move |path| path.strip_prefix(&prefix))
    }

    /// The files under `folder` that are `wanted`, except examples, vendored code and hidden
    /// folders.
    pub fn find(&self, folder: &str, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
        let is_foreign = |folder: &str| folder.starts_with('.') || FOREIGN.contains(&folder);
        self.all_under(folder)
            .filter(move |path| wanted(path) && !folder_names(path).any(is_foreign))
    }

    /// Whether the name of one of the repository's own files under `folder` ends like this.
    pub fn has_any(&self, folder: &str, end: &str) -> bool {
        self.find(folder, |path| path.ends_with(end)).next().is_some()
    }

    /// The test files under `folder` that end in one of `extensions`.
    pub fn tests(&self, folder: &str, extensions: &[&str]) -> Vec<&str> {
        let is_test =
            |path: &str| extensions.iter().any(|end| path.ends_with(end)) && is_test_file(path);
        self.find(folder, is_test).collect()
    }

    /// The folders at or below `top` that hold a file with one of these names.
    pub fn folders_with(&self, top: &str, names: &[&str]) -> Vec<String> {
        let marks = self.find(top, |path| {
            names.contains(&file_name(path)) && !in_folder_named(path, &["test", "tests"])
        });
        let folders = marks.map(|path| join(top, folder(path)).trim_end_matches('/').to_owned());
        folders.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// Keeps the folders that are inside no other. `folders` must be sorted.
pub fn outermost(folders: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for folder in folders {
        if !kept.iter().any(|outer| is_within(&folder, outer)) {
            kept.push(folder);
        }
    }
    kept
}
