//! The run with probes and no mutant, with which every mutant's run is compared.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{
    early_run::EarlyRun,
    plan::Plan,
    probed::{Reached, Setting},
    probed_suite::{FirstRun, ProbedSuite},
};
use crate::{
    domain::{
        evidence::{Evidence, Results, Selection, read_alike},
        id::Sha,
        suite::{LoadError, SuiteRun, TestId, TestOutcome, TestResult},
        text::counted,
    },
    floor::suite_runner::SuiteRunner,
};

/// A compiler reports one sort of error at a time, so mutants are taken out more than once.
const MAX_BUILDS: usize = 4;

pub(super) struct Control<'a> {
    pub probed: ProbedSuite<'a>,
    pub suites: Vec<SuiteRun>,
    pub reached: Reached,
    /// Whether some of the suite has not run.
    pub is_partial: bool,
    /// The files that were not loaded. A mutant's run loads the same ones as this run.
    skipped_files: BTreeSet<String>,
    /// The tests that end alike in every run, so that any other ending is a mutant's doing.
    pub steady: Vec<&'a TestResult>,
    /// The tests that pass at head and not here, each with its failure if it was reported.
    pub disturbed: BTreeMap<&'a TestId, Option<TestResult>>,
    /// What the tests that did not pass reached in their second run.
    retried: Reached,
    head: Results<'a>,
    /// The tests that pass at head, and are not flaky.
    expected: Vec<&'a TestResult>,
    /// The steady tests, by each name that a probe may give them.
    names: BTreeMap<&'a str, Vec<&'a TestResult>>,
}

impl<'a> Control<'a> {
    /// Goes on from `early_run` if it fits, or else runs the tests of `first`. The whole suite
    /// follows unless they all pass. Takes out of `plan` the mutants that do not build. Returns
    /// `None` if the tests do not run even then.
    pub fn run(
        runner: SuiteRunner<'a>,
        plan: &mut Plan,
        head: &Sha,
        evidence: &'a Evidence,
        first: Option<&Selection>,
        early_run: Option<EarlyRun>,
    ) -> Result<Option<Self>> {
        let mut begun = early_run.and_then(|it| it.take_over(runner, plan, evidence));
        let mut dropped = 0;
        let at_head = evidence.head.as_ref().map_or(&[][..], |run| &run.suites);
        for _ in 0..MAX_BUILDS {
            let mut errors = Vec::new();
            if begun.is_none() {
                let probed = ProbedSuite::new(runner, plan, head, at_head)?;
                begun = probed.map(|probed| probed.first_run(first)).transpose()?;
            }
            if let Some(FirstRun { probed, selection, results }) = begun.take() {
                let (mut control, first) = (Self::new(probed, evidence), selection.as_ref());
                control.take_in(first, results)?;
                errors = control.errors_in(plan);
                if errors.is_empty() {
                    let note = format!("{} did not build.", counted(dropped, "deliberate fault"));
                    plan.unmeasured.extend((dropped > 0).then_some(note));
                    // A test may fail only for want of its neighbours.
                    let needs_whole_suite = control.is_partial && !control.has_passed(first);
                    return if needs_whole_suite {
                        control.widened(plan)
                    } else {
                        control.settled()
                    };
                }
            }
            match plan.drop_mutants(&errors) {
                0 => break,
                more => dropped += more,
            }
        }
        Ok(None)
    }

    /// The control for the whole suite, on the same checkout.
    pub fn widened(mut self, plan: &Plan) -> Result<Option<Self>> {
        if !self.is_partial {
            return Ok(Some(self));
        }
        let results = self.probed.run(Setting::default())?;
        self.take_in(None, results)?;
        if self.errors_in(plan).is_empty() { self.settled() } else { Ok(None) }
    }

    fn new(probed: ProbedSuite<'a>, evidence: &'a Evidence) -> Self {
        let (head, flaky) = (evidence.results(), evidence.flaky_tests());
        let expected = head.passes().filter(|test| !flaky.contains(&test.id)).collect();
        let (suites, reached, is_partial, steady, disturbed, retried, names) = Default::default();
        Self {
            probed,
            suites,
            reached,
            is_partial,
            skipped_files: BTreeSet::new(),
            steady,
            disturbed,
            retried,
            head,
            expected,
            names,
        }
    }

    /// Takes in the results of a run, which is made again if a linter kept it from its tests.
    fn take_in(
        &mut self,
        selection: Option<&Selection>,
        results: (Vec<SuiteRun>, Reached),
    ) -> Result<()> {
        let setting = Setting { selection, ..Setting::default() };
        (self.suites, self.reached) = results;
        if self.suites.iter().any(SuiteRun::unexplained_failure)
            && self.probed.has_chained_commands()
            && !self.probed.is_forgiving
            && !self.has_passed(selection)
        {
            self.probed.is_forgiving = true;
            (self.suites, self.reached) = self.probed.run(setting)?;
        }
        self.skipped_files = selection.map(|it| it.skipped_files.clone()).unwrap_or_default();
        // A skipped file may have held something that the tests of other files need.
        self.is_partial = selection.is_some_and(|it| it.may_have_narrowed(&self.suites))
            || !self.skipped_files.is_empty() && !self.has_passed(selection);
        Ok(())
    }

