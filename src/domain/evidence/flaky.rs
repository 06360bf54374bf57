//! Tells a flaky test from a broken one, by running it several times on both sides.

use std::collections::BTreeSet;

use super::{
    Evidence, Repeats, Terms,
    failures::BaseStatus,
    judge::{Analysis, hit_a_limit},
};
use crate::domain::suite::{TestId, TestResult};

/// When more tests than this change their result together, chance is not the reason.
const MAX_REPEATED: usize = 5;

impl Evidence {
    /// The tests whose result differs between two runs, and on which blame or proof would rest.
    pub(super) fn tests_to_repeat<'a>(&'a self, terms: Terms<'a>) -> Vec<&'a TestResult> {
        let analysis = Analysis::new(self, terms);
        if self.base.is_none() || hit_a_limit(&analysis.head) {
            return Vec::new();
        }
        let broken = analysis
            .head
            .failures()
            .filter(|test| analysis.base_status(test) == BaseStatus::Passed);
        let mut tests: Vec<_> = broken.chain(analysis.head.flaky()).collect();
        if tests.is_empty() && analysis.needs_proof() && !self.touched.has_test_side() {
            tests.extend(analysis.head.passes().filter(|test| analysis.base.failed(&test.id)));
        }
        if tests.len() > MAX_REPEATED { Vec::new() } else { tests }
    }

    /// The tests that both passed and failed on one tree.
    pub fn flaky_tests(&self) -> BTreeSet<&TestId> {
        let is_mixed = |repeats: &Repeats| repeats.base.are_mixed() || repeats.head.are_mixed();
        let repeated = self.repeats.iter().filter(|(_, repeats)| is_mixed(repeats));
        let (base, head) = (self.base_results(), self.results());
        let rerun = base.flaky().chain(head.flaky()).map(|test| &test.id);
        repeated.map(|(id, _)| id).chain(rerun).collect()
    }
}
