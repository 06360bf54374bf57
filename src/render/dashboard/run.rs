//! One run's page: where it stands, then what it posted on GitHub, then how it got there.

use maud::{Markup, html};

use super::{labels, markdown, parts, rows, site::Site, timeline};
use crate::{
    domain::{
        conversation::refusal::Waiting,
        finding::Finding,
        history::{DeliverySummary, Filter, RunSummary},
        ledger::Entry,
        receipt::Receipt,
        run_state::RunState,
        verdict::Verdict,
    },
    render::comment::{Links, from_receipt},
};

pub struct RunPage {
    pub run: RunSummary,
    /// The Markdown that was posted about the run, if any was kept.
    pub comment: Option<String>,
    pub receipt: Option<Receipt>,
    pub ledger: Vec<Entry>,
    pub deliveries: Vec<DeliverySummary>,
}

impl RunPage {
    pub fn render(&self, site: &Site) -> String {
        let (run, links) = (&self.run, &self.links(site));
        let content = html! {
            (self.standing(site, links))
            @if let Some(text) = self.long_request() {
                h2 { "Request" }
                article.request { (text) }
            }
            (self.report(links))
            @if !self.deliveries.is_empty() {
                h2 { "Deliveries" }
                (rows::deliveries(site, &self.deliveries, ""))
            }
            h2 { "Timeline, from " (run.started.strftime("%F")) " (UTC)" }
            (timeline::of(&self.ledger))
        };
        site.page(&format!("{} {}", rows::kind(run), run.id), content)
    }

    fn links(&self, site: &Site) -> Links {
        let url = rows::url(site, &self.run).unwrap_or_default();
        let repository = url.rsplitn(3, '/').last().unwrap_or_default();
        Links { name: site.bot_name.clone(), url: repository.to_owned() }
    }

    fn standing(&self, site: &Site, links: &Links) -> Markup {
        let run = &self.run;
        let request =
            self.receipt.as_ref().map(|it| it.request.title()).filter(|it| !it.is_empty());
        let meaning = match run.state {
            RunState::Finished if run.proposal.is_some() => {
                "Its change does not wait for approval."
            }
            state => labels::of_state(state).meaning,
        };
        html! {
            section.standing {
                p.badges {
                    (labels::state_badge(run.state)) " "
                    @if let Some(verdict) = run.verdict { (labels::verdict_badge(verdict)) }
                }
                h1 { (request.map_or_else(|| rows::title(run), markdown::text)) }
                p.quiet {
                    (rows::place(site, run)) " · " (rows::kind(run)) " " code { (run.id) } " · "
                    (parts::ago(run.started, site.now)) " · " (parts::usage(run.usage, run.unknown_calls))
                }
                @if !meaning.is_empty() { p { (meaning) } }
                @if let Some(error) = &run.error { p.error { (markdown::text(error)) } }
                (self.approval(links))
                nav.pages {
                    @if let (Some(subject), Some(url)) = (&run.subject, rows::url(site, run)) {
                        @let same_subject = Filter { repository: subject.to_string(), ..Filter::default() };
                        a.button href=(url) { "Open on GitHub" }
                        a.button href=(site.list("runs", &same_subject)) { "All runs of #" (subject.number) }
                    }
                    @if self.receipt.is_some() {
                        a.button href={ (site.run(&run.id)) "/receipt.json" } title="atlasbot audit can check it" {
                            "Download the JSON receipt"
                        }
                    }
                }
            }
        }
    }

    fn approval(&self, links: &Links) -> Markup {
        let Some(id) = rows::to_approve(&self.run) else { return html! {} };
        let verified = self.run.verdict.is_none_or(|verdict| verdict == Verdict::Clean);
        html! {
            p.approval {
                @if verified { "To approve, " } @else { "To push it anyway, " }
                @if self.run.subject.is_some() {
                    "comment " (markdown::inline(from_receipt::approval(links, &Waiting { id, verified }).as_str()))
                } @else {
                    "run " code.copy { "atlasbot approve " (id) @if !verified { " --unverified" } }
                }
            }
        }
    }

    /// The request, if the heading shows only its first line.
    fn long_request(&self) -> Option<&str> {
        let request = &self.receipt.as_ref()?.request;
        Some(request.text.trim()).filter(|text| *text != request.title().trim())
    }

    /// The comment, and then in full each finding that it only names or leaves out.
    fn report(&self, links: &Links) -> Markup {
        let posted = |comment: &str| html! { article.comment { (markdown::blocks(comment)) } };
        let Some(receipt) = &self.receipt else {
            return html! { @if let Some(it) = &self.comment { h2 { "As posted on GitHub" } (posted(it)) } };
        };
        let (heading, comment) = match &self.comment {
            Some(comment) => ("As posted on GitHub", comment.clone()),
            None => {
                ("From the run's JSON receipt", from_receipt::comment(links, receipt).to_string())
            }
        };
        let section = |heading: &str, findings: Vec<(&Finding, Option<String>)>| {
            let in_full = findings.into_iter().map(|(finding, why_closed)| {
                (from_receipt::finding(links, receipt, finding), why_closed)
            });
            let unshown =
                Vec::from_iter(in_full.filter(|(text, _)| !comment.contains(text.as_str())));
            html! {
                @if !unshown.is_empty() { h2 { (heading) } }
                @for (text, why_closed) in &unshown {
                    article.comment {
                        @if let Some(why) = why_closed { p.quiet { (markdown::text(why)) } }
                        (markdown::blocks(text.as_str()))
                    }
                }
            }
        };
        html! {
            h2 { (heading) }
            @if receipt.candidate.is_some() && self.run.state != RunState::Proposed {
                p.quiet { "This is how things stood when the run ended. Its state is at the top of the page." }
            }
            @if self.comment.is_none() && receipt.candidate.is_some() {
                p.quiet { "The diff was not kept with this run. It is that of commit " code { (receipt.examined().short()) } "." }
            }
            (posted(&comment))
            (section("Open findings", receipt.findings.iter().map(|it| (it, None)).collect()))
            (section("Findings that it was asked to fix", receipt.targets.iter().map(|it| (it, None)).collect()))
            (section("Closed findings", closed(receipt)))
        }
    }
}

fn closed(receipt: &Receipt) -> Vec<(&Finding, Option<String>)> {
    let dismissed = (receipt.dismissed.iter())
        .map(|it| (&it.finding, format!("Dismissed by {}: {}", it.by, it.reason)));
    let refuted = receipt.refuted.iter().map(|it| (&it.finding, format!("Refuted: {}", it.reason)));
    let fixed = receipt.fixed.iter().map(|it| (&it.finding, format!("Fixed: {}", it.reason)));
    dismissed.chain(refuted).chain(fixed).map(|(finding, why)| (finding, Some(why))).collect()
}
