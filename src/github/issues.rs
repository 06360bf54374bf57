//! Issues, and pull requests seen as issues.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::{
    actor::Actor,
    call::Call,
    client::Client,
    error::{Grant, Result},
    ids::Number,
    pulls::State,
    wire::{or_default, or_none},
};

#[derive(Clone, Debug, Deserialize)]
pub struct Issue {
    pub number: Number,
    #[serde(default, deserialize_with = "or_default")]
    pub title: String,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    #[serde(default)]
    pub state: State,
    #[serde(rename = "user", default, deserialize_with = "or_none")]
    pub author: Option<Actor>,
    /// Only links, and no head commit.
    pull_request: Option<IgnoredAny>,
}

impl Issue {
    pub fn is_pull_request(&self) -> bool {
        self.pull_request.is_some()
    }
}

impl Client {
    pub fn issue(&self, number: Number) -> Result<Issue> {
        let call = Call::get("read the issue", self.route(&format!("issues/{number}")));
        self.session.fetch(&call.needs(Grant::IssuesRead))
    }

    /// Pull requests are left out.
    pub fn open_issues(&self) -> Result<Vec<Issue>> {
        let call = Call::get("list issues", self.route("issues")).query("state", "open");
        let issues: Vec<Issue> = self.session.list(call.needs(Grant::IssuesRead))?;
        Ok(issues.into_iter().filter(|issue| !issue.is_pull_request()).collect())
    }

    /// May fail as `MaybeLanded`: see [`super::exactly_once`].
    pub fn create_issue(&self, title: &str, body: &str) -> Result<Issue> {
        let issue = json!({"title": title, "body": body});
        let call = Call::post("open an issue", self.route("issues"), issue);
        self.session.fetch(&call.needs(Grant::IssuesWrite))
    }

    /// Replaces the description.
    pub fn edit_issue(&self, number: Number, body: &str, reopen: bool) -> Result<()> {
        let edit =
            if reopen { json!({"body": body, "state": "open"}) } else { json!({"body": body}) };
        let call = Call::patch("edit the issue", self.route(&format!("issues/{number}")), edit);
        self.session.send(&call.needs(Grant::IssuesWrite)).map(drop)
    }
}
