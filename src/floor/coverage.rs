//! The experiments of `fix coverage`, which measure a pull request's lines with and without new tests.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::{
    Floor, Inputs, changed_files::ChangedFiles, hold, out_of_time::OutOfTime,
    suite_runner::SuiteRunner, unreported,
};
use crate::domain::{
    change::{Change, Subject},
    evidence::{
        Evidence, Results, Rules, Selection, Terms, TreeRun,
        cause::root_error,
        experiments::{Design, Plant, Purpose, Reach, Repetition},
        hold::Hold,
        planner::Budget,
    },
    id::Sha,
    repair::coverage::{Coverage, Uncoverable, written_tests},
    request::Request,
    suite::{TestId, TestOutcome},
};

/// The change that is to be covered, up to whichever commit has the tests.
#[derive(Clone, Copy)]
struct PullRequest<'a> {
    runner: SuiteRunner<'a>,
    merge_base: &'a Sha,
    request: &'a Request,
}

impl Floor {
    /// What the tests of the branch at `head` hold of its changes. It is measured once in a run.
    pub fn hold_before(&self, head: &Sha, request: &Request) -> Result<Result<Hold, Uncoverable>> {
        if self.inputs.policy.verify.mutation_seconds == Some(0) {
            let why = "`verify.mutation_seconds` is 0, and only deliberate faults can show that a \
                       new test checks anything.";
            return Ok(Err(Uncoverable::Unmeasurable(why.to_owned())));
        }
        if let Some(known) = self.hold_before.get() {
            return Ok(known.clone());
        }
        let (recipe, merge_base) = (self.recipe(head, request)?, self.merge_base(head, request)?);
        let runner = self.runner(&recipe, head).context("there is no sandbox")?;
        let pull = PullRequest { runner, merge_base: &merge_base, request };
        let measured = OutOfTime::catch(pull.as_it_is(head))?;
        let measured = measured.unwrap_or_else(|it| Err(Uncoverable::Unmeasurable(it.to_string())));
        Ok(self.hold_before.get_or_init(|| measured).clone())
    }

    /// Returns `None` for any other goal, and if the rest of `evidence` has settled the verdict.
    pub(super) fn coverage(
        &self,
        runner: SuiteRunner,
        change: &Change,
        evidence: &Evidence,
    ) -> Result<Option<Coverage>> {
        let request = change.request;
        let is_settled = || {
            // Without the goal, the missing measurement is no gap.
            let plain = Request { goal: None, ..request.clone() };
            let terms = self.terms(change);
            !evidence.judge(Terms { request: &plain, ..terms }).gaps.is_empty()
                || evidence.judge(terms).findings.iter().any(|finding| finding.blocks())
        };
        if request.compared_with.is_none() || is_settled() {
            return Ok(None);
        }
        let Ok(before) = self.hold_before(change.base, request)? else { return Ok(None) };
        let merge_base = &self.merge_base(change.base, request)?;
        let pull = PullRequest { runner, merge_base, request };
        let written = written_tests(evidence);
        let (repeats, unsteady) = repeat(runner, change.head, evidence, &written)?;
        let after = pull.measure(change.head, evidence, |_| true)?;
        let mut coverage = Coverage { before, after, alone: None, repeats, unsteady };

        let in_doubt = coverage.files_in_doubt();
        if !in_doubt.is_empty() {
            let alone = with_only(&written, evidence);
            let hold = pull.measure(change.head, &alone, |path| in_doubt.contains(path))?;
            coverage.alone = (hold.lines().1 > 0).then_some(hold.mutants);
        }
        Ok(Some(coverage))
    }

    /// The target branch may have moved on since the request, and been merged in. The command line
    /// has no such branch, and takes its settings from the head.
    fn merge_base(&self, head: &Sha, request: &Request) -> Result<Sha> {
        let Inputs { repo, policy_commit, .. } = &self.inputs;
        let named = request.compared_with.as_ref().filter(|_| policy_commit == head);
        repo.merge_base(named.unwrap_or(policy_commit), head)
    }
}

