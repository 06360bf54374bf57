//! Compares a file's diff with its definitions.

use std::{collections::BTreeSet, ops::RangeInclusive};

use crate::{
    domain::{diff::FileDiff, text::indentation},
    languages::scopes::{DefinitionKind, File, defined_names},
};

/// The indexes of the functions that `diff` edits, and of the types whose fields it edits.
pub fn definitions(diff: &FileDiff, file: &File) -> BTreeSet<usize> {
    let (scopes, lines) = (&file.scopes, Vec::from_iter(file.text.lines()));
    let is_function = |&index: &usize| scopes.definitions[index].kind == DefinitionKind::Function;
    let mut edited = BTreeSet::new();
    for (line, text) in diff.added().filter(|(_, text)| !text.trim().is_empty()) {
        edited.extend(scopes.around(line).filter(is_function));
        let (name, _) = text.trim().split_once([':', '=']).unwrap_or_default();
        let innermost = scopes.around(line).next().filter(|_| scopes.has_member(name.trim()));
        edited.extend(innermost.filter(|&it| scopes.definitions[it].kind == DefinitionKind::Type));
    }
    // Removed lines belonged to the function above them only if they were indented within it.
    for (above, removed) in removals(diff) {
        let held_it = |&index: &usize| {
            let first = lines.get(*scopes.definitions[index].lines.start() as usize - 1);
            first.is_some_and(|first| indentation(first) < indentation(removed))
        };
        edited.extend(scopes.around(above).filter(is_function).filter(held_it));
    }
    edited
}

/// The names that removed lines defined, and that no added line defines.
pub fn removed_names(diff: &FileDiff) -> BTreeSet<&str> {
    let names = |(_, line)| defined_names(&diff.path, line);
    let added = BTreeSet::from_iter(diff.added().flat_map(names));
    // An indented definition that takes no parameters is a local variable.
    let removed = diff.removed().flat_map(|(number, line)| {
        let is_shared = move |name: &&str| {
            indentation(line) == 0
                || ['(', '<'].iter().any(|it| line.contains(&format!("{name}{it}")))
        };
        names((number, line)).filter(is_shared)
    });
    removed.filter(|name| !added.contains(name)).collect()
}

/// For each run of lines that was only removed, the number of the line above it and its first text.
fn removals(diff: &FileDiff) -> impl Iterator<Item = (u32, &str)> {
    let hunks = diff.hunks.iter();
    let runs = hunks.flat_map(|it| it.lines.chunk_by(|_, next| next.sign() != ' '));
    runs.filter(|run| run[1..].iter().all(|line| line.new.is_none())).filter_map(|run| {
        let removed = run[1..].iter().find(|line| !line.text.trim().is_empty())?;
        Some((run[0].new?, removed.text.as_str()))
    })
}

pub fn shows(diff: &FileDiff, lines: &RangeInclusive<u32>) -> bool {
    let mut shown = diff.hunks.iter().map(|hunk| hunk.new_range());
    shown.any(|shown| shown.contains(lines.start()) && shown.contains(lines.end()))
}

/// The runs of `lines` that the diff does not show.
pub fn left_out(diff: &FileDiff, lines: &RangeInclusive<u32>) -> Vec<RangeInclusive<u32>> {
    let hidden = Vec::from_iter(lines.clone().filter(|&line| !shows(diff, &(line..=line))));
    hidden.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..=run[run.len() - 1]).collect()
}
