//! A real PostgreSQL of the test's own, reachable only through a socket in its folder.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

use super::wait::until;
use crate::support::Ran;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    folder: TempDir,
    server: Option<Child>,
}

impl Postgres {
    pub fn start() -> Self {
        let mut postgres = Self { folder: TempDir::new().unwrap(), server: None };
        if geteuid().is_root() {
            std::os::unix::fs::chown(postgres.folder.path(), Some(NOBODY), None).unwrap();
        }
        let options =
            ["--no-sync", "--auth=trust", "--username=atlasbot", "--locale=C", "--encoding=UTF8"];
        Ran::of(postgres.program("initdb").args(options)).exits(0);
        postgres.resume();
        postgres
    }

    pub fn url(&self) -> String {
        format!("postgres://atlasbot@localhost/postgres?host={}", self.folder.path().display())
    }

    /// Stops as in a crash, without a goodbye to its clients.
    pub fn crash(&mut self) {
        if let Some(mut server) = self.server.take() {
            kill_process(Pid::from_child(&server), Signal::QUIT).unwrap();
            server.wait().unwrap();
        }
    }

    pub fn resume(&mut self) {
        let log = self.folder.path().join("log");
        let mut server = self.program("postgres");
        server
            .args(["-F", "-c", "listen_addresses=", "-c", "shared_buffers=16MB", "-k"])
            .arg(self.folder.path());
        self.server = Some(server.stderr(File::create(&log).unwrap()).spawn().unwrap());
        until("PostgreSQL is up", || fs::read_to_string(&log).unwrap().contains("ready to accept"));
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(programs().join(name));
        command
            .current_dir(self.folder.path())
            .env_clear()
            .env("PGDATA", self.folder.path().join("data"));
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

/// Debian keeps the server's programs off `PATH`, in a folder for each version.
fn programs() -> PathBuf {
    let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let path = std::env::var_os("PATH").unwrap_or_default();
    (debian.map(|version| version.path().join("bin")).chain(std::env::split_paths(&path)))
        .find(|folder| folder.join("initdb").exists())
        .expect("PostgreSQL is not installed; tests/run installs it")
}
