//! What every lens reads: the repository, its settings and its parsed files.

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use crate::{
    domain::{
        change::Change,
        diff::{Content, FileDiff},
        id::Sha,
        policy::Policy,
    },
    git::Repo,
    languages::{
        files::{Role, role},
        paths::in_folder_named,
        scopes::ScopeCache,
        syntax::{Grammar, Tree},
    },
    sandbox::LazySandbox,
};

/// What the lenses need besides the change.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub repo: &'a Repo,
    pub policy: &'a Policy,
    /// Where the repository's own rules are read from.
    pub policy_commit: &'a Sha,
    /// Without one, no syntax error can be confirmed and no configured tool can run.
    pub sandbox: &'a LazySandbox,
    pub cancel: &'a CancellationToken,
    /// Learns of each file that is parsed.
    pub symbols: &'a ScopeCache,
}

pub(super) fn parse(
    repo: &Repo,
    commit: &Sha,
    path: &str,
    grammar: &'static Grammar,
    content: Content,
) -> Result<Option<Tree>> {
    if content != Content::Text {
        return Ok(None);
    }
    Ok(repo.read_text(commit, path)?.and_then(|text| Tree::parse(grammar, &text)))
}

/// The tree of a file before the change.
pub(super) fn parse_base(repo: &Repo, change: &Change, file: &FileDiff) -> Result<Option<Tree>> {
    match file.old_path().and_then(|path| Some((path, Grammar::of(path)?))) {
        Some((path, grammar)) => parse(repo, change.base, path, grammar, file.content),
        None => Ok(None),
    }
}

/// Whether a path is a test or what a test reads, where dangerous-looking text has a place.
pub(super) fn is_for_tests(path: &str) -> bool {
    matches!(role(path), Role::Test | Role::TestData)
        || in_folder_named(path, &["fixture", "fixtures"])
}
