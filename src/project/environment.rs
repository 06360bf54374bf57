//! What a job needs in order to use one checkout's installed dependencies.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use super::{
    Recipe,
    services::{self, Service},
    setup,
};
use crate::{
    domain::recipe::{CHECKOUT, Variables},
    git::Worktree,
    languages::{
        LANGUAGES,
        packages::{Layout, Setup, add},
        results::record,
        shell::on_host,
    },
    sandbox::{Network, SandboxJob},
};

/// One checkout, ready for its tests. It must not outlive the [`super::Environments`] that made it.
#[derive(Debug)]
pub struct Environment {
    root: PathBuf,
    git_paths: Vec<PathBuf>,
    /// The tools and downloads that other checkouts may share. Tests can only read them.
    shared: Option<PathBuf>,
    /// This folder belongs to this checkout alone. It holds its copy of the dependencies, its build
    /// output, and the records of its runs.
    private: TempDir,
    project_folders: Vec<PathBuf>,
    variables: Variables,
    /// The variables that lead to the checkout's code. Set-up has none of them, since its tools may
    /// depend on another version of that same project.
    search_paths: Variables,
    /// Whether the home folder is kept. Steps that we did not write may install anywhere, even
    /// there.
    keeps_home: bool,
    pub(super) servers: Vec<(Service, PathBuf)>,
}

/// Where a step of set-up installs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Shared,
    Checkout,
}

impl Environment {
    pub(super) fn new(
        worktree: &Worktree,
        recipe: &Recipe,
        setup: &Setup,
        shared: Option<PathBuf>,
        scratch: &Path,
    ) -> io::Result<Self> {
        let root = worktree.path().canonicalize()?;
        let inside = |folder: &String| root.join(folder).components().collect::<PathBuf>();
        let placed = |value: &String| value.replace(CHECKOUT, &root.to_string_lossy());
        let mut lists = BTreeMap::<_, Vec<_>>::new();
        for (name, folder) in &setup.search_paths {
            let given = || Vec::from_iter(recipe.variables.get(*name).map(placed));
            add(
                lists.entry(name.to_string()).or_insert_with(given),
                inside(folder).display().to_string(),
            );
        }
        let given = recipe.variables.iter().map(|(name, value)| (name.clone(), placed(value)));
        let lists = lists.into_iter().map(|(name, list)| (name, list.join(":")));
        let environment = Self {
            git_paths: worktree.git_paths().to_vec(),
            project_folders: recipe
                .projects
                .iter()
                .map(|project| inside(&project.folder))
                .collect(),
            variables: given.collect(),
            search_paths: lists.collect(),
            keeps_home: !recipe.setup.is_empty(),
            private: TempDir::with_prefix_in("environment-", scratch)?,
            servers: Vec::new(),
            shared,
            root,
        };
        fs::create_dir_all(environment.own_prefix())?;
        Ok(environment)
    }

    /// Lets `job` use the dependencies, the services and git. It does not make the checkout writable.
    pub fn apply(&self, job: SandboxJob) -> SandboxJob {
        let job = self.apply_without_services(job);
        match job.is_offline() {
            true => services::start_before(job, &self.servers, &self.build().join("services")),
            false => job,
        }
    }

    /// Like [`Self::apply`], for a job that only reads the code.
    pub fn apply_without_services(&self, job: SandboxJob) -> SandboxJob {
        let offline = layouts().flat_map(|layout| layout.offline);
        let mut job = offline.fold(job, |job, (name, value)| job.env(name, value));
        // Where set-up fetched nothing, the host's own caches stay in reach.
        for (name, store) in self.stores(Scope::Checkout).filter(|(_, store)| is_filled(store)) {
            job = job.env(name, store);
        }
        job = self.common(job, Scope::Checkout);
        self.search_paths.iter().fold(job, |job, (name, list)| job.env(name, list))
    }

    /// A job that runs one step of set-up.
    pub(super) fn set_up(&self, step: &str, scope: Scope) -> SandboxJob {
        let job = SandboxJob::shell(setup::script(step), &self.root).network(Network::Setup);
        let prefix =
            self.shared.clone().filter(|_| scope == Scope::Shared).unwrap_or(self.own_prefix());
        let job = self.stores(scope).fold(job, |job, (name, store)| job.env(name, store));
        let job = self.common(job, scope).writable(&self.root).writable(&prefix);
        job.env("ATLASBOT_PREFIX", prefix).env("ATLASBOT_BUILD", self.build())
    }

