//! Branch rules that ask for signatures, and the commits that GitHub makes and signs for us.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    call::{Call, Effect},
    client::Client,
    error::{Grant, Result},
    graphql,
    wire::or_default,
};
use crate::domain::id::Sha;

/// Classic branch protection is hidden from REST without the administration permission.
const PROTECTION: &str = "query($owner: String!, $name: String!, $ref: String!) {
    repository(owner: $owner, name: $name) {
        ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures } }
    }
}";

#[derive(Deserialize)]
pub struct CreatedCommit {
    pub sha: Sha,
    #[serde(default, deserialize_with = "or_default")]
    pub verification: Verification,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Verification {
    pub verified: bool,
    /// GitHub's word for the state of the signature, such as `unsigned`.
    pub reason: Option<String>,
}

impl Client {
    /// Whether a ruleset or classic protection asks for signed commits on `branch`.
    pub fn requires_signatures(&self, branch: &str) -> Result<bool> {
        const ACTION: &str = "read a branch's rules";
        let rules = Call::get(ACTION, self.route_to(["rules", "branches", branch]));
        let rules: Vec<Value> = or_no_rule(self.session.list(rules))?;
        if rules.iter().any(|rule| rule["type"] == "required_signatures") {
            return Ok(true);
        }
        let (owner, name) = (self.repo().owner(), self.repo().name());
        let variables =
            json!({"owner": owner, "name": name, "ref": format!("refs/heads/{branch}")});
        let query = graphql::query(&self.session, ACTION, PROTECTION, variables);
        let data: Value = or_no_rule(graphql::fetch(&self.session, &query))?;
        Ok(data["repository"]["ref"]["refUpdateRule"]["requiresSignatures"] == true)
    }

    /// Makes a commit from a tree that GitHub has. GitHub signs it only if it is given no author,
    /// committer or signature, and only for an App or a workflow.
    pub fn create_commit(
        &self,
        tree: &Sha,
        parents: &[Sha],
        message: &str,
    ) -> Result<CreatedCommit> {
        let body = json!({"tree": tree, "parents": parents, "message": message});
        let call = Call::post("make a signed commit", self.route("git/commits"), body);
        // No ref leads to a spare copy, so repeating this is harmless.
        self.session.fetch(&call.effect(Effect::Sets).needs(Grant::ContentsWrite))
    }

    /// Points the existing ref `refs/atlasbot/<name>` at `commit`. It cannot move a branch.
    pub fn move_own_ref(&self, name: &str, commit: &Sha) -> Result<()> {
        let url = self.route(&format!("git/refs/atlasbot/{name}"));
        let call = Call::patch("move a ref", url, json!({"sha": commit, "force": true}));
        self.session.send(&call.needs(Grant::ContentsWrite)).map(drop)
    }
}

/// An older server, or a private repository on the free plan, refuses to list rules at all.
fn or_no_rule<T: Default>(rules: Result<T>) -> Result<T> {
    rules.or_else(|error| if error.is_transient() { Err(error) } else { Ok(T::default()) })
}
