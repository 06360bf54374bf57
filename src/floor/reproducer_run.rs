//! Gets a result from one reproducer on one commit: from its runner, or else from exit codes.

use std::collections::BTreeMap;

use anyhow::Result;

use super::suite_runner::SuiteRunner;
use crate::{
    domain::{evidence::trial::Attempt, id::Sha, suite::SuiteRun},
    git::Edit,
    languages::{
        files::is_defined_in,
        listing::Listing,
        other::scripts::command_for_script,
        runners::{NewTest, command_for_new},
    },
};

/// No language accepts this, so a command that succeeds with it in a file does not run that file.
const UNREADABLE: &str = ")( This file must fail.\n";

const UNUSED: &str = "no test command ran a test in it; name it and place it like the other tests";

/// One reproducer, and the means to run it.
pub(super) struct ReproducerRun<'a> {
    pub runner: SuiteRunner<'a>,
    pub path: &'a str,
    pub content: &'a str,
}

impl ReproducerRun<'_> {
    /// The commands that run the file alone come first, because they are quick. The suite's own
    /// commands follow, because they may set up what the file needs.
    pub fn attempt(&self, commit: &Sha) -> Result<Attempt> {
        let with_file = self.with_file(commit, self.content)?;
        let checkout = match self.runner.set_up(&with_file)? {
            Ok(checkout) => checkout,
            Err(failure) => return Ok(Attempt::NotRun(format!("`{}` failed", failure.command))),
        };
        let read = |suite: &SuiteRun| Attempt::of(suite, |test| is_defined_in(test, self.path));
        let (alone, commands) = (self.commands_alone(&with_file)?, &self.runner.recipe.commands);
        let (mut runs, mut obstacle) = (BTreeMap::new(), None);
        for command in alone.iter().chain(commands) {
            if runs.contains_key(command) {
                continue;
            }
            let suite = self.runner.run_command(&checkout, command, None)?;
            match read(&suite) {
                Some(settled @ (Attempt::Passed | Attempt::Failed(..))) => return Ok(settled),
                _ if matches!(obstacle, Some(Attempt::NotLoaded(_))) => {}
                other => obstacle = other.or(obstacle),
            }
            runs.insert(command, suite);
        }

        // Beside a runner that takes such files, a command with no results is only a linter.
        let suites = Vec::from_iter(commands.iter().map(|command| &runs[command]));
        let has_own_runner = !alone.is_empty() && suites.iter().any(|it| !it.runners.is_empty());
        let is_silent = !has_own_runner && suites.iter().all(|suite| read(suite).is_none());
        let by_suite = if is_silent { self.by_exit_codes(commit, &suites)? } else { None };
        let manner = commands.first().map_or("", String::as_str);
        Ok(match (by_suite, command_for_script(self.path, self.content, manner)) {
            // The suite may have found the file, and been unable to execute it.
            (Some(suite), script) if script.is_none() || !suite.ending.lacks_program() => {
                Attempt::by_exit_code(suite)
            }
            (_, Some(script)) => {
                Attempt::by_exit_code(&self.runner.run_command(&checkout, &script, None)?)
            }
            _ => obstacle.unwrap_or_else(|| Attempt::NotLoaded(UNUSED.to_owned())),
        })
    }

    /// The one of `suites` whose exit code is the reproducer's: it fails, and succeeds without the
    /// file; or it succeeds, and fails when the file is unreadable.
    fn by_exit_codes<'s>(
        &self,
        commit: &Sha,
        suites: &[&'s SuiteRun],
    ) -> Result<Option<&'s SuiteRun>> {
        for has_succeeded in [false, true] {
            if suites.iter().all(|suite| suite.ending.succeeded() != has_succeeded) {
                continue;
            }
            let control = if has_succeeded { &self.with_file(commit, UNREADABLE)? } else { commit };
            let controls = self.runner.run_once(control)?.unwrap_or_default();
            let differs = |(suite, control): &(&&SuiteRun, SuiteRun)| {
                suite.ending.succeeded() == has_succeeded
                    && control.ending.succeeded() != has_succeeded
            };
            if let Some((suite, _)) = suites.iter().zip(controls).find(differs) {
                return Ok(Some(*suite));
            }
        }
        Ok(None)
    }

    fn with_file(&self, commit: &Sha, content: &str) -> Result<Sha> {
        let edit = Edit::Write { path: self.path.to_owned(), content: content.into() };
        self.runner.inputs.repo.compose(commit, &[edit])
    }

    fn commands_alone(&self, commit: &Sha) -> Result<Vec<String>> {
        let listing = Listing::new(&self.runner.inputs.repo, commit)?;
        let test = NewTest { path: self.path, source: self.content, listing: &listing };
        let commands = &self.runner.recipe.commands;
        let manners = commands.iter().map(String::as_str).chain(commands.is_empty().then_some(""));
        Ok(manners.filter_map(|command| command_for_new(test, command)).collect())
    }
}
