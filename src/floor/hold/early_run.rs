//! The first run with probes, made beside the head's run and so without its results.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{
    plan::Plan,
    probed::{ProbedCheckout, Reached, Setting},
    probed_suite::{FirstRun, ProbedSuite, with_tests},
};
use crate::{
    domain::{
        change::Change,
        evidence::{Evidence, Selection, alignment::align},
        suite::{SuiteRun, TestResult},
    },
    floor::suite_runner::SuiteRunner,
};

pub struct EarlyRun {
    checkout: ProbedCheckout,
    /// The fingerprint of the recipe that it was made under.
    recipe: String,
    skipped_files: BTreeSet<String>,
    /// The run of each command from the first that reported tests, or else of the last one, with
    /// all that had been reached by its end.
    runs: Vec<(SuiteRun, Reached)>,
}

impl EarlyRun {
    /// Runs the tests, less the files that `far_files` names. `guess` says which changed files are
    /// source. Returns `None` if there is nothing to measure, or set-up fails.
    pub(in crate::floor) fn make(
        runner: SuiteRunner,
        change: &Change,
        guess: &Evidence,
        far_files: impl FnOnce() -> Result<BTreeSet<String>>,
    ) -> Result<Option<Self>> {
        let plan = Plan::of(runner.inputs, change, guess)?;
        if plan.is_empty() {
            return Ok(None);
        }
        let selection = Selection::skipping(far_files()?);
        let Some(mut checkout) = ProbedCheckout::set_up(runner, &plan, change.head)? else {
            return Ok(None);
        };
        runner.inputs.report("running the tests that are nearest to the change".to_owned());
        let setting = Setting { selection: Some(&selection), ..Setting::default() };
        let mut runs = Vec::<(SuiteRun, Reached)>::new();
        for command in &runner.recipe.commands {
            // A command without tests may have built something, which later runs must find.
            if runs.iter().all(|(suite, _)| suite.tests.is_empty()) {
                runs.clear();
                checkout.mark_ready();
                checkout.switch(None)?;
            }
            runs.push((checkout.run(runner, command, setting)?, checkout.reached()));
        }
        let (recipe, skipped_files) = (runner.recipe.fingerprint(), selection.skipped_files);
        Ok(Some(Self { checkout, recipe, skipped_files, runs }))
    }

    /// Takes the run as the first of a probed suite. Returns `None` if a guess has turned out wrong.
    pub(super) fn take_over<'a>(
        self,
        runner: SuiteRunner<'a>,
        plan: &Plan,
        evidence: &'a Evidence,
    ) -> Option<FirstRun<'a>> {
        let Self { checkout, recipe, skipped_files, runs } = self;
        let at_head = &evidence.head.as_ref()?.suites;
        let repeated = with_tests(at_head);
        let is_right = recipe == runner.recipe.fingerprint()
            && repeated.start() + runs.len() == at_head.len()
            && checkout.follows(plan);
        let at_head = at_head.get(repeated).filter(|_| is_right)?;

        let (mut suites, mut reached) = (Vec::new(), Reached::new());
        for ((mut suite, so_far), at_head) in runs.into_iter().zip(at_head) {
            align(&mut suite, at_head, |_| true);
            suites.push(suite);
            reached = so_far;
        }
        let is_wanted = |test: &TestResult| {
            let mut homes = test.file.as_deref().into_iter().chain([test.id.container()]);
            !homes.any(|home| skipped_files.contains(home))
        };
        let selection = (!skipped_files.is_empty()).then(|| Selection {
            skipped_files: skipped_files.clone(),
            ..Selection::of(&evidence.results(), is_wanted)
        });
        let probed = ProbedSuite { runner, suites: at_head, is_forgiving: false, checkout };
        Some(FirstRun { probed, selection, results: (suites, reached) })
    }
}
