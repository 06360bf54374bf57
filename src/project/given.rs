//! Applies the settings to a discovered recipe. A setting that is given always wins.

use anyhow::{Context, Result};

use super::{Recipe, reading::understand, services::Service};
use crate::{
    domain::{
        policy::{self, Verify},
        recipe::Variables,
        request::Request,
    },
    languages::{
        commands::{Meaning, Place},
        listing::Listing,
        packages::{Installs, Project, add},
        paths::resolve,
        script::Versions,
        shell::{self, in_folder, joined},
    },
};

/// How a recipe's sources name the settings.
const SETTINGS: &str = "the settings";

pub(super) struct Given<'a> {
    pub commands: Vec<String>,
    /// Where the commands came from, as part of a sentence.
    source: &'static str,
    pub folder: Option<String>,
    verify: &'a Verify,
}

impl<'a> Given<'a> {
    pub fn new(verify: &'a Verify, request: &Request) -> Result<Self> {
        let inside = |folder: &String| {
            let complaint =
                || format!("`verify.directory` in {} leads outside the repository", policy::FILE);
            resolve("", folder.trim()).with_context(complaint)
        };
        let (commands, source) = match &request.verify_cmd {
            Some(command) => (vec![command.clone()], "the request"),
            None => (verify.command.clone(), SETTINGS),
        };
        Ok(Self {
            commands,
            source,
            folder: verify.directory.as_ref().map(inside).transpose()?,
            verify,
        })
    }

    /// Returns `recipe` with the given fields in place of its own. Given commands run in `folder`.
    pub fn apply(&self, mut recipe: Recipe, listing: &Listing, folder: &str) -> Recipe {
        if !self.commands.is_empty() {
            // The commands that were found to prepare the tests become part of their set-up.
            recipe.setup.append(&mut recipe.preparations);
            recipe.notes.clear();
            recipe.is_given = true;
            recipe.commands = self.commands.iter().map(|it| in_folder(folder, it)).collect();
            recipe.projects.iter_mut().for_each(|it| it.commands.clone_from(&self.commands));
            recipe.sources.insert(0, self.source.to_owned());
        } else if self.folder.is_some() {
            let is_test = |command: &&mut String| !recipe.preparations.contains(command);
            for command in
                recipe.commands.iter_mut().filter(is_test).filter(|it| !it.contains(folder))
            {
                let moved = command.strip_prefix("cd ").and_then(|rest| rest.split_once(" && "));
                *command = in_folder(folder, moved.map_or(command, |(_, rest)| rest));
            }
        }
        if !self.verify.setup.is_empty() {
            self.set_up(&mut recipe, listing, folder);
        }
        recipe.variables.extend(self.verify.env.clone());
        let Verify { setup, env, directory, services, .. } = self.verify;
        if !setup.is_empty() || !env.is_empty() || directory.is_some() || services.is_some() {
            add(&mut recipe.sources, SETTINGS.to_owned());
        }
        if let Some(kinds) = &self.verify.services {
            let found = |kind| recipe.services.iter().find(|service| service.kind == kind).cloned();
            let service = |&kind| {
                found(kind).unwrap_or_else(|| Service::described_by(kind, &recipe.variables))
            };
            recipe.services = kinds.iter().map(service).collect();
        }
        recipe
    }

    /// Checkouts share the installs that `verify.setup` begins with. Its first other command, and
    /// all that follows, runs in each checkout as it was written.
    fn set_up(&self, recipe: &mut Recipe, listing: &Listing, folder: &str) {
        recipe.setup.clear();
        recipe
            .projects
            .iter_mut()
            .for_each(|project| project.installs = Installs::Given(Vec::new()));
        let (variables, versions) = (&Variables::new(), &Versions::new());
        for entry in &self.verify.setup {
            let mut folder = folder.to_owned();
            for command in shell::commands(entry) {
                let rest = command.text.strip_prefix(&joined(&command.words)).unwrap_or("?");
                let has_fallback = rest.starts_with(" || ");
                let may_share = (rest.is_empty() || has_fallback)
                    && command.assignments.is_empty()
                    && recipe.setup.is_empty();
                if let (true, "cd", [target]) = (may_share, command.program(), command.arguments())
                    && let Some(moved) = resolve(&folder, target)
                {
                    folder = moved;
                    continue;
                }
                let place = Place { listing, folder: &folder, variables, versions };
                let (true, (Meaning::Install(install), Some(language))) =
                    (may_share, understand(&command, place))
                else {
                    recipe.setup.push(in_folder(&folder, &entry[command.offset..]));
                    break;
                };
                add_install(
                    recipe,
                    language,
                    &folder,
                    if has_fallback { &command.text } else { &install },
                );
            }
        }
        recipe.projects.iter_mut().for_each(|it| it.commands.extend(recipe.setup.iter().cloned()));
    }
}

fn add_install(recipe: &mut Recipe, language: &'static str, folder: &str, install: &str) {
    if recipe.projects.iter().all(|project| project.language != language) {
        let installs = Installs::Given(Vec::new());
        recipe.projects.push(Project {
            language,
            folder: folder.to_owned(),
            installs,
            ..Project::default()
        });
    }
    for project in recipe.projects.iter_mut().filter(|project| project.language == language) {
        if let Installs::Given(installs) = &mut project.installs {
            installs.push(in_folder(folder, install));
        }
    }
}
