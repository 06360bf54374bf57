//! The GitHub App's permissions and events, and the page that asks GitHub to register it.

use maud::{DOCTYPE, html};
use serde_json::{Value, json};
use url::Url;

/// What the App asks for, for one part of its work.
pub struct Needs {
    /// Each permission, its level and what it is for.
    pub permissions: &'static [(&'static str, &'static str, &'static str)],
    pub events: &'static [&'static str],
}

/// `check_run` and `check_suite` come with the `checks` permission.
pub const ESSENTIAL: Needs = Needs {
    permissions: &[
        ("checks", "write", "the verdict"),
        ("contents", "write", "proposals, and the push after approval"),
        ("issues", "write", "commands in comments"),
        ("metadata", "read", "who may give commands"),
        ("pull_requests", "write", "reviews and comments"),
    ],
    events: &[
        "issue_comment",
        "pull_request",
        "pull_request_review",
        "pull_request_review_comment",
    ],
};

/// An installation gets a new permission only once its owner accepts it, so all else must work
/// without these.
pub const OPTIONAL: Needs = Needs {
    permissions: &[
        ("actions", "read", "the logs that `fix ci` reads"),
        ("merge_queues", "read", "the check in a merge queue"),
        ("statuses", "read", "CI that reports a commit status"),
    ],
    events: &["merge_group", "status", "workflow_run"],
};

pub struct Manifest<'a> {
    pub name: &'a str,
    pub webhook: &'a Url,
    /// Where the browser goes once the App exists.
    pub redirect: &'a str,
    pub public: bool,
}

impl Manifest<'_> {
    /// The page with the manifest in a form, since GitHub accepts one only when a browser posts it.
    pub fn page(&self, registration: &Url) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head { meta charset="utf-8"; title { "Create the GitHub App" } }
                body {
                    h1 { "Create the GitHub App" }
                    p { "It will send events to " code { (self.webhook) } " and ask for:" }
                    ul { @for (name, level, purpose) in permissions() { li { code { (name) ": " (level) } " for " (purpose) } } }
                    form method="post" action=(registration) {
                        input type="hidden" name="manifest" value=(self.to_json());
                        button { "Continue on GitHub" }
                    }
                }
            }
        };
        page.into_string()
    }

    fn to_json(&self) -> Value {
        let permissions: Value = permissions().map(|(name, level, _)| (name, level)).collect();
        let events = [ESSENTIAL.events, OPTIONAL.events].concat();
        json!({
            "name": self.name,
            "description": env!("CARGO_PKG_DESCRIPTION"),
            "url": self.webhook.origin().ascii_serialization(),
            "hook_attributes": { "url": self.webhook, "active": true },
            "redirect_url": self.redirect,
            "public": self.public,
            "default_permissions": permissions,
            "default_events": events,
        })
    }
}

fn permissions() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    ESSENTIAL.permissions.iter().chain(OPTIONAL.permissions).copied()
}
