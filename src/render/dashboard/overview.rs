//! The first page: health, what waits for a maintainer, advice, recent work and charts.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{
    chart::{self, Bar},
    health, labels, markdown,
    parts::{self, Tone},
    rows,
    site::Site,
};
use crate::domain::{
    advice::Advice,
    delivery::State,
    health::Vitals,
    history::{Activity, DeliverySummary, Filter, Page, RunSummary, Usage},
};

/// Computes the segments and the caption of one repository's bar.
type Measure = fn(&Activity) -> (Vec<(Tone, u64)>, String);

pub struct Overview {
    pub vitals: Vitals,
    pub today: Usage,
    pub waiting: Page<RunSummary>,
    /// Each piece with its repository.
    pub advice: Vec<(String, Advice)>,
    pub runs: Page<RunSummary>,
    pub deliveries: Page<DeliverySummary>,
    pub activity: BTreeMap<String, Activity>,
    /// How far back `activity` reaches.
    pub days: u16,
}

impl Overview {
    pub fn render(&self, site: &Site) -> String {
        let (depth, all) = (&self.vitals.depth, &Filter::default());
        let tile = |name: &str, state: State, count: i64| {
            let list = site.list("deliveries", &Filter::of_state(state.as_str()));
            html! { a href=(list) { span { (name) } " " strong { (count) } } }
        };
        let older = |has_older: bool, name: &str, filter: &Filter| {
            html! { @if has_older { nav.pages { a.button href=(site.list(name, filter)) { "More " (name) " →" } } } }
        };
        let content = html! {
            (health::banner(site, &self.vitals))
            div.tiles {
                (tile("Running", State::Running, depth.running))
                (tile("Waiting", State::Waiting, depth.waiting))
                (tile("Failed", State::Failed, depth.failed))
                div { span { "Spent today" } " " strong { (parts::usage(self.today, 0)) } }
            }
            h2 { "Waiting for a maintainer" }
            (rows::runs(site, &self.waiting.rows, "No proposal waits for approval, and no plan does."))
            (older(self.waiting.has_older, "runs", &Filter::of_state(Filter::WAITING)))
            h2 { "Advice" }
            @if self.advice.is_empty() { p.empty { "The runs so far suggest no change." } }
            div.charts { @for (repository, piece) in &self.advice { (advice(site, repository, piece)) } }
            h2 { "By repository, last " (self.days) " days" }
            div.charts { (self.spend()) (self.verdicts()) (self.dismissals()) }
            h2 { "Latest runs" }
            (rows::runs(site, &self.runs.rows, "Nothing has run yet."))
            (older(self.runs.has_older, "runs", all))
            h2 { "Latest deliveries" }
            (rows::deliveries(site, &self.deliveries.rows, "No delivery has asked for work yet."))
            (older(self.deliveries.has_older, "deliveries", all))
        };
        site.page("Overview", content)
    }

    fn spend(&self) -> Markup {
        self.chart("Spend", |activity| {
            (vec![(Tone::Active, activity.usage.tokens)], parts::usage(activity.usage, 0))
        })
    }

    fn verdicts(&self) -> Markup {
        self.chart("Verdicts", |activity| {
            let (segments, words): (_, Vec<_>) = (activity.verdicts.iter())
                .map(|(&verdict, &count)| {
                    let (tone, word) = labels::of_verdict(verdict);
                    ((tone, count), format!("{count} {word}"))
                })
                .unzip();
            (segments, words.join(", "))
        })
    }

    fn dismissals(&self) -> Markup {
        self.chart("Dismissed findings", |activity| {
            (vec![(Tone::Warning, activity.dismissals)], activity.dismissals.to_string())
        })
    }

    fn chart(&self, title: &str, measure: Measure) -> Markup {
        let bars = self.activity.iter().map(|(label, activity)| {
            let (segments, caption) = measure(activity);
            Bar { label, segments, caption }
        });
        chart::bars(title, bars)
    }
}

fn advice(site: &Site, repository: &str, advice: &Advice) -> Markup {
    let mut evidence = advice.evidence.lines();
    html! {
        article {
            h3 { (markdown::text(&advice.title)) }
            p.note { a href=(site.repository_on_github(repository)) { (repository) } }
            p { (markdown::text(evidence.next().unwrap_or_default())) }
            ul.note { @for sighting in evidence { li { (markdown::text(sighting)) } } }
            p { (markdown::text(&advice.cure)) }
            @if let Some(command) = &advice.command {
                p { code.copy { "/" (site.bot_name) " " (command) } }
            }
        }
    }
}
