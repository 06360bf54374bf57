//! Runs the tests of code that no change has touched, to learn whether a reproducer can run there.

use anyhow::{Context, Result};

use super::{Floor, gather::Found, hold, out_of_time::OutOfTime, suite_runner::SuiteRunner};
use crate::domain::{
    change::Change,
    evidence::{cause::root_error, hold::Hold},
    suite::SuiteRun,
};

/// Lines are measured only if the suite takes at most this share of the run's time.
const SHARE_OF_THE_TIME: u64 = 10;

pub enum Baseline {
    /// The tests run. This holds the lines that they run, as far as those could be measured.
    Runs(Hold),
    /// No test runs, for this reason, but a reproducer may run alone.
    NoTests(String),
    /// Nothing can run, for this reason.
    Unusable(String),
}

impl Floor {
    /// `change` has one commit as its base and its head, and its diff shows some files whole.
    pub fn baseline(&self, change: &Change) -> Result<Baseline> {
        let Found { candidates, .. } = self.find_candidates(change)?;
        if candidates.is_empty() {
            return Ok(Baseline::NoTests("no test command was found".to_owned()));
        }
        let first = candidates.first();
        let runner = self.runner(&first, change.head).context("there is no sandbox")?;
        let chosen = match OutOfTime::catch(self.choices.choose(runner, &candidates, |_| Ok(())))? {
            Ok(chosen) => chosen,
            Err(_) => {
                return Ok(Baseline::Unusable("the tests used up `limits.minutes`".to_owned()));
            }
        };
        let (run, failure) = (chosen.base, |command: &str, output: &str| {
            format!("`{command}` failed with “{:.300}”", root_error(output))
        });
        if let Some(setup) = &run.failed_setup {
            return Ok(Baseline::Unusable(failure(&setup.command, &setup.output)));
        }
        let failed = run.suites.iter().find(|suite| !suite.ending.succeeded());
        let has_results = |suite: &SuiteRun| !suite.tests.is_empty();
        if let Some(suite) = failed.filter(|_| !run.suites.iter().any(has_results)) {
            return Ok(Baseline::NoTests(failure(&suite.command, &suite.output)));
        }
        let allowed = self.inputs.policy.limits.minutes.saturating_mul(60_000) / SHARE_OF_THE_TIME;
        if !run.works() || run.millis() > allowed {
            return Ok(Baseline::Runs(Hold::default()));
        }
        let runner = SuiteRunner { recipe: &chosen.recipe, ..runner };
        let lines = OutOfTime::catch(hold::lines_run(runner, change, run))?;
        Ok(Baseline::Runs(lines.unwrap_or_default()))
    }
}
