//! Repeats the stages CODED, VERIFIED and REFINE, and keeps the best pass.

use anyhow::Result;

use super::{
    assignment::Assignment,
    coder::{Coder, Pass},
};
use crate::{
    domain::{
        acceptance::awaits_leave,
        change::Subject,
        evidence::Terms,
        finding::{Finding, Gap, Lens, Severity},
        id::Sha,
        repair::coverage::may_show_a_bug,
        request::{Goal, Request},
        stage::Stage,
    },
    pipeline::{
        assess::{self, AssessedWork, Assessment, History, Since, Work},
        order::AtlasOrder,
        run::Run,
    },
};

const NO_PROGRESS: &str = "The coder made no progress: shown these findings, it changed nothing.";

pub fn refine(run: &Run, assignment: Assignment, coder: &Coder) -> Result<AssessedWork> {
    let AtlasOrder { base, request, targets, .. } = assignment.order;
    let known_failures = &run.policy.verify.known_failures;
    let (mut best, mut to_fix) = (None::<AssessedWork>, Vec::new());
    loop {
        run.enter(Stage::Coded)?;
        let pass = coder.code(&to_fix)?;
        let has_finished = pass.account.is_ok();
        let tree_of = |commit: Option<&Sha>| run.repo().tree_of(commit.unwrap_or(base));
        let before = best.as_ref().map(|it| tree_of(it.work.candidate.as_ref())).transpose()?;
        let has_changed = before != Some(tree_of(pass.commit.as_ref())?);
        run.enter(Stage::Verified)?;
        let latest = assess_pass(run, assignment, pass, best.as_ref())?;
        let kept = match best {
            Some(earlier) if badness(&earlier, request) < badness(&latest, request) => {
                coder.roll_back(earlier.work.commit(base))?;
                earlier
            }
            _ => latest,
        };

        let stages = run.ledger.stages();
        let terms = Terms { subject: Subject::Candidate, request, targets, known_failures };
        let awaits_leave = awaits_leave(&kept.assessment.evidence, terms);
        // The coder is asked once about a change that only a maintainer can allow.
        let has_been_asked = to_fix.iter().any(&awaits_leave);
        to_fix = findings_to_fix(&kept.assessment.findings, stages.refine_passes());
        to_fix.retain(|finding| !(has_been_asked && awaits_leave(finding)));
        if request.goal == Some(Goal::Coverage)
            && may_show_a_bug(&kept.assessment.evidence, &to_fix)
        {
            return Ok(kept);
        }
        if to_fix.is_empty() || !has_finished || !has_changed || !stages.can_refine() {
            return Ok(kept);
        }
        best = Some(kept);
        run.enter(Stage::Refine)?;
    }
}

/// Assesses one pass. `best` is the best of the passes before it.
pub fn assess_pass(
    run: &Run,
    assignment: Assignment,
    pass: Pass,
    best: Option<&AssessedWork>,
) -> Result<AssessedWork> {
    let order = assignment.order;
    let commit = pass.commit.clone().unwrap_or_else(|| order.base.clone());
    let before = best.map_or(&order.base, |best| best.work.commit(&order.base));
    let diff = run.repo().diff(before, &commit)?;
    // The same files keep their verdict, or the critics could be asked until they agreed.
    if let Some(best) = best.filter(|_| diff.is_empty()) {
        assess::record_verdict(run, before, &best.assessment)?;
        return Ok(without_progress(best.clone(), pass.account));
    }

    // A coder that could not work is not blamed for changing nothing.
    if pass.was_unavailable && pass.commit.is_none() {
        let work = Work { unfinished: pass.account.err(), ..Work::default() };
        let assessment = Assessment::missing(Vec::from_iter(work.unfinished.clone()));
        assess::record_verdict(run, &commit, &assessment)?;
        return Ok(AssessedWork { work, assessment });
    }

    run.ledger.once(&format!("verdict on {commit}"), || {
        let work = Work {
            candidate: pass.commit,
            summary: pass.account.clone().ok().filter(|summary| !summary.is_empty()),
            unfinished: pass.account.err(),
            nodes: best.map(|best| best.work.nodes.clone()).unwrap_or_default(),
        };
        // Each pass gets fresh opinions, but a proven finding stays open until its test passes.
        let earlier = best.iter().flat_map(|best| &best.assessment.findings);
        let history = History {
            background: &order.background_with_feedback(),
            open: &assess::proven(earlier.chain(&order.targets)),
            since: Some(&Since { commit: before.clone(), diff, unread: None }),
            ..History::default()
        };
        assess::work(run, assignment.inputs(), work, history)
    })
}

