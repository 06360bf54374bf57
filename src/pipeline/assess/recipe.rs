//! Assesses the work of `setup`, by running the tests on the base with the proposed recipe.

use anyhow::Result;

use super::{assessment::Assessment, checks};
use crate::{
    domain::{
        change::{Change, Subject},
        diff::Diff,
        evidence::RedAtBase,
        id::Sha,
        policy::{self, Policy, Verify},
        setup::{
            file::{self, Existing},
            proof,
        },
        text::some_of,
    },
    floor::{Examination, Floor, lenses},
    git::{Edit, Repo, in_form_of},
    languages::files::{Role, role},
    pipeline::{commit_message::commit_message, engine::Engine, inputs::RunInputs, run::Run},
};

/// Assesses the recipe in `commit`. Also returns a candidate that changes the recipe and nothing
/// else, unless the recipe is unchanged or unusable.
pub fn assess(run: &Run, inputs: RunInputs, commit: &Sha) -> Result<(Option<Sha>, Assessment)> {
    let repo = run.repo();
    let (current, written) = (settings_at(repo, inputs.base)?, settings_at(repo, commit)?);
    let (candidate, mut examination) = match merged_settings(&run.engine, &current, &written) {
        Ok(proposed) => {
            let candidate = (proposed != current).then(|| commit_settings(run, inputs, proposed));
            let candidate = candidate.transpose()?;
            let examination = try_out(run, inputs, candidate.as_ref())?;
            (candidate, examination)
        }
        Err(mistake) => {
            let findings = vec![proof::recipe_fails(run.engine.scrub(&mistake.to_string()), None)];
            (None, Examination { findings, ..Examination::default() })
        }
    };
    if let Some(note) = dropped_edits(&current, &written, &repo.diff(inputs.base, commit)?) {
        // The coder sees only the findings, and its recipe may have failed for lack of those edits.
        if let Some(finding) = examination.findings.first_mut() {
            finding.body += &format!(" {note}");
        }
        examination.assumptions.push(note);
    }
    let stats = repo.diff(inputs.base, candidate.as_ref().unwrap_or(inputs.head))?.stats();
    let sandbox = run.shared.sandbox.confinement();
    Ok((candidate, Assessment { stats, sandbox, ..examination.into() }))
}

/// Runs the tests with the recipe in `candidate`, or else with the base's, and judges the recipe.
pub fn try_out(run: &Run, inputs: RunInputs, candidate: Option<&Sha>) -> Result<Examination> {
    let repo = run.repo();
    let settings = settings_at(repo, candidate.unwrap_or(inputs.head))?;
    let floor = floor_with_recipe(run, &settings)?;
    let examine = |change: &Change| -> Result<Examination> {
        let examination = floor.examine(change, RedAtBase::Counts);
        run.check_cancelled()?;
        examination
    };

    let head = match candidate {
        Some(candidate) => candidate.clone(),
        // The floor runs nothing for an empty change, so the base's own file gains a blank line.
        None => with_settings(repo, inputs.base, settings + "\n")?,
    };
    let diff = repo.diff(inputs.base, &head)?;
    let change = inputs.change(&head, &diff);
    let terms = checks::terms(&change, &run.policy);
    let Examination { mut evidence, findings, .. } = examine(&change)?;
    if proof::calls_for_run_without_source(&evidence, terms) {
        run.report_step("checking that the results come from the repository's own tests");
        let head = &without_source(repo, &head)?;
        let diff = &repo.diff(inputs.base, head)?;
        let emptied = examine(&Change { subject: Subject::PullRequest, head, diff, ..change })?;
        evidence.without_source = emptied.evidence.head;
    }

    // The floor's other findings compare a change with its base, and no code has changed.
    let credentials = findings.into_iter().filter(|finding| finding.rule == lenses::CREDENTIAL);
    let (failures, gaps) = proof::judge(&evidence, terms);
    let findings = failures.into_iter().chain(credentials).collect();
    Ok(Examination { findings, gaps, evidence, ..Examination::default() })
}

pub fn settings_at(repo: &Repo, commit: &Sha) -> Result<String> {
    Ok(repo.read_text(commit, policy::FILE)?.unwrap_or_default())
}

/// Puts the recipe from `written` into the `current` settings. It fails if a later run could not
/// read the result.
pub fn merged_settings(engine: &Engine, current: &str, written: &str) -> Result<String> {
    let proposed = file::with_recipe(current, written, Existing::Replace)?;
    (engine.parts.policy)(Some(&proposed))?;
    Ok(proposed)
}

pub fn commit_settings(run: &Run, inputs: RunInputs, settings: String) -> Result<Sha> {
    let edited = with_settings(run.repo(), inputs.base, settings)?;
    run.repo().recommit(&edited, inputs.base, &commit_message(run, inputs, &edited, "")?)
}

fn with_settings(repo: &Repo, commit: &Sha, settings: String) -> Result<Sha> {
    let stored = repo.read(commit, policy::FILE)?.unwrap_or_default();
    let content = in_form_of(&stored, settings.as_bytes())?;
    repo.compose(commit, &[Edit::Write { path: policy::FILE.to_owned(), content }])
}

/// A sentence that names the coder's edits outside the recipe, if it made any.
fn dropped_edits(current: &str, written: &str, diff: &Diff) -> Option<String> {
    let mut dropped = file::settings_left_out(current, written);
    dropped.extend(diff.paths().filter(|path| *path != policy::FILE).map(str::to_owned));
    (!dropped.is_empty()).then(|| {
        format!(
            "Only the test settings may change, so edits to {} were dropped.",
            some_of(&dropped)
        )
    })
}

/// A floor with the recipe in `settings`, and with the rest of this run's policy.
fn floor_with_recipe(run: &Run, settings: &str) -> Result<Floor> {
    let proposed = (run.engine.parts.policy)(Some(settings))?.verify;
    let Verify { known_failures, on_review, .. } = run.policy.verify.clone();
    let mut verify = Verify { known_failures, on_review, ..proposed };
    // The operator's environment may override the command, but the file's own must be proven.
    if let Ok(Policy { verify: Verify { command, .. }, .. }) = toml::from_str(settings)
        && !command.is_empty()
    {
        verify.command = command;
    }
    // Nothing that an unapproved recipe installs may be reused by a later run.
    let cache = match verify == run.policy.verify {
        true => run.shared.cache.clone(),
        false => run.shared.folder.path.join("recipe-cache"),
    };
    let verify = Verify { on_review: true, ..verify };
    let mut policy = Policy { verify, ..run.policy.clone() };
    policy.sast.tools.clear();
    Ok(run.shared.floor(&run.start, &policy, cache))
}

/// Removes all but the manifests, so that set-up can still run and no real test can pass.
fn without_source(repo: &Repo, commit: &Sha) -> Result<Sha> {
    let files = repo.files(commit)?.into_iter();
    let removed = files.filter(|path| role(path) != Role::Manifest && path != policy::FILE);
    repo.compose(commit, &Vec::from_iter(removed.map(|path| Edit::Remove { path })))
}
