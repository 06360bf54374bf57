//! Does beside a review's experiments what would otherwise follow them.
//!
//! The run with probes starts along with the first runs of base and head, and the mutants are tried
//! while the mixed trees run. Both are begun on a guess, and their results are used only if the
//! finished experiments call for them. So they change when the evidence arrives, and not what it is.
//!
//! A rerun waits for all of it to end, since a test that times itself can fail on a busy machine.

use std::{
    panic::resume_unwind,
    sync::{
        Mutex, OnceLock, PoisonError, RwLock,
        mpsc::{self, Receiver},
    },
    thread::{self, ScopedJoinHandle},
};

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::{
    cache::Entry,
    changed_files::ChangedFiles,
    early_failures::EarlyFailures,
    experiments::Experimenter,
    hold::{self, EarlierWork, EarlyRun, LastReview},
    review_cache,
    suite_runner::SuiteRunner,
    test_files, unreported,
    warm::WarmCheckouts,
};
use crate::domain::{
    change::Change,
    evidence::{Evidence, Terms, TreeRun, experiments::Experiments, hold::Hold},
    id::Sha,
    suite::SuiteRun,
};

pub(super) struct SideWork<'a> {
    pub failures: EarlyFailures<'a>,
    /// Whether anything runs on the side. It does for a review, where commands can overlap.
    pub is_on: bool,
    change: &'a Change<'a>,
    early_run: Mutex<Receiver<EarlyRun>>,
    /// The work that begins with the first runs holds this for reading until it ends.
    busy: RwLock<()>,
    /// Stops the runs with probes.
    stop: CancellationToken,
    /// Stops only the first of them.
    stop_early_run: CancellationToken,
}

/// Stops the side work when the main work ends, in whatever way.
struct Stopper<'a>(&'a SideWork<'a>);

impl Drop for Stopper<'_> {
    fn drop(&mut self) {
        self.0.stop.cancel();
        self.0.failures.end(false);
    }
}

impl<'a> SideWork<'a> {
    /// Calls `work`, with the side work going on under the recipe that is likeliest to be chosen.
    pub fn during<T>(
        likely: SuiteRunner<'a>,
        change: &'a Change<'a>,
        terms: Terms<'a>,
        work: impl FnOnce(&SideWork) -> Result<T>,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        let stop = likely.cancel.child_token();
        let side = &Self {
            failures: EarlyFailures::new(likely, change, terms),
            is_on: likely.review.is_some() && likely.can_overlap(),
            change,
            early_run: Mutex::new(receiver),
            busy: RwLock::default(),
            stop_early_run: stop.child_token(),
            stop,
        };
        let sender = side.is_on.then_some(sender);
        // The review can do without either, and meets any real fault in its own runs.
        let log = |error| tracing::debug!("work on the side ended early: {error:#}");
        thread::scope(|scope| {
            let _stopper = Stopper(side);
            if let Some(sender) = sender {
                scope.spawn(move || {
                    let _busy = side.busy.read();
                    side.failures.follow().unwrap_or_else(log);
                });
                scope.spawn(move || {
                    let _busy = side.busy.read();
                    match side.start_probes(likely) {
                        Ok(run) => run.into_iter().for_each(|run| _ = sender.send(run)),
                        Err(error) => log(error),
                    }
                });
            }
            work(side)
        })
    }

    /// Takes in the head's first run. The reruns of its failures must not compete with the probes.
    pub fn head_has_run(&self, head: &TreeRun) {
        let has_failures = head.suites.iter().any(|suite| suite.failures().next().is_some());
        self.failures.end(has_failures);
        if has_failures {
            self.stop_early_run.cancel();
        }
    }

