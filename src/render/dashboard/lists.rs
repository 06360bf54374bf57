//! The pages that list all runs and all deliveries, with their filters.

use maud::{Markup, html};

use super::{labels, rows, site::Site};
use crate::domain::{
    history::{DeliverySummary, Filter, Page, RunSummary},
    run_state::RunState,
    verdict::Verdict,
};

const KINDS: [&str; 5] = ["review", "atlas", "weave", "sweep", "question"];

pub fn runs(site: &Site, filter: &Filter, page: &Page<RunSummary>) -> String {
    // No row is stored as being revised, since that follows from its proposal's absence.
    let stored = RunState::ALL.iter().filter(|state| **state != RunState::BeingRevised);
    let states = stored.map(|&state| (state.as_str(), labels::of_state(state).name));
    let states = [(Filter::WAITING, "waiting for a maintainer")].into_iter().chain(states);
    let verdicts = Verdict::ALL.map(|verdict| labels::of_verdict(verdict).1);
    let choices = html! {
        (choice("State", &filter.state, states))
        (choice("Verdict", &filter.verdict, verdicts.map(|word| (word, word))))
        (choice("Kind", &filter.kind, KINDS.map(|word| (word, word))))
    };
    let empty =
        if *filter == Filter::default() { "Nothing has run yet." } else { "No run matches." };
    let last = page.rows.last().filter(|_| page.has_older).map(|run| run.id.as_ref());
    list(site, "Runs", filter, choices, rows::runs(site, &page.rows, empty), last)
}

pub fn deliveries(site: &Site, filter: &Filter, page: &Page<DeliverySummary>) -> String {
    let states = labels::DELIVERY_STATES.map(|state| (state.as_str(), state.as_str()));
    let empty = match *filter == Filter::default() {
        true => "No delivery has asked for work yet.",
        false => "No delivery matches.",
    };
    let last = page.rows.last().filter(|_| page.has_older).map(|it| it.delivery.id.as_str());
    let table = rows::deliveries(site, &page.rows, empty);
    list(site, "Deliveries", filter, choice("State", &filter.state, states), table, last)
}

/// `last` is the id of the table's last row, if older ones follow it.
fn list(
    site: &Site,
    title: &str,
    filter: &Filter,
    choices: Markup,
    table: Markup,
    last: Option<&str>,
) -> String {
    let name = &title.to_lowercase();
    let page_after =
        |id: &str| site.list(name, &Filter { before: id.to_owned(), ..filter.clone() });
    let unfiltered = site.list(name, &Filter::default());
    let content = html! {
        h1 { (title) }
        form.filters action=(unfiltered) {
            label.repository {
                "Repository"
                input name="repository" value=(filter.repository) placeholder="owner/name or owner/name#7";
            }
            (choices)
            button { "Filter" }
            @if page_after("") != unfiltered { a href=(unfiltered) { "Clear" } }
        }
        (table)
        nav.pages {
            @if !filter.before.is_empty() { a.button href=(page_after("")) { "← Newest" } }
            @if let Some(last) = last { a.button rel="next" href=(page_after(last)) { "Older →" } }
        }
    };
    site.page(title, content)
}

/// A menu of pairs, each a value and the words for it.
fn choice<'a>(
    label: &str,
    chosen: &str,
    options: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Markup {
    html! {
        label {
            (label)
            select name=(label.to_lowercase()) {
                option value="" { "any" }
                @for (value, words) in options { option value=(value) selected[value == chosen] { (words) } }
            }
        }
    }
}
