//! The ways in which a run ends, and the one place where a receipt is made.

use anyhow::Result;
use jiff::Timestamp;

use super::{
    assess::{AssessedWork, Assessment, Work},
    inputs::RunInputs,
    order::AtlasOrder,
    pause::Paused,
    run::Run,
    scrub,
};
use crate::domain::{
    conversation::refusal::Refusal,
    finding::Gap,
    receipt::{Receipt, RunKind, SCHEMA},
    stage::Stage,
    triage::Triage,
};

/// How a run that writes code ended.
pub enum RunOutcome {
    Finished(Box<Receipt>),
    /// The run waits for a maintainer. The caller stores it until then.
    Paused(Box<Paused>),
    /// There is no coder, for this reason. Nothing was spent.
    NeedsModel(String),
    /// The request cannot be carried out as it is written, for this reason. Nothing was spent.
    Refused(String),
    /// The run has looked, and has no work for a coder. Nothing was spent.
    Declined(Refusal),
}

impl From<Receipt> for RunOutcome {
    fn from(receipt: Receipt) -> Self {
        Self::Finished(Box::new(receipt))
    }
}

impl From<Paused> for RunOutcome {
    fn from(paused: Paused) -> Self {
        Self::Paused(Box::new(paused))
    }
}

/// The OUTPUT stage, which assembles the receipt and stores it.
pub fn finish(run: &Run, inputs: RunInputs, result: AssessedWork) -> Result<Receipt> {
    run.enter(Stage::Output)?;
    let AssessedWork { work, assessment } = result;
    let receipt = Receipt {
        schema: SCHEMA,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        status: assessment.verdict().status(),

        kind: inputs.kind,
        base: inputs.base.clone(),
        head: inputs.head.clone(),
        request: inputs.request.clone(),
        targets: inputs.targets.to_vec(),
        triage: inputs.triage.clone(),

        candidate: work.candidate,
        summary: work.summary,
        unfinished: work.unfinished,
        nodes: work.nodes,

        overview: assessment.overview,
        findings: assessment.findings,
        gaps: assessment.gaps,
        refuted: assessment.refuted,
        fixed: assessment.fixed,
        dismissed: assessment.dismissed,
        dropped: assessment.dropped,
        left_out: assessment.left_out,
        skipped: assessment.skipped,
        unread: assessment.unread,
        since: assessment.since,
        assumptions: assessment.assumptions,
        stats: assessment.stats,
        evidence: assessment.evidence,
        models: assessment.models,
        // A resumed run may have been assessed on another machine, with another sandbox.
        sandbox: assessment.sandbox.or(run.shared.sandbox.confinement()),

        run: run.id().clone(),
        policy: run.policy.clone(),
        policy_commit: run.start.policy_commit.clone(),
        passes: run.ledger.stages().refine_passes(),
        skills: run.shared.extensions.choices(),
        spend: run.ledger.spend(),
        started: run.shared.began,
        finished: Timestamp::now(),
    };
    let receipt = scrub::receipt(&run.engine, receipt);
    // A run with a stored receipt cannot be resumed. The command line has no queue that would try
    // again, so it stores the receipt itself, after it has stored the proposal.
    if run.start.subject.is_some() || matches!(receipt.kind, RunKind::Review | RunKind::Sweep) {
        run.engine.store().save_receipt(&receipt)?;
    }
    Ok(receipt)
}

/// Ends a run before it spends a token, because `gap` would keep any result from being verified.
pub fn finish_without_coding(run: &Run, order: &AtlasOrder, gap: Gap) -> Result<RunOutcome> {
    run.enter(Stage::IntentCaptured)?;
    run.enter(Stage::Triaged)?;
    run.enter(Stage::Verified)?;
    let result = AssessedWork { work: Work::default(), assessment: Assessment::missing(vec![gap]) };
    Ok(finish(run, order.inputs(&Triage::default()), result)?.into())
}
