//! People and bots, with one identity across REST and GraphQL.

use std::fmt;

use serde::Deserialize;

const BOT_SUFFIX: &str = "[bot]";

/// The author of a comment or the sender of an event.
///
/// REST calls an App `x[bot]` and GraphQL calls it `x`; both become the same value. A person named `x` is
/// somebody else.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Account")]
pub struct Actor {
    name: String,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Person,
    Bot,
}

#[derive(Deserialize)]
struct Account {
    login: String,
    #[serde(default, rename = "type", alias = "__typename")]
    kind: Option<String>,
}

impl From<Account> for Actor {
    fn from(account: Account) -> Self {
        match account.kind.as_deref() {
            Some("Bot") => Self::bot(&account.login),
            _ => Self::from_login(&account.login),
        }
    }
}

impl Actor {
    /// From a login as REST spells it.
    pub fn from_login(login: &str) -> Self {
        if login.ends_with(BOT_SUFFIX) {
            return Self::bot(login);
        }
        Self { name: login.to_owned(), kind: Kind::Person }
    }

    pub(super) fn bot(slug: &str) -> Self {
        let name = slug.strip_suffix(BOT_SUFFIX).unwrap_or(slug).to_owned();
        Self { name, kind: Kind::Bot }
    }

    /// The login, without `[bot]`.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_bot(&self) -> bool {
        self.kind == Kind::Bot
    }
}

impl PartialEq for Actor {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.name.eq_ignore_ascii_case(&other.name)
    }
}

impl Eq for Actor {}

/// The login as REST spells it.
impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = if self.is_bot() { BOT_SUFFIX } else { "" };
        write!(f, "{}{suffix}", self.name)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_app_is_one_identity_and_not_the_person_of_the_same_name() {
        let read = |value| serde_json::from_value::<Actor>(value).unwrap();
        let rest = read(json!({"login": "atlas[bot]", "type": "Bot"}));
        assert_eq!(rest, read(json!({"login": "Atlas", "__typename": "Bot"})));
        assert_eq!(rest, read(json!({"login": "atlas[bot]"})));
        assert_ne!(rest, read(json!({"login": "atlas", "type": "User"})));
        assert_eq!(rest.to_string(), "atlas[bot]");
    }
}
