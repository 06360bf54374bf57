//! The checks that need no model: the floor, and the plugins' hooks.

use anyhow::Result;
use serde_json::json;

use super::{
    history::{History, split_dismissed},
    left_to_ci,
};
use crate::{
    agent::Checks,
    domain::{
        advice::{dismiss_by_settings, dismissed_by_people},
        change::{Change, Subject},
        evidence::{RedAtBase, Terms},
        finding::{Closed, Dismissal, Finding, Gap},
        policy::{self, Policy},
    },
    floor::{Examination, LastReview, Lensed},
    pipeline::{
        repair::ci::examine,
        run::{Run, Trust},
    },
    render,
    skills::HookWorkspace,
};

/// What the floor and the hooks make of a change.
pub struct Checked {
    /// Its findings are those that stand, and its gaps are all that are known so far.
    pub floor: Examination,
    /// The earlier findings that no check reports any more.
    pub cleared: Vec<Closed>,
    pub dismissed: Vec<Dismissal>,
}

/// Runs all the checks that follow the lenses.
pub fn all(run: &Run, change: &Change, history: History, lensed: Lensed) -> Result<Checked> {
    let floor = floor(run, change, lensed, history.last_review(change))?;
    let (hook_findings, hook_gaps) = hooks(run, change)?;
    let findings = [floor.findings, hook_findings].concat();
    let gaps = [history.gaps, &floor.gaps[..], &hook_gaps[..]].concat();
    let cleared = history.cleared_checks(&findings, &gaps);
    let (findings, dismissed) = split_dismissed(findings, &dismissed_by_people(history.dismissed));
    let is_review = change.subject == Subject::PullRequest;
    let entries = if is_review { &run.policy.review.dismiss[..] } else { &[] };
    let (findings, by_settings) = dismiss_by_settings(findings, entries);
    let dismissed = [dismissed, by_settings].concat();
    Ok(Checked { floor: Examination { findings, gaps, ..floor }, cleared, dismissed })
}

impl Checked {
    pub fn for_critics(&self, change: &Change, policy: &Policy) -> Checks {
        let Examination { evidence, findings, .. } = &self.floor;
        let rows =
            render::evidence::rows_of(evidence, terms(change, policy), findings, &self.dismissed);
        Checks {
            tests: rows.iter().map(|row| format!("{}: {}\n", row.label, row.result)).collect(),
            unrun: evidence.hold.iter().flat_map(|hold| &hold.unrun).cloned().collect(),
            findings: findings.clone(),
        }
    }
}

pub fn floor(
    run: &Run,
    change: &Change,
    lensed: Lensed,
    last_review: Option<LastReview>,
) -> Result<Examination> {
    // A test that fails where a weave node starts may be another node's to fix.
    let red_at_base = if run.node.is_some() { RedAtBase::Deferred } else { RedAtBase::Counts };
    let left =
        left_to_ci::stands_in(run, change).then(|| left_to_ci::examine(run, change, &lensed));
    let here = || run.floor.examine_after(lensed, last_review, change, red_at_base);
    let examination = left.and_then(Result::transpose).unwrap_or_else(here);
    run.check_cancelled()?;
    let mut examination = left_to_ci::note_absence(run, change, examination?);
    examine::steps(run, change, &mut examination)?;
    let exists =
        |path: &str| matches!(run.repo().read(&run.start.policy_commit, path), Ok(Some(_)));
    examination.assumptions.extend(policy::note_on_misnamed_file(exists).map(|note| note + "."));
    if run.start.trust != Trust::Unvetted {
        return Ok(examination);
    }
    // The floor was given no sandbox, and does not know that the fork is the reason.
    let gaps = Vec::from_iter(run.sandbox_gap());
    Ok(Examination { findings: examination.findings, gaps, ..Examination::default() })
}

/// Runs the plugins' hooks on the change. They can add findings and gaps, but remove none.
fn hooks(run: &Run, change: &Change) -> Result<(Vec<Finding>, Vec<Gap>)> {
    let hooks = run.shared.extensions.hooks();
    if !hooks.examines(change.subject) || change.diff.is_empty() {
        return Ok(Default::default());
    }
    let Some(sandbox) = run.shared.sandbox.get() else {
        return Ok((Vec::new(), Vec::from_iter(run.sandbox_gap())));
    };
    let fields = json!({
        "base": change.base,
        "head": change.head,
        "paths": Vec::from_iter(change.diff.paths()),
        "stop_hook_active": run.ledger.stages().refine_passes() > 0,
    });
    let worktree = run.checkout(change.head.clone());
    let workspace = HookWorkspace { sandbox, worktree: worktree.get()?, cancel: &run.start.cancel };
    let reported = hooks.examine(&workspace, change.subject, &fields);
    run.check_cancelled()?;
    Ok(reported)
}

/// The terms under which the floor's evidence about `change` is judged.
pub fn terms<'a>(change: &Change<'a>, policy: &'a Policy) -> Terms<'a> {
    let Change { subject, request, targets, .. } = *change;
    Terms { subject, request, targets, known_failures: &policy.verify.known_failures }
}
