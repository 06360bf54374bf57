//! Sets the surrounding repository up at HEAD and runs its tests, as a review would.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::health::Health;
use crate::{
    app::{AppContext, local::mention_unused_settings},
    domain::{
        change::Subject,
        diff::Diff,
        evidence::{FailedSetup, Terms, cause::root_error},
        policy::{self, Policy},
        request::Request,
        suite::{SuiteRun, TestOutcome},
    },
    floor::{Chosen, Floor, Inputs},
    git::Repo,
    project::{self, Recipe},
    sandbox::{LazySandbox, Sandbox},
};

pub fn check(context: &AppContext, sandbox: Option<&Sandbox>) -> Result<Health> {
    let Ok(repo) = Repo::discover(&context.folder) else {
        return Ok(Health::Skipped("run this inside a repository, or pass --repo DIR".to_owned()));
    };
    let head = repo.resolve("HEAD")?;
    repo.require_files_of(&head)?;
    mention_unused_settings(&repo, &head)?;
    let policy = context.rules.policy(repo.read_text(&head, policy::FILE)?.as_deref())?;
    let found =
        project::discover(&repo, [&head; 2], &Diff::default(), &policy, &Request::default())?;
    ensure!(
        !found.is_empty(),
        "no test command was found; set `verify.command` in {} and commit it",
        policy::FILE
    );
    let sandbox = sandbox.cloned().map(Sandbox::with_private_indexes);
    let scratch = tempfile::tempdir_in(context.settings.data_dir()?)?;
    let floor = Floor::new(Inputs {
        repo,
        sandbox: LazySandbox::new(move || sandbox.clone()),
        policy: policy.clone(),
        policy_commit: head.clone(),
        cache: scratch.path().join("cache"),
        scratch: scratch.path().join("work"),
        cancel: context.cancel.clone(),
        progress: Arc::new(|_| {}),
    });
    let Some(Chosen { recipe, base: run, .. }) = floor.try_out(&head)? else {
        return Ok(Health::Skipped("the tests cannot run without a sandbox".to_owned()));
    };
    if let Some(FailedSetup { command, ending, output, .. }) = run.failed_setup {
        let cause = cause_in(&output);
        bail!(
            "the set-up `{command}` {ending}{cause}; install what it needs, or set `verify.setup`"
        );
    }
    judge(&run.suites, &recipe, &policy)
}

/// How a sentence about a failed command goes on: with its root error, if it printed one.
fn cause_in(output: &str) -> String {
    match root_error(output) {
        error if error.is_empty() => " and printed no error".to_owned(),
        error => format!(": {error}"),
    }
}

fn judge(runs: &[SuiteRun], recipe: &Recipe, policy: &Policy) -> Result<Health> {
    for run in runs {
        if !run.load_errors.is_empty() || run.unexplained_failure() {
            let (command, ending, cause) = (&run.command, run.ending, cause_in(&run.output));
            bail!(
                "`{command}` {ending} in the sandbox{cause}; correct `verify.command`, install what it needs with `verify.setup`, or give it variables with `verify.env`"
            );
        }
    }
    let terms = Terms {
        subject: Subject::PullRequest,
        request: &Request::default(),
        targets: &[],
        known_failures: &policy.verify.known_failures,
    };
    let mut failures = runs.iter().flat_map(SuiteRun::failures);
    if let Some(test) = failures.find(|test| !terms.excuses(test.id.as_str())) {
        bail!("{} fails at HEAD; fix it, or list it in `verify.known_failures`", test.id);
    }
    let commands = recipe.commands.join("`, `");
    let passed = runs
        .iter()
        .flat_map(|run| &run.tests)
        .filter(|test| test.outcome == TestOutcome::Passed)
        .count();
    ensure!(
        passed > 0,
        "`{commands}` reported no test; have it write JUnit XML, and name that in `verify.report`"
    );
    Ok(Health::Good(format!("{passed} passed with `{commands}`")))
}
