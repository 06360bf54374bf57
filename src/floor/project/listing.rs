//! The files of one commit, as discovery needs to see them.

use std::collections::BTreeSet;
use std::ops::Bound;

use anyhow::Result;

use crate::domain::id::Sha;
use crate::floor::runners::{Role, role};
use crate::git::Repo;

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

pub(super) struct Listing<'a> {
    repo: &'a Repo,
    commit: &'a Sha,
    files: BTreeSet<String>,
}

impl<'a> Listing<'a> {
    pub fn new(repo: &'a Repo, commit: &'a Sha) -> Result<Self> {
        Ok(Self { repo, commit, files: repo.files(commit)?.into_iter().collect() })
    }

    pub fn has(&self, folder: &str, name: &str) -> bool {
        self.files.contains(&join(folder, name))
    }

    /// A file's text. One that is missing or is not text is empty, and its own tool will say so.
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
        let files = self.files.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
        files.map_while(move |path| path.strip_prefix(&prefix))
    }

    /// The same, less examples, vendored code and hidden folders.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = &str> + use<'_> {
        let is_foreign = |folder: &str| folder.starts_with('.') || FOREIGN.contains(&folder);
        self.all_under(folder).filter(move |path| !path.rsplit('/').skip(1).any(is_foreign))
    }

    /// The test files under `folder` that end in one of `extensions`.
    pub fn tests(&self, folder: &str, extensions: &[&str]) -> Vec<&str> {
        let is_test = |path: &&str| {
            extensions.iter().any(|end| path.ends_with(end)) && role(path) == Role::Test
        };
        self.under(folder).filter(is_test).collect()
    }

    /// The folders, `top` and those below it, that hold a file with one of these names.
    pub fn folders_with(&self, top: &str, names: &[&str]) -> Vec<String> {
        let places = self.under(top).map(|path| path.rsplit_once('/').unwrap_or(("", path)));
        let folders = places.filter(|(folder, name)| {
            names.contains(name) && !folder.split('/').any(|part| matches!(part, "test" | "tests"))
        });
        let folders = folders.map(|(folder, _)| join(top, folder).trim_end_matches('/').to_owned());
        folders.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

pub(super) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

pub(super) fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Those of the sorted `folders` that lie inside no other.
pub(super) fn outermost(folders: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for folder in folders {
        if !kept.iter().any(|outer| is_within(&folder, outer)) {
            kept.push(folder);
        }
    }
    kept
}
