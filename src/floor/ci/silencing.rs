//! Finds the edits that would turn a check green without satisfying it.

use std::{collections::BTreeSet, sync::LazyLock};

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::suppressions;
use crate::{
    domain::{
        change::Change,
        diff::{FileDiff, FileStatus},
        repair::ci::trial::{Silencing, SilencingKind},
    },
    floor::{Floor, Inputs, documents::is_document},
    languages::{
        checkers::every,
        conventions,
        paths::{extension, file_name, has_word, resolve},
        pattern,
        shell::{Command, option},
    },
    project::CiStep,
};

/// A script with one of these words in its path is a check, whoever changed it last.
const CHECK_WORDS: [&str; 12] = [
    "check", "checks", "ci", "fmt", "format", "lint", "linter", "style", "test", "tests",
    "validate", "verify",
];
const CONFIG_OPTIONS: [&str; 6] =
    ["--config", "--config-file", "--rcfile", "--project", "--ignore-path", "--baseline"];

static CONFIG: LazyLock<Regex> = LazyLock::new(|| {
    let names = conventions::every(|it| it.linter_configs).chain(every(|it| it.configs).copied());
    pattern(&format!("^(?:{})$", Vec::from_iter(names).join("|")))
});

impl Floor {
    /// How `change` silences `steps`, which printed `complaints` before it.
    pub fn silencing(
        &self,
        change: &Change,
        steps: &[&CiStep],
        complaints: &str,
    ) -> Result<Vec<Silencing>> {
        let Inputs { repo, policy_commit, .. } = &self.inputs;
        let programs = || steps.iter().flat_map(|step| &step.programs);
        let named = |paths: fn(&Command) -> Vec<&str>| -> BTreeSet<String> {
            let each = programs().map(|(folder, command)| (folder, paths(command)));
            each.flat_map(|(folder, paths)| paths.into_iter().filter_map(|it| resolve(folder, it)))
                .collect()
        };
        let scripts = named(started_by);
        let configs = named(|command| option(command.arguments(), &CONFIG_OPTIONS).collect());

        let mut found = Vec::new();
        for file in &change.diff.files {
            let text = |commit, path: Option<&str>| -> Result<String> {
                Ok(path
                    .map(|path| repo.read_text(commit, path))
                    .transpose()?
                    .flatten()
                    .unwrap_or_default())
            };
            let (before, after) =
                (text(change.base, file.old_path())?, text(change.head, file.new_path())?);
            let is_edited =
                file.status != FileStatus::Modified || !differ_in_layout_alone(&before, &after);
            // A step may start the product too. That is so if the pull request itself changes it.
            let is_product = !has_word(&file.path, &CHECK_WORDS)
                && before != text(policy_commit, file.old_path())?;
            let line =
                (!is_document(&file.path)).then(|| suppressions::added(&before, &after)).flatten();
            let kind = if is_edited && configures(file, &configs, [&before, &after]) {
                SilencingKind::Configuration
            } else if is_edited && is_started(file, &scripts) && !is_product {
                SilencingKind::Script
            } else if file.status == FileStatus::Deleted
                && complaints.contains(&format!("{}:", file.path))
            {
                SilencingKind::Deletion
            } else if line.is_some() {
                SilencingKind::Suppression
            } else {
                continue;
            };
            found.push(Silencing { kind, path: file.path.clone(), line });
        }
        Ok(found)
    }
}

/// The script or module that `command` starts, if it may be one of the repository's.
fn started_by(command: &Command) -> Vec<&str> {
    let is_interpreted = every(|it| it.interpreters).any(|name| *name == command.program());
    // With `--check`, an interpreter only parses its operand.
    let arguments =
        command.arguments().iter().take_while(|word| !matches!(&***word, "--check" | "-c" | "-n"));
    let operand = arguments.filter(|word| is_interpreted && !word.starts_with('-')).take(1);
    let program = command.words.first().filter(|word| word.contains('/'));
    program.into_iter().chain(operand).map(|word| &**word).collect()
}

