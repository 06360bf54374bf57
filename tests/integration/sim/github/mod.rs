//! A strict, stateful GitHub on loopback, with real git over HTTP. It refuses what GitHub refuses.
//!
//! A test plays the people, and hands each [`Event`] to the binary as a runner or as a webhook would:
//!
//! ```ignore
//! let github = GitHub::start();
//! let repo = github.repo("acme/shop", &[("paging.py", "...")]);
//! let pr = repo.pull("writer", "fix-paging", &[("paging.py", "...")]);
//!
//! let job = pr.comment("writer", "/atlasbot review").job(&repo.workflow_token());
//! atlasbot().arg("action").envs(job.env());
//!
//! atlasbot().arg("serve").envs(github.app_env());
//! github.set_webhook("http://127.0.0.1:8080/webhook");
//! assert_eq!(pr.opened().deliver(), 202);
//! ```
//!
//! `admin`, `maintainer` and `writer` can write; everyone else can read. A login that ends in `[bot]` is a bot.

mod auth;
mod ci;
mod event;
mod faults;
mod git;
mod git_http;
mod http;
mod issue;
mod merge_queue;
mod pull;
mod repo;
mod restore;
mod reviewers;
mod routes;
mod shapes;
mod signing;
mod strictness;
mod traffic;
mod world;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::SignedDuration;

pub use ci::{CiJob, WORKFLOW};
pub use event::{Event, Job};
pub use faults::Failure;
pub use git::Work;
pub use issue::Issue;
pub use pull::Pull;
pub use repo::Repo;
pub use restore::Post;
pub use routes::LOG_SIGNATURE;
pub use signing::SigningFlaw;
pub use traffic::Traffic;
use world::World;
pub use world::{Call, Comment, Log};

pub const APP_ID: u64 = 4242;
pub const APP_SLUG: &str = "atlas-test";
pub const INSTALLATION_ID: u64 = 77;
pub const WEBHOOK_SECRET: &str = "the simulated webhook secret";
/// The one code that the manifest flow accepts, once.
pub const MANIFEST_CODE: &str = "a180b1a3d263c81bc6441d7b990bae27d4c10679";

/// Paths and their contents.
pub type Files<'a> = &'a [(&'a str, &'a str)];

/// Serves until the last clone, and the last handle made from it, is dropped.
#[derive(Clone)]
pub struct GitHub {
    world: Shared,
    _server: Arc<http::Server>,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<World>>);

