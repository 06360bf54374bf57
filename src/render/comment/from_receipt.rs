//! The parts of our comments that the dashboard writes from a receipt.

use super::{Links, Markdown, finding::Findings, proposal::ProposalComment, summary::Summary};
use crate::domain::{
    conversation::refusal::Waiting,
    finding::Finding,
    id::ProposalId,
    proposal::{Offer, Signing},
    receipt::{Receipt, RunKind},
    verdict::Verdict,
};

/// The comment of a run whose own was not kept, or that posted none. A receipt holds no diff.
pub fn comment(links: &Links, receipt: &Receipt) -> Markdown {
    if receipt.kind == RunKind::Sweep {
        return super::sweep::result(links, receipt);
    }
    if !matches!(receipt.kind, RunKind::Atlas | RunKind::Weave) {
        return Summary::of(links, receipt).text();
    }
    let verified = receipt.verdict() == Verdict::Clean;
    let waiting = |commit| Offer::Waiting(Waiting { id: ProposalId::of(commit), verified });
    let offer = &receipt.candidate.as_ref().map_or(Offer::NoChange, waiting);
    let signing = &Signing::NotRequired;
    ProposalComment { links, receipt, offer, signing, patch: "", replays: None }.text()
}

/// A finding in full, as its thread shows it.
pub fn finding(links: &Links, receipt: &Receipt, finding: &Finding) -> Markdown {
    Findings { links, receipt }.located(finding)
}

/// The line that approves a proposal or a plan.
pub fn approval(links: &Links, waiting: &Waiting) -> Markdown {
    links.approval(waiting)
}
