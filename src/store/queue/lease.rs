//! The right to work on a delivery. It lasts for as long as apalis keeps its job locked.

use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::{deliveries::Queue, jobs::FetchedJob, order::DeliveryRow};
use crate::{
    domain::{
        delivery::{State, Subject, Work},
        run_state::RunState,
    },
    store::sql::{Transaction, sql, time},
};

/// One attempt's hold on a delivery.
#[derive(Clone)]
pub struct Lease {
    /// The delivery's id.
    pub id: String,
    pub subject: Subject,
    pub work: Work,
    /// The number of this attempt, counted from 1.
    pub attempt: u32,
    /// The worker that made the previous attempt died.
    pub taken_over: bool,
    /// An earlier attempt may have done part of the work.
    pub resumed: bool,
    /// Somebody asked for this in a comment.
    pub is_command: bool,
    queue: Queue,
    /// No job makes two attempts, so this tells the holder from an earlier one that was only slow.
    job: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeaseStatus {
    Held,
    /// A maintainer has cancelled the run.
    Cancelled,
    /// The delivery has gone to another worker.
    Lost,
}

/// What becomes of a delivery when its lease is given up.
#[derive(Clone, Debug)]
pub enum Release {
    /// The delivery is over. `note` says why, where the state does not.
    Finish { state: State, note: Option<String> },
    /// The attempt failed, and another follows.
    Retry { after: Duration, error: String },
    /// The attempt was interrupted, and does not count.
    HandBack,
    /// The command needs a run, so it goes on as a request. The attempt does not count.
    AwaitRunSlot,
}

impl Lease {
    /// Starts an attempt at the delivery `id`, if `job` may. If it may not, and the delivery is
    /// unfinished, another job will come for it.
    pub async fn claim(queue: &Queue, job: &FetchedJob, id: &str) -> Result<Option<Self>> {
        let mut transaction = queue.database().begin().await?;
        let Some(delivery) = DeliveryRow::lock(&mut transaction, id).await? else {
            return Ok(None);
        };
        let starts = admit(&mut transaction, &delivery, job).await?;
        if starts {
            let start = "UPDATE deliveries
                SET state = 'running', attempts = attempts + 1, job = $2, started_at = $3
                WHERE id = $1";
            transaction.execute(sql!(start, id, job.id.as_str(), Timestamp::now())).await?;
            delivery.end_runs(&mut transaction, RunState::Interrupted, None).await?;
        }
        queue.commit(transaction).await?;
        Ok(starts.then(|| Self {
            id: id.to_owned(),
            subject: delivery.subject(),
            work: delivery.work,
            attempt: delivery.attempts + 1,
            taken_over: delivery.state == State::Running,
            resumed: delivery.started_at.is_some(),
            is_command: delivery.comment.is_some(),
            queue: queue.clone(),
            job: job.id.clone(),
        }))
    }

    pub async fn status(&self) -> Result<LeaseStatus> {
        let query = "SELECT * FROM deliveries WHERE id = $1 AND job = $2";
        let query = sql!(query, self.id.as_str(), self.job.as_str());
        Ok(match self.queue.database().first::<DeliveryRow>(query).await? {
            None => LeaseStatus::Lost,
            Some(delivery) if delivery.is_cancelled() => LeaseStatus::Cancelled,
            Some(_) => LeaseStatus::Held,
        })
    }

    /// The sequence number of the last delivery behind this one that asks to review another head.
    pub async fn latest_review_of_another_head(&self) -> Result<Option<i64>> {
        let latest = sql!(
            "SELECT later.seq FROM deliveries this JOIN deliveries later USING (repository, number)
             WHERE this.id = $1 AND later.seq > this.seq AND later.finished_at IS NULL
               AND later.work = 'review' AND later.head <> this.head
             ORDER BY later.seq DESC LIMIT 1",
            self.id.as_str(),
        );
        Ok(self.queue.database().first(latest).await?.map(|(seq,)| seq))
    }

