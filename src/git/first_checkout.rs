//! Fills an empty folder with the files of a tree, at a few system calls for each.
//!
//! libgit2 spends most of a checkout on each file's attributes and on what may be in its way. In an
//! empty folder nothing is, so it gets only the links, the submodules, and the files that have an odd
//! mode or that attributes may convert. Those come last, so no file is ever written through a link.

use std::{
    ffi::OsStr,
    fs::{DirBuilder, File},
    io::{ErrorKind, Write},
    os::unix::{
        ffi::OsStrExt,
        fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
    },
    path::Path,
};

use anyhow::{Context, Result, ensure};
use git2::{Index, IndexEntry, IndexTime, Repository, Tree, build::CheckoutBuilder};

use super::tree::{Leaf, leaves};

/// libgit2 compares each path that it is given with each file beside it.
const MAX_LEFT_TO_LIBGIT2: usize = 2_000;

/// Writes the files of `tree`, and the index. The working folder must be empty, and have no index.
///
/// This fails on any tree that is unusual, such as one with a forbidden name or with two names for
/// one file. The caller must then remove what was written, and leave the tree to libgit2.
pub(super) fn fill(git: &Repository, tree: &Tree) -> Result<()> {
    let root = git.workdir().context("there is no working tree")?;
    let leaves = leaves(git, Vec::new(), tree.id())?;
    let converted = converted_endings(git, &leaves)?;
    let (plain, rest): (Vec<_>, Vec<_>) = leaves.into_iter().partition(|leaf| {
        leaf.is_plain_file()
            && !converted.iter().any(|ending| ends_with(&leaf.path, ending.as_bytes()))
    });
    ensure!(rest.len() <= MAX_LEFT_TO_LIBGIT2, "too few of the files are plain");

    let (objects, mut index) = (git.odb()?, Index::open(&git.path().join("index"))?);
    let mut made = root.to_owned();
    for leaf in plain {
        let mut names = leaf.path.split(|&byte| byte == b'/');
        ensure!(!names.any(|name| matches!(name, b"" | b"." | b"..")), "a path leaves its folder");
        let path = root.join(OsStr::from_bytes(&leaf.path));
        if let Some(folder) = path.parent().filter(|it| it.as_os_str() != made.as_os_str()) {
            DirBuilder::new().recursive(true).mode(0o755).create(folder)?;
            made = folder.to_owned();
        }
        let content = objects.read(leaf.id)?;
        // The index refuses the names that git forbids, such as `.git`.
        index.add(&write(&path, leaf, content.data())?)?;
    }

    let is_free = |leaf: &Leaf| {
        let found = root.join(OsStr::from_bytes(&leaf.path)).symlink_metadata();
        found.is_err_and(|error| error.kind() == ErrorKind::NotFound)
    };
    ensure!(rest.iter().all(is_free), "two entries have one name");
    if !rest.is_empty() {
        let mut options = CheckoutBuilder::new();
        options.force().disable_pathspec_match(true);
        rest.iter().for_each(|leaf| _ = options.path(&leaf.path[..]));
        git.checkout_tree(tree.as_object(), Some(&mut options))?;
        let written = git.index()?;
        ensure!(written.len() == rest.len(), "libgit2 took a path for another");
        written.iter().try_for_each(|entry| index.add(&entry))?;
    }
    Ok(index.write()?)
}

/// Makes a new file, and describes it for the index, which keeps 32 bits of each number.
fn write(path: &Path, leaf: Leaf, content: &[u8]) -> Result<IndexEntry> {
    let mut file = File::options().write(true).create_new(true).mode(leaf.mode).open(path)?;
    file.write_all(content)?;
    let stat = file.metadata()?;
    Ok(IndexEntry {
        ctime: IndexTime::new(stat.ctime() as i32, stat.ctime_nsec() as u32),
        mtime: IndexTime::new(stat.mtime() as i32, stat.mtime_nsec() as u32),
        dev: stat.dev() as u32,
        ino: stat.ino() as u32,
        mode: leaf.mode,
        uid: stat.uid(),
        gid: stat.gid(),
        file_size: stat.len() as u32,
        id: leaf.id,
        flags: 0,
        flags_extended: 0,
        path: leaf.path,
    })
}

/// The path of each file that attributes convert ends in one of these. Under our configuration,
/// only `eol=crlf` and `ident` change a file on its way out.
fn converted_endings(git: &Repository, leaves: &[Leaf]) -> Result<Vec<String>> {
    let mut endings = Vec::new();
    let holds_attributes = |leaf: &&Leaf| ends_with(&leaf.path, b".gitattributes");
    for leaf in leaves.iter().filter(holds_attributes) {
        ensure!(leaf.is_plain_file(), "attributes may be behind a link");
        let text = String::from_utf8_lossy(git.find_blob(leaf.id)?.content()).into_owned();
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_ascii);
        let converts = |line: &&str| {
            !line.starts_with('#') && (line.contains("crlf") || line.contains("ident"))
        };
        endings.extend(lines.filter(converts).map(|line| literal_ending(line).to_owned()));
    }
    if !endings.is_empty() {
        // libgit2 heeds these files from the moment that it writes them, so they keep their turn.
        endings.push(".gitattributes".to_owned());
    }
    Ok(endings)
}

/// What all the paths end in that a line of attributes applies to. For a macro, a negation or a
/// pattern with quotes or escapes, it is empty.
fn literal_ending(line: &str) -> &str {
    if line.starts_with("[attr]") || line.starts_with('!') || line.contains(['"', '\\']) {
        return "";
    }
    let pattern = line.split([' ', '\t', '\r', '\x0b', '\x0c']).next().unwrap_or_default();
    pattern.rsplit(['*', '?', ']', '/', char::REPLACEMENT_CHARACTER]).next().unwrap_or_default()
}

/// Letter case is ignored, as it is by some file systems.
fn ends_with(path: &[u8], ending: &[u8]) -> bool {
    let start = path.len().checked_sub(ending.len());
    start.is_some_and(|start| path[start..].eq_ignore_ascii_case(ending))
}
