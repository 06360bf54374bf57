//! The App's log of webhook deliveries. GitHub never retries one unless it is asked to.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::{
    app::App,
    call::{Call, Effect},
    error::Result,
    ids::AttemptId,
    wire::or_default,
};

/// One attempt to deliver an event.
#[derive(Clone, Debug, Deserialize)]
pub struct Attempt {
    pub id: AttemptId,
    /// `X-GitHub-Delivery`, the same for every attempt.
    pub guid: String,
    delivered_at: Timestamp,
    /// What our server answered; 0 if it never did.
    #[serde(default, deserialize_with = "or_default")]
    pub status_code: u16,
}

impl App {
    /// The first attempt at each event since `since` that none delivered, oldest first.
    pub fn missed_deliveries(&self, since: Timestamp) -> Result<Vec<Attempt>> {
        let call = Call::get(
            "list webhook deliveries",
            self.session.api.route(["app", "hook", "deliveries"]),
        );
        let mut attempts = Vec::new();
        // The log runs from newest to oldest.
        self.session.pages(call, |page: Vec<Attempt>| {
            let all_recent = page.iter().all(|attempt| attempt.delivered_at >= since);
            attempts.extend(page.into_iter().filter(|attempt| attempt.delivered_at >= since));
            all_recent
        })?;
        let (delivered, failed): (Vec<_>, Vec<_>) =
            attempts.into_iter().partition(|attempt| (200..300).contains(&attempt.status_code));
        let mut settled: HashSet<String> =
            delivered.into_iter().map(|attempt| attempt.guid).collect();
        Ok(failed
            .into_iter()
            .rev()
            .filter(|attempt| settled.insert(attempt.guid.clone()))
            .collect())
    }

    /// Asks GitHub to send the event again, under the same GUID.
    pub fn redeliver(&self, id: AttemptId) -> Result<()> {
        let url =
            self.session.api.route(["app", "hook", "deliveries", &id.to_string(), "attempts"]);
        self.session
            .send(&Call::post("ask for a redelivery", url, json!({})).effect(Effect::Sets))
            .map(drop)
    }
}
