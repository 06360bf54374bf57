//! Merges two commits as git would, with no working tree.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use anyhow::{Context, Result};
use git2::{
    Delta, FileMode, IndexConflict, IndexEntry, MergeFileInput, MergeFileOptions, ObjectType,
    Repository, merge_file,
};

use super::{
    Repo,
    commits::{undated_signature, write},
    diff::is_binary,
    oid, sha,
    tree::{entry, tree},
};
use crate::domain::{
    diff::Diff,
    id::Sha,
    repair::conflicts::{Obstacle, markers::OUR_LABEL},
};

/// Git's own merge of two commits.
pub struct Merge {
    /// A throwaway commit, with markers where there are conflicts. The same parents always give the
    /// same commit.
    pub commit: Sha,
    pub conflicts: BTreeSet<String>,
}

impl Repo {
    /// Merges `tip` into `head`, unless there are conflicts that markers cannot show.
    pub fn merge(
        &self,
        [head, tip]: [&Sha; 2],
    ) -> Result<Result<Merge, BTreeMap<String, Obstacle>>> {
        let base = &self.merge_base(head, tip)?;
        [base, head, tip].into_iter().try_for_each(|commit| self.require_files_of(commit))?;
        let stranded = [self.stranded(base, [head, tip])?, self.stranded(base, [tip, head])?];
        let mut obstacles: BTreeMap<_, _> =
            stranded.into_iter().flatten().map(|path| (path, Obstacle::Renamed)).collect();

        let git = self.git();
        let mut index =
            git.merge_commits(&git.find_commit(oid(head))?, &git.find_commit(oid(tip))?, None)?;
        let mut conflicts = BTreeSet::new();
        let unmerged: Vec<_> = index.conflicts()?.collect::<Result<_, _>>()?;
        for sides in unmerged {
            let any = sides.our.as_ref().or(sides.their.as_ref()).or(sides.ancestor.as_ref());
            let path = String::from_utf8(any.context("a conflict has no side")?.path.clone())
                .context("the name of a file in conflict is not UTF-8; merge it with git")?;
            match merge_text(&git, &path, sides, [head, tip])? {
                Ok((merged, has_markers)) => {
                    index.conflict_remove(Path::new(&path))?;
                    index.add(&merged)?;
                    conflicts.extend(has_markers.then_some(path));
                }
                Err(obstacle) => _ = obstacles.insert(path, obstacle),
            }
        }
        if !obstacles.is_empty() {
            return Ok(Err(obstacles));
        }
        let files = index.write_tree_to(&git)?;
        let commit = write(&git, files, &[head, tip], "Throwaway", &undated_signature()?)?;
        Ok(Ok(Merge { commit, conflicts }))
    }

    /// Makes a merge of `parents` with the files of `like`.
    pub fn commit_merge(&self, like: &Sha, parents: [&Sha; 2], message: &str) -> Result<Sha> {
        let git = self.git();
        write(&git, tree(&git, like)?.id(), &parents, message, &self.signature()?)
    }

    /// The parents of `commit` after the first.
    pub fn merged_by(&self, commit: &Sha) -> Result<Vec<Sha>> {
        Ok(self.git().find_commit(oid(commit))?.parent_ids().skip(1).map(sha).collect())
    }

    /// What our own `candidate` was before anyone edited it. That is `base`, unless the candidate
    /// merges another commit into `base`.
    pub fn before_edits(&self, base: &Sha, candidate: &Sha) -> Result<Sha> {
        let merge = match &self.merged_by(candidate)?[..] {
            [tip] if candidate != base => self.merge([base, tip])?.ok(),
            _ => None,
        };
        Ok(merge.map_or_else(|| base.clone(), |merge| merge.commit))
    }

    /// The edits in our own `candidate`. For a merge, they are what `--remerge-diff` shows.
    pub fn edits_in(&self, base: &Sha, candidate: &Sha) -> Result<Diff> {
        self.diff(&self.before_edits(base, candidate)?, candidate)
    }

