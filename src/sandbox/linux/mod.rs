//! Starts a job under one of Linux's back ends, and keeps hold of all its processes.

mod bubblewrap;
mod landlock;
mod process_tracker;
mod restrictions;
mod seccomp;
mod watchdog;

use std::{
    io,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process_group};

use super::{
    Network, Settings,
    launch::{Launch, SHELL},
    settings::Limits,
};
use crate::domain::{receipt::Confinement, suite::Ending};
use bubblewrap::Bubblewrap;
use process_tracker::{ProcessTracker, Tag};
use restrictions::Restrictions;
use watchdog::Watchdog;

/// Every process of one job. Dropping it kills them.
pub struct ProcessTree {
    root: Child,
    tracker: ProcessTracker,
    bubblewrap: Option<Bubblewrap>,
    /// Ends the job if atlasbot is killed first. Bubblewrap needs it too, because its namespace
    /// is tied to our life only after the command has started.
    _watchdog: Watchdog,
    killed: bool,
}

impl ProcessTree {
    pub fn spawn(launch: &Launch, settings: &Settings) -> io::Result<Self> {
        let tag = Tag::new();
        let watchdog = Watchdog::start(tag, launch.scratch.root())?;
        let mut restrictions = Restrictions::tagged(tag);
        let (mut command, bubblewrap) = match launch.confinement {
            Confinement::Bubblewrap => {
                let bubblewrap = Bubblewrap::prepare(launch)?;
                restrictions.inherited = bubblewrap.descriptors()?;
                restrictions.landlock = landlock::abstract_sockets_only()?;
                restrictions.filter = Some(seccomp::for_bubblewrap()?);
                (bubblewrap.command(launch, &restrictions.inherited), Some(bubblewrap))
            }
            Confinement::Landlock => {
                let ip = settings.allow_ip || launch.network != Network::None;
                restrictions.drop_capabilities = true;
                restrictions.landlock = Some(landlock::ruleset(launch, settings)?);
                restrictions.filter = Some(seccomp::for_landlock(ip, settings)?);
                (shell(launch), None)
            }
            Confinement::None => (shell(launch), None),
        };
        restrictions.apply_to(&mut command);
        let root =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let tracker = ProcessTracker::new(tag);
        Ok(Self { root, tracker, bubblewrap, _watchdog: watchdog, killed: false })
    }

    pub fn root(&mut self) -> &mut Child {
        &mut self.root
    }

    /// The limit on processes or memory that the job is over, if any.
    pub fn exceeded_limit(&mut self, limits: &Limits) -> Option<Ending> {
        let members = self.tracker.members();
        if members.len() > limits.processes {
            return Some(Ending::TooManyProcesses);
        }
        process_tracker::use_more_memory_than(&members, limits.memory_bytes)
            .then_some(Ending::OutOfMemory)
    }

    /// Whether the back end exited before the command could start.
    pub fn failed_to_start(&mut self) -> io::Result<bool> {
        match &mut self.bubblewrap {
            Some(bubblewrap) => Ok(!bubblewrap.ran_the_command()?),
            None => Ok(false),
        }
    }

    /// Kills every process and waits until they are gone.
    pub fn kill(&mut self) {
        if std::mem::replace(&mut self.killed, true) {
            return;
        }
        // One signal to the group outruns a fork bomb. Once the root has been reaped its id may
        // be someone else's, so then only the tracker is safe.
        if matches!(self.root.try_wait(), Ok(None)) {
            let _ = kill_process_group(Pid::from_child(&self.root), Signal::KILL);
        }
        let _ = self.root.wait();
        self.tracker.kill_all();
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.kill();
    }
}

fn shell(launch: &Launch) -> Command {
    let mut command = Command::new(SHELL);
    command
        .args(["-c", "--", &launch.script])
        .current_dir(&launch.cwd)
        .env_clear()
        .envs(&launch.env);
    command
}