    /// The new load errors, unless all the files of `plan` are seen to load. The fault is then in a
    /// file of tests, and those tests are disturbed like any others.
    fn errors_in(&self, plan: &Plan) -> Vec<LoadError> {
        let were_broken = BTreeSet::from_iter(self.head.load_errors().map(|error| &error.file));
        let errors = self.suites.iter().flat_map(|suite| &suite.load_errors);
        let errors = Vec::from_iter(errors.filter(|it| !were_broken.contains(&it.file)).cloned());
        let passing = self.expected.iter().filter(|test| passed(&self.suites, &test.id));
        let homes = BTreeSet::from_iter(passing.filter_map(|test| test.file.as_deref()));
        let all_load = plan.files.iter().all(|(path, survey)| {
            let notes = survey.functions.iter().filter_map(|it| self.reached.get(&it.site));
            errors.iter().all(|it| it.file.as_deref().is_some_and(|file| file != *path))
                && (self.suites.iter().any(|suite| suite.loaded.contains(*path))
                    || notes.flatten().any(|note| homes.contains(note.as_str())))
        });
        if all_load { Vec::new() } else { errors }
    }

    /// Whether the run ended, `selection` has expected tests, and they all passed.
    fn has_passed(&self, selection: Option<&Selection>) -> bool {
        let wanted = selection.map(Selection::wanted_ids);
        let is_wanted = |id: &&TestId| wanted.as_ref().is_none_or(|it| it.contains(*id));
        let mut ids = self.expected.iter().map(|test| &test.id).filter(is_wanted).peekable();
        !self.suites.iter().any(SuiteRun::was_cut_short)
            && ids.peek().is_some()
            && ids.all(|id| passed(&self.suites, id))
    }

    /// Sorts the tests by how they ended.
    fn settled(mut self) -> Result<Option<Self>> {
        let (mut steady, failing): (Vec<_>, Vec<_>) =
            self.expected.iter().copied().partition(|test| passed(&self.suites, &test.id));
        if steady.is_empty() || self.suites.iter().any(SuiteRun::was_cut_short) {
            return Ok(None);
        }
        // A test that failed by chance must not keep the others' results from counting.
        if !self.is_partial && !failing.is_empty() {
            let (again, reached) = self.run_alone(&failing)?;
            for (site, notes) in &reached {
                self.reached.entry(*site).or_default().extend(notes.iter().cloned());
            }
            self.retried = reached;
            for test in failing.into_iter().filter(|test| !passed(&again, &test.id)) {
                let failure = failure(&again, &test.id);
                steady.extend(failure.map(|_| test));
                self.disturbed.insert(&test.id, failure.cloned());
            }
        }
        self.names.clear();
        for &test in &steady {
            let own =
                [Some(test.id.bare()), test.id.local().split('/').next(), test.file.as_deref()];
            for name in BTreeSet::from_iter(own.into_iter().flatten()) {
                self.names.entry(name).or_default().push(test);
            }
        }
        Ok(Some(Self { steady, ..self }))
    }

    fn run_alone(&self, tests: &[&TestResult]) -> Result<(Vec<SuiteRun>, Reached)> {
        self.probed.run(Setting { selection: Some(&self.selection(tests)), ..Setting::default() })
    }

    /// The steady tests that are known to reach `site`, and whether no other test does.
    pub fn tests_at(&self, site: usize) -> (Vec<&'a TestResult>, bool) {
        let notes = self.reached.get(&site).into_iter().flatten();
        let named = Vec::from_iter(notes.map(|note| self.names.get(note.as_str())));
        (
            named.iter().flatten().copied().flatten().copied().collect(),
            named.iter().all(Option::is_some),
        )
    }

    /// Whether a disturbed test may have reached `site` before it failed.
    pub fn may_have_reached(&self, id: &TestId, site: usize) -> bool {
        let notes = self.retried.get(&site).into_iter().flatten();
        let mut named = notes.map(|note| self.names.get(note.as_str()));
        named.any(|tests| tests.is_none_or(|tests| tests.iter().any(|test| test.id == *id)))
    }

    /// Whether a steady test noticed the mutant that was on in `suites`, if it ran there. A
    /// disturbed test notices by failing in another way.
    pub fn noticed(&self, suites: &[SuiteRun], id: &TestId) -> Option<bool> {
        let usual = self.disturbed.get(id).and_then(Option::as_ref);
        match failure(suites, id) {
            Some(now) => Some(usual.is_none_or(|usual| !read_alike(usual.said(), now.said()))),
            None => passed(suites, id).then_some(false),
        }
    }

    pub fn selection(&self, tests: &[&TestResult]) -> Selection {
        let ids = BTreeSet::from_iter(tests.iter().map(|test| &test.id));
        let selection = Selection::of(&self.head, |test| ids.contains(&test.id));
        let skipped_files =
            if self.is_partial { self.skipped_files.clone() } else { BTreeSet::new() };
        Selection { skipped_files, ..selection }
    }

    /// Whether `tests` pass without reaching any probe. They run alone, since among the others
    /// they may use a result that an earlier test left.
    pub fn are_idle(&self, tests: &[&TestResult]) -> Result<bool> {
        let ids = BTreeSet::from_iter(tests.iter().map(|test| &test.id));
        let notes = BTreeSet::from_iter(self.reached.values().flatten());
        let mut named = notes.iter().filter_map(|note| self.names.get(note.as_str())).flatten();
        if ids.is_empty() || named.any(|test| ids.contains(&test.id)) {
            return Ok(false);
        }
        let (suites, reached) = self.run_alone(tests)?;
        Ok(reached.is_empty() && ids.iter().all(|id| passed(&suites, id)))
    }

    pub fn millis(&self) -> u64 {
        self.suites.iter().map(|suite| suite.millis).sum()
    }
}

fn passed(suites: &[SuiteRun], id: &TestId) -> bool {
    suites.iter().any(|suite| suite.get(id).is_some_and(|it| it.outcome == TestOutcome::Passed))
}

fn failure<'a>(suites: &'a [SuiteRun], id: &TestId) -> Option<&'a TestResult> {
    suites.iter().filter_map(|suite| suite.get(id)).find(|it| it.outcome.is_failure())
}
