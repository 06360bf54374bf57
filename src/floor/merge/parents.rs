//! Runs the tests of a merge and of both its parents, and the experiments that they call for.

use anyhow::Result;

use crate::{
    domain::{
        change::Change,
        diff::Diff,
        evidence::{
            Evidence, NotRun, Rules, RunSource, TreeRun,
            alignment::align,
            experiments::{Design, Experiments, Plant, Purpose},
            inspection::Inspection,
        },
        finding::Finding,
        id::Sha,
        recipe::RecipeRecord,
        repair::conflicts::MergeEvidence,
    },
    floor::{
        Floor,
        choice::FirstRuns,
        experiments::Experimenter,
        gather::{Found, Gathered},
        suite_runner::SuiteRunner,
        warm::WarmCheckouts,
    },
    git::{Edit, Merge},
    languages::listing::Listing,
};

/// The most edits outside the conflicts that are undone, each for one run of the suite.
const MAX_UNDONE: usize = 12;

/// Compares any two commits around one merge, all under one recipe.
struct Comparer<'a> {
    floor: &'a Floor,
    runner: SuiteRunner<'a>,
    change: &'a Change<'a>,
    /// What holds for every comparison.
    known: &'a Evidence,
}

impl Floor {
    /// Adds the runs to what `merge` says of the files. The recipe is the target's.
    pub(super) fn test_merge(
        &self,
        change: &Change,
        automatic: &Merge,
        mut merge: MergeEvidence,
    ) -> Result<Gathered> {
        let (repo, tip) = (&self.inputs.repo, &merge.target.tip.clone());
        // A project in which the merge takes the target's side must be tested too.
        let mut diff = repo.diff(tip, change.head)?;
        diff.files.extend(change.diff.files.iter().cloned());
        let Found { candidates, is_first } =
            self.find_candidates(&Change { base: tip, diff: &diff, ..*change })?;
        let first = candidates.first();
        let mut known = Evidence { rules: Rules::CURRENT, ..Evidence::default() };
        let Some(runner) = self.runner(&first, tip).filter(|_| !candidates.is_empty()) else {
            let why = if candidates.is_empty() { NotRun::NoCommand } else { NotRun::NoSandbox };
            let evidence = Evidence { not_run: Some(why), merge: Some(merge.into()), ..known };
            return Ok(Gathered { evidence, assumptions: candidates.notes, ..Gathered::default() });
        };

        let warm = WarmCheckouts::default();
        let runner = SuiteRunner { warm: Some(&warm), ..runner };
        let run_merge = |runner: &SuiteRunner| {
            let design = Design { plant: Plant::Yes, ..Design::new(Purpose::Head) };
            Ok(runner.run(change.head, design)?.run)
        };
        self.inputs.report(format!("comparing the merge with `{}`", merge.target.branch));
        let FirstRuns { recipe, base: at_tip, head: merged, failed, left_out } = match is_first {
            true => FirstRuns::without_base(&first, run_merge(&runner)?),
            false => (self.choices.choose(runner, &candidates, run_merge)?).with_head(
                runner,
                change.head,
                run_merge,
            )?,
        };
        let runner = SuiteRunner { recipe: &recipe, ..runner };
        known.commands.clone_from(&recipe.commands);
        known.absent = self.memory.absent(repo, change.head)?;
        known.network = runner.sandbox.network_of_tests();
        let comparer = Comparer { floor: self, runner, change, known: &known };

        let mut from_target = comparer.compare([tip, change.head], at_tip, reused(&merged))?;
        self.inputs.report("comparing the merge with this branch".to_owned());
        let at_head = Some(comparer.run(change.base)?);
        let mut evidence = comparer.compare([change.base, change.head], at_head, merged)?;
        keep_what_both_show(&mut evidence, &mut from_target);
        evidence.drop_successors_from(&from_target);
        from_target.drop_successors_from(&evidence);
        merge.from_target = Some(from_target);
        let mut evidence = comparer.complete(evidence, merge, automatic)?;

        let settings = recipe.settings(&Listing::new(repo, change.head)?);
        evidence.recipe = Some(RecipeRecord { source: recipe.source(), settings, failed });
        let notes = [left_out, recipe.notes.clone(), candidates.notes, runner.environments.notes()];
        Ok(Gathered { evidence, assumptions: notes.concat(), recipe })
    }
}

