//! The GitHub App: who it is, and clients for the repositories where it is installed.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, OnceLock},
};

use serde::Deserialize;
use tokio::runtime::Handle;

use super::{
    api::Api,
    call::Call,
    client::Client,
    credentials::{Credentials, InstallationToken},
    error::Result,
    ids::{InstallationId, RepoName},
    key::AppKey,
    pacing::{Embargo, lock},
    retry::Session,
    settings::Settings,
    wire::WithId,
};

/// Clones share tokens and rate limits.
#[derive(Clone)]
pub struct App {
    pub(super) session: Session,
    slug: Arc<OnceLock<String>>,
    installations: Arc<Mutex<HashMap<InstallationId, Installation>>>,
}

#[derive(Default)]
struct Installation {
    embargo: Arc<Embargo>,
    tokens: HashMap<RepoName, Arc<InstallationToken>>,
}

/// The App as it is registered.
#[derive(Clone, Debug, Deserialize)]
pub struct AppProfile {
    pub slug: String,
    /// Such as `pull_requests` to `write`.
    #[serde(default)]
    pub permissions: BTreeMap<String, String>,
    /// The webhook events that it subscribes to.
    #[serde(default)]
    pub events: Vec<String>,
}

impl App {
    /// Reads and checks the private key. Makes no call.
    pub fn new(settings: &Settings, runtime: Handle) -> anyhow::Result<Self> {
        let api = Api::new(settings, runtime)?;
        let key = Arc::new(AppKey::load(settings)?);
        Ok(Self {
            session: Session::new(api, Credentials::App(key)),
            slug: Arc::default(),
            installations: Arc::default(),
        })
    }

    /// A client whose token reaches this repository alone. The token is minted on first use and renewed as needed.
    pub fn installation(&self, id: InstallationId, repo: RepoName) -> Client {
        let mut installations = lock(&self.installations);
        let installation = installations.entry(id).or_default();
        let token = installation.tokens.entry(repo.clone()).or_insert_with(|| {
            Arc::new(InstallationToken::new(self.session.clone(), id, repo.clone()))
        });
        let mut session =
            Session::new(self.session.api.clone(), Credentials::Installation(token.clone()));
        session.embargo = installation.embargo.clone();
        Client::new(session, repo, Some(self.clone()))
    }

    /// The installation that covers a repository, for work that no event started.
    pub fn installation_of(&self, repo: &RepoName) -> Result<InstallationId> {
        let url = self.session.api.route(["repos", repo.owner(), repo.name(), "installation"]);
        let found: WithId<InstallationId> =
            self.session.fetch(&Call::get("find the App's installation", url))?;
        Ok(found.id)
    }

    pub fn profile(&self) -> Result<AppProfile> {
        self.session
            .fetch(&Call::get("read the App's registration", self.session.api.route(["app"])))
    }

    /// The name that people mention. Asked for once.
    pub fn slug(&self) -> Result<&str> {
        if let Some(slug) = self.slug.get() {
            return Ok(slug);
        }
        let profile = self.profile()?;
        Ok(self.slug.get_or_init(|| profile.slug))
    }
}
