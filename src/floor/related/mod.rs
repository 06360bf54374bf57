//! The code around a change that a good reviewer would look up.
//!
//! A call counts only if scopes and imports show where it leads. The search has a budget: nearest
//! files first, and only those that mention a name are parsed. The result is a hint for critics and
//! never evidence.

mod edited;
mod excerpts;
mod nearby;
mod search;
#[cfg(test)]
mod tests;

use anyhow::Result;

pub use self::excerpts::Excerpt;
use self::search::Search;
use crate::{
    domain::{
        diff::{Content, Diff},
        id::Sha,
    },
    git::Repo,
    languages::{
        files::{Role, role},
        scopes::{Resolver, ScopeCache, Sources},
        syntax::Grammar,
    },
};

/// How much is parsed for the changed files, for their callers, and for what they call.
const BYTES_PARSED: [usize; 3] = [192 * 1024, 192 * 1024, 128 * 1024];
const MAX_FILES_SEARCHED: usize = 500;

/// The callers, callees and overrides of what `diff` changes, with at most `byte_cap` of text.
pub fn related(
    repo: &Repo,
    head: &Sha,
    diff: &Diff,
    cache: &ScopeCache,
    byte_cap: usize,
) -> Result<Vec<Excerpt>> {
    let changed = diff.files.iter().filter(|file| file.content == Content::Text);
    let mut changed = Vec::from_iter(changed.filter(|file| Grammar::of(&file.path).is_some()));
    changed.sort_by_key(|file| role(&file.path) != Role::Source);
    changed.truncate(MAX_FILES_SEARCHED);
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    let paths = nearby::files(repo, head, &changed)?;
    let mut searched = Vec::from_iter(paths.iter().take(changed.len() + MAX_FILES_SEARCHED));
    searched.sort_by_key(|path| role(path) != Role::Source);

    let [for_changed, for_callers, for_callees] = BYTES_PARSED;
    let mut search = Search::new(Resolver::new(Sources::new(repo, head, cache, &paths)), &changed);
    search.allow(for_changed);
    search.note_changes();
    search.allow(for_callers);
    search.find_overridden();
    search.find_users_in(&searched);
    search.allow(for_callees);
    search.find_callees();
    Ok(search.excerpts.within(byte_cap))
}
