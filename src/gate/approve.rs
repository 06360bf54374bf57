//! Approval: the verified commit is pushed as it is, or else nothing is.

use jiff::Timestamp;

use super::{
    branch::{Announcement, Branch, Push, RunEnd},
    decision::Decision,
    launch::Launch,
    offer::{replace_paused, run_and_offer},
    pending::Pending,
    stop::Flow,
};
use crate::{
    domain::{
        advice::News,
        conversation::{marker::Pushed, refusal::Refusal},
        proposal::{Approval, Proposal, Target, Withheld},
        run_state::RunState,
    },
    pipeline::Paused,
};

pub enum ApprovalEnd {
    Pushed(Pushed),
    /// The proposal keeps waiting, because its ref is how the author fetches the commit.
    HandedOver,
    /// The branch had moved. The change was verified again there, and needs a new approval.
    Replayed(RunEnd),
}

/// `unverified` says that the approver wrote `--unverified`.
pub fn approve(
    branch: &mut impl Branch,
    proposal: &Proposal,
    decision: &Decision,
    unverified: bool,
) -> Flow<ApprovalEnd> {
    let (id, target) = (proposal.id(), branch.target());
    // An issue's proposal gets a branch of its own, so the default branch may move on past it.
    let stands = matches!(target, Target::Issue { .. }) && branch.contains(&proposal.head)?;
    let head = if stands { &proposal.head } else { branch.head() };
    // An approval without a date cannot be shown to be newer than the proposal.
    let given = decision.made.unwrap_or(Timestamp::MIN);
    let approval = Approval { id: id.clone(), target, unverified, given };

    let run = &proposal.receipt.run;
    let push = match proposal.approve(&approval, head, Timestamp::now()) {
        Ok(_) if retargeted(branch, proposal) != *proposal => Push::Moved,
        Ok(approved) => branch.push(proposal, &approved)?,
        // An earlier attempt pushed it, and was cut off before it could say so.
        Err(Withheld::AlreadyPushed) if !branch.is_fork() => Push::Done,
        Err(Withheld::Moved) if !branch.contains(&proposal.candidate)? => Push::Moved,
        Err(Withheld::AlreadyPushed | Withheld::Moved) => {
            branch.note(run, RunState::Pushed);
            return withdraw_and_refuse(branch, proposal, Refusal::AlreadyPushed(id));
        }
        Err(Withheld::Expired) => {
            branch.note(run, RunState::Expired);
            return withdraw_and_refuse(branch, proposal, Refusal::Expired(id));
        }
        Err(Withheld::OtherProposal) => return Err(Refusal::NoProposal.into()),
        Err(Withheld::Premature) => return Err(Refusal::OlderThanProposal(proposal.into()).into()),
        Err(Withheld::Unverified) => return Err(Refusal::Unverified(id).into()),
    };
    branch.note(run, push.state());
    let end = match push {
        Push::HandedOver => return Ok(ApprovalEnd::HandedOver),
        Push::Done => {
            let pushed = Pushed {
                commit: proposal.candidate.clone(),
                by: decision.by.clone().unwrap_or_default(),
                unverified: !proposal.is_verified(),
            };
            branch.announce(Announcement::Pushed(proposal, &pushed))?;
            branch.count(News::Approved(&proposal.receipt));
            ApprovalEnd::Pushed(pushed)
        }
        Push::Moved => {
            let (old, head) = (retargeted(branch, proposal), branch.head().clone());
            let end = run_and_offer(branch, Launch::Replay(&old, &head))?;
            branch.note(run, RunState::Replayed);
            ApprovalEnd::Replayed(end)
        }
    };
    branch.records()?.withdraw(proposal)?;
    Ok(end)
}

/// Lets the coder start. This pushes nothing: the result waits for an approval of its own.
pub fn approve_plan(branch: &mut impl Branch, plan: &Paused, decision: &Decision) -> Flow<RunEnd> {
    decision.check_saw(&Pending::Paused(plan.clone().into()))?;
    replace_paused(branch, Launch::Approved(plan), Some(&plan.run))
}

/// `proposal`, asking for the latest tip of its target if it is a merge.
fn retargeted(branch: &impl Branch, proposal: &Proposal) -> Proposal {
    let mut proposal = proposal.clone();
    let merge = &mut proposal.receipt.request.merge;
    *merge = merge.take().map(|target| branch.latest(target));
    proposal
}

fn withdraw_and_refuse<T>(branch: &impl Branch, proposal: &Proposal, why: Refusal) -> Flow<T> {
    branch.records()?.withdraw(proposal)?;
    Err(why.into())
}
