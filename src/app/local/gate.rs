//! `approve`, `reject` and `status`: the OUTPUT gate for proposals kept in the user's repository.

use anyhow::{Result, anyhow, bail};
use jiff::Timestamp;

use super::Local;
use crate::{
    app::{
        Exit,
        cli::{ApproveArgs, Format, RejectArgs, StatusArgs},
        console,
    },
    domain::{
        id::{ProposalId, Sha},
        proposal::{Approval, Proposal, Target, Withheld},
    },
    git::Conflict,
    render::terminal::proposal,
};

impl Local<'_> {
    pub fn approve(&self, args: &ApproveArgs) -> Result<Exit> {
        let (format, head) = (args.output.format, self.head()?);
        let Some(id) = &args.id else {
            let only = self.proposal(None)?;
            bail!("an approval names its proposal; run `{}`", proposal::approval(&only));
        };
        let proposal = match self.proposal(Some(id)) {
            Err(_) if self.is_on_branch(id, &head)? => {
                console::note(&format!("{id} is on this branch already"));
                return Ok(Exit::Success);
            }
            found => found?,
        };

        let now = Timestamp::now();
        let approval = Approval {
            id: id.clone(),
            target: Target::Local,
            unverified: args.unverified,
            given: now,
        };
        match proposal.approve(&approval, &head, now) {
            Ok(approved) => self.repo.fast_forward(&approved)?,
            Err(Withheld::AlreadyPushed) => {}
            // The user took the commit with git, and went on from there.
            Err(Withheld::Moved) if self.is_on_branch(id, &head)? => {}
            Err(Withheld::Moved) => return self.replay(&proposal, &head, format),
            Err(Withheld::Unverified) => {
                let (why, anyway) =
                    (format!("atlasbot status {id}"), proposal::approval(&proposal));
                return refuse(format!(
                    "{id} is UNVERIFIED; `{why}` says why, and `{anyway}` takes it anyway"
                ));
            }
            Err(Withheld::Expired) => {
                self.withdraw(&proposal)?;
                return refuse(format!("{id} has expired; run `atlasbot atlas` again"));
            }
            Err(Withheld::OtherProposal | Withheld::Premature) => {
                return refuse(format!(
                    "{id} was not made here, or is dated in the future; check the clock, or reject it"
                ));
            }
        }
        self.withdraw(&proposal)?;
        let branch = self.repo.current_branch().unwrap_or_else(|| "HEAD".to_owned());
        match format {
            Format::Text => console::say(&format!("Approved: {id} is on {branch}."))?,
            Format::Json => console::print_json(&proposal.receipt)?,
        }
        Ok(Exit::Success)
    }

    pub fn reject(&self, args: &RejectArgs) -> Result<Exit> {
        let proposal = self.proposal(args.id.as_ref())?;
        self.withdraw(&proposal)?;
        console::say(&format!("Rejected {}. Your branch is untouched.", proposal.id()))?;
        Ok(Exit::Success)
    }

    pub fn status(&self, args: &StatusArgs) -> Result<Exit> {
        if args.id.is_some() {
            let proposal = self.proposal(args.id.as_ref())?;
            self.show(&proposal, args.output.format)?;
            return Ok(Exit::Success);
        }
        let (waiting, head) = (self.waiting()?, self.head()?);
        match args.output.format {
            Format::Json => {
                console::print_json(&Vec::from_iter(waiting.iter().map(|each| &each.receipt)))?
            }
            Format::Text if waiting.is_empty() => console::say("No proposal waits.")?,
            Format::Text => {
                let lines = waiting.iter().map(|each| proposal::line(console::ink(), each, &head));
                console::print(&String::from_iter(lines))?;
            }
        }
        Ok(Exit::Success)
    }

    /// The proposals that can still be approved, newest first.
    pub fn waiting(&self) -> Result<Vec<Proposal>> {
        let mut proposals = self.repo.records(None).proposals(&Target::Local)?;
        proposals.retain(|proposal| !proposal.has_expired(Timestamp::now()));
        Ok(proposals)
    }

    /// The proposal named `id`, else the only one that waits.
    pub(super) fn proposal(&self, id: Option<&ProposalId>) -> Result<Proposal> {
        if let Some(id) = id {
            let stored = self.repo.records(None).proposals(&Target::Local)?;
            let named = stored.into_iter().find(|proposal| proposal.id() == *id);
            return named.ok_or_else(|| {
                anyhow!("no proposal {id} waits; `atlasbot status` lists those that do")
            });
        }
        match <[Proposal; 1]>::try_from(self.waiting()?) {
            Ok([only]) => Ok(only),
            Err(none) if none.is_empty() => {
                bail!("no proposal waits; `atlasbot atlas \"<request>\"` makes one")
            }
            Err(several) => {
                let ids = Vec::from_iter(several.iter().map(|proposal| proposal.id().to_string()));
                bail!("several proposals wait; name one of {}", ids.join(", "))
            }
        }
    }

    pub(super) fn withdraw(&self, proposal: &Proposal) -> Result<()> {
        Ok(self.repo.records(None).withdraw(proposal)?)
    }

    /// What was verified is not what the branch would become, so the new commit needs its own approval.
    fn replay(&self, proposal: &Proposal, head: &Sha, format: Format) -> Result<Exit> {
        let id = proposal.id();
        console::note(&format!(
            "HEAD has moved since {id} was verified; replaying it on {}",
            head.short()
        ));
        let replayed = self.within_run(head, |run| run.replay(&proposal.receipt, head))?;
        match replayed {
            Ok(receipt) => {
                self.withdraw(proposal)?;
                self.offer(receipt, format)?;
                Ok(Exit::Failure)
            }
            Err(Conflict(paths)) => refuse(format!(
                "{id} conflicts with HEAD in {}; run `atlasbot revise {id} \"<feedback>\"` to make it again",
                paths.join(", "),
            )),
        }
    }

    fn is_on_branch(&self, id: &ProposalId, head: &Sha) -> Result<bool> {
        self.repo
            .resolve(id.as_ref())
            .map_or(Ok(false), |commit| self.repo.is_ancestor(&commit, head))
    }
}

fn refuse(reason: String) -> Result<Exit> {
    console::complain(&anyhow!(reason));
    Ok(Exit::Failure)
}
