//! The handle on the queue, with the queries that need no lease.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use tokio::sync::watch;

use super::{
    jobs,
    order::{self, DeliveryRow},
};
use crate::{
    domain::delivery::{Depth, Listed},
    store::{
        connect,
        sql::{Database, Transaction, sql, time},
    },
};

/// This is about the size of a large delivery.
const PROBE_BYTES: usize = 64 * 1024;

#[derive(Clone)]
pub struct Queue {
    database: Database,
    lease_length: Duration,
    /// Wakes this process's workers sooner than their next poll.
    pushed: watch::Sender<()>,
}

impl Queue {
    pub(in crate::store) async fn open(
        database: &Database,
        lease_length: Duration,
    ) -> Result<Self> {
        let database = database.with_own_connections();
        connect::add_job_tables(&database).await?;
        Ok(Self { database, lease_length, pushed: watch::Sender::new(()) })
    }

    /// How long a worker keeps its jobs after its last heartbeat.
    pub fn lease_length(&self) -> Duration {
        self.lease_length
    }

    /// The name and the body of the delivery's event, while they may still be needed.
    pub async fn payload(&self, id: &str) -> Result<Option<(String, String)>> {
        let query = "SELECT event, body FROM deliveries JOIN payloads USING (seq) WHERE id = $1";
        Ok(self.database.first(sql!(query, id)).await?)
    }

    pub async fn contains(&self, id: &str) -> Result<bool> {
        let query = sql!("SELECT seq FROM deliveries WHERE id = $1", id);
        Ok(self.database.first::<(i64,)>(query).await?.is_some())
    }

    /// Up to `limit` deliveries: running, waiting and failed ones first, then the newest.
    pub async fn list(&self, limit: u64) -> Result<Vec<Listed>> {
        let query = "SELECT * FROM deliveries
            ORDER BY CASE state WHEN 'running' THEN 0 WHEN 'waiting' THEN 1 WHEN 'failed' THEN 2 ELSE 3 END,
                     seq DESC
            LIMIT $1";
        let listed = |row: DeliveryRow| Listed {
            subject: row.subject(),
            id: row.id,
            event: row.event,
            work: row.work,
            state: row.state,
            attempts: row.attempts,
            received: time(row.received_at),
            note: row.note,
        };
        Ok(self.database.all(sql!(query, limit)).await?.into_iter().map(listed).collect())
    }

    pub async fn depth(&self) -> Result<Depth> {
        let query = "SELECT COUNT(*) FILTER (WHERE state = 'waiting'),
                            COUNT(*) FILTER (WHERE state = 'running'),
                            (SELECT COUNT(*) FROM deliveries WHERE state = 'failed'),
                            MIN(received_at) FILTER (WHERE state = 'waiting')
                     FROM deliveries WHERE finished_at IS NULL";
        let row: Option<(i64, i64, i64, Option<i64>)> = self.database.first(sql!(query)).await?;
        let (waiting, running, failed, oldest) = row.unwrap_or_default();
        Ok(Depth { waiting, running, failed, oldest_waiting: oldest.map(time) })
    }

    /// Whether any process that works the queue is alive.
    pub async fn has_worker(&self) -> Result<bool> {
        jobs::has_worker(&self.database, self.lease_length.as_secs()).await
    }

    /// Gives a failed delivery a new set of attempts. Returns whether `id` names one.
    pub async fn retry(&self, id: &str) -> Result<bool> {
        let mut transaction = self.database.begin().await?;
        let restarted = order::restart_failed(&mut transaction, id).await?;
        self.commit(transaction).await?;
        Ok(restarted)
    }

    /// Shows that a delivery could be stored now. It writes, since a full disk still reads.
    pub async fn probe(&self) -> Result<()> {
        let filler: String =
            std::iter::repeat_with(fastrand::alphanumeric).take(PROBE_BYTES).collect();
        self.database.execute(sql!("UPDATE probe SET filler = $1", filler.as_str())).await?;
        Ok(())
    }

    /// Claims periodic work that all processes share. Returns true for one caller in each `period`.
    pub async fn claim_periodic(&self, name: &str, period: Duration) -> Result<bool> {
        let now = Timestamp::now();
        let claim = "INSERT INTO chores (name, done_at) VALUES ($1, $2)
                     ON CONFLICT (name) DO UPDATE SET done_at = $2 WHERE chores.done_at <= $3";
        Ok(self.database.execute(sql!(claim, name, now, now - period)).await? > 0)
    }

    /// Deletes deliveries that finished before `cutoff`, and returns how many.
    pub async fn forget_before(&self, cutoff: Timestamp) -> Result<u64> {
        jobs::delete_finished(&self.database).await?;
        let forget = sql!("DELETE FROM deliveries WHERE finished_at < $1", cutoff);
        Ok(self.database.execute(forget).await?)
    }

    pub(super) fn database(&self) -> &Database {
        &self.database
    }

    /// Changes whenever this process may have pushed a job.
    pub(super) fn pushes(&self) -> watch::Receiver<()> {
        self.pushed.subscribe()
    }

    pub(super) async fn commit(&self, transaction: Transaction) -> Result<()> {
        transaction.commit().await?;
        self.pushed.send_replace(());
        Ok(())
    }
}
