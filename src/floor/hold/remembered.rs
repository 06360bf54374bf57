//! Remembers the mutants about which a review found nothing to say, for as long as neither the tests
//! nor the mutant's fingerprint change.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::mutants::Switchable;
use crate::{domain::evidence::hold::MutantFate, floor::cache::Entry};

pub(super) struct Remembered {
    entry: Option<Entry>,
    fingerprints: BTreeSet<String>,
}

impl Remembered {
    /// The key of `entry` must change with the tests. Without an entry, nothing is remembered.
    pub fn read(entry: Option<Entry>) -> Self {
        Self { fingerprints: entry.as_ref().and_then(Entry::read).unwrap_or_default(), entry }
    }

    /// Marks the mutants that need no second try.
    pub fn set_aside(&self, mutants: &mut [Switchable]) {
        let settled = &self.fingerprints & &unambiguous(mutants);
        let optional = mutants.iter_mut().filter(|it| !it.is_always_tried);
        for known in optional.filter(|it| settled.contains(&it.fingerprint)) {
            known.mutant.fate = MutantFate::Reviewed;
        }
    }

    /// Replaces what is remembered with those of `mutants` that were caught or had no turn, now or
    /// before. Otherwise each push would wait for mutants of lines that it did not touch.
    pub fn update(&self, mutants: &[Switchable]) -> Result<()> {
        let Some(entry) = &self.entry else { return Ok(()) };
        let is_settled = |it: &&Switchable| {
            it.mutant.is_caught()
                || it.mutant.fate == MutantFate::Untried && !it.is_always_tried
                || self.fingerprints.contains(&it.fingerprint)
        };
        let settled = mutants.iter().filter(is_settled).map(|it| it.fingerprint.clone());
        entry.write(&(&BTreeSet::from_iter(settled) & &unambiguous(mutants)))
    }
}

/// The fingerprints that stand for one mutant. Two classes of a file can have the very same method.
fn unambiguous(mutants: &[Switchable]) -> BTreeSet<String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for mutant in mutants {
        *counts.entry(mutant.fingerprint.as_str()).or_default() += 1;
    }
    counts.into_iter().filter(|(_, count)| *count == 1).map(|(it, _)| it.to_owned()).collect()
}
