//! Keeps the list in `cli.md` equal to the command line's `--help`.

use clap::{Arg, Command, CommandFactory};

use super::{assert_tail_is, table};
use crate::app::cli::Cli;

#[test]
fn the_manual_lists_every_command_and_argument() {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let global = global_arguments(&root);
    let mut page =
        format!("## Every command\n\nEach takes these options:\n\n{}", arguments(global));
    page.extend(root.get_subcommands().map(|command| sections(command, &root)));
    assert_tail_is("references/reference/cli.md", &page);
}

/// The command's own section, and then those of its subcommands.
fn sections(command: &Command, parent: &Command) -> String {
    let name = command.get_bin_name().unwrap();
    let about = command.get_about().unwrap_or_else(|| panic!("`{name}` needs a doc comment"));
    let inherited = Vec::from_iter(global_arguments(parent).map(Arg::get_id));
    let is_own =
        |argument: &&Arg| !inherited.contains(&argument.get_id()) && argument.get_id() != "help";
    let own = Vec::from_iter(command.get_arguments().filter(is_own));

    let mut text = format!("\n### `{name}`\n\n{about}.\n");
    if !own.is_empty() {
        text += &format!("\n{}", arguments(own));
    }
    text.extend(command.get_subcommands().map(|inner| sections(inner, command)));
    text
}

fn global_arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|argument| argument.is_global_set())
}

fn arguments<'a>(arguments: impl IntoIterator<Item = &'a Arg>) -> String {
    let rows = arguments.into_iter().map(|argument| {
        let help =
            argument.get_help().unwrap_or_else(|| panic!("`{argument}` needs a doc comment"));
        let values = argument.get_possible_values();
        let values = code(values.iter().map(|value| value.get_name()));
        let defaults = argument.get_default_values().iter().filter_map(|value| value.to_str());
        let defaults = code(defaults.filter(|_| argument.get_action().takes_values()));
        [format!("`{argument}`"), help.to_string(), values, defaults]
    });
    table(["Argument", "Meaning", "Values", "Default"], rows)
}

fn code<'a>(words: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(words.map(|word| format!("`{word}`"))).join(", ")
}
