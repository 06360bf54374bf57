//! Decides whether a change may edit or remove a test of the base.

use std::collections::BTreeMap;

use super::{
    Results, TreeRun,
    asks::Asks,
    edits::{Difference, DifferenceKind as Is, TestEdit},
    inspection::EditKind,
    judge::Analysis,
    naming::mentions,
    results::home,
};
use crate::domain::{
    kind::Kind,
    suite::{TestId, TestOutcome, TestResult},
};

/// Why a test may not change as it did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Denial {
    /// Nothing in the test's own code or data accounts for its passing again.
    Unexplained,
    /// It was red at base.
    Specification,
    Weaker,
    /// Its new form passes without the change too.
    Unproven,
    /// It is as strict as before, but the request does not ask for it.
    Unasked,
}

/// What is known of a test's old form on the new source.
#[derive(Clone, Copy)]
pub(super) enum OldForm<'a> {
    Fails(&'a str),
    /// It has no result, because something did not build or finish.
    Hidden,
}

pub(super) struct Leave<'a> {
    analysis: &'a Analysis<'a>,
    asks: Asks,
    pub edits: &'a [TestEdit],
    by_test: BTreeMap<&'a TestId, &'a TestEdit>,
    /// The edits to code and data that any test may use, outside `rewrite_tests:`.
    shared: Vec<&'a TestEdit>,
    old_source: Results<'a>,
}

