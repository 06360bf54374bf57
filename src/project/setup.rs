//! Lists the steps that set one tree up, and the files that decide their result.

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::{Recipe, projects::language_of, recipe::host_tools};
use crate::{
    domain::words::split_names,
    languages::{
        LANGUAGES,
        listing::Listing,
        packages::{Installs, Project, Setup, add},
        paths::{resolve, split},
        shell::{self, in_folder},
    },
};

/// The steps that set the tree in `listing` up for `recipe`.
pub(super) fn of(listing: &Listing, recipe: &Recipe) -> Setup {
    let mut setup = Setup::default();
    for project in &recipe.projects {
        let installs = installs(listing, project);
        for install in &installs {
            add(&mut setup.installs, install.clone());
            setup.inputs.extend(files_named_by(install, listing));
        }
        language_of(project).set_up(listing, project, &installs, &mut setup);
    }
    if setup.installs_source {
        setup.builds = std::mem::take(&mut setup.installs);
    }
    setup.builds.extend(recipe.setup.iter().cloned());
    setup
}

/// The commands that install a project's dependencies, from the repository's root.
fn installs(listing: &Listing, project: &Project) -> Vec<String> {
    match &project.installs {
        Installs::Given(installs) => installs.clone(),
        Installs::Scripted(installs) if !installs.is_empty() => installs.clone(),
        _ => {
            let declared = language_of(project).declared_installs(listing, project);
            declared.iter().map(|install| in_folder(&project.folder, install)).collect()
        }
    }
}

/// The files that a command names, such as a list of requirements under any name.
fn files_named_by(install: &str, listing: &Listing) -> Vec<String> {
    let (mut folder, mut files) = (String::new(), Vec::new());
    for command in shell::commands(install) {
        let words = command.inner.iter().chain([&command]).flat_map(|it| it.arguments());
        let paths = words.filter_map(|word| resolve(&folder, word.trim_start_matches("-r")));
        match command.program() {
            "cd" => folder = paths.collect(),
            _ => files.extend(paths.filter(|path| listing.has("", path))),
        }
    }
    files
}

/// Makes a script of `step` and the functions that it may call.
pub(super) fn script(step: &str) -> String {
    let functions = String::from_iter(LANGUAGES.map(|language| language.layout().functions));
    format!("{}{functions}\n{step}", include_str!("setup.sh"))
}

/// Whether `step` calls a function of its script, whose name would mean nothing to a reader. Those
/// without an underscore do not count, since they are plain words or stand in for a known program.
pub(super) fn calls_own_function(step: &str) -> bool {
    let functions = script("");
    split_names(step).any(|word| word.contains('_') && functions.contains(&format!("\n{word}() ")))
}

/// Two trees have the same fingerprint when the tools and installs of one serve the other.
pub(super) fn fingerprint(listing: &Listing, recipe: &Recipe, setup: &Setup) -> Result<String> {
    let Setup { tools, installs, inputs, facts, .. } = setup;
    let mut hash = Sha256::new();
    hash.update(format!("{} {tools:?} {installs:?} {facts:?} {:?}", script(""), recipe.variables));
    hash.update(host_tools());
    for path in inputs {
        hash.update(format!("{path:?}"));
        let (folder, name) = split(path);
        let input = LANGUAGES.iter().find_map(|known| known.setup_input(listing, folder, name));
        hash.update(match input {
            Some(input) => Sha256::digest(input.to_string()),
            None => Sha256::digest(listing.bytes(path)?),
        });
    }
    Ok(hex::encode(&hash.finalize()[..16]))
}

impl Recipe {
    /// A hash of the files that set-up reads, and of its steps.
    pub fn inputs(&self, listing: &Listing) -> Result<String> {
        fingerprint(listing, self, &of(listing, self))
    }

    /// The recipe as the text of a settings file, for the tree in `listing`.
    pub fn settings(&self, listing: &Listing) -> String {
        let line = |key: &str, items: &[String]| match items {
            [] => String::new(),
            [one] if key != "services" => format!("{key} = {}\n", toml::Value::from(one.as_str())),
            many => format!("{key} = {}\n", toml::Value::from(many.to_vec())),
        };
        let mut steps = Vec::new();
        self.projects
            .iter()
            .flat_map(|it| installs(listing, it))
            .for_each(|it| add(&mut steps, it));
        steps.extend(self.setup.iter().cloned());
        let mut services = Vec::new();
        self.services.iter().for_each(|service| add(&mut services, service.kind.to_string()));

        let lines =
            [line("setup", &steps), line("command", &self.commands), line("services", &services)];
        let mut text = format!("[verify]\n{}", lines.concat());
        if !self.variables.is_empty() {
            text += &format!(
                "\n[verify.env]\n{}",
                toml::to_string(&self.variables).unwrap_or_default()
            );
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_own_functions_are_told_from_commands_that_a_reader_knows() {
        for step in ["provide_pip && add_launchers", "python_tool pdm", "(cd a && has_module b)"] {
            assert!(calls_own_function(step), "{step}");
        }
        for step in ["pip install -r dev_requirements.txt", "npm ci", ""] {
            assert!(!calls_own_function(step), "{step}");
        }
    }
}
