//! Tokens, their permissions, and the App's key.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::prelude::*;
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::Value;

use super::APP_ID;
use super::event::Attempt;
use super::http::{Reply, Request};
use super::world::{World, now};

pub const WRITE_ALL: &[(&str, &str)] = &[
    ("actions", "read"),
    ("checks", "write"),
    ("contents", "write"),
    ("issues", "write"),
    ("pull_requests", "write"),
    ("statuses", "write"),
];

/// `read` or `write` by permission name.
#[derive(Clone, Debug)]
pub struct Grants(pub BTreeMap<String, String>);

impl From<&[(&str, &str)]> for Grants {
    fn from(grants: &[(&str, &str)]) -> Self {
        let all = grants.iter().chain(&[("metadata", "read")]);
        Self(all.map(|(name, level)| (name.replace('-', "_"), (*level).to_owned())).collect())
    }
}

#[derive(Clone, Debug)]
pub struct Token {
    pub login: String,
    /// `None` reaches every repository.
    pub repos: Option<Vec<String>>,
    pub grants: Grants,
    pub expires_at: Timestamp,
}

impl Token {
    pub fn reaches(&self, repo: &str) -> bool {
        self.repos.as_ref().is_none_or(|repos| repos.iter().any(|name| name == repo))
    }

    pub fn is_installation(&self) -> bool {
        self.login.ends_with("[bot]")
    }

    pub fn may_read(&self, permission: &str) -> Result<(), Reply> {
        self.grants.0.get(permission).map(drop).ok_or_else(Reply::forbidden)
    }

    pub fn may_write(&self, permission: &str) -> Result<(), Reply> {
        self.grants
            .0
            .get(permission)
            .filter(|level| *level == "write")
            .map(drop)
            .ok_or_else(Reply::forbidden)
    }

    pub fn revoke(&mut self) {
        self.expires_at = Timestamp::UNIX_EPOCH;
    }
}

pub struct App {
    /// What it is registered with.
    pub grants: Grants,
    /// Permissions that it has added, and that the installation has yet to accept.
    pub unaccepted: Vec<String>,
    pub token_lifetime: SignedDuration,
    pub webhook: Option<String>,
    pub attempts: Vec<Attempt>,
    pub manifest_converted: bool,
}

impl Default for App {
    fn default() -> Self {
        Self {
            grants: [WRITE_ALL, &[("merge_queues", "read")]].concat().as_slice().into(),
            unaccepted: Vec::new(),
            token_lifetime: SignedDuration::from_hours(1),
            webhook: None,
            attempts: Vec::new(),
            manifest_converted: false,
        }
    }
}

impl App {
    /// What the installation's tokens may do.
    pub fn accepted(&self) -> Grants {
        let mut grants = self.grants.clone();
        grants.0.retain(|name, _| !self.unaccepted.contains(name));
        grants
    }
}

impl World {
    /// Installation tokens have the long, dotted shape that GitHub now issues.
    pub fn issue_token(&mut self, token: Token) -> String {
        let random = |length| {
            std::iter::repeat_with(fastrand::alphanumeric).take(length).collect::<String>()
        };
        let secret = if token.is_installation() {
            format!("ghs_{APP_ID}_{}.{}.{}", random(36), random(380), random(86))
        } else {
            format!("ghp_{}", random(36))
        };
        self.tokens.insert(secret.clone(), token);
        secret
    }

    pub fn authenticate(&self, request: &Request) -> Result<Token, Reply> {
        let token = credential(request).and_then(|secret| self.tokens.get(&secret));
        let live = token.filter(|token| token.expires_at > now());
        live.cloned().ok_or_else(|| Reply::error(401, "Bad credentials"))
    }
}

fn credential(request: &Request) -> Option<String> {
    match request.header("authorization")?.split_once(' ')? {
        ("Bearer" | "token", secret) => Some(secret.to_owned()),
        ("Basic", encoded) => {
            let pair = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
            pair.strip_prefix("x-access-token:").map(str::to_owned)
        }
        _ => None,
    }
}

/// Made once for each process, and only by tests that act as the App.
static APP_KEY: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).unwrap());

pub fn app_key_pkcs8() -> String {
    pem("PRIVATE KEY", APP_KEY.as_der().unwrap().as_ref())
}

pub fn app_key_pkcs1() -> String {
    /// What PKCS#8 puts before the PKCS#1 form of a key of this size.
    const WRAPPER_BYTES: usize = 26;
    pem("RSA PRIVATE KEY", &APP_KEY.as_der().unwrap().as_ref()[WRAPPER_BYTES..])
}

fn pem(label: &str, der: &[u8]) -> String {
    let lines: String = der.chunks(48).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}

pub fn authenticate_app(request: &Request) -> Result<(), Reply> {
    let refuse = |why: &str| Reply::error(401, why);
    let jwt = credential(request).ok_or_else(|| refuse("Requires authentication"))?;
    let key = DecodingKey::from_rsa_der(APP_KEY.public_key().as_ref());
    let mut validation = Validation::new(Algorithm::RS256);
    validation.leeway = 0;
    let decoded = jsonwebtoken::decode::<Value>(&jwt, &key, &validation);
    let claims = decoded.map_err(|_| refuse("A JSON web token could not be decoded"))?.claims;
    let now = now().as_second();
    if claims["iss"].to_string().trim_matches('"') != APP_ID.to_string() {
        return Err(refuse("'Issuer' claim ('iss') must be an App's id"));
    }
    if claims["iat"].as_i64().is_none_or(|issued| issued > now) {
        return Err(refuse(
            "'Issued at' claim ('iat') must be an Integer representing a time in the past",
        ));
    }
    if claims["exp"].as_i64().is_none_or(|expires| expires > now + 600) {
        return Err(refuse("'Expiration time' claim ('exp') is too far in the future"));
    }
    Ok(())
}
