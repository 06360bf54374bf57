//! What the workers have found wrong, kept where the process that serves the dashboard can read it.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::{
    Store,
    sql::{Statement, sql, time},
};
use crate::domain::{
    health::{Dependency, Errors, Trouble},
    id::RunId,
};

/// How long a failed delivery counts against the server's health.
const FAILURES_MATTER_FOR: SignedDuration = SignedDuration::from_hours(24);

impl Store {
    /// Records that `dependency` has just failed with `error`, or else that it works.
    pub fn note_health(&self, dependency: Dependency, error: Option<&str>, run: Option<&RunId>) {
        self.note(match error {
            None => sql!("DELETE FROM troubles WHERE dependency = $1", dependency.as_str()),
            Some(message) => sql!(
                "INSERT INTO troubles (dependency, message, run, last_seen, times) VALUES ($1, $2, $3, $4, 1)
                 ON CONFLICT (dependency) DO UPDATE
                 SET message = $2, run = $3, last_seen = $4, times = troubles.times + 1",
                dependency.as_str(),
                message,
                run.map(AsRef::<str>::as_ref),
                Timestamp::now(),
            ),
        });
    }

    pub fn troubles(&self) -> Result<Vec<Trouble>> {
        let rows: Vec<(String, String, Option<String>, i64, i64)> =
            self.read(sql!("SELECT dependency, message, run, last_seen, times FROM troubles"))?;
        let troubles = Dependency::ALL.into_iter().filter_map(|dependency| {
            let (_, message, run, last_seen, times) =
                rows.iter().find(|(word, ..)| word == dependency.as_str())?;
            Some(Trouble {
                dependency,
                message: message.clone(),
                run: run.as_ref().and_then(|run| run.parse().ok()),
                last_seen: time(*last_seen),
                times: times.unsigned_abs(),
            })
        });
        Ok(troubles.collect())
    }

    /// The deliveries that wait for another attempt.
    pub fn retrying(&self) -> Result<Errors> {
        self.errors(sql!(
            "SELECT COUNT(*), MAX(note) FROM deliveries
             WHERE state = 'waiting' AND attempts > 0 AND note IS NOT NULL"
        ))
    }

    /// The deliveries that failed lately, unless later work on the same subject has succeeded.
    pub fn recent_failures(&self) -> Result<Errors> {
        self.errors(sql!(
            "SELECT COUNT(*), MAX(note) FROM deliveries failed
             WHERE state = 'failed' AND finished_at > $1 AND 'done' NOT IN (
                SELECT state FROM deliveries WHERE repository = failed.repository AND number = failed.number
                  AND seq > failed.seq AND work IN (failed.work, 'request'))",
            Timestamp::now() - FAILURES_MATTER_FOR,
        ))
    }

    fn errors(&self, query: Statement) -> Result<Errors> {
        let (count, example) = self.read::<(i64, Option<String>)>(query)?.pop().unwrap_or_default();
        Ok(Errors { count: count.try_into()?, example: example.unwrap_or_default() })
    }
}
