//! The files of a commit, read without checking it out.

use std::path::Path;

use anyhow::Result;
use git2::{ErrorCode, FileMode, ObjectType, Oid, Repository, Tree, TreeEntry};

use super::{Repo, oid};
use crate::domain::id::Sha;

/// How many symbolic links in a row are followed.
const MAX_LINKS: usize = 8;

/// A file, a symbolic link or a submodule's pin.
pub(super) struct Leaf {
    pub path: Vec<u8>,
    pub id: Oid,
    pub mode: u32,
}

impl Leaf {
    /// Whether it is a file with one of the two modes that git writes today.
    pub fn is_plain_file(&self) -> bool {
        self.mode == u32::from(FileMode::Blob) || self.mode == u32::from(FileMode::BlobExecutable)
    }
}

impl Repo {
    /// The paths of every file and symbolic link, in order.
    pub fn files(&self, commit: &Sha) -> Result<Vec<String>> {
        let root = tree(&self.git(), commit)?.id();
        self.files_of(String::new(), root)
    }

    /// Those of [`Self::files`] that are in or under `folder`, without walking the rest.
    pub fn files_under(&self, commit: &Sha, folder: &str) -> Result<Vec<String>> {
        let found = entry(&tree(&self.git(), commit)?, folder)?;
        let found = found.filter(|entry| entry.kind() == Some(ObjectType::Tree));
        found.map_or(Ok(Vec::new()), |found| self.files_of(format!("{folder}/"), found.id()))
    }

    /// The files and the folders that are directly in `folder`, which is `""` for the root.
    pub fn children(&self, commit: &Sha, folder: &str) -> Result<(Vec<String>, Vec<String>)> {
        let git = self.git();
        let (mut inner, mut prefix) = (tree(&git, commit)?, String::new());
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        if !folder.is_empty() {
            let found = entry(&inner, folder)?.filter(|it| it.kind() == Some(ObjectType::Tree));
            let Some(found) = found else { return Ok((files, folders)) };
            (inner, prefix) = (git.find_tree(found.id())?, format!("{folder}/"));
        }
        for entry in &inner {
            let path = prefix.clone() + &String::from_utf8_lossy(entry.name_bytes());
            match entry.kind() {
                Some(ObjectType::Tree) => folders.push(path),
                Some(ObjectType::Blob) => files.push(path),
                _ => {}
            }
        }
        Ok((files, folders))
    }

    fn files_of(&self, prefix: String, tree: Oid) -> Result<Vec<String>> {
        let leaves = leaves(&self.git(), prefix.into(), tree)?.into_iter();
        let files = leaves.filter(|leaf| leaf.mode != u32::from(FileMode::Commit));
        let mut files = Vec::from_iter(files.map(|leaf| lossy(leaf.path)));
        files.sort_unstable();
        Ok(files)
    }

    /// The path and the text of each `wanted` file, in order. None is looked up from the root.
    pub fn texts<'a>(
        &'a self,
        commit: &'a Sha,
        wanted: impl Fn(&str) -> bool + 'a,
    ) -> Result<impl Iterator<Item = Result<(String, String)>> + 'a> {
        let root = tree(&self.git(), commit)?.id();
        let leaves = leaves(&self.git(), Vec::new(), root)?.into_iter();
        Ok(leaves.filter_map(move |leaf| {
            let (id, is_plain) = (leaf.id, leaf.is_plain_file());
            let path = String::from_utf8(leaf.path).ok().filter(|path| wanted(path))?;
            let read = || match is_plain {
                true => Ok(text(self.git().find_blob(id)?.content().to_vec())),
                false => self.read_text(commit, &path).map(Option::unwrap_or_default),
            };
            Some(read().map(|text| (path, text)))
        }))
    }

    /// A file's bytes, if there is such a file. A link to another file of the commit is followed.
    pub fn read(&self, commit: &Sha, path: &str) -> Result<Option<Vec<u8>>> {
        let git = self.git();
        let tree = tree(&git, commit)?;
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let file = entry(&tree, &path)?.filter(|entry| entry.kind() == Some(ObjectType::Blob));
            let Some(file) = file else { break };
            let bytes = git.find_blob(file.id())?.content().to_vec();
            if file.filemode() != i32::from(FileMode::Link) {
                return Ok(Some(bytes));
            }
            let Some(target) = follow(&path, &String::from_utf8_lossy(&bytes)) else { break };
            path = target;
        }
        Ok(None)
    }

    pub fn is_executable(&self, commit: &Sha, path: &str) -> Result<bool> {
        let found = entry(&tree(&self.git(), commit)?, path)?;
        Ok(found.is_some_and(|it| it.filemode() == i32::from(FileMode::BlobExecutable)))
    }

    /// A file's text, without any byte-order mark.
    pub fn read_text(&self, commit: &Sha, path: &str) -> Result<Option<String>> {
        Ok(self.read(commit, path)?.map(text))
    }
}

pub(super) fn tree<'a>(git: &'a Repository, commit: &Sha) -> Result<Tree<'a>> {
    Ok(git.find_commit(oid(commit))?.tree()?)
}

/// Every leaf under a tree, in git's order, with `prefix` before its path.
pub(super) fn leaves(git: &Repository, prefix: Vec<u8>, tree: Oid) -> Result<Vec<Leaf>> {
    let folder = u32::from(FileMode::Tree);
    let (mut pending, mut leaves) = (vec![Leaf { path: prefix, id: tree, mode: folder }], vec![]);
    while let Some(next) = pending.pop() {
        if next.mode != folder {
            leaves.push(next);
            continue;
        }
        for entry in git.find_tree(next.id)?.iter().rev() {
            let is_blob = entry.kind() == Some(ObjectType::Blob);
            let mode = if is_blob { entry.filemode_raw() } else { entry.filemode() };
            let (name, mode) = (entry.name_bytes(), mode.cast_unsigned());
            let mut path = Vec::with_capacity(next.path.len() + name.len() + 1);
            path.extend_from_slice(&next.path);
            path.extend_from_slice(name);
            if mode == folder {
                path.push(b'/');
            }
            pending.push(Leaf { path, id: entry.id(), mode });
        }
    }
    Ok(leaves)
}

fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into())
}

fn text(bytes: Vec<u8>) -> String {
    let mut text = lossy(bytes);
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    text
}

pub(super) fn entry(tree: &Tree, path: &str) -> Result<Option<TreeEntry<'static>>> {
    if path.contains('\0') || path.split('/').any(|part| matches!(part, "" | "." | "..")) {
        return Ok(None);
    }
    match tree.get_path(Path::new(path)) {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        found => Ok(Some(found?)),
    }
}

/// Where the link at `path` leads, unless that is outside the repository.
fn follow(path: &str, target: &str) -> Option<String> {
    let mut parts: Vec<_> = path.split('/').collect();
    parts.pop();
    for part in target.split('/') {
        match part {
            "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