impl PullRequest<'_> {
    fn as_it_is(self, head: &Sha) -> Result<Result<Hold, Uncoverable>> {
        let mut run = Some(self.runner.run_base(Plant::No)?);
        let mut broken = self.broken_by_it(&run)?;
        if !broken.is_empty() {
            // The first run may come from the cache, or have failed by chance.
            let again = self.runner.run(head, Design::new(Purpose::BaseAgain))?.run;
            self.runner.results_entry(head)?.write_run(&again)?;
            run = Some(again);
            broken = self.broken_by_it(&run)?;
        }
        if !broken.is_empty() {
            return Ok(Err(Uncoverable::Red(broken)));
        }
        if let Some(run) = run.as_ref().filter(|run| !run.works()) {
            return Ok(Err(why_not_working(run)));
        }
        let (rules, commands) = (Rules::CURRENT, self.runner.recipe.commands.clone());
        let evidence =
            Evidence { rules, commands, base: run.clone(), head: run, ..Evidence::default() };
        self.measure(head, &evidence, |_| true).map(Ok)
    }

    /// The tests and files that fail in `run`, less those that are known to fail without the change.
    fn broken_by_it(self, run: &Option<TreeRun>) -> Result<Vec<String>> {
        let known_failures = &self.runner.inputs.policy.verify.known_failures;
        let (subject, request) = (Subject::PullRequest, self.request);
        let terms = Terms { subject, request, targets: &[], known_failures };
        let mut red = failures(run);
        red.retain(|name| !terms.excuses(name));
        if !red.is_empty() {
            let at_base =
                SuiteRunner { base: self.merge_base, ..self.runner }.run_base(Plant::No)?;
            red = &red - &failures(&Some(at_base));
        }
        Ok(Vec::from_iter(red))
    }

    /// How the tests that pass in `evidence` hold the wanted files of the change up to `commit`.
    fn measure(
        self,
        commit: &Sha,
        evidence: &Evidence,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Hold> {
        let Self { runner, merge_base: base, request } = self;
        let (repo, subject) = (&runner.inputs.repo, Subject::Candidate);
        let diff = &repo.diff(base, commit)?;
        let change = Change { subject, base, head: commit, diff, request, targets: &[] };
        let mut evidence = evidence.clone();
        evidence.touched.source = ChangedFiles::sort(repo, &change, &evidence)?.touched().source;
        evidence.touched.source.retain(|path| is_wanted(path));
        evidence.unloaded = unreported::source_files(&change, &evidence);
        Ok(hold::examine(runner, &change, &evidence, hold::EarlierWork::default())?
            .unwrap_or_default())
    }
}

fn failures(run: &Option<TreeRun>) -> BTreeSet<String> {
    let results = Results::of(run);
    let files = results.load_errors().filter_map(|error| error.file.clone());
    results.failures().map(|test| test.id.to_string()).chain(files).collect()
}

fn why_not_working(run: &TreeRun) -> Uncoverable {
    let red = Vec::from_iter(failures(&Some(run.clone())));
    let last = run.suites.last().map(|suite| &suite.output);
    let output = run.failed_setup.as_ref().map(|setup| &setup.output).or(last);
    if !red.is_empty() {
        Uncoverable::Red(red)
    } else if run.failed_setup.is_none() && run.suites.iter().all(|it| it.ending.succeeded()) {
        Uncoverable::Unmeasurable("The test command reports no test that passes.".to_owned())
    } else {
        Uncoverable::Broken(format!("{:.300}", root_error(output.map_or("", String::as_str))))
    }
}

/// Runs the `written` tests again and again with their neighbours. Returns how often, and which failed.
fn repeat(
    runner: SuiteRunner,
    commit: &Sha,
    evidence: &Evidence,
    written: &BTreeSet<&TestId>,
) -> Result<(usize, BTreeSet<TestId>)> {
    let mut tests = BTreeSet::from_iter(written.iter().copied().cloned());
    if tests.is_empty() {
        return Ok((0, tests));
    }
    let homes = BTreeSet::from_iter(written.iter().map(|id| id.container()));
    let Budget { rounds, repeat_millis: millis, .. } = Budget::default();
    let design = Design {
        selection: Some(Selection::of(&evidence.results(), |it| homes.contains(it.id.container()))),
        repetition: Some(Repetition { tests: tests.clone(), reach: Reach::Files, rounds, millis }),
        ..Design::new(Purpose::RepeatAtHead)
    };
    let made = runner.run(commit, design)?;
    let runs = Vec::from_iter([made.run].into_iter().chain(made.rounds).map(Some));
    let results = Vec::from_iter(runs.iter().map(Results::of));
    tests.retain(|id| results.iter().any(|round| round.failed(id)));
    Ok((runs.len(), tests))
}

/// `evidence` as if all but the `written` tests had been skipped, so that no other catches a mutant.
fn with_only(written: &BTreeSet<&TestId>, evidence: &Evidence) -> Evidence {
    let mut evidence = Evidence { head_again: None, ..evidence.clone() };
    let suites = evidence.head.iter_mut().flat_map(|run| &mut run.suites);
    for test in suites.flat_map(|suite| &mut suite.tests).filter(|it| !written.contains(&it.id)) {
        test.outcome = TestOutcome::Skipped;
    }
    evidence
}
