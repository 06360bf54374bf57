//! The append-only record of a run, and what can be read from it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    id::Sha,
    role::Role,
    spend::Spend,
    stage::{MAX_REFINE_PASSES, Stage},
    verdict::Status,
};

/// The version of a stored [`Entry`].
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub format: u32,
    pub at: Timestamp,
    /// The attempt at a weave node that it belongs to. Each has a state machine of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lane: Option<String>,
    /// A finished step's result, which a resumed run takes instead of doing the step again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<serde_json::Value>,
    /// The name of that step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Entered {
        stage: Stage,
    },
    /// A role finished, or failed with `fault`.
    Dispatched {
        role: Role,
        spend: Spend,
        tools: Vec<String>,
        fault: Option<String>,
    },
    /// A pass was judged. `blocking` holds the titles of what stands against it.
    Judged {
        commit: Sha,
        status: Status,
        blocking: Vec<String>,
        gaps: usize,
    },
    /// A step of the host's own is done.
    Settled,
    /// The run was taken up again, after an interruption or a wait.
    Resumed,
    RollbackIntended {
        to: Sha,
    },
    RollbackCompleted {
        to: Sha,
    },
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Illegal {
    #[error("{to} cannot follow {from}")]
    Transition { from: Stage, to: Stage },
    #[error("a run makes at most {MAX_REFINE_PASSES} refine passes")]
    TooManyPasses,
}

/// The events of one run, oldest first.
#[derive(Debug, Clone, Default)]
pub struct Ledger(Vec<Event>);

impl Entry {
    pub fn new(at: Timestamp, event: Event) -> Self {
        Self { format: FORMAT, at, lane: None, result: None, step: None, event }
    }
}

/// What all the tasks of a run have cost.
pub fn spend(entries: &[Entry]) -> Spend {
    let spends = entries.iter().filter_map(|entry| match entry.event {
        Event::Dispatched { spend, .. } => Some(spend),
        _ => None,
    });
    spends.sum()
}

/// How long a run has been at work, not counting the time until each resumption.
pub fn time_worked(entries: &[Entry]) -> SignedDuration {
    let working = entries.windows(2).filter(|pair| pair[1].event != Event::Resumed);
    working.map(|pair| pair[1].at.duration_since(pair[0].at)).sum()
}

impl Ledger {
    /// Appends an event, unless the state machine forbids it.
    pub fn append(&mut self, event: Event) -> Result<(), Illegal> {
        if let Event::Entered { stage: to } = event {
            let from = self.stage();
            if !from.leads_to(to) {
                return Err(Illegal::Transition { from, to });
            }
            if to == Stage::Refine && !self.can_refine() {
                return Err(Illegal::TooManyPasses);
            }
        }
        self.0.push(event);
        Ok(())
    }

    pub fn events(&self) -> &[Event] {
        &self.0
    }

    pub fn stage(&self) -> Stage {
        self.stages().next_back().unwrap_or_default()
    }

    /// Counted from the record, so that no rollback can lower it.
    pub fn refine_passes(&self) -> u32 {
        self.stages().map(|stage| u32::from(matches!(stage, Stage::Refine | Stage::Repair))).sum()
    }

    pub fn can_refine(&self) -> bool {
        self.refine_passes() < MAX_REFINE_PASSES
    }

    fn stages(&self) -> impl DoubleEndedIterator<Item = Stage> {
        self.0.iter().filter_map(|event| match event {
            Event::Entered { stage } => Some(*stage),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select};

    use super::{Stage::*, *};
    use crate::domain::testing::seeded;

    const STAGES: &[Stage] = &[
        Init,
        IntentCaptured,
        Clarify,
        Triaged,
        Grounded,
        Coded,
        Verified,
        Refine,
        Decomposed,
        Budgeted,
        Schedule,
        Integrate,
        Repair,
        Aggregate,
        Output,
    ];

    fn enter(ledger: &mut Ledger, stages: &[Stage]) -> Result<(), Illegal> {
        stages.iter().try_for_each(|&stage| ledger.append(Event::Entered { stage }))
    }

    #[test]
    fn a_third_refine_pass_is_refused() {
        let mut ledger = Ledger::default();
        enter(&mut ledger, &[IntentCaptured, Triaged, Grounded, Coded, Verified]).unwrap();
        enter(&mut ledger, &[Refine, Coded, Verified, Refine, Coded, Verified]).unwrap();
        assert_eq!(enter(&mut ledger, &[Refine]), Err(Illegal::TooManyPasses));
        assert_eq!(enter(&mut ledger, &[Output]), Ok(()));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn nothing_reaches_the_gate_unexamined(attempts in vec(select(STAGES), 0..400)) {
            let mut ledger = Ledger::default();
            for stage in attempts {
                let before = ledger.stage();
                match enter(&mut ledger, &[stage]) {
                    Ok(()) if stage == Output => prop_assert!(matches!(before, Verified | Aggregate)),
                    Ok(()) => prop_assert_ne!(before, Output),
                    Err(_) => prop_assert_eq!(ledger.stage(), before),
                }
            }
            prop_assert!(ledger.refine_passes() <= MAX_REFINE_PASSES);
        }
    }
}
