//! Examines a merge: how it differs from git's own, and what became of each parent's tests.

mod locks;
mod parents;

use anyhow::{Context, Result};

use super::{Examination, Floor, Lensed, out_of_time::OutOfTime};
use crate::{
    domain::{
        change::Change,
        evidence::{Evidence, Rules},
        finding::{Gap, Lens},
        repair::conflicts::{MergeEvidence, MergeTarget, markers},
        scope::is_protected,
    },
    git::Merge,
};

/// The lenses' rules for which a merge has its own.
const REPLACED_RULES: [&str; 2] = ["protected-path", "conflict-marker"];

impl Floor {
    /// Examines the merge `change.head`, whose diff is the one from git's own merge. `findings` and
    /// `gaps` are what the lenses made of that diff.
    pub(super) fn examine_merge(
        &self,
        change: &Change,
        target: &MergeTarget,
        Lensed { mut findings, mut gaps }: Lensed,
    ) -> Result<Examination> {
        // A merge needs no edit, and the conflicts are its scope.
        findings.retain(|finding| {
            finding.lens != Lens::RequirementsCoverage && !REPLACED_RULES.contains(&&*finding.rule)
        });
        let automatic = self.inputs.repo.merge([change.base, &target.tip])?.ok();
        let automatic = automatic.context("git can no longer merge the parents")?;
        let merge = self.read_resolution(change, target, &automatic)?;

        let (mut evidence, mut assumptions) = (Evidence::default(), Vec::new());
        if !merge.markers.is_empty() {
            evidence = Evidence { rules: Rules::CURRENT, merge: Some(merge.into()), ..evidence };
        } else {
            let gathered = match OutOfTime::catch(self.test_merge(change, &automatic, merge))? {
                Ok(gathered) => gathered,
                Err(stopped) => {
                    gaps.push(Gap::new(stopped.to_string()));
                    return Ok(Examination { findings, gaps, ..Examination::default() });
                }
            };
            let (reported, failed) = self.run_sarif_tools(change, &gathered.recipe)?;
            findings.extend(reported);
            gaps.extend(failed);
            (evidence, assumptions) = (gathered.evidence, gathered.assumptions);
        }
        let judgement = evidence.judge(self.terms(change));
        findings.extend(judgement.findings);
        gaps.extend(judgement.gaps);
        Ok(Examination { findings, gaps, left_out: Vec::new(), assumptions, evidence })
    }

    /// What the files alone show.
    fn read_resolution(
        &self,
        change: &Change,
        target: &MergeTarget,
        automatic: &Merge,
    ) -> Result<MergeEvidence> {
        let conflicts = &automatic.conflicts;
        let others = change.diff.paths().filter(|path| !conflicts.contains(*path));
        let mut merge = MergeEvidence {
            conflicts: conflicts.clone(),
            lock_files: self.lock_files(automatic)?,
            other_edits: others.map(|path| (path.to_owned(), None)).collect(),
            ..MergeEvidence::of(target.clone())
        };
        for path in conflicts.iter().chain(merge.other_edits.keys()) {
            let read =
                |commit| self.inputs.repo.read_text(commit, path).map(Option::unwrap_or_default);
            let resolved = read(change.head)?;
            let parents = [read(change.base)?, read(&target.tip)?];
            let marker = markers::first_left(&resolved, &parents);
            merge.markers.extend(marker.map(|line| (path.clone(), line)));
            if conflicts.contains(path)
                && !merge.lock_files.contains(path)
                && let Some(side) = parents.iter().position(|text| *text == resolved)
            {
                merge.one_sided[side].insert(path.clone());
            }
            if is_protected(path) && !merge.lock_files.contains(path) {
                let only_chooses = markers::only_chooses(&read(&automatic.commit)?, &resolved);
                if !(conflicts.contains(path) && only_chooses) {
                    merge.protected.insert(path.clone());
                }
            }
        }
        Ok(merge)
    }
}
