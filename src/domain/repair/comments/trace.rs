//! Finds what a diff does at the place of each thread.

use std::{collections::BTreeMap, ops::RangeInclusive};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::review::{Place, Thread};
use crate::domain::diff::FileDiff;

/// A change within this many lines belongs to a thread that has its file to itself.
const NEAR: u32 = 3;

/// What a change does at the place of one thread.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trace {
    /// The file gains the thread's suggestion, word for word.
    Suggestion,
    /// One of its lines is replaced or deleted.
    Rewritten,
    /// Something is added to its lines, or changes beside them.
    Beside,
    /// It has no lines, and its file changes outside those of other threads.
    File,
    /// Its file changes only elsewhere.
    Elsewhere,
    Untouched,
}

/// The trace of each of `threads` that is on `file`, by its index. `before` and `after` are the
/// file's two texts.
pub fn traces(
    threads: &[Thread],
    file: &FileDiff,
    [before, after]: [&str; 2],
) -> BTreeMap<usize, Trace> {
    let [before, after] = [before, after].map(lines_of);
    let here = threads.iter().enumerate().filter_map(|(index, thread)| {
        let place =
            thread.place.as_ref().filter(|place| file.paths().any(|it| it == place.path))?;
        Some((index, thread, locate(place, &before)))
    });
    let (here, edits) = (Vec::from_iter(here), edits(file));
    // An edit is at twice its line's number, and an insertion between two lines at an odd number.
    let is_within = |lines: &RangeInclusive<u32>, reach: u32, edit: u32| {
        ((lines.start() * 2).saturating_sub(reach)..=lines.end() * 2 + reach).contains(&edit)
    };
    let is_claimed =
        |edit| here.iter().flat_map(|(_, _, lines)| lines).any(|it| is_within(it, 1, edit));
    let has_other_edits = edits.is_empty() || !edits.iter().all(|edit| is_claimed(*edit));
    let reach = if here.len() == 1 { NEAR * 2 } else { 1 };

    let trace = |thread: &Thread, lines: &Option<RangeInclusive<u32>>| {
        let suggestion = thread.suggestion().unwrap_or_default();
        let count = |text: &[&str]| starts(text, &lines_of(&suggestion)).count();
        match lines {
            _ if count(&after) > count(&before) => Trace::Suggestion,
            Some(lines) if is_rewritten(file, lines) => Trace::Rewritten,
            Some(lines) if edits.iter().any(|edit| is_within(lines, reach, *edit)) => Trace::Beside,
            Some(_) if has_other_edits => Trace::Elsewhere,
            None if has_other_edits => Trace::File,
            _ => Trace::Untouched,
        }
    };
    here.iter().map(|(index, thread, lines)| (*index, trace(thread, lines))).collect()
}

fn lines_of(text: &str) -> Vec<&str> {
    text.lines().map(str::trim_end).collect()
}

/// The number of each line of `text` at which `wanted` starts.
fn starts<'a>(text: &'a [&str], wanted: &'a [&str]) -> impl Iterator<Item = u32> {
    let windows = (1..).zip(text.windows(wanted.len().max(1)));
    windows.filter(move |(_, window)| *window == wanted).map(|(line, _)| line)
}

/// Where the lines of `place` are in `text`, which a push may have changed since the run began.
fn locate(place: &Place, text: &[&str]) -> Option<RangeInclusive<u32>> {
    let line = place.line.filter(|_| !place.is_outdated)?;
    let code = Vec::from_iter(place.code.iter().map(|line| line.trim_end()));
    let start = starts(text, &code).min_by_key(|start| start.abs_diff(line))?;
    Some(start..=start + code.len() as u32 - 1)
}

/// Where the old text is edited, in half lines.
fn edits(file: &FileDiff) -> Vec<u32> {
    let (mut edits, mut last_kept) = (Vec::new(), Some(0));
    for line in file.lines() {
        match (line.old, line.new) {
            (Some(old), Some(_)) => last_kept = Some(old),
            (Some(old), None) => {
                edits.push(old * 2);
                last_kept = None;
            }
            (None, _) => edits.extend(last_kept.take().map(|old| old * 2 + 1)),
        }
    }
    edits
}

/// Whether the text of one of `lines` is gone. A line that only gains a comment is still there.
fn is_rewritten(file: &FileDiff, lines: &RangeInclusive<u32>) -> bool {
    let mut removed = file.removed().filter(|(line, _)| lines.contains(line));
    removed.any(|(_, old)| !file.added().any(|(_, new)| new.contains(old.trim())))
}
