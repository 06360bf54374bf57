//! The VERIFIED stage, which examines one commit: the floor, then the critics, then proof of what
//! the critics claim.

mod assessment;
mod bulk;
pub mod checks;
mod claims;
mod critics;
mod history;
pub mod left_to_ci;
mod proof;
mod reading_list;
pub mod recipe;
mod surplus;

use anyhow::Result;

pub use self::{
    assessment::{AssessedWork, Assessment, Work},
    history::{History, Since, proven, split_dismissed},
};
use self::{
    claims::Claim,
    critics::{Briefing, Critique},
};
use super::{
    dispatch::{Dispatcher, agents_for},
    inputs::RunInputs,
    repair::ci::examine::is_formatters_own,
    run::Run,
};
use crate::domain::{
    change::Change,
    finding::{Finding, Gap},
    id::Sha,
    ledger::Event,
    progress::Progress,
    role::Critic,
    triage::Triage,
};

/// Assesses the work of our own coders.
pub fn work(run: &Run, inputs: RunInputs, work: Work, history: History) -> Result<AssessedWork> {
    let gaps = &[history.gaps, work.unfinished.as_slice()].concat();
    if inputs.is_setup() {
        let (candidate, assessment) = recipe::assess(run, inputs, work.commit(inputs.head))?;
        let gaps = [&gaps[..], &assessment.gaps[..]].concat();
        let (work, assessment) = (Work { candidate, ..work }, Assessment { gaps, ..assessment });
        record_verdict(run, work.commit(inputs.head), &assessment)?;
        return Ok(AssessedWork { work, assessment });
    }
    let commit = work.commit(inputs.head);
    let diff = run.repo().diff(inputs.base, commit)?;
    if is_formatters_own(run, &inputs.change(commit, &diff))? {
        let assessment = without_critics(run, &inputs.change(commit, &diff), gaps)?;
        return Ok(AssessedWork { work, assessment });
    }
    let integration = (work.nodes.len() > 1).then_some(Critic::Integration);
    let panel = Vec::from_iter(Critic::PANEL.into_iter().chain(integration));
    let history = History { gaps, ..history };
    let assessment = change(run, &inputs.change(commit, &diff), history, inputs.triage, &panel)?;
    Ok(AssessedWork { work, assessment })
}

/// Assesses a change to code, with the critics in `panel` and those of the plugins.
pub fn change(
    run: &Run,
    change: &Change,
    history: History,
    triage: &Triage,
    panel: &[Critic],
) -> Result<Assessment> {
    let floor = checks::floor(run, change, history.last_review(change))?;
    let (hook_findings, hook_gaps) = checks::hooks(run, change)?;
    let findings = [floor.findings, hook_findings].concat();
    let gaps = [history.gaps, &floor.gaps[..], &hook_gaps[..]].concat();
    let cleared = history.cleared_checks(&findings, &gaps);
    let (findings, dismissed) = split_dismissed(findings, history.dismissed);

    let (earlier_claims, dismissed_claims) = claims::carry_over(run.repo(), change, history)?;
    let dismissed = [dismissed, dismissed_claims].concat();
    let briefing = Briefing {
        change,
        history,
        evidence: &floor.evidence,
        findings: &findings,
        open: &Vec::from_iter(earlier_claims.iter().filter_map(Claim::still_open).cloned()),
        dismissed: &dismissed,
    };
    let (dispatcher, critique) = match agents_for(run) {
        Ok(agents) => {
            let dispatcher = Dispatcher { run, agents, triage: Some(triage) };
            (Some(dispatcher), critics::critique(dispatcher, panel, &briefing)?)
        }
        Err(no_model) => (None, Critique::without_model(no_model)),
    };

    let critique = surplus::set_aside(critique);
    let (reported, dropped) = claims::locate_all(run.repo(), change, critique.reports)?;
    let claims = claims::combine(earlier_claims, reported, &dismissed);
    let rulings = proof::prove(run, dispatcher, change, history, claims)?;

    let assessment = Assessment {
        findings,
        gaps,
        refuted: rulings.refuted,
        fixed: [cleared, rulings.fixed].concat(),
        dismissed,
        dropped,
        left_out: floor.left_out.into_iter().chain(critique.left_out).collect(),
        skipped: critique.skipped,
        unread: critique.unread,
        since: critique.since,
        assumptions: floor.assumptions,
        stats: change.diff.stats(),
        evidence: floor.evidence,
        models: Vec::from_iter(dispatcher.map(|it| it.agents.name().to_owned())),
        sandbox: run.shared.sandbox.confinement(),
    };
    let assessment = assessment.with_findings(rulings.upheld).with_gaps(&critique.gaps);
    record_verdict(run, change.head, &assessment)?;
    Ok(assessment)
}

/// Assesses a change that a formatter made, and that no model has touched.
fn without_critics(run: &Run, change: &Change, gaps: &[Gap]) -> Result<Assessment> {
    let mut floor = checks::floor(run, change, None)?;
    floor.left_out.push("the critics, since the change is the formatter's own".to_owned());
    let (hook_findings, hook_gaps) = checks::hooks(run, change)?;
    let (stats, sandbox) = (change.diff.stats(), run.shared.sandbox.confinement());
    let assessment = Assessment { stats, sandbox, ..floor.into() };
    let assessment = assessment.with_findings(hook_findings).with_gaps(gaps).with_gaps(&hook_gaps);
    record_verdict(run, change.head, &assessment)?;
    Ok(assessment)
}

/// Writes the verdict on `commit` to the ledger, and reports it to the watcher.
pub fn record_verdict(run: &Run, commit: &Sha, assessment: &Assessment) -> Result<()> {
    let (verdict, blocking) = (assessment.verdict(), assessment.blocking());
    let blocking: Vec<Finding> = blocking.cloned().collect();
    run.ledger.record(Event::Judged {
        commit: commit.clone(),
        status: verdict.status(),
        blocking: blocking.iter().map(|finding| finding.title.clone()).collect(),
        gaps: assessment.gaps.len(),
    })?;
    run.report(Progress::Judged { verdict, blocking });
    Ok(())
}
