//! Chooses the entries that a role is shown, within a budget.

use std::cmp::Reverse;

use super::{Entry, Kind, Memory};
use crate::domain::paths::folder;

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

        let mut text = String::new();
        for line in chosen.into_iter().map(|(entry, _)| line(entry)) {
            if text.len() + line.len() <= BUDGET_BYTES {
                text.push_str(&line);
            }
        }
        text
    }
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
