//! The tools of every role: read, list and search.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde::Deserialize;

use super::tree::Tree;
use crate::agent::fence::{clip, scrub_in_place};

/// Roughly the most bytes that one tool call returns.
pub const OUTPUT_BYTES: usize = 16_000;
/// Larger files are data or build output, and are not loaded.
const FILE_BYTES: u64 = 8 << 20;
const READ_LINE_BYTES: usize = 2000;
pub const MATCH_LINE_BYTES: usize = 240;

#[derive(Deserialize)]
pub struct Read {
    path: String,
    start_line: Option<usize>,
    end_line: Option<usize>,
}

impl Read {
    pub fn run(self, tree: &Tree) -> Result<String> {
        let text = load(tree.resolve(&self.path)?.path()).context(self.path)?;
        let lines = (1..)
            .zip(text.lines())
            .skip(self.start_line.unwrap_or(1).saturating_sub(1))
            .take_while(|(number, _)| self.end_line.is_none_or(|end| *number <= end))
            .map(|(number, line)| format!("{number}\t{}", clip(line, READ_LINE_BYTES)));
        Ok(gather(lines, "read on with start_line")
            .unwrap_or_else(|| format!("[The file has {} lines.]", text.lines().count())))
    }
}

#[derive(Deserialize)]
pub struct List {
    path: Option<String>,
}

impl List {
    pub fn run(self, tree: &Tree) -> Result<String> {
        let path = self.path.as_deref().unwrap_or(".");
        let folder = tree.resolve(path)?;
        ensure!(folder.path().is_dir(), "{path} is not a folder");
        let names = tree.walk(&folder, Some(2)).skip(1).map(|entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let name = tree.name_of(entry.path()).display();
            format!("{name}{}", if is_folder { "/" } else { "" })
        });
        Ok(gather(names, "list a folder further down").unwrap_or_else(|| "[Empty.]".to_owned()))
    }
}

#[derive(Deserialize)]
pub struct Search {
    pattern: String,
    path: Option<String>,
}

impl Search {
    pub fn run(self, tree: &Tree) -> Result<String> {
        let pattern = Regex::new(&self.pattern)?;
        let path = self.path.as_deref().unwrap_or(".");
        let start = tree.resolve(path)?;
        ensure!(start.path().exists(), "{path} does not exist");
        let matches = tree.walk(&start, None).flat_map(|entry| {
            let text = load(entry.path()).unwrap_or_default();
            let name = tree.name_of(entry.path()).display();
            (1..)
                .zip(text.lines())
                .filter(|(_, line)| pattern.is_match(line))
                .map(|(number, line)| {
                    format!("{name}:{number}: {}", clip(line.trim(), MATCH_LINE_BYTES))
                })
                .collect::<Vec<_>>()
        });
        Ok(gather(matches, "narrow the pattern or the path")
            .unwrap_or_else(|| "[No match.]".to_owned()))
    }
}

/// Reads a regular file. Anything else is refused: a pipe would block, and a symlink could lead
/// anywhere.
pub fn load_bytes(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs::symlink_metadata(path)?;
    ensure!(metadata.is_file(), "not a regular file");
    ensure!(metadata.len() <= FILE_BYTES, "the file is too large");
    Ok(fs::read(path)?)
}

pub fn load(path: &Path) -> Result<String> {
    let bytes = load_bytes(path)?;
    ensure!(!bytes.contains(&0), "the file is binary");
    Ok(scrub_in_place(&String::from_utf8_lossy(&bytes)))
}

/// Joins as many lines as fit in one result, then adds `advice` on getting the rest. Returns `None`
/// if there are no lines.
pub fn gather(lines: impl Iterator<Item = String>, advice: &str) -> Option<String> {
    let mut output = String::new();
    for line in lines {
        if output.len() + line.len() > OUTPUT_BYTES {
            return Some(format!("{output}[There is more: {advice}.]"));
        }
        output.push_str(&line);
        output.push('\n');
    }
    (!output.is_empty()).then_some(output)
}
