//! Runs to the next gate, and stores what waits there.

use jiff::Timestamp;

use super::{
    branch::{Announcement, Branch, RunEnd},
    launch::Launch,
    stop::Flow,
};
use crate::{
    domain::{
        acceptance::awaits_leave,
        advice::News,
        conversation::refusal::Refusal,
        credentials,
        diff::Diff,
        evidence::Terms,
        id::{ProposalId, RunId},
        memory::{FailureDetail, Lesson},
        proposal::{Offer, Proposal, Signing},
        receipt::Receipt,
        run_state::RunState,
    },
    floor::lenses,
    git::PushError,
    pipeline::{AtlasOrder, RunOutcome},
};

/// Carries out a new request.
pub fn start(branch: &mut impl Branch, order: &AtlasOrder) -> Flow<RunEnd> {
    replace_paused(branch, Launch::New(order), None)
}

/// Runs in place of the paused run `replaced`, or of every paused run where only one may wait.
pub(super) fn replace_paused(
    branch: &mut impl Branch,
    launch: Launch,
    replaced: Option<&RunId>,
) -> Flow<RunEnd> {
    let mut outdated = branch.records()?.paused()?;
    outdated.retain(|paused| branch.target().holds_one() || Some(&paused.run) == replaced);
    let end = run_and_offer(branch, launch)?;
    if let RunEnd::Paused(new) = &end {
        outdated.retain(|paused| paused.run != new.run);
    }
    for paused in &outdated {
        branch.records()?.remove_paused(paused)?;
        if paused.run != *end.run() {
            branch.note(&paused.run, RunState::Superseded);
        }
    }
    Ok(end)
}

pub(super) fn run_and_offer(branch: &mut impl Branch, launch: Launch) -> Flow<RunEnd> {
    let end = match branch.run(launch)? {
        RunOutcome::Finished(mut receipt) => {
            // For a merge this repeats git's own, so it is read once. Signing changes no tree.
            let edits = branch.repo().edits_in(&receipt.head, receipt.examined())?;
            let (offer, signing) = match is_failed_revision(branch, launch, &receipt)? {
                true => (Offer::NoChange, Signing::NotRequired),
                false => offer(branch, &mut receipt, &edits)?,
            };
            learn_from_failures(branch, &receipt, &edits);
            branch.count(News::Ran(&receipt));
            RunEnd::Finished { receipt, offer, signing, replays: replayed(launch) }
        }
        RunOutcome::Paused(paused) => match branch.records()?.put_paused(&paused) {
            Ok(()) => RunEnd::Paused(paused),
            Err(PushError::Refused(reason)) => return Err(Refusal::CannotPause(reason).into()),
            Err(fault) => return Err(fault.into()),
        },
        RunOutcome::Refused(reason) => return Err(Refusal::BadRequest(reason).into()),
        RunOutcome::Declined(refusal) => return Err(refusal.into()),
        RunOutcome::NeedsModel(reason) => return Err(Refusal::NoModel(reason).into()),
    };
    branch.note(end.run(), end.state());
    branch.announce(Announcement::Ran(&end))?;
    if let RunEnd::Finished { offer: Offer::Waiting(new), .. } = &end {
        branch.records()?.withdraw_replaced(&new.id)?;
    }
    Ok(end)
}

fn replayed(launch: Launch) -> Option<ProposalId> {
    match launch {
        Launch::Replay(old, _) => Some(old.id()),
        _ => None,
    }
}

/// Whether the coder of a revision failed before it changed anything, as it does when its key is
/// refused. The same change with a gap must not replace the old proposal.
fn is_failed_revision(branch: &impl Branch, launch: Launch, receipt: &Receipt) -> Flow<bool> {
    let Launch::New(AtlasOrder { revising: Some(old), .. }) = launch else { return Ok(false) };
    let tree_of = |commit| branch.repo().tree_of(commit);
    Ok(receipt.unfinished.is_some() && tree_of(receipt.examined())? == tree_of(&old.candidate)?)
}

/// Stores the run's proposal, if it made one that may be stored. If its commits are signed, the
/// receipt then names the signed ones.
fn offer(branch: &impl Branch, receipt: &mut Receipt, edits: &Diff) -> Flow<(Offer, Signing)> {
    let Some(proposal) = Proposal::new(branch.target(), receipt.clone(), Timestamp::now()) else {
        return Ok((Offer::NoChange, Signing::NotRequired));
    };
    // This comes first, because signing publishes the change too.
    if branch.records()?.are_public() && holds_credential(branch, receipt, edits) {
        return Ok((Offer::Withheld, Signing::NotRequired));
    }
    let proposal = branch.sign(proposal)?;
    let offer = match branch.records()?.put_proposal(&proposal) {
        Ok(()) => Offer::Waiting((&proposal).into()),
        Err(PushError::Refused(reason)) => Offer::NotStored(reason),
        Err(fault) => return Err(fault.into()),
    };
    *receipt = proposal.receipt;
    Ok((offer, proposal.signing))
}

/// The floor knows the providers' formats, and the branch knows this process's own secrets.
fn holds_credential(branch: &impl Branch, receipt: &Receipt, edits: &Diff) -> bool {
    let mut added = edits.files.iter().flat_map(|file| file.added());
    receipt.blocking().any(|finding| finding.rule == lenses::CREDENTIAL)
        || added.any(|(_, line)| branch.scrub(line) != credentials::scrub(line))
}

fn learn_from_failures(branch: &impl Branch, receipt: &Receipt, edits: &Diff) {
    // A skill's faults say nothing about the code.
    if receipt.request.topic.is_some() {
        return;
    }
    let detail =
        if branch.is_fork() { FailureDetail::RulesOnly } else { FailureDetail::WithTitles };
    let awaits_leave = awaits_leave(&receipt.evidence, Terms::of(receipt));
    let failures = Vec::from_iter(receipt.findings.iter().filter(|it| !awaits_leave(it)).cloned());
    let lessons = Lesson::failures(&failures, &Vec::from_iter(edits.paths()), detail);
    branch.learn(Vec::from_iter(lessons), None);
}
