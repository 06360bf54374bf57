//! Chooses the commit that a review compares HEAD with.

use anyhow::{Result, anyhow, bail, ensure};

use crate::{
    app::console,
    domain::id::Sha,
    git::{Repo, Untracked},
};

/// Where the default branch may be, most trusted first.
const DEFAULT_BRANCHES: [&str; 5] =
    ["origin/HEAD", "origin/main", "origin/master", "main", "master"];

/// The commit that `--base` names. If there is none, the error suggests one.
pub fn named(repo: &Repo, name: &str) -> Result<Sha> {
    repo.resolve(name).map_err(|unknown| {
        let upstream = format!("origin/{name}");
        let mut others = [upstream.as_str()].into_iter().chain(DEFAULT_BRANCHES.into_iter().rev());
        let other = others.find(|other| repo.resolve(other).is_ok());
        let example = other.map(|other| format!(", such as `{other}`")).unwrap_or_default();
        let shallow = match repo.is_shallow_clone() {
            true => {
                ". This clone is shallow, and `git fetch --unshallow origin \
                 '+refs/heads/*:refs/remotes/origin/*'` gets the rest"
            }
            false => "",
        };
        anyhow!("{unknown}{example}{shallow}")
    })
}

/// The default branch and its tip. It goes by its own name where that is one of the usual.
pub fn default_branch(repo: &Repo) -> Option<(&'static str, Sha)> {
    let resolve = |name| Some((name, repo.resolve(name).ok()?));
    let mut found = DEFAULT_BRANCHES.into_iter().filter_map(resolve);
    let first = found.next()?;
    let is_own_name = |(name, tip): &(&str, Sha)| {
        first.0 == DEFAULT_BRANCHES[0] && name.starts_with("origin/") && *tip == first.1
    };
    Some(found.find(is_own_name).unwrap_or(first))
}

/// The default branch if HEAD has commits that it lacks, else the commit before HEAD.
pub fn by_default(repo: &Repo, head: &Sha) -> Result<Sha> {
    let resolve = |name| Some((name, repo.resolve(name).ok()?));
    if let Some((name, tip)) = DEFAULT_BRANCHES.into_iter().find_map(resolve) {
        if !repo.is_ancestor(head, &tip)? {
            console::note(&format!("reviewing HEAD against {name}; --base chooses another"));
            return Ok(tip);
        }
        // On the default branch itself, with no remote, the last commit may well be the new work.
        if repo.current_branch().as_deref() != Some(name) {
            refuse_uncommitted_work(repo)?;
        }
    }
    let Ok(parent) = repo.resolve("HEAD^") else {
        ensure!(
            !repo.is_shallow_clone(),
            "this clone is shallow, and lacks the commit before HEAD; run `git fetch --deepen 1`"
        );
        bail!("HEAD has no parent to compare it with; commit a change first, or pass --base REV");
    };
    console::note("reviewing the last commit; --base REV reviews more");
    Ok(parent)
}

/// Call this when HEAD has no commit of its own. A verdict would then be taken for one on the
/// uncommitted work, if there is any.
pub fn refuse_uncommitted_work(repo: &Repo) -> Result<()> {
    // On the default branch a stray file, such as the redirected receipt, is no sign of work.
    let remote_default = repo.resolve("origin/HEAD").ok();
    let is_default = |name: &str| {
        let upstream = repo.resolve(&format!("origin/{name}")).ok();
        DEFAULT_BRANCHES.contains(&name) || (upstream.is_some() && upstream == remote_default)
    };
    let is_topic = repo.current_branch().is_some_and(|name| !is_default(&name));
    ensure!(
        !repo.has_changes(if is_topic { Untracked::Count } else { Untracked::Ignore })?,
        "Nothing to review: the changes here are uncommitted. Commit them, or pass --base HEAD^ \
         to review the last commit"
    );
    Ok(())
}
