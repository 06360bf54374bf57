//! The coder's worktree, from the first pass to the last. The coder edits; the host commits.

use anyhow::Result;

use super::{AtlasOrder, Note, Run};
use crate::{
    agent::{Agents, CoderBrief, Digest, Dispatch, Intent, Survey, Work},
    domain::{
        context_graph::ContextGraph,
        credentials::scrub,
        finding::{Finding, Gap},
        id::Sha,
        ledger::Event,
        request::Request,
        role::Role,
        scope::is_protected,
    },
    floor::project::Environment,
    git::{Edit, Worktree},
};

/// The usual limit for the first line of a commit message.
const SUBJECT_CHARS: usize = 72;

pub(super) struct Coder<'a> {
    run: &'a Run,
    agents: &'a Agents,
    order: &'a AtlasOrder,
    test_commands: Vec<String>,
    worktree: Worktree,
    environment: Option<Environment>,
    /// The tests that prove the findings to be fixed. They stay, as the critics wrote them.
    regression_tests: Vec<Edit>,
    digest: Option<Digest>,
    instructions: Vec<Note>,
}

/// What one pass of the coder left behind.
pub(super) struct Draft {
    /// Nothing, if it edited nothing.
    pub commit: Option<Sha>,
    /// Its own account, or why it did not finish.
    pub account: Result<String, Gap>,
}

impl<'a> Coder<'a> {
    /// Sets the project up, then has the scout look around.
    pub fn ground(
        run: &'a Run,
        agents: &'a Agents,
        order: &'a AtlasOrder,
        test_commands: Vec<String>,
    ) -> Result<Self> {
        let worktree = run.checkout(&order.base)?;
        let environment = run.floor.equip(&order.base, &worktree, &order.request)?;
        let mut coder = Self {
            run,
            agents,
            order,
            test_commands,
            worktree,
            environment,
            regression_tests: regression_tests(run, order)?,
            digest: None,
            instructions: Vec::new(),
        };
        coder.worktree.reset(&coder.starting_point()?)?;

        let mut paths: Vec<&str> = order.targets.iter().filter_map(|f| f.path.as_deref()).collect();
        let scope: Vec<_> =
            order.request.scope.patterns().iter().map(|p| format!("{p}/")).collect();
        paths.extend(scope.iter().map(String::as_str));
        let digest = coder.scout(&run.instructions(&paths)?)?;
        paths.extend(digest.iter().flat_map(Digest::files));
        coder.instructions = run.instructions(&paths)?;
        coder.digest = digest;
        Ok(coder)
    }

    /// One pass. `findings` are what stands against the last one.
    pub fn code(&self, findings: &[Finding]) -> Result<Draft> {
        let graph = ContextGraph(self.run.journal.ledger().events()).to_string();
        let brief = CoderBrief {
            intent: self.intent(),
            instructions: &self.instructions,
            test_commands: &self.test_commands,
            digest: self.digest.as_ref(),
            findings,
            feedback: self.order.revising.as_ref().map(|revision| revision.feedback.as_str()),
            context_graph: Some(&graph),
            notes: &[],
        };
        let environment = self.environment.as_ref();
        let dispatch = Dispatch { environment, ..self.run.dispatch(&self.worktree) };
        self.run.step("the coder is working");
        let account = match self.run.ask(Role::Coder, || self.agents.code(&dispatch, &brief))? {
            Ok(Work::Done { summary }) => Ok(summary),
            Ok(Work::GaveUp { reason }) => Err(Gap(format!("The coder gave up: {reason}"))),
            Err(fault) => Err(Gap(format!("The coder did not finish: {fault}"))),
        };
        Ok(Draft { commit: self.commit()?, account })
    }

    /// Logged as intent, then done, then logged as done. It touches only this worktree.
    pub fn roll_back(&self, to: &Sha) -> Result<()> {
        self.run.journal.record(Event::RollbackIntended { to: to.clone() })?;
        self.worktree.reset(to)?;
        self.run.journal.record(Event::RollbackCompleted { to: to.clone() })
    }

    fn intent(&self) -> Intent<'a> {
        let AtlasOrder { request, background, targets, .. } = self.order;
        Intent { request, background, targets }
    }

    /// The base with the regression tests, and the proposal under revision if it still applies.
    fn starting_point(&self) -> Result<Sha> {
        let (repo, base) = (self.run.repo(), &self.order.base);
        let revised = self
            .order
            .revising
            .as_ref()
            .map(|old| repo.transplant([&old.head, &old.candidate], base));
        let start = revised.transpose()?.and_then(Result::ok);
        repo.compose(start.as_ref().unwrap_or(base), &self.regression_tests)
    }

    /// The back end has made its one retry by the time that this gives nothing.
    fn scout(&self, instructions: &[Note]) -> Result<Option<Digest>> {
        self.run.step("the scout is reading");
        let brief = Survey { intent: self.intent(), instructions };
        let dispatch = self.run.dispatch(&self.worktree);
        Ok(self.run.ask(Role::Scout, || self.agents.scout(&dispatch, &brief))?.ok())
    }

    /// All the work so far, as one commit on the base.
    fn commit(&self) -> Result<Option<Sha>> {
        let (repo, base) = (self.run.repo(), &self.order.base);
        let edited = repo.compose(&self.worktree.commit(base, "Edits")?, &self.regression_tests)?;
        let untouched = repo.compose(base, &self.regression_tests)?;
        if repo.tree_of(&edited)? == repo.tree_of(&untouched)? {
            return Ok(None);
        }
        let message = message(&self.order.request, &self.order.targets);
        repo.recommit(&edited, base, &format!("{message}\n\nAtlasbot-Run: {}", self.run.id()))
            .map(Some)
    }
}

fn regression_tests(run: &Run, order: &AtlasOrder) -> Result<Vec<Edit>> {
    let proven = order.targets.iter().filter(|finding| finding.proof.is_some());
    let mut tests = Vec::new();
    for test in proven.filter_map(|finding| finding.reproducer.as_ref()) {
        let is_new = run.repo().read(&order.base, &test.path)?.is_none();
        let edit = Edit::Write { path: test.path.clone(), content: test.content.clone().into() };
        let fits = || run.repo().compose(&order.base, std::slice::from_ref(&edit)).is_ok();
        if is_new && order.request.scope.allows(&test.path) && !is_protected(&test.path) && fits() {
            tests.push(edit);
        }
    }
    Ok(tests)
}

/// Made of the maintainer's words and of places, so that no model's text enters the history.
fn message(request: &Request, targets: &[Finding]) -> String {
    let text = scrub(&request.text);
    let (title, rest) = text.split_once('\n').unwrap_or((&text, ""));
    let mut letters = title.trim().chars();
    let capital = letters.next().into_iter().flat_map(char::to_uppercase);
    let mut subject: String = capital.chain(letters).collect();
    let mut body = rest.trim().to_owned();
    if subject.chars().count() > SUBJECT_CHARS {
        subject = subject.chars().take(SUBJECT_CHARS - 1).chain(['…']).collect();
        body.clone_from(&text);
    }
    let places: Vec<_> = targets.iter().filter_map(Finding::location).collect();
    let places: String = places.iter().map(|place| format!("- {place}\n")).collect();
    format!("{subject}\n\n{body}\n\n{places}")
}
