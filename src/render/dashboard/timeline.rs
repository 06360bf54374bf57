//! A run's ledger, as a list of what happened when.

use maud::{Markup, html};

use super::{markdown, parts};
use crate::{
    domain::{
        history::Usage,
        ledger::{Entry, Event},
        stage::Stage,
        text::counted,
    },
    render::terminal::progress::activity,
};

pub fn of(ledger: &[Entry]) -> Markup {
    html! {
        @if ledger.is_empty() { p.empty { "Nothing is recorded." } }
        @else {
            ol.timeline {
                @for entry in ledger {
                    @if let Some(what) = event(&entry.event) {
                        li {
                            time datetime=(entry.at) { (entry.at.strftime("%T")) }
                            div { @if let Some(lane) = &entry.lane { code { (lane) } " " } (what) }
                        }
                    }
                }
            }
        }
    }
}

/// Returns `None` for an event that only serves to resume the run.
fn event(event: &Event) -> Option<Markup> {
    Some(match event {
        Event::Settled => return None,
        Event::Entered { stage } => html! {
            // The checks begin in this stage, whatever they find, so its own name would mislead.
            strong { @if *stage == Stage::Verified { "CHECKING" } @else { (stage) } }
            @if let Some(activity) = activity(*stage) { " " span.quiet { (activity) } }
        },
        Event::Dispatched { role, spend, tools, fault } => {
            let usage = Usage { tokens: spend.tokens(), dollars: spend.dollars };
            html! {
                "A model worked as " code { (role) } " "
                span.quiet { (parts::usage(usage, spend.unknown_calls)) ", " (counted(tools.len(), "tool call")) }
                @if let Some(fault) = fault { p.error { (markdown::text(fault)) } }
            }
        }
        Event::Judged { commit, status, blocking, gaps } => html! {
            code { (commit.short()) } " is " (status) " "
            span.quiet {
                (counted(blocking.len(), "blocking finding"))
                @if *gaps > 0 { ", " (counted(*gaps, "piece")) " of evidence missing" }
            }
            @for title in blocking { p.note { (markdown::text(title)) } }
        },
        Event::Resumed => html! { strong { "resumed" } },
        Event::RollbackIntended { to } => html! { "rolling back to " code { (to.short()) } },
        Event::RollbackCompleted { to } => html! { "rolled back to " code { (to.short()) } },
    })
}
