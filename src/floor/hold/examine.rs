//! Decides whether a change is measured, and takes the steps in order.

use std::time::Duration;

use anyhow::Result;

use super::{
    control::Control,
    coverage, disturbed,
    early_run::EarlyRun,
    mutants::{self, LastReview, Switchable},
    nearest,
    plan::Plan,
    remembered::Remembered,
    session::Session,
};
use crate::{
    domain::{
        change::{Change, Subject},
        evidence::{
            Evidence, RedAtBase, Rule, Terms, TreeRun,
            hold::{Hold, MutantFate},
        },
        text::counted,
    },
    floor::{cache::Entry, out_of_time::OutOfTime, suite_runner::SuiteRunner},
    languages::files::is_code,
    project::with_progress,
};

const FINDING_LINES: &str = "finding the changed lines that tests run";
const NOT_MEASURED: &str = "Coverage of the changed lines was not measured";

/// What has been done already, and need not be done again.
#[derive(Default)]
pub(in crate::floor) struct EarlierWork<'a> {
    pub last_review: Option<LastReview<'a>>,
    pub early_run: Option<EarlyRun>,
    /// The place for the mutants that earlier reviews with the same tests have dealt with.
    pub remembered: Option<Entry>,
}

/// Returns `None` if there is nothing to measure. The head's tests must work.
pub(in crate::floor) fn examine(
    runner: SuiteRunner,
    change: &Change,
    evidence: &Evidence,
    earlier: EarlierWork,
) -> Result<Option<Hold>> {
    let mut plan = Plan::of(runner.inputs, change, evidence)?;
    let mut hold = Hold::default();
    if !plan.is_empty() {
        let measured = measure(runner, change, evidence, &mut plan, earlier);
        match OutOfTime::catch(measured)? {
            Ok(Some(found)) => hold = found,
            Ok(None) => hold.unmeasured.push(format!(
                "{NOT_MEASURED}: the tests do not run when the code is instrumented for it."
            )),
            Err(_) if change.subject == Subject::PullRequest => {
                hold.unmeasured.push(format!("{NOT_MEASURED}: the run used up its time."));
            }
            Err(mut stopped) => {
                *stopped.evidence = evidence.clone();
                return Err(stopped.into());
            }
        }
    }
    hold.unmeasured.append(&mut plan.unmeasured);
    let is_advice = !runner.inputs.policy.verify.require_coverage;
    Ok((hold != Hold::default()).then_some(Hold { is_advice, ..hold }))
}

/// Whether the other evidence leaves the verdict open. A change that only lacks proof is still
/// measured, since that shows which test to write. One part of several is not, since its tests may
/// be in another.
pub fn is_due(evidence: &Evidence, terms: Terms) -> bool {
    if !evidence.touched.source.iter().any(|path| is_code(path)) {
        return false;
    }
    let judgement = evidence.judge(terms);
    let mut blocking = judgement.findings.iter().filter(|finding| finding.blocks());
    evidence.red_at_base == RedAtBase::Counts
        && evidence.head.as_ref().is_some_and(TreeRun::works)
        && judgement.gaps.is_empty()
        && blocking.all(|finding| Rule::of(finding) == Some(Rule::NoProof))
}

fn measure(
    runner: SuiteRunner,
    change: &Change,
    evidence: &Evidence,
    plan: &mut Plan,
    EarlierWork { last_review, early_run, remembered }: EarlierWork,
) -> Result<Option<Hold>> {
    let (progress, remembered) = (&runner.inputs.progress, Remembered::read(remembered));
    let run = || -> Result<_> {
        let first = nearest::tests(plan, evidence);
        let control = Control::run(runner, plan, change.head, evidence, first.as_ref(), early_run)?;
        let Some(control) = control else { return Ok(None) };
        let mut surveys = plan.files.iter().map(|(_, survey)| survey);
        let is_enough = surveys.all(|survey| coverage::is_complete(survey, &control.reached));
        if is_enough { Ok(Some(control)) } else { control.widened(plan) }
    };
    let Some(mut control) = with_progress(progress, FINDING_LINES, run)? else { return Ok(None) };

    let (mut hold, plan) = (Hold::default(), &*plan);
    if runner.inputs.policy.verify.mutation_seconds != Some(0) {
        let list = |control: &Control| {
            let (mut mutants, note) = mutants::list(plan, &control.reached);
            if let Some(review) = last_review {
                review.set_aside(&mut mutants);
            }
            remembered.set_aside(&mut mutants);
            (mutants, note)
        };
        let (mut mutants, mut note) = list(&control);
        let session = Session { runner, change, evidence, plan, control: &control };
        let spent = try_all(&session, &mut mutants, Duration::ZERO)?;
        // Only the whole suite can show that no test catches a mutant.
        let is_uncaught = |it: &Switchable| {
            matches!(it.mutant.fate, MutantFate::Survived | MutantFate::Inconclusive)
        };
        if control.is_partial && mutants.iter().any(is_uncaught) {
            let (earlier, before) = (mutants, control.reached.clone());
            let Some(whole) = with_progress(progress, FINDING_LINES, || control.widened(plan))?
            else {
                return Ok(None);
            };
            control = whole;
            (mutants, note) = list(&control);
            mutants::keep_fates(&mut mutants, &earlier, [&before, &control.reached]);
            let session = Session { runner, change, evidence, plan, control: &control };
            try_all(&session, &mut mutants, spent)?;
        }
        remembered.update(&mutants)?;
        hold.mutants = mutants.into_iter().map(|it| it.mutant).collect();
        hold.unmeasured.extend(note);
    }

    for (path, survey) in &plan.files {
        let (run, unrun) = coverage::of(path, survey, &control.reached);
        hold.run.extend((!run.is_empty()).then(|| ((*path).to_owned(), run)));
        hold.unrun.extend(unrun);
    }
    hold.disturbed = control.disturbed.keys().map(|&id| id.clone()).collect();
    hold.in_doubt =
        disturbed::functions_within_reach(&runner.inputs.repo, change, evidence, plan, &control)?;
    // The new tests may be proof too, unless they have been run on the old source.
    let knows_witnesses = evidence.old_source.is_some() || evidence.touched.tests.is_empty();
    let witnesses = evidence.witnesses();
    if change.subject == Subject::Candidate
        && plan.sees_everything
        && knows_witnesses
        && control.are_idle(&witnesses)?
    {
        hold.idle = witnesses.iter().map(|test| test.id.clone()).collect();
    }
    Ok(Some(hold))
}

fn try_all(session: &Session, mutants: &mut Vec<Switchable>, spent: Duration) -> Result<Duration> {
    let open = mutants.iter().filter(|it| it.mutant.fate == MutantFate::Untried).count();
    if open == 0 {
        return Ok(spent);
    }
    let step = format!("checking that the tests catch {}", counted(open, "deliberate fault"));
    with_progress(&session.runner.inputs.progress, &step, || session.try_all(mutants, spent))
}
