//! The package manager of a JavaScript project, and the version that the project pins.

use serde_json::Value;

use crate::languages::{
    listing::Listing,
    script::{Versions, numbers},
    shell::{on_host, quoted},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

pub(super) fn manifest(listing: &Listing, folder: &str) -> Value {
    serde_json::from_str(&listing.text(folder, "package.json")).unwrap_or_default()
}

pub(super) fn is_workspace(listing: &Listing, folder: &str) -> bool {
    !manifest(listing, folder)["workspaces"].is_null() || listing.has(folder, "pnpm-workspace.yaml")
}

impl Manager {
    pub const ALL: [Self; 4] = [Self::Npm, Self::Pnpm, Self::Yarn, Self::Bun];

    pub fn named(program: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|manager| manager.program() == program)
    }

    /// Returns the manager that package.json names, or else the one whose lock file is there.
    pub fn of(listing: &Listing, folder: &str) -> Self {
        let has = |name| listing.has(folder, name);
        if let Some(manager) = Self::ALL.into_iter().find(|it| it.pinned(listing, folder).is_some())
        {
            manager
        } else if has("pnpm-lock.yaml") || has("pnpm-workspace.yaml") {
            Self::Pnpm
        } else if has("package-lock.json") {
            Self::Npm
        } else if has("yarn.lock") {
            Self::Yarn
        } else if has("bun.lock") || has("bun.lockb") {
            Self::Bun
        } else {
            Self::Npm
        }
    }

    /// The manager whose lock file has this name.
    pub fn with_lock(name: &str) -> Option<Self> {
        match name {
            "package-lock.json" | "npm-shrinkwrap.json" => Some(Self::Npm),
            "pnpm-lock.yaml" => Some(Self::Pnpm),
            "yarn.lock" => Some(Self::Yarn),
            "bun.lock" => Some(Self::Bun),
            _ => None,
        }
    }

    /// The command that brings the lock file in line with the manifests, and runs no script.
    pub fn lock(self, listing: &Listing, folder: &str) -> &'static str {
        match self {
            Self::Npm => "npm install --package-lock-only --ignore-scripts",
            Self::Pnpm => "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
            Self::Yarn if is_berry(listing, folder) => {
                "yarn install --no-immutable --mode=update-lockfile"
            }
            Self::Yarn => "yarn install --ignore-scripts",
            Self::Bun => "bun install --lockfile-only --ignore-scripts",
        }
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::Yarn => "yarn",
            Self::Bun => "bun",
        }
    }

    /// The command that installs a project's dependencies, as its lock file has them.
    pub fn install(self, listing: &Listing, folder: &str) -> &'static str {
        let has = |name| listing.has(folder, name);
        match self {
            Self::Npm if has("package-lock.json") || has("npm-shrinkwrap.json") => {
                "npm ci || npm install --no-package-lock --legacy-peer-deps"
            }
            Self::Npm => "npm install --no-package-lock || npm install --legacy-peer-deps",
            Self::Pnpm if has("pnpm-lock.yaml") => "pnpm install --frozen-lockfile",
            Self::Pnpm => "pnpm install --no-lockfile",
            Self::Yarn if is_berry(listing, folder) && has("yarn.lock") => {
                "yarn install --immutable"
            }
            Self::Yarn if is_berry(listing, folder) => "yarn install --no-immutable",
            Self::Yarn => "yarn install --frozen-lockfile",
            Self::Bun => "bun install",
        }
    }

    /// The set-up step that provides the right version. There is none if the host's version will
    /// do.
    pub fn provide(self, listing: &Listing, folder: &str, asked: &Versions) -> Option<String> {
        let program = self.program();
        let version = (self.pinned(listing, folder).or_else(|| asked.get(program).cloned()))
            .filter(|version| version.starts_with(|c: char| c.is_ascii_digit()))
            .map(|version| version.trim_end_matches(".x").to_owned())
            .or_else(|| self.implied_version(listing, folder).map(str::to_owned));
        if version.is_none() && on_host(program).is_some() {
            return None;
        }
        let is_berry = self == Self::Yarn && is_berry(listing, folder);
        let package = if is_berry { "@yarnpkg/cli-dist" } else { program };
        let usual = if self == Self::Pnpm { "pnpm@10" } else { package };
        let mut words = vec![program.to_owned(), version.clone().unwrap_or_default()];
        words.extend(version.map(|version| format!("{package}@{version}")));
        words.push(usual.to_owned());
        Some(format!("package_manager {}", quoted(words)))
    }

    /// The version in package.json, which may be empty or a range.
    fn pinned(self, listing: &Listing, folder: &str) -> Option<String> {
        let package = manifest(listing, folder);
        let engine = &package["devEngines"]["packageManager"];
        let (name, version) = match package["packageManager"].as_str() {
            Some(pin) => pin.split_once('@').unwrap_or((pin, "")),
            None => (engine["name"].as_str()?, engine["version"].as_str().unwrap_or_default()),
        };
        let version = version.trim_start_matches(['^', '~']).split('+').next()?;
        (name == self.program()).then(|| version.to_owned())
    }

    /// The major version that can read the lock file, if the usual version cannot.
    fn implied_version(self, listing: &Listing, folder: &str) -> Option<&'static str> {
        match self {
            Self::Yarn => is_berry(listing, folder).then_some("4"),
            // Earlier versions refuse a workspace's file that holds only settings.
            Self::Pnpm
                if listing.has(folder, "pnpm-workspace.yaml")
                    && !listing.text(folder, "pnpm-workspace.yaml").contains("packages:") =>
            {
                Some("10")
            }
            Self::Pnpm => match numbers(listing.text(folder, "pnpm-lock.yaml").lines().next()?)[..]
            {
                [5, ..] => Some("7"),
                [6, ..] => Some("8"),
                _ => None,
            },
            Self::Npm | Self::Bun => None,
        }
    }
}

/// Whether the project is for Yarn 2 or later.
fn is_berry(listing: &Listing, folder: &str) -> bool {
    match Manager::Yarn.pinned(listing, folder) {
        Some(version) => numbers(&version).first().is_some_and(|major| *major > 1),
        None => listing.has(folder, ".yarnrc.yml"),
    }
}
