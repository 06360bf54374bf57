//! Rust packages and workspaces.

use serde_json::Value;

use super::Rust;
use crate::languages::{
    listing::{Listing, outermost},
    packages::{Layout, Packages, Project, Setup},
    paths::{ancestors, file_name, join},
    script::numbers,
    shell::{self, Command, in_folder, joined, quoted},
};

const INPUTS: [&str; 4] = ["Cargo.toml", "Cargo.lock", "rust-toolchain", "rust-toolchain.toml"];

const LAYOUT: Layout = Layout {
    manifests: &["Cargo.toml"],
    functions: include_str!("setup.sh"),
    variables: &[("CARGO_INCREMENTAL", "0"), ("CARGO_PROFILE_DEV_DEBUG", "line-tables-only")],
    offline: &[("CARGO_NET_OFFLINE", "true")],
    stores: &[("CARGO_HOME", "cargo")],
    outputs: &[("CARGO_TARGET_DIR", "target")],
    environments: &[],
    program_folders: &["cargo/bin"],
    installed: &["Cargo.lock"],
    caches: &[],
};

impl Packages for Rust {
    fn name(&self) -> &'static str {
        "rust"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["cargo", "rustc"]
    }

    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn folders(&self, listing: &Listing) -> Vec<String> {
        outermost(listing.folders_with("", &["Cargo.toml"]))
    }

    fn declared_installs(&self, listing: &Listing, project: &Project) -> Vec<String> {
        let members = listing.folders_with(&project.folder, &["Cargo.toml"]);
        let has_downloads =
            members.iter().any(|member| downloads(&listing.toml(member, "Cargo.toml")));
        Vec::from_iter(has_downloads.then(|| "cargo fetch".to_owned()))
    }

    fn set_up(&self, listing: &Listing, project: &Project, installs: &[String], setup: &mut Setup) {
        let folder = project.folder.as_str();
        let asked = project.versions.get("rustc").filter(|version| !numbers(version).is_empty());
        if let Some(version) = pinned_toolchain(listing, folder).or(asked.cloned()) {
            setup.tool("", &quoted(["rust_toolchain", &version]));
        }
        setup.reads(listing, folder, |path| {
            path.starts_with(".cargo/") || INPUTS.contains(&file_name(path))
        });
        if installs.is_empty() {
            return;
        }
        let commands = project.commands.iter().flat_map(|command| shell::commands(command));
        let mut builds = Vec::from_iter(commands.filter_map(|command| build_options(&command)));
        if builds.is_empty() {
            builds.push(selection(listing, folder).trim().to_owned());
        }
        setup.install(folder, &format!("cargo_build_dependencies {}", quoted(builds)));
    }

    fn lock_steps(&self, listing: &Listing, folder: &str, name: &str) -> Option<Vec<String>> {
        let is_lock = name == "Cargo.lock" && listing.has(folder, "Cargo.toml");
        let toolchain = pinned_toolchain(listing, folder).map(|it| quoted(["rust_toolchain", &it]));
        let update = in_folder(folder, "cargo update --workspace");
        is_lock.then(|| toolchain.into_iter().chain([update]).collect())
    }

    fn setup_input(&self, listing: &Listing, folder: &str, name: &str) -> Option<Value> {
        let mut manifest = (name == "Cargo.toml").then(|| listing.toml(folder, name))?;
        let is_own = |key: &str| matches!(key, "test" | "bench" | "example" | "lints");
        manifest.as_object_mut()?.retain(|key, _| !is_own(key));
        Some(manifest)
    }
}

/// The toolchain that a file in `folder`, or above it, pins.
fn pinned_toolchain(listing: &Listing, folder: &str) -> Option<String> {
    let pinned = |folder: &str, name: &str| {
        let text = listing.text(folder, name);
        let channel =
            listing.toml(folder, name)["toolchain"]["channel"].as_str().map(str::to_owned);
        channel.or_else(|| Some(text.trim().to_owned()).filter(|text| !text.contains('[')))
    };
    ancestors(&join(folder, "Cargo.toml"))
        .flat_map(|folder| {
            ["rust-toolchain", "rust-toolchain.toml"].map(|name| pinned(folder, name))
        })
        .flatten()
        .find(|channel| !channel.is_empty())
}

/// The option that makes Cargo test every member of a workspace, with a space in front.
pub(super) fn selection(listing: &Listing, folder: &str) -> &'static str {
    let workspace = &listing.toml(folder, "Cargo.toml")["workspace"];
    if workspace["members"].is_array() && workspace["default-members"].is_null() {
        " --workspace"
    } else {
        ""
    }
}

/// The options with which a `cargo test` builds, so that set-up can build the same dependencies.
fn build_options(command: &Command) -> Option<String> {
    let (action, arguments) = command.arguments().split_first()?;
    let options = arguments.iter().take_while(|word| &***word != "--");
    (command.program() == "cargo" && &**action == "test").then(|| joined(options))
}

/// Whether any table of dependencies, at any depth, names a crate from outside the repository.
fn downloads(table: &Value) -> bool {
    let is_remote = |spec: &Value| spec["path"].is_null() && spec["workspace"].is_null();
    table.as_object().into_iter().flatten().any(|(key, value)| match value.as_object() {
        Some(crates) if key.ends_with("dependencies") => crates.values().any(is_remote),
        _ => key != "metadata" && downloads(value),
    })
}
