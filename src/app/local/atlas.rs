//! `atlas`, `weave`, `setup` and `resume`: from a request to a proposal that waits.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Local, branch::LocalBranch, waiting::Waiting};
use crate::{
    app::{
        Exit,
        cli::{AtlasArgs, Format, Id, ResumeArgs},
        console,
    },
    domain::{
        conversation::refusal::Refusal,
        id::{RunId, Sha},
        proposal::{Proposal, Target},
        receipt::RunKind,
        request::calls_a_plugin,
        setup,
        verdict::Status,
    },
    gate::{self, Pending, RunEnd, Stop},
    pipeline::AtlasOrder,
    render::terminal,
    skills::Expansion,
};

impl Local<'_> {
    /// Runs `atlas` or `weave`, as `kind` says.
    pub fn implement(&self, kind: RunKind, args: &AtlasArgs) -> Result<Exit> {
        let end = self.proposed(kind, &text_of(&args.request)?)?;
        self.present(end, args.output.format)
    }

    /// Like [`Self::implement`], but prints nothing on stdout.
    pub fn proposed(&self, kind: RunKind, request: &str) -> Result<RunEnd> {
        let order = self.order(kind, request)?;
        self.context.require_agents(&kind.to_string())?;
        self.carry_out(&order)
    }

    pub fn set_up(&self, format: Format) -> Result<Exit> {
        self.present(self.carry_out(&AtlasOrder::new(self.head()?, setup::request()))?, format)
    }

    pub fn resume(&self, args: &ResumeArgs) -> Result<Exit> {
        let id = self.resumable(args.id.as_ref())?;
        self.context.require_agents("resume")?;
        console::note(&format!("resuming run {id}"));
        let end = gate::resume(&mut LocalBranch::of(self)?, &id).map_err(as_error)?;
        self.present(end, args.output.format)
    }

    pub(super) fn carry_out(&self, order: &AtlasOrder) -> Result<RunEnd> {
        self.mention_left_out(&self.head()?)?;
        gate::start(&mut LocalBranch::of(self)?, order).map_err(as_error)
    }

    fn order(&self, kind: RunKind, request: &str) -> Result<AtlasOrder> {
        let base = self.head()?;
        let request = self.expanded(&base, request)?.parse()?;
        Ok(if kind == RunKind::Weave {
            AtlasOrder::weave(base, request)
        } else {
            AtlasOrder::new(base, request)
        })
    }

    /// `/name arguments` calls a plugin's command. Any other request stands as it is.
    fn expanded(&self, base: &Sha, request: &str) -> Result<String> {
        if !calls_a_plugin(request) {
            return Ok(request.to_owned());
        }
        match self.context.engine()?.expand(&self.repo, base, request) {
            Ok(Expansion::Request(request)) => Ok(request),
            Ok(Expansion::Question(_)) => {
                bail!("that plugin command only asks a question; call it in a comment on GitHub")
            }
            Err(refusal) => bail!(refusal),
        }
    }

    /// The run that `id` names, else the newest unfinished one.
    fn resumable(&self, id: Option<&Id>) -> Result<RunId> {
        let waiting = match id {
            Some(_) => Some(self.pick(id)?),
            None => self.unfinished()?.into_iter().chain(self.at_gates()?).next(),
        };
        match waiting {
            Some(Waiting::Run(unfinished)) => Ok(unfinished.run),
            Some(at_gate) => bail!(
                "nothing was cut off, and {0} waits for you; see `atlasbot status {0}`",
                at_gate.id()
            ),
            None => bail!("no run was cut off here; `atlasbot atlas \"<request>\"` starts one"),
        }
    }

    /// A plan has not been VERIFIED, so a script that goes on after exit code 0 stops at it.
    pub(super) fn present(&self, end: RunEnd, format: Format) -> Result<Exit> {
        let show = |pending| self.show(&Waiting::AtGate(pending), format);
        let receipt = match end {
            RunEnd::Finished { receipt, .. } => receipt,
            RunEnd::Paused(plan) => return show(Pending::Paused(plan)).map(|()| Exit::Failure),
        };
        match (Proposal::new(Target::Local, (*receipt).clone(), receipt.finished), format) {
            (_, Format::Json) => console::print_json(&receipt)?,
            (Some(proposal), _) => show(Pending::Proposal(proposal.into()))?,
            (None, _) => {
                console::print(&terminal::report(console::style(), &receipt))?;
                console::say(match receipt.status {
                    Status::Verified => "\nNothing needs to change, so there is no proposal.",
                    Status::Unverified => "\nNothing was changed, so there is no proposal.",
                })?;
            }
        }
        Ok(receipt.status.into())
    }
}

/// Says why a run did not start or finish.
pub(super) fn as_error(stop: Stop) -> anyhow::Error {
    match stop {
        Stop::Fault(fault) => fault,
        Stop::Refused(Refusal::BadRequest(reason) | Refusal::NoModel(reason)) => anyhow!(reason),
        Stop::Refused(Refusal::NotApplied(why)) => why.into(),
        Stop::Refused(Refusal::AlreadyFixed) => {
            anyhow!("the reproducers pass by now; `atlasbot sweep` closes their findings")
        }
        Stop::Refused(Refusal::Uncoverable(why)) => why.into(),
        Stop::Refused(Refusal::NoMerge(why)) => anyhow!(terminal::proposal::no_merge(&why)),
        Stop::Refused(Refusal::OlderThanProposal(waiting)) => {
            anyhow!("{} is dated in the future; reject it", waiting.id)
        }
        only_on_github => anyhow!("the run stopped: {only_on_github:?}"),
    }
}

/// The words as one text. A lone `-` stands for what is piped in.
pub(super) fn text_of(words: &[String]) -> Result<String> {
    if words != ["-"] {
        return Ok(words.join(" "));
    }
    ensure!(!io::stdin().is_terminal(), "`-` reads a pipe or a file; or give the text in quotes");
    io::read_to_string(io::stdin()).context("cannot read stdin; give it as UTF-8 text")
}
