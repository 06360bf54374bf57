//! A run's ledger, written through to the store.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use jiff::Timestamp;

use crate::{
    domain::{
        id::RunId,
        ledger::{Entry, Event, Ledger},
    },
    store::{Store, Subject},
};

pub struct Journal {
    run: RunId,
    store: Store,
    ledger: Mutex<Ledger>,
}

impl Journal {
    pub fn open(store: &Store, run: RunId, subject: Option<&Subject>) -> Result<Self> {
        store.open_run(&run, subject)?;
        Ok(Self { run, store: store.clone(), ledger: Mutex::default() })
    }

    pub fn run(&self) -> &RunId {
        &self.run
    }

    /// Refuses an illegal transition. Otherwise the event is stored before this returns.
    pub fn record(&self, event: Event) -> Result<()> {
        let mut ledger = self.ledger();
        ledger.append(event.clone())?;
        self.store.append(&self.run, &Entry::new(Timestamp::now(), event))
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
