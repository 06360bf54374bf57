//! Decides whether a change is measured, and takes the steps in order.

use anyhow::Result;

use super::{
    control::Control,
    coverage,
    mutants::{self, LastReview},
    plan::Plan,
    session::Session,
};
use crate::{
    domain::{
        change::{Change, Subject},
        evidence::{Evidence, RedAtBase, Rule, Terms, TreeRun, hold::Hold},
        text::counted,
    },
    floor::{out_of_time::OutOfTime, suite_runner::SuiteRunner},
    languages::files::is_code,
    project::with_progress,
};

const NOT_MEASURED: &str = "What the tests run of the changed lines was not measured";

/// Returns `None` if there is nothing to measure, or the other evidence has settled the verdict.
pub fn examine(
    runner: SuiteRunner,
    change: &Change,
    evidence: &Evidence,
    terms: Terms,
    last_review: Option<LastReview>,
) -> Result<Option<Hold>> {
    if !is_due(evidence, terms) {
        return Ok(None);
    }
    examine_now(runner, change, evidence, last_review)
}

/// The same, whatever the other evidence says. The head's tests must work.
pub fn examine_now(
    runner: SuiteRunner,
    change: &Change,
    evidence: &Evidence,
    last_review: Option<LastReview>,
) -> Result<Option<Hold>> {
    let mut plan = Plan::of(runner.inputs, change, evidence)?;
    let mut hold = Hold::default();
    if !plan.is_empty() {
        let measured = measure(runner, change, evidence, &mut plan, last_review);
        match OutOfTime::catch(measured)? {
            Ok(Some(found)) => hold = found,
            Ok(None) => {
                hold.unmeasured.push(format!("{NOT_MEASURED}: they do not run with probes in."))
            }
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

/// A change that only lacks proof is still measured, since that shows which test to write. One part
/// of several is not, since its tests may be in another.
fn is_due(evidence: &Evidence, terms: Terms) -> bool {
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
    last_review: Option<LastReview>,
) -> Result<Option<Hold>> {
    let (progress, verify) = (&runner.inputs.progress, &runner.inputs.policy.verify);
    let run = || Control::run(runner, plan, change.head, evidence);
    let Some(control) = with_progress(progress, "finding the changed lines that tests run", run)?
    else {
        return Ok(None);
    };
    let mut hold = Hold {
        is_advice: !verify.require_coverage,
        disturbed: control.disturbed.clone(),
        ..Hold::default()
    };
    for (path, survey) in &plan.files {
        let (run, unrun) = coverage::of(path, survey, &control.reached);
        hold.run.extend((!run.is_empty()).then(|| ((*path).to_owned(), run)));
        hold.unrun.extend(unrun);
    }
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
    if verify.mutation_seconds != Some(0) {
        let (mut mutants, note) = mutants::list(plan, &control.reached);
        if let Some(review) = last_review {
            review.set_aside(&mut mutants);
        }
        let step = format!("trying {}", counted(mutants.len(), "deliberate fault"));
        let session = Session { runner, change, evidence, plan, control: &control };
        with_progress(progress, &step, || session.try_all(&mut mutants, hold.is_binding()))?;
        hold.mutants = mutants.into_iter().map(|it| it.mutant).collect();
        hold.unmeasured.extend(note);
    }
    Ok(Some(hold))
}
