//! Has each lock file in conflict made again by its own tool, in the sandbox.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::{
    domain::{
        evidence::cause::root_error, finding::Gap, id::Sha, repair::conflicts::markers,
        request::Request,
    },
    floor::Floor,
    git::{Edit, Merge},
    languages::{LANGUAGES, listing::Listing, paths::split},
};

impl Floor {
    /// The files in conflict that a tool can make again.
    pub fn lock_files(&self, merge: &Merge) -> Result<BTreeSet<String>> {
        let listing = Listing::new(&self.inputs.repo, &merge.commit)?;
        let paths = merge.conflicts.iter().filter(|path| steps_for(path, &listing).is_some());
        Ok(paths.cloned().collect())
    }

    /// Gives `edited` the lock files that its manifests call for. The gap names one that failed.
    ///
    /// A tool starts from both sides' pins, with the target's where they conflict. If it cannot
    /// read that mixture, it starts from the target's file.
    pub fn regenerate_locks(
        &self,
        edited: &Sha,
        merge: &Merge,
        [head, tip]: [&Sha; 2],
        request: &Request,
    ) -> Result<(Sha, Option<Gap>)> {
        let (repo, locks) = (&self.inputs.repo, self.lock_files(merge)?);
        let read = |commit, path: &str| repo.read_text(commit, path).map(Option::unwrap_or_default);
        let mut commit = edited.clone();
        for path in &locks {
            let content = markers::taking_theirs(&read(&merge.commit, path)?).into_bytes();
            commit = repo.compose(&commit, &[Edit::Write { path: path.clone(), content }])?;
        }
        // No tool can read a manifest with markers, and those have a finding of their own.
        for path in merge.conflicts.difference(&locks) {
            let parents = [read(head, path)?, read(tip, path)?];
            if markers::first_left(&read(edited, path)?, &parents).is_some() {
                return Ok((commit, None));
            }
        }
        let mut gap = None;
        for path in &locks {
            let take = |from| repo.compose(&commit, &[Edit::Take { path: path.clone(), from }]);
            let from_target = take(tip.clone())?;
            let mut made = self.run_lock_tool(&commit, path, head, request)?;
            if made.is_err() && repo.tree_of(&from_target)? != repo.tree_of(&commit)? {
                made = self.run_lock_tool(&from_target, path, head, request)?;
            }
            commit = match made {
                Ok(made) => take(made)?,
                Err(why) => {
                    gap = gap.or(Some(Gap(format!("`{path}` could not be regenerated: {why}"))));
                    from_target
                }
            };
        }
        Ok((commit, gap))
    }

    /// Runs the tool of `path` on `commit`. Returns a commit with what it wrote, or why it failed.
    fn run_lock_tool(
        &self,
        commit: &Sha,
        path: &str,
        head: &Sha,
        request: &Request,
    ) -> Result<Result<Sha, String>> {
        let Some(environments) = self.environments() else {
            return Ok(Err("there is no sandbox.".to_owned()));
        };
        let repo = &self.inputs.repo;
        let steps = steps_for(path, &Listing::new(repo, commit)?).unwrap_or_default();
        let worktree = repo.checkout(commit, &self.inputs.scratch)?;
        let recipe = self.discover(head, request)?.first();
        if let Err(failed) = environments.run_steps(&worktree, &recipe, &steps)? {
            let (command, error) = (&failed.command, root_error(&failed.output));
            return Ok(Err(format!("`{command}` {}. {error}", failed.ending)));
        }
        worktree.overlook_untracked()?;
        Ok(Ok(worktree.commit(commit, "Lock")?))
    }
}

fn steps_for(path: &str, listing: &Listing) -> Option<Vec<String>> {
    let (folder, name) = split(path);
    LANGUAGES.iter().find_map(|language| language.lock_steps(listing, folder, name))
}
