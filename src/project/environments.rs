//! Sets checkouts up. Two checkouts share a set-up only if that cannot carry code from one to the
//! other.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::PathBuf,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::{
    Environment, Recipe, Review,
    environment::Scope,
    layer::{BuildPlace, Layer},
    setup, transfer, with_progress,
};
use crate::{
    domain::{
        credentials::scrub, evidence::FailedSetup, id::Sha, progress::Watcher, suite::Ending,
        text::shortened,
    },
    git::{Repo, Worktree},
    languages::{listing::Listing, packages::Setup},
    sandbox::Sandbox,
};

/// This name must change whenever the contents of a layer do.
const FORMAT: &str = "environments-2";
/// A layer that nothing has used for this long is removed. One that serves a single pull request
/// goes sooner.
const LIFETIME: Duration = Duration::from_hours(14 * 24);
const LIFETIME_FOR_A_REVIEW: Duration = Duration::from_hours(2 * 24);
const MAX_OUTPUT: usize = 8_000;
const MAX_NOTES: usize = 5;
const MAX_NOTE: usize = 200;

pub struct Folders {
    /// A folder that outlasts the run, and serves one repository only.
    pub cache: PathBuf,
    pub scratch: PathBuf,
}

/// The commits that a checkout's code comes from.
#[derive(Clone, Copy)]
pub struct Commits<'a> {
    /// What the checkout holds.
    pub commit: &'a Sha,
    /// The commit that the change started from. For the base itself, it is the same as `commit`.
    pub base: &'a Sha,
}

/// The set-ups of one run.
pub struct Environments {
    sandbox: Sandbox,
    repo: Repo,
    /// The target branch's tip. Only its history is trusted by other pull requests.
    trunk: Sha,
    review: Option<Review>,
    folders: Folders,
    cancel: CancellationToken,
    progress: Watcher,
    notes: Mutex<BTreeSet<String>>,
    /// The earlier commits of the review whose layers were used.
    earlier_sources: Mutex<BTreeSet<Sha>>,
    /// The folder for the layers that the change's own code set up, which end with the run.
    own_layers: Mutex<Option<TempDir>>,
    /// A set-up that failed is not tried again for each tree.
    failures: Mutex<HashMap<PathBuf, FailedSetup>>,
}

impl Environments {
    pub fn new(
        sandbox: Sandbox,
        repo: Repo,
        trunk: Sha,
        folders: Folders,
        cancel: CancellationToken,
        progress: Watcher,
    ) -> Self {
        let (notes, earlier_sources, own_layers, failures) = Default::default();
        let review = None;
        Self {
            sandbox,
            repo,
            trunk,
            review,
            folders,
            cancel,
            progress,
            notes,
            earlier_sources,
            own_layers,
            failures,
        }
    }

