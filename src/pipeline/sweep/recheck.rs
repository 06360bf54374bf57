//! Runs the reproducers of earlier findings again, so that one that was fixed leaves.

use anyhow::Result;

use super::context::Swept;
use crate::{
    domain::{
        finding::{Closed, Dismissal, Finding, Gap},
        receipt::Receipt,
        sweep::proof::{Shown, settle},
    },
    pipeline::{
        assess::{
            History,
            claims::{self, Claim, ClaimState},
            trials,
        },
        run::Run,
        scrub,
    },
};

#[derive(Default)]
pub struct Rechecked {
    pub open: Vec<Finding>,
    pub closed: Vec<Closed>,
    /// The dismissals whose code is unchanged.
    pub dismissed: Vec<Dismissal>,
    /// One for each open finding that could not be tried.
    pub gaps: Vec<Gap>,
}

pub fn recheck(
    swept: Swept,
    open: &[Finding],
    dismissed: &[Dismissal],
    do_tests_run: bool,
) -> Result<Rechecked> {
    let run = swept.run;
    let history = History { open, dismissed, ..History::default() };
    let (claims, dismissed) =
        claims::carry_over(run.repo(), &swept.change(&Default::default()), history)?;
    let mut rechecked = Rechecked { dismissed, ..Rechecked::default() };
    for Claim { finding: earlier, state } in claims {
        let file = swept.whole(earlier.path.as_deref())?;
        let claim =
            Claim { finding: Finding { proof: None, trial: None, ..earlier.clone() }, state };
        let tried =
            trials::try_all(run, None, &swept.change(&file), History::default(), vec![claim])?;
        let Some(mut finding) = tried.into_iter().next().map(|it| it.claim.finding) else {
            continue;
        };
        let is_gone = state == ClaimState::CodeGone;
        let reason = match settle(&mut finding, do_tests_run || is_gone) {
            Shown::Bug => {
                scrub::finding(&run.engine, &mut finding);
                rechecked.open.push(finding);
                continue;
            }
            Shown::Unknown(why) => {
                let id = &earlier.id;
                rechecked
                    .gaps
                    .push(Gap(format!("The finding `{id}` was not checked again, since {why}")));
                rechecked.open.push(earlier);
                continue;
            }
            Shown::Passes => "Its reproducer passes.",
            Shown::Nothing if is_gone => "Its code is gone.",
            Shown::Nothing => "Its reproducer no longer loads and fails every time.",
        };
        rechecked.closed.push(Closed { finding, reason: reason.to_owned() });
    }
    Ok(rechecked)
}

/// Runs the reproducers in a sweep's receipt again, for an audit, and lists those that do not fail.
pub fn rerun(run: &Run, receipt: &Receipt) -> Result<Vec<String>> {
    let swept = Swept { run, head: &receipt.head, request: &receipt.request };
    let Rechecked { closed, gaps, .. } = recheck(swept, &receipt.findings, &[], true)?;
    let closed = closed.iter().map(|Closed { finding, reason }| {
        format!("the rerun does not find \"{}\": {reason}", finding.title)
    });
    Ok(closed.chain(gaps.into_iter().map(|gap| gap.0)).collect())
}
