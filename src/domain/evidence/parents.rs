//! Holds a merge to the tests of both its parents.
//!
//! The merge is judged as a change to each parent in turn. Such a change holds all that the other
//! side did, so whatever the other side did to the merge base too is not the merge's fault.

use std::collections::BTreeSet;

use super::{
    Evidence, Terms,
    judge::{Analysis, Judgement},
    leave::Leave,
    merged_in::MergedIn,
};
use crate::domain::{
    finding::{Finding, Gap, Lens},
    repair::conflicts::MergeEvidence,
    text::some_of,
};

/// One parent of a merge.
#[derive(Clone, Copy)]
struct Parent<'a> {
    name: &'a str,
    /// The change from this parent to the merge.
    to_merge: &'a Evidence,
    /// The change from the merge base to this parent, if it was examined.
    own_work: Option<&'a Evidence>,
}

impl Evidence {
    /// Takes back each successor that is a test of the `other` parent. Where both sides add a like
    /// test in one place, a merge that drops one would otherwise seem to rename it.
    pub fn drop_successors_from(&mut self, other: &Self) {
        let theirs = other.base_results();
        self.successors.retain(|old, new| old.leaf() == new.leaf() || theirs.get(new).is_none());
    }

    pub(super) fn judge_merge(&self, merge: &MergeEvidence, terms: Terms<'_>) -> Judgement {
        let mut judgement = match &merge.from_target {
            Some(from_target) => {
                let name = &format!("`{}`", merge.target.branch);
                let [ours, theirs] = merge.parents.each_ref().map(Option::as_ref);
                let head = Parent { name: "this branch", to_merge: self, own_work: ours };
                let target = Parent { name, to_merge: from_target, own_work: theirs };
                let sides =
                    [(head, head.judge(target, terms)), (target, target.judge(head, terms))];
                let mut judgement = joined(sides);
                judgement.gaps.extend(target.untried_tests(merge));
                judgement
            }
            None if merge.markers.is_empty() => {
                Self { not_run: self.not_run, ..Self::default() }.judge(terms)
            }
            None => Judgement::default(),
        };
        judgement.findings.extend(merge.check_files(terms.request));
        // While tests fail with an edit, their failing without it shows nothing.
        if !judgement.blocks() {
            let (findings, gap) = merge.check_edits(self, terms.request);
            judgement.findings.extend(findings);
            judgement.gaps.extend(gap);
        }
        judgement
    }
}

impl<'a> Parent<'a> {
    /// Judges the merge as a change to this parent. Proof, coverage and mutants are not due.
    fn judge(self, other: Self, terms: Terms<'a>) -> Judgement {
        let (evidence, mut judgement) = (self.to_merge, Judgement::default());
        let merged_in = self.merged_in(other, terms);
        let analysis = Analysis { merged_in, ..Analysis::new(evidence, terms) };
        if !analysis.check_build(&mut judgement)
            && judgement.require(&evidence.head, "on the merge")
        {
            if evidence.base.is_some() {
                judgement.require(&evidence.base, "before the merge");
            }
            analysis.check_commands(&mut judgement);
            analysis.check_failures(&mut judgement);
            if analysis.is_comparable() {
                analysis.check_removed(&mut judgement);
                analysis.check_old_tests(&mut judgement);
                analysis.check_weakened(&mut judgement);
                analysis.check_overwritten(&mut judgement);
                analysis.check_planted(&mut judgement);
                analysis.check_patches(&mut judgement);
            } else if !judgement.blocks() {
                analysis.check_removed(&mut judgement);
            }
            analysis.check_something_ran(&mut judgement);
            analysis.check_unreported(&mut judgement);
        }
        analysis.check_corners(&mut judgement);
        other.answer_for_own_faults(&analysis, &mut judgement);
        judgement.tidied(evidence)
    }

    /// A parent without a test command may still have tests, which a resolution could drop unseen.
    fn untried_tests(self, merge: &MergeEvidence) -> Option<Gap> {
        let Evidence { base, touched, .. } = self.to_merge;
        let resolved = merge.conflicts.iter().chain(merge.other_edits.keys());
        let files = Vec::from_iter(resolved.filter(|path| touched.tests.contains(*path)));
        (base.is_none() && !files.is_empty()).then(|| {
            Gap(format!(
                "No test command was found on {}, so nothing shows that its tests in {} are kept.",
                self.name,
                some_of(&files)
            ))
        })
    }

