//! The overview's first answer: whether the bot is healthy, and what to do if not.

use maud::{Markup, html};

use super::{markdown, parts, site::Site};
use crate::domain::{
    delivery::State,
    health::{Dependency, Errors, Problem, Trouble, Vitals},
    history::Filter,
    text::counted,
};

pub fn banner(site: &Site, vitals: &Vitals) -> Markup {
    let problems = vitals.problems(site.now);
    html! {
        @if !problems.is_empty() {
            section.health.bad role="alert" {
                h1 { "Needs attention: " (counted(problems.len(), "problem")) }
                @for it in &problems { div.problem { (problem(site, vitals, it)) } }
            }
        } @else if vitals.has_worker {
            section.health.good role="status" {
                h1 { "Healthy" }
                p { "Workers are taking deliveries, and nothing is holding them up." }
            }
        } @else {
            section.health.unsure role="status" {
                h1 { "Receiving only" }
                p { "Webhooks are stored, and wait until " code { "atlasbot worker" } " is started." }
            }
        }
    }
}

fn problem(site: &Site, vitals: &Vitals, problem: &Problem) -> Markup {
    let see = |state: State| {
        html! { " " a href=(site.list("deliveries", &Filter::of_state(state.as_str()))) { "See the deliveries" } }
    };
    let errors = |errors: &Errors| html! { p.error { (markdown::text(&errors.example)) } };
    let waited = parts::duration(vitals.longest_wait(site.now));
    match problem {
        Problem::Unwritable(error) => html! {
            h2 { "The database cannot be written, so webhooks are refused" }
            p.error { (markdown::text(error)) }
        },
        Problem::NoWorker => html! {
            h2 { "No worker is running" }
            p {
                @if vitals.depth.waiting > 0 { "The oldest delivery has been waiting for " (waited) ". " }
                "Start " code { "atlasbot worker" } ", or see in its log why it stopped." (see(State::Waiting))
            }
        },
        Problem::Backlog => html! {
            h2 { "A delivery has been waiting " (waited) " for a worker" }
            p { "Raise " code { "server.workers" } ", or start another worker." (see(State::Waiting)) }
        },
        Problem::Dependency(it) => trouble(site, it),
        Problem::Retrying(retrying) => html! {
            h2 { (deliveries(retrying.count)) " met an error, and will be tried again" }
            (errors(retrying))
            p { "Nothing is lost while attempts go on." (see(State::Waiting)) }
        },
        Problem::Failed(failed) => html! {
            h2 { (deliveries(failed.count)) " failed in the last day" }
            (errors(failed))
            p { "Fix the cause, then run " code { "atlasbot queue retry DELIVERY" } "." (see(State::Failed)) }
        },
    }
}

fn trouble(site: &Site, trouble: &Trouble) -> Markup {
    const NEXT_CALL: &str = "This clears with the next call that succeeds.";
    let (title, effect) = match trouble.dependency {
        Dependency::ModelKey => ("The model has no key", "Set it, and restart the worker."),
        Dependency::Model => ("The model refuses calls or cannot be reached", NEXT_CALL),
        Dependency::Answers => ("The model's latest tasks have all failed", NEXT_CALL),
        Dependency::DailyCap => {
            ("The daily cap is reached", "New runs are refused. Approvals still work.")
        }
        Dependency::Sandbox => (
            "There is no sandbox, so no test can run",
            "`atlasbot doctor` says what the worker's machine lacks.",
        ),
        Dependency::Disk => ("The disk budget is exceeded", "It is measured every ten minutes."),
    };
    html! {
        h2 { (title) }
        p.error { (markdown::text(&trouble.message)) }
        p {
            (markdown::text(effect))
            @if let Some(run) = &trouble.run {
                " It last happened " (parts::ago(trouble.last_seen, site.now)) ", in "
                a href=(site.run(run)) { "this run" } "."
            }
        }
    }
}

fn deliveries(count: usize) -> String {
    format!("{count} {}", if count == 1 { "delivery" } else { "deliveries" })
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    #[test]
    fn each_problem_takes_the_place_of_healthy_and_gives_its_cause_as_text() {
        let site = Site::at("/dashboard", "", "atlasbot", NOW);
        let healthy = || Vitals { has_worker: true, ..Vitals::default() };
        assert!(banner(&site, &healthy()).0.contains("Healthy"));

        let cause = || "<b>why".to_owned();
        let troubled = |dependency| {
            let trouble =
                Trouble { dependency, message: cause(), run: None, last_seen: NOW, times: 1 };
            Vitals { troubles: vec![trouble], ..healthy() }
        };
        let retrying = Errors { count: 2, example: cause() };
        for (vitals, heading) in [
            (troubled(Dependency::ModelKey), "The model has no key"),
            (troubled(Dependency::Sandbox), "There is no sandbox"),
            (troubled(Dependency::Disk), "The disk budget is exceeded"),
            (Vitals { retrying, ..healthy() }, "2 deliveries met an error"),
            (Vitals { unwritable: Some(cause()), ..healthy() }, "The database cannot be written"),
        ] {
            let html = banner(&site, &vitals).0;
            for text in ["Needs attention: 1 problem", heading, "&lt;b&gt;why"] {
                assert!(html.contains(text), "{text} is not in {html}");
            }
            assert!(!html.contains("Healthy"), "{html}");
        }
    }
}
