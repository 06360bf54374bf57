//! The pages for an address that leads nowhere. Each offers a way back.

use maud::{Markup, html};

use super::{labels, markdown, rows, site::Site};
use crate::domain::{history::RunSummary, text::counted};

pub fn no_page(site: &Site) -> String {
    page(site, "Page not found", html! { p { "The dashboard has no page at this address." } })
}

/// `matching` holds the runs that a shortened id could mean.
pub fn no_run(site: &Site, matching: &[RunSummary], keep_days: u16) -> String {
    if !matching.is_empty() {
        let choice = html! { p { "Several ids start like this. These are the newest." } (rows::runs(site, matching, "")) };
        return page(site, "Which run?", choice);
    }
    let kept = counted(keep_days.into(), "day");
    let why = html! { p { "No run or proposal with this id is on record. Runs are kept for " (kept) "." } };
    page(site, "Run not found", why)
}

pub fn no_receipt(site: &Site, run: &RunSummary) -> String {
    let why = html! {
        p {
            "Only a run that reaches a verdict has a JSON receipt. "
            a href=(site.run(&run.id)) { "This run" } " is " (labels::state_badge(run.state))
        }
    };
    page(site, "Receipt not found", why)
}

pub fn unavailable(site: &Site, error: &str) -> String {
    let why = html! {
        p.error { (markdown::text(error)) }
        p { "If the database is down, the bot is not healthy: it refuses webhooks until it is back." }
    };
    page(site, "The records cannot be read", why)
}

fn page(site: &Site, title: &str, why: Markup) -> String {
    let content = html! {
        h1 { (title) }
        (why)
        nav.pages {
            a.button href=(site.link("")) { "Back to the overview" }
            a.button href=(site.link("/runs")) { "All runs" }
        }
    };
    site.page(title, content)
}
