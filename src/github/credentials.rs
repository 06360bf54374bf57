//! Where a call's token comes from, and how an installation's token is kept fresh.

use std::sync::{Arc, Mutex};

use jiff::{SignedDuration, Timestamp};
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;

use super::{
    call::{Call, Effect},
    error::{Error, ErrorKind, Result},
    ids::{InstallationId, RepoName},
    key::AppKey,
    pacing::lock,
    retry::Session,
};

/// A token is replaced this long before it expires, so that it outlasts a slow fetch or push.
const MARGIN: SignedDuration = SignedDuration::from_mins(10);
const USUAL_LIFETIME: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone)]
pub(super) enum Credentials {
    Anonymous,
    Token(SecretString),
    App(Arc<AppKey>),
    Installation(Arc<InstallationToken>),
}

impl Credentials {
    pub fn token(&self) -> Result<Option<SecretString>> {
        Ok(Some(match self {
            Self::Anonymous => return Ok(None),
            Self::Token(token) => token.clone(),
            Self::App(key) => key.sign().map_err(|cause| {
                Error::new(ErrorKind::Unauthorized, "sign in as the App", cause)
            })?,
            Self::Installation(installation) => installation.current()?,
        }))
    }

    /// Drops a token that GitHub refused, and says whether there is another to be had.
    pub fn renew(&self) -> bool {
        let Self::Installation(installation) = self else {
            return false;
        };
        *lock(&installation.minted) = None;
        true
    }
}

/// A token that reaches one repository of one installation.
pub(super) struct InstallationToken {
    app: Session,
    installation: InstallationId,
    repo: RepoName,
    minted: Mutex<Option<Minted>>,
}

#[derive(Deserialize)]
struct Minted {
    token: SecretString,
    #[serde(default = "usual_expiry")]
    expires_at: Timestamp,
}

fn usual_expiry() -> Timestamp {
    Timestamp::now() + USUAL_LIFETIME
}

impl InstallationToken {
    pub fn new(app: Session, installation: InstallationId, repo: RepoName) -> Self {
        Self { app, installation, repo, minted: Mutex::default() }
    }

    fn current(&self) -> Result<SecretString> {
        // Held while minting, so that runs that start together share one token.
        let mut minted = lock(&self.minted);
        minted.take_if(|minted| Timestamp::now().duration_until(minted.expires_at) < MARGIN);
        let fresh = match minted.take() {
            Some(fresh) => fresh,
            None => self.mint()?,
        };
        Ok(minted.insert(fresh).token.clone())
    }

    fn mint(&self) -> Result<Minted> {
        let url = self.app.api.route([
            "app",
            "installations",
            &self.installation.to_string(),
            "access_tokens",
        ]);
        let narrowed = json!({"repositories": [self.repo.name()]});
        // A spare token is no content, and merely expires.
        self.app
            .fetch(&Call::post("get an installation token", url, narrowed).effect(Effect::Reads))
    }
}
