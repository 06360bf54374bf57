//! A client for one repository, and who it speaks as.

use std::sync::{Arc, OnceLock};

use anyhow::ensure;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{
    actor::Actor,
    api::Api,
    call::Call,
    credentials::Credentials,
    error::{Error, ErrorKind, Result},
    graphql,
    ids::RepoName,
    registration::Registration,
    retry::Session,
};

/// The App that a workflow's own token belongs to.
pub(super) const ACTIONS_SLUG: &str = "github-actions";

/// Calls block, so keep them off the runtime's own threads. Clones share a token and its limits.
#[derive(Clone)]
pub struct Client {
    pub(super) session: Session,
    repo: RepoName,
    app: Option<Registration>,
    me: Arc<OnceLock<Actor>>,
}

impl Client {
    /// For a workflow's token, an installation's or a person's.
    pub fn with_token(api: Api, token: &SecretString, repo: RepoName) -> anyhow::Result<Self> {
        let token = token.expose_secret().trim();
        ensure!(
            !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()),
            "the GitHub token is empty or holds spaces; pass the workflow's token as `github-token`"
        );
        Ok(Self::new(Session::new(api, Credentials::Token(token.into())), repo, None))
    }

    pub(super) fn new(session: Session, repo: RepoName, app: Option<Registration>) -> Self {
        Self { session, repo, app, me: Arc::default() }
    }

    /// Stops waiting for a rate limit when `cancel` fires. Calls still go out afterwards.
    pub fn cancelled_by(mut self, cancel: CancellationToken) -> Self {
        self.session.cancel = cancel;
        self
    }

    pub fn repo(&self) -> &RepoName {
        &self.repo
    }

    /// A token with minutes left to live, for git (as the user `x-access-token`). Ask again for each fetch or push.
    pub fn token(&self) -> Result<SecretString> {
        let token = self.session.credentials.token()?;
        token.ok_or_else(|| Error::new(ErrorKind::Unauthorized, "sign in", "there is no token"))
    }

    /// The App's slug, when we act as one and GitHub tells it.
    pub fn app_slug(&self) -> Result<Option<&str>> {
        match self.app.as_ref().map(Registration::slug).transpose() {
            // A proxy may pass on only the routes of repositories and tokens.
            Err(error) if matches!(error.kind, ErrorKind::Forbidden | ErrorKind::NotFound) => {
                Ok(None)
            }
            slug => slug,
        }
    }

    /// The author that our comments carry. The first use costs a call.
    pub fn me(&self) -> Result<&Actor> {
        if let Some(me) = self.me.get() {
            return Ok(me);
        }
        let me = match self.app_slug()? {
            Some(slug) => Actor::bot(slug),
            None => self.token_holder()?,
        };
        Ok(self.me.get_or_init(|| me))
    }

    /// Whether we are `author`. A deleted account is `None`, and is not us.
    pub fn is_me(&self, author: Option<&Actor>) -> Result<bool> {
        let Some(author) = author else {
            return Ok(false);
        };
        let me = self.me()?;
        // GraphQL's `viewer` is typed as a user even for an App, and may lack the `[bot]`.
        Ok(author == me || *author == Actor::bot(me.name()))
    }

    /// Whether this is known to be a workflow's own token. GitHub holds back the CI of what such
    /// a token pushes or opens.
    pub fn has_workflow_token(&self) -> bool {
        self.app.is_none() && self.me().is_ok_and(|me| *me == Actor::bot(ACTIONS_SLUG))
    }

    /// Something that we just wrote shows who we are, which saves asking.
    pub(super) fn wrote_as(&self, author: Option<&Actor>) {
        if let Some(author) = author {
            self.me.get_or_init(|| author.clone());
        }
    }

    /// GraphQL names the holder of any token, where `/user` refuses an installation's.
    fn token_holder(&self) -> Result<Actor> {
        #[derive(Deserialize)]
        struct Data {
            viewer: Actor,
        }
        const ACTION: &str = "find out whose token this is";

        let viewer = graphql::query(&self.session, ACTION, "query { viewer { login } }", json!({}));
        match graphql::fetch::<Data>(&self.session, &viewer) {
            Ok(data) => return Ok(data.viewer),
            Err(error) if error.is_transient() || error.kind == ErrorKind::Unauthorized => {
                return Err(error);
            }
            // Some proxies pass on REST alone.
            Err(_) => {}
        }
        match self.session.fetch(&Call::get(ACTION, self.session.api.route(["user"]))) {
            // It is an installation's token, so the best guess is the usual name of its App.
            Err(error) if matches!(error.kind, ErrorKind::Forbidden | ErrorKind::NotFound) => {
                Ok(Actor::bot(if self.app.is_some() { "atlasbot" } else { ACTIONS_SLUG }))
            }
            person => person,
        }
    }

    /// The address of `path` under this repository. Only fixed words and numbers belong in `path`.
    pub(super) fn route(&self, path: &str) -> Url {
        self.route_to(path.split_terminator('/'))
    }

    pub(super) fn route_to<'a>(&'a self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        self.session
            .api
            .route(["repos", self.repo.owner(), self.repo.name()].into_iter().chain(segments))
    }
}
