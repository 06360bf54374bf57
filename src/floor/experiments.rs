//! Makes the experiments that the planner names, until it names no more.

use anyhow::Result;

use super::{
    changed_files::ChangedFiles, inspection::inspect, mixed_trees::MixedTrees,
    out_of_time::OutOfTime, related_failures, review_cache, successors, suite_runner::SuiteRunner,
    test_edits::EditedTests, unreported,
};
use crate::domain::{
    change::Change,
    evidence::{
        Evidence, RunSource, Selection, Terms, TreeRun,
        experiments::{Design, Experiment, Experiments, Plant, Purpose, Tree},
        planner::{Budget, Planner},
    },
    id::{Sha, digest},
};

/// Conducts the experiments on one change.
pub(super) struct Experimenter<'a> {
    pub runner: SuiteRunner<'a>,
    pub change: &'a Change<'a>,
    pub terms: Terms<'a>,
    /// Whether a test was to be planted in the first run of the head.
    pub first_planting: Plant,
}

impl Experimenter<'_> {
    /// Goes on from the experiments in `made`, and adds what they all show to `known`.
    pub fn complete(&self, made: Experiments, known: Evidence) -> Result<Evidence> {
        self.complete_observed(made, known, |_, _, _| Ok(()))
    }

    /// The same, and shows `observe` the evidence and the next experiments before each step, once
    /// the head's tests have run.
    pub fn complete_observed(
        &self,
        mut made: Experiments,
        mut known: Evidence,
        mut observe: impl FnMut(&Evidence, &MixedTrees, &[Design]) -> Result<()>,
    ) -> Result<Evidence> {
        let (repo, change) = (&self.runner.inputs.repo, self.change);
        let mut evidence = made.evidence(&known);
        while !evidence.head_is_set_up() {
            let trees = MixedTrees::default();
            let next = self.plan(&made, &evidence, &trees);
            if !self.advance(&next, &mut made, &evidence, &trees)? {
                return Ok(evidence);
            }
            evidence = made.evidence(&known);
        }
        // Now that the tests are known, so are the files that hold them.
        let trees = MixedTrees::of(repo, change, &ChangedFiles::sort(repo, change, &evidence)?)?;
        known.touched = trees.touched.clone();
        let edited = EditedTests::read(repo, change, &known.touched)?;
        known.inspection = inspect(repo, change, &made.evidence(&known))?;
        loop {
            evidence = made.evidence(&known);
            evidence.successors = successors::find(repo, change, &evidence)?;
            edited.record(repo, change, &mut evidence)?;
            let next = self.plan(&made, &evidence, &trees);
            observe(&evidence, &trees, &next)?;
            match OutOfTime::catch(self.advance(&next, &mut made, &evidence, &trees))? {
                Ok(true) => {}
                Ok(false) => break,
                Err(mut stopped) => {
                    *stopped.evidence = evidence.cut_short(self.terms);
                    return Err(stopped.into());
                }
            }
        }
        Ok(Evidence {
            related_failures: related_failures::find(repo, change, &evidence)?,
            unreported: unreported::tests(repo, change, &evidence)?,
            unloaded: unreported::source_files(change, &evidence),
            ..evidence
        })
    }

    fn plan(&self, made: &Experiments, evidence: &Evidence, trees: &MixedTrees) -> Vec<Design> {
        let Self { terms, first_planting, .. } = *self;
        let (budget, concerned) = (Budget::default(), &trees.concerned);
        Planner { made, evidence, terms, budget, first_planting, concerned }.next()
    }

    /// Makes the `next` experiments, two at a time. Returns whether there were any.
    fn advance(
        &self,
        next: &[Design],
        made: &mut Experiments,
        evidence: &Evidence,
        trees: &MixedTrees,
    ) -> Result<bool> {
        let make = |design: &Design| self.make(design.clone(), evidence, trees);
        for pair in next.chunks(2) {
            let (first, second) =
                self.runner.both(|| make(&pair[0]), || pair.get(1).map(make).transpose())?;
            [first].into_iter().chain(second).for_each(|experiment| made.add(experiment));
        }
        Ok(!next.is_empty())
    }

    /// Makes one experiment. No rerun is answered by an earlier one.
    fn make(&self, design: Design, evidence: &Evidence, trees: &MixedTrees) -> Result<Experiment> {
        let runner = &self.runner;
        let commit = self.commit(design.purpose.tree(), trees)?;
        match design.purpose {
            Purpose::PlantAtBase => Ok(Experiment::new(design, runner.run_base(Plant::Yes)?)),
            Purpose::BaseAgain => {
                let experiment = runner.run(&commit, design)?;
                runner.results_entry(&commit)?.write_run(&experiment.run)?;
                Ok(experiment)
            }
            Purpose::OldTests | Purpose::OldSource => {
                let tree = runner.inputs.repo.tree_of(&commit)?;
                match evidence.runs().find(|run| run.tree == tree && run.selection.is_none()) {
                    Some(run) => {
                        let (origin, plantings) = (RunSource::SameTree, Vec::new());
                        Ok(Experiment::new(design, TreeRun { origin, plantings, ..run.clone() }))
                    }
                    None => self.recall_or_run(&commit, &tree, design),
                }
            }
            Purpose::Control => review_cache::recall_or_run(runner, &commit, design),
            _ => runner.run(&commit, design),
        }
    }

    /// Makes an experiment on a mixed tree, unless an earlier pass or review has made the same one.
    fn recall_or_run(&self, commit: &Sha, tree: &Sha, design: Design) -> Result<Experiment> {
        let SuiteRunner { memory, base, recipe, .. } = self.runner;
        let wanted = serde_json::to_string(&design.selection.as_ref().map(Selection::wanted_ids))?;
        let key = digest(&[tree.as_str(), base.as_str(), &recipe.fingerprint(), &wanted]);
        if let Some(run) = memory.recall(&key) {
            return Ok(Experiment::new(design, run));
        }
        let experiment = review_cache::recall_or_run(&self.runner, commit, design)?;
        memory.remember(key, &experiment.run);
        Ok(experiment)
    }

    fn commit(&self, tree: Tree, trees: &MixedTrees) -> Result<Sha> {
        let (repo, Change { base, head, .. }) = (&self.runner.inputs.repo, *self.change);
        match tree {
            Tree::Base => Ok(base.clone()),
            Tree::Head => Ok(head.clone()),
            Tree::OldTests => repo.compose(head, &trees.old_tests),
            Tree::OldSource => repo.compose(base, &trees.old_source),
        }
    }
}
