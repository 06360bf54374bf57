//! The apalis side of the queue: jobs that point at deliveries, and the workers that fetch them.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use apalis::prelude::{BackendExt, BoxDynError, TaskBuilder, WorkerBuilder, WorkerBuilderExt};
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use futures::{StreamExt, future::BoxFuture};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Queue;
use crate::{
    domain::delivery::Lane,
    store::sql::{Database, Transaction, sql},
};

/// How often a worker looks for jobs that another process pushed.
const POLL: Duration = Duration::from_millis(250);
const HEARTBEATS_PER_LEASE: u32 = 5;
/// apalis keeps these in 32 bits.
const LARGEST: usize = i32::MAX as usize;

/// Something to do about a delivery. A job may be fetched twice; the delivery's row decides
/// whether anything is left to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Job {
    /// Show that a command was heard, without waiting for its turn.
    #[serde(rename = "acknowledge.v1")]
    Acknowledge(String),
    /// Do what it asks, if its turn has come.
    #[serde(rename = "work.v1")]
    Work(String),
}

/// Does a job. On an error apalis hands the job out again.
pub type Handler = Arc<dyn Fn(Job) -> BoxFuture<'static, Result<()>> + Send + Sync>;

/// Where a job stands among the others.
pub(super) struct Place {
    pub lane: Lane,
    /// Lower rounds go first.
    pub round: i64,
    pub due: Option<Timestamp>,
}

impl Lane {
    fn queue(self) -> &'static str {
        match self {
            Self::Runs => "atlasbot-runs",
            Self::Replies => "atlasbot-replies",
        }
    }
}

/// Pushes a job as part of `transaction`, so that no delivery is ever stored without one.
pub(super) async fn push(transaction: &mut Transaction, job: &Job, place: Place) -> Result<()> {
    let mut task = TaskBuilder::new(serde_json::to_vec(job)?)
        .priority(LARGEST.saturating_sub(usize::try_from(place.round)?))
        // The delivery counts its own attempts, and says when to give up.
        .max_attempts(LARGEST);
    if let Some(due) = place.due {
        task = task.run_at_timestamp(u64::try_from(due.as_millisecond())?.div_ceil(1000));
    }
    let (queue, tasks) = (place.lane.queue(), vec![task.build()]);
    match transaction {
        Transaction::Sqlite(open) => {
            apalis_sqlite::queries::push_tasks(&mut **open, queue, &tasks).await?
        }
        Transaction::Postgres(open) => {
            apalis_postgres::queries::push_tasks(&mut **open, queue, tasks).await?
        }
    }
    Ok(())
}

impl Queue {
    /// Works a lane, `slots` jobs at a time, until the database fails or the future is dropped.
    /// Jobs that it leaves unfinished go to another worker once its heartbeat has stopped.
    pub async fn work(&self, lane: Lane, slots: usize, handler: Handler) -> Result<()> {
        let name = format!("{}-{:016x}", lane.queue(), fastrand::u64(..));
        let heartbeat = (self.lease / HEARTBEATS_PER_LEASE).max(Duration::from_secs(1));
        let wakes = futures::stream::unfold(self.pushed.subscribe(), |mut pushed| async {
            let _either = tokio::time::timeout(POLL, pushed.changed()).await;
            Some(((), pushed))
        });
        let handle = move |job: Job| {
            let done = handler(job);
            async move { done.await.map_err(BoxDynError::from) }
        };
        macro_rules! run {
            ($storage:ident, $config:path, $pool:expr) => {{
                let config = $config()
                    .queue(lane.queue())
                    // A job fetched ahead would be kept from workers that are free.
                    .batch_size(1)
                    .heartbeat_interval(heartbeat)
                    .missed_heartbeats(HEARTBEATS_PER_LEASE as usize - 1)
                    .lock_tasks(false);
                let storage = $storage::<Job>::new($pool).with_config(config);
                WorkerBuilder::new(name.as_str())
                    .backend(storage.poll_with_stream(wakes.boxed()))
                    .concurrency(slots)
                    .build(handle)
                    .run()
                    .await
            }};
        }
        match &self.database {
            Database::Sqlite(pool) => run!(SqliteStorage, apalis_sqlite::Config::default, pool)?,
            Database::Postgres(pool) => {
                run!(PostgresStorage, apalis_postgres::Config::default, pool)?
            }
        }
        Ok(())
    }
}

/// Deletes finished jobs and long-dead workers. apalis's own vacuum rewrites the whole SQLite
/// file, which would stall webhooks, and never forgets a worker.
pub(super) async fn forget_finished(database: &Database) -> Result<()> {
    let statements = match database {
        Database::Sqlite(_) => [
            "DELETE FROM Jobs WHERE status = 'Done'",
            "DELETE FROM Workers WHERE last_seen < unixepoch('now', '-1 day')
             AND NOT EXISTS (SELECT 1 FROM Jobs WHERE lock_by = Workers.id)",
        ],
        Database::Postgres(_) => [
            "DELETE FROM apalis.jobs WHERE status = 'Done'",
            "DELETE FROM apalis.workers WHERE last_seen < now() - interval '1 day'
             AND NOT EXISTS (SELECT 1 FROM apalis.jobs WHERE lock_by = workers.id)",
        ],
    };
    for statement in statements {
        database.execute(sql!(statement)).await?;
    }
    Ok(())
}
