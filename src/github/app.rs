//! The GitHub App: who it is, and clients for the repositories where it is installed.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use serde_json::json;
use tokio::runtime::Handle;

use super::{
    api::Api,
    call::{Call, Effect},
    client::Client,
    credentials::{Credentials, InstallationToken, Minted},
    error::Result,
    ids::{InstallationId, RepoName},
    key::AppKey,
    pacing::{RateLimitPause, lock},
    registration::{AppProfile, InstallationProfile, Registration},
    retry::Session,
    settings::Settings,
    wire::WithId,
};

/// Clones share tokens and rate limits.
#[derive(Clone)]
pub struct App {
    pub(super) session: Session,
    registration: Registration,
    installations: Arc<Mutex<HashMap<InstallationId, Installation>>>,
}

#[derive(Default)]
struct Installation {
    rate_limit: Arc<RateLimitPause>,
    tokens: HashMap<RepoName, Arc<InstallationToken>>,
}

impl App {
    /// Reads and checks the private key. Makes no call.
    pub fn new(settings: &Settings, runtime: Handle) -> anyhow::Result<Self> {
        let api = Api::new(settings, runtime)?;
        let key = Arc::new(AppKey::load(settings)?);
        let session = Session::new(api, Credentials::App(key));
        let registration = Registration::new(session.clone());
        Ok(Self { session, registration, installations: Arc::default() })
    }

    /// A client whose token reaches this repository alone. The token is minted on first use and renewed as needed.
    pub fn installation(&self, id: InstallationId, repo: RepoName) -> Client {
        let mut installations = lock(&self.installations);
        let installation = installations.entry(id).or_default();
        let token = installation.tokens.entry(repo.clone()).or_insert_with(|| {
            let (app, repo) = (self.session.clone(), repo.clone());
            Arc::new(InstallationToken::new(move || mint(&app, id, &repo)))
        });
        let mut session =
            Session::new(self.session.api.clone(), Credentials::Installation(token.clone()));
        session.rate_limit = installation.rate_limit.clone();
        Client::new(session, repo, Some(self.registration.clone()))
    }

    /// The installation that covers a repository, for work that no event started.
    pub fn installation_of(&self, repo: &RepoName) -> Result<InstallationId> {
        let url = self.session.api.route(["repos", repo.owner(), repo.name(), "installation"]);
        let found: WithId<InstallationId> =
            self.session.fetch(&Call::get("find the App's installation", url))?;
        Ok(found.id)
    }

    pub fn profile(&self) -> Result<AppProfile> {
        self.registration.profile()
    }

    pub fn installations(&self) -> Result<Vec<InstallationProfile>> {
        let url = self.session.api.route(["app", "installations"]);
        self.session.list(Call::get("list the App's installations", url))
    }

    /// The name that people mention.
    pub fn slug(&self) -> Result<&str> {
        self.registration.slug()
    }
}

/// Asks GitHub for a token that reaches `repo` alone.
fn mint(app: &Session, installation: InstallationId, repo: &RepoName) -> Result<Minted> {
    let url = app.api.route(["app", "installations", &installation.to_string(), "access_tokens"]);
    let narrowed = json!({"repositories": [repo.name()]});
    // The call is safe to repeat, because a spare token merely expires.
    app.fetch(&Call::post("get an installation token", url, narrowed).effect(Effect::Reads))
}
