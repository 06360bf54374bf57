//! Has a coder write a change, and refines it until the assessment calls for no further pass.

mod assignment;
mod coder;
mod merging;
mod refine;

use anyhow::Result;

pub use self::{
    assignment::{Assignment, capture_intent, triage},
    coder::Coder,
    merging::Merging,
    refine::{assess_pass, badness, refine},
};
use super::{
    advice::edit_instead,
    order::Coders,
    outcome::{RunOutcome, finish},
    pause::{Wait, pause, plan_needs_approval},
    run::Run,
};
use crate::domain::{outline::Outline, stage::Stage};

/// Takes a run from GROUNDED to OUTPUT with one coder. `remark` joins the receipt's assumptions.
pub fn with_one_coder(
    run: &Run,
    assignment: Assignment,
    remark: Option<String>,
) -> Result<RunOutcome> {
    let Assignment { order, test_commands, triage, .. } = assignment;
    run.enter(Stage::Grounded)?;
    let coder = Coder::new(run, assignment)?.after_scouting()?;
    if plan_needs_approval(run) {
        let files = coder.scouted_files().map(str::to_owned).collect();
        let outline = Outline { commands: test_commands.to_vec(), files, nodes: Vec::new() };
        return Ok(pause(run, order, Wait::Approval(outline))?.into());
    }
    let mut best = refine(run, assignment, &coder)?;
    if best.work.candidate.is_none()
        && let Some(outcome) = edit_instead(run, order, triage, best.work.unfinished.as_ref())?
    {
        return Ok(outcome);
    }
    let advice = (order.coders == Coders::One
        && order.request.merge.is_none()
        && triage.suggests_weave())
    .then(|| "This request is large for one coder; `weave` would split it into parts.".to_owned());
    best.assessment.assumptions.extend(remark.into_iter().chain(advice));
    Ok(finish(run, assignment.inputs(), best)?.into())
}
