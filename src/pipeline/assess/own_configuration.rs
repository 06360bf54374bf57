//! Assesses a cure that changes only atlasbot's settings or skills, which no test would notice.

use anyhow::Result;

use crate::{
    domain::{
        advice::{is_own_configuration, recipe_of},
        change::Change,
        diff::{FileDiff, FileStatus},
        evidence::{Evidence, NotRun, Rules},
        finding::{Finding, Gap, Lens, Severity},
        policy,
        request::Goal,
    },
    floor::{Examination, Lensed},
    pipeline::run::Run,
    skills::{Plugins, Problem, TargetCommit},
};

/// Returns `None` for any other change, which needs its tests and critics.
pub fn examine(run: &Run, change: &Change) -> Result<Option<Examination>> {
    if change.request.goal != Some(Goal::Advice)
        || change.diff.is_empty()
        || !change.diff.paths().all(is_own_configuration)
        || change.diff.files.iter().any(may_be_code)
    {
        return Ok(None);
    }
    let Lensed { mut findings, mut gaps } = run.floor.apply_lenses(change)?;
    let recipe_at = |commit| run.engine.policy(run.repo(), commit).map(|it| recipe_of(&it));
    match recipe_at(change.head) {
        Err(mistake) => findings.push(unreadable(policy::FILE, &format!("{mistake:#}"))),
        Ok(recipe) if recipe_at(change.base).is_ok_and(|old| old == recipe) => {}
        Ok(_) => gaps.push(Gap::new(
            "The change edits `[verify]`, and no test was run with it. `setup` proves such an edit.",
        )),
    }
    let target = TargetCommit { repo: run.repo().clone(), commit: change.head.clone() };
    let mut problems =
        run.engine.parts.catalog.library(Some(&target), &Plugins::default()).problems;
    problems.retain(|problem| change.diff.paths().any(|path| path == problem.path));
    findings.extend(problems.iter().map(|Problem { path, cause }| unreadable(path, cause)));

    let not_run = Some(NotRun::OwnConfiguration);
    let mut evidence = Evidence { rules: Rules::CURRENT, not_run, ..Evidence::default() };
    evidence.touched.source = change.diff.paths().map(str::to_owned).collect();
    let left_out =
        vec!["tests and critics, since only atlasbot's configuration changes".to_owned()];
    Ok(Some(Examination { findings, gaps, left_out, evidence, ..Examination::default() }))
}

/// A skill may carry scripts, and one that is written needs its tests and critics like any code.
fn may_be_code(file: &FileDiff) -> bool {
    let is_prose = file.path.rsplit('.').next() == Some("md");
    file.status != FileStatus::Deleted && file.path != policy::FILE && !is_prose
}

fn unreadable(path: &str, cause: &str) -> Finding {
    let finding = Finding::floor("unreadable-configuration", Lens::DoesItRun, Severity::High, path);
    finding.saying(format!("atlasbot cannot read `{path}`"), cause).at(path, None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::diff::Content;

    #[test]
    fn a_skills_script_is_code_unless_it_is_deleted() {
        let is_code = |path: &str, status| {
            let (path, content) = (path.to_owned(), Content::Text);
            may_be_code(&FileDiff { path, status, content, hunks: Vec::new() })
        };
        assert!(is_code(".agents/skills/a/run", FileStatus::Modified));
        assert!(!is_code(".agents/skills/a/run", FileStatus::Deleted));
        assert!(!is_code(".agents/skills/a/SKILL.md", FileStatus::Modified));
        assert!(!is_code(policy::FILE, FileStatus::Added));
    }
}
