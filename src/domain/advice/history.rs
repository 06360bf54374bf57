//! The few counts that advice is drawn from. Their size is bounded, however many runs there are.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    cure::Prescription, observation::Observation, piece::Advice, present::Present,
    symptom::Symptom, tally::Tally, wording::prescribe,
};
use crate::domain::id::AdviceId;

/// The version of the stored form.
const FORMAT: u64 = 1;
const MAX_TALLIES: usize = 60;
const MAX_COUNTED: usize = 200;
const MAX_MENTIONS: usize = 500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct History {
    format: u64,
    tallies: Vec<Tally>,
    /// The keys of the latest observations that changed a tally.
    counted: Vec<String>,
    /// The advice that has been mentioned, each with the key of its summary.
    mentions: Vec<(AdviceId, String)>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a newer atlasbot keeps this repository's history of runs; upgrade this one")]
pub struct NewerFormat;

impl Default for History {
    fn default() -> Self {
        Self { format: FORMAT, tallies: Vec::new(), counted: Vec::new(), mentions: Vec::new() }
    }
}

impl History {
    /// Reads a stored history. If it is damaged, counting starts again.
    pub fn read(json: &[u8]) -> Result<Self, NewerFormat> {
        let stored: Value = serde_json::from_slice(json).unwrap_or_default();
        match stored["format"].as_u64() > Some(FORMAT) {
            true => Err(NewerFormat),
            false => Ok(serde_json::from_value(stored).unwrap_or_default()),
        }
    }

    /// Adds an observation. One that tells nothing new leaves the history exactly as it was.
    pub fn count(&mut self, observation: &Observation, present: &Present) {
        if self.counted.contains(&observation.key) {
            return;
        }
        let before = self.tallies.clone();
        self.tallies = self.current(present, observation.at);
        let symptoms = &observation.symptoms;
        for tally in &mut self.tallies {
            if observation.cured.contains(&tally.symptom.id()) {
                tally.end(observation);
            } else if !symptoms.seen.iter().any(|seen| seen.symptom.is(&tally.symptom)) {
                tally.miss(observation);
            }
        }
        for seen in &symptoms.seen {
            if let Some(tally) = self.tally_of(&seen.symptom, present, observation.at) {
                tally.see(seen, observation);
            }
        }
        for symptom in &symptoms.disproved {
            if let Some(tally) = self.tally_of(symptom, present, observation.at) {
                tally.disprove(observation);
            }
        }
        if self.tallies != before {
            self.tallies.sort_by_key(|tally| Reverse(tally.updated));
            self.tallies.truncate(MAX_TALLIES);
            remember(&mut self.counted, observation.key.clone(), MAX_COUNTED);
        }
    }

    /// All the advice that holds now, the most pressing first.
    pub fn prescriptions(&self, present: &Present, now: Timestamp) -> Vec<Prescription> {
        let mut drifts = self.current(present, now);
        drifts.retain(Tally::is_drift);
        drifts.sort_by(|a, b| a.symptom.cmp(&b.symptom));
        drifts.iter().filter_map(|tally| prescribe(tally, present)).collect()
    }

    /// The one piece of `advice` for the summary with this key: the one that it had when it was
    /// written before, or else the first that no summary has had.
    pub fn mention<'a>(&mut self, advice: &'a [Advice], summary: &str) -> Option<&'a Advice> {
        let mut earlier = self.mentions.iter().filter(|(_, key)| key == summary);
        if let Some(piece) = earlier.find_map(|(id, _)| advice.iter().find(|it| it.id == *id)) {
            return Some(piece);
        }
        let piece = advice.iter().find(|it| self.mentions.iter().all(|(id, _)| *id != it.id))?;
        remember(&mut self.mentions, (piece.id.clone(), summary.to_owned()), MAX_MENTIONS);
        Some(piece)
    }

    /// The tallies that neither time nor a change to the repository has made void.
    fn current(&self, present: &Present, now: Timestamp) -> Vec<Tally> {
        let mut tallies = self.tallies.clone();
        tallies.retain_mut(|tally| {
            tally.age(now) && present.basis(&tally.symptom).as_ref() == Some(&tally.basis)
        });
        tallies
    }

    /// Finds or begins the tally of `symptom`, unless it is not worth counting.
    fn tally_of(
        &mut self,
        symptom: &Symptom,
        present: &Present,
        now: Timestamp,
    ) -> Option<&mut Tally> {
        if !self.tallies.iter().any(|tally| tally.symptom.is(symptom)) {
            self.tallies.push(Tally::new(symptom.clone(), present.basis(symptom)?, now));
        }
        self.tallies.iter_mut().find(|tally| tally.symptom.is(symptom))
    }
}

fn remember<T>(latest: &mut Vec<T>, item: T, most: usize) {
    latest.push(item);
    latest.drain(..latest.len().saturating_sub(most));
}
