//! Stores deliveries durably, sharing one commit among those that arrive together.

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot};

use super::{
    deliveries::Queue,
    jobs::{self, Message, NewJob},
    order::{self, DeliveryRow},
};
use crate::{
    domain::delivery::{Delivery, Lane, Work},
    store::sql::{Statement, Transaction},
};

/// Each size of batch has its own statements, which the connection keeps prepared.
const BATCH: usize = 16;

/// What became of a delivery. Either way it is on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accepted {
    New,
    Duplicate,
}

type Submission = (Delivery, oneshot::Sender<Result<Accepted>>);

/// Stores deliveries in the queue.
#[derive(Clone)]
pub struct Intake(mpsc::Sender<Submission>);

impl Intake {
    /// Starts the task that writes; it ends with the last clone.
    pub fn start(queue: Queue) -> Self {
        let (sender, receiver) = mpsc::channel(BATCH);
        tokio::spawn(write_batches(queue, receiver));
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

/// Waiting for each statement's answer costs more than running it, so the batch shares statements.
async fn write(queue: &Queue, deliveries: &[Delivery]) -> Result<Vec<Accepted>> {
    let mut transaction = queue.database().begin().await?;
    let new_rows = insert(&mut transaction, deliveries).await?;
    let (mut accepted, mut payloads, mut new_jobs) = (Vec::new(), Vec::new(), Vec::new());
    for (delivery, new_row) in deliveries.iter().zip(new_rows) {
        let is_new = match new_row {
            Some(row) => {
                payloads.push([row.seq.into(), delivery.body.as_str().into()]);
                if row.comment.is_some() && row.work != Work::Immediate {
                    let message = Message::Acknowledge(row.id.clone());
                    new_jobs.push(NewJob { message, lane: Lane::Replies, ..row.new_job(None) });
                }
                new_jobs.push(row.new_job(None));
                true
            }
            None => order::restart_failed(&mut transaction, &delivery.id).await?,
        };
        accepted.push(if is_new { Accepted::New } else { Accepted::Duplicate });
    }
    if !payloads.is_empty() {
        jobs::push(&mut transaction, &new_jobs).await?;
        let text = "INSERT INTO payloads (seq, body) VALUES $ROWS";
        transaction.execute(Statement::of_rows(text, payloads)).await?;
    }
    queue.commit(transaction).await?;
    Ok(accepted)
}

/// Inserts a row for each delivery, unless it repeats a stored one or one before it in the batch.
///
/// A repository's unfinished deliveries take one round each, and a repository with none joins the
/// round now being served. So a backlog in one repository delays no other by more than a job.
/// A repeat uses up a round too, but only for those behind it in its batch.
async fn insert(
    transaction: &mut Transaction,
    deliveries: &[Delivery],
) -> Result<Vec<Option<DeliveryRow>>> {
    const INSERT: &str = "
        WITH arrived (id, comment, event, repository, number, work, head, at, ahead)
            AS (VALUES $ROWS)
        INSERT INTO deliveries
            (id, comment, event, repository, number, work, head, received_at, due_at, round)
        SELECT id, comment, event, repository, number, work, head, at, at, ahead + COALESCE(
            (SELECT MAX(round) + 1 FROM deliveries
             WHERE finished_at IS NULL AND repository = arrived.repository),
            (SELECT MIN(round) FROM deliveries WHERE finished_at IS NULL),
            0)
        FROM arrived WHERE true
        ON CONFLICT DO NOTHING RETURNING *";
    let rows = deliveries.iter().enumerate().map(|(index, delivery)| {
        let repository = &delivery.subject.repository;
        let ahead = deliveries[..index].iter().filter(|it| it.subject.repository == *repository);
        [
            delivery.id.as_str().into(),
            delivery.comment.as_deref().into(),
            delivery.event.as_str().into(),
            repository.as_str().into(),
            delivery.subject.number.into(),
            delivery.work.as_str().into(),
            delivery.head.as_deref().into(),
            Timestamp::now().into(),
            (ahead.count() as u64).into(),
        ]
    });
    let mut inserted: Vec<DeliveryRow> = transaction.all(Statement::of_rows(INSERT, rows)).await?;
    let take = |delivery: &Delivery| {
        inserted
            .extract_if(.., |row| row.id == delivery.id && row.comment == delivery.comment)
            .next()
    };
    let new_rows = deliveries.iter().map(take).collect();
    ensure!(inserted.is_empty(), "the database changed the name of a delivery");
    Ok(new_rows)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::{Accepted::*, *};
    use crate::{
        domain::delivery::Subject,
        store::{connect, sql::sql},
    };

    fn delivery(id: &str, repository: &str, comment: Option<&str>) -> Delivery {
        Delivery {
            id: id.to_owned(),
            event: "issue_comment".to_owned(),
            body: format!("{id} in {repository}"),
            subject: Subject { repository: repository.to_owned(), number: 1 },
            work: Work::Immediate,
            head: None,
            comment: comment.map(str::to_owned),
        }
    }

    #[tokio::test]
    async fn a_batch_keeps_its_order_and_the_first_of_each_repeat() {
        let folder = tempfile::tempdir().unwrap();
        let database = connect::open(folder.path(), None).await.unwrap();
        let queue = Queue::open(&database, Duration::from_secs(10)).await.unwrap();
        let stored = [delivery("a", "busy", Some("1"))];
        assert_eq!(write(&queue, &stored).await.unwrap(), [New]);
        assert_eq!(write(&queue, &stored).await.unwrap(), [Duplicate]);

        let batch = [
            delivery("z", "busy", None),
            delivery("y", "quiet", Some("2")),
            delivery("x", "busy", None),
            delivery("z", "again", None),
            delivery("w", "replayed", Some("1")),
            delivery("w", "other", Some("3")),
            delivery("v", "replayed", Some("2")),
        ];
        let accepted = write(&queue, &batch).await.unwrap();
        assert_eq!(accepted, [New, New, New, Duplicate, Duplicate, New, Duplicate]);

        let rows = sql!(
            "SELECT body || ', round ' || round FROM deliveries JOIN payloads USING (seq) ORDER BY seq"
        );
        let rows: Vec<(String,)> = queue.database().all(rows).await.unwrap();
        assert_eq!(
            Vec::from_iter(rows.into_iter().map(|(row,)| row)),
            [
                "a in busy, round 0",
                "z in busy, round 1",
                "y in quiet, round 0",
                "x in busy, round 2",
                "w in other, round 0",
            ]
        );
    }
}
