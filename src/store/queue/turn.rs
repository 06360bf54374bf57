//! One run at a time for each pull request, in the order of arrival, under an expiring lease.
//!
//! A job whose turn has not come simply ends. Whoever gives up the subject's turn pushes a job
//! for the next in line, in the same transaction, so nothing polls and nothing is forgotten.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::{
    Queue,
    jobs::{self, Job, Place},
};
use crate::{
    domain::delivery::{State, Subject, Work},
    store::sql::{Transaction, sql, time},
};

/// The right to work on a delivery, for as long as it is renewed.
#[derive(Clone, Debug)]
pub struct Lease {
    pub id: String,
    pub subject: Subject,
    pub work: Work,
    /// Counted from 1.
    pub attempt: u32,
    /// The worker that made the previous attempt died.
    pub taken_over: bool,
    /// An earlier attempt may have done part of the work.
    pub repeated: bool,
    /// Somebody asked for this in a comment.
    pub commanded: bool,
    seq: i64,
    /// Tells this holder from an earlier one that is slow rather than dead.
    token: i64,
}

/// What a lease's holder should do now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Held,
    /// Stop: a maintainer said so.
    Cancelled,
    /// Stop: the lease ran out and another worker has it.
    Lost,
}

/// How a lease is given up.
#[derive(Clone, Debug)]
pub enum Release {
    /// The delivery is over. `note` says why, where the state does not.
    Finish {
        state: State,
        note: Option<String>,
    },
    Retry {
        after: Duration,
        error: String,
    },
    /// The process is stopping; the attempt does not count.
    HandBack,
}

#[derive(sqlx::FromRow)]
struct Unfinished {
    seq: i64,
    work: String,
    state: String,
    round: i64,
    attempts: i64,
    /// When the back-off ends or, for one that is running, the lease.
    due_at: i64,
    repeated: bool,
    commanded: bool,
    cancelled: i64,
}

impl Queue {
    /// Takes the delivery's lease, unless it is finished, held, backing off or not yet in turn.
    /// In each of those cases another job will come for it if one is needed.
    pub async fn claim(&self, id: &str) -> Result<Option<Lease>> {
        let mut transaction = self.database.begin().await?;
        let lease = claim(&mut transaction, id, self.lease).await?;
        self.commit(transaction).await?;
        Ok(lease)
    }

    pub async fn standing(&self, lease: &Lease) -> Result<Standing> {
        let query = "SELECT cancelled FROM deliveries WHERE seq = $1 AND token = $2";
        Ok(match self.database.first(sql!(query, lease.seq, lease.token)).await? {
            None => Standing::Lost,
            Some((0_i64,)) => Standing::Held,
            Some(_) => Standing::Cancelled,
        })
    }

    /// The place in line of the last delivery behind this one that asks to review another head.
    pub async fn latest_rival(&self, lease: &Lease) -> Result<Option<i64>> {
        let latest = sql!(
            "SELECT later.seq FROM deliveries this JOIN deliveries later USING (repository, number)
             WHERE this.seq = $1 AND later.seq > $1 AND later.finished_at IS NULL
               AND later.work = 'review' AND later.head <> this.head
             ORDER BY later.seq DESC LIMIT 1",
            lease.seq,
        );
        Ok(self.database.first(latest).await?.map(|(seq,)| seq))
    }

    /// Extends the lease, if it is still held.
    pub async fn renew(&self, lease: &Lease) -> Result<()> {
        let until = Timestamp::now() + self.lease;
        let renewal = "UPDATE deliveries SET due_at = $3 WHERE seq = $1 AND token = $2";
        self.database.execute(sql!(renewal, lease.seq, lease.token, until)).await?;
        Ok(())
    }

    /// Gives up the lease and passes the turn on. Does nothing if the lease was lost.
    pub async fn release(&self, lease: &Lease, release: &Release) -> Result<()> {
        let mut transaction = self.database.begin().await?;
        transaction.exclude(&lease.subject.to_string()).await?;
        let held: Option<(i64,)> = transaction
            .first(sql!(
                "UPDATE deliveries SET token = NULL WHERE seq = $1 AND token = $2 RETURNING round",
                lease.seq,
                lease.token,
            ))
            .await?;
        let Some((round,)) = held else { return Ok(()) };

        let wait_again = "UPDATE deliveries SET state = 'waiting', due_at = $2,
                          attempts = attempts - $3, note = COALESCE($4, note) WHERE seq = $1";
        let now = Timestamp::now();
        let place = |due| Place { lane: lease.work.lane(), round, due };
        let job = Job::Work(lease.id.clone());
        match release {
            Release::Finish { state, note } => {
                finish(&mut transaction, lease.seq, *state, note.as_deref()).await?
            }
            Release::Retry { after, error } => {
                let due = now + *after;
                transaction
                    .execute(sql!(wait_again, lease.seq, due, 0_i64, error.as_str()))
                    .await?;
                jobs::push(&mut transaction, &job, place(Some(due))).await?;
            }
            Release::HandBack => {
                transaction.execute(sql!(wait_again, lease.seq, now, 1_i64, None::<&str>)).await?;
                jobs::push(&mut transaction, &job, place(None)).await?;
            }
        }
        if lease.work != Work::Immediate {
            call_next(&mut transaction, &lease.subject, lease.seq).await?;
        }
        self.commit(transaction).await
    }

