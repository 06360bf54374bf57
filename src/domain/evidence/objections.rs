//! The edits that a judgement objects to, and the words with which a maintainer accepts them.

use std::collections::BTreeSet;

use super::asks::{ACCEPT_REMOVED, ACCEPT_UNTESTED, ACCEPT_WEAKER};

/// A longer list of files is given as their folders.
const MAX_LIST_BYTES: usize = 120;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Objections {
    /// The files that lost tests.
    pub(super) removed: BTreeSet<String>,
    /// The files whose tests check less.
    pub(super) weakened: BTreeSet<String>,
    /// The files with changed code that the tests do not run, or do not hold.
    pub(super) untested: BTreeSet<String>,
    /// What `rewrite_tests:` would have to list.
    pub(super) rewritten: Vec<String>,
    /// Whether every test that fails in its old form is as strict as before, and lacks only leave.
    pub lack_only_leave: bool,
    /// The `kind:` that fits the edits, if they cannot change behaviour and were asked to.
    pub fitting_kind: Option<&'static str>,
}

impl Objections {
    /// Adds the objections to the same merge that come from another of its parents.
    pub(super) fn absorb(&mut self, other: Self) {
        if !other.rewritten.is_empty() {
            self.lack_only_leave =
                other.lack_only_leave && (self.lack_only_leave || self.rewritten.is_empty());
        }
        self.removed.extend(other.removed);
        self.weakened.extend(other.weakened);
        self.rewritten.extend(other.rewritten);
    }

    /// The parts of a `revise` that accepts them all.
    pub fn acceptance(&self) -> Vec<String> {
        let sentences = [
            (ACCEPT_REMOVED, &self.removed),
            (ACCEPT_WEAKER, &self.weakened),
            (ACCEPT_UNTESTED, &self.untested),
        ];
        let sentences = sentences.into_iter().filter(|(_, files)| !files.is_empty());
        let sentences = sentences.map(|(phrase, files)| format!("{phrase} {};", listed(files)));
        let field = (!self.rewritten.is_empty()).then(|| rewrite_field(&self.rewritten));
        sentences.chain(field).collect()
    }
}

pub(super) fn rewrite_field(paths: &[String]) -> String {
    format!("rewrite_tests: {}", listed(paths))
}

/// `paths` as a request lists them. A name that could be misread there gives way to its folder.
pub fn listed<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    let is_plain = |path: &str| path.chars().all(|c| c.is_alphanumeric() || "/._-*+".contains(c));
    let folder = |path: &'a str| path.rsplit_once('/').map_or("*", |(folder, _)| folder);
    let plain = |mut path: &'a str| {
        while !is_plain(path) {
            path = folder(path);
        }
        path
    };
    let mut paths = Vec::from_iter(paths.into_iter().map(|path| plain(path)));
    loop {
        let mut seen = BTreeSet::new();
        paths.retain(|path| seen.insert(*path));
        let list = paths.join(" ");
        if list.len() <= MAX_LIST_BYTES {
            return list;
        }
        let depth = |path: &str| path.matches('/').count();
        let deepest = paths.iter().map(|path| depth(path)).max().unwrap_or(0);
        paths
            .iter_mut()
            .filter(|path| depth(path) == deepest)
            .for_each(|path| *path = folder(path));
    }
}
