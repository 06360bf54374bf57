//! JavaScript's and TypeScript's linters, formatters and type checkers.

use super::{
    JavaScript,
    manager::manifest,
    scripts::{expand, operands, reaches_members, script_run_by},
};
use crate::languages::{
    checkers::{CheckerTable, Checkers, Download, Formatter},
    commands::Place,
    shell::{Command, joined, quoted},
};

const TABLE: CheckerTable = CheckerTable {
    suppressions: &[
        r"\b(?:eslint|oxlint|stylelint|tslint)[-:]disable(?:-next-line|-line)?([^*\n]*)",
        r"/\*\s*(?:eslint|globals?|jshint)\s([^*]*)",
        r"@ts-(?:ignore|nocheck|expect-error)\b",
        r"\b(?:prettier|biome|deno-lint|deno-fmt|dprint)-ignore\b",
        r"\b(?:istanbul|c8|v8) ignore\b",
    ],
    configs: &[
        r"[jt]sconfig.*\.json",
        r"(prettier|xo|stylelint|knip)\.config\.\w+",
        r"\.?(biome|deno|dprint|knip|turbo|nx)\.jsonc?",
    ],
    manifest_keys: &[(
        "package.json",
        "scripts eslintConfig eslintIgnore prettier xo standard stylelint knip tsd nyc c8 jest",
    )],
    interpreters: &["node", "tsx", "ts-node"],
    formatters: &[
        Formatter {
            program: &["prettier"],
            checks: &["--check", "-c", "--list-different", "-l"],
            writes: Some("--write"),
        },
        Formatter { program: &["biome", "format"], checks: &[], writes: Some("--write") },
        Formatter { program: &["deno", "fmt"], checks: &["--check"], writes: None },
    ],
};

impl Checkers for JavaScript {
    fn checkers(&self) -> &'static CheckerTable {
        &TABLE
    }

    fn download(&self, command: &Command, place: Place) -> Option<Download> {
        let install = |packages: &[&str]| {
            Some(format!("npm install --global --prefix \"$ATLASBOT_PREFIX\" {}", quoted(packages)))
        };
        let arguments = command.arguments();
        let has = |flags: &[&str]| arguments.iter().any(|word| flags.contains(&&**word));
        match (command.program(), &operands(command)[..]) {
            ("npm", ["install" | "i", packages @ ..]) if has(&["-g", "--global"]) => {
                let mut tools = packages.to_vec();
                // Our own set-up provides the package managers.
                tools.retain(|it| !["npm", "pnpm", "yarn", "corepack"].contains(&name_of(it)));
                Some(Download { install: install(&tools).filter(|_| !tools.is_empty()), run: None })
            }
            ("npx", [package, ..]) => {
                let is_declared =
                    place.listing.text(place.folder, "package.json").contains(package);
                let is_fetched = has(&["-y", "--yes"]) || name_of(package) != *package;
                if is_declared || !is_fetched && place.listing.has(place.folder, "package.json") {
                    return None;
                }
                let rest = arguments.iter().skip_while(|word| &***word != *package).skip(1);
                let program = name_of(package).rsplit('/').next()?;
                let run = Some(format!("{program} {}", joined(rest)));
                Some(Download { install: install(&[package]), run })
            }
            _ => None,
        }
    }

    fn commands_behind(&self, command: &Command, place: Place) -> Vec<Command> {
        let script = script_run_by(command).filter(|_| !reaches_members(command));
        script.map_or_else(Vec::new, |name| expand(&manifest(place.listing, place.folder), name))
    }
}

/// A package's name without its version. A scope begins with `@` too.
fn name_of(package: &str) -> &str {
    package.rsplit_once('@').map(|(name, _)| name).filter(|it| !it.is_empty()).unwrap_or(package)
}