    /// Gives the lease up, and lets the pull request's next delivery start. Does nothing if the
    /// lease was lost.
    pub async fn release(&self, release: &Release) -> Result<()> {
        let Some((mut transaction, mut delivery)) = self.lock().await? else { return Ok(()) };
        if let Release::Finish { state, note } = release {
            delivery.finish(&mut transaction, *state, note.as_deref()).await?;
        } else {
            let (attempts, due, note) = match release {
                Release::Retry { after, error } => {
                    (self.attempt, Some(Timestamp::now() + *after), Some(error.as_str()))
                }
                _ => (self.attempt - 1, None, None),
            };
            if matches!(release, Release::AwaitRunSlot) {
                delivery.work = Work::Request;
            }
            let wait = sql!(
                "UPDATE deliveries SET state = 'waiting', job = NULL,
                    work = $2, attempts = $3, due_at = $4, note = COALESCE($5, note)
                 WHERE seq = $1",
                delivery.seq,
                delivery.work.as_str(),
                i64::from(attempts),
                due.unwrap_or_else(Timestamp::now),
                note,
            );
            transaction.execute(wait).await?;
            let of_runs = if note.is_some() { RunState::Failed } else { RunState::Interrupted };
            delivery.end_runs(&mut transaction, of_runs, note).await?;
            delivery.schedule(&mut transaction, due).await?;
        }
        if self.work != Work::Immediate {
            delivery.schedule_first(&mut transaction).await?;
        }
        self.queue.commit(transaction).await
    }

    /// Cancels the pull request's runs, going or waiting, that arrived before this delivery, and
    /// with them any run that a waiting approval would start. Returns whether there were any runs.
    pub async fn cancel_earlier_runs(&self) -> Result<bool> {
        let Some((mut transaction, delivery)) = self.lock().await? else {
            bail!("another worker has taken this command over")
        };
        let cancel = sql!(
            "UPDATE deliveries SET cancelled = 1
             WHERE finished_at IS NULL AND repository = $1 AND number = $2 AND seq < $3
               AND work <> 'immediate' RETURNING *",
            self.subject.repository.as_str(),
            self.subject.number,
            delivery.seq,
        );
        let earlier: Vec<DeliveryRow> = transaction.all(cancel).await?;
        if !earlier.iter().any(DeliveryRow::is_cancelled) {
            // The transaction rolls back, since the commenter is told that nothing was stopped.
            return Ok(false);
        }
        // A run that is backing off would otherwise hold the others up until its time came.
        delivery.schedule_first(&mut transaction).await?;
        self.queue.commit(transaction).await?;
        Ok(true)
    }

    /// Starts a transaction on the delivery, unless the lease was lost.
    async fn lock(&self) -> Result<Option<(Transaction, DeliveryRow)>> {
        let mut transaction = self.queue.database().begin().await?;
        let delivery = DeliveryRow::lock(&mut transaction, &self.id).await?;
        let held = delivery.filter(|delivery| delivery.job.as_ref() == Some(&self.job));
        Ok(held.map(|delivery| (transaction, delivery)))
    }
}

/// Whether `job` may start an attempt. If not, this finishes or reschedules the delivery as needed.
async fn admit(
    transaction: &mut Transaction,
    delivery: &DeliveryRow,
    job: &FetchedJob,
) -> Result<bool> {
    if let Some(holder) = &delivery.job {
        // apalis has taken the holder's job back. The next attempt gets a new job, because a
        // worker that was only slow can still mark this one as done.
        if *holder == job.id {
            let revoke = sql!("UPDATE deliveries SET job = NULL WHERE seq = $1", delivery.seq);
            transaction.execute(revoke).await?;
            delivery.schedule(transaction, None).await?;
        }
        return Ok(false);
    }
    let is_cancelled = delivery.is_cancelled();
    if is_cancelled || delivery.is_superseded(transaction).await? {
        let state = if is_cancelled { State::Cancelled } else { State::Superseded };
        delivery.finish(transaction, state, None).await?;
        delivery.schedule_first(transaction).await?;
        return Ok(false);
    }
    // The job is in the wrong lane if it was pushed before the delivery came to need a run slot.
    let due = Some(time(delivery.due_at)).filter(|due| *due > Timestamp::now());
    if due.is_some() || job.lane != delivery.work.lane() {
        delivery.schedule(transaction, due).await?;
        return Ok(false);
    }
    Ok(!delivery.must_wait(transaction).await?)
}
