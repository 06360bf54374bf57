//! A merge against the tests of its parents.

use proptest::{collection::vec, prelude::*, sample::select};

use super::{REFACTOR, is_green, judged, judgement, suites};
use crate::domain::{
    change::Subject::Candidate,
    evidence::{
        Evidence,
        edits::{Difference, DifferenceKind, TestEdit},
        samples::{FILE, change, id, run},
    },
    repair::conflicts::{MergeEvidence, MergeTarget},
    suite::{LoadError, TestOutcome},
    testing::{seeded, sha},
};

/// A merge from the results of the merge base, the head, the target and the merge.
fn merge([base, head, target, merged]: [&str; 4]) -> Evidence {
    let merge = MergeEvidence {
        from_target: Some(change(target, merged)),
        parents: [Some(change(base, head)), Some(change(base, target))],
        ..MergeEvidence::of(MergeTarget { branch: "main".to_owned(), tip: sha('d') })
    };
    Evidence { merge: Some(merge.into()), ..change(head, merged) }
}

fn parts(evidence: &mut Evidence) -> &mut MergeEvidence {
    evidence.merge.as_mut().unwrap()
}

/// Records that `side` made each of these checks of `test_b` into another, and that the test's old
/// form then fails.
fn rewrite(side: &mut Evidence, checks: &[[&str; 2]]) {
    let difference = |[was, now]: &[&str; 2]| Difference {
        kind: DifferenceKind::Expectation,
        was: (*was).to_owned(),
        now: (*now).to_owned(),
        dropped: [(*was).to_owned()].into(),
        gained: [(*now).to_owned()].into(),
        gone: [].into(),
        only_gains: false,
        replaces_a_value: true,
    };
    if !checks.is_empty() {
        let (name, differences) = ("test_b".to_owned(), checks.iter().map(difference).collect());
        let edit = TestEdit { name, tests: [id("b")].into(), differences, ..TestEdit::default() };
        side.test_edits.edits = vec![edit];
        side.touched.restored = [FILE.to_owned()].into();
        side.old_tests = run("a b:fail");
    }
}

#[test]
fn each_sides_tests_must_pass_unless_the_other_side_did_away_with_them() {
    for (runs, expected) in [
        (["a", "a h", "a t", "a h t"], ""),
        (["a", "a h", "a t", "a t"], "HIGH test-removed"),
        (["a", "a h", "a t", "a h t:skip"], "HIGH test-removed"),
        (["a", "a h", "a t", "a h t:fail"], "HIGH test-fails"),
        (["a", "a", "a", "a new:fail"], "HIGH new-test-fails"),
        (["a b", "a b", "a", "a"], ""),
        (["a b", "a b:skip", "a b", "a b:skip"], ""),
        (["a b", "a b", "a b", "a"], "HIGH test-removed"),
        // The target broke `b` by itself, which is not the same as losing the head's fix for it.
        (["a c b", "a c b", "a c b:fail", "a c b:fail"], "gap"),
        (["a c b:fail", "a c b", "a c b:fail", "a c b:fail"], "HIGH test-fails"),
        (["a c", "a c", "a c t:fail", "a c t:fail"], ""),
    ] {
        assert_eq!(judged(&merge(runs), Candidate, REFACTOR), expected, "{runs:?}");
    }
}

#[test]
fn one_sides_test_is_no_new_form_of_the_others() {
    let verdict = |runs: [&str; 4]| {
        let mut evidence = merge(runs);
        evidence.successors.insert(id("h"), id("t"));
        evidence.drop_successors_from(&change(runs[2], runs[3]));
        judged(&evidence, Candidate, REFACTOR)
    };
    assert_eq!(verdict(["a", "a h", "a t", "a t"]), "HIGH test-removed");
    assert_eq!(verdict(["a h", "a h", "a t", "a t"]), "");
    assert_eq!(verdict(["a", "a h", "a", "a t"]), "");

    let mut evidence = merge(["a b"; 4]);
    rewrite(&mut evidence, &[["first", "last"]]);
    let edit = &mut evidence.test_edits.edits[0];
    (edit.follows_source, edit.differences) = (true, Vec::new());
    assert_eq!(judged(&evidence, Candidate, REFACTOR), "HIGH pinned-behaviour");
}

