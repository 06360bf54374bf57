//! Names the pull request or branch that a run reviews, so that its later reviews can reuse things.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::{
    domain::id::{Sha, digest},
    git::Repo,
};

/// What the code under review installs or shows may serve later reviews with this name, and nothing
/// else.
#[derive(Debug, Clone)]
pub struct Review {
    pub name: String,
    pub head: Sha,
    /// Whether it takes no result and no set-up from the earlier ones.
    pub is_fresh: bool,
}

impl Review {
    /// The commit to install from, and the place in `folder` for the set-up with `fingerprint`.
    ///
    /// An earlier set-up serves only while its commit is in the head's history, so a force-push
    /// cannot hide the code that made it.
    pub(super) fn set_up_in(
        &self,
        folder: &Path,
        fingerprint: &str,
        repo: &Repo,
    ) -> io::Result<(Sha, PathBuf)> {
        let prefix = format!("{}-", &digest(&[&self.name, fingerprint])[..32]);
        let names = fs::read_dir(folder)?.flatten().map(|entry| entry.file_name());
        let commits = names.filter_map(|name| name.to_str()?.strip_prefix(&prefix)?.parse().ok());
        let is_in_history = |commit: &Sha| repo.is_ancestor(commit, &self.head).unwrap_or(false);
        let commit = commits.filter(is_in_history).min().unwrap_or_else(|| self.head.clone());
        let path = folder.join(format!("{prefix}{commit}"));
        Ok((commit, path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;

    #[test]
    fn a_set_up_serves_later_commits_of_the_same_pull_request_with_the_same_manifests() {
        let scratch = Scratch::new();
        let [first, second, third] = ["1", "2", "3"].map(|text| scratch.commit(&[("a", text)]));
        let folder = tempfile::tempdir().unwrap();
        let place = |name: &str, head: &Sha, fingerprint| {
            let review = Review { name: name.to_owned(), head: head.clone(), is_fresh: false };
            review.set_up_in(folder.path(), fingerprint, &scratch.repo).unwrap()
        };
        let built = place("one", &second, "lock");
        fs::create_dir(&built.1).unwrap();

        assert_eq!(place("one", &third, "lock"), built);
        assert_eq!(place("two", &third, "lock").0, third);
        assert_eq!(place("one", &third, "another lock").0, third);
        assert_eq!(place("one", &first, "lock").0, first, "its commit was pushed away");
    }
}
