//! A run's ledger, written through to the store, and the means by which a run resumes.
//!
//! A resumed run simply starts again. Each step that the ledger shows as finished returns its
//! recorded result at once, so the run passes through the same stages and counts the same passes
//! until it reaches the first step that never finished.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};

use super::vault::Vault;
use crate::{
    domain::{
        context_graph::ContextGraph,
        id::RunId,
        ledger::{Entry, Event, Ledger},
    },
    store::Store,
};

/// One lane of a run's ledger: the run's own, or that of one attempt at a node.
pub struct Journal {
    run: RunId,
    store: Store,
    /// What the store holds for the whole run.
    entries: Arc<Mutex<Vec<Entry>>>,
    vault: Option<Arc<Vault>>,
    lane: Option<String>,
    /// What this lane has been through in this process.
    ledger: Mutex<Ledger>,
}

impl Journal {
    /// Opens a run that the store knows, with whatever it has recorded.
    pub fn open(store: &Store, run: RunId) -> Result<Self> {
        let entries = Arc::new(Mutex::new(store.entries(&run)?));
        Ok(Self {
            run,
            store: store.clone(),
            entries,
            vault: None,
            lane: None,
            ledger: Mutex::default(),
        })
    }

    /// From now on, the commits that a result names are stored before it.
    pub fn keeping_commits(self, vault: Vault) -> Self {
        Self { vault: Some(Arc::new(vault)), ..self }
    }

    pub fn lane(&self, name: String) -> Self {
        let (run, store, entries) = (self.run.clone(), self.store.clone(), self.entries.clone());
        Self {
            run,
            store,
            entries,
            vault: self.vault.clone(),
            lane: Some(name),
            ledger: Mutex::default(),
        }
    }

    pub fn run(&self) -> &RunId {
        &self.run
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Refuses an illegal transition. Otherwise the event is in the store when this returns; a
    /// resumed run that passes it again does not store it twice.
    pub fn record(&self, event: Event) -> Result<()> {
        let mut ledger = self.ledger();
        ledger.append(event.clone())?;
        let passed = ledger.events().iter().filter(|earlier| **earlier == event).count();
        let stored =
            self.entries().iter().filter(|e| e.lane == self.lane && e.event == event).count();
        if passed > stored { self.append(event, None) } else { Ok(()) }
    }

    /// Stores an event, and in the same write the result of the step that it ends.
    pub fn append(&self, event: Event, done: Option<(&str, serde_json::Value)>) -> Result<()> {
        let (step, result) = done.map(|(step, result)| (step.to_owned(), result)).unzip();
        if let (Some(vault), Some(result)) = (&self.vault, &result) {
            vault.keep(result)?;
        }
        let mut entries = self.entries();
        let lane = self.lane.clone();
        let entry = Entry { lane, step, result, ..Entry::new(Timestamp::now(), event) };
        self.store.append(&self.run, &entry)?;
        entries.push(entry);
        Ok(())
    }

    /// The result of a step, if it has finished.
    pub fn recall<T: DeserializeOwned>(&self, step: &str) -> Option<T> {
        recall(&self.entries(), self.lane.as_deref(), step)
    }

    /// Does a step, unless the ledger has its result.
    pub fn once<T: Serialize + DeserializeOwned>(
        &self,
        step: &str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if let Some(result) = self.recall(step) {
            return Ok(result);
        }
        let result = work()?;
        self.append(Event::Settled, Some((step, serde_json::to_value(&result)?)))?;
        Ok(result)
    }

    pub fn context_graph(&self) -> String {
        let entries = self.entries();
        let own = entries.iter().filter(|entry| entry.lane == self.lane);
        let own: Vec<_> = own.map(|entry| Entry::new(entry.at, entry.event.clone())).collect();
        ContextGraph(&own).to_string()
    }
}

pub fn recall<T: DeserializeOwned>(entries: &[Entry], lane: Option<&str>, step: &str) -> Option<T> {
    let is_it =
        |entry: &&Entry| entry.lane.as_deref() == lane && entry.step.as_deref() == Some(step);
    T::deserialize(entries.iter().rfind(is_it)?.result.as_ref()?).ok()
}