    /// Keeps what the head of `review` installs for its later reviews.
    pub fn for_review(self, review: Option<Review>) -> Self {
        Self { review, ..self }
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// What the set-ups so far had to assume, such as another version of a toolchain.
    pub fn notes(&self) -> Vec<String> {
        Vec::from_iter(self.notes.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned())
    }

    /// The pull request's earlier commits whose set-ups have served this run so far.
    pub fn earlier_sources(&self) -> BTreeSet<Sha> {
        self.earlier_sources.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Gives a fresh checkout what its tests depend on. What is added there is never committed.
    pub fn prepare(
        &self,
        worktree: &Worktree,
        recipe: &Recipe,
        commits: Commits,
    ) -> Result<Result<Environment, FailedSetup>> {
        let servers = recipe.services.iter().map(|it| Ok((it.clone(), it.locate(&self.sandbox)?)));
        let servers = match servers.collect::<Result<_, String>>() {
            Ok(servers) => servers,
            Err(why) => {
                let (command, output) = ("start the services".to_owned(), format!("error: {why}"));
                return Ok(Err(FailedSetup {
                    command,
                    ending: Ending::Exited(127),
                    output,
                    is_build: false,
                }));
            }
        };
        let listing = Listing::new(&self.repo, commits.commit)?;
        let setup = setup::of(&listing, recipe);
        let layer = match setup.tools.is_empty() && setup.installs.is_empty() {
            true => None,
            false => match self.shared_layer(recipe, commits, &listing, &setup)? {
                Ok(layer) => Some(layer),
                Err(failure) => return Ok(Err(failure)),
            },
        };
        let scratch = real_folder(self.folders.scratch.clone())?;
        let prefix = layer.as_ref().map(Layer::prefix);
        let mut environment = Environment::new(worktree, recipe, &setup, prefix, &scratch)?;
        environment.servers = servers;
        if let Some(layer) = &layer {
            if !setup.builds.is_empty() {
                transfer::touch(environment.root(), listing.all_under(""));
            }
            transfer::copy_layer(layer, environment.root(), &environment.build())
                .context("cannot copy a cached set-up into a checkout")?;
        }
        let built = self.follow(&setup.builds, &environment, Scope::Checkout)?;
        let notes = environment.written("notes").into_iter().take(MAX_NOTES);
        let notes = notes.map(|note| scrub(&shortened(&note, MAX_NOTE)));
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).extend(notes);
        if layer.is_some() || !setup.builds.is_empty() {
            worktree.overlook_untracked()?;
        }
        Ok(built.map(|()| environment))
    }

    /// Runs `steps` in `worktree` as set-up would. Nothing that they install outside it is kept.
    pub fn run_steps(
        &self,
        worktree: &Worktree,
        recipe: &Recipe,
        steps: &[String],
    ) -> Result<Result<(), FailedSetup>> {
        let scratch = real_folder(self.folders.scratch.clone())?;
        let environment = Environment::new(worktree, recipe, &Setup::default(), None, &scratch)?;
        self.follow(steps, &environment, Scope::Checkout)
    }

    /// The layer that holds the tools and installs of the tree in `listing`.
    fn shared_layer(
        &self,
        recipe: &Recipe,
        commits: Commits,
        listing: &Listing,
        setup: &Setup,
    ) -> Result<Result<Layer, FailedSetup>> {
        let fingerprint = setup::fingerprint(listing, recipe, setup)?;
        let (commit, path) = self.most_trusted_source(recipe, commits, &fingerprint)?;
        let layer = self.layer(path, &commit, recipe)?;
        // Installing may build the project, and this tree may repair a build that fails in the
        // other tree.
        if layer.is_err() && !setup.builds.is_empty() && commit != *commits.commit {
            let name = format!("{fingerprint}-{}", commits.commit);
            return self.layer(self.own_folder()?.join(name), commits.commit, recipe);
        }
        Ok(layer)
    }

    /// Returns the most trusted commit whose set-up has this fingerprint, and the place for its
    /// layer.
    ///
    /// Set-up runs code, so a layer may serve only those who already run its commit's code. A layer
    /// of the target branch serves everyone. A layer of another base serves the changes that start
    /// there. A layer of a pull request serves its reviews. Any other layer serves this run alone.
    fn most_trusted_source(
        &self,
        recipe: &Recipe,
        commits: Commits,
        fingerprint: &str,
    ) -> Result<(Sha, PathBuf)> {
        let serves = |commit: &Sha| -> Result<bool> {
            Ok(commit == commits.commit
                || recipe.inputs(&Listing::new(&self.repo, commit)?)? == fingerprint)
        };
        // What was installed with a login must not serve a run that has none.
        let suffix = if self.sandbox.uses_private_indexes() { "-private" } else { "" };
        let cache = real_folder(self.folders.cache.join(format!("{FORMAT}{suffix}")))?;
        let of_reviews = real_folder(self.folders.cache.join(format!("{FORMAT}{suffix}-reviews")))?;
        Layer::prune(&cache, LIFETIME)?;
        Layer::prune(&of_reviews, LIFETIME_FOR_A_REVIEW)?;
        // Histories that are unrelated have no commit in common.
        if let Ok(merged) = self.repo.merge_base(commits.base, &self.trunk)
            && serves(&merged)?
        {
            return Ok((merged, cache.join(fingerprint)));
        }
        if serves(commits.base)? {
            let name = format!("{fingerprint}-{}", commits.base);
            return Ok((commits.base.clone(), cache.join(name)));
        }
        if let Some(review) = &self.review
            && serves(&review.head)?
        {
            let (commit, path) = review.set_up_in(&of_reviews, fingerprint, &self.repo)?;
            let mut sources = self.earlier_sources.lock().unwrap_or_else(PoisonError::into_inner);
            sources.extend((commit != review.head).then(|| commit.clone()));
            return Ok((commit, path));
        }
        Ok((commits.commit.clone(), self.own_folder()?.join(fingerprint)))
    }

    fn own_folder(&self) -> Result<PathBuf> {
        let mut own_layers = self.own_layers.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = match &mut *own_layers {
            Some(folder) => folder,
            none => none.insert(TempDir::with_prefix_in(
                "layers-",
                real_folder(self.folders.scratch.clone())?,
            )?),
        };
        Ok(folder.path().to_owned())
    }

    /// The layer at `path`, which is built from a checkout of `commit` if nobody has built it yet.
    fn layer(
        &self,
        path: PathBuf,
        commit: &Sha,
        recipe: &Recipe,
    ) -> Result<Result<Layer, FailedSetup>> {
        let failures = || self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        let lock = Layer::lock(path.clone()).context("cannot lock the cache of set-ups")?;
        if let Some(layer) = lock.finished() {
            return Ok(Ok(layer));
        }
        if let Some(failure) = failures().get(&path) {
            return Ok(Err(failure.clone()));
        }
        let layer = lock.begin()?;
        let checkout = self.repo.checkout(commit, layer.path())?;
        let listing = Listing::new(&self.repo, commit)?;
        let setup = setup::of(&listing, recipe);
        let environment =
            Environment::new(&checkout, recipe, &setup, Some(layer.prefix()), layer.path())?;
        let steps = [setup.tools, setup.installs].concat();
        if let Err(failure) = self.follow(&steps, &environment, Scope::Shared)? {
            failures().insert(path, failure.clone());
            lock.discard()?;
            return Ok(Err(failure));
        }
        let search = environment.set_up(BuildPlace::SEARCH, Scope::Shared);
        let found = self.sandbox.run(search, &self.cancel).context("cannot start set-up")?;
        ensure!(!self.cancel.is_cancelled(), "the run was cancelled");
        let place = BuildPlace::new(environment.root(), &environment.build(), &found.stdout);
        transfer::keep(environment.root(), &layer.tree(), |path| listing.exists(path))?;
        fs::rename(environment.build(), layer.build())?;
        Ok(Ok(lock.finish(&place)?))
    }

    fn follow(
        &self,
        steps: &[String],
        environment: &Environment,
        scope: Scope,
    ) -> Result<Result<(), FailedSetup>> {
        for (number, step) in (1..).zip(steps) {
            let run = || self.sandbox.run(environment.set_up(step, scope), &self.cancel);
            let doing = match setup::calls_own_function(step) {
                true => {
                    format!("setting up tools and dependencies, step {number} of {}", steps.len())
                }
                false => format!("setting up: `{step}`"),
            };
            let outcome = with_progress(&self.progress, &doing, run);
            let outcome = outcome.context("cannot start set-up")?;
            if !outcome.succeeded() {
                let output = outcome.printed();
                let start = output.ceil_char_boundary(output.len().saturating_sub(MAX_OUTPUT));
                return Ok(Err(FailedSetup {
                    command: step.clone(),
                    ending: outcome.ending,
                    output: scrub(output[start..].trim()),
                    is_build: scope == Scope::Checkout,
                }));
            }
        }
        Ok(Ok(()))
    }
}

/// Makes the folder, and names it as a job will see it.
fn real_folder(path: PathBuf) -> Result<PathBuf> {
    let made = fs::create_dir_all(&path).and_then(|()| path.canonicalize());
    made.with_context(|| format!("cannot make {}", path.display()))
}
