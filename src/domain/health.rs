//! Whether the server can do its work, and what stands in the way if not.

use jiff::{SignedDuration, Timestamp};

use super::{delivery::Depth, id::RunId};

/// A busy server can keep a delivery waiting for one long run, but should not for longer.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(30);
/// A restart leaves the queue without a worker for less than this.
const LONGEST_RESTART: SignedDuration = SignedDuration::from_mins(2);
/// Any one task can fail for reasons of its own.
const FAILED_TASKS_IN_A_ROW: u64 = 3;

/// Something that a worker depends on, and reports about whenever it uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependency {
    ModelKey,
    /// The model as a whole, which may be down or refuse the key.
    Model,
    /// The model's answers to single tasks.
    Answers,
    DailyCap,
    Sandbox,
    Disk,
}

/// A dependency that has failed, and has not worked since.
#[derive(Clone, Debug, PartialEq)]
pub struct Trouble {
    pub dependency: Dependency,
    pub message: String,
    /// The run that met it last, if a run did.
    pub run: Option<RunId>,
    pub last_seen: Timestamp,
    pub times: u64,
}

/// How many deliveries went wrong in one way, with the error of one of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Errors {
    pub count: usize,
    pub example: String,
}

/// All that health is judged from.
#[derive(Clone, Debug, Default)]
pub struct Vitals {
    pub depth: Depth,
    pub has_worker: bool,
    /// Why the database cannot be written, if it cannot.
    pub unwritable: Option<String>,
    pub troubles: Vec<Trouble>,
    pub retrying: Errors,
    /// The failures of the last day that no later work on the same pull request has made up for.
    pub failed: Errors,
}

#[derive(Debug, PartialEq)]
pub enum Problem<'a> {
    Unwritable(&'a str),
    Dependency(&'a Trouble),
    /// There is work, and no worker is alive.
    NoWorker,
    /// The workers are alive, and the oldest delivery has waited too long for one.
    Backlog,
    Retrying(&'a Errors),
    Failed(&'a Errors),
}

impl Dependency {
    pub const ALL: [Self; 6] =
        [Self::ModelKey, Self::Model, Self::Answers, Self::DailyCap, Self::Sandbox, Self::Disk];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::ModelKey => "model-key",
            Self::Model => "model",
            Self::Answers => "answers",
            Self::DailyCap => "daily-cap",
            Self::Sandbox => "sandbox",
            Self::Disk => "disk",
        }
    }
}

impl Vitals {
    /// What is wrong at `now`, with what stops the most work first.
    pub fn problems(&self, now: Timestamp) -> Vec<Problem<'_>> {
        let waited = self.longest_wait(now);
        // A delivery that pauses between attempts would not be helped by more workers.
        let needs_worker = self.depth.waiting.unsigned_abs() > self.retrying.count as u64;
        let queue = match self.has_worker {
            true => (needs_worker && waited > LONGEST_WAIT).then_some(Problem::Backlog),
            false => {
                (waited > LONGEST_RESTART || self.depth.running > 0).then_some(Problem::NoWorker)
            }
        };
        let troubles = self.troubles.iter().filter(|trouble| {
            trouble.dependency != Dependency::Answers || trouble.times >= FAILED_TASKS_IN_A_ROW
        });
        (self.unwritable.as_deref().map(Problem::Unwritable).into_iter())
            .chain(queue)
            .chain(troubles.map(Problem::Dependency))
            .chain((self.retrying.count > 0).then_some(Problem::Retrying(&self.retrying)))
            .chain((self.failed.count > 0).then_some(Problem::Failed(&self.failed)))
            .collect()
    }

    pub fn longest_wait(&self, now: Timestamp) -> SignedDuration {
        self.depth.oldest_waiting.map(|since| now.duration_since(since)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    #[test]
    fn a_wait_is_a_problem_sooner_when_no_worker_is_alive() {
        for (has_worker, minutes, running, expected) in [
            (true, 29, 1, None),
            (true, 180, 1, Some(Problem::Backlog)),
            (false, 1, 0, None),
            (false, 3, 0, Some(Problem::NoWorker)),
            (false, 0, 1, Some(Problem::NoWorker)),
        ] {
            let oldest_waiting = Some(NOW - SignedDuration::from_mins(minutes));
            let depth = Depth { waiting: 1, running, failed: 0, oldest_waiting };
            let vitals = Vitals { depth, has_worker, ..Vitals::default() };
            assert_eq!(vitals.problems(NOW).pop(), expected, "{has_worker}, {minutes}, {running}");
        }
    }

    #[test]
    fn a_long_series_of_retries_is_not_blamed_on_the_workers() {
        let retrying = Errors { count: 1, example: "GitHub is down.".into() };
        let vitals = |waiting| {
            let oldest_waiting = Some(NOW - SignedDuration::from_hours(3));
            let depth = Depth { waiting, oldest_waiting, ..Depth::default() };
            Vitals { depth, has_worker: true, retrying: retrying.clone(), ..Vitals::default() }
        };
        assert_eq!(vitals(1).problems(NOW), [Problem::Retrying(&retrying)]);
        assert_eq!(vitals(2).problems(NOW), [Problem::Backlog, Problem::Retrying(&retrying)]);
    }

    #[test]
    fn one_refused_key_is_a_problem_and_one_bad_answer_is_not() {
        let problems = |dependency, times| {
            let message = String::new();
            let troubles = vec![Trouble { dependency, message, run: None, last_seen: NOW, times }];
            Vitals { troubles, ..Vitals::default() }.problems(NOW).len()
        };
        assert_eq!(problems(Dependency::Model, 1), 1);
        assert_eq!([2, 3].map(|times| problems(Dependency::Answers, times)), [0, 1]);
    }
}
