//! Outside agents: a program of the operator's, run in the sandbox once for each task.

mod acp;
mod mask;
mod preset;
mod relay;
mod report;

use std::{env, io, path::PathBuf, time::Duration};

use anyhow::{Result, bail};
use secrecy::{ExposeSecret, SecretString};
use tokio::runtime::Handle;

use self::relay::{Access, Relay};
pub use self::{mask::Mask, preset::Preset, report::Output};
use super::{
    Fault, Settings, TaskContext,
    context::{Session, TaskUsage},
    fence::{hide, safe_line},
    packet::Packet,
    prompt,
    run_both::RunLimits,
    settings::Protocol,
};
use crate::{
    domain::{role::Role, spend::Spend, suite::Ending},
    sandbox::{JobOutput, Network, Sandbox, SandboxJob},
};

/// How to start an agent and talk to it.
pub struct Launch {
    /// The agent's name in receipts. The command is not used there, since it may contain a secret.
    pub name: String,
    pub command: String,
    pub protocol: Protocol,
    /// What it prints, if the protocol is stdio.
    pub output: Output,
    pub variables: Vec<(String, SecretString)>,
}

pub struct Outside {
    launch: Launch,
    readable: Vec<PathBuf>,
    timeout: Duration,
    run_limits: RunLimits,
    runtime: Handle,
}

impl Outside {
    /// A variable in `agent.env` overrides one of the same name that the preset sets.
    pub fn new(mut launch: Launch, settings: &Settings, runtime: Handle) -> Result<Self> {
        if let Some(path) = settings.readable.iter().find(|path| !path.is_absolute()) {
            bail!("agent.readable has the relative path {}; give an absolute path", path.display());
        }
        let with_value = |name: &String| Some((name.clone(), env::var(name).ok()?.into()));
        launch.variables.extend(settings.env.iter().filter_map(with_value));
        let mut readable = files_named_in(&launch.command);
        readable.extend_from_slice(&settings.readable);
        let timeout = Duration::from_secs(settings.timeout_seconds);
        Ok(Self { launch, readable, timeout, run_limits: RunLimits::of(settings), runtime })
    }

    pub fn name(&self) -> &str {
        &self.launch.name
    }

    pub fn session<'a>(&'a self, context: &'a TaskContext, packet: Packet) -> impl Session + 'a {
        Task { agent: self, context, packet }
    }

    /// Removes from the agent's output the keys that it was given.
    fn without_keys(&self, output: &str) -> String {
        let keys = self.launch.variables.iter().filter(|(name, _)| is_secret(name));
        keys.fold(output.to_owned(), |text, (_, key)| hide(&text, key.expose_secret()))
    }
}

struct Task<'a> {
    agent: &'a Outside,
    context: &'a TaskContext<'a>,
    packet: Packet,
}

impl Session for Task<'_> {
    fn answer(&mut self, objection: Option<&str>, usage: &mut TaskUsage) -> Result<String, Fault> {
        let sandbox = self.context.sandbox.ok_or_else(|| {
            Fault::Unavailable("an outside agent needs a sandbox, and there is none".to_owned())
        })?;
        self.context.admit(0)?;
        let relay = Relay::open(self.context, self.packet.role, self.agent.run_limits);
        let relay = relay.map_err(cannot_start)?;
        let tools = relay.as_ref().map(Relay::access);
        let note = tools.as_ref().map_or("", |tools| &tools.note);
        let objection = objection.unwrap_or_default();
        let prompt = format!("{}\n{note}{}\n{objection}", self.packet, prompt::MASKED);
        let job = self.job(tools.as_ref())?;
        let converse = || match self.agent.launch.protocol {
            Protocol::Stdio => self.over_stdio(sandbox, job, prompt, usage),
            Protocol::Acp => self.over_acp(sandbox, job, prompt, usage),
        };
        let text = match relay {
            Some(mut relay) => relay.serve(converse),
            None => converse(),
        }?;
        Ok(self.agent.without_keys(&text))
    }
}

