//! The VERIFIED stage, which examines one commit: the floor beside the critics, then proof of what
//! the critics claim.

mod assessment;
mod bulk;
pub mod checks;
pub mod claims;
mod critics;
mod history;
pub mod left_to_ci;
mod merged_in;
mod overlap;
pub mod own_configuration;
mod proof;
mod reading_list;
pub mod recipe;
pub mod skill;
mod suggestions;
mod surplus;
pub mod trials;
mod verifier;

use std::sync::OnceLock;

use anyhow::Result;

pub use self::{
    assessment::{AssessedWork, Assessment, Work},
    history::{History, Since, proven, split_dismissed},
};
use self::{
    checks::Checked,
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
    finding::{Finding, Gap, Source},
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
    if let Some(topic) = &inputs.request.topic {
        let assessment = skill::assess(run, inputs, commit, topic)?.with_gaps(gaps);
        record_verdict(run, commit, &assessment)?;
        return Ok(AssessedWork { work, assessment });
    }
    let diff = inputs.diff(run.repo(), commit)?;
    if let Some(examination) = own_configuration::examine(run, &inputs.change(commit, &diff))? {
        let assessment = Assessment { stats: diff.stats(), ..examination.into() }.with_gaps(gaps);
        record_verdict(run, commit, &assessment)?;
        return Ok(AssessedWork { work, assessment });
    }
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
    let lensed = run.floor.apply_lenses(change)?;
    let (earlier_claims, dismissed_claims) = claims::carry_over(run.repo(), change, history)?;
    let dismissed_checks = history.dismissed.iter().filter(|it| it.finding.source == Source::Floor);
    let briefing = Briefing {
        change,
        history,
        checks: &OnceLock::new(),
        open: &Vec::from_iter(earlier_claims.iter().filter_map(Claim::still_open).cloned()),
        dismissed: &Vec::from_iter(dismissed_checks.chain(&dismissed_claims).cloned()),
    };
    let wait_for_floor = || _ = briefing.checks.wait();
    let sides;
    let (dispatcher, (checked, critique)) = match agents_for(run) {
        Ok(agents) => {
            sides = run.floor.both_sides(change, &wait_for_floor)?;
            let has_suite = sides.as_ref().is_some_and(|it| !it.test_commands().is_empty());
            let both_sides = sides.as_ref().filter(|_| agents.may_run_both_sides());
            let dispatcher = Dispatcher { run, agents, triage: Some(triage), both_sides };
            let results =
                overlap::check_and_critique(dispatcher, panel, &briefing, lensed, has_suite)?;
            (Some(dispatcher), results)
        }
        Err(no_model) => {
            (None, (checks::all(run, change, history, lensed)?, Critique::without_model(no_model)))
        }
    };
    let Checked { floor, cleared, dismissed } = checked;
    let (findings, gaps) = (floor.findings, floor.gaps);
    let dismissed = [dismissed, dismissed_claims].concat();

    let critique = surplus::set_aside(critique);
    let (reported, dropped) = claims::locate_all(run.repo(), change, critique.reports)?;
    let claims = claims::combine(earlier_claims, reported, &dismissed);
    let rulings = proof::prove(run, dispatcher, change, history, &floor.evidence, claims)?;
    let rulings = merged_in::set_aside(run, change, rulings)?;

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
        overview: critique.overview,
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
    let history = History { gaps, ..History::default() };
    let mut floor = checks::all(run, change, history, run.floor.apply_lenses(change)?)?.floor;
    floor.left_out.push("the critics, since a formatter made the whole change".to_owned());
    let (stats, sandbox) = (change.diff.stats(), run.shared.sandbox.confinement());
    let assessment = Assessment { stats, sandbox, ..floor.into() };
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
