//! JavaScript and TypeScript projects, installed with npm, pnpm, Yarn or Bun.

use serde_json::Value;

use super::{
    JavaScript,
    defaults::{declared_command, implied_command},
    manager::{Manager, is_workspace, manifest},
};
use crate::languages::{
    listing::{Listing, outermost},
    packages::{Layout, Packages, Project, Setup},
    paths::file_name,
    script::{Versions, has_any_word},
    shell::in_folder,
};

const INPUTS: [&str; 11] = [
    "package.json",
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    "yarn.lock",
    "bun.lock",
    "bun.lockb",
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
];
const INSTALL_KEYS: [&str; 8] =
    ["name", "bin", "workspaces", "overrides", "resolutions", "packageManager", "pnpm", "engines"];
const INSTALL_SCRIPTS: [&str; 4] = ["preinstall", "install", "postinstall", "prepare"];
/// Install scripts that run one of these build nothing that tests use.
const NO_BUILDERS: [&str; 6] =
    ["husky", "playwright", "git ", "simple-git-hooks", "lefthook", "only-allow"];

const LAYOUT: Layout = Layout {
    manifests: &["package.json"],
    functions: include_str!("setup.sh"),
    variables: &[
        ("npm_config_audit", "false"),
        ("npm_config_fund", "false"),
        ("npm_config_update_notifier", "false"),
        // Set-up has installed the pinned version, so no manager need look for it.
        ("npm_config_manage_package_manager_versions", "false"),
        ("pnpm_config_manage_package_manager_versions", "false"),
        ("pnpm_config_verify_deps_before_run", "false"),
        ("YARN_NODE_LINKER", "node-modules"),
        ("YARN_ENABLE_TELEMETRY", "0"),
    ],
    offline: &[("npm_config_offline", "true")],
    stores: &[("COREPACK_HOME", "corepack")],
    outputs: &[],
    environments: &[],
    program_folders: &["node_modules/.bin"],
    installed: &["node_modules", "yarn.lock", "install-state.gz"],
    caches: &[],
};

impl Packages for JavaScript {
    fn name(&self) -> &'static str {
        "javascript"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["node", "npm", "npx", "pnpm", "yarn", "bun", "jest", "vitest", "mocha", "tsc", "eslint"]
    }

    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn folders(&self, listing: &Listing) -> Vec<String> {
        let mut packages = listing.folders_with("", &["package.json"]);
        let declares_tests = |folder: &String| declared_command(listing, folder).is_some();
        if packages.iter().any(declares_tests) {
            packages.retain(declares_tests);
        } else if packages.is_empty() && implied_command(listing, "").is_some() {
            packages.push(String::new());
        }
        outermost(packages)
    }

    fn declared_installs(&self, listing: &Listing, project: &Project) -> Vec<String> {
        let folder = project.folder.as_str();
        let package = manifest(listing, folder);
        let declares = |key| package[key].as_object().is_some_and(|table| !table.is_empty());
        let is_due = declares("dependencies")
            || declares("devDependencies")
            || is_workspace(listing, folder);
        let install = Manager::of(listing, folder).install(listing, folder);
        Vec::from_iter(is_due.then(|| install.to_owned()))
    }

    fn set_up(&self, listing: &Listing, project: &Project, installs: &[String], setup: &mut Setup) {
        let folder = project.folder.as_str();
        let own = Manager::of(listing, folder);
        let commands = [installs, &project.commands].concat().join("\n");
        for manager in Manager::ALL {
            if (manager == own || has_any_word(&commands, manager.program()))
                && let Some(step) = manager.provide(listing, folder, &project.versions)
            {
                setup.tool("", &step);
            }
        }
        if installs.is_empty() {
            return;
        }
        setup.reads(listing, folder, |path| {
            ["patches/", ".yarn/patches/", ".yarn/releases/"].iter().any(|at| path.starts_with(at))
                || INPUTS.contains(&file_name(path))
        });
        let runs_scripts = !installs.iter().any(|install| install.contains("--ignore-scripts"));
        let mut members = vec![folder.to_owned()];
        if is_workspace(listing, folder) {
            members = listing.folders_with(folder, &["package.json"]);
        }
        // The root's scripts come last, as they do in an install.
        members.sort_by_key(|member| member == folder);
        for member in &members {
            let package = manifest(listing, member);
            // npm links to a local dependency's folder, while the other managers copy it.
            setup.installs_source |= own != Manager::Npm && depends_on_folder(&package);
            for script in building_scripts(&package).filter(|_| runs_scripts) {
                setup.build(member, &format!("{} run {script}", own.program()));
            }
        }
    }

    fn lock_steps(&self, listing: &Listing, folder: &str, name: &str) -> Option<Vec<String>> {
        let manager = Manager::with_lock(name).filter(|_| listing.has(folder, "package.json"))?;
        let lock = in_folder(folder, manager.lock(listing, folder));
        Some(manager.provide(listing, folder, &Versions::new()).into_iter().chain([lock]).collect())
    }

    fn setup_input(&self, listing: &Listing, folder: &str, name: &str) -> Option<Value> {
        let mut package = (name == "package.json").then(|| manifest(listing, folder))?;
        // The members of a workspace depend on each other's versions.
        let is_read = |key: &str| {
            key.to_lowercase().contains("dependencies")
                || INSTALL_KEYS.contains(&key)
                || key == "version" && !folder.is_empty()
        };
        let hooks = INSTALL_SCRIPTS.map(|name| package["scripts"][name].clone());
        package.as_object_mut()?.retain(|key, _| is_read(key));
        package["scripts"] = hooks.into();
        Some(package)
    }
}

/// The scripts that an install runs and that may build the package from its source.
fn building_scripts(package: &Value) -> impl Iterator<Item = &'static str> {
    let builds = |script: &str| !NO_BUILDERS.iter().any(|name| script.contains(name));
    INSTALL_SCRIPTS.into_iter().filter(move |name| {
        package["scripts"][name].as_str().is_some_and(|script| script.split("&&").any(builds))
    })
}

fn depends_on_folder(package: &Value) -> bool {
    let tables = ["dependencies", "devDependencies"].map(|key| package[key].as_object());
    let mut versions = tables.into_iter().flatten().flat_map(|table| table.values());
    versions.any(|version| version.as_str().is_some_and(|text| text.starts_with("file:")))
}
