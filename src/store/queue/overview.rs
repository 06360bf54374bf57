//! Read-only views of the queue, for metrics, the dashboard and the operator.

use anyhow::Result;

use super::Queue;
use crate::{
    domain::delivery::{Depth, Listed, Subject},
    store::sql::{sql, time},
};

#[derive(sqlx::FromRow)]
struct ListedRow {
    id: String,
    event: String,
    repository: String,
    number: i64,
    work: String,
    state: String,
    attempts: i64,
    received_at: i64,
    note: Option<String>,
}

impl Queue {
    /// Up to `limit` deliveries: running, waiting and failed ones first, then the newest.
    pub async fn list(&self, limit: u64) -> Result<Vec<Listed>> {
        let rows: Vec<ListedRow> = self
            .database
            .all(sql!(
                "SELECT id, event, repository, number, work, state, attempts, received_at, note
                 FROM deliveries
                 ORDER BY CASE state WHEN 'running' THEN 0 WHEN 'waiting' THEN 1 WHEN 'failed' THEN 2 ELSE 3 END,
                          seq DESC
                 LIMIT $1",
                limit,
            ))
            .await?;
        rows.into_iter().map(Listed::try_from).collect()
    }

    pub async fn depth(&self) -> Result<Depth> {
        let row: Option<(i64, i64, i64, Option<i64>)> = self
            .database
            .first(sql!(
                "SELECT COUNT(*) FILTER (WHERE state = 'waiting'),
                        COUNT(*) FILTER (WHERE state = 'running'),
                        (SELECT COUNT(*) FROM deliveries WHERE state = 'failed'),
                        MIN(received_at) FILTER (WHERE state = 'waiting')
                 FROM deliveries WHERE finished_at IS NULL"
            ))
            .await?;
        let (waiting, running, failed, oldest) = row.unwrap_or_default();
        Ok(Depth { waiting, running, failed, oldest_waiting: oldest.map(time) })
    }
}

impl TryFrom<ListedRow> for Listed {
    type Error = anyhow::Error;

    fn try_from(row: ListedRow) -> Result<Self> {
        Ok(Self {
            id: row.id,
            event: row.event,
            subject: Subject { repository: row.repository, number: row.number.try_into()? },
            work: row.work.parse()?,
            state: row.state.parse()?,
            attempts: row.attempts.try_into()?,
            received: time(row.received_at),
            note: row.note,
        })
    }
}
