//! Makes commits out of other commits, with no working tree.

use anyhow::{Context, Result};
use git2::{FileMode, ObjectType, Oid, Repository, Signature, Sort, Time, Tree};

use super::{
    Repo, oid, sha,
    tree::{entry, tree},
};
use crate::domain::{author::Author, id::Sha};

/// One change to a tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edit {
    /// Gives `path` the content and mode that it has in `from`, or removes it if `from` lacks it.
    Take {
        path: String,
        from: Sha,
    },
    /// Gives `path` this content. A file that could be executed still can.
    Write {
        path: String,
        content: Vec<u8>,
    },
    /// Makes `path` a file with this content that can be executed.
    WriteExecutable {
        path: String,
        content: Vec<u8>,
    },
    Remove {
        path: String,
    },
}

/// The paths on which two changes disagree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conflict(pub Vec<String>);

/// What a path should hold: an object and its mode, or nothing.
type Placement<'a> = (&'a str, Option<(Oid, i32)>);

impl Repo {
    /// Makes a throwaway commit on `onto` with `edits` applied. The last edit of a path wins, and
    /// the same arguments always give the same commit.
    pub fn compose(&self, onto: &Sha, edits: &[Edit]) -> Result<Sha> {
        let git = self.git();
        let placements = edits.iter().map(|edit| {
            Ok(match edit {
                Edit::Take { path, from } => {
                    let found = entry(&tree(&git, from)?, path)?;
                    (path.as_str(), found.map(|entry| (entry.id(), entry.filemode())))
                }
                Edit::Write { path, content } => {
                    let old = entry(&tree(&git, onto)?, path)?.map(|entry| entry.filemode());
                    let mode = old.filter(|mode| *mode == i32::from(FileMode::BlobExecutable));
                    (
                        path.as_str(),
                        Some((git.blob(content)?, mode.unwrap_or(FileMode::Blob.into()))),
                    )
                }
                Edit::WriteExecutable { path, content } => {
                    (path.as_str(), Some((git.blob(content)?, FileMode::BlobExecutable.into())))
                }
                Edit::Remove { path } => (path.as_str(), None),
            })
        });
        let mut placements = placements.collect::<Result<Vec<_>>>()?;
        placements.sort_by(|a, b| a.0.split('/').cmp(b.0.split('/')));
        let composed = place(&git, Some(&tree(&git, onto)?), &placements)?;
        write(&git, composed, &[onto], "Throwaway", &undated_signature()?)
    }

    /// Makes a commit on `parent` with the files of `like`.
    pub fn recommit(&self, like: &Sha, parent: &Sha, message: &str) -> Result<Sha> {
        let git = self.git();
        write(&git, tree(&git, like)?.id(), &[parent], message, &self.signature()?)
    }

    /// Makes a throwaway commit on `onto` that applies the change from `base` to `head`.
    pub fn transplant(&self, [base, head]: [&Sha; 2], onto: &Sha) -> Result<Result<Sha, Conflict>> {
        let git = self.git();
        let trees = (tree(&git, base)?, tree(&git, onto)?, tree(&git, head)?);
        let mut merged = git.merge_trees(&trees.0, &trees.1, &trees.2, None)?;
        if merged.has_conflicts() {
            let conflicts = merged.conflicts()?.flatten();
            let sides = conflicts.filter_map(|sides| sides.our.or(sides.their).or(sides.ancestor));
            let paths = sides.map(|side| String::from_utf8_lossy(&side.path).into_owned());
            return Ok(Err(Conflict(paths.collect())));
        }
        write(&git, merged.write_tree_to(&git)?, &[onto], "Throwaway", &undated_signature()?)
            .map(Ok)
    }

    /// Makes each commit after `base` up to `head` again, on `onto`. Returns the last.
    pub fn replay(&self, [base, head]: [&Sha; 2], onto: &Sha) -> Result<Result<Sha, Conflict>> {
        let (mut before, mut tip) = (base.clone(), onto.clone());
        for (commit, message) in self.commits_between(base, head)? {
            match self.transplant([&before, &commit], &tip)? {
                Ok(moved) => tip = self.recommit(&moved, &tip, &message)?,
                conflict => return Ok(conflict),
            }
            before = commit;
        }
        Ok(Ok(tip))
    }

    pub(super) fn signature(&self) -> Result<Signature<'static>> {
        Ok(Signature::now(&self.author.name, &self.author.email)?)
    }

    /// The commits after `base` up to `head`, with their messages, oldest first. Those that a merge
    /// brings in are left out.
    pub fn commits_between(&self, base: &Sha, head: &Sha) -> Result<Vec<(Sha, String)>> {
        let git = self.git();
        let mut walk = git.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
        walk.simplify_first_parent()?;
        walk.push(oid(head))?;
        walk.hide(oid(base))?;
        walk.map(|id| {
            let commit = git.find_commit(id?)?;
            Ok((sha(commit.id()), String::from_utf8_lossy(commit.message_bytes()).into_owned()))
        })
        .collect()
    }
}

/// Writes the tree `start` with `placements` made in it. They are sorted by path.
fn place(git: &Repository, start: Option<&Tree>, placements: &[Placement]) -> Result<Oid> {
    let mut builder = git.treebuilder(start)?;
    for group in placements.chunk_by(|a, b| a.0.split('/').next() == b.0.split('/').next()) {
        let name = group[0].0.split('/').next().unwrap_or_default();
        let mut holds = builder.get(name)?.map(|entry| (entry.id(), entry.filemode()));
        let mut inside = Vec::new();
        for &(path, object) in group {
            match path.split_once('/') {
                Some((_, rest)) => inside.push((rest, object)),
                None => holds = object,
            }
        }
        let folder = holds.and_then(|(id, _)| git.find_object(id, Some(ObjectType::Tree)).ok());
        let folder = folder.and_then(|object| object.into_tree().ok());
        // Removing `a/b` leaves a file named `a` alone.
        if inside.iter().any(|(_, object)| object.is_some() || folder.is_some()) {
            let id = place(git, folder.as_ref(), &inside)?;
            holds = (!git.find_tree(id)?.is_empty()).then_some((id, FileMode::Tree.into()));
        }
        match holds {
            Some((id, mode)) => {
                builder
                    .insert(name, id, mode)
                    .with_context(|| format!("bad file name {name:?}"))?;
            }
            None if builder.get(name)?.is_some() => builder.remove(name)?,
            None => {}
        }
    }
    Ok(builder.write()?)
}

pub(super) fn write(
    git: &Repository,
    tree: Oid,
    parents: &[&Sha],
    message: &str,
    author: &Signature,
) -> Result<Sha> {
    let parents = parents.iter().map(|parent| git.find_commit(oid(parent)));
    let parents = parents.collect::<Result<Vec<_>, _>>()?;
    let parents: Vec<_> = parents.iter().collect();
    let message = git2::message_prettify(message.replace('\0', ""), None)?;
    Ok(sha(git.commit(None, author, author, &message, &git.find_tree(tree)?, &parents)?))
}

pub(super) fn undated_signature() -> Result<Signature<'static>> {
    let Author { name, email } = Author::default();
    Ok(Signature::new(&name, &email, &Time::new(0, 0))?)
}
