//! The tables of runs and deliveries, wherever they appear.

use maud::{Markup, html};

use super::{labels, markdown, parts, site::Site};
use crate::domain::{
    delivery::Subject,
    history::{DeliverySummary, RunSummary},
    id::ProposalId,
    run_state::RunState,
};

pub fn runs(site: &Site, runs: &[RunSummary], empty: &str) -> Markup {
    let row = |run: &RunSummary| {
        html! {
            td { (labels::state_badge(run.state)) }
            td { @if let Some(verdict) = run.verdict { (labels::verdict_badge(verdict)) } }
            td.main {
                a href=(site.run(&run.id)) { (title(run)) }
                p.note {
                    (kind(run)) " " code { (run.id) }
                    @if let Some(id) = to_approve(run) { " · approve " code { (id) } }
                }
            }
            td.minor { (place(site, run)) }
            td.minor.wraps { (parts::usage(run.usage, run.unknown_calls)) }
            td.minor { (parts::ago(run.started, site.now)) }
        }
    };
    let columns = ["State", "Verdict", "Run", "Where", "Spend", "Started"];
    parts::table(&columns, runs.iter().map(row), empty)
}

pub fn deliveries(site: &Site, deliveries: &[DeliverySummary], empty: &str) -> Markup {
    let row = |DeliverySummary { delivery, runs }: &DeliverySummary| {
        html! {
            td { (labels::delivery_badge(delivery.state)) }
            td.main {
                (delivery.event) " " span.quiet { (delivery.work.as_str()) }
                @if delivery.attempts > 1 { span.quiet { " · " (delivery.attempts) " attempts" } }
                p.note { code.copy { (delivery.id) } }
                @if let Some(note) = &delivery.note { p.error { (markdown::text(note)) } }
            }
            td.minor { @for run in runs { div { a href=(site.run(run)) { code { (run) } } } } }
            td.minor { (subject(&delivery.subject, &site.subject_on_github(&delivery.subject))) }
            td.minor { (parts::ago(delivery.received, site.now)) }
        }
    };
    let columns = ["State", "Delivery", "Run", "Where", "Received"];
    parts::table(&columns, deliveries.iter().map(row), empty)
}

pub fn kind(run: &RunSummary) -> &str {
    run.kind.as_deref().unwrap_or("run")
}

pub fn title(run: &RunSummary) -> Markup {
    html! {
        @if let Some(title) = &run.title { (markdown::text(title)) }
        @else { (kind(run)) " of " (run.started.strftime("%F %R")) }
    }
}

/// The id that an approval must name, if the run waits for one.
pub fn to_approve(run: &RunSummary) -> Option<ProposalId> {
    match run.state {
        RunState::Proposed | RunState::Stale => run.proposal.clone(),
        RunState::AwaitsPlanApproval => Some(ProposalId::of_plan(&run.id)),
        _ => None,
    }
}

/// The page of the run's pull request or issue, if it has one.
pub fn url(site: &Site, run: &RunSummary) -> Option<String> {
    let recorded = run.url.clone().filter(|url| markdown::is_web_address(url));
    recorded.or_else(|| Some(site.subject_on_github(run.subject.as_ref()?)))
}

pub fn place(site: &Site, run: &RunSummary) -> Markup {
    match (&run.subject, url(site, run)) {
        (Some(on), Some(url)) => subject(on, &url),
        _ => html! { "command line" },
    }
}

/// An event that names no pull request has the number 0.
fn subject(subject: &Subject, url: &str) -> Markup {
    html! { @if subject.number == 0 { (subject.repository) } @else { a href=(url) { (subject) } } }
}
