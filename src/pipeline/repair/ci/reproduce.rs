//! Runs each failed step where it tells whose failure it is: on the head, and on the target branch.

use anyhow::Result;

use crate::{
    domain::{
        id::Sha,
        repair::ci::{
            failure::CiFailure,
            trial::{Diagnosis, StepRun, StepTrial},
        },
        request::Request,
        suite::Ending,
        text::{one_line, shortened},
    },
    pipeline::run::Run,
    project::{CiStep, Recipe},
};

/// One failure of CI, and what became of it here.
pub struct Reproduction<'a> {
    pub failure: &'a CiFailure,
    pub step: CiStep,
    pub trial: StepTrial,
    pub diagnosis: Diagnosis,
}

/// Tries each of the request's failures on `head`. The ledger keeps every run, so asking again,
/// or about another entry of the same matrix, runs nothing twice.
pub fn reproduce<'a>(run: &Run, head: &Sha, request: &'a Request) -> Result<Vec<Reproduction<'a>>> {
    let tests = || run.floor.recipe(head, request);
    let one = |failure: &'a CiFailure| {
        let (mut step, mut trial) = (CiStep::default(), StepTrial::default());
        if !failure.lost_its_runner() {
            let found = run.floor.find_step(head, failure)?;
            trial.is_test_command = found.is_none();
            step = found.map_or_else(|| CiStep::of_tests(run.repo(), head, tests()?), Ok)?;
            (trial.command, trial.obstacle) = (step.shown.clone(), step.obstacle.clone());
        }
        if !step.recipe.commands.is_empty() {
            run.report_step(format!(
                "running `{}` as CI did",
                shortened(&one_line(&step.shown), 80)
            ));
            try_step(run, head, &mut step, &mut trial, tests)?;
        }
        Ok(Reproduction { failure, diagnosis: trial.diagnosis(failure), step, trial })
    };
    request.ci_failures.iter().map(one).collect()
}

/// Runs `recipe` on `commit`, which starts from `base`. `attempt` tells a repeat from the first run.
pub fn run_once(
    run: &Run,
    recipe: &Recipe,
    [base, commit]: [&Sha; 2],
    attempt: u32,
) -> Result<Option<StepRun>> {
    let tree = run.repo().tree_of(commit)?;
    run.ledger.once(&format!("step {} on {tree}, attempt {attempt}", recipe.fingerprint()), || {
        let result = run.floor.run_step(recipe, [base, commit]);
        run.check_cancelled()?;
        result
    })
}

fn try_step(
    run: &Run,
    head: &Sha,
    step: &mut CiStep,
    trial: &mut StepTrial,
    tests: impl Fn() -> Result<Recipe>,
) -> Result<()> {
    let (repo, tip) = (run.repo(), &run.start.policy_commit);
    let on = |recipe: &Recipe, commit, attempt| run_once(run, recipe, [commit; 2], attempt);
    let lacks_tools = |result: Option<StepRun>| result.is_some_and(|it| it.lacks_tools());
    // If the job's set-up fails on the head alone, that is the failure to repair.
    if !trial.is_test_command
        && lacks_tools(on(&step.recipe, head, 1)?)
        && lacks_tools(on(&step.recipe, tip, 1)?)
        && let other = step.after_set_up_of(&tests()?)
        && !lacks_tools(on(&other, head, 1)?)
    {
        (step.recipe, trial.uses_project_set_up) = (other, true);
    }
    let recipe = &step.recipe;
    trial.head = on(recipe, head, 1)?;
    let Some(first) = &trial.head else {
        trial.obstacle = Some("the run used up its time (`limits.minutes`)".to_owned());
        return Ok(());
    };
    // A step that hit a limit would take as long again to say the same.
    if matches!(first.ending, Ending::Exited(_)) {
        trial.head_again = on(recipe, head, 2)?;
    }
    if first.passed()
        && !repo.is_ancestor(tip, head)?
        && let Ok(merged) = repo.transplant([&repo.merge_base(tip, head)?, head], tip)?
    {
        trial.merged = run_once(run, recipe, [tip, &merged], 1)?;
    }
    if !first.passed() || trial.merged.as_ref().is_some_and(|merged| !merged.passed()) {
        trial.target = on(recipe, tip, 1)?;
    }
    Ok(())
}
