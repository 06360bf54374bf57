//! Runs the tests against each mutant, for as long as the budget lasts.

use std::{
    collections::BTreeSet,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{control::Control, mutants::Switchable, probed::Setting, probed_suite::ProbedSuite};
use crate::{
    domain::{
        evidence::hold::MutantFate,
        suite::{Ending, SuiteRun, TestId, TestResult},
    },
    floor::{out_of_time::OutOfTime, suite_runner::SuiteRunner},
    languages::probes::Variant,
    sandbox::TimeLimit,
};

/// Most mutants are caught by the first few tests that reach them.
const FIRST_FEW: usize = 10;

/// A mutant hangs once it has taken this many times as long as the control, and this much more.
const PATIENCE: (u64, Duration) = (2, Duration::from_secs(5));

#[derive(Clone, Copy)]
pub(super) struct Trials<'a> {
    pub runner: SuiteRunner<'a>,
    pub control: &'a Control<'a>,
    /// A second checkout, on which mutants run at the same time.
    pub spare: Option<&'a ProbedSuite<'a>>,
    /// The tests that the change adds or edits.
    pub fresh: &'a BTreeSet<&'a TestId>,
    /// After this, only the mutants that are always tried are begun.
    pub last_start: Instant,
    pub deadline: Instant,
    /// Whether a survivor blocks, and so has to survive the whole suite.
    pub is_decisive: bool,
}

impl<'a> Trials<'a> {
    /// Gives each mutant its fate, in order.
    pub fn run(self, mutants: Vec<&mut Switchable>) -> Result<()> {
        let has_time =
            |it: &&mut Switchable| it.is_always_tried || Instant::now() < self.last_start;
        let queue = Mutex::new(mutants.into_iter().filter(has_time));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = |probed: &ProbedSuite| -> Result<()> {
            while let Some(Switchable { mutant, variants, .. }) = next() {
                mutant.fate =
                    OutOfTime::catch(self.fate(probed, variants))?.unwrap_or(MutantFate::Untried);
            }
            Ok(())
        };
        self.runner
            .both(|| self.spare.map_or(Ok(()), work), || work(&self.control.probed))
            .map(drop)
    }

    fn fate(self, probed: &ProbedSuite, variants: &[Variant]) -> Result<MutantFate> {
        let (mut fate, mut cleared) = (MutantFate::Inconclusive, BTreeSet::new());
        for tests in self.widening(variants[0].site) {
            // A runner that cannot skip has already run more than it was asked to.
            if tests.iter().all(|test| cleared.contains(&test.id)) {
                continue;
            }
            let mut runs = Vec::new();
            for variant in variants {
                match self.attempt(probed, variant, &tests)? {
                    Ok(run) => runs.push(run),
                    Err(settled) => return Ok(settled),
                }
            }
            let is_unmoved = |test: &&&TestResult| {
                runs.iter().all(|(it, _)| self.control.noticed(it, &test.id) == Some(false))
            };
            cleared.extend(self.control.steady.iter().filter(is_unmoved).map(|test| &test.id));
            let is_complete = tests.iter().all(|test| cleared.contains(&test.id));
            let was_reached = fate == MutantFate::Survived || runs.iter().all(|(_, it)| *it);
            fate = match is_complete && was_reached {
                true => MutantFate::Survived,
                false => MutantFate::Inconclusive,
            };
        }
        Ok(fate)
    }

    /// The lists of tests that a mutant at `site` meets in turn, for as long as it survives.
    fn widening(self, site: usize) -> Vec<Vec<&'a TestResult>> {
        let (mut known, is_all) = self.control.tests_at(site);
        let everyone = self.control.steady.clone();
        let is_fresh = |test: &&TestResult| self.fresh.contains(&test.id);
        known.sort_by_key(|test| !is_fresh(test));
        let first = match known.is_empty() {
            true => everyone.iter().copied().filter(is_fresh).collect(),
            false => known.iter().copied().take(FIRST_FEW).collect(),
        };
        [first, known]
            .into_iter()
            .chain((self.is_decisive || !is_all).then_some(everyone))
            .collect()
    }

    /// Returns the fate if this run settles it, or else its results and whether it met the mutant.
    fn attempt(
        self,
        probed: &ProbedSuite,
        variant: &Variant,
        tests: &[&TestResult],
    ) -> Result<Result<(Vec<SuiteRun>, bool), MutantFate>> {
        let Self { control, .. } = self;
        let patience = Duration::from_millis(control.millis() * PATIENCE.0) + PATIENCE.1;
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() || self.runner.sandbox.is_past_deadline() {
            return Ok(Err(MutantFate::Untried));
        }
        let (limit, selection) = (TimeLimit::default(), control.selection(tests));
        limit.allow(patience.min(left));
        let is_clean = |it: &SuiteRun| it.failures().next().is_none() && it.load_errors.is_empty();
        let (suites, reached) = probed.run(Setting {
            mutant: Some(variant),
            selection: Some(&selection),
            time_limit: Some(&limit),
            stops_early: control.suites.iter().all(is_clean),
        })?;

        let was_reached = reached.contains_key(&variant.site);
        let mut ids = control.steady.iter().map(|test| &test.id);
        let by = ids.find(|id| control.noticed(&suites, id) == Some(true)).cloned();
        let broke = |(now, before): (&SuiteRun, &SuiteRun)| {
            now.was_cut_short() || now.load_errors.len() > before.load_errors.len()
        };
        if left < patience && suites.iter().any(|suite| suite.ending == Ending::TimedOut) {
            Ok(Err(MutantFate::Untried))
        } else if was_reached && (by.is_some() || suites.iter().zip(&control.suites).any(broke)) {
            Ok(Err(MutantFate::Caught { by }))
        } else {
            Ok(Ok((suites, was_reached)))
        }
    }
}
