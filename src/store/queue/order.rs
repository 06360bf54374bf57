//! The order of a pull request's deliveries: one runs at a time, in the order of arrival.
//!
//! The job of a delivery that is not first simply ends. When a delivery stops running, the same
//! transaction pushes a job for the first one, so nothing polls and nothing is forgotten.

use anyhow::Result;
use jiff::Timestamp;

use super::jobs::{self, Message, NewJob};
use crate::{
    domain::{
        delivery::{Lane, State, Subject, Work},
        run_state::RunState,
    },
    store::sql::{Transaction, sql},
};

/// A row of `deliveries`.
#[derive(sqlx::FromRow)]
pub(super) struct DeliveryRow {
    /// Its place in the order of arrival.
    pub seq: i64,
    pub id: String,
    pub event: String,
    repository: String,
    #[sqlx(try_from = "i64")]
    number: u64,
    #[sqlx(try_from = "String")]
    pub work: Work,
    #[sqlx(try_from = "String")]
    pub state: State,
    pub round: i64,
    #[sqlx(try_from = "i64")]
    pub attempts: u32,
    /// When its back-off ends.
    pub due_at: i64,
    /// The job that holds its lease, if any.
    pub job: Option<String>,
    pub received_at: i64,
    pub started_at: Option<i64>,
    pub comment: Option<String>,
    pub note: Option<String>,
    cancelled: i64,
}

impl DeliveryRow {
    /// Reads an unfinished delivery, and holds off other changes to its pull request's order.
    pub async fn lock(transaction: &mut Transaction, id: &str) -> Result<Option<Self>> {
        let query = || sql!("SELECT * FROM deliveries WHERE id = $1 AND finished_at IS NULL", id);
        let Some(unlocked) = transaction.first::<Self>(query()).await? else { return Ok(None) };
        transaction.lock(&unlocked.subject().to_string()).await?;
        Ok(transaction.first(query()).await?)
    }

    pub fn subject(&self) -> Subject {
        Subject { repository: self.repository.clone(), number: self.number }
    }

    /// `cancel` stops runs alone. It affects an approval only once that turns out to need a run.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled != 0 && self.work.lane() == Lane::Runs
    }

    /// Whether this is a review that a later one makes pointless. Either would review the head
    /// that it finds, so it does not matter which push came first.
    pub async fn is_superseded(&self, transaction: &mut Transaction) -> Result<bool> {
        let later_review = "SELECT seq FROM deliveries
            WHERE finished_at IS NULL AND repository = $1 AND number = $2
              AND work = 'review' AND seq > $3 LIMIT 1";
        Ok(self.work == Work::Review && self.finds(transaction, later_review).await?)
    }

    /// Whether another delivery goes first. A later one can be running already, if it was
    /// committed first or this one has been restarted.
    pub async fn must_wait(&self, transaction: &mut Transaction) -> Result<bool> {
        let ahead = "SELECT seq FROM deliveries
            WHERE finished_at IS NULL AND repository = $1 AND number = $2
              AND work <> 'immediate' AND (seq < $3 OR state = 'running') LIMIT 1";
        // A delivery whose worker died is still running, and so keeps its place.
        let is_in_order = self.state == State::Waiting && self.work != Work::Immediate;
        Ok(is_in_order && self.finds(transaction, ahead).await?)
    }

    /// Pushes a job for the delivery.
    pub async fn schedule(
        &self,
        transaction: &mut Transaction,
        not_before: Option<Timestamp>,
    ) -> Result<()> {
        jobs::push(transaction, &[self.new_job(not_before)]).await
    }

    pub fn new_job(&self, not_before: Option<Timestamp>) -> NewJob {
        // A cancelled run only has to be marked as finished, which need not wait for a run slot.
        let lane = if self.is_cancelled() { Lane::Replies } else { self.work.lane() };
        NewJob { message: Message::Work(self.id.clone()), lane, round: self.round, not_before }
    }

    /// Pushes a job for the pull request's first delivery, if that is another one and is waiting.
    pub async fn schedule_first(&self, transaction: &mut Transaction) -> Result<()> {
        let first = sql!(
            "SELECT * FROM deliveries
             WHERE finished_at IS NULL AND repository = $1 AND number = $2 AND work <> 'immediate'
             ORDER BY seq LIMIT 1",
            self.repository.as_str(),
            self.number,
        );
        match transaction.first::<Self>(first).await? {
            Some(first) if first.seq != self.seq && first.state == State::Waiting => {
                first.schedule(transaction, None).await
            }
            _ => Ok(()),
        }
    }

    /// The row stays, to recognise duplicates. Only a failed delivery can need its payload again.
    pub async fn finish(
        &self,
        transaction: &mut Transaction,
        state: State,
        note: Option<&str>,
    ) -> Result<()> {
        let finish = "UPDATE deliveries SET state = $2, note = $3, finished_at = $4, job = NULL
                      WHERE seq = $1";
        transaction.execute(sql!(finish, self.seq, state.as_str(), note, Timestamp::now())).await?;
        if state != State::Failed {
            transaction.execute(sql!("DELETE FROM payloads WHERE seq = $1", self.seq)).await?;
        }
        let of_runs = match state {
            State::Superseded => RunState::Superseded,
            State::Cancelled => RunState::Cancelled,
            State::Failed => RunState::Failed,
            // A run that reaches a gate or answers a question has recorded that already.
            _ => RunState::Refused,
        };
        self.end_runs(transaction, of_runs, note).await
    }

    /// Gives `state` to the delivery's runs that were still going and have no receipt.
    pub async fn end_runs(
        &self,
        transaction: &mut Transaction,
        state: RunState,
        error: Option<&str>,
    ) -> Result<()> {
        let end = "UPDATE runs SET state = CASE WHEN verdict IS NULL THEN $2 ELSE 'finished' END, error = $3
            WHERE id IN (SELECT run FROM delivery_runs WHERE delivery = $1) AND state = 'running'";
        transaction.execute(sql!(end, self.id.as_str(), state.as_str(), error)).await?;
        Ok(())
    }

    async fn finds(&self, transaction: &mut Transaction, query: &'static str) -> Result<bool> {
        let query = sql!(query, self.repository.as_str(), self.number, self.seq);
        Ok(transaction.first::<(i64,)>(query).await?.is_some())
    }
}

