//! Remembers the mutants that a pull request's tests have caught, for as long as neither the tests
//! nor the mutant's function change.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::mutants::Switchable;
use crate::{domain::evidence::hold::MutantFate, floor::cache::Entry};

pub(super) struct CaughtBefore {
    entry: Option<Entry>,
    fingerprints: BTreeSet<String>,
}

impl CaughtBefore {
    /// The key of `entry` must change with the tests. Without an entry, nothing is remembered.
    pub fn read(entry: Option<Entry>) -> Self {
        Self { fingerprints: entry.as_ref().and_then(Entry::read).unwrap_or_default(), entry }
    }

    /// Marks the mutants that need no second try.
    pub fn set_aside(&self, mutants: &mut [Switchable]) {
        let caught = &self.fingerprints & &unambiguous(mutants);
        for known in mutants.iter_mut().filter(|it| caught.contains(&it.fingerprint)) {
            known.mutant.fate = MutantFate::Reviewed;
        }
    }

    /// Replaces what is remembered with those of `mutants` that were caught, now or before.
    pub fn update(&self, mutants: &[Switchable]) -> Result<()> {
        let Some(entry) = &self.entry else { return Ok(()) };
        let is_caught =
            |it: &&Switchable| it.mutant.is_caught() || self.fingerprints.contains(&it.fingerprint);
        let caught = mutants.iter().filter(is_caught).map(|it| it.fingerprint.clone());
        entry.write(&(&BTreeSet::from_iter(caught) & &unambiguous(mutants)))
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
