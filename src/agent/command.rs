//! The command agent: the operator's own program, run in the sandbox once for each task.

use std::{env, path::PathBuf, time::Duration};

use anyhow::{Result, bail};
use secrecy::{ExposeSecret, SecretString};

use super::{
    Dispatch, Fault, Settings,
    dispatch::{Session, Tally},
    fence::{hide, one_line},
    packet::Packet,
};
use crate::{
    domain::{role::Role, spend::Spend, suite::Ending},
    sandbox::{Job, Network, Outcome},
};

pub struct CommandAgent {
    command: String,
    variables: Vec<(String, SecretString)>,
    readable: Vec<PathBuf>,
    settings: Settings,
}

impl CommandAgent {
    pub fn new(command: &str, settings: &Settings) -> Result<Self> {
        if let Some(path) = settings.readable.iter().find(|path| !path.is_absolute()) {
            bail!("agent.readable has {}; give an absolute path", path.display());
        }
        let with_value = |name: &String| Some((name.clone(), env::var(name).ok()?.into()));
        let mut readable = files_named_in(command);
        readable.extend_from_slice(&settings.readable);
        Ok(Self {
            command: command.to_owned(),
            variables: settings.env.iter().filter_map(with_value).collect(),
            readable,
            settings: settings.clone(),
        })
    }

    pub fn serves_forks(&self) -> bool {
        self.settings.forks
    }

    pub fn session<'a>(&'a self, dispatch: &'a Dispatch, packet: Packet) -> impl Session + 'a {
        Task { agent: self, dispatch, packet }
    }

    /// What the command printed, less the keys that it was given.
    fn without_keys(&self, output: &str) -> String {
        let keys = self.variables.iter().filter(|(name, _)| is_secret(name));
        keys.fold(output.to_owned(), |text, (_, key)| hide(&text, key.expose_secret()))
    }
}

struct Task<'a> {
    agent: &'a CommandAgent,
    dispatch: &'a Dispatch<'a>,
    packet: Packet,
}

impl Session for Task<'_> {
    fn answer(&mut self, objection: Option<&str>, tally: &mut Tally) -> Result<String, Fault> {
        let sandbox = self.dispatch.sandbox.ok_or_else(|| {
            Fault::Unavailable("the agent command needs a sandbox, and there is none".to_owned())
        })?;
        self.dispatch.admit(0)?;
        let input = format!("{}\n{}", self.packet, objection.unwrap_or_default());
        let outcome = sandbox.run(self.job().stdin(input), self.dispatch.cancel);
        let outcome = outcome.map_err(|error| {
            Fault::Unavailable(format!("the agent command could not be started: {error}"))
        })?;
        self.dispatch.charge(Spend { calls: 1, ..Spend::default() }, tally);

        if !outcome.succeeded() {
            return Err(self.fault(&outcome));
        }
        if outcome.truncated && self.packet.role != Role::Coder {
            return Err(Fault::unusable("it is too long to be read whole"));
        }
        Ok(self.agent.without_keys(&outcome.stdout))
    }
}

impl Task<'_> {
    fn job(&self) -> Job {
        let Self { agent, dispatch, packet } = self;
        let timeout = Duration::from_secs(agent.settings.timeout_seconds);
        let mut job = match packet.role {
            Role::Coder => dispatch.writing_job(&agent.command, timeout),
            _ => dispatch.reading_job(&agent.command, timeout),
        };
        job = agent.readable.iter().fold(job, Job::readable);
        for (name, value) in &agent.variables {
            job = job.env(name, value.expose_secret());
        }
        if let Some(node) = dispatch.node {
            job = job.env("ATLASBOT_NODE", node);
        }
        job.env("ATLASBOT_ROLE", packet.role.name()).network(Network::Full)
    }

    fn fault(&self, outcome: &Outcome) -> Fault {
        if let Err(fault) = self.dispatch.admit(0) {
            return fault;
        }
        let stderr = self.agent.without_keys(&outcome.stderr);
        let last_words = stderr.trim_end().lines().next_back().map(one_line);
        let last_words = last_words.map(|words| format!(": {words}")).unwrap_or_default();
        let reason = format!("the agent command {}{last_words}", outcome.ending);
        match outcome.ending {
            // The shell's codes for a program that it cannot find or run.
            Ending::Exited(126 | 127) => {
                Fault::Unavailable(format!("{reason} (check agent.command and agent.readable)"))
            }
            // A role that changes nothing can safely be asked again.
            Ending::Exited(_) if self.packet.role != Role::Coder => Fault::Unusable(reason),
            _ => Fault::Failed(reason),
        }
    }
}

/// The files that `command` names by absolute path, such as its program or its script.
fn files_named_in(command: &str) -> Vec<PathBuf> {
    let quoted = shlex::split(command).unwrap_or_default();
    let bare = command.split(|c: char| c.is_whitespace() || "'\"=;&|<>()`".contains(c));
    let words = quoted.iter().map(String::as_str).chain(bare);
    let mut files: Vec<_> = words
        .map(PathBuf::from)
        .filter(|path| path.is_absolute() && path.is_file())
        // These would be our own process's files, not the command's.
        .filter(|path| !path.starts_with("/proc") && !path.starts_with("/dev"))
        .collect();
    files.sort();
    files.dedup();
    files
}

/// Other variables hold paths and model names, which an answer has good reason to repeat.
fn is_secret(variable: &str) -> bool {
    let name = variable.to_uppercase();
    ["KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL"].iter().any(|word| name.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_found_however_it_is_quoted() {
        let dir = tempfile::tempdir().unwrap();
        for (name, command) in [
            ("agent.py", "python3 PATH --fast"),
            ("my agent.py", "python3 'PATH'"),
            ("agent.sh", "cat >/dev/null;PATH|tr / _"),
            ("agent.toml", "sh -c 'run --config=PATH'"),
        ] {
            let file = dir.path().join(name);
            std::fs::write(&file, "").unwrap();
            assert_eq!(files_named_in(&command.replace("PATH", file.to_str().unwrap())), [file]);
        }
    }
}
