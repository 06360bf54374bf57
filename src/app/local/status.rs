//! `atlasbot status`, and how a result is shown.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Local, waiting::Waiting};
use crate::{
    app::{
        Exit,
        cli::{Format, StatusArgs},
        console,
    },
    domain::{context_graph::ContextGraph, id::Sha, outline::Outline, text::one_line},
    gate::Pending,
    pipeline::{Paused, Wait},
    render::terminal::{self, Style, Tone, plan, proposal},
};

/// The version of the JSON that describes a plan, an unfinished run or the whole list.
const SCHEMA: u32 = 1;

impl Local<'_> {
    pub fn status(&self, args: &StatusArgs) -> Result<Exit> {
        let format = args.output.format;
        let Some(id) = &args.id else { return self.list(format).map(|()| Exit::Success) };
        let waiting = self.pick(Some(id))?;
        if format == Format::Text
            && let Some(history) = self.history(&waiting)?
        {
            console::print(&format!("{history}\n"))?;
        }
        self.show(&waiting, format)?;
        Ok(Exit::Success)
    }

    pub(super) fn show(&self, waiting: &Waiting, format: Format) -> Result<()> {
        let style = console::style();
        let text = match waiting {
            _ if format == Format::Json => return console::print_json(&as_json(waiting)),
            Waiting::AtGate(Pending::Proposal(proposal)) => [
                terminal::report(style, &proposal.receipt),
                proposal::diff(style, &self.repo.edits_in(&proposal.head, &proposal.candidate)?),
                proposal::next_steps(style, proposal),
            ]
            .join("\n"),
            Waiting::AtGate(Pending::Paused(paused)) => {
                plan::outline(style, &paused.id(), waiting.request(), &outline(paused))
            }
            Waiting::Run(unfinished) => {
                let id = &unfinished.run;
                let heading = format!("Run {id} was cut off, or is still going.");
                let commands = format!("atlasbot resume {id}\natlasbot reject {id}");
                style.block("", Tone::Strong, &heading)
                    + &style.block("  ", Tone::Command, &commands)
            }
        };
        console::print(&text)
    }

    fn list(&self, format: Format) -> Result<()> {
        let mut all = self.at_gates()?;
        all.extend(self.unfinished()?);
        if format == Format::Json {
            let waiting = Vec::from_iter(all.iter().map(as_json));
            return console::print_json(&json!({ "schema": SCHEMA, "waiting": waiting }));
        }
        let Some(newest) = all.iter().max_by_key(|each| each.run()) else {
            return console::say("No proposal, plan or unfinished run waits.");
        };
        let head = self.head()?;
        let mut text: String = all.iter().map(|each| line(console::style(), each, &head)).collect();
        text.extend(self.history(newest)?.map(|history| format!("\n{history}")));
        console::print(&text)
    }

    /// The run's ContextGraph, if this machine's ledger has the run.
    fn history(&self, waiting: &Waiting) -> Result<Option<String>> {
        let graph = ContextGraph(&self.context.store()?.entries(waiting.run())?).to_string();
        let (style, heading) = (console::style(), format!("History of {}", waiting.id()));
        Ok((!graph.is_empty()).then(|| {
            style.block("", Tone::Strong, &heading) + &style.block("  ", Tone::Normal, &graph)
        }))
    }
}

fn line(style: Style, waiting: &Waiting, head: &Sha) -> String {
    let (tone, state, base) = match waiting {
        Waiting::AtGate(Pending::Proposal(proposal)) if proposal.is_verified() => {
            (Tone::Good, "VERIFIED", &proposal.head)
        }
        Waiting::AtGate(Pending::Proposal(proposal)) => {
            (Tone::Warning, "UNVERIFIED", &proposal.head)
        }
        Waiting::AtGate(Pending::Paused(plan)) => (Tone::Normal, "plan", &plan.order.base),
        Waiting::Run(unfinished) => (Tone::Normal, "unfinished", &unfinished.order.base),
    };
    let moved = if base == head { "" } else { " (HEAD has moved since)" };
    format!(
        "{}  {}  {}\n",
        style.paint(Tone::Strong, format!("{:16}", waiting.id().to_string())),
        style.paint(tone, format!("{state:10}")),
        style.paint(Tone::Normal, one_line(waiting.request().title()) + moved),
    )
}

/// A proposal is its receipt. The others share its `run`, `status` and `request`.
fn as_json(waiting: &Waiting) -> Value {
    let (status, plan) = match waiting {
        Waiting::AtGate(Pending::Proposal(proposal)) => return json!(proposal.receipt),
        Waiting::AtGate(Pending::Paused(paused)) => ("PLANNED", Some(outline(paused))),
        Waiting::Run(_) => ("UNFINISHED", None),
    };
    json!({
        "schema": SCHEMA,
        "id": waiting.id().to_string(),
        "run": waiting.run(),
        "status": status,
        "request": waiting.request(),
        "plan": plan,
    })
}

/// Only plans are stored locally: a missing test command is an error there.
pub fn outline(paused: &Paused) -> Outline {
    match &paused.waits_for {
        Wait::Approval(outline) => outline.clone(),
        Wait::Command => Outline::default(),
    }
}
