//! Finds out whether and how a change can be tested, and then has its experiments made.

use anyhow::Result;

use super::{
    Floor, Inputs, changed_files::ChangedFiles, choice::FirstRuns, documents,
    experiments::Experimenter, hold::LastReview, review_cache, runners::Watch, side_work::SideWork,
    suite_runner::SuiteRunner, threads, warm::WarmCheckouts,
};
use crate::{
    domain::{
        change::{Change, Subject},
        diff::{FileDiff, FileStatus},
        evidence::{
            Evidence, NotRun, RedAtBase, Rules,
            experiments::{Design, Experiments, Plant, Purpose},
            inspection::EditKind,
        },
        recipe::RecipeRecord,
        suite::SuiteRun,
    },
    languages::{
        files::{Role, role},
        listing::Listing,
    },
    project::{self, Candidates, Recipe},
};

/// The candidate recipes, and the tree that they were found in.
pub(super) struct Found {
    pub candidates: Candidates,
    /// Whether the base has no test command, so that there is nothing to run there.
    pub is_first: bool,
}

/// What was gathered about a change, and how.
#[derive(Default)]
pub(super) struct Gathered {
    pub evidence: Evidence,
    pub recipe: Recipe,
    pub assumptions: Vec<String>,
}

impl Floor {
    pub(super) fn gather(
        &self,
        change: &Change,
        red_at_base: RedAtBase,
        last_review: Option<LastReview>,
    ) -> Result<Gathered> {
        let repo = &self.inputs.repo;
        let mut evidence = Evidence { red_at_base, ..Evidence::default() };
        evidence.threads = threads::traces(repo, change)?;
        let not_run = |evidence, reason, assumptions| {
            let evidence = Evidence { not_run: Some(reason), ..evidence };
            Ok(Gathered { evidence, assumptions, ..Gathered::default() })
        };
        if change.diff.is_empty() {
            return not_run(evidence, NotRun::NothingChanged, Vec::new());
        }
        if self.is_switched_off(change) {
            return not_run(evidence, NotRun::SwitchedOff, Vec::new());
        }
        let Found { candidates, is_first } = self.find_candidates(change)?;
        let first = candidates.first();
        if documents::are_all_that_changed(repo, change, &first.commands)? {
            evidence.touched.documents = change.diff.paths().map(str::to_owned).collect();
            evidence.inspection.edits = [EditKind::Documents].into();
            evidence.rules = Rules::CURRENT;
            return not_run(evidence, NotRun::DocumentsOnly, Vec::new());
        }
        if candidates.is_empty() {
            return not_run(evidence, NotRun::NoCommand, candidates.notes);
        }
        let Some(runner) = self.runner(&first, change.base) else {
            return not_run(evidence, NotRun::NoSandbox, Vec::new());
        };

        let is_reviewed = change.subject == Subject::PullRequest;
        let review = self.review.get().filter(|it| is_reviewed && it.head == *change.head);
        let runner = SuiteRunner { review, ..runner };
        let likely = match review.is_some() && !is_first && candidates.has_alternatives() {
            true => self.choices.so_far(&runner, &candidates)?.0,
            false => first.clone(),
        };
        let (likely, found) =
            (SuiteRunner { recipe: &likely, ..runner }, Found { candidates, is_first });
        SideWork::during(likely, change, self.terms(change), |side| {
            self.experiment(runner, side, change, found, evidence, last_review)
        })
    }

