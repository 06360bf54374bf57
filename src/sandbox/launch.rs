//! Turns a job into what a back end needs: a view, an environment and private folders.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use tempfile::TempDir;

use super::{
    Network, SandboxJob, Settings,
    git_pointer::GitPointer,
    host::{Env, Host, Toolchains, indexes, network},
    private_index::{PrivateIndexes, ProxyGuard},
    removal::remove_folder,
    view::{Access, View},
};
use crate::domain::receipt::Confinement;

/// The shell that runs every job's script.
pub const SHELL: &str = "/bin/sh";

/// What we know about the machine, which is the same for every job.
#[derive(Debug)]
pub struct Machine {
    pub settings: Settings,
    pub host: Host,
    pub toolchains: Toolchains,
    /// No job can read these paths, except for what it is granted inside them.
    pub private: Vec<PathBuf>,
}

/// A job that is ready to start. Dropping it cleans up after the job.
pub struct Launch {
    pub confinement: Confinement,
    pub script: String,
    pub cwd: PathBuf,
    pub network: Network,
    pub runs_as_nobody: bool,
    pub env: Env,
    pub view: View,
    pub scratch: Scratch,
    _git_pointers: Vec<GitPointer>,
    _proxy: Option<ProxyGuard>,
}

/// The job's private folders.
pub struct Scratch {
    root: TempDir,
}

impl Scratch {
    fn new() -> io::Result<Self> {
        let parent = fs::canonicalize(std::env::temp_dir())?;
        let root = tempfile::Builder::new().prefix("atlasbot-job-").tempdir_in(parent)?;
        let scratch = Self { root };
        for folder in [scratch.home(), scratch.temp(), scratch.shared_memory()] {
            create_private(&folder)?;
        }
        Ok(scratch)
    }

    /// The folder that holds all the others.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    pub fn temp(&self) -> PathBuf {
        self.root.path().join("tmp")
    }

    pub fn shared_memory(&self) -> PathBuf {
        self.root.path().join("shm")
    }

    /// Makes an empty file that no job can write.
    pub fn empty_file(&self) -> io::Result<PathBuf> {
        let path = self.root.path().join("empty");
        fs::write(&path, "")?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = remove_folder(self.root());
    }
}

fn create_private(folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

impl Launch {
    pub fn prepare(
        machine: &Machine,
        confinement: Confinement,
        private_indexes: Option<&Arc<PrivateIndexes>>,
        job: SandboxJob,
    ) -> io::Result<Self> {
        let scratch = Scratch::new()?;
        let cwd = fs::canonicalize(&job.cwd).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot run in {}: {error}", job.cwd.display()))
        })?;
        let home = match &job.home {
            Some(home) => fs::create_dir_all(home).and_then(|()| fs::canonicalize(home))?,
            None => scratch.home(),
        };
        let temp = match confinement {
            Confinement::Bubblewrap => PathBuf::from("/tmp"),
            _ => scratch.temp(),
        };

        let mut view = machine.toolchains.view.clone();
        let mut env = base_env(&home, &temp);
        env.extend(machine.toolchains.env.clone());
        if job.network != Network::None {
            network::share(&machine.host, &mut env, &mut view);
        }
        let mut proxy = None;
        if job.network == Network::Setup {
            let mut files = indexes::share(&machine.host, &home, &mut env, &mut view);
            if let Some(private) = private_indexes {
                let routes = &proxy.insert(private.open_proxy(&job.writable)?).routes;
                indexes::reroute(&mut files, &mut env, |text| routes.reroute(text));
            }
            let cargo_home = job.env.get(OsStr::new("CARGO_HOME")).map(Path::new);
            files.write(&home, cargo_home, &job.writable)?;
        }
        if job.network == Network::Full {
            // Agents print plain text, since we parse it. Set-up and tests have no `TERM`, as in CI.
            env.insert("TERM".into(), "dumb".into());
        } else {
            indexes::maven::share(&machine.host, &home, &mut view)?;
        }
        if job.network == Network::None && job.home.is_none() {
            machine.toolchains.link_caches(&home)?;
        }
        for path in &machine.settings.read_only {
            view.set(path, Access::Read);
        }
        for path in &machine.private {
            view.set(path, Access::Hidden);
        }
        grant(&mut view, &job, &home);
        if view.access(&cwd) == Access::Hidden {
            let cause =
                format!("cannot run in {}: it is a link out of the tree", job.cwd.display());
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, cause));
        }

        let path = job.path.iter().chain(&machine.toolchains.path);
        env.insert("PATH".into(), std::env::join_paths(path).map_err(io::Error::other)?);
        // A recipe's own variables may name a private index too.
        env.extend(job.env.into_iter().map(|(name, value)| match (&proxy, value.to_str()) {
            (Some(proxy), Some(text)) if indexes::is_rerouted(&name) => {
                (name, proxy.routes.reroute(text).into())
            }
            _ => (name, value),
        }));
        Ok(Self {
            confinement,
            script: job.script,
            cwd,
            network: job.network,
            runs_as_nobody: job.runs_as_nobody,
            env,
            view,
            scratch,
            _git_pointers: job.writable.iter().filter_map(|tree| GitPointer::of(tree)).collect(),
            _proxy: proxy,
        })
    }
}

fn base_env(home: &Path, temp: &Path) -> Env {
    // The JVM ignores HOME and TMPDIR.
    let java =
        format!("-Duser.home=\"{}\" -Djava.io.tmpdir=\"{}\"", home.display(), temp.display());
    let variables: [(&str, OsString); 5] = [
        ("HOME", home.into()),
        ("TMPDIR", temp.into()),
        ("JAVA_TOOL_OPTIONS", java.into()),
        ("LANG", "C.UTF-8".into()),
        // Git stops at a system configuration that exists but can't be read.
        ("GIT_CONFIG_NOSYSTEM", "1".into()),
    ];
    BTreeMap::from(variables.map(|(name, value)| (name.into(), value)))
}

/// Adds the job's own paths to the view.
fn grant(view: &mut View, job: &SandboxJob, home: &Path) {
    let trees = job.writable.iter().chain(&job.readable).chain([&job.cwd]);
    let mut untrusted: Vec<_> = trees.filter_map(|tree| fs::canonicalize(tree).ok()).collect();
    untrusted.push(home.to_owned());
    // Links among the system's and the toolchains' files are the operator's own.
    untrusted.retain(|tree| view.access(tree) == Access::Hidden);

    for path in &job.readable {
        view.set_unless_linked_from(&untrusted, path, Access::Read);
    }
    view.set(home, Access::Write);
    for path in &job.writable {
        view.set_unless_linked_from(&untrusted, path, Access::Write);
    }
    for tree in &job.writable {
        view.set_unless_linked_from(&untrusted, &tree.join(".git"), Access::Read);
    }
    // A working folder inside a writable tree stays writable.
    let access = match fs::canonicalize(&job.cwd).map(|cwd| view.access(&cwd)) {
        Ok(Access::Write) => Access::Write,
        _ => Access::Read,
    };
    view.set_unless_linked_from(&untrusted, &job.cwd, access);
}