#[test]
fn a_test_that_both_sides_have_is_not_pinned_by_an_import_that_its_neighbour_dropped() {
    let verdict = |old_form| {
        let mut evidence = merge(["a b"; 4]);
        rewrite(&mut evidence, &[["six", "pickle"]]);
        evidence.test_edits.edits = vec![TestEdit { drops_an_import: true, ..TestEdit::default() }];
        let suite = &mut suites(&mut evidence.old_tests)[0];
        suite.tests[1].outcome = old_form;
        let (file, message) = (Some("tests/test_pickle.py".to_owned()), "No `six`".to_owned());
        suite.load_errors.push(LoadError { file, line: None, message });
        judged(&evidence, Candidate, REFACTOR)
    };
    assert_eq!(verdict(TestOutcome::Errored), "");
    assert_eq!(verdict(TestOutcome::Failed), "HIGH pinned-behaviour");
}

#[test]
fn a_test_that_never_passed_on_one_side_may_take_the_others_form() {
    let verdict = |head| {
        let mut evidence = merge(["a", head, "a b", "a b"]);
        rewrite(&mut evidence, &[["x1", "x2"]]);
        judged(&evidence, Candidate, REFACTOR)
    };
    assert_eq!(verdict("a b:fail"), "");
    assert_eq!(verdict("a b"), "HIGH pinned-behaviour");
}

#[test]
fn a_finding_names_the_side_whose_test_was_lost() {
    let findings = judgement(&merge(["a", "a", "a t", "a"]), Candidate, REFACTOR).findings;
    assert!(findings[0].body.starts_with("Compared with `main`: "), "{findings:?}");
}

#[test]
fn a_test_may_expect_what_the_other_side_made_it_expect() {
    let verdict = |[ours, theirs, from_head, from_target]: [&[[&str; 2]]; 4]| {
        let mut evidence = merge(["a b"; 4]);
        rewrite(&mut evidence, from_head);
        let MergeEvidence { parents, from_target: other, .. } = parts(&mut evidence);
        rewrite(other.as_mut().unwrap(), from_target);
        for (parent, checks) in parents.iter_mut().flatten().zip([ours, theirs]) {
            rewrite(parent, checks);
        }
        judged(&evidence, Candidate, REFACTOR)
    };
    let (x, y, refused) = (["x1", "x2"], ["y1", "y2"], "HIGH pinned-behaviour");
    assert_eq!(verdict([&[], &[y], &[y], &[]]), "");
    assert_eq!(verdict([&[], &[y], &[["y1", "y9"]], &[["y2", "y9"]]]), refused);
    assert_eq!(verdict([&[x], &[y], &[y], &[x]]), "");
    assert_eq!(verdict([&[x], &[y], &[["x2", "x1"], y], &[]]), refused);
    // Both sides changed one value, so one of them must give way.
    assert_eq!(verdict([&[x], &[["x1", "x3"]], &[["x2", "x3"]], &[]]), "");
}

#[test]
fn an_edit_outside_the_conflicts_needs_a_parents_test_or_a_maintainer() {
    let verdict = |without, request| {
        let mut evidence = merge(["a", "a h", "a t", "a h t new"]);
        parts(&mut evidence).other_edits.insert("cart.py".to_owned(), without);
        judged(&evidence, Candidate, request)
    };
    assert_eq!(verdict(run("a h t:fail new"), REFACTOR), "");
    assert_eq!(verdict(run("a h t new:fail"), REFACTOR), "HIGH out-of-scope");
    assert_eq!(verdict(None, REFACTOR), "gap");
    assert_eq!(verdict(None, "refactor paging scope: cart.py"), "");
}

#[test]
fn a_merge_whose_runs_are_missing_is_not_clean() {
    let mut evidence = merge(["a"; 4]);
    parts(&mut evidence).from_target = None;
    assert_eq!(judged(&evidence, Candidate, REFACTOR), "gap");
    parts(&mut evidence).markers.insert("shop.py".to_owned(), 3);
    assert_eq!(judged(&evidence, Candidate, REFACTOR), "CRITICAL conflict-marker");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_green_merge_keeps_every_passing_test_that_the_other_side_kept(
        fates in vec(select(vec!["", "b", "b", "b:fail", "b:skip"]), 4),
    ) {
        let runs = [0, 1, 2, 3].map(|at| format!("a c {}", fates[at]));
        let [base, head, target, merged] = runs.each_ref().map(String::as_str);
        let verdicts = [[base, head, target, merged], [base, target, head, merged]]
            .map(|runs| is_green(&judged(&merge(runs), Candidate, REFACTOR)));
        prop_assert_eq!(verdicts[0], verdicts[1]);

        let ran = |at: usize| matches!(fates[at], "b" | "b:fail");
        let is_owed = |side: usize, other| fates[side] == "b" && (ran(other) || !ran(0));
        if verdicts[0] && (is_owed(1, 2) || is_owed(2, 1)) {
            prop_assert_eq!(fates[3], "b");
        }
    }
}
