//! Finds the files that are compiled for tests alone, whatever their names.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::parent_modules::{declaring_files, module_of};
use crate::{domain::id::Sha, git::Repo, languages::pattern};

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub(?:\(\w+\))? )?mod (\w+);")
});

/// Whether `commit` puts the file under `cfg(test)`, either in the file itself or in a module above
/// it.
pub(super) fn is_for_tests_alone(repo: &Repo, commit: &Sha, path: &str) -> Result<bool> {
    let Some(module) = module_of(path) else {
        return Ok(false);
    };
    let Some(text) = repo.read_text(commit, path)? else { return Ok(false) };
    if text.lines().any(|line| line == "#![cfg(test)]") {
        return Ok(true);
    }
    for (file, name) in declaring_files(module) {
        let text = repo.read_text(commit, &file)?.unwrap_or_default();
        // With `#[path]`, the tests get another file in this one's place.
        let mut declared = DECLARATION.captures_iter(&text);
        if declared.any(|module| &module[1] == name && !module[0].contains("#[path")) {
            return Ok(true);
        }
    }
    Ok(false)
}
