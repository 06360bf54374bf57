//! `approve`, `revise` and `reject`: finds what the command line means, and takes it to the gate.

use anyhow::{Result, anyhow, bail, ensure};
use jiff::Timestamp;

use super::{
    Local,
    atlas::{as_error, text_of},
    branch::LocalBranch,
    waiting::Waiting,
};
use crate::{
    app::{
        Exit,
        cli::{ApproveArgs, Format, Id, RejectArgs, ReviseArgs},
        console,
    },
    domain::{
        conversation::{marker::TriggerId, refusal::Refusal},
        id::ProposalId,
        proposal::Proposal,
    },
    gate::{self, ApprovalEnd, Decision, Pending, Stop},
    pipeline,
    render::terminal::proposal,
};

const NO_PROPOSAL_YET: &str = "that run has no proposal yet; run `atlasbot resume`";

impl Local<'_> {
    pub fn approve(&self, args: &ApproveArgs) -> Result<Exit> {
        if let Some(Id::Gate(id)) = &args.id
            && self.proposal(id)?.is_none()
            && self.is_on_branch(id)?
        {
            console::note(&format!("{id} is on this branch already"));
            return Ok(Exit::Success);
        }
        let Waiting::AtGate(pending) = self.pick(args.id.as_ref())? else { bail!(NO_PROPOSAL_YET) };
        match (pending, &args.id) {
            (Pending::Proposal(proposal), Some(_)) => self.approve_proposal(&proposal, args),
            (Pending::Paused(plan), Some(_)) => {
                self.context.require_agents("approve")?;
                let end = gate::approve_plan(&mut LocalBranch::of(self)?, &plan, &decision());
                self.present(end.map_err(as_error)?, args.output.format)
            }
            (Pending::Proposal(only), None) => {
                bail!("an approval must name its proposal; run `{}`", proposal::approval(&only))
            }
            (Pending::Paused(only), None) => {
                bail!("an approval must name its plan; run `atlasbot approve {}`", only.id())
            }
        }
    }

    pub fn revise(&self, args: &ReviseArgs) -> Result<Exit> {
        let id: Option<Id> = args.feedback.first().and_then(|word| word.parse().ok());
        let feedback = text_of(&args.feedback[usize::from(id.is_some())..])?;
        let feedback = feedback.trim();
        ensure!(!feedback.is_empty(), "the feedback is empty; say what should be different");
        let Waiting::AtGate(old) = self.pick(id.as_ref())? else { bail!(NO_PROPOSAL_YET) };
        self.context.require_agents("revise")?;
        self.mention_left_out(&self.head()?)?;
        let end =
            gate::revise(&mut LocalBranch::of(self)?, &old, feedback, Vec::new(), &decision());
        self.present(end.map_err(as_error)?, args.output.format)
    }

    pub fn reject(&self, args: &RejectArgs) -> Result<Exit> {
        let waiting = self.pick(args.id.as_ref())?;
        match &waiting {
            Waiting::AtGate(pending) => {
                // Without a date, even what is dated in the future can be rejected.
                let decision = Decision { made: None, ..decision() };
                gate::reject(&mut LocalBranch::of(self)?, pending, &decision).map_err(as_error)?;
            }
            Waiting::Run(unfinished) => {
                pipeline::abandon(&self.context.engine()?, &unfinished.run)?;
                if unfinished.order.revising.is_some() {
                    self.records().restore_revised()?;
                }
            }
        }
        console::say(&format!("Rejected {}. Your branch is untouched.", waiting.id()))?;
        Ok(Exit::Success)
    }

    fn approve_proposal(&self, proposal: &Proposal, args: &ApproveArgs) -> Result<Exit> {
        match gate::approve(&mut LocalBranch::of(self)?, proposal, &decision(), args.unverified) {
            Ok(ApprovalEnd::Replayed(end)) => {
                self.present(end, args.output.format).map(|_| Exit::Failure)
            }
            // The user may have taken the commit with git, and gone on from there.
            Ok(_) | Err(Stop::Refused(Refusal::AlreadyPushed(_))) => {
                let branch = self.repo.current_branch().unwrap_or_else(|| "HEAD".to_owned());
                match args.output.format {
                    Format::Json => console::print_json(&proposal.receipt)?,
                    _ => console::say(&format!("Approved: {} is on {branch}.", proposal.id()))?,
                }
                Ok(Exit::Success)
            }
            Err(Stop::Refused(refusal)) => {
                console::complain(&anyhow!(why_not_approved(proposal, &refusal)));
                Ok(Exit::Failure)
            }
            Err(stop) => Err(as_error(stop)),
        }
    }

    fn is_on_branch(&self, id: &ProposalId) -> Result<bool> {
        let Ok(commit) = self.repo.resolve(id.as_ref()) else { return Ok(false) };
        self.repo.is_ancestor(&commit, &self.head()?)
    }
}

fn decision() -> Decision {
    Decision { id: TriggerId::of(&["command line"]), by: None, made: Some(Timestamp::now()) }
}

fn why_not_approved(proposal: &Proposal, refusal: &Refusal) -> String {
    let id = proposal.id();
    match refusal {
        Refusal::Unverified(_) => format!(
            "{id} is UNVERIFIED; `atlasbot status {id}` says why, and `{}` takes it anyway",
            proposal::approval(proposal),
        ),
        Refusal::NoMerge(why) => proposal::no_merge(why),
        Refusal::Expired(_) => format!("{id} has expired; run `atlasbot atlas` again"),
        Refusal::Conflict { paths, .. } => format!(
            "{id} conflicts with HEAD in {}; `atlasbot revise {id} \"<feedback>\"` makes it again",
            paths.join(", "),
        ),
        _ => format!("{id} is dated in the future, or was not made here; reject it"),
    }
}
