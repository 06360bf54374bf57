//! Which findings `fix` gives to the coder, and what it asks for.

use crate::domain::{finding::Finding, id::FindingId, kind::Kind, request::Request};

/// The findings among `open` that are `named`, or else those that block. An intended change is
/// undone only when nothing else can be meant.
pub fn chosen(mut open: Vec<Finding>, named: Option<&[FindingId]>) -> Vec<Finding> {
    open.retain(|finding| named.map_or(finding.blocks(), |ids| ids.contains(&finding.id)));
    if named.is_none() && !open.iter().all(Finding::is_intended) {
        open.retain(|finding| !finding.is_intended());
    }
    // Whoever asks for the fix overrules the verifier, so a first try that fails gets a second.
    for finding in &mut open {
        finding.intent = None;
    }
    open
}

/// The words are fixed, because a finding's own are a model's and must reach the coder only as data.
pub fn request_to_fix(targets: &[Finding]) -> Request {
    const TEXT: &str = "Fix the findings of the review";
    // Not every finding is one that a test can show.
    let is_bug = targets.iter().any(|finding| finding.proof.is_some());
    let kind = if is_bug { Kind::Bugfix } else { Kind::Change };
    Request { criteria: vec![TEXT.to_owned()], kind, ..Request::describing(TEXT) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        finding::{Lens, Severity},
        testing::intended,
    };

    #[test]
    fn what_is_named_is_fixed_and_otherwise_what_blocks_by_mistake() {
        let finding = |severity, name| Finding::floor("", Lens::Correctness, severity, name);
        let all = [
            finding(Severity::High, "fault"),
            intended(finding(Severity::High, "purpose")),
            finding(Severity::Low, "advice"),
        ];
        assert_eq!(chosen(all.to_vec(), None), all[..1]);
        let overruled = [finding(Severity::High, "purpose"), all[2].clone()];
        assert_eq!(chosen(all[1..].to_vec(), None), overruled[..1]);
        assert_eq!(chosen(all[2..].to_vec(), None), []);
        assert_eq!(chosen(all.to_vec(), Some(&[all[1].id.clone(), all[2].id.clone()])), overruled);
    }
}
