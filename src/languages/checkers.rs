//! What a language knows about its linters, formatters and type checkers.

use super::{
    LANGUAGES,
    commands::Place,
    shell::{Command, Word, joined},
};
use crate::domain::recipe::Variables;

type List = &'static [&'static str];

pub trait Checkers {
    fn checkers(&self) -> &'static CheckerTable;

    /// The commands that do the work of a workflow's step that uses `action`, which has no version.
    fn commands_of_action(&self, _action: &str, _inputs: &Variables) -> Option<String> {
        None
    }

    /// Takes apart a command that downloads a tool, which tests have no use for and a check needs.
    fn download(&self, _command: &Command, _place: Place) -> Option<Download> {
        None
    }

    /// The commands behind one that runs a script of the project's manifest.
    fn commands_behind(&self, _command: &Command, _place: Place) -> Vec<Command> {
        Vec::new()
    }
}

pub struct CheckerTable {
    /// Patterns for what tells a checker to look away. A first group holds the rules that it names.
    pub suppressions: List,
    /// Patterns for the whole names of files that configure a checker, besides the `linter_configs`.
    pub configs: List,
    /// Manifests, each with the tables or sections in it that configure a checker. A dot joins
    /// nested keys.
    pub manifest_keys: &'static [(&'static str, &'static str)],
    /// The programs whose first operand is a script to run.
    pub interpreters: List,
    pub formatters: &'static [Formatter],
}

pub struct Formatter {
    /// The words that start it.
    pub program: List,
    /// The options with which it only checks.
    pub checks: List,
    /// The option with which it rewrites files, if it needs one.
    pub writes: Option<&'static str>,
}

/// A command that needs the network, in two parts.
pub struct Download {
    /// The step of set-up that gets the tool, unless our own set-up replaces it.
    pub install: Option<String>,
    /// The command that runs the tool afterwards, if any.
    pub run: Option<String>,
}

impl CheckerTable {
    pub const NONE: Self = Self {
        suppressions: &[],
        configs: &[],
        manifest_keys: &[],
        interpreters: &[],
        formatters: &[],
    };
}

/// The entries of one list, from every language.
pub fn every<T: 'static>(
    list: impl Fn(&CheckerTable) -> &'static [T],
) -> impl Iterator<Item = &'static T> {
    LANGUAGES.into_iter().flat_map(move |language| list(language.checkers()))
}

/// The command that applies what `command` only checks, if that starts a formatter.
pub fn formatting_command(command: &Command) -> Option<String> {
    if matches!(command.program(), "echo" | "printf" | "which" | "command") {
        return None;
    }
    every(|table| table.formatters).find_map(|formatter| formatter.applying(&command.words))
}

impl Formatter {
    fn applying(&self, words: &[Word]) -> Option<String> {
        let (program, subcommand) = self.program.split_first()?;
        let at = words.iter().position(|word| word.rsplit('/').next() == Some(program))?;
        // A toolchain, such as `+nightly`, may stand before the subcommand.
        let start = at + 1 + words[at + 1..].iter().take_while(|it| it.starts_with('+')).count();
        let (launch, options) = words.split_at_checked(start + subcommand.len())?;
        if !launch[start..].iter().map(|word| &**word).eq(subcommand.iter().copied()) {
            return None;
        }
        let writes = self.writes.map(Word::new).filter(|flag| !options.contains(flag));
        let options = options.iter().filter(|word| !self.checks.contains(&&***word));
        Some(joined(launch.iter().chain(&writes).chain(options)))
    }
}

/// The value of an action's input, or its default.
pub(super) fn input<'a>(inputs: &'a Variables, name: &str, default: &'a str) -> &'a str {
    inputs.get(name).map_or(default, |value| value.trim())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::shell::commands;

    #[test]
    fn a_formatters_check_becomes_its_fix_and_a_linter_has_none() {
        for (check, fix) in [
            ("python -m black --check --diff src", Some("python -m black src")),
            ("uv run ruff format --check .", Some("uv run ruff format .")),
            ("npx prettier -c 'src/**'", Some("npx prettier --write 'src/**'")),
            ("cargo +nightly fmt --all -- --check", Some("cargo +nightly fmt --all --")),
            ("gofmt -s -l . | tee unformatted", Some("gofmt -w -s .")),
            ("ruff check .", None),
            ("cargo clippy", None),
            ("echo run black", None),
        ] {
            assert_eq!(formatting_command(&commands(check)[0]).as_deref(), fix, "{check}");
        }
    }
}
