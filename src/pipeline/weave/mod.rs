//! Splits a change over several coders, and combines what they write.

mod integrate;
mod nodes;
mod planning;

use anyhow::Result;

use self::planning::Planned;
use super::{
    assess::{AssessedWork, Assessment, Work},
    coding::{Assignment, with_one_coder},
    outcome::{RunOutcome, finish},
    pause::{Wait, pause, plan_needs_approval},
    run::Run,
};
use crate::domain::{
    finding::Gap,
    outline::Outline,
    stage::Stage,
    weave::{
        outcome::{NodeReport, aggregate},
        plan::Plan,
        schedule::{MIN_TOKENS, affordable_drafts},
    },
};

/// Takes a run from DECOMPOSED to OUTPUT.
pub fn weave(run: &Run, assignment: Assignment) -> Result<RunOutcome> {
    run.enter(Stage::Decomposed)?;
    let plan = match planning::plan(run, assignment)? {
        Planned::Split(plan) => plan,
        Planned::OneCoder(why) => {
            let remark =
                format!("The request was not split, and one coder did it all, as in atlas: {why}.");
            return with_one_coder(run, assignment, Some(remark));
        }
        Planned::Refused(why) => {
            run.ledger.mark_stopped(true)?;
            return Ok(RunOutcome::Refused(why));
        }
    };

    run.enter(Stage::Budgeted)?;
    let tokens = run.policy.limits.tokens.saturating_sub(run.ledger.spend().tokens());
    let drafts = run.ledger.once("drafts", || {
        Ok(affordable_drafts(plan.nodes().len(), tokens, run.policy.weave.drafts))
    })?;
    let (work, assessment) = match drafts {
        None => over_budget(&plan, tokens),
        Some(_) if plan_needs_approval(run) => {
            let (commands, nodes) = (assignment.test_commands.to_vec(), plan.nodes().to_vec());
            let outline = Outline { commands, nodes, files: Vec::new() };
            return Ok(pause(run, assignment.order, Wait::Approval(outline))?.into());
        }
        Some(drafts) => {
            run.enter(Stage::Schedule)?;
            let results = nodes::run_all(run, assignment, &plan, drafts)?;
            run.enter(Stage::Integrate)?;
            integrate::integrate(run, assignment, &plan, &results)?
        }
    };

    run.enter(Stage::Aggregate)?;
    let undone = aggregate(&work.nodes, &assignment.order.request.criteria);
    let assessment = match assessment {
        Some(assessment) => assessment.with_gaps(&undone),
        None => Assessment::missing(undone),
    };
    Ok(finish(run, assignment.inputs(), AssessedWork { work, assessment })?.into())
}

/// The result of a plan that `tokens` cannot pay for. No node is started.
fn over_budget(plan: &Plan, tokens: u64) -> (Work, Option<Assessment>) {
    let gap = Gap(format!(
        "{} parts need at least {MIN_TOKENS} tokens each, and as many to be combined, but {tokens} \
         are left. Raise `limits.tokens`, or ask for less.",
        plan.nodes().len()
    ));
    let nodes = plan.nodes().iter().map(NodeReport::waiting).collect();
    (Work { nodes, ..Work::default() }, Some(Assessment::missing(vec![gap])))
}