impl<'a> Leave<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        let (evidence, request) = (analysis.evidence, analysis.terms.request);
        let edits =
            if evidence.rules.reads_test_edits() { &evidence.test_edits.edits[..] } else { &[] };
        let is_shared =
            |it: &&TestEdit| it.tests.is_empty() && !request.rewrite_tests.contains(&it.path);
        Self {
            analysis,
            asks: Asks::of(request),
            edits,
            by_test: edits.iter().flat_map(|it| it.tests.iter().map(move |id| (id, it))).collect(),
            shared: edits.iter().filter(is_shared).collect(),
            old_source: Results::of(&evidence.old_source),
        }
    }

    pub fn edit_of(&self, id: &TestId) -> Option<&'a TestEdit> {
        self.by_test.get(id).copied()
    }

    /// Whether the tests were edited in a way that accounts for their old form not building.
    pub fn explains_a_broken_build(&self) -> bool {
        let explains = |it: &TestEdit| {
            let lost_its_subject =
                it.differences.iter().any(|difference| !difference.gone.is_empty());
            it.follows_source || it.uses_changed_signature || it.drops_an_import || lost_its_subject
        };
        // With the source as it was, only the way that we put the old tests back can break them.
        let Analysis { evidence, merged_in, .. } = self.analysis;
        let only_tests_changed = evidence.inspection.edits.iter().eq([&EditKind::Tests]);
        self.edits.iter().any(explains)
            || merged_in.breaks_old_tests
            || only_tests_changed && evidence.base.as_ref().is_some_and(TreeRun::works)
    }

    /// Whether the old form of `id` never began, because a test file imports what is no longer there.
    fn only_lost_an_import(&self, id: &TestId) -> bool {
        let old_tests = &self.analysis.old_tests;
        old_tests.get(id).is_some_and(|test| test.outcome == TestOutcome::Errored)
            && old_tests.load_errors().next().is_some()
            && self.shared.iter().any(|edit| edit.drops_an_import)
            && self.shared.iter().all(|edit| edit.differences.is_empty())
    }

    /// Whether `test`, which ran at base, may be gone.
    pub fn to_remove(&self, test: &TestResult) -> bool {
        let Analysis { evidence, base, merged_in, .. } = self.analysis;
        if merged_in.removed.contains(&test.id) {
            return true;
        }
        let (asks, edit) = (&self.asks, self.edit_of(&test.id));
        let is_asked = asks.removes_test(home(test), test.id.bare())
            || base.passed(&test.id) && edit.is_some() && asks.removes_some_tests();
        let is_justified = |edit: &TestEdit| {
            let losses = Vec::from_iter(edit.differences.iter().filter(|it| it.kind <= Is::Lost));
            edit.has(Is::Duplicate)
                || !losses.is_empty() && losses.iter().all(|it| self.to_lose(edit, it))
        };
        // A test that is skipped is still there, and is not removed along with anything.
        let is_gone = self.analysis.head.get(&test.id).is_none();
        evidence.rules.reads_test_edits() && (is_asked || is_gone && edit.is_some_and(is_justified))
    }

    /// The differences that make a test weaker, and that nobody asked for.
    pub fn weakenings<'e>(&self, edit: &'e TestEdit) -> Vec<&'e Difference> {
        let Analysis { evidence, old_tests, .. } = self.analysis;
        // Where the old assertion still holds, nothing called for replacing it.
        let still_holds = evidence.touched.restored.contains(&edit.path)
            && !edit.tests.is_empty()
            && edit.tests.iter().all(|id| old_tests.passed(id));
        let is_weaker = |it: &&Difference| {
            matches!(it.kind, Is::Lost | Is::Looser) || it.kind == Is::Replaced && still_holds
        };
        let is_allowed = |it| self.to_lose(edit, it) || self.analysis.merged_in.made(edit, it);
        edit.differences.iter().filter(is_weaker).filter(|it| !is_allowed(it)).collect()
    }

    fn to_lose(&self, edit: &TestEdit, difference: &Difference) -> bool {
        let (asks, removed_names) = (&self.asks, &self.analysis.evidence.test_edits.removed_names);
        let Analysis { base, old_tests, .. } = self.analysis;
        let no_longer_holds = |id| base.passed(id) && old_tests.failed(id);
        asks.removes(&difference.gone, removed_names)
            || edit.tests.iter().any(no_longer_holds) && asks.withdraws(&edit.path, &edit.name)
            || asks.removes_test(&edit.path, &edit.name)
            || difference.kind != Is::Removed && asks.loosens_test(&edit.path, &edit.name)
    }

    /// Whether the test that was `before` and is `after` may differ from its `old_form`.
    pub fn to_change(
        &self,
        [before, after]: [&TestId; 2],
        old_form: OldForm,
    ) -> Result<(), Denial> {
        let (own, is_hidden) = (self.edit_of(before), matches!(old_form, OldForm::Hidden));
        let edited = own.filter(|edit| !edit.differences.is_empty());
        let edits = if edited.is_some() { edited.as_slice() } else { &self.shared };
        if self.analysis.merged_in.rewrote(before, edits) {
            return Ok(());
        }
        if self.analysis.merged_in.taken_whole.contains(after) {
            match self.analysis.base.passed(before) {
                false => return Ok(()),
                // One side's form of a test in place of the other's can look like a rename.
                true if own.is_some() => return Err(Denial::Unexplained),
                true if self.only_lost_an_import(before) => return Ok(()),
                true => {}
            }
        }
        let follows = own.iter().chain(&self.shared).any(|edit| edit.follows_source);
        let mut causes = self.causes(own, old_form, follows);
        if causes.is_empty() && !follows && !is_hidden {
            return Err(Denial::Unexplained);
        }
        let is_disturbed = || {
            let has_edits = self.shared.iter().any(|edit| !edit.differences.is_empty());
            has_edits || !self.analysis.evidence.touched.runner_config.is_empty()
        };
        if !self.analysis.base.passed(before) && (!causes.is_empty() || is_disturbed()) {
            return Err(Denial::Specification);
        }
        if causes.iter().any(|(edit, _)| !self.weakenings(edit).is_empty()) {
            return Err(Denial::Weaker);
        }
        causes.retain(|(_, difference)| difference.kind > Is::Looser);
        let only_adapts = |(edit, it): &(&TestEdit, &Difference)| {
            let keeps_expectations = it.kind == Is::SetUp || it.only_gains;
            !it.replaces_a_value && (is_hidden || edit.uses_changed_signature && keeps_expectations)
        };
        if causes.iter().all(only_adapts) {
            return Ok(());
        }
        let is_replaced_on_request =
            |(_, it): &Cause| self.asks.removes_value(&it.dropped) && self.asks.names(&it.gained);
        match (self.old_source.passed(after), is_hidden) {
            (true, true) => Ok(()),
            _ if !self.is_asked_for(&causes) => Err(Denial::Unasked),
            (true, false) if self.has_proven_sibling(after) => Ok(()),
            // The old source may have taken both an option that is removed and its replacement.
            (true, false) if causes.iter().all(is_replaced_on_request) => Ok(()),
            (true, false) => Err(Denial::Unproven),
            _ if self.analysis.is_candidate() && self.old_source.suites().is_empty() => {
                Err(Denial::Unproven)
            }
            _ => Ok(()),
        }
    }

    /// Whether `case` stands for several old cases, and a new one in its file fails on the old source.
    /// Where titles are made from a row's values, there is no telling which case an old one became.
    fn has_proven_sibling(&self, case: &TestId) -> bool {
        let Analysis { evidence, base, .. } = self.analysis;
        let is_sibling = |id: &TestId| id.container() == case.container() && base.get(id).is_none();
        evidence.successors.values().filter(|id| *id == case).count() > 1
            && self.old_source.failures().any(|test| is_sibling(&test.id))
    }

    /// The differences that may be why the old form does not pass: the test's own, or else those in
    /// what it may use. A failure's message tells which of those it met.
    fn causes(
        &self,
        own: Option<&'a TestEdit>,
        old_form: OldForm,
        follows: bool,
    ) -> Vec<Cause<'a>> {
        let of = |edit: &'a TestEdit| edit.differences.iter().map(move |it| (edit, it));
        if let Some(edit) = own.filter(|edit| !edit.differences.is_empty()) {
            return of(edit).collect();
        }
        let message = if let OldForm::Fails(message) = old_form { Some(message) } else { None };
        let may_matter =
            |(_, it): &Cause| it.kind == Is::Expectation || !follows && message.is_some();
        let shared = Vec::from_iter(self.shared.iter().copied().flat_map(of).filter(may_matter));
        let is_met = |(_, it): &&Cause| {
            let is_in_message = |word: &String| mentions(message.unwrap_or_default(), word);
            let words = if it.dropped.is_empty() { &it.gained } else { &it.dropped };
            words.iter().any(is_in_message)
        };
        let met = Vec::from_iter(shared.iter().filter(is_met).copied());
        if met.is_empty() { shared } else { met }
    }

    fn is_asked_for(&self, causes: &[Cause]) -> bool {
        let (asks, kind) = (&self.asks, self.analysis.terms.request.kind);
        // What is merely added beside a changed value gives no leave for it.
        let only_gains = causes
            .iter()
            .all(|(_, it)| it.only_gains || it.kind == Is::SetUp && !it.replaces_a_value)
            && causes.iter().any(|(_, it)| it.only_gains);
        let mut changes = causes.iter().filter(|(_, it)| only_gains || !it.only_gains);
        if kind == Kind::Refactor {
            // A key or a label can be renamed too.
            return asks.says("rename")
                && changes.any(|(_, it)| asks.names(&it.dropped) && asks.names(&it.gained));
        }
        let names_its_value = |(edit, it): &Cause| {
            let constants = &edit.new_constants;
            asks.names(&it.dropped)
                || asks.names(&it.gained)
                || asks.describes(&it.was, &it.now)
                || !constants.is_empty() && constants.iter().all(|number| asks.says(number))
        };
        asks.updates_tests
            || only_gains && (asks.adds_something || kind == Kind::Feature)
            || changes.any(names_its_value)
    }
}

type Cause<'a> = (&'a TestEdit, &'a Difference);