    /// Chooses the recipe, and adds what the experiments show to `evidence`.
    fn experiment(
        &self,
        runner: SuiteRunner,
        side: &SideWork,
        change: &Change,
        found: Found,
        mut evidence: Evidence,
        last_review: Option<LastReview>,
    ) -> Result<Gathered> {
        let (repo, warm) = (&self.inputs.repo, WarmCheckouts::default());
        let runner = SuiteRunner { warm: Some(&warm), ..runner };
        let FirstRuns { recipe, base, head, failed, left_out } =
            self.first_runs(runner, side, change, &found)?;
        side.head_has_run(&head);

        let runner = SuiteRunner { recipe: &recipe, ..runner };
        let source = if found.is_first { change.head } else { change.base };
        let settings = recipe.settings(&Listing::new(repo, source)?);
        evidence.recipe = Some(RecipeRecord { source: recipe.source(), settings, failed });
        evidence.commands.clone_from(&recipe.commands);
        evidence.absent = self.memory.absent(repo, change.head)?;
        evidence.rules = Rules::CURRENT;
        evidence.network = runner.sandbox.network_of_tests();

        let (terms, first_planting) = (self.terms(change), first_planting(&runner, change)?);
        let experimenter = Experimenter { runner, change, terms, first_planting };
        let made = Experiments::new(base, head);
        let mut evidence = side.complete(&experimenter, made, evidence, last_review)?;
        evidence.coverage = self.coverage(runner, change, &evidence)?;

        let discovered = recipe.commands.iter().filter(|_| !recipe.is_given);
        let discovered =
            discovered.map(|it| format!("No test command was given, so `{it}` is used."));
        let assumed = review_cache::notes(&runner, change.head)?;
        let notes = [left_out, recipe.notes.clone(), found.candidates.notes, assumed].concat();
        Ok(Gathered { evidence, assumptions: discovered.chain(notes).collect(), recipe })
    }

    /// Runs the whole suite at base and at head, where `side` can follow the results.
    fn first_runs(
        &self,
        runner: SuiteRunner,
        side: &SideWork,
        change: &Change,
        found: &Found,
    ) -> Result<FirstRuns> {
        let at_base = |suite: &SuiteRun| side.failures.saw_at_base(suite);
        let at_head = |suite: &SuiteRun| side.failures.saw_at_head(suite);
        let [at_base, at_head] = [&at_base as Watch, &at_head].map(|it| side.is_on.then_some(it));
        let run_head = |runner: &SuiteRunner| {
            let design =
                Design { plant: first_planting(runner, change)?, ..Design::new(Purpose::Head) };
            let runner = SuiteRunner { watch: at_head, ..*runner };
            Ok(review_cache::recall_or_run(&runner, change.head, design)?.run)
        };
        if found.is_first {
            return Ok(FirstRuns::without_base(runner.recipe, run_head(&runner)?));
        }
        let watched = SuiteRunner { watch: at_base, ..runner };
        let chosen = self.choices.choose(watched, &found.candidates, run_head)?;
        chosen.with_head(runner, change.head, run_head)
    }

    pub(super) fn is_switched_off(&self, change: &Change) -> bool {
        change.subject == Subject::PullRequest && !self.inputs.policy.verify.on_review
    }

    /// Finds the candidates at base, so that a change cannot choose what tests it. A change may only
    /// add a project.
    pub(super) fn find_candidates(&self, change: &Change) -> Result<Found> {
        let Inputs { repo, policy, policy_commit, .. } = &self.inputs;
        // In a replay, and in a review of the last commit, the target's tip holds the change itself.
        let is_merged = repo.is_ancestor(change.head, policy_commit).unwrap_or(false);
        let trusted = if is_merged { change.base } else { policy_commit };
        let discover = |commit| {
            project::discover(repo, [commit, trusted], change.diff, policy, change.request)
        };
        let mut candidates = discover(change.base)?;
        if candidates.is_empty() {
            // Editing source gives no project a test command.
            let is_edit = |file: &FileDiff| {
                file.status == FileStatus::Modified && role(&file.path) == Role::Source
            };
            let only_edits = change.diff.files.iter().all(is_edit);
            let candidates = if only_edits { candidates } else { discover(change.head)? };
            return Ok(Found { candidates, is_first: true });
        }
        let adds_tests = change.diff.files.iter().any(|file| {
            file.old_path().is_none() && matches!(role(&file.path), Role::Test | Role::Manifest)
        });
        if adds_tests {
            candidates.add_new_projects(discover(change.head)?);
        }
        Ok(Found { candidates, is_first: false })
    }
}

/// Whether a test is planted in the first run of the head.
fn first_planting(runner: &SuiteRunner, change: &Change) -> Result<Plant> {
    let evidence = Evidence { commands: runner.recipe.commands.clone(), ..Evidence::default() };
    let touched = ChangedFiles::sort(&runner.inputs.repo, change, &evidence)?.touched();
    Ok(if touched.calls_for_planting(change.subject) { Plant::Yes } else { Plant::No })
}