/// Gives a failed delivery a new set of attempts. Returns whether `id` names one.
pub(super) async fn restart_failed(transaction: &mut Transaction, id: &str) -> Result<bool> {
    let restart = sql!(
        "UPDATE deliveries
         SET state = 'waiting', attempts = 0, cancelled = 0, round = 0, due_at = $2, finished_at = NULL
         WHERE id = $1 AND state = 'failed' RETURNING *",
        id,
        Timestamp::now(),
    );
    let Some(delivery) = transaction.first::<DeliveryRow>(restart).await? else { return Ok(false) };
    delivery.schedule(transaction, None).await?;
    Ok(true)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::{domain::id::RunId, store::Store};

    #[test]
    fn a_run_that_recorded_no_end_of_its_own_reads_as_refused_once_its_delivery_is_done() {
        let folder = tempfile::tempdir().unwrap();
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let store = Store::open(folder.path(), None, runtime.handle().clone()).unwrap();
        let queue = store.queue(Duration::from_secs(60)).unwrap();
        let insert = "INSERT INTO deliveries (id, event, repository, number, work, round, received_at, due_at)
                      VALUES ('one', 'issue_comment', 'acme/shop', 7, 'request', 0, 0, 0)";
        store.write(sql!(insert)).unwrap();
        let runs = [0, 1].map(|random| RunId::new(Timestamp::UNIX_EPOCH, random));
        for run in &runs {
            store.open_run(run, None).unwrap();
            store.note_delivery(run, "one");
        }
        store.note_end(&runs[1], RunState::Answered, None);

        runtime.block_on(async {
            let mut transaction = queue.database().begin().await.unwrap();
            let delivery = DeliveryRow::lock(&mut transaction, "one").await.unwrap().unwrap();
            delivery.finish(&mut transaction, State::Done, None).await.unwrap();
            queue.commit(transaction).await.unwrap();
        });
        let state = |run: &RunId| store.runs_named(run.as_ref(), 1).unwrap()[0].state;
        assert_eq!(runs.each_ref().map(state), [RunState::Refused, RunState::Answered]);
    }
}
