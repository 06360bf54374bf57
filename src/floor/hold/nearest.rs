//! Guesses which tests reach a change, so that the others need not run if these are enough.

use std::collections::BTreeSet;

use super::plan::Plan;
use crate::{
    domain::{
        evidence::{Evidence, Selection},
        suite::{TestId, TestResult},
    },
    languages::paths::{file_name, has_word, stem},
};

/// The tests to begin with. Returns `None` unless they leave out half of the suite, since the whole
/// of it may have to follow.
pub(super) fn tests(plan: &Plan, evidence: &Evidence) -> Option<Selection> {
    let (base, head, fresh) = (evidence.base_results(), evidence.results(), fresh_tests(evidence));
    let witnesses = BTreeSet::from_iter(evidence.witnesses().into_iter().map(|test| &test.id));
    let modules = Vec::from_iter(plan.files.iter().map(|(path, _)| stem(path)));
    let is_new = |test: &TestResult| witnesses.contains(&test.id) || base.get(&test.id).is_none();
    let is_fresh = |test: &TestResult| is_new(test) || fresh.contains(&test.id);
    let is_near = |test: &TestResult| {
        is_fresh(test) || test.file.as_deref().is_some_and(|it| has_word(file_name(it), &modules))
    };
    let widest_first: [&dyn Fn(&TestResult) -> bool; 3] = [&is_near, &is_fresh, &is_new];
    let mut selections = widest_first.into_iter().map(|is_wanted| Selection::of(&head, is_wanted));
    selections.find(|it| {
        it.wanted.len() <= it.left_out.len() && it.wanted.iter().any(|test| head.passed(&test.id))
    })
}

/// The new tests, and those of the files that the change edits.
pub(super) fn fresh_tests(evidence: &Evidence) -> BTreeSet<&TestId> {
    let (base, head) = (evidence.base_results(), evidence.results());
    let is_fresh = |test: &&TestResult| {
        base.get(&test.id).is_none()
            || test.file.as_ref().is_some_and(|file| evidence.touched.tests.contains(file))
    };
    head.all().filter(is_fresh).map(|test| &test.id).collect()
}
