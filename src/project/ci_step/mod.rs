//! Finds a failed step of CI in the target branch's workflows, and makes a recipe that runs it here.

mod offline;
#[cfg(test)]
mod tests;

use anyhow::Result;

use self::offline::Offline;
use super::{
    Recipe,
    projects::{self, overlap},
    scripted::MACHINE_VARIABLES,
    workflow::named_jobs::{NamedJob, named},
};
use crate::{
    domain::{
        id::Sha,
        recipe::{CHECKOUT, Variables},
        repair::ci::failure::CiFailure,
    },
    git::Repo,
    languages::{
        LANGUAGES,
        checkers::formatting_command,
        listing::Listing,
        packages::{Installs, Project, add},
        script::Block,
        shell::{Command, in_folder, quote},
    },
};

/// What a runner gives every step, and scripts write to without asking.
const RUNNER_VARIABLES: &str = "export GITHUB_WORKSPACE=\"$PWD\" RUNNER_TEMP=\"${TMPDIR:-/tmp}\" \
    GITHUB_ENV=/dev/null GITHUB_OUTPUT=/dev/null GITHUB_PATH=/dev/null GITHUB_STEP_SUMMARY=/dev/null";

/// A step of CI, as the sandbox can run it.
#[derive(Debug, Clone, Default)]
pub struct CiStep {
    /// The step as its workflow has it, for people and the coder to read.
    pub shown: String,
    /// The job's set-up, its earlier steps as preparations, and then the step. It has no command
    /// if the step cannot run here.
    pub recipe: Recipe,
    /// What CI has and the sandbox lacks, as part of a sentence.
    pub obstacle: Option<String>,
    /// Each command that the step comes down to, through scripts and task runners, with its folder.
    pub programs: Vec<(String, Command)>,
}

/// What a check is, as far as the workflows at one commit tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JobKind {
    /// It runs atlasbot.
    Ours,
    /// It only passes on the results of other jobs.
    Summary,
    Other,
}

pub fn job_kind(
    repo: &Repo,
    trusted: &Sha,
    check: &str,
    workflow: Option<&str>,
) -> Result<JobKind> {
    Ok(match &named(repo, trusted, check, workflow)?[..] {
        [] => JobKind::Other,
        jobs if jobs.iter().all(|job| job.is_ours) => JobKind::Ours,
        jobs if jobs.iter().all(|job| job.is_summary) => JobKind::Summary,
        _ => JobKind::Other,
    })
}

/// The commands of all the steps of the jobs that are shown as `check`.
pub fn job_commands(repo: &Repo, trusted: &Sha, check: &str) -> Result<Vec<String>> {
    let steps = named(repo, trusted, check, None)?.into_iter().flat_map(|job| job.steps);
    Ok(steps.flat_map(|step| step.blocks).map(|block| block.text).collect())
}

impl CiStep {
    /// Finds the step of `failure` in the workflows at `trusted`, for the project at `commit`.
    pub fn find(
        repo: &Repo,
        [commit, trusted]: [&Sha; 2],
        failure: &CiFailure,
    ) -> Result<Option<Self>> {
        let Some(name) = failure.step.as_deref().filter(|_| failure.is_job) else {
            return Ok(None);
        };
        let jobs = named(repo, trusted, &failure.check, failure.workflow.as_deref())?;
        let found = jobs.iter().find_map(|job| {
            // Steps may share a name, and differ in when they run.
            let called = job.steps.iter().enumerate().filter(|(_, step)| step.is_called(name));
            Some((job, called.min_by_key(|(_, step)| !step.is_usual)?.0))
        });
        let Some((job, index)) = found else { return Ok(None) };
        Ok(Some(Self::of(&Listing::new(repo, commit)?, job, index)))
    }

    /// The project's test commands, which stand in where no step is found.
    pub fn of_tests(repo: &Repo, commit: &Sha, recipe: Recipe) -> Result<Self> {
        let (listing, versions) = (Listing::new(repo, commit)?, Default::default());
        let mut offline = Offline::new(&listing, &versions);
        for text in recipe.commands.iter().cloned() {
            offline.step(&Block { text, ..Block::default() });
        }
        let obstacle = recipe.commands.is_empty().then(|| {
            "the target branch's workflows have no such step, and there is no test command"
                .to_owned()
        });
        Ok(Self {
            shown: recipe.commands.join(" && "),
            programs: offline.programs,
            recipe,
            obstacle,
        })
    }

