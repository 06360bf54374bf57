//! Finds the lines of a change that a later fix came back to.

use std::collections::HashMap;

use crate::domain::{
    diff::{Diff, FileDiff, Line},
    eval::Place,
};

/// A place with more lines than this says too little about where a fault is.
const MAX_LINES: u32 = 40;
const MAX_PLACES: usize = 4;
/// A fix often mends one line of a block whose logic is at fault, if the block is this short.
const MAX_BLOCK_LINES: u32 = 20;

/// The first and the last line.
type Span = [u32; 2];

/// A run of changed lines, on the old side and on the new. Blank lines at its ends are left out. A
/// side that has no lines is the two that lie around the gap.
struct Edit {
    old: Span,
    new: Span,
    /// The first line after it on each side.
    next: [u32; 2],
    /// The first line of the new side, blank or not.
    new_start: u32,
    is_blank: bool,
}

/// The lines of `change` that `fix` edits, or inserts something beside. `between` leads from the
/// change to the fix's parent.
pub fn revisited(change: &Diff, between: &Diff, fix: &Diff) -> Vec<Place> {
    let [changes, betweens] = [change, between]
        .map(|diff| HashMap::<_, _>::from_iter(diff.files.iter().map(|it| (&*it.path, it))));
    let mut places = Vec::new();
    for file in &fix.files {
        let Some(then) = file.old_path() else { continue };
        let moved = betweens.get(then);
        let Some(own) = moved.map_or(Some(then), |it| it.old_path()).and_then(|it| changes.get(it))
        else {
            continue;
        };
        let (moves, written) = (moved.map(|it| edits(it)).unwrap_or_default(), edits(own));
        for Edit { old: [first, last], .. } in edits(file).into_iter().filter(|it| !it.is_blank) {
            let (first, last) = (earlier(&moves, first)[0], earlier(&moves, last)[1]);
            let reached = &written[written.partition_point(|it| it.new[1] < first)..];
            for edit in reached.iter().take_while(|it| it.new[0] <= last).filter(|it| !it.is_blank)
            {
                let lines = [first.max(edit.new[0]), last.min(edit.new[1])];
                places.extend(
                    (lines[0] <= lines[1]).then(|| Place { path: own.path.clone(), lines }),
                );
            }
        }
    }
    places.dedup();
    places
}

/// Where the bug in `change` is, the likeliest place first. Where the fix lies elsewhere, a change
/// that is small enough stands for its own fault.
pub fn of_bug(change: &Diff, between: &Diff, fix: &Diff) -> Vec<Place> {
    let length = |place: &Place| place.lines[1] - place.lines[0] + 1;
    let mut places = revisited(change, between, fix);
    if places.is_empty() {
        for file in change.files.iter().filter(|file| file.new_path().is_some()) {
            let written = edits(file).into_iter().filter(|it| !it.is_blank);
            places.extend(written.map(|it| Place { path: file.path.clone(), lines: it.new }));
        }
        if places.len() > MAX_PLACES || places.iter().map(length).sum::<u32>() > MAX_LINES {
            places.clear();
        }
    }
    places.retain(|place| length(place) <= MAX_LINES);
    places.truncate(MAX_PLACES);
    let block = places.first().and_then(|place| block_around(place, change));
    places.extend(block.filter(|it| length(it) <= MAX_BLOCK_LINES && !places.contains(it)));
    places
}

/// From the first to the last line that `change` adds in the hunk that holds `place`.
fn block_around(place: &Place, change: &Diff) -> Option<Place> {
    let mut hunks = change.file(&place.path)?.hunks.iter();
    let hunk = hunks.find(|hunk| hunk.new_range().contains(&place.lines[0]))?;
    let mut added = hunk.lines.iter().filter(|line| line.old.is_none()).filter_map(|it| it.new);
    Some(Place { path: place.path.clone(), lines: [added.next()?, added.next_back()?] })
}

/// The lines before `edits` that became `line`.
fn earlier(edits: &[Edit], line: u32) -> Span {
    match edits[..edits.partition_point(|it| it.new_start <= line)].last() {
        None => [line; 2],
        Some(edit) if line < edit.next[1] => edit.old,
        Some(edit) => [line - edit.next[1] + edit.next[0]; 2],
    }
}

fn edits(file: &FileDiff) -> Vec<Edit> {
    let mut edits = Vec::new();
    for hunk in &file.hunks {
        let mut next = [hunk.old_start.max(1), hunk.new_start.max(1)];
        let ends = [*hunk.old_range().end(), *hunk.new_range().end()];
        for run in hunk.lines.chunk_by(|a, b| (a.sign() == ' ') == (b.sign() == ' ')) {
            let (start, number) = (next, |side: usize, line: &Line| [line.old, line.new][side]);
            let has_text = |line: &&Line| !line.text.trim().is_empty();
            let [old, new] = [0, 1].map(|side| {
                next[side] += run.iter().filter_map(|it| number(side, it)).count() as u32;
                let mut numbers = run.iter().filter(has_text).filter_map(|it| number(side, it));
                match numbers.next() {
                    Some(first) => [first, numbers.next_back().unwrap_or(first)],
                    None => [start[side] - 1, start[side].min(ends[side])].map(|it| it.max(1)),
                }
            });
            if run[0].sign() != ' ' {
                let is_blank = !run.iter().any(|line| has_text(&line));
                edits.push(Edit { old, new, next, new_start: start[1], is_blank });
            }
        }
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::diff::{Content, FileStatus, Hunk};

    /// A diff of all of the file `a`, with a line for each sign.
    fn diff(signs: &str) -> Diff {
        let (mut old, mut new) = (1.., 1..);
        let line = |sign| Line {
            old: if sign == '+' { None } else { old.next() },
            new: if sign == '-' { None } else { new.next() },
            text: "x".to_owned(),
        };
        let hunks =
            vec![Hunk { old_start: 1, new_start: 1, lines: signs.chars().map(line).collect() }];
        let (status, content) = (FileStatus::Modified, Content::Text);
        Diff { files: vec![FileDiff { path: "a".to_owned(), status, content, hunks }] }
    }

    #[test]
    fn the_fixed_lines_are_followed_back_to_the_change() {
        for (change, between, fix, expected) in [
            (".+++.", ".....", "..-+..", vec![[3, 3], [2, 4]]),
            (".+++.", "++.....", "....-+..", vec![[3, 3], [2, 4]]),
            (".+++.", "-....", ".-+..", vec![[3, 3], [2, 4]]),
            // The line was formatted anew in between.
            (".+++.", "..-++..", "...-+..", vec![[3, 3], [2, 4]]),
            // The change dropped a guard, and the fix puts it back.
            ("..-..+", ".....", "..+...", vec![[2, 3]]),
            ("+....-", ".....", ".....+", vec![[5, 5]]),
            // The fix is elsewhere.
            (".-+....", "......", ".....-+", vec![[2, 2]]),
            ("+.+.+.+.+...", "............", "...........-+", vec![]),
        ] {
            let places = of_bug(&diff(change), &diff(between), &diff(fix));
            let lines = Vec::from_iter(places.iter().map(|it| it.lines));
            assert_eq!(lines, expected, "{change} {between} {fix}");
        }
    }
}