impl Task<'_> {
    fn over_stdio(
        &self,
        sandbox: &Sandbox,
        job: SandboxJob,
        prompt: String,
        usage: &mut TaskUsage,
    ) -> Result<String, Fault> {
        let outcome = sandbox.run(job.stdin(prompt), self.context.cancel);
        let mut outcome = outcome.map_err(cannot_start)?;
        let report = self.agent.launch.output.read(&outcome.stdout);
        self.charge(report.as_ref().map(|report| report.spend).unwrap_or_default(), usage);
        if !outcome.succeeded() {
            outcome.stderr.extend(report.map(|report| format!("\n{}", report.message)));
            return Err(self.fault(&outcome, &outcome.ending.to_string()));
        }
        if let Some(report) = report {
            return Ok(report.message);
        }
        if outcome.truncated && self.packet.role != Role::Coder {
            return Err(Fault::unusable("it is too long to be read whole"));
        }
        Ok(outcome.stdout)
    }

    fn over_acp(
        &self,
        sandbox: &Sandbox,
        job: SandboxJob,
        prompt: String,
        usage: &mut TaskUsage,
    ) -> Result<String, Fault> {
        let (service, pipes) = sandbox.spawn(job, self.context.cancel).map_err(cannot_start)?;
        let turn =
            self.agent.runtime.block_on(acp::turn(pipes, self.context.files()?.path(), prompt));
        self.charge(turn.spend, usage);
        let outcome = service.stop().map_err(cannot_start)?;

        usage.tools.extend(turn.tools.iter().map(|call| safe_line(&self.agent.without_keys(call))));
        match turn.end {
            acp::End::Finished => Ok(turn.message),
            acp::End::Unfinished(why) => Err(Fault::unusable(format!("it was cut off ({why})"))),
            acp::End::NotSignedIn => Err(Fault::Unavailable(
                "the agent is not signed in; list the variable with its key in agent.env"
                    .to_owned(),
            )),
            // The agent was still running, and we stopped it.
            acp::End::Failed(error) if outcome.ending == Ending::Cancelled => {
                Err(self.fault(&outcome, &format!("failed ({error})")))
            }
            acp::End::Failed(_) => Err(self.fault(&outcome, &outcome.ending.to_string())),
        }
    }

    /// Charges one run of the agent, with the spend that it `reported`.
    fn charge(&self, reported: Spend, usage: &mut TaskUsage) {
        let unknown_calls = u64::from(reported.tokens() == 0);
        self.context.charge(Spend { calls: 1, unknown_calls, ..reported }, usage);
    }

    fn job(&self, tools: Option<&Access>) -> Result<SandboxJob, Fault> {
        let Self { agent, context, packet } = self;
        let mut job = match packet.role {
            Role::Coder => context.writing_job(&agent.launch.command, agent.timeout),
            _ => context.reading_job(&agent.launch.command, agent.timeout),
        }?;
        job = agent.readable.iter().fold(job, SandboxJob::readable);
        job = tools.into_iter().fold(job, |job, tools| tools.grant(job));
        if let Some(sides) = context.both_sides.filter(|_| packet.role.runs_both_sides()) {
            let base = sides.base_files().map_err(|it| cannot_start(io::Error::other(it)))?;
            job = base.git_paths().into_iter().fold(job, SandboxJob::readable);
            job = job.readable(base.path()).env("ATLASBOT_BASE", base.path());
            job = job.env("ATLASBOT_HEAD", context.files()?.path());
        }
        for (name, value) in &agent.launch.variables {
            job = job.env(name, value.expose_secret());
        }
        if let Some(node) = context.node {
            job = job.env("ATLASBOT_NODE", node);
        }
        Ok(job.env("ATLASBOT_ROLE", packet.role.name()).network(Network::Full))
    }

    /// The fault for an agent that ended as `what` says. If the run was cancelled or is out of
    /// budget, that is reported instead.
    fn fault(&self, outcome: &JobOutput, what: &str) -> Fault {
        if let Err(fault) = self.context.admit(0) {
            return fault;
        }
        let last_line = outcome.stderr.trim_end().lines().next_back();
        let last_line = last_line.map(|words| format!(": {words}")).unwrap_or_default();
        let reason = safe_line(&self.agent.without_keys(&format!("the agent {what}{last_line}")));
        match outcome.ending {
            // The shell's codes for a program that it cannot find or run.
            Ending::Exited(126 | 127) => Fault::Unavailable(format!(
                "{reason} (install it on PATH, or check agent.command and agent.readable)"
            )),
            // A role that changes nothing can safely be asked again.
            Ending::Exited(_) if self.packet.role != Role::Coder => Fault::Unusable(reason),
            _ => Fault::Failed(reason),
        }
    }
}

fn cannot_start(error: io::Error) -> Fault {
    Fault::Unavailable(format!("the agent could not be started: {error}"))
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

/// Whether a variable's name suggests a secret. The others hold paths and model names, which an
/// answer may need to repeat.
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