    /// The commands with which the step's formatters repair what they would complain of.
    pub fn formatting_commands(&self) -> Vec<String> {
        let of = |(folder, command): &(String, Command)| {
            Some(in_folder(folder, &formatting_command(command)?))
        };
        self.programs.iter().filter_map(of).collect()
    }

    /// The same step after the set-up of the project's `tests`, for when the job's own fails here.
    pub fn after_set_up_of(&self, tests: &Recipe) -> Recipe {
        let variables = tests.variables.clone().into_iter().chain(self.recipe.variables.clone());
        let Recipe { commands, preparations, .. } = self.recipe.clone();
        Recipe { commands, preparations, variables: variables.collect(), ..tests.clone() }
    }

    /// Adds the tools that the step needs to `recipe`.
    pub fn add_tools_to(&self, recipe: &mut Recipe) {
        recipe.merge(Recipe { projects: self.recipe.projects.clone(), ..Recipe::default() });
    }

    fn of(listing: &Listing, job: &NamedJob, index: usize) -> Self {
        let step = &job.steps[index];
        let shown = step.blocks.iter().map(|block| in_folder(&block.folder, block.text.trim()));
        let shown = Vec::from_iter(shown).join("\n");
        let impossible = match (&step.blocks[..], &step.action) {
            ([], Some(action)) => Some(format!("its step is the action `{action}`")),
            ([], None) => Some("its step needs another shell than `bash`".to_owned()),
            _ if shown.contains("${{") => {
                Some("its command holds a value that only CI has".to_owned())
            }
            _ => None,
        };
        if impossible.is_some() {
            return Self { shown, obstacle: impossible, ..Self::default() };
        }

        let mut offline = Offline::new(listing, &job.versions);
        let earlier = job.steps[..index].iter().filter(|step| step.is_usual);
        earlier.flat_map(|step| &step.blocks).for_each(|block| offline.prepare(block));
        let shell = if step.has_pipefail { "bash -eo pipefail" } else { "bash -e" };
        let (mut parts, mut variables) = (vec![RUNNER_VARIABLES.to_owned()], Variables::new());
        for block in &step.blocks {
            let block = offline.step(block);
            let command = in_folder(&block.folder, &format!("{shell} -c {}", quote(&block.text)));
            parts.push(format!("({command})"));
            variables.extend(block.variables);
        }
        let recipe = Recipe {
            commands: [&offline.preparations[..], &[parts.join(" && ")]].concat(),
            projects: projects_of(listing, job, &offline),
            preparations: offline.preparations,
            setup: offline.setup,
            variables: for_this_machine(variables),
            services: job.services.clone(),
            ..Recipe::default()
        };
        let needs_secret = step.blocks.iter().any(|block| block.needs_secret);
        let secret = needs_secret.then(|| "its step needs a secret".to_owned());
        Self {
            shown,
            recipe,
            obstacle: job.obstacle.clone().or(secret),
            programs: offline.programs,
        }
    }
}

/// The projects that the step's commands or the job's installs concern, each with those installs.
fn projects_of(listing: &Listing, job: &NamedJob, offline: &Offline) -> Vec<Project> {
    let commands = Vec::from_iter(offline.programs.iter().map(|(_, command)| command.text.clone()));
    let folder = offline.programs.first().map_or("", |(folder, _)| folder);
    let mut all = projects::all(listing);
    all.retain(|project| overlap(&project.folder, folder));
    let mut projects = projects::named_by(&commands, &all, folder);
    for (language, folder, install) in &offline.installs {
        let known = projects.iter().position(|project| project.language == *language);
        if known.is_none() {
            projects.push(Project { language, folder: folder.clone(), ..Project::default() });
        }
        let at = known.unwrap_or(projects.len() - 1);
        match &mut projects[at].installs {
            Installs::Scripted(installs) => add(installs, in_folder(folder, install)),
            other => *other = Installs::Scripted(vec![in_folder(folder, install)]),
        }
    }
    let finished =
        |project| Project { versions: job.versions.clone(), commands: commands.clone(), ..project };
    projects.into_iter().map(finished).collect()
}

/// Leaves out the variables that would undo our set-up. Unlike a recipe for tests, it keeps the
/// compilers' flags whole, since they may be what turns a warning into the failure.
fn for_this_machine(all: Variables) -> Variables {
    let mut kept = all.clone();
    kept.retain(|name, value| {
        !MACHINE_VARIABLES.contains(&name.as_str()) && !value.replace(CHECKOUT, "").contains("${{")
    });
    LANGUAGES.iter().for_each(|language| language.tidy_variables(&mut kept));
    kept.extend(all.into_iter().filter(|(name, _)| name.ends_with("FLAGS")));
    kept
}