/// A key that sorts passes from best to worst. The number of gaps is not part of it, so that a
/// later pass is not rolled back merely for saying why it ended.
pub fn badness(pass: &AssessedWork, request: &Request) -> impl Ord + use<> {
    let AssessedWork { work, assessment } = pass;
    let critical = assessment.blocking().filter(|finding| finding.severity == Severity::Critical);
    // A recipe is assessed with or without a candidate, and the coder needs the newest error.
    let is_empty = work.candidate.is_none() && request.goal != Some(Goal::Setup);
    (is_empty, assessment.verdict(), critical.count(), assessment.blocking().count())
}

/// The result of a pass that changed nothing. If findings still block, it says why they remain.
fn without_progress(mut best: AssessedWork, account: Result<String, Gap>) -> AssessedWork {
    let assessment = &mut best.assessment;
    if assessment.blocking().next().is_some() {
        let said = best.work.summary.get_or_insert_default();
        match account {
            Ok(reason) if said.contains(&reason) => {}
            Ok(reason) => *said = format!("{said}\n\n{reason}").trim().to_owned(),
            Err(unfinished) => assessment.gaps.push(unfinished),
        }
        best.work.summary.take_if(|summary| summary.is_empty());
        assessment.assumptions.push(NO_PROGRESS.to_owned());
    }
    best
}

/// The findings that call for another pass. Gaps never do, since the coder cannot close them.
fn findings_to_fix(findings: &[Finding], refine_passes: u32) -> Vec<Finding> {
    let calls_for_a_pass = |finding: &&Finding| {
        finding.blocks()
            || refine_passes == 0 && matches!(finding.lens, Lens::Correctness | Lens::Security)
            || refine_passes == 0
                && finding.surviving_edit().is_some()
                && finding.severity != Severity::Low
    };
    // The coder is not asked to undo what the request asks for.
    findings
        .iter()
        .filter(|finding| !finding.is_intended())
        .filter(calls_for_a_pass)
        .cloned()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::{Severity::*, *};
    use crate::{domain::testing::sha, floor::Examination};

    fn pass(has_candidate: bool, severities: &[Severity]) -> AssessedWork {
        let finding = |&severity| Finding::floor("rule", Lens::DoesItRun, severity, "");
        let findings = severities.iter().map(finding).collect();
        AssessedWork {
            work: Work { candidate: has_candidate.then(|| sha('a')), ..Work::default() },
            assessment: Examination { findings, ..Examination::default() }.into(),
        }
    }

    #[test]
    fn passes_rank_by_their_blocking_findings_and_any_change_beats_none() {
        let best_first = [
            pass(true, &[Low, Medium]),
            pass(true, &[High]),
            pass(true, &[High, High]),
            pass(true, &[Critical]),
            pass(false, &[High]),
        ];
        let ranks = best_first.map(|pass| badness(&pass, &Request::default()));
        assert!(ranks.is_sorted_by(|better, worse| better < worse));
    }

    #[test]
    fn advice_on_behaviour_earns_one_pass_and_advice_on_style_none() {
        let findings = [(Lens::CodeQuality, High), (Lens::Security, Low), (Lens::CodeQuality, Low)]
            .map(|(lens, severity)| Finding::floor("rule", lens, severity, ""));
        assert_eq!(findings_to_fix(&findings, 0), findings[..2]);
        assert_eq!(findings_to_fix(&findings, 1), findings[..1]);
    }

    #[test]
    fn a_pass_that_changes_nothing_counts_against_the_run_only_while_something_blocks() {
        let gave_up = || Gap::new("The coder gave up.");
        let clean = without_progress(pass(true, &[Medium]), Err(gave_up())).assessment;
        assert!(clean.gaps.is_empty() && clean.assumptions.is_empty());

        let stuck = without_progress(pass(true, &[High]), Err(gave_up()));
        assert_eq!(stuck.assessment.gaps, [gave_up()]);
        assert_eq!(stuck.assessment.assumptions, [NO_PROGRESS]);
    }
}
