//! Turning a proposal or a plan down, with feedback or without.

use anyhow::Result;

use super::{
    branch::{Announcement, Branch, RunEnd},
    decision::Decision,
    launch::Launch,
    offer::{replace_paused, start},
    pending::Pending,
    stop::{Flow, Stop},
};
use crate::{
    domain::{
        advice::News,
        conversation::refusal::Refusal,
        id::RunId,
        memory::Lesson,
        proposal::{Offer, Proposal},
        run_state::RunState,
    },
    pipeline::{AtlasOrder, Note},
};

pub fn reject(branch: &mut impl Branch, pending: &Pending, decision: &Decision) -> Flow<()> {
    decision.check_saw(pending)?;
    // The record goes first, because a decision that was announced is never attempted again.
    match pending {
        Pending::Proposal(proposal) => branch.records()?.withdraw(proposal)?,
        Pending::Paused(paused) => branch.records()?.remove_paused(paused)?,
    }
    branch.note(pending.run(), RunState::Rejected);
    branch.announce(Announcement::Rejected(pending))
}

/// Runs again with `feedback`, whose fields replace the request's. A proposal does not keep the
/// `background` of its request, so the caller gives it again.
pub fn revise(
    branch: &mut impl Branch,
    pending: &Pending,
    feedback: &str,
    background: Vec<Note>,
    decision: &Decision,
) -> Flow<RunEnd> {
    decision.check_saw(pending)?;
    let revised = pending.request().revised(feedback);
    let (mut request, prose) = revised.map_err(|bad| Refusal::BadRequest(bad.to_string()))?;
    request.merge = request.merge.map(|target| branch.latest(target));
    let base = branch.head().clone();
    match pending {
        Pending::Paused(paused) => {
            request.text = format!("{}\n\n{prose}", request.text).trim_end().to_owned();
            let order = AtlasOrder { base, ..paused.order.clone().asking(request) };
            replace_paused(branch, Launch::New(&order), Some(&paused.run))
        }
        Pending::Proposal(old) => {
            request.remarks.extend((!prose.is_empty()).then(|| prose.clone()));
            let order = AtlasOrder::revising(&old.receipt, base, feedback).asking(request);
            let order = AtlasOrder { background, asker: decision.by.clone(), ..order };
            let end = replace_proposal(branch, old, &order, decision)?;
            let diff = branch.repo().edits_in(&old.receipt.base, old.receipt.examined())?;
            let lesson = Lesson::feedback(&branch.scrub(&prose), &Vec::from_iter(diff.paths()));
            branch.learn(Vec::from_iter(lesson), decision.by.clone());
            branch.count(News::Feedback(&branch.scrub(&prose)));
            Ok(end)
        }
    }
}

/// Continues a run that was cut off, which may have been a revision.
pub fn resume(branch: &mut impl Branch, run: &RunId) -> Flow<RunEnd> {
    let end = replace_paused(branch, Launch::Resumed(run), Some(run))?;
    // A revision keeps the text of its request.
    if let (Some(old), RunEnd::Finished { receipt, .. }) = (branch.records()?.set_aside()?, &end)
        && old.receipt.request.text == receipt.request.text
    {
        end_revision(branch, &old, Some(&end))?;
    }
    Ok(end)
}

/// Nobody can approve `old` while the run lasts.
fn replace_proposal(
    branch: &mut impl Branch,
    old: &Proposal,
    order: &AtlasOrder,
    decision: &Decision,
) -> Flow<RunEnd> {
    branch.records()?.begin_revision(old, &decision.id)?;
    let end = start(branch, order);
    match &end {
        // The record stays, so that the next attempt revises `old` even if its successor was stored.
        Err(Stop::Fault(_)) => branch.records()?.restore_revised()?,
        end => end_revision(branch, old, end.as_ref().ok())?,
    }
    end
}

/// Withdraws `old` if the run left something in its place, and otherwise has it wait again.
fn end_revision(branch: &impl Branch, old: &Proposal, end: Option<&RunEnd>) -> Result<()> {
    let records = branch.records()?;
    if let Some(RunEnd::Paused(_) | RunEnd::Finished { offer: Offer::Waiting(_), .. }) = end {
        branch.note(&old.receipt.run, RunState::Superseded);
        return records.withdraw(old);
    }
    records.restore_revised()?;
    records.end_revision()
}
