//! The OUTPUT gate: approving, rejecting and dropping proposals. No model has a say here.

use jiff::Timestamp;

use super::{
    Mode, check,
    job::Job,
    outcome::{Flow, Handled},
    review::Occasion,
    trigger::Order,
};
use crate::{
    domain::{
        conversation::{
            conclusion::Conclusion,
            marker::{Pushed, Reply},
            refusal::Refusal,
        },
        id::ProposalId,
        proposal::{Approval, Approved, Proposal, Withheld},
        verdict::Verdict,
    },
    git::PushError,
    render::comment::{
        Body,
        proposal::{self, Unwritable},
        summary,
    },
};

impl Job<'_> {
    pub(super) fn approve(&mut self, order: &Order, id: &ProposalId, unverified: bool) -> Flow {
        let proposal = match self.waiting()? {
            Some(proposal) if proposal.id() == *id => proposal,
            _ if self.was_pushed(id)? => return Err(Refusal::AlreadyPushed(id.clone()).into()),
            Some(other) => return Err(Refusal::NameTheProposal((&other).into()).into()),
            None => return Err(Refusal::NoProposal.into()),
        };
        let approval = Approval {
            id: id.clone(),
            target: self.target(),
            unverified,
            // A comment without a date cannot be shown to be newer than the proposal.
            given: order.origin.written.unwrap_or(Timestamp::MIN),
        };
        let pushed = Pushed {
            commit: proposal.candidate.clone(),
            by: order.author.to_string(),
            unverified: !proposal.is_verified(),
        };
        match proposal.approve(&approval, &self.head, Timestamp::now()) {
            Ok(approved) => self.push(&proposal, &approved, pushed),
            // An earlier attempt pushed it, and was cut off before it could say so.
            Err(Withheld::AlreadyPushed) if self.unwritable().is_none() => {
                self.after_push(&proposal, pushed)
            }
            Err(Withheld::Moved) if !self.repo.is_ancestor(&proposal.candidate, &self.head)? => {
                self.replay(&proposal)
            }
            Err(Withheld::AlreadyPushed | Withheld::Moved) => {
                self.withdraw(&proposal)?;
                Err(Refusal::AlreadyPushed(proposal.id()).into())
            }
            Err(Withheld::Expired) => {
                self.withdraw(&proposal)?;
                Err(Refusal::Expired(proposal.id()).into())
            }
            Err(Withheld::OtherProposal) => Err(Refusal::NoProposal.into()),
            Err(Withheld::Premature) => Err(Refusal::OlderThanProposal((&proposal).into()).into()),
            Err(Withheld::Unverified) => Err(Refusal::Unverified(proposal.id()).into()),
        }
    }

    pub(super) fn reject(&self, order: &Order, id: Option<&ProposalId>) -> Flow {
        let proposal = self.waiting_since_before(order)?;
        if id.is_some_and(|id| *id != proposal.id()) {
            return Err(Refusal::OtherProposal((&proposal).into()).into());
        }
        self.withdraw(&proposal)?;
        self.answer(order, proposal::withdrawn(&proposal.id()))
    }

    /// The waiting proposal, if the writer of `order` can have seen it.
    pub(super) fn waiting_since_before(&self, order: &Order) -> Flow<Proposal> {
        let proposal = self.waiting()?.ok_or(Refusal::NoProposal)?;
        let created = proposal.created.as_second();
        if order.origin.written.is_some_and(|written| written.as_second() < created) {
            return Err(Refusal::OlderThanProposal((&proposal).into()).into());
        }
        Ok(proposal)
    }

    fn was_pushed(&self, id: &ProposalId) -> Flow<bool> {
        let pushes = self.talk.pushes()?;
        let mut commits = pushes.iter().map(|pushed| &pushed.commit).chain([&self.head]);
        Ok(commits.any(|commit| ProposalId::of(commit) == *id))
    }

    fn unwritable(&self) -> Option<Unwritable> {
        if self.is_fork() {
            return Some(Unwritable::Fork);
        }
        let is_default = self.repository.default_branch.as_ref() == Some(&self.pull.head.name);
        is_default.then_some(Unwritable::DefaultBranch)
    }

    fn push(&mut self, proposal: &Proposal, approved: &Approved, pushed: Pushed) -> Flow {
        if let Some(why) = self.unwritable() {
            return self.hand_over(proposal, &why);
        }
        let Err(error) = self.repo.push(&self.remote()?, &self.pull.head.name, approved) else {
            return self.after_push(proposal, pushed);
        };
        // Whatever the remote said, where the branch is now tells what happened.
        self.fetch()?;
        match error {
            _ if self.head == proposal.candidate => self.after_push(proposal, pushed),
            _ if self.head != proposal.head => self.replay(proposal),
            PushError::Refused(reason) => self.hand_over(proposal, &Unwritable::Refused(reason)),
            PushError::Moved | PushError::Failed(_) => Err(error.into()),
        }
    }

    fn after_push(&mut self, proposal: &Proposal, pushed: Pushed) -> Flow {
        self.head = proposal.candidate.clone();
        if !self.was_announced(&pushed)? {
            let text = proposal::pushed(&self.site, &pushed, &self.pull.head.name);
            let marker = Reply { to: self.cause.clone(), pushed: Some(pushed.clone()) };
            self.talk.post(&Body::new(&marker, text))?;
        }
        self.withdraw(proposal)?;
        match self.context.mode {
            // A push with the workflow's token starts no workflow.
            Mode::Action => self.review(Occasion::Pushed(pushed)),
            // The App's push comes back as an event. Until then the commit must not look clean.
            Mode::Server => {
                if pushed.unverified {
                    let conclusion = Conclusion::of(Verdict::Incomplete, &proposal.receipt.policy);
                    let title = "UNVERIFIED: approved with --unverified";
                    self.create_check(&check::completed(
                        conclusion,
                        title,
                        summary::overruling(&pushed),
                    ))?;
                }
                Ok(Handled::default())
            }
        }
    }

    fn was_announced(&self, pushed: &Pushed) -> Flow<bool> {
        Ok(self.talk.pushes()?.iter().any(|earlier| earlier.commit == pushed.commit))
    }
}
