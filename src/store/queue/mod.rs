//! The server's durable queue of webhook deliveries.
//!
//! apalis stores the jobs, hands them to workers and takes them back from dead ones. Our own
//! `deliveries` table adds what it has no notion of: duplicates, one run at a time for each pull
//! request, supersession and fairness. Unlike the rest of the store, this part is asynchronous.

mod intake;
mod jobs;
mod overview;
mod turn;

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use tokio::sync::watch;

pub use self::{
    intake::{Accepted, Intake},
    jobs::{Handler, Job},
    turn::{Lease, Release, Standing},
};
use super::sql::{Database, Transaction, sql};

/// About the size of a large delivery.
const PROBE_BYTES: usize = 64 * 1024;

#[derive(Clone)]
pub struct Queue {
    database: Database,
    lease: Duration,
    /// Wakes this process's workers sooner than their next poll.
    pushed: watch::Sender<()>,
}

/// An event as GitHub sent it.
pub struct Payload {
    pub event: String,
    pub body: String,
}

impl Queue {
    pub(super) async fn open(database: Database, lease: Duration) -> Result<Self> {
        super::connect::add_job_tables(&database).await?;
        Ok(Self { database, lease, pushed: watch::Sender::new(()) })
    }

    /// How long a lease lasts unless it is renewed.
    pub fn lease_length(&self) -> Duration {
        self.lease
    }

    /// The delivery's payload, while it may still be needed.
    pub async fn payload(&self, id: &str) -> Result<Option<Payload>> {
        let query = "SELECT event, body FROM deliveries JOIN payloads USING (seq) WHERE id = $1";
        let row = self.database.first(sql!(query, id)).await?;
        Ok(row.map(|(event, body)| Payload { event, body }))
    }

    pub async fn knows(&self, id: &str) -> Result<bool> {
        let query = sql!("SELECT seq FROM deliveries WHERE id = $1", id);
        Ok(self.database.first::<(i64,)>(query).await?.is_some())
    }

    /// Starts a failed delivery afresh. Returns whether `id` names one.
    pub async fn retry(&self, id: &str) -> Result<bool> {
        let mut transaction = self.database.begin().await?;
        let revived = intake::revive(&mut transaction, id).await?;
        self.commit(transaction).await?;
        Ok(revived)
    }

    /// Shows that a delivery could be stored now. It writes, since a full disk still reads.
    pub async fn probe(&self) -> Result<()> {
        let filler: String =
            std::iter::repeat_with(fastrand::alphanumeric).take(PROBE_BYTES).collect();
        self.database.execute(sql!("UPDATE probe SET filler = $1", filler.as_str())).await?;
        Ok(())
    }

    /// Whether it falls to this process to do a chore that all of them share: true for one caller
    /// in each `period`.
    pub async fn take_chore(&self, name: &str, period: Duration) -> Result<bool> {
        let now = Timestamp::now();
        let taken = self
            .database
            .execute(sql!(
                "INSERT INTO chores (name, done_at) VALUES ($1, $2)
                 ON CONFLICT (name) DO UPDATE SET done_at = $2 WHERE chores.done_at <= $3",
                name,
                now,
                now - period,
            ))
            .await?;
        Ok(taken > 0)
    }

    /// Deletes deliveries that finished before `cutoff`, and returns how many.
    pub async fn forget_before(&self, cutoff: Timestamp) -> Result<u64> {
        jobs::forget_finished(&self.database).await?;
        let forget = sql!("DELETE FROM deliveries WHERE finished_at < $1", cutoff);
        Ok(self.database.execute(forget).await?)
    }

    async fn commit(&self, transaction: Transaction) -> Result<()> {
        transaction.commit().await?;
        self.pushed.send_replace(());
        Ok(())
    }
}
