//! Runs every check on a change, and collects what they find.

use anyhow::Result;

use super::{Floor, Inputs, LastReview, gather::Gathered, lenses, out_of_time::OutOfTime};
use crate::{
    domain::{
        change::{Change, Subject},
        evidence::{Evidence, NotRun, RedAtBase},
        finding::{Finding, Gap},
    },
    project::Recipe,
};

/// What the floor makes of one change.
#[derive(Debug, Clone, Default)]
pub struct Examination {
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
    /// What the settings leave off.
    pub left_out: Vec<String>,
    /// What was discovered rather than given.
    pub assumptions: Vec<String>,
    pub evidence: Evidence,
}

/// What the lenses that run none of the change's code make of it.
#[derive(Clone)]
pub struct Lensed {
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
}

impl Floor {
    /// Runs every check that the change calls for.
    pub fn examine(&self, change: &Change, red_at_base: RedAtBase) -> Result<Examination> {
        self.examine_after(self.apply_lenses(change)?, None, change, red_at_base)
    }

    /// Runs the quick checks alone.
    pub fn apply_lenses(&self, change: &Change) -> Result<Lensed> {
        let (findings, gaps) = lenses::check(&self.lens_context(), change)?;
        Ok(Lensed { findings, gaps })
    }

    /// Runs the rest, less the mutants that an earlier review of the pull request has tried.
    pub fn examine_after(
        &self,
        lensed: Lensed,
        last_review: Option<LastReview>,
        change: &Change,
        red_at_base: RedAtBase,
    ) -> Result<Examination> {
        if let Some(target) = change.merges() {
            return self.examine_merge(change, target, lensed);
        }
        let Lensed { mut findings, mut gaps } = lensed;
        let gathered = OutOfTime::catch(self.gather(change, red_at_base, last_review))?;
        let Gathered { evidence, recipe, assumptions } = match gathered {
            Ok(gathered) => gathered,
            Err(stopped) => {
                gaps.push(Gap::new(stopped.to_string()));
                let evidence = *stopped.evidence;
                findings.append(&mut evidence.judge(self.terms(change)).findings);
                return Ok(Examination { findings, gaps, evidence, ..Examination::default() });
            }
        };
        let mut judgement = evidence.judge(self.terms(change));
        findings.append(&mut judgement.findings);
        gaps.append(&mut judgement.gaps);
        let (mut reported, mut failed) = self.run_sarif_tools(change, &recipe)?;
        findings.append(&mut reported);
        gaps.append(&mut failed);

        let left_out = self.left_out(change, &evidence);
        Ok(Examination { findings, gaps, left_out, assumptions, evidence })
    }

    fn left_out(&self, change: &Change, evidence: &Evidence) -> Vec<String> {
        let (verify, has_run) = (&self.inputs.policy.verify, evidence.not_run.is_none());
        let is_advice = !verify.require_coverage
            && change.subject == Subject::Candidate
            && change.request.compared_with.is_none();
        let settings = [
            (evidence.not_run == Some(NotRun::SwitchedOff), "tests (`verify.on_review`)"),
            (
                has_run && verify.mutation_seconds == Some(0),
                "mutation testing (`verify.mutation_seconds`)",
            ),
            (
                has_run && is_advice,
                "the rule that tests must cover the change (`verify.require_coverage`)",
            ),
        ];
        settings.iter().filter(|(is_off, _)| *is_off).map(|(_, what)| (*what).to_owned()).collect()
    }

    pub(super) fn run_sarif_tools(
        &self,
        change: &Change,
        recipe: &Recipe,
    ) -> Result<(Vec<Finding>, Vec<Gap>)> {
        if self.inputs.policy.sast.tools.is_empty() || change.diff.is_empty() {
            return Ok(Default::default());
        }
        let not_run =
            |why| Ok((Vec::new(), vec![Gap(format!("`sast.tools` were not run: {why}."))]));
        let Some(runner) = self.runner(recipe, change.base) else {
            return not_run("there is no sandbox");
        };
        let Ok(set_up) = OutOfTime::catch(runner.set_up(change.head))? else {
            return not_run("the run used up its time (`limits.minutes`)");
        };
        let Ok(checkout) = set_up else { return not_run("set-up failed") };
        let equip = |job| checkout.environment.apply(job);
        Ok(lenses::sarif_tools(&self.lens_context(), change, &checkout.worktree, equip))
    }

    fn lens_context(&self) -> lenses::Context<'_> {
        let Inputs { repo, policy, policy_commit, sandbox, cancel, .. } = &self.inputs;
        lenses::Context { repo, policy, policy_commit, sandbox, cancel, symbols: &self.symbols }
    }
}
