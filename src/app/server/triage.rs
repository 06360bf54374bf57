//! Decides, without the network, whether an event asks for work and how that is scheduled.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use crate::{
    bot,
    domain::delivery::{Delivery, Subject, Work},
    github::{App, Event, EventKind},
};

const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(30);
/// Each guess parses the comment again.
const MOST_GUESSES: usize = 8;

pub struct Triage {
    bot: bot::Settings,
    slug: Arc<OnceLock<String>>,
}

impl Triage {
    /// Looks the App's slug up in the background, so that the server starts while GitHub is down.
    pub fn start(bot: bot::Settings, app: Option<App>) -> Self {
        let slug = Arc::<OnceLock<String>>::default();
        if let Some(app) = app {
            let slug = slug.clone();
            tokio::task::spawn_blocking(move || {
                loop {
                    match app.slug() {
                        Ok(found) => break slug.set(found.to_owned()),
                        Err(error) => tracing::warn!("{error}"),
                    }
                    std::thread::sleep(PAUSE_AFTER_FAULT);
                }
            });
        }
        Self { bot, slug }
    }

    /// What to store for an event, if anything. `name` and `body` are what it was parsed from.
    pub fn delivery(&self, event: &Event, id: &str, name: &str, body: String) -> Option<Delivery> {
        let work = self.work(event)?;
        let repository = event.repo.key();
        let head = match &event.kind {
            EventKind::PullRequest { head, .. } => head.as_ref(),
            EventKind::Rerun { head, .. } => Some(head),
            _ => None,
        };
        Some(Delivery {
            id: id.to_owned(),
            event: name.to_owned(),
            body,
            work,
            head: head.map(ToString::to_string),
            comment: comment(event).map(|(id, _)| format!("{repository}/{name}/{id}")),
            // A re-run of a fork's check suite names no pull request; those share one order.
            subject: Subject { repository, number: event.number().map_or(0, |number| number.0) },
        })
    }

    /// Until the slug is known, any name that a comment addresses may be ours. Keeping too much is
    /// harmless, since the worker looks again.
    fn work(&self, event: &Event) -> Option<Work> {
        let classify = |slug| bot::classify(event, &self.bot.names(slug));
        match self.slug.get() {
            Some(slug) => classify(Some(slug.as_str())),
            None => classify(None).or_else(|| {
                let (_, text) = comment(event)?;
                addressees(text).take(MOST_GUESSES).find_map(|name| classify(Some(name)))
            }),
        }
    }
}

/// The id and the text of what somebody wrote.
fn comment(event: &Event) -> Option<(u64, &str)> {
    match &event.kind {
        EventKind::Comment { comment, .. } => Some((comment.id.0, &comment.body)),
        EventKind::ReviewComment { comment, .. } => Some((comment.id.0, &comment.body)),
        EventKind::Review { review, .. } => Some((review.id.0, &review.body)),
        EventKind::PullRequest { .. }
        | EventKind::Rerun { .. }
        | EventKind::MergeGroup(_)
        | EventKind::CiEnded(_) => None,
    }
}

fn addressees(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let rest = line.trim_start().strip_prefix(['@', '/'])?;
        rest.split(|c: char| !(c.is_ascii_alphanumeric() || "-_".contains(c))).next()
    })
}
