//! Reads the attributes with which a repository marks files as vendored or generated.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

use anyhow::Result;
use git2::{
    AttrCheckFlags, AttrValue, Index, IndexEntry, IndexTime, ObjectType, Odb, Repository, Tree,
};

use super::{
    Repo,
    tree::{entry, tree},
};
use crate::domain::{critique::reading::Marks, id::Sha};

impl Repo {
    /// What the `.gitattributes` files of `commit` say about each of `paths`, which need not exist
    /// in that commit.
    pub fn linguist_marks<'a>(
        &self,
        commit: &Sha,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> Result<HashMap<String, Marks>> {
        // This handle has no folder, so neither a checkout nor `info/attributes` has a say.
        let objects = Odb::new()?;
        objects.add_disk_alternate(&self.dir().join("objects").to_string_lossy())?;
        let (git, paths) = (Repository::from_odb(objects)?, Vec::from_iter(paths));
        git.set_index(&mut attributes_above(&tree(&git, commit)?, &paths)?)?;

        let mark = |path: &str, name: &str| -> Result<Option<bool>> {
            let sources = AttrCheckFlags::INDEX_ONLY | AttrCheckFlags::NO_SYSTEM;
            Ok(match AttrValue::from_bytes(git.get_attr_bytes(Path::new(path), name, sources)?) {
                AttrValue::Unspecified => None,
                AttrValue::False | AttrValue::String("false") => Some(false),
                _ => Some(true),
            })
        };
        let marks = paths.into_iter().map(|path| {
            let vendored = mark(path, "linguist-vendored")?;
            Ok((path.to_owned(), Marks { vendored, generated: mark(path, "linguist-generated")? }))
        });
        marks.collect()
    }
}

/// An index of only the `.gitattributes` files that have a say about `paths`.
fn attributes_above(tree: &Tree, paths: &[&str]) -> Result<Index> {
    let folders = paths.iter().flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..=at]));
    let (mut index, never) = (Index::new()?, IndexTime::new(0, 0));
    for folder in BTreeSet::from_iter(folders.chain([""])) {
        let path = format!("{folder}.gitattributes");
        let found = entry(tree, &path)?.filter(|it| it.kind() == Some(ObjectType::Blob));
        let Some(file) = found else { continue };
        index.add(&IndexEntry {
            ctime: never,
            mtime: never,
            dev: 0,
            ino: 0,
            mode: file.filemode().cast_unsigned(),
            uid: 0,
            gid: 0,
            file_size: 0,
            id: file.id(),
            flags: 0,
            flags_extended: 0,
            path: path.into(),
        })?;
    }
    Ok(index)
}

#[cfg(test)]
mod tests {
    use crate::git::testing::{Scratch, git};

    const ATTRIBUTES: &str = "[attr]theirs linguist-vendored\n\
        * linguist-vendored\n\
        *.py linguist-vendored=false\n\
        *.rs -linguist-vendored\r\n\
        docs/** !linguist-vendored\n\
        docs/api/ linguist-vendored\n\
        /top.py theirs\n\
        # *.py linguist-vendored\n\
        {a,b}.py linguist-vendored=true\n";

    #[test]
    fn attributes_are_those_that_git_resolves_in_the_commit() {
        let scratch = Scratch::new();
        let inner = ("lib/.gitattributes", "*.py linguist-vendored\n/own.py -linguist-vendored\n");
        let commit = scratch.commit(&[(".gitattributes", ATTRIBUTES), inner]);
        let paths = "a.js a.py src/a.rs docs/a.js docs/api/a.js top.py src/top.py lib/a.py \
                     lib/own.py lib/deep/own.py";
        let by_git = Vec::from_iter(paths.split(' ').map(|path| {
            let said = git(&scratch.path(""), &["check-attr", "linguist-vendored", path]);
            let value = said.rsplit(' ').next().unwrap();
            (path, (value != "unspecified").then_some(matches!(value, "set" | "true")))
        }));

        scratch.commit(&[(".gitattributes", "* linguist-vendored\n")]);
        let marks = scratch.repo.linguist_marks(&commit, paths.split(' ')).unwrap();
        let ours = paths.split(' ').map(|path| (path, marks[path].vendored));
        assert_eq!(Vec::from_iter(ours), by_git);
    }
}
