//! A user's repository, and the binary run inside it.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use tempfile::TempDir;

use super::{Agent, Ran};

/// A git repository on `main`, with a data folder of its own.
pub struct Project {
    folder: TempDir,
}

impl Project {
    /// A repository whose first commit holds `files`.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self { folder: TempDir::new().unwrap() };
        fs::create_dir(project.path()).unwrap();
        project.git(&["init", "-q", "-b", "main"]);
        project.commit(files);
        project
    }

    pub fn path(&self) -> PathBuf {
        self.beside("repo")
    }

    /// A path outside the repository that is removed with it.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        git(&self.path(), arguments)
    }

    /// Writes `files`, commits the whole working tree and returns the commit.
    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        write_files(&self.path(), files);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "Change"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// The binary, ready to run in the repository with no model.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = atlasbot(&self.beside("data"));
        command.args(arguments).current_dir(self.path());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn run_with(&self, agent: &Agent, arguments: &[&str]) -> Ran {
        Ran::of(self.command(arguments).env("ATLASBOT_AGENT__COMMAND", agent.command()))
    }
}

/// The binary, with none of the developer's own settings, keys or runner variables.
pub fn atlasbot(data: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_atlasbot"));
    for (name, _) in env::vars() {
        let prefixes = ["ATLASBOT_", "GITHUB_", "RUNNER_", "INPUT_", "NEXTEST", "CARGO_PKG_"];
        if name.ends_with("_API_KEY") || prefixes.iter().any(|prefix| name.starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command.env("ATLASBOT_DATA_DIR", data).env("XDG_CONFIG_HOME", data.join("config"));
    command.stdin(Stdio::null());
    command
}

/// Runs git in `dir`, which must succeed, and returns what it printed.
pub fn git(dir: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=author", "-c", "user.email=author@example.com"]);
    command.args(arguments).current_dir(dir);
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    Ran::of(&mut command).exits(0).stdout.trim_end().to_owned()
}

pub fn write_files(dir: &Path, files: &[(&str, &str)]) {
    for (path, content) in files {
        let path = dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
}
