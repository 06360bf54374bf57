//! A candidate must change something, and only what it was allowed to.

use crate::domain::{
    change::{Change, Subject},
    finding::{Finding, Lens, Severity},
    scope::{Paths, is_protected},
};

pub fn check(change: &Change) -> Vec<Finding> {
    if change.subject == Subject::PullRequest {
        return Vec::new();
    }
    if change.diff.is_empty() {
        let finding =
            Finding::floor("empty-change", Lens::RequirementsCoverage, Severity::High, "");
        return vec![finding.saying(
            "Nothing was changed",
            "The coder edited no file, so the request is not met.",
        )];
    }
    change.diff.paths().filter_map(|path| trespass(path, &change.request.scope)).collect()
}

fn trespass(path: &str, scope: &Paths) -> Option<Finding> {
    let finding = if is_protected(path) && !scope.names_protected(path) {
        Finding::floor("protected-path", Lens::Security, Severity::High, path).saying(
            format!("`{path}` is protected"),
            "It controls CI, code owners or coding agents. Leave it as it was, unless the \
             request's `scope:` names it.",
        )
    } else if !scope.allows(path) {
        Finding::floor("out-of-scope", Lens::RequirementsCoverage, Severity::High, path).saying(
            format!("`{path}` is outside the request's scope"),
            format!(
                "Leave it as it was. Only these may change: `{}`.",
                scope.patterns().join("`, `")
            ),
        )
    } else {
        return None;
    };
    Some(finding.at(path, None))
}
