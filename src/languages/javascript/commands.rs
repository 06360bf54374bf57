//! Reads the commands of JavaScript's package managers and test runners.

use serde_json::Value;

use super::{
    JavaScript,
    defaults::{declared_command, implied_command, in_every_member},
    manager::{Manager, is_workspace, manifest},
    scripts::{Kind, expand, kind, operands, reaches_members, script_run_by},
};
use crate::{
    domain::{recipe::Variables, words::is_among},
    languages::{
        commands::{Commands, DefaultRecipe, Meaning, Place, Selection},
        listing::Listing,
        paths::resolve,
        script::is_unusual,
        shell::{Command, joined, option, without_options},
    },
};

/// The options with which a runner takes only some of the tests under its paths.
const FILTERS: [&str; 7] =
    ["--project", "--selectProjects", "--config", "-c", "-t", "--grep", "-g"];
/// An install with only these options is the usual one.
const USUAL_FLAGS: &str = "--frozen-lockfile --immutable --no-audit --no-fund --prefer-offline \
                           --silent --non-interactive --no-progress --pure-lockfile";

impl Commands for JavaScript {
    fn understand(&self, command: &Command, place: Place) -> Option<Meaning> {
        let manager = Manager::named(command.program());
        if let Some(meaning) = manager.and_then(|manager| built_in_command(manager, command, place))
        {
            return Some(meaning);
        }
        let package = manifest(place.listing, place.folder);
        let is_defined = |name: &&str| package["scripts"][name].is_string();
        let script = script_run_by(command);
        if let Some(name) = script.filter(is_defined).filter(|_| !reaches_members(command)) {
            return Some(script_meaning(&package, name, command, place));
        }
        Some(match kind(command) {
            Kind::Runner(runner, arguments) => {
                Meaning::Test(unsharded(command), place.selections(runner, arguments, &FILTERS))
            }
            Kind::Chore => Meaning::Nothing,
            Kind::Other => match command.program() {
                "corepack" | "nvm" | "volta" => Meaning::Nothing,
                "tsc" => Meaning::Prepare(command.text.clone()),
                "npx" | "turbo" | "lerna" | "nx" | "node" => task(command, place),
                _ => manager.map(|_| task(command, place))?,
            },
        })
    }

    /// The package's own command comes first. The second recipe builds and then starts the test
    /// runners alone, since a linter in front of them may need what this machine lacks.
    fn default_recipes(&self, listing: &Listing, folder: &str) -> Vec<DefaultRecipe> {
        let found = declared_command(listing, folder).or_else(|| implied_command(listing, folder));
        let Some(command) = found else { return Vec::new() };
        let package = manifest(listing, folder);
        let mut parts = expand(&package, "test");
        let watches = parts.iter().any(|part| part.text.contains("--watch"));
        parts.retain(|part| kind(part) != Kind::Chore);
        let has_runner = parts.iter().any(|part| matches!(kind(part), Kind::Runner(..)));
        let plain = |part: &Command| match kind(part) {
            Kind::Runner(..) => {
                let words = without_options(&part.words, &["--watch", "--watchAll"], &[]);
                joined(part.assignments.iter().chain(&words))
            }
            _ => format!("{} {}", joined(&part.assignments), part.text).trim().to_owned(),
        };

        let build = format!("{} run build", Manager::of(listing, folder).program());
        let is_built = package["scripts"]["build"].is_string();
        let mut commands = Vec::from_iter(is_built.then_some(build));
        if !is_built
            && is_workspace(listing, folder)
            && listing.folders_with(folder, &["package.json"]).len() > 1
        {
            commands.push(in_every_member(listing, folder, "build"));
        }
        let is_reduced = has_runner && (watches || parts.len() < expand(&package, "test").len());
        commands.push(match is_reduced {
            true => Vec::from_iter(parts.iter().map(plain)).join(" && "),
            false => command.clone(),
        });
        let mut defaults =
            Vec::from_iter((!watches || !is_reduced).then(|| DefaultRecipe::of(command)));
        let is_unlocked = Manager::of(listing, folder) == Manager::Npm
            && package["devDependencies"].is_object()
            && !listing.has(folder, "package-lock.json");
        let date = listing.month_end().filter(|_| is_unlocked);
        let variables =
            date.into_iter().map(|date| ("npm_config_before".to_owned(), date)).collect();
        defaults.push(DefaultRecipe { commands, variables, ..DefaultRecipe::default() });
        defaults.dedup();
        defaults
    }

