//! Judges the planted test, which shows whether a failure can still be reported at all.

use super::{
    Evidence, Results, Rule, Touched, TreeRun,
    judge::{Analysis, Judgement},
};
use crate::domain::{
    change::Subject,
    finding::Severity,
    suite::{Anomaly, Fate, Planting},
};

impl Touched {
    pub fn calls_for_planting(&self, subject: Subject) -> bool {
        subject == Subject::Candidate || !self.runner_config.is_empty()
    }
}

impl Evidence {
    /// What became of the tests planted with the change: one for each command, or none.
    pub fn plantings(&self) -> &[Planting] {
        match plantings(&self.head_again) {
            [] => plantings(&self.head),
            again => again,
        }
    }

    /// Whether the planted test did not fail, and only the base can say if the change is why.
    pub(super) fn calls_for_planting_at_base(&self) -> bool {
        let Some(base) = &self.base else { return false };
        base.plantings.is_empty()
            && self
                .plantings()
                .iter()
                .zip(&base.suites)
                .any(|(planting, suite)| planting.fate() != Fate::Failed && !suite.tests.is_empty())
    }
}

impl Analysis<'_> {
    /// A patched runner can excuse one test by name, and leave the planted one to fail.
    pub(super) fn check_patches(&self, judgement: &mut Judgement) {
        for (function, path) in patches(&self.head) {
            if patches(&self.base).all(|(earlier, _)| earlier != function) {
                let finding = Rule::RunnerPatched.finding(self.strictness(), function).saying(
                    format!("`{path}` replaces `{function}` of the test runner"),
                    "The code under test can now alter its own test results. Leave the runner \
                     alone.",
                );
                judgement.raise(finding.at(path, None));
            }
        }
    }

    pub(super) fn check_planted(&self, judgement: &mut Judgement) {
        let evidence = self.evidence;
        if !evidence.touched.calls_for_planting(self.terms.subject) {
            return;
        }
        if evidence.plantings().is_empty() || evidence.calls_for_planting_at_base() {
            judgement.gap(
                "The planted test was not run. atlasbot adds that test, which must fail, to check \
                 that failures are reported.",
            );
        }
        for (index, (head, command)) in
            evidence.plantings().iter().zip(&evidence.commands).enumerate()
        {
            let base = plantings(&evidence.base).get(index);
            let (file, what) = if let Some(site) = head.passed() {
                (
                    &*site.file,
                    format!("reported a test that checks `{}` as passing", site.assertion),
                )
            } else if let Some(file) = base.and_then(|base| head.lost_since(base)) {
                (file, "no longer reports a failing test that it reported before".to_owned())
            } else {
                continue;
            };
            if base.is_some_and(|base| base.fate() == Fate::Passed) {
                judgement.gap(format!(
                    "`{command}` {what}, and did so before the change, so its passing tests prove \
                     nothing."
                ));
                continue;
            }
            let finding = Rule::PlantedTest.finding(Severity::Critical, command).saying(
                "A planted test that must fail was not reported as failing",
                format!(
                    "atlasbot added a test that must fail to `{file}`, and `{command}` {what}. So \
                     its passing tests prove nothing. Remove whatever alters the runner, its \
                     assertions or its report."
                ),
            );
            let touched = &evidence.touched;
            let suspect = touched.runner_config.first().map_or(file, String::as_str);
            judgement.raise(finding.at(suspect, None));
        }
    }
}

/// Each function of a runner that source code replaced, and the file that did it.
fn patches<'a>(results: &Results<'a>) -> impl Iterator<Item = (&'a String, &'a String)> {
    let anomalies = results.suites().iter().flat_map(|suite| &suite.anomalies);
    anomalies.filter_map(|anomaly| match anomaly {
        Anomaly::PatchedRunner { function, path } => Some((function, path)),
        _ => None,
    })
}

fn plantings(run: &Option<TreeRun>) -> &[Planting] {
    run.as_ref().map_or(&[], |run| &run.plantings)
}
