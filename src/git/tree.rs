//! The files of a commit, read without checking it out.

use std::path::Path;

use anyhow::Result;
use git2::{ErrorCode, FileMode, ObjectType, Repository, Tree, TreeEntry};

use super::{Repo, oid};
use crate::domain::id::Sha;

/// How many symbolic links in a row are followed.
const MAX_LINKS: usize = 8;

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

    fn files_of(&self, prefix: String, tree: git2::Oid) -> Result<Vec<String>> {
        let git = self.git();
        let mut files = Vec::new();
        let mut folders = vec![(prefix, tree)];
        while let Some((folder, id)) = folders.pop() {
            for entry in &git.find_tree(id)? {
                let path = folder.clone() + &String::from_utf8_lossy(entry.name_bytes());
                match entry.kind() {
                    Some(ObjectType::Tree) => folders.push((path + "/", entry.id())),
                    Some(ObjectType::Blob) => files.push(path),
                    _ => {}
                }
            }
        }
        files.sort_unstable();
        Ok(files)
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
        let text = |bytes: Vec<u8>| {
            String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
        };
        Ok(self.read(commit, path)?.map(text))
    }
}

pub(super) fn tree<'a>(git: &'a Repository, commit: &Sha) -> Result<Tree<'a>> {
    Ok(git.find_commit(oid(commit))?.tree()?)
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
