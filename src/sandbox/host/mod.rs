//! What the machine lends to a job: its system, its toolchains and its network settings.

pub mod indexes;
pub mod network;
mod system;
mod toolchains;

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    fmt,
    path::PathBuf,
};

pub use toolchains::Toolchains;

/// Environment variables.
pub type Env = BTreeMap<OsString, OsString>;

/// The environment that we were started in.
pub struct Host {
    env: Env,
}

impl Host {
    pub fn current() -> Self {
        Self::with(std::env::vars_os().collect())
    }

    pub fn with(env: Env) -> Self {
        Self { env }
    }

    fn var(&self, name: &str) -> Option<&OsStr> {
        self.env.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// The absolute path that a variable holds.
    fn path(&self, name: &str) -> Option<PathBuf> {
        self.var(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }

    /// The absolute paths that a variable lists.
    fn paths(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        std::env::split_paths(self.var(name).unwrap_or_default()).filter(|path| path.is_absolute())
    }

    fn in_home(&self, relative: &str) -> Option<PathBuf> {
        Some(self.path("HOME")?.join(relative))
    }

    /// Where a tool keeps something: at the path in `variable`, else at `default` in the home.
    fn place(&self, variable: &str, default: &str) -> Option<PathBuf> {
        self.path(variable).or_else(|| self.in_home(default))
    }
}

/// The variables include our secrets.
impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Host").finish_non_exhaustive()
    }
}
