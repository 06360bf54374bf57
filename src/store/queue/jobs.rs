//! apalis's jobs: what they carry, and how they are pushed, unlocked and deleted.

use anyhow::Result;
use apalis::prelude::TaskBuilder;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::AssertSqlSafe;
use tokio_util::sync::CancellationToken;

use crate::{
    domain::delivery::Lane,
    store::sql::{Database, Transaction, sql},
};

/// apalis stores priorities and attempts in 32 bits.
const LARGEST: usize = i32::MAX as usize;
/// A job fails only when the database does, which is no reason to give its delivery up.
const MAX_ATTEMPTS: usize = LARGEST;

/// What a job asks for, with the id of its delivery. A delivery can have several jobs, and a job
/// can be fetched twice, so the delivery's row decides whether anything is left to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    /// React to a command at once, even if it has to wait.
    #[serde(rename = "acknowledge.v1")]
    Acknowledge(String),
    /// Do what the delivery asks, if it is first in its pull request's order.
    #[serde(rename = "work.v1")]
    Work(String),
}

/// A job that is to be pushed.
pub(super) struct NewJob {
    pub message: Message,
    pub lane: Lane,
    /// Jobs of lower rounds are fetched first.
    pub round: i64,
    pub not_before: Option<Timestamp>,
}

impl NewJob {
    fn priority(&self) -> Result<usize> {
        Ok(LARGEST.saturating_sub(usize::try_from(self.round)?))
    }

    fn first_second(&self) -> Result<Option<u64>> {
        let millisecond = self.not_before.map(|time| u64::try_from(time.as_millisecond()));
        Ok(millisecond.transpose()?.map(|it| it.div_ceil(1000)))
    }
}

/// A job that apalis has locked for this process.
pub struct FetchedJob {
    pub id: String,
    pub lane: Lane,
    pub message: Message,
    /// Fires when the work must stop, because the process is ending or may lose the lock.
    pub interrupt: CancellationToken,
}

pub(super) fn queue_name(lane: Lane) -> &'static str {
    match lane {
        Lane::Runs => "atlasbot-runs",
        Lane::Replies => "atlasbot-replies",
    }
}

/// Pushes jobs as part of `transaction`, so that no delivery is ever stored without one.
pub(super) async fn push(transaction: &mut Transaction, jobs: &[NewJob]) -> Result<()> {
    let Transaction::Postgres(open) = transaction else {
        return push_to_sqlite(transaction, jobs).await;
    };
    for job in jobs {
        let mut task = TaskBuilder::new(serde_json::to_vec(&job.message)?)
            .priority(job.priority()?)
            .max_attempts(MAX_ATTEMPTS);
        if let Some(second) = job.first_second()? {
            task = task.run_at_timestamp(second);
        }
        let (queue, tasks) = (queue_name(job.lane), vec![task.build()]);
        apalis_postgres::queries::push_tasks(&mut **open, queue, tasks).await?;
    }
    Ok(())
}

/// apalis would send a statement for each job, and waiting for those takes longer than the commit.
async fn push_to_sqlite(transaction: &mut Transaction, jobs: &[NewJob]) -> Result<()> {
    const INSERT: &str = "
        INSERT INTO Jobs (id, job, job_type, priority, run_at, max_attempts, metadata)
        SELECT value ->> 0, CAST(value ->> 1 AS BLOB), value ->> 2, value ->> 3,
               COALESCE(value ->> 4, unixepoch()), $2, '{}'
        FROM json_each($1)";
    let row = |job: &NewJob| -> Result<_> {
        let (id, message) = (new_ulid(), serde_json::to_string(&job.message)?);
        Ok(json!([id, message, queue_name(job.lane), job.priority()?, job.first_second()?]))
    };
    let rows = serde_json::to_string(&jobs.iter().map(row).collect::<Result<Vec<_>>>()?)?;
    transaction.execute(sql!(INSERT, rows.as_str(), MAX_ATTEMPTS as u64)).await?;
    Ok(())
}

/// apalis names a job by a ULID: the time in milliseconds and 80 random bits, in Crockford's base 32.
fn new_ulid() -> String {
    const DIGITS: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    let time = u128::from(Timestamp::now().as_millisecond().unsigned_abs());
    let bits = (time << 80) | fastrand::u128(..1 << 80);
    (0..26).rev().map(|place| char::from(DIGITS[(bits >> (5 * place)) as usize % 32])).collect()
}

/// Frees the jobs of a worker that has ended, so that they need not wait for its lease to run out.
pub(super) async fn unlock(database: &Database, worker: &str) -> Result<()> {
    let jobs = if matches!(database, Database::Sqlite(_)) { "Jobs" } else { "apalis.jobs" };
    let statement = AssertSqlSafe(format!(
        "UPDATE {jobs} SET status = 'Pending', lock_by = NULL WHERE lock_by = $1 AND status = 'Queued'"
    ));
    database.execute(sql!(statement, worker)).await?;
    Ok(())
}

/// Whether any worker has sent a heartbeat in the last `seconds`.
pub(super) async fn has_worker(database: &Database, seconds: u64) -> Result<bool> {
    let query = match database {
        Database::Sqlite(_) => "SELECT id FROM Workers WHERE last_seen >= unixepoch() - $1 LIMIT 1",
        Database::Postgres(_) => {
            "SELECT id FROM apalis.workers WHERE last_seen >= now() - $1 * interval '1 second' LIMIT 1"
        }
    };
    Ok(database.first::<(String,)>(sql!(query, seconds)).await?.is_some())
}

/// Deletes finished jobs and long-dead workers. apalis's own vacuum rewrites the whole SQLite
/// file, which would stall webhooks, and never forgets a worker.
pub(super) async fn delete_finished(database: &Database) -> Result<()> {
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
