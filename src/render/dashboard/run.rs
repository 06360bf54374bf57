//! One run's page: its stages, findings and receipt.

use maud::{Markup, html};

use super::parts::{self, Tone};
use crate::{
    domain::{
        finding::{Finding, Severity},
        history::{RunSummary, Usage},
        ledger::{Entry, Event},
        receipt::Receipt,
    },
    render::reproduction,
};

pub struct RunPage {
    pub run: RunSummary,
    pub ledger: Vec<Entry>,
    pub receipt: Option<Receipt>,
}

impl RunPage {
    pub fn render(&self) -> String {
        let run = &self.run;
        let content = html! {
            dl.tiles {
                div { dt { "Verdict" } dd { (parts::verdict(run.verdict)) } }
                @if let Some(subject) = &run.subject { div { dt { "Pull request" } dd { (subject) } } }
                div { dt { "Spend" } dd { (parts::usage(run.usage, run.unknown_calls)) } }
                div { dt { "Started (UTC)" } dd { (parts::time(run.started)) } }
            }
            @if let Some(receipt) = &self.receipt { (findings(receipt)) }
            h2 { "Stages" }
            (parts::table(&["Time (UTC)", "Event"], self.ledger.iter().map(entry), "The ledger is empty."))
            @if let Some(receipt) = &self.receipt {
                h2 { "Receipt" }
                p { a href={ (run.id) "/receipt.json" } { "receipt.json" } ", which " code { "atlasbot audit" } " can check." }
                details {
                    summary { "Show it here" }
                    pre { (serde_json::to_string_pretty(receipt).unwrap_or_default()) }
                }
            }
        };
        let title = format!("{} {}", run.kind.as_deref().unwrap_or("run"), run.id);
        parts::page(&title, "../../dashboard", content)
    }
}

fn entry(entry: &Entry) -> Markup {
    html! {
        td { (parts::time(entry.at)) }
        td.wide {
            @if let Some(lane) = &entry.lane { code { (lane) } " " }
            (event(&entry.event))
        }
    }
}

fn event(event: &Event) -> Markup {
    match event {
        Event::Entered { stage } => html! { span.quiet { "entered " } strong { (stage) } },
        Event::Dispatched { role, spend, tools, fault, .. } => {
            let usage = parts::usage(
                Usage { tokens: spend.tokens(), dollars: spend.dollars },
                spend.unknown_calls,
            );
            html! {
                (role) " " span.quiet { (usage) ", " (tools.len()) " tool calls" }
                @if let Some(fault) = fault { p.note { (fault) } }
            }
        }
        Event::Judged { commit, status, blocking, gaps, .. } => html! {
            code { (commit.short()) } " is " (status) " "
            span.quiet { (blocking.len()) " blocking, " (gaps) " missing" }
            @for title in blocking { p.note { (title) } }
        },
        Event::Settled => html! { span.quiet { "finished a step" } },
        Event::Resumed => html! { strong { "resumed" } },
        Event::RollbackIntended { to } => html! { "rolling back to " code { (to.short()) } },
        Event::RollbackCompleted { to } => html! { "rolled back to " code { (to.short()) } },
    }
}

fn findings(receipt: &Receipt) -> Markup {
    html! {
        h2 { "Findings" }
        @if receipt.findings.is_empty() { p.quiet { "No open findings." } }
        @for open in &receipt.findings { (finding(open, None)) }
        @if !receipt.gaps.is_empty() {
            h2 { "Missing evidence" }
            ul { @for gap in &receipt.gaps { li { (gap.0) } } }
        }
        @if !(receipt.dismissed.is_empty() && receipt.refuted.is_empty() && receipt.fixed.is_empty()) {
            h2 { "Closed findings" }
            @for it in &receipt.dismissed { (finding(&it.finding, Some(format!("Dismissed by {}: {}", it.by, it.reason)))) }
            @for it in &receipt.refuted { (finding(&it.finding, Some(format!("Refuted: {}", it.reason)))) }
            @for it in &receipt.fixed { (finding(&it.finding, Some(format!("Fixed: {}", it.reason)))) }
        }
    }
}

fn finding(finding: &Finding, closed: Option<String>) -> Markup {
    let tone = match finding.severity {
        Severity::Critical | Severity::High => Tone::Bad,
        Severity::Medium => Tone::Warning,
        Severity::Low => Tone::Unsure,
    };
    html! {
        article {
            h3 { (parts::badge(tone, &finding.severity.to_string())) " " (finding.title) }
            p.quiet {
                @if let Some(location) = finding.location() { code { (location) } " · " }
                (finding.lens) " · "
                @if let Some(label) = reproduction::label(finding) { (label) }
                @else if finding.is_proven() { "observed" } @else { "a model's opinion, without proof" }
            }
            p.prose { (finding.body) }
            @if let Some(output) = &finding.output { pre { (output) } }
            @if let Some(closed) = closed { p.note { (closed) } }
        }
    }
}
