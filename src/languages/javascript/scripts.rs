//! Follows the scripts of package.json to the programs that they start.

use serde_json::Value;

use super::manager::Manager;
use crate::{
    domain::words::is_among,
    languages::{
        script::has_any_word,
        shell::{self, Command, Word},
    },
};

/// Scripts may call each other in a circle, or each call several others.
const MAX_SCRIPTS: usize = 50;

const RUNNERS: [&str; 13] = [
    "jest", "vitest", "mocha", "_mocha", "ava", "tap", "tape", "uvu", "jasmine", "borp", "repo",
    "qunit", "bnt",
];
/// These programs start a test runner when they are given the argument `test`.
const TOOLKITS: [&str; 6] = ["react-scripts", "craco", "tsdx", "dts", "bun", "vp"];
/// These programs start the command that follows their own options.
const LAUNCHERS: [&str; 8] = ["npx", "bunx", "cross-env", "env", "nyc", "c8", "istanbul", "dotenv"];
const SEQUENCERS: [&str; 5] = ["npm-run-all", "npm-run-all2", "run-s", "run-p", "concurrently"];
const LINTERS: &str = "\
    eslint xo standard prettier biome oxlint oxfmt jshint tslint tsd tstyche attw publint knip \
    stylelint markdownlint cspell eclint evalmd codecov coveralls commitlint flow size lint audit";
const BROWSERS: &str = "playwright cypress karma wdio puppeteer testcafe";

/// What a program other than a package manager does.
#[derive(PartialEq)]
pub(super) enum Kind<'a> {
    /// The program is this test runner, with these arguments.
    Runner(&'a str, &'a [Word]),
    /// The program lints, reports, or needs a browser.
    Chore,
    Other,
}

pub(super) fn kind(command: &Command) -> Kind<'_> {
    let words = &command.words[..];
    let is_launcher = LAUNCHERS.contains(&command.program())
        || Manager::named(command.program()).is_some_and(|it| it != Manager::Bun);
    let starts = if is_launcher { words.len() } else { words.len().min(1) };
    let found = (0..starts).find_map(|at| direct_kind(&words[at], &words[at + 1..]));
    let only_reports = matches!(command.program(), "nyc" | "c8")
        && words.get(1).is_some_and(|word| matches!(&**word, "report" | "check-coverage"));
    found.unwrap_or(if only_reports { Kind::Chore } else { Kind::Other })
}

fn direct_kind<'a>(program: &'a str, arguments: &'a [Word]) -> Option<Kind<'a>> {
    let name = program.rsplit('/').next()?.trim_end_matches(".js").trim_end_matches(".mjs");
    let has = |wanted: &str| arguments.iter().any(|word| &**word == wanted);
    let script =
        arguments.iter().position(|word| !word.starts_with('-') && word.contains(['/', '.']));
    Some(match name {
        _ if program.starts_with('-') => return None,
        "vitest" if has("bench") => Kind::Chore,
        _ if RUNNERS.contains(&name) => Kind::Runner(name.trim_start_matches('_'), arguments),
        _ if TOOLKITS.contains(&name) && arguments.first().is_some_and(|it| &**it == "test") => {
            Kind::Runner(name, &arguments[1..])
        }
        "node" | "tsx" | "ts-node" if has("--test") => Kind::Runner("node", arguments),
        "node" | "tsx" | "ts-node" => match (&arguments[script?], &arguments[script? + 1..]) {
            (file, rest) if file.contains("node_modules/") => direct_kind(file, rest)?,
            (file, _) if has_any_word(file, "test tests spec") => Kind::Runner("node", arguments),
            _ => return None,
        },
        "tsc" if has("--noEmit") => Kind::Chore,
        _ if has_any_word(name, LINTERS) || has_any_word(name, BROWSERS) => Kind::Chore,
        _ => return None,
    })
}

/// The commands that the script `name` runs, including those of its `pre` and `post` scripts.
pub(super) fn expand(package: &Value, name: &str) -> Vec<Command> {
    let mut commands = Vec::new();
    expand_into(package, name, &mut commands, &mut 0);
    commands
}

fn expand_into(package: &Value, name: &str, commands: &mut Vec<Command>, visited: &mut usize) {
    *visited += 1;
    if *visited > MAX_SCRIPTS {
        return;
    }
    for name in [format!("pre{name}"), name.to_owned(), format!("post{name}")] {
        for command in shell::commands(package["scripts"][name].as_str().unwrap_or_default()) {
            let called = called_scripts(package, &command);
            called.iter().for_each(|name| expand_into(package, name, commands, visited));
            commands.extend(called.is_empty().then_some(command));
        }
    }
}

/// The package's own scripts that `command` runs.
fn called_scripts<'a>(package: &'a Value, command: &Command) -> Vec<&'a str> {
    let scripts = || package["scripts"].as_object().into_iter().flat_map(|table| table.keys());
    let patterns = if SEQUENCERS.contains(&command.program()) {
        Vec::from_iter(command.arguments().iter().map(|word| word.trim_start_matches("npm:")))
    } else {
        Vec::from_iter(script_run_by(command).filter(|_| !reaches_members(command)))
    };
    let matching = patterns.into_iter().flat_map(|pattern| {
        // npm-run-all takes `test:*`, and pnpm takes `/^test:/`.
        let anchored = pattern.strip_prefix("/^").and_then(|rest| rest.split(['/', '.']).next());
        let prefix = anchored.or(pattern.split_once('*').map(|(prefix, _)| prefix));
        scripts().filter(move |name| prefix.map_or(*name == pattern, |it| name.starts_with(it)))
    });
    matching.map(String::as_str).collect()
}

/// The name of the script that a package manager's command runs, if the package has it.
pub(super) fn script_run_by(command: &Command) -> Option<&str> {
    let manager = Manager::named(command.program());
    match (manager, &operands(command)[..]) {
        (None, [name, ..]) if command.text.starts_with("node --run") => Some(name),
        (None, _) | (Some(Manager::Bun), ["test", ..]) => None,
        (_, ["workspace", _, "run", name, ..] | ["workspace", _, name, ..]) => Some(name),
        (_, ["workspaces", .., name]) => Some(name),
        (_, ["run" | "run-script", name, ..]) => Some(name),
        (_, ["t" | "test", ..]) => Some("test"),
        (Some(Manager::Npm), _) => None,
        (_, operands) => operands.first().copied(),
    }
}

/// A package manager's arguments, without its options.
pub(super) fn operands(command: &Command) -> Vec<&str> {
    const VALUED: [&str; 7] = ["--filter", "-F", "--prefix", "--cwd", "--dir", "-C", "--workspace"];
    let arguments = command.arguments();
    let is_value = |at: usize| {
        let previous = at.checked_sub(1).map_or("", |at| &*arguments[at]);
        VALUED.contains(&previous) || previous == "-w" && command.program() == "npm"
    };
    let own = arguments.iter().map(|word| &**word).take_while(|word| *word != "--").enumerate();
    own.filter(|(at, word)| !word.starts_with('-') && !is_value(*at))
        .map(|(_, word)| word)
        .collect()
}

/// Whether a package manager's command runs the scripts of other packages than the one at hand.
pub(super) fn reaches_members(command: &Command) -> bool {
    const SIGNS: &str = "-r --recursive --filter -F -ws --workspaces --workspace workspace \
                         workspaces --prefix --cwd --dir -C";
    let mut names = command.arguments().iter().filter_map(|word| word.split('=').next());
    names.any(|name| is_among(name, SIGNS) || name == "-w" && command.program() == "npm")
}
