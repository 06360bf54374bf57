//! What all the runs of one process share.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result};
use secrecy::{ExposeSecret, SecretString};

use crate::{
    agent::Availability,
    domain::{
        credentials,
        delivery::Subject,
        id::{Sha, digest},
        policy::{self, Policy},
        scope::{self, Paths},
    },
    git::Repo,
    sandbox::{self, Sandbox},
    skills::{Catalog, Expansion, TargetCommit},
    store::Store,
};

/// Combines a repository's settings file, if it has one, with the operator's settings.
pub type PolicySource = Arc<dyn Fn(Option<&str>) -> Result<Policy> + Send + Sync>;

/// What an [`Engine`] is made from.
pub struct Parts {
    pub data_dir: PathBuf,
    pub store: Store,
    pub agents: Availability,
    pub sandbox: sandbox::Settings,
    pub catalog: Catalog,
    /// Files that no sandboxed command may read, besides the data folder.
    pub private: Vec<PathBuf>,
    /// The keys and tokens that this process holds.
    pub secrets: Vec<SecretString>,
    pub policy: PolicySource,
}

#[derive(Clone)]
pub struct Engine {
    pub(super) parts: Arc<Parts>,
    sandbox: Arc<OnceLock<Result<Sandbox, String>>>,
}

impl Engine {
    pub fn new(parts: Parts) -> Self {
        Self { parts: Arc::new(parts), sandbox: Arc::default() }
    }

    pub fn store(&self) -> &Store {
        &self.parts.store
    }

    /// The mirror of the repository `owner/name`, which is made if it is missing.
    pub fn mirror(&self, repository: &str) -> Result<Repo> {
        Repo::mirror(&self.home(repository)?.join("mirror"))
    }

    /// The settings in force for a change to the branch whose tip is `commit`.
    pub fn policy(&self, repo: &Repo, commit: &Sha) -> Result<Policy> {
        repo.require_files_of(commit)?;
        let policy = (self.parts.policy)(repo.read_text(commit, policy::FILE)?.as_deref())?;
        Paths::new(&policy.review.ignore).context("review.ignore")?;
        let instructed = policy.review.instructions.iter().map(|instruction| &instruction.path);
        Paths::new(instructed).context("review.instructions")?;
        let dismissed = policy.review.dismiss.iter().flat_map(|entry| &entry.path);
        Paths::new(dismissed).context("review.dismiss")?;
        Ok(policy)
    }

    /// The sandbox, or why there is none. It is probed on first use.
    pub fn sandbox(&self) -> Result<&Sandbox, &str> {
        let probed = self.sandbox.get_or_init(|| {
            let private = [&self.parts.private[..], std::slice::from_ref(&self.parts.data_dir)];
            Sandbox::probe(&self.parts.sandbox, &private.concat()).map_err(|why| why.to_string())
        });
        probed.as_ref().map_err(String::as_str)
    }

    /// What [`Self::sandbox`] has found, if it has been called: why there is none, or else nothing.
    pub fn probed_sandbox(&self) -> Option<Result<(), &str>> {
        Some(self.sandbox.get()?.as_ref().map(drop).map_err(String::as_str))
    }

    pub fn agents(&self) -> &Availability {
        &self.parts.agents
    }

    /// Expands a call of a plugin's command into a request or a question, or says why it cannot.
    pub fn expand(
        &self,
        repo: &Repo,
        policy_commit: &Sha,
        call: &str,
    ) -> Result<Expansion, String> {
        let target = TargetCommit { repo: repo.clone(), commit: policy_commit.clone() };
        self.parts.catalog.plugins(Some(&target)).expand(call)
    }

    /// Hides our own secrets, and anything in the format of a provider's credential.
    pub fn scrub(&self, text: &str) -> String {
        credentials::scrub_with(text, self.parts.secrets.iter().map(ExposeSecret::expose_secret))
    }

    /// The folder for a repository's caches and worktrees. No two repositories share one.
    pub(super) fn home_of(&self, repo: &Repo, subject: Option<&Subject>) -> Result<PathBuf> {
        match subject {
            Some(subject) => self.home(&subject.repository),
            // The name of an owner on GitHub never starts with an underscore.
            None => {
                let id = digest(&[&repo.dir().to_string_lossy()]);
                self.home(&format!("_local/{}", &id[..16]))
            }
        }
    }

    fn home(&self, repository: &str) -> Result<PathBuf> {
        Ok(self.parts.data_dir.join("repos").join(scope::normalise(&repository.to_lowercase())?))
    }
}
