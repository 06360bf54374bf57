//! The times that one symptom was seen, since it was last seen to be over.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    observation::Observation,
    symptom::{Seen, Symptom},
};
use crate::domain::{
    id::RunId,
    text::{one_line, shortened},
};

const MAX_SIGHTINGS: usize = 10;
const MAX_DETAIL_CHARS: usize = 300;
/// An older sighting says little about today's repository.
const LIFETIME: SignedDuration = SignedDuration::from_hours(90 * 24);
/// Once a tally is full, one more sighting in this time is enough to keep it fresh.
const REFRESH: SignedDuration = SignedDuration::from_hours(24);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub symptom: Symptom,
    /// What the symptom depended on when it was counted.
    pub basis: String,
    /// The latest sightings, oldest first.
    pub sightings: Vec<Sighting>,
    pub updated: Timestamp,
    /// How many runs in a row could have shown the symptom, and did not.
    misses: u8,
    /// The dates of the newest commits in which it was seen, and in which it was over. A branch
    /// that lags behind neither brings a symptom back nor ends one that came later.
    seen_in: Option<Timestamp>,
    over_in: Option<Timestamp>,
    is_disproved: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub at: Timestamp,
    pub run: Option<RunId>,
    pub number: Option<u64>,
    pub detail: String,
    pub path: Option<String>,
}

impl Tally {
    pub fn new(symptom: Symptom, basis: String, updated: Timestamp) -> Self {
        let (sightings, seen_in, over_in) = (Vec::new(), None, None);
        Self {
            symptom,
            basis,
            sightings,
            updated,
            misses: 0,
            seen_in,
            over_in,
            is_disproved: false,
        }
    }

    pub fn is_drift(&self) -> bool {
        self.sightings.len() >= self.symptom.threshold()
    }

    pub fn see(&mut self, seen: &Seen, observation: &Observation) {
        let Observation { at, number, code_date, .. } = *observation;
        let is_fresh = self.sightings.len() == MAX_SIGHTINGS
            && self.misses == 0
            && at.duration_since(self.updated) < REFRESH;
        if self.is_disproved || is_fresh || self.is_behind(code_date, self.over_in) {
            return;
        }
        let detail = shortened(&one_line(&seen.detail), MAX_DETAIL_CHARS);
        let (run, path) = (observation.run.clone(), seen.path.clone());
        self.sightings.push(Sighting { at, run, number, detail, path });
        self.sightings.drain(..self.sightings.len().saturating_sub(MAX_SIGHTINGS));
        (self.misses, self.updated) = (0, at);
        self.seen_in = self.seen_in.max(Some(code_date));
    }

    /// Takes in an observation that did not see the symptom.
    pub fn miss(&mut self, observation: &Observation) {
        let Some((area, patience)) = self.symptom.ends_after() else { return };
        if self.sightings.is_empty()
            || !observation.symptoms.looked_into.contains(&area)
            || self.is_behind(observation.code_date, self.seen_in)
        {
            return;
        }
        let is_suspected = observation.symptoms.suspected.contains(&self.symptom);
        self.misses = if is_suspected { 0 } else { self.misses.saturating_add(1) };
        if self.misses >= patience {
            self.end(observation);
        }
    }

    pub fn end(&mut self, observation: &Observation) {
        self.sightings.clear();
        (self.misses, self.updated) = (0, observation.at);
        self.over_in = self.over_in.max(Some(observation.code_date));
    }

    pub fn disprove(&mut self, observation: &Observation) {
        if !self.is_disproved {
            self.end(observation);
            self.is_disproved = true;
        }
    }

    /// Forgets old sightings, and says whether the tally is still worth keeping.
    pub fn age(&mut self, now: Timestamp) -> bool {
        self.sightings.retain(|sighting| now.duration_since(sighting.at) < LIFETIME);
        self.is_disproved || now.duration_since(self.updated) < LIFETIME
    }

    fn is_behind(&self, code_date: Timestamp, known: Option<Timestamp>) -> bool {
        self.symptom.is_in_the_code() && Some(code_date) < known
    }
}