impl Comparer<'_> {
    /// Finds out what each side did on purpose if the merge would be blamed, and then whether the
    /// edits outside the conflicts are needed. Returns `whole` with `merge` in it.
    fn complete(
        &self,
        whole: Evidence,
        mut merge: MergeEvidence,
        automatic: &Merge,
    ) -> Result<Evidence> {
        let (inputs, change) = (&self.floor.inputs, self.change);
        let blocks = |merge: &MergeEvidence| {
            let evidence = Evidence { merge: Some(merge.clone().into()), ..whole.clone() };
            evidence.judge(self.floor.terms(change)).findings.iter().any(Finding::blocks)
        };
        if blocks(&merge) {
            inputs.report("finding out what each side changed on purpose".to_owned());
            let base = &inputs.repo.merge_base(change.base, &merge.target.tip)?;
            let at_base = self.run(base)?;
            let own_work = |parent, side: Option<&Evidence>, at_base| {
                let at_parent = side.and_then(|side| side.base.as_ref()).map(reused);
                at_parent.map(|run| self.compare([base, parent], Some(at_base), run)).transpose()
            };
            let ours = own_work(change.base, Some(&whole), reused(&at_base))?;
            let theirs = own_work(&merge.target.tip, merge.from_target.as_ref(), at_base)?;
            merge.parents = [ours, theirs];
        }
        let mut runs = 0;
        if let Some(merged) =
            whole.head.as_ref().filter(|_| whole.head_is_set_up() && !blocks(&merge))
        {
            let paths = merge.edits_to_justify(change.request).take(MAX_UNDONE);
            for path in Vec::from_iter(paths.cloned()) {
                inputs.report(format!("finding out whether a test needs the edit to `{path}`"));
                let run = self.run_without_edit(&path, automatic, merged)?;
                merge.other_edits.insert(path, Some(run));
                runs += 1;
            }
        }
        let comparisons = merge.parents.iter().chain([&merge.from_target]).flatten();
        let suite_runs = whole.suite_runs + runs + comparisons.map(|it| it.suite_runs).sum::<u32>();
        Ok(Evidence { suite_runs, merge: Some(merge.into()), ..whole })
    }

    /// Makes the experiments on the change from `base` to `head`, whose first runs are given.
    fn compare(
        &self,
        [base, head]: [&Sha; 2],
        before: Option<TreeRun>,
        after: TreeRun,
    ) -> Result<Evidence> {
        let diff: &Diff = &self.floor.inputs.repo.diff(base, head)?;
        let change = &Change { base, head, diff, ..*self.change };
        let (runner, terms) = (SuiteRunner { base, ..self.runner }, self.floor.terms(change));
        let experimenter = Experimenter { runner, change, terms, first_planting: Plant::Yes };
        experimenter.complete(Experiments::new(before, after), self.known.clone())
    }

    fn run(&self, commit: &Sha) -> Result<TreeRun> {
        SuiteRunner { base: commit, ..self.runner }.run_base(Plant::No)
    }

    /// Runs the merge's tests with `path` as git merged it. They get the ids that they have in
    /// `merged`.
    fn run_without_edit(&self, path: &str, automatic: &Merge, merged: &TreeRun) -> Result<TreeRun> {
        let undo = Edit::Take { path: path.to_owned(), from: automatic.commit.clone() };
        let commit = self.floor.inputs.repo.compose(self.change.head, &[undo])?;
        let runner = SuiteRunner { warm: None, ..self.runner };
        let mut run = runner.run(&commit, Design::new(Purpose::Base))?.run;
        for (suite, reference) in run.suites.iter_mut().zip(&merged.suites) {
            align(suite, reference, |_| true);
        }
        Ok(run)
    }
}

/// A copy of `run` for a second comparison, in which it does not count as having been made.
fn reused(run: &TreeRun) -> TreeRun {
    let origin = if run.is_cached() { RunSource::Cache } else { RunSource::SameTree };
    TreeRun { origin, ..run.clone() }
}

/// What is new against one parent alone was merged in from the other.
fn keep_what_both_show(one: &mut Evidence, other: &mut Evidence) {
    let mut corners = std::mem::take(&mut one.inspection.corners);
    corners.retain(|corner| other.inspection.corners.contains(corner));
    one.inspection = Inspection { corners, ..Inspection::default() };
    one.unloaded.retain(|path| other.unloaded.contains(path));
    one.related_failures.retain(|name| other.related_failures.contains(name));
    one.unreported.retain(|path, names| {
        names.retain(|name| other.unreported.get(path).is_some_and(|them| them.contains(name)));
        !names.is_empty()
    });
    other.related_failures.clone_from(&one.related_failures);
    (other.inspection, other.unloaded, other.unreported) = Default::default();
}
