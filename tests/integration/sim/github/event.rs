//! Events, and their two ways to the binary: a webhook delivery and a workflow's job.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use aws_lc_rs::hmac;
use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::repo::Repo;
use super::world::{next_id, now};
use super::{INSTALLATION_ID, Shared, WEBHOOK_SECRET, shapes};

/// Something that happened. Nothing hears of it until the test passes it on, as often as it likes.
#[derive(Clone)]
pub struct Event {
    pub name: &'static str,
    pub payload: Value,
    /// `X-GitHub-Delivery`.
    pub guid: String,
    repo: Repo,
}

impl Repo {
    /// Any event, with `repository` and `sender` filled in.
    pub fn event(&self, name: &'static str, sender: &str, mut payload: Value) -> Event {
        payload["repository"] = self.with(|repo| repo.repository_json());
        payload["sender"] = shapes::user(sender);
        let guid = format!("72d3162e-cc78-11e3-81ab-{:012x}", next_id());
        Event { name, payload, guid, repo: self.clone() }
    }
}

impl Event {
    /// The id of the comment that the event is about.
    pub fn comment_id(&self) -> u64 {
        self.payload["comment"]["id"].as_u64().expect("an event about a comment")
    }

    /// The body of its webhook delivery, which also names the installation.
    pub fn body(&self) -> String {
        let mut payload = self.payload.clone();
        payload["installation"] = json!({"id": INSTALLATION_ID});
        payload.to_string()
    }

    /// `X-Hub-Signature-256` for any body.
    pub fn sign(body: &[u8]) -> String {
        let key = hmac::Key::new(hmac::HMAC_SHA256, WEBHOOK_SECRET.as_bytes());
        format!("sha256={}", hex::encode(hmac::sign(&key, body)))
    }

    /// Posts it to the App's webhook and logs the attempt. Gives the answer's status, or 0 if none came.
    pub fn deliver(&self) -> u16 {
        deliver(
            &self.repo.github.world,
            Parcel { name: self.name, guid: self.guid.clone(), body: self.body() },
        )
    }

    /// A workflow's job that this event started.
    pub fn job(&self, token: &str) -> Job {
        let dir = TempDir::new().unwrap();
        let file = |name: &str, content: &str| {
            std::fs::write(dir.path().join(name), content).unwrap();
            dir.path().join(name).display().to_string()
        };
        std::fs::create_dir(dir.path().join("temp")).unwrap();
        let world = self.repo.github.world.lock();
        let env = vec![
            ("GITHUB_ACTIONS", "true".to_owned()),
            (
                "GITHUB_ACTOR",
                self.payload["sender"]["login"].as_str().unwrap_or("ghost").to_owned(),
            ),
            ("GITHUB_API_URL", world.api_url()),
            ("GITHUB_EVENT_NAME", self.name.to_owned()),
            ("GITHUB_EVENT_PATH", file("event.json", &self.payload.to_string())),
            ("GITHUB_GRAPHQL_URL", format!("{}{}", world.origin, world.graphql_path())),
            ("GITHUB_OUTPUT", file("output", "")),
            ("GITHUB_REPOSITORY", self.repo.name.clone()),
            ("GITHUB_RUN_ATTEMPT", "1".to_owned()),
            ("GITHUB_RUN_ID", next_id().to_string()),
            ("GITHUB_SERVER_URL", world.origin.clone()),
            ("GITHUB_STEP_SUMMARY", file("summary", "")),
            ("GITHUB_TOKEN", token.to_owned()),
            ("RUNNER_TEMP", dir.path().join("temp").display().to_string()),
        ];
        Job { dir, env }
    }
}

/// A fresh runner. Its disk is gone when this is dropped.
pub struct Job {
    dir: TempDir,
    env: Vec<(&'static str, String)>,
}

impl Job {
    pub fn env(&self) -> Vec<(&'static str, String)> {
        self.env.clone()
    }

    pub fn event_path(&self) -> PathBuf {
        self.dir.path().join("event.json")
    }

    pub fn summary(&self) -> String {
        std::fs::read_to_string(self.dir.path().join("summary")).unwrap()
    }

    /// The step's outputs, read as the runner reads them.
    pub fn outputs(&self) -> BTreeMap<String, String> {
        let text = std::fs::read_to_string(self.dir.path().join("output")).unwrap();
        let mut outputs = BTreeMap::new();
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let (name, value) = match line.split_once("<<").filter(|(name, _)| !name.contains('='))
            {
                Some((name, end)) => (
                    name,
                    lines.by_ref().take_while(|line| *line != end).collect::<Vec<_>>().join("\n"),
                ),
                None => line
                    .split_once('=')
                    .map(|(name, value)| (name, value.to_owned()))
                    .expect("name=value"),
            };
            outputs.insert(name.to_owned(), value);
        }
        outputs
    }
}

/// An event as a webhook carries it.
#[derive(Clone)]
pub struct Parcel {
    name: &'static str,
    guid: String,
    body: String,
}

/// An entry in the App's log of deliveries.
pub struct Attempt {
    pub id: u64,
    pub parcel: Parcel,
    at: Timestamp,
    status: u16,
}

impl Attempt {
    pub fn to_json(&self) -> Value {
        json!({
            "id": self.id,
            "guid": self.parcel.guid,
            "event": self.parcel.name,
            "delivered_at": self.at,
            "status_code": self.status,
            "installation_id": INSTALLATION_ID,
        })
    }
}

pub(super) fn deliver(world: &Shared, parcel: Parcel) -> u16 {
    let webhook = world.lock().app.webhook.clone();
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    let agent = config.timeout_global(Some(Duration::from_secs(60))).build().new_agent();
    let answer = webhook.and_then(|url| {
        let request = (agent.post(url))
            .header("content-type", "application/json")
            .header("x-github-event", parcel.name)
            .header("x-github-delivery", &parcel.guid)
            .header("x-hub-signature-256", Event::sign(parcel.body.as_bytes()));
        request.send(&parcel.body).ok()
    });
    let status = answer.map_or(0, |answer| answer.status().as_u16());
    world.lock().app.attempts.push(Attempt { id: next_id(), parcel, at: now(), status });
    status
}
