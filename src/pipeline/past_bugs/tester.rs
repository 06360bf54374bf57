//! Reads and tests the commits of a branch's past.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use tokio_util::sync::CancellationToken;

use crate::{
    domain::{
        diff::Diff,
        evidence::{Selection, TreeRun},
        id::Sha,
        policy::{self, Policy},
        replay::Commit,
        setup::file::{Existing, with_recipe},
    },
    floor::{self, Floor},
    git::Repo,
    languages::files::{Role, language_of, role},
    pipeline::{engine::Engine, run::Cancelled},
    sandbox::{Deadline, LazySandbox},
};

pub struct CommitTester {
    pub repo: Repo,
    pub deadline: Deadline,
    engine: Engine,
    floor: Floor,
    /// A settings file with the recipe at the tip and nothing else, unless the tip has none.
    recipe_today: Option<String>,
    cancel: CancellationToken,
}

#[derive(Default)]
pub struct Tested {
    /// There is no run where no way to run the tests was found.
    pub run: Option<TreeRun>,
    /// Today's recipe, if it stood in for the commit's own.
    pub settings: Option<String>,
}

impl CommitTester {
    pub fn new(
        engine: &Engine,
        repo: Repo,
        tip: Sha,
        deadline: Deadline,
        cancel: CancellationToken,
    ) -> Result<Self> {
        let sandbox = engine.sandbox().map_err(|why| anyhow!("the tests cannot be run: {why}"))?;
        let sandbox = sandbox.clone().until(deadline.clone()).with_private_indexes();
        let home = engine.home_of(&repo, None)?;
        let repo = repo.caching_history_in(home.join("cache/history"));
        let policy = engine.policy(&repo, &tip)?;
        let settings = repo.read_text(&tip, policy::FILE)?.unwrap_or_default();
        let recipe_today = Some(with_recipe("", &settings, Existing::Replace)?);
        let floor = Floor::new(floor::Inputs {
            repo: repo.clone(),
            sandbox: LazySandbox::new(move || Some(sandbox.clone())),
            policy,
            policy_commit: tip,
            cache: home.join("cache"),
            scratch: home.join("work"),
            cancel: cancel.clone(),
            progress: Arc::new(drop),
        });
        let recipe_today = recipe_today.filter(|it| !it.is_empty());
        Ok(Self { repo, deadline, engine: engine.clone(), floor, recipe_today, cancel })
    }

    pub fn check_cancelled(&self) -> Result<(), Cancelled> {
        if self.cancel.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    /// `commit` with a message that says what it does. A merge's own seldom does, so it gets the
    /// pull request's title, or else the messages of the commits that it brings.
    pub fn described(&self, mut commit: Commit) -> Result<Commit> {
        if let Some(merged) = self.repo.merged_by(&commit.id)?.pop()
            && commit.subject().starts_with("Merge ")
        {
            let has_title = !commit.body().is_empty() && !commit.body().starts_with('#');
            commit.message = match has_title {
                true => commit.body().to_owned(),
                false => {
                    let brought = self.repo.commits_between(&commit.parent, &merged)?;
                    Vec::from_iter(brought.into_iter().map(|(_, message)| message)).join("\n")
                }
            };
        }
        Ok(commit)
    }

    /// What `commit` does to the product's source.
    pub fn change_of(&self, commit: &Commit) -> Result<Diff> {
        self.product(self.repo.diff(&commit.parent, &commit.id)?, &commit.id)
    }

    /// `diff`, which leads to `commit`, without tests and whatever is not code.
    pub fn product(&self, diff: Diff, commit: &Sha) -> Result<Diff> {
        let mut files = Vec::new();
        for mut file in diff.files.into_iter().filter(|file| role(&file.path) == Role::Source) {
            let Some(language) = language_of(&file.path) else { continue };
            let text = self.repo.read_text(commit, &file.path)?.unwrap_or_default();
            let (product, tests) = language.split_off_tests(&text);
            if !tests.is_empty() {
                let end = product.lines().count() as u32;
                for hunk in &mut file.hunks {
                    let cut = hunk.lines.iter().position(|line| line.new > Some(end));
                    hunk.lines.truncate(cut.unwrap_or(usize::MAX));
                }
                file.hunks.retain(|hunk| hunk.lines.iter().any(|line| line.sign() != ' '));
            }
            files.extend((!file.hunks.is_empty()).then_some(file));
        }
        Ok(Diff { files })
    }

    pub fn run_all(&self, commit: &Sha) -> Result<Tested> {
        self.run([commit; 2], None, TreeRun::works)
    }

    /// Runs some tests of `tree`, which is `commit` with other tests. Another recipe would not make
    /// a test load that uses what `commit` lacks.
    pub fn run_some(&self, trees: [&Sha; 2], selection: &Selection) -> Result<Tested> {
        self.run(trees, Some(selection), |run| {
            run.suites.iter().any(|suite| !suite.tests.is_empty() || !suite.load_errors.is_empty())
        })
    }

    /// Tries the commit's own settings, then today's recipe, and then no settings at all.
    fn run(
        &self,
        trees: [&Sha; 2],
        selection: Option<&Selection>,
        is_telling: fn(&TreeRun) -> bool,
    ) -> Result<Tested> {
        let own = self.repo.read_text(trees[0], policy::FILE)?;
        let files = [own.as_ref(), self.recipe_today.as_ref()].into_iter().flatten().map(Some);
        let (mut tried, mut first) = (Vec::<Policy>::new(), None);
        for file in files.chain([None]) {
            // A file that an earlier release accepted may not be valid today.
            let Ok(policy) = (self.engine.parts.policy)(file.map(String::as_str)) else { continue };
            if tried.iter().any(|it| it.verify == policy.verify) {
                continue;
            }
            let run = self.floor.run_in_past(trees, &policy, selection, is_telling)?;
            let settings = file.filter(|_| file != own.as_ref()).cloned();
            if run.as_ref().is_some_and(is_telling) {
                return Ok(Tested { run, settings });
            }
            first.get_or_insert(Tested { run, settings });
            tried.push(policy);
        }
        Ok(first.unwrap_or_default())
    }
}