    /// Makes the rest of the experiments, and finds out whether the tests hold the change.
    pub fn complete(
        &self,
        experimenter: &Experimenter,
        made: Experiments,
        known: Evidence,
        last_review: Option<LastReview>,
    ) -> Result<Evidence> {
        let Experimenter { runner, change, terms, .. } = *experimenter;
        let (repo, tests) = (&runner.inputs.repo, OnceLock::new());
        let measure =
            |evidence: &Evidence| self.measure(runner, evidence, tests.get(), last_review);
        thread::scope(|scope| {
            let (_stopper, mut measuring, mut measured) = (Stopper(self), None, None);
            let evidence =
                experimenter.complete_observed(made, known, |evidence, trees, next| {
                    if runner.review.is_none() {
                        return Ok(());
                    }
                    self.failures.report(evidence.confirmed_failures(terms));
                    if tests.get().is_none() {
                        let tree = repo.tree_of(&repo.compose(change.base, &trees.old_source)?)?;
                        tests.get_or_init(|| tree);
                    }
                    let has_begun = measuring.is_some() || measured.is_some();
                    if next.iter().any(|design| design.purpose.is_rerun()) {
                        drop(self.busy.write());
                        if let Some(thread) = measuring.take() {
                            measured = Some(result_of(thread));
                        }
                    } else if self.is_on && !has_begun && awaits_only_mixed_trees(evidence) {
                        let unloaded = unreported::source_files(change, evidence);
                        let evidence = Evidence { unloaded, ..evidence.clone() };
                        measuring = Some(scope.spawn(move || measure(&evidence)));
                    }
                    Ok(())
                })?;
            self.failures.end(false);
            if !hold::is_due(&evidence, terms) {
                return Ok(evidence);
            }
            let hold = match measuring {
                Some(thread) => {
                    // Removing a large checkout takes time, which would otherwise come at the end.
                    runner.warm.into_iter().for_each(WarmCheckouts::clear);
                    result_of(thread)?
                }
                None => measured.unwrap_or_else(|| measure(&evidence))?,
            };
            Ok(Evidence { hold, ..evidence })
        })
    }

    fn start_probes(&self, runner: SuiteRunner) -> Result<Option<EarlyRun>> {
        let (repo, change) = (&runner.inputs.repo, self.change);
        // One more run could push the head past a limit that was set for the suite alone.
        let has_own_limit = runner.inputs.policy.verify.timeout_seconds.is_some();
        if has_own_limit || self.hold_entry(&runner)?.and_then(|it| it.read::<Hold>()).is_some() {
            return Ok(None);
        }
        let mut guess =
            Evidence { commands: runner.recipe.commands.clone(), ..Evidence::default() };
        guess.touched = ChangedFiles::sort(repo, change, &guess)?.touched();
        let watch = |suite: &SuiteRun| self.failures.saw_at_head(suite);
        let runner = SuiteRunner { watch: Some(&watch), cancel: &self.stop_early_run, ..runner };
        EarlyRun::make(runner, change, &guess, || {
            self.failures.nearest_have_begun();
            test_files::far_from(repo, change)
        })
    }

    /// `tests` is a tree that stays the same for as long as the change's tests do.
    fn measure(
        &self,
        runner: SuiteRunner,
        evidence: &Evidence,
        tests: Option<&Sha>,
        last_review: Option<LastReview>,
    ) -> Result<Option<Hold>> {
        let entry = self.hold_entry(&runner)?;
        if let Some(hold) = entry.as_ref().and_then(Entry::read) {
            return Ok(Some(hold));
        }
        let remembered =
            tests.map(|tests| review_cache::entry(&runner, &[tests.as_str(), "mutants"]));
        let early_run = self.early_run.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
        let earlier =
            EarlierWork { last_review, early_run, remembered: remembered.transpose()?.flatten() };
        let runner = SuiteRunner { cancel: &self.stop, ..runner };
        let hold = hold::examine(runner, self.change, evidence, earlier)?;
        // What could not be measured may be measurable next time.
        if let Some((entry, hold)) = entry.zip(hold.as_ref().filter(|hold| hold.lines().1 > 0)) {
            entry.write(hold)?;
        }
        Ok(hold)
    }

    /// The target's tip is in the key, since lines that it has already are not measured.
    fn hold_entry(&self, runner: &SuiteRunner) -> Result<Option<Entry>> {
        let tree = runner.inputs.repo.tree_of(self.change.head)?;
        review_cache::entry(runner, &[tree.as_str(), runner.inputs.policy_commit.as_str(), "hold"])
    }
}

fn result_of<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

/// Whether the head is green, so that no rerun can alter its results, and tests have changed.
fn awaits_only_mixed_trees(Evidence { head, touched, .. }: &Evidence) -> bool {
    let is_green = |run: &TreeRun| {
        run.works() && run.suites.iter().all(|it| it.ending.succeeded() && it.anomalies.is_empty())
    };
    head.as_ref().is_some_and(is_green)
        && !(touched.tests.is_empty() && touched.runner_config.is_empty())
}
