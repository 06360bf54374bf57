//! What a merge brings in from its other parent, for which the merge itself is not to blame.

use std::collections::BTreeSet;

use super::{
    Evidence, Results,
    edits::{Difference, TestEdit},
};
use crate::domain::suite::TestId;

type Words = BTreeSet<String>;

/// What the other side did, while a merge is compared with one side. For any other change it is
/// empty, and so excuses nothing.
#[derive(Default)]
pub(super) struct MergedIn<'a> {
    /// The tests that the other side removed or skips.
    pub removed: BTreeSet<&'a TestId>,
    /// The failures that are judged against the other side, or that it brought about itself.
    pub failures: BTreeSet<&'a TestId>,
    /// The tests that the merge has just as the other side wrote them.
    pub taken_whole: BTreeSet<&'a TestId>,
    /// Whether the merge base's tests do not build or finish on the other side's source.
    pub breaks_old_tests: bool,
    /// The merge base's tests that do not pass in their old form on the other side's source.
    outdated: BTreeSet<&'a TestId>,
    /// The code that the other side replaced in tests, each with the title of its test.
    replaced: BTreeSet<(&'a str, &'a str)>,
    /// The words that the other side's edits to tests dropped, and those that they gained instead.
    rewordings: BTreeSet<(&'a Words, &'a Words)>,
    /// The code that this side replaced in tests.
    replaced_here: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> MergedIn<'a> {
    /// `here` and `there` compare this side and the other with the merge base.
    pub fn of(here: Option<&'a Evidence>, there: &'a Evidence) -> Self {
        let (before, after) = (there.base_results(), there.results());
        let old_tests = Results::of(&there.old_tests);
        let known = || before.that_ran().map(|test| &test.id);
        let replaced = |side| differences(side).map(|(title, it)| (title, it.was.as_str()));
        Self {
            removed: known().filter(|id| !after.ran(id)).collect(),
            failures: BTreeSet::new(),
            taken_whole: BTreeSet::new(),
            breaks_old_tests: old_tests.is_partial(),
            outdated: known()
                .filter(|id| !old_tests.suites().is_empty() && !old_tests.passed(id))
                .collect(),
            replaced: replaced(there).collect(),
            rewordings: differences(there)
                .map(|(_, it)| (&it.dropped, &it.gained))
                .filter(|(dropped, gained)| !dropped.is_empty() && !gained.is_empty())
                .collect(),
            replaced_here: here.into_iter().flat_map(replaced).collect(),
        }
    }

    /// Whether the other side changed the same code of the same test.
    pub fn made(&self, edit: &TestEdit, difference: &Difference) -> bool {
        self.replaced.contains(&(edit.title(), difference.was.as_str()))
    }

    /// Whether the other side accounts for the test `id` not passing as this side wrote it. `edits`
    /// are the merge's edits to the test, or else to what any test may use.
    pub fn rewrote(&self, id: &TestId, edits: &[&TestEdit]) -> bool {
        let all =
            || edits.iter().flat_map(|edit| edit.differences.iter().map(move |it| (*edit, it)));
        let follows = |(edit, it): (&TestEdit, &Difference)| {
            self.made(edit, it) || self.rewordings.contains(&(&it.dropped, &it.gained))
        };
        // Each side may have changed another part of one test.
        let undoes_this_side = |(edit, it): (&TestEdit, &Difference)| {
            !it.now.is_empty() && self.replaced_here.contains(&(edit.title(), it.now.as_str()))
        };
        let is_theirs = self.outdated.contains(id) || all().next().is_some() && all().all(follows);
        is_theirs && !all().any(undoes_this_side)
    }
}

/// Each difference that `side` made to a test, with the title of that test.
fn differences(side: &Evidence) -> impl Iterator<Item = (&str, &Difference)> {
    let edits = side.test_edits.edits.iter();
    edits.flat_map(|edit| edit.differences.iter().map(move |it| (edit.title(), it)))
}
