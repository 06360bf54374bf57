//! Compares two commits.

use std::collections::HashSet;

use anyhow::Result;
use git2::{DiffFile, DiffFindOptions, DiffOptions, FileMode, Patch, Repository};

use super::{Repo, moves, tree::tree};
use crate::domain::{
    diff::{Content, Diff, FileDiff, FileStatus, Hunk, Line},
    id::Sha,
};

/// The largest file that is compared line by line.
const MAX_TEXT_BYTES: usize = 16 << 20;

/// As in git, a file is binary if there is a NUL this near its start.
const BINARY_PREFIX: usize = 8000;

impl Repo {
    /// Detects renames. `.gitattributes` is ignored, so that it cannot hide a file from review.
    pub fn diff(&self, base: &Sha, head: &Sha) -> Result<Diff> {
        [base, head].into_iter().try_for_each(|commit| self.require_files_of(commit))?;
        let git = self.git();
        let (old, new) = (tree(&git, base)?, tree(&git, head)?);
        let mut options = DiffOptions::new();
        options.include_typechange(true);
        let diff = git.diff_tree_to_tree(Some(&old), Some(&new), Some(&mut options))?;
        let deltas = Vec::from_iter(diff.deltas());
        let moves = moves::find(&git, [&old, &new], &deltas)?;
        let originals = HashSet::<_>::from_iter(moves.values());
        let files = (0..deltas.len()).filter(|at| !originals.contains(at)).map(|at| {
            let before = *moves.get(&at).unwrap_or(&at);
            compare(&git, &deltas[before].old_file(), &deltas[at].new_file())
        });
        Ok(Diff { files: files.collect::<Result<_>>()? })
    }

    /// The change as `git apply` takes it, with modes, line endings and binary files.
    pub fn patch(&self, base: &Sha, head: &Sha) -> Result<String> {
        let git = self.git();
        let (old, new) = (tree(&git, base)?, tree(&git, head)?);
        let mut options = DiffOptions::new();
        options.show_binary(true).id_abbrev(40);
        let mut deltas = git.diff_tree_to_tree(Some(&old), Some(&new), Some(&mut options))?;
        deltas.find_similar(Some(DiffFindOptions::new().renames(true)))?;
        let mut text = String::new();
        for index in 0..deltas.deltas().len() {
            if let Some(mut patch) = Patch::from_diff(&deltas, index)? {
                text.push_str(&String::from_utf8_lossy(&patch.to_buf()?));
            }
        }
        Ok(text)
    }
}

fn compare(git: &Repository, old: &DiffFile, new: &DiffFile) -> Result<FileDiff> {
    let (status, file) = match (old.exists(), new.exists()) {
        (false, _) => (FileStatus::Added, new),
        (_, false) => (FileStatus::Deleted, old),
        _ if old.path_bytes() == new.path_bytes() => (FileStatus::Modified, new),
        _ => (FileStatus::Renamed { from: path(old) }, new),
    };
    let is_unchanged = old.id() == new.id();
    let (content, hunks) = match file.mode() {
        FileMode::Link => (Content::Symlink, Vec::new()),
        FileMode::Commit => (Content::Submodule, Vec::new()),
        _ => match (bytes(git, old)?, bytes(git, new)?) {
            (old, new) if is_binary(if new.is_empty() { &old } else { &new }) => {
                (Content::Binary, Vec::new())
            }
            _ if is_unchanged => (Content::Text, Vec::new()),
            (old, new) if old.len().max(new.len()) > MAX_TEXT_BYTES => {
                (Content::Oversized, Vec::new())
            }
            (old, new) => (Content::Text, hunks(&old, &new)?),
        },
    };
    Ok(FileDiff { path: path(file), status, content, hunks })
}

fn path(file: &DiffFile) -> String {
    String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned()
}

/// One side's content, up to just past the limit. It is empty if that side is not a file.
fn bytes(git: &Repository, file: &DiffFile) -> Result<Vec<u8>> {
    if !file.exists() || file.mode() == FileMode::Commit {
        return Ok(Vec::new());
    }
    let blob = git.find_blob(file.id())?;
    Ok(blob.content()[..blob.size().min(MAX_TEXT_BYTES + 1)].to_vec())
}

pub(super) fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(BINARY_PREFIX)].contains(&0)
}

fn hunks(old: &[u8], new: &[u8]) -> Result<Vec<Hunk>> {
    let mut options = DiffOptions::new();
    options.force_text(true).indent_heuristic(true);
    let patch = Patch::from_buffers(old, None, new, None, Some(&mut options))?;
    let hunks = (0..patch.num_hunks()).map(|index| {
        let (header, length) = patch.hunk(index)?;
        let mut lines = Vec::with_capacity(length);
        for number in 0..length {
            let line = patch.line_in_hunk(index, number)?;
            // Any other origin marks a missing final newline.
            if matches!(line.origin(), ' ' | '+' | '-') {
                let text = String::from_utf8_lossy(line.content());
                let text = text.trim_end_matches(['\r', '\n']).to_owned();
                lines.push(Line { old: line.old_lineno(), new: line.new_lineno(), text });
            }
        }
        Ok(Hunk { old_start: header.old_start(), new_start: header.new_start(), lines })
    });
    hunks.collect()
}