    fn merged_in(self, other: Self, terms: Terms<'a>) -> MergedIn<'a> {
        // A side that does not build has not removed its tests.
        let their_work = other.own_work.filter(|work| work.is_comparable(terms));
        let mut merged_in =
            their_work.map(|it| MergedIn::of(self.own_work, it)).unwrap_or_default();

        let (ours, theirs) = (self.to_merge.base_results(), other.to_merge.base_results());
        let edits = other.to_merge.test_edits.edits.iter();
        let edited: BTreeSet<_> = edits.flat_map(|edit| &edit.tests).collect();
        let unedited = theirs.that_ran().map(|test| &test.id).filter(|id| !edited.contains(id));
        merged_in.taken_whole.extend(unedited);
        let at_first = other.own_work.map(Evidence::base_results).unwrap_or_default();
        let (our_ids, their_ids) = (self.to_merge.predecessors(), other.to_merge.predecessors());
        for test in self.to_merge.results().failures() {
            let [here, there] =
                [&our_ids, &their_ids].map(|ids| *ids.get(&test.id).unwrap_or(&&test.id));
            let is_theirs = match ours.passed(here) {
                true => theirs.failed(there) && at_first.passed(here),
                false => theirs.passed(there) || theirs.failed(there) && !ours.ran(here),
            };
            if is_theirs {
                merged_in.failures.insert(&test.id);
            }
        }
        merged_in
    }

    /// Takes what this parent broke by itself out of the other parent's `judgement`. It blames
    /// nobody, but a merge that brings a failure in is not verified.
    fn answer_for_own_faults(self, other: &Analysis, judgement: &mut Judgement) {
        let Some(own_work) = self.own_work else { return };
        let (analysis, mut own) = (Analysis::new(own_work, other.terms), Judgement::default());
        analysis.check_build(&mut own);
        analysis.check_commands(&mut own);
        analysis.check_overwritten(&mut own);
        analysis.check_patches(&mut own);
        own.findings
            .extend(analysis.pinned(&Leave::new(&analysis)).broken.into_iter().map(|it| it.0));
        let ids: BTreeSet<_> = own.findings.iter().map(|finding| &finding.id).collect();
        let faults = Vec::from_iter(judgement.findings.extract_if(.., |it| ids.contains(&it.id)));

        let name = self.name;
        for fault in faults.iter().filter(|it| it.blocks() && it.lens == Lens::DoesItRun) {
            judgement.gap(format!("{}, on {name} as on the merge. Repair it there.", fault.title));
        }
        let brought_in = other.head.failures().filter(|test| {
            other.merged_in.failures.contains(&test.id) && other.base.passed(other.id_at_base(test))
        });
        let tests = Vec::from_iter(brought_in.map(|test| test.id.as_str()));
        if !tests.is_empty() {
            let tests = some_of(&tests);
            judgement.gap(format!("These tests fail on {name}, and so on the merge: {tests}."));
        }
    }
}

/// One judgement from those against each parent. What holds against one alone names it.
fn joined(mut sides: [(Parent, Judgement); 2]) -> Judgement {
    let [(_, first), (_, second)] = &sides;
    let ids: BTreeSet<_> = first.findings.iter().map(|finding| finding.id.clone()).collect();
    let shared_gaps =
        Vec::from_iter(first.gaps.iter().filter(|it| second.gaps.contains(it)).cloned());
    sides[1].1.findings.retain(|finding| !ids.contains(&finding.id));

    let mut whole = Judgement::default();
    for (Parent { name, .. }, side) in sides {
        let named = |text: &str| format!("Compared with {name}: {text}");
        let findings = side.findings.into_iter();
        whole.findings.extend(findings.map(|it| Finding { body: named(&it.body), ..it }));
        let own_gaps = side.gaps.iter().filter(|gap| !shared_gaps.contains(gap));
        whole.gaps.extend(own_gaps.map(|gap| Gap(named(&gap.0))));
        whole.notes.extend(side.notes);
        whole.objections.absorb(side.objections);
    }
    whole.gaps.extend(shared_gaps);
    whole.notes.sort();
    whole.notes.dedup();
    whole
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{evidence::samples::change, repair::conflicts::MergeTarget, testing::sha};

    #[test]
    fn a_conflict_in_the_tests_of_a_parent_that_never_ran_is_a_gap() {
        let has_gap = |has_run: bool, conflict: &str| {
            let mut to_merge = change("a", "a");
            to_merge.base = to_merge.base.filter(|_| has_run);
            to_merge.touched.tests = ["test_shop.py".to_owned()].into();
            let mut merge =
                MergeEvidence::of(MergeTarget { branch: "main".to_owned(), tip: sha('b') });
            merge.conflicts.insert(conflict.to_owned());
            let target = Parent { name: "`main`", to_merge: &to_merge, own_work: None };
            target.untried_tests(&merge).is_some()
        };
        assert!(has_gap(false, "test_shop.py"));
        assert!(!has_gap(true, "test_shop.py") && !has_gap(false, "shop.py"));
    }
}