    fn common(&self, job: SandboxJob, scope: Scope) -> SandboxJob {
        let usual = layouts().flat_map(|layout| layout.variables).chain(&[("CI", "true")]);
        let mut job = usual.fold(job, |job, (name, value)| job.env(name, value));
        for (name, folder) in layouts().flat_map(|layout| layout.outputs) {
            job = job.env(name, self.build().join(folder));
        }
        for (name, folder) in layouts().flat_map(|layout| layout.environments) {
            let folder = self.build().join(folder);
            job = if folder.exists() { job.env(name, folder) } else { job };
        }
        for (name, value) in self.variables.iter().filter(|(name, _)| *name != "PATH") {
            job = job.env(name, value);
        }
        for line in self.written("variables").iter().filter(|line| !line.contains('\0')) {
            job = line
                .split_once('=')
                .into_iter()
                .fold(job, |job, (name, value)| job.env(name, value));
        }
        job = self.git_paths.iter().chain(&self.shared).fold(job, |job, path| job.readable(path));
        job = self.path().into_iter().fold(job, |job, folder| job.prepend_path(folder));
        if self.keeps_home && scope == Scope::Checkout {
            job = job.home(self.private.path().join("home"));
        }
        job.writable(self.build())
    }

    /// Where each package manager keeps what it fetched.
    fn stores(&self, scope: Scope) -> impl Iterator<Item = (&'static str, PathBuf)> {
        layouts().flat_map(|layout| layout.stores).map(move |&(name, folder)| {
            let shared = self.shared.as_ref().map(|prefix| prefix.join(folder));
            let shared = shared.filter(|store| scope == Scope::Shared || is_filled(store));
            (name, shared.unwrap_or_else(|| self.own_prefix().join(folder)))
        })
    }

    /// The folders that we add to `PATH`. The one that takes precedence comes last.
    fn path(&self) -> Vec<PathBuf> {
        let own = [self.own_prefix(), self.build()];
        let tools = self.shared.iter().chain(&own[..1]).map(|prefix| prefix.join("bin"));
        let places = self.shared.iter().chain(&own).chain(&self.project_folders);
        let names = || layouts().flat_map(|layout| layout.program_folders);
        let installed = places.flat_map(|place| names().map(move |name| place.join(name)));
        let given = self.variables.get("PATH").into_iter().flat_map(|list| list.rsplit(':'));
        let given = given.filter(|entry| !entry.is_empty()).map(|entry| self.root.join(entry));
        tools.chain(installed.filter(|folder| folder.is_dir())).chain(given).collect()
    }

    /// The lines of a file that set-up wrote for us.
    pub(super) fn written(&self, name: &str) -> Vec<String> {
        let text = record::source(&self.build(), name).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    pub(super) fn build(&self) -> PathBuf {
        self.private.path().join("build")
    }

    fn own_prefix(&self) -> PathBuf {
        self.build().join("prefix")
    }

    /// The checkout's folder, with no link in its path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A folder that no job can reach unless it is granted. It is removed with the environment.
    pub fn scratch(&self) -> &Path {
        self.private.path()
    }

    /// The folders outside the checkout in which compilers keep what they have built.
    pub fn outputs(&self) -> Vec<PathBuf> {
        let outputs = layouts().flat_map(|layout| layout.outputs);
        outputs.map(|(_, folder)| self.build().join(folder)).collect()
    }

    /// Whether `path` is a folder of compiled code that a runtime checks by itself, or is in one.
    pub fn is_cache(path: &Path) -> bool {
        let mut caches = layouts().flat_map(|layout| layout.caches);
        caches.any(|name| path.ancestors().take(2).any(|it| it.ends_with(name)))
    }

    pub fn has_program(&self, name: &str) -> bool {
        self.path().iter().any(|folder| folder.join(name).is_file()) || on_host(name).is_some()
    }
}

fn layouts() -> impl Iterator<Item = &'static Layout> {
    LANGUAGES.into_iter().map(|language| language.layout())
}

/// Whether a store holds more than the settings that the sandbox writes there.
fn is_filled(store: &Path) -> bool {
    fs::read_dir(store).into_iter().flatten().flatten().any(|entry| entry.path().is_dir())
}