impl Shared {
    /// A failed assertion in one thread must not hide behind poisoned locks in the others.
    fn lock(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl GitHub {
    /// With the API at the root, as on github.com.
    pub fn start() -> Self {
        Self::with_api_under("")
    }

    /// With the API under `/api/v3` and GraphQL at `/api/graphql`, as on Enterprise Server.
    pub fn enterprise() -> Self {
        Self::with_api_under("/api/v3")
    }

    fn with_api_under(prefix: &'static str) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let world = Shared(Arc::new(Mutex::new(World::new(origin, prefix))));
        Self { _server: Arc::new(http::Server::start(listener, world.clone())), world }
    }

    /// Makes it call itself by another address, which leads to it. Call this before making a repository.
    pub fn set_web_url(&self, url: &str) {
        url.clone_into(&mut self.world.lock().origin);
    }

    pub fn api_url(&self) -> String {
        self.world.lock().api_url()
    }

    pub fn web_url(&self) -> String {
        self.world.lock().origin.clone()
    }

    /// The settings that make the binary act as the App. Its key is in PKCS#1, as GitHub issues them.
    pub fn app_env(&self) -> Vec<(&'static str, String)> {
        let key_file = self.world.lock().dir.path().join("app.pem");
        if !key_file.exists() {
            std::fs::write(&key_file, auth::app_key_pkcs1()).unwrap();
        }
        vec![
            ("ATLASBOT_GITHUB__API_URL", self.api_url()),
            ("ATLASBOT_GITHUB__APP_ID", APP_ID.to_string()),
            ("ATLASBOT_GITHUB__PRIVATE_KEY_FILE", key_file.display().to_string()),
            ("ATLASBOT_GITHUB__WEBHOOK_SECRET", WEBHOOK_SECRET.to_owned()),
        ]
    }

    pub fn user_id(&self, login: &str) -> u64 {
        shapes::user(login)["id"].as_u64().unwrap()
    }

    pub fn app_key_pkcs8(&self) -> String {
        auth::app_key_pkcs8()
    }

    /// Replaces the App's permissions, such as `("pull_requests", "write")`, for tokens minted from now on.
    pub fn set_app_permissions(&self, permissions: &[(&str, &str)]) {
        self.world.lock().app.grants = auth::Grants::from(permissions);
    }

    /// Has the installation lack a permission that the App asks for, until its owner accepts it.
    pub fn leave_unaccepted(&self, permission: &str) {
        self.world.lock().app.unaccepted.push(permission.to_owned());
    }

    /// How long the App's new tokens live.
    pub fn set_token_lifetime(&self, lifetime: SignedDuration) {
        self.world.lock().app.token_lifetime = lifetime;
    }

    /// Makes every token issued so far answer 401.
    pub fn revoke_tokens(&self) {
        self.world.lock().tokens.values_mut().for_each(auth::Token::revoke);
    }

    /// Every token ever issued, to check that none leaked.
    pub fn tokens(&self) -> Vec<String> {
        self.world.lock().tokens.keys().cloned().collect()
    }

    /// Where deliveries and redeliveries go. Until this is set they fail, and are logged as failed.
    pub fn set_webhook(&self, url: &str) {
        self.world.lock().app.webhook = Some(url.to_owned());
    }

    /// Publishes files that anyone can download.
    pub fn release(&self, repo: &str, tag: &str, files: Files) {
        let downloads = &mut self.world.lock().downloads;
        for (name, content) in files {
            downloads
                .insert(format!("/{repo}/releases/download/{tag}/{name}"), (*content).to_owned());
        }
    }

    /// Caps every page, so that a few items make a long list.
    pub fn set_page_size(&self, size: usize) {
        self.world.lock().page_size = size;
    }

    /// Fails the next call that matches, such as `"POST /pulls/*/reviews"`: a method and the end of a path.
    pub fn fail(&self, call: &str, failure: Failure) {
        self.fail_times(call, failure, 1);
    }

    pub fn fail_always(&self, call: &str, failure: Failure) {
        self.fail_times(call, failure, usize::MAX);
    }

    pub fn fail_times(&self, call: &str, failure: Failure, times: usize) {
        self.world.lock().faults.add(call, failure, times);
    }

    /// Redirects reads of the paths that start with `from`, with `to` in its place, as after a rename.
    pub fn redirect(&self, from: &str, to: &str) {
        self.world.lock().redirects.push((from.to_owned(), to.to_owned()));
    }

    /// Answers 502 to one API call in `one_in`, half of them after doing what was asked.
    pub fn fail_at_random(&self, one_in: u32, seed: u64) {
        self.world.lock().faults.at_random(one_in, seed);
    }

    /// Ends all injected failures.
    pub fn heal(&self) {
        self.world.lock().faults = faults::Faults::default();
    }

    /// The API calls so far, in order. Git's requests are not among them.
    pub fn calls(&self) -> Vec<Call> {
        self.world.lock().calls.clone()
    }

    /// The calls so far that match, in the syntax of [`GitHub::fail`].
    pub fn calls_to(&self, call: &str) -> Vec<Call> {
        let matches = |made: &Call| faults::matches(call, &made.method, &made.path);
        self.calls().into_iter().filter(matches).collect()
    }

    /// The calls so far, which are then forgotten.
    pub fn take_calls(&self) -> Vec<Call> {
        std::mem::take(&mut self.world.lock().calls)
    }
}
