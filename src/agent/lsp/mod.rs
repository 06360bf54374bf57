//! Trusted plugins' language servers. Each starts in the sandbox when a checkout first needs it.

mod client;
mod diagnostics;
mod disk;
mod inbox;
mod protocol;
mod session;
#[cfg(test)]
mod tests;
mod wire;

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::Result;
use tokio_util::sync::CancellationToken;

pub use self::protocol::{Diagnostic, Location, Lookup, Position};
use self::{client::Client, disk::Snapshot, wire::Wire};
use super::fence::safe_line;
use crate::{
    git::Worktree,
    project::Environment,
    sandbox::{Sandbox, Service},
    skills::LanguageServer,
};

/// A checkout's folder, and a server's place in the run's list.
type SlotKey = (PathBuf, usize);

/// The language servers that one run has started.
#[derive(Default)]
pub struct RunningServers {
    slots: Mutex<HashMap<SlotKey, Arc<Mutex<Slot>>>>,
    /// The servers that have failed, in any checkout. They are not started again.
    failed: Mutex<HashSet<usize>>,
}

/// One server in one checkout. The tasks that share the checkout take turns.
#[derive(Default)]
struct Slot {
    process: Option<Service>,
    client: Option<Client>,
    files: Snapshot,
}

/// The language servers, as one task uses them. No failure of theirs fails the task.
#[derive(Clone, Copy)]
pub struct Workspace<'a> {
    pub running: &'a RunningServers,
    pub servers: &'a [LanguageServer],
    pub sandbox: &'a Sandbox,
    pub worktree: &'a Worktree,
    pub environment: Option<&'a Environment>,
    pub cancel: &'a CancellationToken,
    /// Whether files may change between two calls.
    pub is_edited: bool,
}

impl Workspace<'_> {
    pub fn reads(&self, file: &Path) -> bool {
        self.servers_for(file).next().is_some()
    }

    /// The first server's answer about the symbol at `position`, if any server answers.
    pub fn look_up(
        &self,
        lookup: Lookup,
        (file, text): (&Path, &str),
        position: Position,
    ) -> Option<Vec<Location>> {
        let ask = |client: &mut Client| {
            client.show(file, text)?;
            client.look_up(lookup, file, position)
        };
        self.servers_for(file).find_map(|server| self.with_client(server, file, ask)?)
    }

    /// The errors and warnings that an edit of `file` has caused. A new file has no `before`.
    pub fn caused_by_edit(
        &self,
        file: &Path,
        before: Option<&str>,
        after: &str,
    ) -> Vec<Diagnostic> {
        let ask = |client: &mut Client| diagnostics::caused_by_edit(client, file, before, after);
        let answers = self.servers_for(file).filter_map(|it| self.with_client(it, file, ask));
        answers.flatten().collect()
    }

    fn servers_for(&self, file: &Path) -> impl Iterator<Item = usize> {
        (0..self.servers.len())
            .filter(move |&it| self.servers[it].config.language_of(file).is_some())
    }

    /// Does `work` with a server, unless that has failed or fails now.
    fn with_client<T>(
        &self,
        server: usize,
        file: &Path,
        work: impl FnOnce(&mut Client) -> Result<T>,
    ) -> Option<T> {
        let slot = self.running.slot(self.worktree.path(), server);
        let mut slot = lock(&slot);
        if lock(&self.running.failed).contains(&server) {
            return None;
        }
        let error = match self.ready(&mut slot, &self.servers[server], file).and_then(work) {
            Ok(answer) => return Some(answer),
            Err(error) => error,
        };
        let output = std::mem::take(&mut *slot).process.and_then(|process| process.stop().ok());
        if !self.cancel.is_cancelled() && lock(&self.running.failed).insert(server) {
            let last_words =
                output.as_ref().and_then(|it| it.stderr.trim_end().lines().next_back());
            let last_words = last_words.map(|line| format!(" ({line})")).unwrap_or_default();
            let why = safe_line(&format!("{}: {error:#}{last_words}", self.servers[server].name()));
            tracing::warn!("going on without the language server {why}");
        }
        None
    }

    /// The server's client, once the server runs and knows the files as they are.
    fn ready<'s>(
        &self,
        slot: &'s mut Slot,
        server: &LanguageServer,
        file: &Path,
    ) -> Result<&'s mut Client> {
        let root = self.worktree.path();
        let mut changes = if self.is_edited { slot.files.update(root) } else { Vec::new() };
        let client = match slot.client.take() {
            Some(client) => client,
            None => {
                changes.clear();
                Client::greet(self.start(slot, server)?, &server.config, &server.workspace(root)?)?
            }
        };
        let client = slot.client.insert(client);
        client.begin(file, &changes, self.cancel)?;
        Ok(client)
    }

    fn start(&self, slot: &mut Slot, server: &LanguageServer) -> Result<Wire> {
        let mut job = server.job(self.worktree.path())?;
        if let Some(environment) = self.environment {
            job = environment.apply_without_services(job);
        }
        let (process, pipes) = self.sandbox.spawn(job, self.worktree.removal())?;
        slot.process = Some(process);
        let mut wire = Wire::new(pipes.stdout, pipes.stdin)?;
        wire.begin(self.cancel);
        Ok(wire)
    }
}

impl RunningServers {
    fn slot(&self, checkout: &Path, server: usize) -> Arc<Mutex<Slot>> {
        let mut slots = lock(&self.slots);
        slots.retain(|(checkout, _), _| checkout.exists());
        Arc::clone(slots.entry((checkout.to_owned(), server)).or_default())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
