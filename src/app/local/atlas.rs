//! `atlas` and `revise`: from a request to a proposal that waits.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;

use super::Local;
use crate::{
    app::{
        Exit,
        cli::{AtlasArgs, Format, ReviseArgs, proposal_id},
        console,
    },
    domain::{
        policy,
        proposal::{Proposal, Target},
        receipt::Receipt,
    },
    pipeline::{AtlasOrder, Outcome, Run},
    render::terminal::{self, proposal},
};

impl Local<'_> {
    pub fn atlas(&self, args: &AtlasArgs) -> Result<Exit> {
        let order = AtlasOrder::new(self.head()?, text_of(&args.request)?.parse()?);
        self.context.require_agents("atlas")?;
        self.mention_uncommitted()?;
        let receipt = self.within_run(&order.base, |run| implement(run, &order))?;
        self.offer(receipt, args.output.format)
    }

    pub fn revise(&self, args: &ReviseArgs) -> Result<Exit> {
        let id = args.feedback.first().and_then(|word| proposal_id(word).ok());
        let feedback = text_of(&args.feedback[usize::from(id.is_some())..])?;
        ensure!(!feedback.trim().is_empty(), "the feedback is empty; say what should be different");
        let old = self.proposal(id.as_ref())?;
        let order = AtlasOrder::revising(&old.receipt, self.head()?, feedback.trim());
        self.context.require_agents("revise")?;
        self.mention_uncommitted()?;
        let receipt = self.within_run(&order.base, |run| {
            // Not sooner, so that a wrong setting costs no proposal.
            self.withdraw(&old)?;
            implement(run, &order)
        })?;
        self.offer(receipt, args.output.format)
    }

    /// Prints a run's result, and keeps its candidate, if it has one, as a proposal.
    pub(super) fn offer(&self, receipt: Receipt, format: Format) -> Result<Exit> {
        match (Proposal::new(Target::Local, receipt.clone(), Timestamp::now()), format) {
            (Some(proposal), _) => {
                self.repo.records(None).propose(&proposal)?;
                self.show(&proposal, format)?;
            }
            (None, Format::Json) => console::print_json(&receipt)?,
            (None, Format::Text) => {
                console::print(&terminal::report(console::ink(), &receipt))?;
                console::say("\nNothing was changed, so there is no proposal.")?;
            }
        }
        Ok(receipt.status.into())
    }

    pub(super) fn show(&self, proposal: &Proposal, format: Format) -> Result<()> {
        if format == Format::Json {
            return console::print_json(&proposal.receipt);
        }
        let ink = console::ink();
        let sections = [
            terminal::report(ink, &proposal.receipt),
            proposal::diff(ink, &self.repo.diff(&proposal.head, &proposal.candidate)?),
            proposal::next_steps(ink, proposal),
        ];
        console::print(&sections.join("\n"))
    }
}

fn implement(run: &Run, order: &AtlasOrder) -> Result<Receipt> {
    match run.atlas(order)? {
        Outcome::Finished(receipt) => Ok(*receipt),
        Outcome::NeedsModel(reason) | Outcome::Refused(reason) => bail!(reason),
        Outcome::Paused(_) => bail!(
            "no test command was found; add `verify_cmd: <command>` to the request, or commit \
             `verify.command` in {}",
            policy::FILE
        ),
    }
}

/// The words as one text. A lone `-` stands for what is piped in.
fn text_of(words: &[String]) -> Result<String> {
    if words != ["-"] {
        return Ok(words.join(" "));
    }
    ensure!(!io::stdin().is_terminal(), "`-` reads a pipe or a file; or give the text in quotes");
    io::read_to_string(io::stdin()).context("cannot read stdin; give it as UTF-8 text")
}
