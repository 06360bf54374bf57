//! Tries the skills that a change touches with the loader and the selector that every run uses.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::{
    Catalog, Provenance, Query, TargetCommit,
    select::{Choice, Reason},
    skill::{Skill, folders_in},
};
use crate::domain::{
    diff::Diff,
    id::Sha,
    learn::{
        self,
        proof::{ChangedSkill, SelectedSkill, SkillEvidence},
    },
    policy,
    request::Request,
};

impl Catalog {
    /// What a request on `topic` would get if `changed`, a change to `base`, were the target branch.
    pub fn try_skills(
        &self,
        base: &Sha,
        changed: &TargetCommit,
        topic: &str,
        overrides: &policy::Skills,
    ) -> Result<SkillEvidence> {
        let diff = changed.repo.diff(base, &changed.commit)?;
        let before =
            touched_skills(&TargetCommit { commit: base.clone(), ..changed.clone() }, &diff)?;
        let after = touched_skills(changed, &diff)?;
        let tried = after.union(&before).map(|folder| {
            let fault = match after.contains(folder) {
                true => check(changed, folder).err().map(|error| format!("{error:#}")),
                false => Some("the change removes it".to_owned()),
            };
            let fault = fault.map(|fault| fault.lines().take(1).collect());
            ChangedSkill { folder: folder.clone(), fault }
        });

        let library = self.library(Some(changed), &self.plugins(Some(changed)));
        let query = Query::of(&Request::describing(topic), Vec::new());
        let (selected, _) = library.select(&query, overrides);
        let outside = diff.paths().filter(|path| !learn::may_change(path));
        Ok(SkillEvidence {
            changed: tried.collect(),
            selected: selected.iter().map(|(choice, _)| record(choice)).collect(),
            outside: outside.map(str::to_owned).collect(),
        })
    }
}

/// The folders of the skills in `target` that hold a path of `diff`.
fn touched_skills(target: &TargetCommit, diff: &Diff) -> Result<BTreeSet<String>> {
    let files = target.repo.files_under(&target.commit, learn::FOLDER)?;
    let skills = BTreeSet::from_iter(folders_in(files.iter().map(String::as_str)));
    let above = diff.paths().flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..at]));
    Ok(above.filter(|folder| skills.contains(folder)).map(str::to_owned).collect())
}

fn check(target: &TargetCommit, folder: &str) -> Result<()> {
    let content = Skill::of_commit(target, folder)?.load()?;
    ensure!(!content.body.is_empty(), "it has no instructions after its front matter");
    Ok(())
}

fn record(Choice { skill, reasons, .. }: &Choice) -> SelectedSkill {
    let folder = match &skill.origin {
        Provenance::Repository { path } => Some(path.clone()),
        _ => None,
    };
    let is_pinned = reasons.contains(&Reason::Pinned);
    SelectedSkill { name: skill.name().to_owned(), folder, is_pinned }
}