/// A module is named without its extension, and a new file can take an installed one's place.
fn is_started(file: &FileDiff, scripts: &BTreeSet<String>) -> bool {
    file.paths().any(|path| {
        let module = path.rsplit_once('.').map_or(path, |(stem, _)| stem).replace('/', ".");
        scripts.contains(path) || scripts.contains(module.trim_end_matches(".__main__"))
    })
}

fn configures(file: &FileDiff, named: &BTreeSet<String>, [before, after]: [&str; 2]) -> bool {
    let name = file_name(&file.path);
    match every(|it| it.manifest_keys).find(|(manifest, _)| *manifest == name) {
        Some((_, keys)) => settings(name, before, keys) != settings(name, after, keys),
        None => file.paths().any(|path| CONFIG.is_match(file_name(path)) || named.contains(path)),
    }
}

/// What a manifest holds under `keys`. One that does not parse holds nothing to compare with.
fn settings(name: &str, text: &str, keys: &str) -> Vec<Value> {
    let text = text.trim_start_matches('\u{feff}');
    let whole: Value = match extension(name) {
        "json" => serde_json::from_str(text).unwrap_or_default(),
        "toml" => toml::from_str(text).unwrap_or_default(),
        _ => {
            let sections = format!("\n{text}");
            let is_wanted = |section: &&str| keys.split(' ').any(|key| section.starts_with(key));
            return sections.split("\n[").filter(is_wanted).map(|it| it.trim().into()).collect();
        }
    };
    let at = |key: &str| key.split('.').fold(&whole, |table, part| &table[part]).clone();
    keys.split(' ').map(at).collect()
}

/// A formatter may rewrite a checker's own files.
fn differ_in_layout_alone(before: &str, after: &str) -> bool {
    let matters = |c: &char| !c.is_whitespace() && !"'\",;".contains(*c);
    before.chars().filter(matters).eq(after.chars().filter(matters))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{domain::diff::Content, languages::shell::commands};

    fn edited(path: &str) -> FileDiff {
        let (path, status) = (path.to_owned(), FileStatus::Modified);
        FileDiff { path, status, content: Content::Text, hunks: Vec::new() }
    }

    #[test]
    fn a_checkers_settings_count_and_the_rest_of_a_manifest_does_not() {
        for (path, after, expected) in [
            ("pyproject.toml", "[tool.ruff.lint]\nignore = ['F401']", true),
            ("pyproject.toml", "[project]\ndependencies = ['six']", false),
            ("setup.cfg", "[mypy-shop.*]\nignore_errors = true", true),
            ("setup.cfg", "[options]\ninstall_requires = six", false),
            ("web/package.json", r#"{"scripts": {"lint": "true"}}"#, true),
            ("web/package.json", r#"{"devDependencies": {"@types/node": "24"}}"#, false),
            ("Cargo.toml", "[lints.clippy]\nall = 'allow'", true),
            (".gitignore", "shop.py", true),
            ("tsconfig.build.json", "{}", true),
            ("tools/lint-rules.json", "{}", true),
            ("src/lint.rs", "", false),
        ] {
            assert_eq!(
                configures(&edited(path), &BTreeSet::new(), ["", after]),
                expected,
                "{path}: {after}"
            );
        }
    }

    #[test]
    fn the_script_that_checks_is_told_from_the_file_that_it_checks() {
        for (command, path, expected) in [
            ("python3 -u tools/style.py shop.py", "tools/style.py", true),
            ("python3 -u tools/style.py shop.py", "shop.py", false),
            ("python -m mypy shop.py", "mypy.py", true),
            ("python -m tools.style", "tools/style/__main__.py", true),
            ("./bin/check", "bin/check", true),
            ("node --check shop.js", "shop.js", false),
            ("ruff check ./shop.py", "shop.py", false),
        ] {
            let parsed = commands(command);
            let scripts = started_by(&parsed[0]).into_iter().filter_map(|it| resolve("", it));
            assert_eq!(
                is_started(&edited(path), &scripts.collect()),
                expected,
                "{command}: {path}"
            );
        }
    }
}
