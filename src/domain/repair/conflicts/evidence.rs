//! The evidence about a merge, and the rules for how it may differ from git's own.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::target::MergeTarget;
use crate::domain::{
    contradiction::those_present,
    evidence::{Evidence, Results, TreeRun},
    finding::{Finding, Gap, Lens, Severity},
    receipt::Receipt,
    request::Request,
    scope::is_protected,
    text::some_of,
    verdict::Status,
};

/// What is known of a merge. The evidence that holds this compares the merge with its first parent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MergeEvidence {
    pub target: MergeTarget,
    /// The files that git could not merge.
    pub conflicts: BTreeSet<String>,
    /// Those of them that are lock files, which are left to their own tools.
    pub lock_files: BTreeSet<String>,
    /// The files in conflict that are now just as the first parent has them, and as the second has.
    pub one_sided: [BTreeSet<String>; 2],
    /// The first conflict marker of each file that still has one. If there is any, no test is run.
    pub markers: BTreeMap<String, u32>,
    /// The protected files in which the merge does more than choose among the lines in conflict.
    pub protected: BTreeSet<String>,
    /// The other files that differ from git's own merge, each with a run in which it does not.
    pub other_edits: BTreeMap<String, Option<TreeRun>>,
    /// The merge, compared with its second parent.
    pub from_target: Option<Evidence>,
    /// The first and the second parent, compared with their merge base. These show what each side
    /// did on purpose, and are gathered before the merge is blamed.
    pub parents: [Option<Evidence>; 2],
}

impl MergeEvidence {
    /// Evidence that holds nothing but the target.
    pub fn of(target: MergeTarget) -> Self {
        Self {
            target,
            conflicts: BTreeSet::new(),
            lock_files: BTreeSet::new(),
            one_sided: Default::default(),
            markers: BTreeMap::new(),
            protected: BTreeSet::new(),
            other_edits: BTreeMap::new(),
            from_target: None,
            parents: [None, None],
        }
    }

    /// Whether git and the lock files' tools made all of the merge.
    pub fn is_automatic(&self) -> bool {
        self.conflicts == self.lock_files && self.other_edits.is_empty()
    }

    /// The edits outside the conflicts that only a test can justify.
    pub fn edits_to_justify(&self, request: &Request) -> impl Iterator<Item = &String> {
        let paths = self.other_edits.keys();
        paths.filter(|path| !is_protected(path) && !request.scope.contains(path))
    }

    /// What is wrong with the merge's files, whatever the tests say.
    pub fn check_files(&self, request: &Request) -> Vec<Finding> {
        // A pass with markers must rank below any pass whose tests could run.
        let markers = self.markers.iter().map(|(path, line)| {
            Finding::floor("conflict-marker", Lens::DoesItRun, Severity::Critical, path)
                .saying(
                    format!("`{path}` still has a conflict marker"),
                    "Resolve every conflict in the file, and remove its markers.",
                )
                .at(path, Some(*line))
        });
        let protected = self.protected.iter().filter(|path| !request.scope.names_protected(path));
        let protected = protected.map(|path| {
            Finding::floor("protected-path", Lens::Security, Severity::High, path)
                .saying(
                    format!("`{path}` is protected"),
                    "It controls CI, code owners or coding agents. A merge may only choose among \
                     its lines in conflict, unless the request's `scope:` names it.",
                )
                .at(path, None)
        });
        markers.chain(protected).collect()
    }

    /// Judges the edits outside the conflicts. `whole` is the evidence that holds this one.
    pub fn check_edits(&self, whole: &Evidence, request: &Request) -> (Vec<Finding>, Option<Gap>) {
        let paths = self.edits_to_justify(request);
        let (tried, untried): (Vec<_>, Vec<_>) =
            paths.partition(|path| self.other_edits[*path].is_some());
        let needless = tried.into_iter().filter(|path| !self.needs(whole, path));
        let findings = needless.map(|path| {
            Finding::floor("out-of-scope", Lens::RequirementsCoverage, Severity::High, path)
                .saying(
                    format!("`{path}` has no conflict, and no test needs its edit"),
                    "The tests of both sides pass with this file as git merged it. Leave it so.",
                )
                .at(path, None)
        });
        let gap = (!untried.is_empty()).then(|| {
            Gap(format!(
                "No run shows that a test needs the edits to {}, which had no conflict. A \
                 maintainer can allow them with `scope:`.",
                some_of(&untried)
            ))
        });
        (findings.collect(), gap)
    }

    /// Whether undoing the edit to `path` fails a parent's test, or a command such as a linter. A
    /// test that the resolution itself adds could be made to need anything.
    fn needs(&self, whole: &Evidence, path: &str) -> bool {
        let (merged, undone) = (whole.results(), Results::of(&self.other_edits[path]));
        let loses_a_test = |side: &Evidence| {
            side.base_results().passes().any(|test| {
                let now = side.successors.get(&test.id).unwrap_or(&test.id);
                merged.passed(now) && !undone.passed(now) && !undone.passed(&test.id)
            })
        };
        let mut commands = merged.suites().iter().zip(undone.suites());
        [whole].into_iter().chain(&self.from_target).any(loses_a_test)
            || commands
                .any(|(with, without)| with.ending.succeeded() && without.unexplained_failure())
    }
}

/// Each way in which the parts of a merge's receipt are not about the same merge.
pub fn contradictions(receipt: &Receipt) -> Vec<String> {
    let whole = &receipt.evidence;
    let Some(merge) = &whole.merge else {
        let is_verified = receipt.status == Status::Verified;
        let what = "the status is VERIFIED, but there is no evidence about the merge";
        return Vec::from_iter(is_verified.then(|| what.to_owned()));
    };
    let tree = |run: &Option<TreeRun>| run.as_ref().map(|run| run.tree.clone());
    let from_target = merge.from_target.as_ref();
    let mut parents = [Some(whole), from_target].into_iter().zip(&merge.parents);
    let claims = [
        (
            receipt.request.merge.as_ref() != Some(&merge.target),
            "the evidence is about another target than the request",
        ),
        (
            from_target.is_some_and(|it| tree(&it.head) != tree(&whole.head)),
            "the two parents were compared with different merges",
        ),
        (
            from_target.is_some_and(|it| it.commands != whole.commands),
            "the two parents were tested with different commands",
        ),
        (
            parents.any(|(side, parent)| {
                side.zip(parent.as_ref()).is_some_and(|(a, b)| tree(&a.base) != tree(&b.head))
            }),
            "the merge base was compared with another tree than a parent's",
        ),
    ];
    those_present(&claims)
}
