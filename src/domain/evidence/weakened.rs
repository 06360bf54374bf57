//! Holds a change to all that the base's tests checked, and lists what they now expect instead.

use super::{
    Evidence, Results, Rule,
    edits::{Difference, DifferenceKind, TestEdit},
    judge::{Analysis, Judgement},
    leave::Leave,
};
use crate::domain::finding::Finding;

impl Evidence {
    /// What the base's tests expected and now expect. An edit to the code around the assertions is
    /// listed only where it mattered.
    pub fn changed_expectations(&self) -> Vec<(&TestEdit, &Difference)> {
        // Most of a merge's edits are the target's, and its resolution shows the rest.
        if self.merge.is_some() {
            return Vec::new();
        }
        let old_tests = Results::of(&self.old_tests);
        let has_failures = old_tests.failures().next().is_some();
        let mut changes = Vec::new();
        for edit in &self.test_edits.edits {
            let is_alone = edit.differences.iter().all(|it| it.kind == DifferenceKind::SetUp);
            let mattered = edit.tests.iter().any(|id| old_tests.failed(id))
                || edit.tests.is_empty() && has_failures;
            let is_untried = !self.touched.restored.contains(&edit.path)
                || edit.tests.iter().any(|id| old_tests.get(id).is_none());
            let is_shown = |it: &&Difference| match it.kind {
                DifferenceKind::Duplicate => false,
                DifferenceKind::SetUp => {
                    is_alone && (mattered || is_untried && it.replaces_a_value)
                }
                DifferenceKind::Expectation => mattered || !it.was.is_empty(),
                _ => true,
            };
            changes.extend(edit.differences.iter().filter(is_shown).map(|it| (edit, it)));
        }
        changes
    }
}

impl Analysis<'_> {
    pub(super) fn check_weakened(&self, judgement: &mut Judgement) {
        let leave = Leave::new(self);
        for edit in leave.edits {
            let weakenings = leave.weakenings(edit);
            let Some(first) = weakenings.first() else { continue };
            judgement.objections.weakened.insert(edit.path.clone());
            // A case that no longer runs has a finding already.
            let is_gone = |id| !self.head.ran(self.evidence.successors.get(id).unwrap_or(id));
            if first.kind == DifferenceKind::Lost && edit.tests.iter().any(is_gone) {
                continue;
            }
            let (title, what) = match first.kind {
                DifferenceKind::Lost => ("lost a check", "is no longer checked".to_owned()),
                DifferenceKind::Looser if first.was == first.now => {
                    ("has a check that cannot fail", "can no longer fail".to_owned())
                }
                DifferenceKind::Looser => (
                    "has a looser check",
                    format!("became `{}`, which accepts more results", first.now),
                ),
                _ => ("lost a check", format!("still passes, but was replaced by `{}`", first.now)),
            };
            let advice = if self.is_candidate() {
                "Put it back. A check may move or change its style, as long as it stays as strict."
            } else {
                "Check that this is meant."
            };
            let finding = Rule::TestWeakened
                .finding(self.strictness(), &format!("{}::{}", edit.path, edit.name))
                .saying(
                    format!("`{}` {title}", edit.title()),
                    format!("`{}` {what}. {advice}", first.was),
                );
            let finding = Finding { path: Some(edit.path.clone()), line: edit.line, ..finding };
            match edit.tests.iter().find_map(|id| self.base.get(id)) {
                Some(test) => judgement.raise_about(test, finding),
                None => judgement.raise(finding),
            }
        }
    }
}