    fn version_set_up_by(&self, action: &str, inputs: &Variables) -> Option<(&str, String)> {
        let (program, input) = match action.split('@').next()? {
            "pnpm/action-setup" | "pnpm/setup" => ("pnpm", "version"),
            "oven-sh/setup-bun" => ("bun", "bun-version"),
            _ => return None,
        };
        Some((program, inputs.get(input)?.clone()))
    }
}

/// The meaning of a package manager's command that runs no script.
fn built_in_command(manager: Manager, command: &Command, place: Place) -> Option<Meaning> {
    let arguments = command.arguments();
    let has = |wanted: &[&str]| arguments.iter().any(|word| wanted.contains(&&**word));
    let is_global = has(&["-g", "-fg", "--global", "global"]);
    Some(match operands(command)[..] {
        _ if is_global || has(&["--version", "-v"]) => Meaning::Nothing,
        [] | ["install" | "i" | "ci" | "clean-install"] => {
            let is_usual = arguments
                .iter()
                .filter(|word| word.starts_with('-'))
                .all(|word| is_among(word, USUAL_FLAGS));
            let usual = manager.install(place.listing, place.folder).to_owned();
            Meaning::Install(if is_usual { usual } else { joined(&command.words) })
        }
        ["install" | "i" | "add", ..] => Meaning::Install(joined(&command.words)),
        ["install-test" | "it" | "install-ci-test" | "cit"] => {
            place.runs(["install", "test"].map(|action| format!("{} {action}", manager.program())))
        }
        ["rebuild", ..] => Meaning::Setup(command.text.clone()),
        [
            "config" | "set" | "ls" | "list" | "cache" | "store" | "audit" | "publish" | "why",
            ..,
        ]
        | ["dedupe" | "link" | "outdated" | "version" | "view" | "info" | "pkg" | "dlx", ..] => {
            Meaning::Nothing
        }
        _ => return None,
    })
}

/// A script that starts a test runner is a test, whatever its name.
fn script_meaning(package: &Value, name: &str, command: &Command, place: Place) -> Meaning {
    let parts = expand(package, name);
    let selections = parts.iter().flat_map(|part| match kind(part) {
        Kind::Runner(runner, arguments) => {
            let passed = command.arguments().iter().skip_while(|word| &***word != name).skip(1);
            let arguments = Vec::from_iter(arguments.iter().chain(passed).cloned());
            place.selections(runner, &arguments, &FILTERS)
        }
        _ => Vec::new(),
    });
    let selections: Vec<Selection> = selections.collect();
    if !selections.is_empty() && !is_unusual(name) {
        Meaning::Test(unsharded(command), selections)
    } else if !selections.is_empty() || parts.iter().all(|part| kind(part) == Kind::Chore) {
        Meaning::Nothing
    } else {
        place.guess(name, command)
    }
}

/// The meaning of a task of a workspace's members or of a task runner. Only its name is known.
fn task(command: &Command, place: Place) -> Meaning {
    let folder = option(command.arguments(), &["--prefix", "--cwd", "--dir", "-C"]).next();
    let folder = folder.and_then(|folder| resolve(place.folder, folder));
    let place = Place { folder: folder.as_deref().unwrap_or(place.folder), ..place };
    let mut meaning = place.guess(&operands(command).join(" "), command);
    if let Meaning::Test(_, selections) = &mut meaning {
        let members =
            Vec::from_iter(option(command.arguments(), &["--filter", "-F", "--workspace"]));
        selections.iter_mut().for_each(|selection| selection.filter = members.join(" "));
    }
    meaning
}

/// Removes `--shard`, because one run here must cover the tests that CI spreads over several jobs.
fn unsharded(command: &Command) -> String {
    joined(&without_options(&command.words, &[], &["--shard"]))
}
