//! Shares the budget for mutants out: in which order, for how long and on how many checkouts.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{bench::Bench, control::Control, mutants::Switchable, plan::Plan, trials::Trials};
use crate::{
    domain::{
        change::{Change, Subject},
        evidence::{Evidence, hold::MutantFate},
        receipt::Confinement,
        suite::TestResult,
    },
    floor::suite_runner::SuiteRunner,
};

/// Without `verify.mutation_seconds`, mutants may take this many times as long as the suite, and at
/// least this many seconds. A candidate's whole functions get most, since its verdict waits for them.
const FOR_A_PULL_REQUEST: (u64, u64) = (1, 30);
const FOR_A_CANDIDATE: (u64, u64) = (2, 60);
const FOR_A_VERDICT: (u64, u64) = (10, 300);

/// A second checkout is set up only for at least this much work.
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
    pub fn try_all(&self, mutants: &mut Vec<Switchable>, is_binding: bool) -> Result<()> {
        let Self { runner, change, evidence, control, .. } = *self;
        let is_open = |it: &Switchable| it.mutant.fate == MutantFate::Untried;
        let (base, touched) = (evidence.base_results(), &evidence.touched.tests);
        let is_fresh = |test: &&&TestResult| {
            base.get(&test.id).is_none()
                || test.file.as_ref().is_some_and(|it| touched.contains(it))
        };
        let fresh = &control.steady.iter().filter(is_fresh).map(|test| &test.id).collect();
        let spare = self.spare(mutants.iter().filter(|it| is_open(it)).count())?;
        let (spare, began) = (spare.as_ref(), Instant::now());
        let is_candidate = change.subject == Subject::Candidate;
        let trials = |is_decisive| {
            let deadline = began + self.budget(is_candidate, is_decisive);
            Trials { runner, control, spare, fresh, deadline, is_decisive }
        };

        let whole = mutants.iter_mut().filter(|it| it.mutant.is_whole_function() && is_open(it));
        trials(is_candidate && is_binding).run(whole.collect())?;
        let place = |it: &Switchable| (it.mutant.path.clone(), it.mutant.function.clone());
        let survivors = mutants.iter().filter(|it| it.mutant.fate == MutantFate::Survived);
        let unheld = BTreeSet::from_iter(survivors.map(place));
        // `fix coverage` compares measurements, which must therefore try the same mutants.
        if change.request.compared_with.is_none() {
            mutants.retain(|it| it.mutant.is_whole_function() || !unheld.contains(&place(it)));
        }
        let finer = mutants.iter_mut().filter(|it| !it.mutant.is_whole_function() && is_open(it));
        trials(false).run(finer.collect())
    }

    fn budget(&self, is_candidate: bool, is_decisive: bool) -> Duration {
        let (times, least) = match (is_candidate, is_decisive) {
            (false, _) => FOR_A_PULL_REQUEST,
            (true, false) => FOR_A_CANDIDATE,
            (true, true) => FOR_A_VERDICT,
        };
        let by_default = (self.control.millis() * times / 1000).max(least);
        let seconds = self.runner.inputs.policy.verify.mutation_seconds;
        Duration::from_secs(seconds.map_or(by_default, u64::from))
    }

    /// A second bench, where two runs can go side by side and a second build costs little.
    fn spare(&self, mutants: usize) -> Result<Option<Bench<'a>>> {
        let Self { runner, change, evidence, plan, control } = *self;
        let building: u64 = control.suites.iter().map(|suite| suite.build_millis).sum();
        let is_worthwhile = runner.sandbox.confinement() == Confinement::Bubblewrap
            && mutants > 2
            && building * 2 <= control.millis()
            && Duration::from_millis(control.millis() * mutants as u64) >= WORTH_SHARING;
        let Some(head) = evidence.head.as_ref().filter(|_| is_worthwhile) else { return Ok(None) };
        let mut bench = Bench::new(runner, plan, change.head, &head.suites)?;
        bench.iter_mut().for_each(|bench| bench.is_forgiving = control.bench.is_forgiving);
        Ok(bench)
    }
}
