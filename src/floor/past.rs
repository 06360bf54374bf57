//! Runs tests at the commits of a branch's own past, each with the recipe of its day.

use std::time::Duration;

use anyhow::Result;

use super::{
    Floor,
    inline::{self, Versions},
};
use crate::{
    domain::{
        diff::{Content, Diff},
        evidence::{
            Selection, TreeRun,
            experiments::{Design, Purpose},
        },
        id::Sha,
        policy::Policy,
        replay::Commit,
        request::Request,
    },
    git::{Edit, Repo},
    languages::files::{Role, role},
    project,
};

/// With no `verify.timeout_seconds`, a command may take this many times as long as a whole suite
/// did, and this much more.
const PATIENCE: (u64, Duration) = (10, Duration::from_secs(30));

/// The tests that one commit adds or changes, which can be put into any other commit.
pub struct NewTests {
    commit: Sha,
    /// The files of tests and of their data.
    files: Vec<String>,
    /// The source files that have such tests inside them.
    inline: Vec<String>,
}

impl NewTests {
    /// Returns `None` if `commit`, which makes the change `diff`, changes no test.
    pub fn of(repo: &Repo, commit: &Commit, diff: &Diff) -> Result<Option<Self>> {
        let files = diff.paths().filter(|path| matches!(role(path), Role::Test | Role::TestData));
        let files = files.map(str::to_owned).collect();
        let mut tests = Self { commit: commit.id.clone(), files, inline: Vec::new() };
        for file in diff.files.iter().filter(|it| it.content == Content::Text) {
            if role(&file.path) == Role::Source
                && tests.graft(repo, &commit.parent, &file.path)?.is_some()
            {
                tests.inline.push(file.path.clone());
            }
        }
        Ok((tests.paths().count() > 0).then_some(tests))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().chain(&self.inline).map(String::as_str)
    }

    /// Makes a throwaway commit that has these tests, and all else from `older`.
    pub fn put_into(&self, repo: &Repo, older: &Sha) -> Result<Sha> {
        let take = |path: &String| Edit::Take { path: path.clone(), from: self.commit.clone() };
        let mut edits = Vec::from_iter(self.files.iter().map(take));
        for path in &self.inline {
            let grafted = self.graft(repo, older, path)?;
            edits.extend(grafted.map(|it| Edit::Write { path: path.clone(), content: it.into() }));
        }
        repo.compose(older, &edits)
    }

    /// The source file at `path` in `older`, with the newer tests inside it if they differ.
    fn graft(&self, repo: &Repo, older: &Sha, path: &str) -> Result<Option<String>> {
        let Some(language) = inline::language(path) else { return Ok(None) };
        let texts = repo.read_text(older, path)?.zip(repo.read_text(&self.commit, path)?);
        let versions = texts.map(|(base, head)| Versions { path, language, base, head });
        let versions = Vec::from_iter(versions.filter(Versions::have_signs_of_tests));
        Ok(inline::swap(&versions).pop().and_then(|swapped| swapped.old_source))
    }
}

impl Floor {
    /// Runs the tests of `tree`, which is `commit` or has other tests than it, under each recipe
    /// that `commit` suggests until a run `is_telling`. Returns the last run, if there is a recipe.
    pub fn run_in_past(
        &self,
        [commit, tree]: [&Sha; 2],
        policy: &Policy,
        selection: Option<&Selection>,
        is_telling: impl Fn(&TreeRun) -> bool,
    ) -> Result<Option<TreeRun>> {
        let (repo, request) = (&self.inputs.repo, Request::default());
        let candidates = project::discover(repo, [commit; 2], &Diff::default(), policy, &request)?;
        let (mut next, mut last) =
            ((!candidates.is_empty()).then(|| candidates.first_choice()), None);
        while let Some(choice) = next {
            let recipe = candidates.recipe(&choice);
            let Some(runner) = self.runner(&recipe, commit) else { break };
            let design = Design { selection: selection.cloned(), ..Design::new(Purpose::Base) };
            let run = runner.run(tree, design)?.run;
            if run.works() && self.inputs.policy.verify.timeout_seconds.is_none() {
                self.time_limit
                    .allow(Duration::from_millis(run.millis() * PATIENCE.0) + PATIENCE.1);
            }
            next = candidates.after(&choice, |_| is_telling(&run));
            last = Some(run);
        }
        Ok(last)
    }
}
