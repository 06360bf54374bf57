//! The coder and its worktree, from the first pass to the last. The coder edits, and we commit.

use std::{cell::RefCell, collections::BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{assignment::Assignment, merging::Merging};
use crate::{
    agent::{
        CoderAnswer, CoderInput, Digest, Fault, Intent, Mask, Note, PlanningInput, TaskContext,
        TaskResult,
    },
    domain::{
        commit::subject,
        finding::{Finding, Gap},
        id::Sha,
        learn,
        ledger::Event,
        memory::Audience,
        repair::comments::{Thread, threads_of},
        role::Role,
        scope::is_protected,
        text::some_of,
    },
    git::{Edit, LazyWorktree, Repo},
    pipeline::{
        commit_message::{commit_message, recent_subjects},
        instructions,
        order::AtlasOrder,
        run::Run,
    },
    project::Environment,
    skills::Query,
};

/// What the coder of `setup` is told about recipes, in place of the skills for writing code.
const RECIPE_GUIDE: &str = include_str!("../../../skills/atlas/roles/setup.md");

/// What the coder of `fix conflicts` is told about merges, in place of those skills.
const MERGE_GUIDE: &str = include_str!("../../../skills/atlas/roles/merge.md");

pub struct Coder<'a> {
    run: &'a Run,
    assignment: Assignment<'a>,
    merging: Option<Merging<'a>>,
    /// What the coder edits: the order's base, or git's own merge into it.
    origin: Sha,
    worktree: LazyWorktree,
    mask: Mask,
    environment: Option<Environment>,
    /// The reproducers of the findings to fix. Every commit has them as the critics wrote them.
    regression_tests: Vec<Edit>,
    digest: Option<Digest>,
    /// What the coder last said of the change as a whole. The commit's subject may come from it.
    account: RefCell<String>,
}

/// The result of one pass of the coder.
#[derive(Serialize, Deserialize)]
pub struct Pass {
    /// All the work so far. It is `None` if the coder has edited nothing.
    pub commit: Option<Sha>,
    /// The coder's own summary, or the reason why it did not finish.
    pub account: Result<String, Gap>,
    /// Whether the model was down or refused our key. Such a pass is never stored.
    #[serde(skip)]
    pub was_unavailable: bool,
}

impl<'a> Coder<'a> {
    /// Sets the project up in a worktree for the coder.
    pub fn new(run: &'a Run, assignment: Assignment<'a>) -> Result<Self> {
        let Assignment { order, agents, .. } = assignment;
        let worktree = run.checkout(order.base.clone());
        let merging = Merging::of(run, order)?;
        let origin = merging.as_ref().map_or(&order.base, |it| &it.automatic.commit).clone();
        let coder = Self {
            run,
            assignment,
            environment: match assignment.inputs().is_learn() {
                true => None,
                false => run.floor.equip(&order.base, worktree.get()?, &order.request)?,
            },
            worktree,
            mask: agents.mask(run.repo(), &origin, &run.start.policy_commit)?,
            merging,
            origin,
            regression_tests: regression_tests(run.repo(), order)?,
            digest: None,
            account: RefCell::default(),
        };
        coder.reset(&coder.starting_point()?)?;
        Ok(coder)
    }

    /// Has the scout read the repository for the coder. If the scout fails, the coder does without.
    pub fn after_scouting(self) -> Result<Self> {
        self.run.report_step("the model is finding the code that matters");
        let input = PlanningInput { intent: self.intent(), instructions: &self.instructions()? };
        let dispatcher = self.assignment.dispatcher(self.run);
        let scout = |context: &TaskContext| dispatcher.agents.scout(context, &input);
        let digest = dispatcher.ask(Role::Scout, "digest", &self.worktree, scout)?.ok();
        Ok(Self { digest, ..self })
    }

    pub fn scouted_files(&self) -> impl Iterator<Item = &str> {
        self.digest.iter().flat_map(Digest::files)
    }

