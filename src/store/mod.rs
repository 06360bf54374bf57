//! What must outlive the process: ledgers, receipts and the queue, in SQLite or PostgreSQL.

mod advice;
mod connect;
mod health;
mod history;
mod large_values;
mod ledger;
mod lists;
mod open_reviews;
pub mod queue;
mod run_states;
mod sql;

use std::{path::Path, time::Duration};

use anyhow::{Context, Result};
use secrecy::SecretString;
use tokio::runtime::Handle;

pub use self::open_reviews::OpenReview;
use self::{
    queue::Queue,
    sql::{Database, Row, Statement},
};

/// The database. Its methods block, so they must not be called from asynchronous code.
#[derive(Clone)]
pub struct Store {
    database: Database,
    runtime: Handle,
}

impl Store {
    /// Opens the database at `url`, or else SQLite in the folder `data_dir`, creating and upgrading
    /// it as needed. Any number of processes may do so at once.
    pub fn open(data_dir: &Path, url: Option<&SecretString>, runtime: Handle) -> Result<Self> {
        let database = runtime.block_on(connect::open(data_dir, url))?;
        Ok(Self { database, runtime })
    }

    /// The queue of deliveries. A worker that is silent for `lease` is taken to be dead.
    pub fn queue(&self, lease: Duration) -> Result<Queue> {
        self.runtime.block_on(Queue::open(&self.database, lease))
    }

    fn write(&self, statement: Statement) -> Result<u64> {
        let written = self.runtime.block_on(self.database.execute(statement));
        written.context("cannot write to the database")
    }

    fn read<T: Row>(&self, statement: Statement) -> Result<Vec<T>> {
        let rows = self.runtime.block_on(self.database.all(statement));
        rows.context("cannot read the database")
    }
}
