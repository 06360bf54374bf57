//! Makes a project's recipe from the scripts that test it.

use std::cmp::Reverse;

use super::{
    Recipe,
    reading::{Kind, Reading, Step},
};
use crate::{
    domain::{
        recipe::{CHECKOUT, Variables},
        text::one_line,
    },
    languages::{
        LANGUAGES,
        commands::{Selection, availability},
        listing::Listing,
        packages::{Installs, Project, add},
        paths::is_within,
        shell::{in_folder, quote},
    },
};

/// CI may test dozens of combinations, and each is run on every tree of a change.
const MAX_TEST_COMMANDS: usize = 10;
const MAX_NOTES: usize = 5;

/// These variables describe CI's machine, and would be wrong on ours.
pub(super) const MACHINE_VARIABLES: [&str; 4] = ["HOME", "TMPDIR", "SHELL", "LD_LIBRARY_PATH"];

/// Makes a recipe from the best of `readings`, and from any others that run tests which it does
/// not.
pub(super) fn recipe(
    listing: &Listing,
    project: &Project,
    mut readings: Vec<Reading>,
) -> Option<Recipe> {
    for reading in &mut readings {
        let last_test = reading.steps.iter().rposition(|step| !step.selections().is_empty());
        reading.steps.truncate(last_test.map_or(0, |last| last + 1));
        // A job that installs from a URL tests against something that is not released.
        let is_unreleased = |it: &Step| it.kind == Kind::Install && it.block.text.contains("://");
        reading.is_unusual |= reading.steps.iter().any(is_unreleased);
    }
    readings.sort_by_cached_key(|reading| {
        let preparations = reading.steps.iter().filter(|step| step.kind == Kind::Prepare).count();
        (reading.is_unusual, preparations, Reverse(availability(&reading.versions)))
    });
    let kept = widest(readings.clone());
    let selected = Vec::from_iter(kept.iter().flat_map(Reading::selections).cloned());
    // The change moves tests, and will have changed the script to match.
    if selected.iter().any(|selection| listing.is_removed(&selection.path)) {
        return None;
    }
    let mut recipes = kept.into_iter().map(|reading| recipe_of(project, reading));
    let mut recipe = recipes.next()?;
    recipes.for_each(|other| recipe.merge(other));
    for reading in &readings {
        for step in reading.steps.iter().filter(|step| reaches_further(step, &selected)) {
            let (command, source) = (one_line(&step.block.text), &reading.source);
            add(&mut recipe.notes, format!("`{command}` of {source} is not run."));
        }
    }
    recipe.notes.truncate(MAX_NOTES);
    Some(recipe)
}

/// Whether the step tests a path that none of `selected` does.
fn reaches_further(step: &Step, selected: &[Selection]) -> bool {
    step.selections().iter().any(|own| !selected.iter().any(|it| is_within(&own.path, &it.path)))
}

/// Keeps only the test commands that select something new, and the readings that have one.
fn widest(readings: Vec<Reading>) -> Vec<Reading> {
    let mut kept: Vec<Reading> = Vec::new();
    let (mut selected, mut count) = (Vec::<Selection>::new(), 0);
    // A secret that only an upload needs is often given to the only step that runs tests.
    let mut steps = readings.iter().filter(|it| !it.is_unusual).flat_map(|it| &it.steps);
    let has_open_test = steps.any(|it| !it.selections().is_empty() && !it.block.needs_secret);
    for mut reading in readings {
        if !kept.is_empty() && reading.is_unusual {
            break;
        }
        reading.steps.retain(|step| {
            let selections = step.selections();
            let is_alike = |it: &Selection| selected.iter().any(|known| known.runner == it.runner);
            let is_wanted = count < MAX_TEST_COMMANDS
                && !step.has_unknown()
                && !(step.block.needs_secret && has_open_test)
                && (kept.is_empty()
                    || selections.iter().any(is_alike)
                    || reaches_further(step, &selected))
                && selections.iter().any(|selection| !is_among(selection, &selected));
            if is_wanted {
                selected.extend_from_slice(selections);
                count += 1;
            }
            is_wanted || selections.is_empty()
        });
        let Some(last) = reading.steps.iter().rposition(|it| !it.selections().is_empty()) else {
            continue;
        };
        reading.steps.truncate(last + 1);
        let own = Vec::from_iter(reading.selections().cloned());
        kept.retain(|earlier| !earlier.selections().all(|selection| is_among(selection, &own)));
        kept.push(reading);
    }
    kept
}