    /// Makes one pass, in which the coder is shown the `findings` against its last one.
    pub fn code(&self, findings: &[Finding]) -> Result<Pass> {
        let (ledger, dispatcher) = (&self.run.ledger, self.assignment.dispatcher(self.run));
        let name = format!("pass {}", ledger.stages().refine_passes());
        let pass = match dispatcher.once(Role::Coder, &name, || self.edit_and_commit(findings))? {
            Ok(pass) => pass,
            Err(fault) => Pass {
                commit: ledger.once(&format!("leavings of {name}"), || Ok(self.commit()?.0))?,
                account: Err(Gap(format!("The coder did not finish: {fault}"))),
                was_unavailable: matches!(fault, Fault::Unavailable(_)),
            },
        };
        pass.account.iter().for_each(|account| self.note_account(account));
        // In a resumed run the pass comes from the ledger, so the files must be brought up to it.
        self.reset(&pass.commit.clone().map_or_else(|| self.unedited(), Ok)?)?;
        Ok(pass)
    }

    /// Resets the worktree to an earlier pass. The ledger records the intent and the completion.
    pub fn roll_back(&self, to: &Sha) -> Result<()> {
        self.run.ledger.record(Event::RollbackIntended { to: to.clone() })?;
        self.reset(to)?;
        self.run.ledger.record(Event::RollbackCompleted { to: to.clone() })
    }

    fn edit_and_commit(&self, findings: &[Finding]) -> Result<TaskResult<Pass>> {
        let Assignment { order, agents, test_commands, .. } = self.assignment;
        let input = CoderInput {
            intent: self.intent(),
            instructions: &self.instructions()?,
            test_commands,
            digest: self.digest.as_ref(),
            findings,
            feedback: order.revising.as_ref().map(|revision| revision.feedback.as_str()),
            context_graph: Some(&self.run.ledger.context_graph()),
            notes: &self.advice()?,
        };
        let context = self.assignment.dispatcher(self.run).context(Role::Coder, &self.worktree);
        let context = TaskContext { environment: self.environment.as_ref(), ..context };
        self.run.report_step("the coder is working");
        let TaskResult { result, spend, tools } = agents.code(&context, &input);
        let account = result.map(|answer| match answer {
            CoderAnswer::Done { summary } => Ok(summary),
            CoderAnswer::GaveUp { reason } => Err(Gap(format!("The coder gave up: {reason}"))),
        });
        let result = match account {
            Ok(account) => {
                account.iter().for_each(|account| self.note_account(account));
                let (commit, refusal) = self.commit()?;
                Ok(Pass { commit, account: refusal.map_or(account, Err), was_unavailable: false })
            }
            Err(fault) => Err(fault),
        };
        Ok(TaskResult { result, spend, tools })
    }

    /// Makes one commit on the base from all the work so far. The gap names what it leaves out.
    fn commit(&self) -> Result<(Option<Sha>, Option<Gap>)> {
        let base = &self.origin;
        let (repo, worktree) = (self.run.repo(), self.worktree.get()?);
        // Many repositories ignore agents' folders, but a maintainer has asked for this skill.
        if self.assignment.inputs().is_learn() {
            worktree.track(&format!("{}/*.md", learn::FOLDER))?;
        }
        let edited = self.mask.lift(&worktree.commit(base, "Edits")?)?;

        let in_lfs = worktree.lfs_writes(base, &edited)?;
        let refusal = (!in_lfs.is_empty()).then(|| {
            Gap(format!(
                "Git LFS tracks {}. atlasbot cannot upload to LFS, so what the coder wrote there \
                 was left out.",
                some_of(&in_lfs)
            ))
        });
        let restored = in_lfs.into_iter().map(|path| Edit::Take { path, from: base.clone() });
        let edits = Vec::from_iter(restored.chain(self.regression_tests.iter().cloned()));
        let edited = repo.compose(&edited, &edits)?;
        if let Some(merging) = &self.merging {
            if merging.is_untouched(&edited)? {
                return Ok((None, refusal));
            }
            let (commit, gap) = merging.commit(&edited, self.assignment.inputs())?;
            return Ok((Some(commit), refusal.or(gap)));
        }
        if repo.tree_of(&edited)? == repo.tree_of(&self.unedited()?)? {
            return Ok((None, refusal));
        }
        let message =
            commit_message(self.run, self.assignment.inputs(), &edited, &self.account.borrow())?;
        Ok((Some(repo.recommit(&edited, base, &message)?), refusal))
    }

