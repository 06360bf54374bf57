//! `verify.checks`: which tests are left to CI. The bot fills in what CI reports.

use anyhow::Result;

use crate::{
    domain::{
        change::{Change, Subject},
        ci::reported::Reported,
        evidence::{Evidence, NotRun, RedAtBase},
    },
    floor::{Examination, Lensed},
    pipeline::run::Run,
};

/// Whether CI's checks take the place of a run of the tests. Only GitHub's commits have any.
pub fn stands_in(run: &Run, change: &Change) -> bool {
    let has_ci = run.start.subject.is_some() && change.subject == Subject::PullRequest;
    has_ci && !run.policy.verify.checks.is_empty()
}

/// Makes the checks that follow the lenses, but for the tests. Returns `None` for a change that needs
/// no test.
pub fn examine(run: &Run, change: &Change, lensed: &Lensed) -> Result<Option<Examination>> {
    examine_with(run, change, lensed, &Reported::default())
}

/// The same for an audit, which takes CI's results from the `evidence` that it checks.
pub fn examine_again(
    run: &Run,
    change: &Change,
    lensed: &Lensed,
    evidence: &Evidence,
) -> Result<Option<Examination>> {
    let known = evidence.reported.as_ref().filter(|_| evidence.not_run == Some(NotRun::LeftToCi));
    known.map_or(Ok(None), |known| examine_with(run, change, lensed, known))
}

fn examine_with(
    run: &Run,
    change: &Change,
    lensed: &Lensed,
    known: &Reported,
) -> Result<Option<Examination>> {
    let Some(edited) = run.floor.edits_to_ci(change)? else { return Ok(None) };
    let mut policy = run.policy.clone();
    policy.verify.on_review = false;
    let floor = run.shared.floor(&run.start, &policy, run.shared.cache.clone());
    let mut examination = floor.examine_after(lensed.clone(), None, change, RedAtBase::Counts)?;
    examination.left_out.clear();
    examination.evidence.not_run = Some(NotRun::LeftToCi);
    let reported = Reported { names: policy.verify.checks, edited, ..known.clone() };
    Ok(Some(with(examination, reported)))
}

/// Adds the gap of a change that was tested here, and that CI has not seen.
pub fn note_absence(run: &Run, change: &Change, examination: Examination) -> Examination {
    let (names, evidence) = (&run.policy.verify.checks, &examination.evidence);
    let needs_no_test =
        matches!(evidence.not_run, Some(NotRun::NothingChanged | NotRun::DocumentsOnly));
    // A weave is judged as a whole.
    if names.is_empty() || needs_no_test || evidence.reported.is_some() || run.node.is_some() {
        return examination;
    }
    let why = match change.subject {
        Subject::Candidate => {
            "CI has not run on this commit. It stays UNVERIFIED until it is pushed, and CI has run"
        }
        Subject::PullRequest => "the command line does not read CI",
    };
    with(examination, Reported::unavailable(names, why))
}

fn with(mut examination: Examination, reported: Reported) -> Examination {
    let (findings, gaps) = reported.judge();
    examination.findings.extend(findings);
    examination.gaps.extend(gaps);
    examination.evidence.reported = Some(reported);
    examination
}
