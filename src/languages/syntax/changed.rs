//! The definitions in a file that a change edits.

use std::{collections::BTreeSet, ops::RangeInclusive};

use super::symbols::Symbols;
use crate::domain::diff::FileDiff;

/// The name of each definition that `file` edits, and its lines in the `new` text.
pub fn changed_definitions(
    file: &FileDiff,
    old: &str,
    new: &str,
) -> Vec<(String, RangeInclusive<u32>)> {
    let parse = |text| Symbols::parse(&file.path, text);
    let (Some(old), Some(new)) = (parse(old), parse(new)) else { return Vec::new() };
    let mut names = names_around(&old, file.removed());
    names.extend(names_around(&new, file.added()));
    let changed = new.definitions.iter().filter(|definition| names.contains(&*definition.name));
    changed.map(|definition| (definition.name.clone(), definition.lines.clone())).collect()
}

fn names_around<'a, 'l>(
    symbols: &'a Symbols,
    lines: impl Iterator<Item = (u32, &'l str)>,
) -> BTreeSet<&'a str> {
    let lines = lines.filter(|(_, text)| !text.trim().is_empty());
    lines.filter_map(|(line, _)| symbols.around(line)).map(|found| found.name.as_str()).collect()
}
