//! `fix conflicts`: merges another branch into the checked-out one.

use anyhow::{Context, Result};

use super::{Local, base};
use crate::{
    app::{Exit, cli::Format, console},
    domain::repair::conflicts::{self, MergeTarget, NoMerge},
    pipeline::AtlasOrder,
};

impl Local<'_> {
    pub(super) fn fix_conflicts(&self, base: Option<&str>, format: Format) -> Result<Exit> {
        let (head, target) = (self.head()?, self.merge_target(base)?);
        if self.repo.is_ancestor(&target.tip, &head)? {
            let answer = NoMerge::UpToDate(target.branch).to_string();
            match format {
                Format::Json => console::note(&answer),
                _ => console::say(&answer)?,
            }
            return Ok(Exit::Success);
        }
        self.present(self.carry_out(&AtlasOrder::new(head, conflicts::request(target)))?, format)
    }

    /// What `--base` names, else what git is in the middle of merging, else the default branch.
    fn merge_target(&self, base: Option<&str>) -> Result<MergeTarget> {
        let unfinished = self.repo.resolve("MERGE_HEAD").ok();
        if unfinished.is_some() {
            console::note(
                "git is in the middle of a merge; run `git merge --abort` before `approve`",
            );
        }
        let (branch, tip) = match (base, base::default_branch(&self.repo), unfinished) {
            (Some(name), ..) => (name.to_owned(), base::named(&self.repo, name)?),
            (None, default, Some(tip)) if default.as_ref().is_none_or(|it| it.1 != tip) => {
                (tip.short().to_owned(), tip)
            }
            (None, default, _) => {
                let (name, tip) =
                    default.context("there is no `main` or `master` to merge; pass --base REV")?;
                console::note(&format!("merging {name}; --base chooses another"));
                (name.to_owned(), tip)
            }
        };
        Ok(MergeTarget { branch, tip })
    }
}
