//! What the evidence says of a merge, as rows for comments and the terminal.

use crate::domain::{
    evidence::Evidence,
    repair::conflicts::{MergeEvidence, MergeTarget},
    text::some_of,
};

/// Each row's label and result. There are none unless `evidence` is about a merge.
pub(super) fn rows(evidence: &Evidence) -> Vec<(&'static str, Option<String>)> {
    let Some(merge) = &evidence.merge else { return Vec::new() };
    let others = Vec::from_iter(merge.other_edits.keys());
    vec![
        ("Merge", Some(conflicts(merge))),
        ("Only one side kept", one_sided(merge)),
        ("Other edits", (!others.is_empty()).then(|| some_of(&others))),
        ("Each side's tests", each_side(evidence, merge)),
    ]
}

fn conflicts(merge: &MergeEvidence) -> String {
    let MergeTarget { branch, tip } = &merge.target;
    let mut text = format!("`{branch}` at `{}`", tip.short());
    text += &match &Vec::from_iter(&merge.conflicts)[..] {
        [] => ", with no conflict".to_owned(),
        paths => format!(", with conflicts in {}", some_of(paths)),
    };
    if !merge.lock_files.is_empty() {
        text += &format!(
            "; the package manager, not a model, resolves {}",
            some_of(&Vec::from_iter(&merge.lock_files))
        );
    }
    text
}

/// Tests that pass say nothing of a side that has no test of its own, so a reader must be told.
fn one_sided(merge: &MergeEvidence) -> Option<String> {
    let names = ["this branch".to_owned(), format!("`{}`", merge.target.branch)];
    let sides = merge.one_sided.iter().zip(names).filter(|(paths, _)| !paths.is_empty());
    let sides = Vec::from_iter(
        sides.map(|(paths, name)| format!("{} as on {name}", some_of(&Vec::from_iter(paths)))),
    );
    let advice = "Check that nothing of the other side is lost";
    (!sides.is_empty()).then(|| format!("{}. {advice}", sides.join("; ")))
}

fn each_side(from_head: &Evidence, merge: &MergeEvidence) -> Option<String> {
    let from_target = merge.from_target.as_ref().filter(|it| it.head_is_set_up())?;
    let share = |side: &Evidence| {
        let (before, after) = (side.base_results(), side.results());
        let ids = before.passes().map(|test| side.successors.get(&test.id).unwrap_or(&test.id));
        format!("{} of {}", ids.filter(|id| after.passed(id)).count(), before.passes().count())
    };
    let (ours, theirs, branch) = (share(from_head), share(from_target), &merge.target.branch);
    Some(format!("{ours} from this branch still pass, and {theirs} from `{branch}`"))
}
