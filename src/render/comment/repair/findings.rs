//! The findings that plain `fix` was asked to fix.

use crate::{
    domain::{receipt::Receipt, verdict::Verdict},
    render::comment::{Links, Markdown, finding::Findings, markdown::md, section, short_list},
};

/// A run with a goal shows its work in its own way.
pub fn list(links: &Links, receipt: &Receipt) -> Markdown {
    if receipt.targets.is_empty() || receipt.request.goal.is_some() {
        return Markdown::default();
    }
    let label = match receipt.verdict() {
        Verdict::Clean => md!("**Findings that it fixes**"),
        _ => md!("**Findings that it was asked to fix**"),
    };
    // Their lines are those of the branch, and may have moved in the proposal.
    let reviewed = &Receipt { candidate: None, ..receipt.clone() };
    let findings = Findings { links, receipt: reviewed };
    let lines = receipt.targets.iter().map(|target| {
        let is_open = receipt.findings.iter().any(|finding| finding.id == target.id);
        let open = is_open.then(|| md!("still open"));
        Markdown::join([findings.line(target)].into_iter().chain(open), " · ")
    });
    section(label, short_list(lines, 20))
}
