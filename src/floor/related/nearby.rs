//! Lists the source files around a change, without walking all of a large repository.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use crate::{
    domain::{diff::FileDiff, id::Sha},
    git::Repo,
    languages::{paths::ancestors, syntax::Grammar},
};

const MAX_FILES: usize = 5_000;
const MAX_FOLDERS: usize = 1_000;

/// The changed files under all their names, and then the others in their languages. Those in or
/// under the change's folders come first.
pub fn files(repo: &Repo, head: &Sha, changed: &[&FileDiff]) -> Result<Vec<String>> {
    let family = |path: &str| Grammar::of(path).map(Grammar::family);
    let own = Vec::from_iter(changed.iter().flat_map(|file| file.paths()));
    let paths: HashSet<_> = own.iter().copied().collect();
    let families: HashSet<_> = changed.iter().map(|file| family(&file.path)).collect();
    let near: BTreeSet<_> = own.iter().flat_map(|path| ancestors(path)).collect();

    // The deepest is taken first, and all under it before the next.
    let mut pending = Vec::from_iter(near.iter().map(|folder| (*folder).to_owned()));
    pending.sort_by_key(|folder| folder.split_terminator('/').count());
    let mut nearest = Vec::from_iter(own.iter().map(|path| (*path).to_owned()));
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = pending.pop().filter(|_| nearest.len() < MAX_FILES) else { break };
        let (mut files, folders) = repo.children(head, &folder)?;
        files.retain(|path| families.contains(&family(path)) && !paths.contains(path.as_str()));
        nearest.append(&mut files);
        pending.extend(folders.into_iter().rev().filter(|folder| !near.contains(folder.as_str())));
    }
    nearest.truncate(MAX_FILES);
    Ok(nearest)
}
