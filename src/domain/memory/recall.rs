//! Chooses the entries that a role is shown, within a budget.

use std::{cmp::Reverse, collections::HashSet};

use super::{Entry, Kind, Memory};
use crate::domain::paths::folder;
use crate::domain::words::{parts, words};

/// The size of what one audience is shown, which is about a thousand tokens.
const BUDGET_BYTES: usize = 4_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Every role sees rules and dismissals. They apply everywhere, and rank higher near their
    /// files.
    Everyone,
    /// Only the coder sees feedback and failures, and only when it works near their files.
    Coder,
}

/// How close an entry's files are to the files being worked on, from the farthest to the closest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Nearness {
    Elsewhere,
    SameFolder,
    /// The entry names no files, or the files being worked on are unknown.
    General,
    Same,
}

impl Memory {
    /// Lists the entries that are relevant to `paths`, one a line and the most relevant first.
    pub fn recall(&self, reader: Audience, paths: &[&str]) -> String {
        let is_for_reader = |(entry, nearness): &(&Entry, Nearness)| match entry.kind {
            Kind::Rule | Kind::Dismissal => reader == Audience::Everyone,
            Kind::Feedback | Kind::Failure => {
                reader == Audience::Coder && *nearness != Nearness::Elsewhere
            }
        };
        let rated = self.entries.iter().map(|entry| (entry, nearness(entry, paths)));
        let mut chosen: Vec<_> = rated.filter(is_for_reader).collect();
        // The sort is stable, so the newer of two equals stays first.
        chosen.sort_by_key(|(entry, nearness)| {
            Reverse((*nearness != Nearness::Elsewhere, entry.kind, *nearness, entry.sources.len()))
        });

        within(BUDGET_BYTES, chosen.into_iter().map(|(entry, _)| entry))
    }

    /// Lists entries of every kind, first those that share the most words with `topic`.
    pub fn recall_topic(&self, topic: &str) -> String {
        let wanted = openings(topic);
        let mut entries = Vec::from_iter(&self.entries);
        entries.sort_by_cached_key(|entry| {
            let shared = openings(&line(entry)).intersection(&wanted).count();
            Reverse((shared, entry.kind, entry.sources.len()))
        });
        within(3 * BUDGET_BYTES, entries.into_iter())
    }
}

/// The lines of as many entries as fit in `budget` bytes.
fn within<'a>(budget: usize, entries: impl Iterator<Item = &'a Entry>) -> String {
    let mut text = String::new();
    for line in entries.map(line) {
        if text.len() + line.len() <= budget {
            text.push_str(&line);
        }
    }
    text
}

/// The first letters of each word, which "round" and "rounding" have in common.
fn openings(text: &str) -> HashSet<String> {
    words(text).flat_map(parts).map(|word| word.chars().take(5).collect()).collect()
}

fn line(entry: &Entry) -> String {
    let paths: Vec<&str> = entry.paths.iter().map(String::as_str).collect();
    match entry.kind {
        kind if kind == Kind::Rule || paths.is_empty() => format!("- {kind}: {}\n", entry.text),
        kind => format!("- {kind}, about {}: {}\n", paths.join(", "), entry.text),
    }
}

fn nearness(entry: &Entry, paths: &[&str]) -> Nearness {
    let pairs = entry.paths.iter().flat_map(|ours| {
        paths.iter().map(move |theirs| between(ours, theirs.trim_end_matches('/')))
    });
    pairs.max().unwrap_or(Nearness::General)
}

fn between(a: &str, b: &str) -> Nearness {
    let is_within = |inner: &str, outer| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    if is_within(a, b) || is_within(b, a) {
        Nearness::Same
    } else if folder(a) == folder(b) {
        Nearness::SameFolder
    } else {
        Nearness::Elsewhere
    }
}