    /// A later pass speaks only of its own repairs, unless it proposes another subject.
    fn note_account(&self, account: &str) {
        if self.account.borrow().is_empty() || subject::is_proposed_in(account) {
            self.account.replace(account.to_owned());
        }
    }

    fn reset(&self, to: &Sha) -> Result<()> {
        self.worktree.get()?.reset(&self.mask.over(to)?)
    }

    /// The base with the regression tests, and with the proposal under revision if it applies.
    fn starting_point(&self) -> Result<Sha> {
        let (repo, base) = (self.run.repo(), &self.origin);
        let revised = self.assignment.order.revising.as_ref().map(|old| match &self.merging {
            Some(merging) => merging.carry_over([&old.head, &old.candidate]),
            None => repo.transplant([&old.head, &old.candidate], base),
        });
        let start = revised.transpose()?.and_then(Result::ok);
        repo.compose(start.as_ref().unwrap_or(base), &self.regression_tests)
    }

    /// The base with the regression tests, and nothing that the coder wrote.
    fn unedited(&self) -> Result<Sha> {
        self.run.repo().compose(&self.origin, &self.regression_tests)
    }

    fn intent(&self) -> Intent<'a> {
        let AtlasOrder { request, background, targets, .. } = self.assignment.order;
        Intent { request, background, commits: "", targets }
    }

    /// The files that the findings, the threads and the scout point to.
    fn relevant_files(&self) -> impl Iterator<Item = &str> {
        let targets = self.assignment.order.targets.iter();
        let threads = threads_of(&self.assignment.order.request).iter().filter_map(Thread::path);
        targets
            .filter_map(|finding| finding.path.as_deref())
            .chain(threads)
            .chain(self.scouted_files())
    }

    /// The skills that fit the request and its files, and examples of commits. No other role is given skills.
    fn advice(&self) -> Result<Vec<Note>> {
        if self.assignment.inputs().is_setup() {
            return Ok(vec![Note::new("how to write a recipe", RECIPE_GUIDE)]);
        }
        if self.merging.is_some() {
            return Ok(vec![Note::new("how to resolve conflicts", MERGE_GUIDE)]);
        }
        if self.assignment.inputs().is_learn() {
            return Ok(Vec::from_iter(recent_subjects(self.run)));
        }
        let paths = self.relevant_files().map(str::to_owned).collect();
        let query = Query::of(&self.assignment.order.request, paths);
        let advice = self.run.shared.extensions.advise(&query, &self.run.policy.skills)?;
        let advice = advice.into_iter().map(|advice| Note::new(advice.label, advice.text));
        Ok(advice.chain(recent_subjects(self.run)).collect())
    }

    /// The instructions and the memory for the relevant files and for the request's scope.
    fn instructions(&self) -> Result<Vec<Note>> {
        let scope = self.assignment.order.request.scope.patterns();
        let folders = Vec::from_iter(scope.iter().map(|pattern| format!("{pattern}/")));
        let paths = Vec::from_iter(self.relevant_files().chain(folders.iter().map(String::as_str)));
        let mut notes = instructions::for_paths(self.run, &paths)?;
        notes.extend(instructions::from_memory(&self.run.start.memory, Audience::Coder, &paths));
        Ok(notes)
    }
}

/// The reproducers of the order's proven findings that may be added to the base as new files.
fn regression_tests(repo: &Repo, order: &AtlasOrder) -> Result<Vec<Edit>> {
    let (mut tests, mut paths) = (Vec::new(), BTreeSet::new());
    for test in order.targets.iter().flat_map(Finding::proofs) {
        let is_new = paths.insert(&test.path) && repo.read(&order.base, &test.path)?.is_none();
        let edit = Edit::Write { path: test.path.clone(), content: test.content.clone().into() };
        let fits = || repo.compose(&order.base, std::slice::from_ref(&edit)).is_ok();
        if is_new && order.request.scope.allows(&test.path) && !is_protected(&test.path) && fits() {
            tests.push(edit);
        }
    }
    Ok(tests)
}