    /// Stops the subject's runs, going or waiting, that arrived before `lease`'s delivery.
    /// Returns whether there were any.
    pub async fn cancel_earlier(&self, lease: &Lease) -> Result<bool> {
        let mut transaction = self.database.begin().await?;
        transaction.exclude(&lease.subject.to_string()).await?;
        let stopped = transaction
            .execute(sql!(
                "UPDATE deliveries SET cancelled = 1
                 WHERE finished_at IS NULL AND repository = $1 AND number = $2 AND seq < $3
                   AND work IN ('review', 'request')",
                lease.subject.repository.as_str(),
                lease.subject.number,
                lease.seq,
            ))
            .await?;
        // One that is backing off would otherwise keep the turn until its time came.
        call_next(&mut transaction, &lease.subject, lease.seq).await?;
        self.commit(transaction).await?;
        Ok(stopped > 0)
    }
}

async fn claim(transaction: &mut Transaction, id: &str, length: Duration) -> Result<Option<Lease>> {
    let subject: Option<(String, i64)> = transaction
        .first(sql!("SELECT repository, number FROM deliveries WHERE id = $1", id))
        .await?;
    let Some((repository, number)) = subject else { return Ok(None) };
    let subject = Subject { repository, number: number.try_into()? };
    transaction.exclude(&subject.to_string()).await?;
    let row: Option<Unfinished> = transaction
        .first(sql!(
            "SELECT seq, work, state, round, attempts, due_at, cancelled,
                    started_at IS NOT NULL AS repeated, comment IS NOT NULL AS commanded
             FROM deliveries WHERE id = $1 AND finished_at IS NULL",
            id,
        ))
        .await?;
    let Some(row) = row else { return Ok(None) };
    let (work, state): (Work, State) = (row.work.parse()?, row.state.parse()?);

    let now = Timestamp::now();
    let due = time(row.due_at);
    let in_hand = state == State::Running && due > now;
    if !in_hand && let Some(end) = overtaken(transaction, &subject, &row, work).await? {
        finish(transaction, row.seq, end, None).await?;
        call_next(transaction, &subject, row.seq).await?;
        return Ok(None);
    }
    if due > now {
        let place = Place { lane: work.lane(), round: row.round, due: Some(due) };
        jobs::push(transaction, &Job::Work(id.to_owned()), place).await?;
        return Ok(None);
    }
    // A dead worker's delivery still has the turn.
    let needs_turn = state == State::Waiting && work != Work::Immediate;
    if needs_turn && is_behind(transaction, &subject, row.seq).await? {
        return Ok(None);
    }

    let token = fastrand::i64(..);
    transaction
        .execute(sql!(
            "UPDATE deliveries
             SET state = 'running', attempts = attempts + 1, token = $2, due_at = $3, started_at = $4
             WHERE seq = $1",
            row.seq,
            token,
            now + length,
            now,
        ))
        .await?;
    Ok(Some(Lease {
        id: id.to_owned(),
        subject,
        work,
        attempt: u32::try_from(row.attempts + 1)?,
        taken_over: state == State::Running,
        repeated: row.repeated,
        commanded: row.commanded,
        seq: row.seq,
        token,
    }))
}

/// The state to end in, if something later has made the delivery pointless.
async fn overtaken(
    transaction: &mut Transaction,
    subject: &Subject,
    row: &Unfinished,
    work: Work,
) -> Result<Option<State>> {
    if row.cancelled != 0 {
        return Ok(Some(State::Cancelled));
    }
    if work != Work::Review {
        return Ok(None);
    }
    // Either would review the head that it finds, so it matters not which push came first.
    let later: Option<(i64,)> = transaction
        .first(sql!(
            "SELECT seq FROM deliveries
             WHERE finished_at IS NULL AND repository = $1 AND number = $2 AND seq > $3
               AND work = 'review' LIMIT 1",
            subject.repository.as_str(),
            subject.number,
            row.seq,
        ))
        .await?;
    Ok(later.map(|_| State::Superseded))
}

/// A later delivery can be running too: it committed first, or this one has been revived.
async fn is_behind(transaction: &mut Transaction, subject: &Subject, seq: i64) -> Result<bool> {
    let ahead: Option<(i64,)> = transaction
        .first(sql!(
            "SELECT seq FROM deliveries
             WHERE finished_at IS NULL AND repository = $1 AND number = $2 AND work <> 'immediate'
               AND (seq < $3 OR state = 'running') LIMIT 1",
            subject.repository.as_str(),
            subject.number,
            seq,
        ))
        .await?;
    Ok(ahead.is_some())
}

/// Pushes a job for the first in the subject's line, unless that is `caller` or it is running.
async fn call_next(transaction: &mut Transaction, subject: &Subject, caller: i64) -> Result<()> {
    let first: Option<(i64, String, String, String, i64)> = transaction
        .first(sql!(
            "SELECT seq, id, work, state, round FROM deliveries
             WHERE finished_at IS NULL AND repository = $1 AND number = $2 AND work <> 'immediate'
             ORDER BY seq LIMIT 1",
            subject.repository.as_str(),
            subject.number,
        ))
        .await?;
    if let Some((seq, id, work, state, round)) = first
        && seq != caller
        && state == State::Waiting.as_str()
    {
        let place = Place { lane: work.parse::<Work>()?.lane(), round, due: None };
        jobs::push(transaction, &Job::Work(id), place).await?;
    }
    Ok(())
}

/// The row stays, to recognise duplicates. Only a failed delivery can need its payload again.
async fn finish(
    transaction: &mut Transaction,
    seq: i64,
    state: State,
    note: Option<&str>,
) -> Result<()> {
    transaction
        .execute(sql!(
            "UPDATE deliveries SET state = $2, note = $3, finished_at = $4, token = NULL WHERE seq = $1",
            seq,
            state.as_str(),
            note,
            Timestamp::now(),
        ))
        .await?;
    if state != State::Failed {
        transaction.execute(sql!("DELETE FROM payloads WHERE seq = $1", seq)).await?;
    }
    Ok(())
}
