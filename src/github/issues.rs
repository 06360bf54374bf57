//! Issues, and pull requests seen as issues.

use serde::{Deserialize, de::IgnoredAny};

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
}
