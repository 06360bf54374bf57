//! Guesses which files of tests reach a change, before any run has listed the tests.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::{
    domain::{change::Change, id::Sha, words::words},
    git::Repo,
    languages::{
        files::{Role, is_code, is_test_file, role},
        paths::{file_name, folder, has_word, stem},
    },
};

/// Words in the name of a file that other tests may depend on, and that is therefore never skipped.
const SHARED: [&str; 11] = [
    "common", "conftest", "helper", "helpers", "init", "main", "mod", "setup", "support", "util",
    "utils",
];

/// A module with one of these names goes by the name of its folder.
const ENTRY_POINTS: [&str; 4] = ["__init__", "index", "lib", "mod"];

/// In a larger suite, only the names of the files are looked at.
const MAX_READ: usize = 500;

/// The files of tests in `commit` that a run can do without.
pub(super) fn skippable(repo: &Repo, commit: &Sha) -> Result<BTreeSet<String>> {
    let is_skippable =
        |path: &String| is_test_file(path) && is_code(path) && !has_word(file_name(path), &SHARED);
    Ok(repo.files(commit)?.into_iter().filter(is_skippable).collect())
}

/// The files of tests that are unlikely to reach `change`. It is empty if none is likely to.
pub(super) fn far_from(repo: &Repo, change: &Change) -> Result<BTreeSet<String>> {
    let all = skippable(repo, change.head)?;
    let can_read = all.len() <= MAX_READ;
    let read = |path: &str| can_read.then(|| repo.read_text(change.head, path).ok()?).flatten();
    Ok(far_ones(&all, &change.diff.paths().collect(), read))
}

/// The nearest files are those that changed or are named after a changed module. Those that mention
/// one are near too, unless they are most of the suite and there are nearer ones.
fn far_ones(
    all: &BTreeSet<String>,
    changed: &BTreeSet<&str>,
    read: impl Fn(&str) -> Option<String>,
) -> BTreeSet<String> {
    let source = changed.iter().filter(|path| is_code(path) && role(path) == Role::Source);
    let modules = BTreeSet::from_iter(source.map(|path| module_name(path)));
    let is_nearest = |path: &&String| {
        changed.contains(path.as_str()) || subjects(stem(path)).any(|it| modules.contains(it))
    };
    let (nearest, others): (Vec<_>, Vec<_>) = all.iter().partition(is_nearest);
    let mentions_none =
        |path: &&String| read(path).is_none_or(|text| !words(&text).any(|it| modules.contains(it)));
    let unrelated = Vec::from_iter(others.iter().copied().filter(mentions_none));
    let far = match nearest.is_empty() {
        true if unrelated.len() == all.len() => Vec::new(),
        false if unrelated.len() * 2 < all.len() => others,
        _ => unrelated,
    };
    far.into_iter().cloned().collect()
}

fn module_name(path: &str) -> &str {
    let names_folder = ENTRY_POINTS.contains(&stem(path)) && path.contains('/');
    if names_folder { file_name(folder(path)) } else { stem(path) }
}

/// What a file of tests may be named after: `line_item`, `line` and `item` for `test_line_item`.
fn subjects(stem: &str) -> impl Iterator<Item = &str> {
    let without_first = stem.split_once(['_', '-']).map(|(_, rest)| rest);
    let without_last = stem.rsplit_once(['_', '-']).map(|(rest, _)| rest);
    stem.split(['_', '-']).chain([stem]).chain(without_first).chain(without_last)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The far ones among four files, of which `users` import `cart`.
    fn far(changed: &[&str], users: &[&str]) -> String {
        let path = |name: &str| format!("tests/test_{name}.py");
        let all = ["api", "line_item", "orders", "slow"].map(path).into();
        let read =
            |file: &str| users.iter().any(|it| path(it) == file).then(|| "import cart".into());
        let far = far_ones(&all, &changed.iter().copied().collect(), read);
        Vec::from_iter(far.iter().map(|path| &stem(path)["test_".len()..])).join(" ")
    }

    #[test]
    fn a_file_is_near_if_it_changed_or_is_named_after_a_changed_module_or_mentions_one() {
        assert_eq!(far(&["shop/line_item.py"], &[]), "api orders slow");
        assert_eq!(far(&["shop/orders/__init__.py"], &[]), "api line_item slow");
        assert_eq!(far(&["cart.py", "tests/test_api.py"], &["orders"]), "line_item slow");
    }

    #[test]
    fn a_module_that_most_files_mention_makes_them_near_only_if_none_is_nearer() {
        let users = ["api", "line_item", "orders"];
        assert_eq!(far(&["cart.py"], &users), "slow");
        assert_eq!(far(&["cart.py", "tests/test_api.py"], &users), "line_item orders slow");
    }

    #[test]
    fn nothing_is_far_where_nothing_is_near() {
        assert_eq!(far(&["cart.py"], &[]), "");
    }
}
