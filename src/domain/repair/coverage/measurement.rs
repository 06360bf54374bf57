//! How the tests hold a pull request's changed lines, without the new tests and with them.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::{
    evidence::{
        Evidence,
        hold::{Hold, Mutant, MutantFate},
    },
    suite::{TestId, TestResult},
};

/// The measurements of `fix coverage`. All are of the pull request's lines, not of the candidate's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    pub before: Hold,
    pub after: Hold,
    /// What the new tests catch by themselves, where `after` cannot tell them from the old ones.
    pub alone: Option<Vec<Mutant>>,
    /// How often the new tests were run again.
    pub repeats: usize,
    /// Those of them that failed in one of those runs.
    pub unsteady: BTreeSet<TestId>,
}

/// What is known of one changed function.
#[derive(Default)]
pub(super) struct Function<'a> {
    /// How many of its lines no test runs, before and after.
    unrun: [usize; 2],
    pub before: Vec<&'a Mutant>,
    pub after: Vec<&'a Mutant>,
    pub alone: Vec<&'a Mutant>,
}

impl Coverage {
    /// The files in which the new tests must be tried by themselves.
    pub fn files_in_doubt(&self) -> BTreeSet<&str> {
        let functions = self.functions().into_iter();
        functions.filter(|(_, it)| it.is_in_doubt()).map(|([path, _], _)| path).collect()
    }

    /// Each function by its path and its name. Lines are no key, since a test may be put above them.
    pub(super) fn functions(&self) -> BTreeMap<[&str; 2], Function<'_>> {
        fn key(mutant: &Mutant) -> [&str; 2] {
            [mutant.path.as_str(), mutant.function.as_str()]
        }
        let mut all = BTreeMap::<_, Function>::new();
        for (side, hold) in [&self.before, &self.after].into_iter().enumerate() {
            for stretch in &hold.unrun {
                let key = [stretch.path.as_str(), stretch.function.as_str()];
                all.entry(key).or_default().unrun[side] += stretch.lines.len();
            }
        }
        self.before.mutants.iter().for_each(|it| all.entry(key(it)).or_default().before.push(it));
        self.after.mutants.iter().for_each(|it| all.entry(key(it)).or_default().after.push(it));
        self.alone.iter().flatten().for_each(|it| all.entry(key(it)).or_default().alone.push(it));
        all
    }
}

impl<'a> Function<'a> {
    /// Whether the new tests run lines of it that no test ran.
    pub fn is_newly_run(&self) -> bool {
        self.unrun[1] < self.unrun[0]
    }

    /// Whether the new tests run more of it, or catch a fault that survived.
    pub fn has_gained(&self) -> bool {
        let survivors = self.before.iter().filter(|it| it.fate == MutantFate::Survived);
        let survivors = BTreeSet::from_iter(survivors.map(|it| (it.kind, &it.before)));
        self.is_newly_run()
            || self
                .after
                .iter()
                .any(|it| it.is_caught() && survivors.contains(&(it.kind, &it.before)))
    }

    /// The mutant that replaces its whole body, if that passes all the tests.
    pub fn unheld(&self) -> Option<&'a Mutant> {
        let mut whole = self.after.iter().copied().filter(|it| it.is_whole_function());
        whole.find(|it| it.fate == MutantFate::Survived)
    }

    /// Old tests run it too. So either they may be what holds it, or they may be all that runs it.
    pub fn is_in_doubt(&self) -> bool {
        !self.before.is_empty() && self.is_newly_run() == self.unheld().is_none()
    }
}

/// The tests that a change adds or edits. Where none is known, they are those of its test files.
pub fn written_tests(evidence: &Evidence) -> BTreeSet<&TestId> {
    let (base, head) = (evidence.base_results(), evidence.results());
    let edited = BTreeSet::from_iter(evidence.test_edits.edits.iter().flat_map(|it| &it.tests));
    let is_written = |test: &TestResult| !base.ran(&test.id) || edited.contains(&test.id);
    let is_beside = |test: &TestResult| {
        test.file.as_ref().is_none_or(|file| evidence.touched.tests.contains(file))
    };
    let knows_some = head.that_ran().any(is_written);
    let written =
        head.that_ran().filter(|it| if knows_some { is_written(it) } else { is_beside(it) });
    written.map(|test| &test.id).collect()
}
