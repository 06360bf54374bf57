//! Finds the lines of existing files that the tests run, with probes and no mutants.

use anyhow::Result;

use super::{control::Control, coverage, plan::Plan};
use crate::{
    domain::{
        change::Change,
        evidence::{Evidence, Rules, TreeRun, hold::Hold},
    },
    floor::{suite_runner::SuiteRunner, unreported},
    project::with_progress,
};

/// Measures the files of `change`, whose diff shows them whole. `run` is a run of the tests on its
/// head. The result is empty where nothing could be measured.
pub fn lines_run(runner: SuiteRunner, change: &Change, run: TreeRun) -> Result<Hold> {
    let (rules, commands) = (Rules::CURRENT, runner.recipe.commands.clone());
    let mut evidence = Evidence { rules, commands, head: Some(run), ..Evidence::default() };
    evidence.touched.source = change.diff.paths().map(str::to_owned).collect();
    evidence.unloaded = unreported::source_files(change, &evidence);
    let (mut plan, mut hold) = (Plan::of(runner.inputs, change, &evidence)?, Hold::default());
    if plan.is_empty() {
        return Ok(hold);
    }
    plan.drop_mutants(&[]);
    let control = || Control::run(runner, &mut plan, change.head, &evidence, None, None);
    let step = "finding the lines that tests run";
    let Some(control) = with_progress(&runner.inputs.progress, step, control)? else {
        return Ok(hold);
    };
    for (path, survey) in &plan.files {
        let (run, unrun) = coverage::of(path, survey, &control.reached);
        hold.run.insert((*path).to_owned(), run);
        hold.unrun.extend(unrun);
    }
    Ok(hold)
}
