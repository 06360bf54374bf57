//! Stores deliveries durably, sharing one commit among those that arrive together.

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use tokio::{
    runtime::Handle,
    sync::{mpsc, oneshot},
    task::spawn_blocking,
};

use super::{
    Queue,
    jobs::{self, Job, Place},
};
use crate::{
    domain::delivery::{Delivery, Lane, Work},
    store::sql::{Transaction, sql},
};

const BATCH: usize = 64;

/// What became of a delivery. Either way it is on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accepted {
    New,
    Duplicate,
}

type Submission = (Delivery, oneshot::Sender<Result<Accepted>>);

/// The way into the queue.
#[derive(Clone)]
pub struct Intake(mpsc::Sender<Submission>);

impl Intake {
    /// Starts the writer, which ends with the last clone. It has a thread to itself: as a task, it
    /// would wait behind the requests' signature checks after every statement.
    pub fn start(queue: Queue) -> Self {
        let (sender, receiver) = mpsc::channel(BATCH);
        spawn_blocking(|| Handle::current().block_on(write_batches(queue, receiver)));
        Self(sender)
    }

    /// Returns once the delivery would survive a power cut.
    pub async fn accept(&self, delivery: Delivery) -> Result<Accepted> {
        let stopped = "the queue's writer has stopped";
        let (reply, answer) = oneshot::channel();
        self.0.send((delivery, reply)).await.ok().context(stopped)?;
        answer.await.context(stopped)?
    }
}

async fn write_batches(queue: Queue, mut submissions: mpsc::Receiver<Submission>) {
    let mut batch = Vec::new();
    while submissions.recv_many(&mut batch, BATCH).await > 0 {
        let (deliveries, replies): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
        let written = write(&queue, &deliveries).await;
        for (index, reply) in replies.into_iter().enumerate() {
            let answer = match &written {
                Ok(accepted) => Ok(accepted[index]),
                Err(error) => Err(anyhow!("{error}")),
            };
            // The sender may have hung up; its delivery is stored all the same.
            reply.send(answer).ok();
        }
    }
}

async fn write(queue: &Queue, deliveries: &[Delivery]) -> Result<Vec<Accepted>> {
    let mut transaction = queue.database.begin().await?;
    let mut accepted = Vec::with_capacity(deliveries.len());
    for delivery in deliveries {
        accepted.push(insert(&mut transaction, delivery).await?);
    }
    queue.commit(transaction).await?;
    Ok(accepted)
}

/// A repository's unfinished deliveries take one round each, and a repository with none joins the
/// round now being served. So a backlog in one repository delays no other by more than a job.
async fn insert(transaction: &mut Transaction, delivery: &Delivery) -> Result<Accepted> {
    let id = delivery.id.as_str();
    // Without the cast, SQLite would plan the statement anew for each delivery.
    let inserted = transaction
        .first(sql!(
            "INSERT INTO deliveries
                (id, comment, event, repository, number, work, head, received_at, due_at, round)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8, COALESCE(
                (SELECT MAX(round) + 1 FROM deliveries
                 WHERE finished_at IS NULL AND repository = CAST($4 AS TEXT)),
                (SELECT MIN(round) FROM deliveries WHERE finished_at IS NULL),
                0))
             ON CONFLICT DO NOTHING RETURNING seq, round",
            id,
            delivery.comment.as_deref(),
            delivery.event.as_str(),
            delivery.subject.repository.as_str(),
            delivery.subject.number,
            delivery.work.as_str(),
            delivery.head.as_deref(),
            Timestamp::now(),
        ))
        .await?;
    let Some((seq, round)): Option<(i64, i64)> = inserted else {
        let revived = revive(transaction, id).await?;
        return Ok(if revived { Accepted::New } else { Accepted::Duplicate });
    };
    transaction
        .execute(sql!(
            "INSERT INTO payloads (seq, body) VALUES ($1, $2)",
            seq,
            delivery.body.as_str()
        ))
        .await?;

    let place = |lane| Place { lane, round, due: None };
    if delivery.comment.is_some() && delivery.work != Work::Immediate {
        jobs::push(transaction, &Job::Acknowledge(id.to_owned()), place(Lane::Replies)).await?;
    }
    jobs::push(transaction, &Job::Work(id.to_owned()), place(delivery.work.lane())).await?;
    Ok(Accepted::New)
}

/// Gives a failed delivery a new set of attempts. Returns whether `id` names one.
pub(super) async fn revive(transaction: &mut Transaction, id: &str) -> Result<bool> {
    let revived: Option<(String,)> = transaction
        .first(sql!(
            "UPDATE deliveries
             SET state = 'waiting', attempts = 0, round = 0, due_at = $2, finished_at = NULL
             WHERE id = $1 AND state = 'failed' RETURNING work",
            id,
            Timestamp::now(),
        ))
        .await?;
    let Some((work,)) = revived else { return Ok(false) };
    let place = Place { lane: work.parse::<Work>()?.lane(), round: 0, due: None };
    jobs::push(transaction, &Job::Work(id.to_owned()), place).await?;
    Ok(true)
}
