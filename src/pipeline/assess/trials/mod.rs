//! Runs the claims' reproducers, and gives each critic one chance to repair one that does not load.

use std::cmp::Reverse;

use anyhow::Result;

use super::{
    claims::{Claim, ClaimState},
    history::{History, Since},
};
use crate::{
    agent::{RawFinding, RepairInput},
    domain::{
        change::Change,
        critique::duplicates,
        evidence::trial::fail_alike,
        finding::{Finding, Proof},
        reproduction::{Observed, Reproducer, Shows, Trial, TrialOutcome},
        role::Role,
    },
    git::Edit,
    pipeline::{dispatch::Dispatcher, run::Run},
};

/// The most claims whose reproducers one assessment runs.
pub const MAX_TRIALS: usize = 20;

/// A claim, and what its reproducer showed in this assessment.
pub struct Tried {
    pub claim: Claim,
    pub outcome: TrialOutcome,
}

/// Tries the claims, and returns them worst first.
pub fn try_all(
    run: &Run,
    dispatcher: Option<Dispatcher>,
    change: &Change,
    history: History,
    claims: Vec<Claim>,
) -> Result<Vec<Tried>> {
    let reproduce = |reproducer: &Reproducer, state| run_reproducer(run, change, reproducer, state);
    let mut tried = try_claims(claims, change.targets, history.since, reproduce)?;
    let Some(dispatcher) = dispatcher else { return Ok(tried) };

    let mut broken = Vec::from_iter(tried.iter_mut().filter(|it| load_error(&it.claim).is_some()));
    if broken.is_empty() {
        return Ok(tried);
    }
    run.report_step("the critics are repairing reproducers that did not load");
    let answers = dispatcher.ask_each(change.head, &broken, |Tried { claim, .. }, worktree| {
        let finding = &claim.finding;
        let author = finding.reproducer.as_ref().and_then(|test| test.author);
        let (Some(error), Some(critic)) = (load_error(claim), author) else {
            return Ok(Ok(Vec::new()));
        };
        let file = finding.path.as_deref().and_then(|path| change.diff.file(path));
        let input = RepairInput { intent: history.intent(change), finding, file, error };
        let about = format!("the reproducer of {} at {}", finding.id, change.head);
        dispatcher.ask(Role::Critic(critic), &about, worktree, |context| {
            dispatcher.agents.repair_reproducer(context, critic, &input)
        })
    })?;
    for (Tried { claim, outcome }, answer) in broken.iter_mut().map(|it| &mut **it).zip(answers) {
        if let Some(repaired) = answer.and_then(|answer| repaired(&claim.finding, answer)) {
            claim.finding.reproducer = Some(repaired);
            *outcome = try_claim(claim, change.targets, &reproduce)?;
        }
    }
    Ok(tried)
}

fn try_claims(
    mut claims: Vec<Claim>,
    targets: &[Finding],
    since: Option<&Since>,
    reproduce: impl Fn(&Reproducer, ClaimState) -> Result<Trial>,
) -> Result<Vec<Tried>> {
    claims.sort_by_key(|claim| Reverse(claim.finding.severity));
    let is_unchanged = since.is_some_and(|since| since.diff.is_empty());
    let (mut tried, mut trials) = (Vec::new(), 0);
    for mut claim in claims {
        let finding = &mut claim.finding;
        // The first release stored a trial, but not what it shows.
        if finding.proof.is_some() && finding.shows.is_none() {
            let shows = finding.trial.as_ref().and_then(Trial::shows);
            finding.shows = shows.or(Some(Shows::UnmetExpectation));
        }
        let is_due = finding.reproducer.is_some() && !(is_unchanged && finding.trial.is_some());
        let mut outcome = TrialOutcome::Inconclusive;
        if is_due && trials < MAX_TRIALS {
            trials += 1;
            outcome = try_claim(&mut claim, targets, &reproduce)?;
        }
        tried.push(Tried { claim, outcome });
    }
    Ok(tried)
}

/// Runs the claim's reproducer and, while they pass, those of the reports that were merged into it.
fn try_claim(
    claim: &mut Claim,
    targets: &[Finding],
    reproduce: &impl Fn(&Reproducer, ClaimState) -> Result<Trial>,
) -> Result<TrialOutcome> {
    while let Some(reproducer) = &claim.finding.reproducer {
        let trial = reproduce(reproducer, claim.state)?;
        let (outcome, is_target) = (trial.outcome, claim.is_among(targets));
        let finding = &mut claim.finding;
        let fails_on_both_sides = matches!(trial.before(), Some(Observed::Fails(_)));
        match outcome {
            TrialOutcome::Refuted if duplicates::promote(finding) => continue,
            TrialOutcome::Refuted if finding.reproducer_is_borrowed && finding.proof.is_none() => {
                (finding.reproducer, finding.trial) = (None, None);
                break;
            }
            TrialOutcome::Refuted => record(finding, trial),
            // The base of a fix has the fault, so a trial against it says nothing of the cause.
            _ if finding.proof.is_some() && is_target => {}
            // A trial that shows nothing does not replace one that showed the fault.
            TrialOutcome::Inconclusive if finding.proof.is_some() && !fails_on_both_sides => {}
            TrialOutcome::Inconclusive | TrialOutcome::Reproduced => record(finding, trial),
        }
        return Ok(outcome);
    }
    Ok(TrialOutcome::Inconclusive)
}

fn record(finding: &mut Finding, trial: Trial) {
    finding.shows = trial.shows();
    finding.proof = finding.shows.map(|_| Proof::Reproduced);
    // The verifier ruled on one difference, and has not seen another.
    let is_same = finding.trial.as_ref().is_some_and(|old| fail_alike(&old.head, &trial.head));
    finding.intent.take_if(|_| !is_same || trial.shows() != Some(Shows::Regression));
    finding.trial = Some(trial);
}

fn run_reproducer(
    run: &Run,
    change: &Change,
    reproducer: &Reproducer,
    state: ClaimState,
) -> Result<Trial> {
    // An open finding's test may have been committed since, but only the recorded version counts.
    let (repo, path) = (run.repo(), &reproducer.path);
    let head = if state != ClaimState::New && repo.read(change.head, path)?.is_some() {
        &repo.compose(change.head, &[Edit::Remove { path: path.clone() }])?
    } else {
        change.head
    };
    let trial = run.floor.reproduce(&Change { head, ..*change }, reproducer);
    run.check_cancelled()?;
    trial
}

/// Why a new claim's reproducer does not load. An earlier claim has had its chance.
fn load_error(claim: &Claim) -> Option<&str> {
    match claim.finding.trial.as_ref()?.after() {
        Observed::DoesNotLoad(error) if claim.state == ClaimState::New => Some(error),
        _ => None,
    }
}

/// The new reproducer for `finding`, from an answer that may repeat the critic's other findings.
fn repaired(finding: &Finding, mut answer: Vec<RawFinding>) -> Option<Reproducer> {
    if answer.len() > 1 {
        let has_its_title = answer.iter().any(|raw| raw.title == finding.title);
        answer.retain(|raw| match has_its_title {
            true => raw.title == finding.title,
            false => (&raw.path, raw.line) == (&finding.path, finding.line),
        });
    }
    let (old, new) = (finding.reproducer.as_ref()?, answer.into_iter().next()?.reproducer?);
    let is_changed = (&new.path, &new.content) != (&old.path, &old.content);
    is_changed.then_some(Reproducer { author: old.author, ..new })
}

#[cfg(test)]
mod tests;
