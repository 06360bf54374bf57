//! The rules of leases and of a pull request's order, with jobs handed out by the test.

use std::time::Duration;

use apalis::prelude::TaskBuilder;
use jiff::Timestamp;
use sqlx::AssertSqlSafe;
use tempfile::TempDir;

use super::{
    deliveries::Queue,
    intake::Intake,
    jobs::{self, FetchedJob, Message, NewJob},
    lease::{Lease, LeaseStatus, Release},
};
use crate::{
    domain::delivery::{
        Delivery,
        Lane::{self, Replies, Runs},
        State, Subject, Work,
    },
    store::{
        connect,
        sql::{Transaction, sql},
    },
};

const DONE: Release = Release::Finish { state: State::Done, note: None };

/// A queue with these deliveries, all for one pull request.
struct Fixture {
    queue: Queue,
    _folder: TempDir,
}

impl Fixture {
    async fn with(deliveries: &[(&str, Work)]) -> Self {
        let folder = TempDir::new().unwrap();
        let database = connect::open(folder.path(), None).await.unwrap();
        let queue = Queue::open(&database, Duration::from_secs(10)).await.unwrap();
        let intake = Intake::start(queue.clone());
        for &(id, work) in deliveries {
            let delivery = Delivery {
                id: id.to_owned(),
                event: "issue_comment".to_owned(),
                body: "{}".to_owned(),
                subject: Subject { repository: "acme/shop".to_owned(), number: 1 },
                work,
                head: None,
                comment: None,
            };
            intake.accept(delivery).await.unwrap();
        }
        Self { queue, _folder: folder }
    }

    async fn claim(&self, id: &str, job: &str, lane: Lane) -> Option<Lease> {
        let message = Message::Work(id.to_owned());
        let job = FetchedJob { id: job.to_owned(), lane, message, interrupt: Default::default() };
        Lease::claim(&self.queue, &job, id).await.unwrap()
    }

    async fn state(&self, id: &str) -> State {
        self.queue.list(10).await.unwrap().iter().find(|it| it.id == id).unwrap().state
    }
}

#[tokio::test]
async fn a_lease_passes_on_only_when_its_own_job_is_fetched_again() {
    let queue = Fixture::with(&[("run", Work::Request), ("next", Work::Request)]).await;
    let slow = queue.claim("run", "first", Runs).await.unwrap();
    assert!(queue.claim("run", "duplicate", Runs).await.is_none());
    assert_eq!(slow.status().await.unwrap(), LeaseStatus::Held);

    assert!(queue.claim("run", "first", Runs).await.is_none());
    assert_eq!(slow.status().await.unwrap(), LeaseStatus::Lost);
    assert!(queue.claim("next", "early", Runs).await.is_none());
    let successor = queue.claim("run", "second", Runs).await.unwrap();
    assert_eq!((successor.attempt, successor.taken_over, successor.resumed), (2, true, true));

    slow.release(&DONE).await.unwrap();
    assert_eq!(queue.state("run").await, State::Running);
}

#[tokio::test]
async fn a_duplicate_job_does_not_cut_a_back_off_short() {
    let queue = Fixture::with(&[("run", Work::Request)]).await;
    let retry = Release::Retry { after: Duration::from_hours(1), error: "a fault".to_owned() };
    queue.claim("run", "first", Runs).await.unwrap().release(&retry).await.unwrap();
    assert!(queue.claim("run", "duplicate", Runs).await.is_none());
}

#[tokio::test]
async fn an_approval_that_needs_a_run_keeps_its_place_and_its_attempts() {
    let queue = Fixture::with(&[("approve", Work::Decision), ("later", Work::Request)]).await;
    let approval = queue.claim("approve", "first", Replies).await.unwrap();
    approval.release(&Release::AwaitRunSlot).await.unwrap();

    assert!(queue.claim("approve", "duplicate", Replies).await.is_none());
    assert!(queue.claim("later", "early", Runs).await.is_none());
    let run = queue.claim("approve", "second", Runs).await.unwrap();
    assert_eq!((run.work, run.attempt, run.taken_over), (Work::Request, 1, false));
}

#[tokio::test]
async fn cancel_spares_a_waiting_approval_but_not_the_run_that_it_would_start() {
    let queue = Fixture::with(&[
        ("run", Work::Request),
        ("approve", Work::Decision),
        ("cancel", Work::Immediate),
    ])
    .await;
    let cancel = queue.claim("cancel", "1", Replies).await.unwrap();
    assert!(cancel.cancel_earlier_runs().await.unwrap());
    assert!(queue.claim("run", "2", Replies).await.is_none());

    let approval = queue.claim("approve", "3", Replies).await.unwrap();
    assert_eq!(approval.status().await.unwrap(), LeaseStatus::Held);
    approval.release(&Release::AwaitRunSlot).await.unwrap();
    assert!(queue.claim("approve", "4", Runs).await.is_none());
    assert_eq!([queue.state("run").await, queue.state("approve").await], [State::Cancelled; 2]);
}

#[tokio::test]
async fn a_cancel_that_finds_no_run_changes_nothing() {
    let queue = Fixture::with(&[("approve", Work::Decision), ("cancel", Work::Immediate)]).await;
    let approval = queue.claim("approve", "1", Replies).await.unwrap();
    let cancel = queue.claim("cancel", "2", Replies).await.unwrap();
    assert!(!cancel.cancel_earlier_runs().await.unwrap());

    approval.release(&Release::AwaitRunSlot).await.unwrap();
    assert!(queue.claim("approve", "3", Runs).await.is_some());
}

/// We write SQLite's jobs ourselves, so this fails if a new apalis fills any column differently.
#[tokio::test]
async fn a_job_is_stored_as_apalis_would_store_it() {
    let fixture = Fixture::with(&[]).await;
    let mut transaction = fixture.queue.database().begin().await.unwrap();
    let message = Message::Work("é \"1\"".to_owned());
    let largest = i32::MAX as usize;
    let task = TaskBuilder::new(serde_json::to_vec(&message).unwrap())
        .priority(largest - 3)
        .max_attempts(largest)
        .run_at_timestamp(2);
    let tasks = [task.build()];
    let Transaction::Sqlite(open) = &mut transaction else { panic!("the fixture uses SQLite") };
    apalis_sqlite::queries::push_tasks(&mut **open, jobs::queue_name(Runs), &tasks).await.unwrap();
    let not_before = Some(Timestamp::from_millisecond(1_001).unwrap());
    let job = NewJob { message, lane: Runs, round: 3, not_before };
    jobs::push(&mut transaction, &[job]).await.unwrap();

    let columns = sql!("SELECT name FROM pragma_table_info('Jobs')");
    let columns: Vec<(String,)> = transaction.all(columns).await.unwrap();
    assert!(!columns.is_empty());
    for (column,) in columns {
        let value = if column == "id" { "length(id)" } else { column.as_str() };
        let query = AssertSqlSafe(format!("SELECT quote({value}) FROM Jobs"));
        let values: Vec<(String,)> = transaction.all(sql!(query)).await.unwrap();
        assert_eq!(values[0], values[1], "{column}");
    }
}
