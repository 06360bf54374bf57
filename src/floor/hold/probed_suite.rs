//! Repeats the head's test commands on a checkout with probes in it.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::{
    plan::Plan,
    probed::{ProbedCheckout, Reached, Setting},
};
use crate::{
    domain::{
        evidence::{Selection, alignment::align},
        id::Sha,
        suite::SuiteRun,
    },
    floor::suite_runner::SuiteRunner,
};

pub(super) struct ProbedSuite<'a> {
    pub runner: SuiteRunner<'a>,
    /// The head's runs of the commands that are repeated here.
    pub suites: &'a [SuiteRun],
    /// Whether each part of a command like `lint && test` runs, whatever became of the one before.
    pub is_forgiving: bool,
    pub checkout: ProbedCheckout,
}

/// A probed suite, and its first run with no mutant on.
pub(super) struct FirstRun<'a> {
    pub probed: ProbedSuite<'a>,
    pub selection: Option<Selection>,
    pub results: (Vec<SuiteRun>, Reached),
}

impl<'a> ProbedSuite<'a> {
    /// Sets up `head` as `plan` rewrites it. Of its commands, those before the first test may
    /// build something, so they run once. Returns `None` if set-up fails.
    pub fn new(
        runner: SuiteRunner<'a>,
        plan: &Plan,
        head: &Sha,
        suites: &'a [SuiteRun],
    ) -> Result<Option<Self>> {
        let Some(mut checkout) = ProbedCheckout::set_up(runner, plan, head)? else {
            return Ok(None);
        };
        let repeated = with_tests(suites);
        for earlier in &suites[..*repeated.start()] {
            checkout.prepare(runner, &earlier.command)?;
        }
        checkout.mark_ready();
        Ok(Some(Self { runner, suites: &suites[repeated], is_forgiving: false, checkout }))
    }

    pub fn first_run(self, selection: Option<&Selection>) -> Result<FirstRun<'a>> {
        let results = self.run(Setting { selection, ..Setting::default() })?;
        Ok(FirstRun { probed: self, selection: selection.cloned(), results })
    }

    /// Runs the tests on the tree as set-up left it.
    pub fn run(&self, setting: Setting) -> Result<(Vec<SuiteRun>, Reached)> {
        self.checkout.restore();
        self.checkout.switch(setting.mutant)?;
        let run = |at_head: &SuiteRun| {
            let command =
                at_head.command.replace(" && ", if self.is_forgiving { "; " } else { " && " });
            let mut suite = self.checkout.run(self.runner, &command, setting)?;
            align(&mut suite, at_head, |_| true);
            Ok(suite)
        };
        Ok((self.suites.iter().map(run).collect::<Result<_>>()?, self.checkout.reached()))
    }

    pub fn has_chained_commands(&self) -> bool {
        self.suites.iter().any(|suite| suite.command.contains(" && "))
    }
}

/// The commands from the first that reported tests to the last.
pub(super) fn with_tests(suites: &[SuiteRun]) -> RangeInclusive<usize> {
    let has_tests = |suite: &SuiteRun| !suite.tests.is_empty();
    let first = suites.iter().position(has_tests).unwrap_or_default();
    first..=suites.iter().rposition(has_tests).unwrap_or_default()
}