fn is_among(selection: &Selection, others: &[Selection]) -> bool {
    others.iter().any(|other| {
        other.runner == selection.runner
            && is_within(&selection.path, &other.path)
            && other.options == selection.options
            && (other.filter.is_empty() || other.filter == selection.filter)
    })
}

fn recipe_of(project: &Project, mut reading: Reading) -> Recipe {
    for Step { block, .. } in &mut reading.steps {
        block.variables.retain(|name, _| !MACHINE_VARIABLES.contains(&name.as_str()));
        LANGUAGES.iter().for_each(|language| language.tidy_variables(&mut block.variables));
    }
    let first_test = reading.steps.iter().find(|step| !step.selections().is_empty());
    let variables = first_test.map(|step| step.block.variables.clone()).unwrap_or_default();
    let new_project = |language, folder: &str| Project {
        language,
        folder: folder.to_owned(),
        installs: Installs::Scripted(Vec::new()),
        versions: reading.versions.clone(),
        commands: Vec::new(),
    };
    let mut recipe = Recipe {
        sources: vec![reading.source.clone()],
        services: reading.services.clone(),
        projects: vec![new_project(project.language, &project.folder)],
        ..Recipe::default()
    };
    let last_setup = reading.steps.iter().rposition(|step| step.kind == Kind::Setup);
    for (index, step) in reading.steps.iter().enumerate() {
        let command = command_of(step, &variables);
        match (&step.kind, step.language) {
            (Kind::Install, Some(language)) => {
                // The tests of one language may need a build in another.
                if recipe.projects.iter().all(|project| project.language != language) {
                    recipe.projects.push(new_project(language, &step.block.folder));
                }
                for owner in recipe.projects.iter_mut().filter(|it| it.language == language) {
                    if let Installs::Scripted(installs) = &mut owner.installs {
                        add(installs, command.clone());
                    }
                }
            }
            (Kind::Test(_), _) => {
                recipe.projects[0].commands.push(step.block.text.clone());
                add(&mut recipe.commands, command);
            }
            _ if Some(index) <= last_setup => recipe.setup.push(command),
            _ => {
                add(&mut recipe.preparations, command.clone());
                add(&mut recipe.commands, command);
            }
        }
    }
    recipe.variables = variables;
    let commands = [&recipe.commands[..], &recipe.setup].concat();
    if commands.iter().any(|command| command.contains("GITHUB_WORKSPACE")) {
        recipe.variables.insert("GITHUB_WORKSPACE".to_owned(), CHECKOUT.to_owned());
    }
    recipe
}

/// The step as a command for `sh` at the root, which sets the variables that differ from `usual`.
fn command_of(step: &Step, usual: &Variables) -> String {
    let text = &step.block.text;
    let is_plain =
        !["\n", "[[", "<(", "<<<", "&>", "{", "echo -"].iter().any(|sign| text.contains(sign));
    // An install must stay in our own shell, whose functions it may call.
    let text = match is_plain || step.kind == Kind::Install {
        true => text.clone(),
        false => format!("bash -eo pipefail -c {}", quote(text)),
    };
    let own = step.block.variables.iter().filter(|(name, value)| usual.get(*name) != Some(value));
    let assignments =
        own.filter(|(name, _)| *name != "PATH" && quote(name) == **name).map(|(name, value)| {
            let parts = value
                .split(CHECKOUT)
                .map(|part| if part.is_empty() { "".into() } else { quote(part) });
            format!("{name}={}", Vec::from_iter(parts).join("\"$GITHUB_WORKSPACE\""))
        });
    let command = match Vec::from_iter(assignments).join(" ") {
        none if none.is_empty() => text,
        assignments => format!("export {assignments} && {text}"),
    };
    in_folder(&step.block.folder, &command)
}
