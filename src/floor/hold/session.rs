//! Shares the budget for mutants out: in which order, for how long and on how many checkouts.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{
    budget::{ALWAYS_TRIED, Aim, Budget},
    control::Control,
    mutants::Switchable,
    nearest::fresh_tests,
    plan::Plan,
    probed_suite::ProbedSuite,
    trials::Trials,
};
use crate::{
    domain::{
        change::{Change, Subject},
        evidence::{Evidence, TreeRun, hold::MutantFate},
    },
    floor::suite_runner::SuiteRunner,
};

/// A second checkout is set up only for at least this much work, half of which must repay the set-up.
const WORTH_SHARING: Duration = Duration::from_secs(10);

/// What the mutants of one change are tried with.
pub(super) struct Session<'a> {
    pub runner: SuiteRunner<'a>,
    pub change: &'a Change<'a>,
    pub evidence: &'a Evidence,
    pub plan: &'a Plan<'a>,
    pub control: &'a Control<'a>,
}

impl<'a> Session<'a> {
    /// Tries the whole functions first. The finer mutants of one that survives would say no more.
    /// Returns how much of the budget is `spent` afterwards.
    pub fn try_all(&self, mutants: &mut Vec<Switchable>, spent: Duration) -> Result<Duration> {
        let Self { runner, change, evidence, control, .. } = *self;
        let is_open = |it: &Switchable| it.mutant.fate == MutantFate::Untried;
        let fresh = &fresh_tests(evidence);
        let spare = self.spare(mutants.iter().filter(|it| is_open(it)).count())?;
        let (spare, began) = (spare.as_ref(), Instant::now());
        let is_candidate = change.subject == Subject::Candidate;
        let trials = |is_decisive| {
            let Budget { last_start, end } = self.budget(is_decisive);
            let [last_start, deadline] =
                [last_start, end].map(|it| began + it.saturating_sub(spent));
            Trials { runner, control, spare, fresh, last_start, deadline, is_decisive }
        };

        mark_riskiest(mutants);
        let whole = mutants.iter_mut().filter(|it| it.mutant.is_whole_function() && is_open(it));
        trials(is_candidate && runner.inputs.policy.verify.require_coverage)
            .run(whole.collect())?;
        let place = |it: &Switchable| (it.mutant.path.clone(), it.mutant.function.clone());
        let survivors = mutants
            .iter()
            .filter(|it| it.mutant.is_whole_function() && it.mutant.fate == MutantFate::Survived);
        let unheld = BTreeSet::from_iter(survivors.map(place));
        // `fix coverage` compares measurements, which must therefore try the same mutants.
        if change.request.compared_with.is_none() {
            // The survivors must meet the whole suite before any finer mutant is tried.
            if control.is_partial && !unheld.is_empty() {
                return Ok(spent + began.elapsed());
            }
            mutants.retain(|it| it.mutant.is_whole_function() || !unheld.contains(&place(it)));
        }
        mark_riskiest(mutants);
        let finer = mutants.iter_mut().filter(|it| !it.mutant.is_whole_function() && is_open(it));
        trials(false).run(finer.collect())?;
        Ok(spent + began.elapsed())
    }

    fn budget(&self, is_decisive: bool) -> Budget {
        let aim = match self.change.subject {
            Subject::Candidate if is_decisive => Aim::Verdict,
            Subject::Candidate => Aim::Candidate,
            _ if self.runner.review.is_some() => Aim::Review,
            _ => Aim::Measurement,
        };
        let at_head = self.evidence.head.as_ref().map_or(0, TreeRun::millis);
        let suite = Duration::from_millis(at_head.max(self.control.millis()));
        aim.budget(suite, self.runner.inputs.policy.verify.mutation_seconds)
    }

    /// A second checkout, where two runs can go side by side and a second build costs little.
    fn spare(&self, mutants: usize) -> Result<Option<ProbedSuite<'a>>> {
        let Self { runner, change, evidence, plan, control } = *self;
        let building: u64 = control.suites.iter().map(|suite| suite.build_millis).sum();
        let work = Duration::from_millis(control.millis() * mutants as u64);
        let is_worthwhile = runner.can_overlap()
            && mutants > 2
            && building * 2 <= control.millis()
            && work >= WORTH_SHARING.max(control.probed.checkout.cost * 2);
        let Some(head) = evidence.head.as_ref().filter(|_| is_worthwhile) else { return Ok(None) };
        let mut probed = ProbedSuite::new(runner, plan, change.head, &head.suites)?;
        probed.iter_mut().for_each(|probed| probed.is_forgiving = control.probed.is_forgiving);
        Ok(probed)
    }
}

/// Marks the riskiest mutants, of those that no earlier review has dealt with.
fn mark_riskiest(mutants: &mut [Switchable]) {
    let new = mutants.iter_mut().filter(|it| it.mutant.fate != MutantFate::Reviewed);
    new.take(ALWAYS_TRIED).for_each(|it| it.is_always_tried = true);
}