    /// The files that `side` adds to a folder that `other` moved. Git calls each a conflict, while
    /// libgit2 leaves it behind in silence.
    fn stranded(&self, base: &Sha, [side, other]: [&Sha; 2]) -> Result<Vec<String>> {
        let mut orphans = Vec::new();
        {
            let git = self.git();
            let (before, theirs) = (tree(&git, base)?, tree(&git, other)?);
            let diff = git.diff_tree_to_tree(Some(&before), Some(&tree(&git, side)?), None)?;
            let added = diff.deltas().filter(|delta| delta.status() == Delta::Added);
            for path in added.filter_map(|delta| delta.new_file().path()) {
                let folder = path.ancestors().skip(1).find(|it| before.get_path(it).is_ok());
                if let Some(folder) = folder.filter(|it| theirs.get_path(it).is_err()) {
                    orphans.push((folder.to_owned(), path.to_string_lossy().into_owned()));
                }
            }
        }
        if orphans.is_empty() {
            return Ok(Vec::new());
        }
        let diff = self.diff(base, other)?;
        let origins = diff.files.iter().filter_map(|it| it.new_path().and(it.old_path()));
        let moved: BTreeSet<_> = origins.flat_map(|path| Path::new(path).ancestors()).collect();
        orphans.retain(|(folder, _)| moved.contains(folder.as_path()));
        Ok(orphans.into_iter().map(|(_, path)| path).collect())
    }
}

/// Merges the sides of one file line by line. Also returns whether that left markers.
fn merge_text(
    git: &Repository,
    path: &str,
    IndexConflict { ancestor, our, their }: IndexConflict,
    [head, tip]: [&Sha; 2],
) -> Result<Result<(IndexEntry, bool), Obstacle>> {
    let has = |mode: FileMode| {
        [&ancestor, &our, &their].into_iter().flatten().any(|side| side.mode == u32::from(mode))
    };
    let is_folder_in = |commit| -> Result<bool> {
        Ok(entry(&tree(git, commit)?, path)?.is_some_and(|it| it.kind() == Some(ObjectType::Tree)))
    };
    let (has_submodule, has_link) = (has(FileMode::Commit), has(FileMode::Link));
    let (our, their) = match (our, their) {
        _ if has_submodule => return Ok(Err(Obstacle::Submodule)),
        (Some(_), Some(_)) if has_link => return Ok(Err(Obstacle::Link)),
        (Some(our), Some(their)) => (our, their),
        _ if is_folder_in(head)? || is_folder_in(tip)? => return Ok(Err(Obstacle::FileAndFolder)),
        (Some(_), None) | (None, Some(_)) if ancestor.is_some() => {
            return Ok(Err(Obstacle::Deleted));
        }
        _ => return Ok(Err(Obstacle::Renamed)),
    };
    let old_mode = ancestor.as_ref().map_or(FileMode::Blob.into(), |old| old.mode);
    let mode = if our.mode == old_mode { their.mode } else { our.mode };
    if our.id == their.id {
        return Ok(Ok((IndexEntry { mode, flags: 0, ..our }, false)));
    }

    let old = ancestor.map(|old| git.find_blob(old.id)).transpose()?;
    let (ours, theirs) = (git.find_blob(our.id)?, git.find_blob(their.id)?);
    let texts =
        [old.as_ref().map_or(&[][..], |old| old.content()), ours.content(), theirs.content()];
    if texts.into_iter().any(is_binary) {
        return Ok(Err(Obstacle::Binary));
    }
    let [old, ours, theirs] = texts.map(|text| {
        let mut input = MergeFileInput::new();
        input.content(text);
        input
    });
    let mut options = MergeFileOptions::new();
    options.our_label(OUR_LABEL).their_label(tip.short());
    let merged = merge_file(&old, &ours, &theirs, Some(&mut options))?;
    let id = git.blob(merged.content())?;
    Ok(Ok((IndexEntry { id, mode, flags: 0, ..our }, !merged.is_automergeable())))
}
