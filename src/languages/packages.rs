//! What a language knows about its projects and their package managers.

use std::collections::BTreeSet;

use super::{listing::Listing, paths::join, script::Versions, shell::in_folder};

pub trait Packages {
    /// The name that tells this language from the others.
    fn name(&self) -> &'static str;

    /// The programs that a command names when it needs this language.
    fn programs(&self) -> &'static [&'static str];

    fn layout(&self) -> &'static Layout;

    /// The folders that each hold one project, or one workspace. The root is `""`.
    fn folders(&self, listing: &Listing) -> Vec<String>;

    /// Whether a change to the project in `other` can break the one in `folder`.
    fn depends_on(&self, _listing: &Listing, _folder: &str, _other: &str) -> bool {
        true
    }

    /// The commands that install what the project's manifests declare, from its own folder.
    fn declared_installs(&self, listing: &Listing, project: &Project) -> Vec<String>;

    /// Adds the tools that the project needs, and the files that its installs read.
    /// `installs` will run after those tools, from the repository's root.
    fn set_up(&self, listing: &Listing, project: &Project, installs: &[String], setup: &mut Setup);

    /// If the file `name` in `folder` is a lock file, the steps of set-up that bring it in line with
    /// its manifest. They keep the versions that it pins, where the tool can.
    fn lock_steps(&self, _listing: &Listing, _folder: &str, _name: &str) -> Option<Vec<String>> {
        None
    }

    /// The part of a manifest that set-up reads. An edit to the rest causes no new install.
    fn setup_input(
        &self,
        _listing: &Listing,
        _folder: &str,
        _name: &str,
    ) -> Option<serde_json::Value> {
        None
    }
}

/// Where a language's tools keep what they install, and what they must be told.
pub struct Layout {
    /// The files in a project's folder that may refer to other projects.
    pub manifests: &'static [&'static str],
    /// Shell functions for the steps of set-up. `project/setup.sh` says what they can rely on.
    pub functions: &'static str,
    /// Variables for set-up and tests alike.
    pub variables: &'static [(&'static str, &'static str)],
    /// Variables for tests, without which a tool waits for a network that they don't have.
    pub offline: &'static [(&'static str, &'static str)],
    /// Variables that name a folder of downloads, which checkouts share and can only read.
    pub stores: &'static [(&'static str, &'static str)],
    /// Variables that name a folder of which each checkout gets its own copy.
    pub outputs: &'static [(&'static str, &'static str)],
    /// These are like `outputs`, but each is set only once set-up has made its folder.
    pub environments: &'static [(&'static str, &'static str)],
    /// The folders that hold programs, relative to the stores, the outputs or a project's folder.
    pub program_folders: &'static [&'static str],
    /// The names of what installing adds to a checkout, and that does not depend on its source.
    pub installed: &'static [&'static str],
    /// The names of folders in which a runtime keeps compiled code, which it checks against the
    /// source by itself.
    pub caches: &'static [&'static str],
}

impl Layout {
    pub const EMPTY: Self = Self {
        manifests: &[],
        functions: "",
        variables: &[],
        offline: &[],
        stores: &[],
        outputs: &[],
        environments: &[],
        program_folders: &[],
        installed: &[],
        caches: &[],
    };
}

/// One folder that one package manager is responsible for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Project {
    pub language: &'static str,
    pub folder: String,
    pub installs: Installs,
    pub versions: Versions,
    /// The commands that will run in the project. They may need a tool that it does not declare.
    pub commands: Vec<String>,
}

/// How a project gets its dependencies.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Installs {
    /// Each tree's manifests say what its tests need.
    #[default]
    Declared,
    /// The manifests are followed, and every optional dependency is installed too.
    Everything,
    /// One of the repository's scripts installs with these commands. They start from the root.
    Scripted(Vec<String>),
    /// `verify.setup` installs with these commands, and nothing else but tools may be installed.
    Given(Vec<String>),
}

/// The steps that set one tree up. Each command starts from the repository's root.
#[derive(Default)]
pub struct Setup {
    /// These commands install toolchains and package managers.
    pub tools: Vec<String>,
    /// These commands install dependencies.
    pub installs: Vec<String>,
    /// These commands build the tree's own source, and so run in each checkout.
    pub builds: Vec<String>,
    /// Whether the installs copy some of the tree's source, so that no other tree can share them.
    pub installs_source: bool,
    /// The files that the tools and the installs read.
    pub inputs: BTreeSet<String>,
    /// Any other facts that decide the result of the tools and the installs.
    pub facts: BTreeSet<String>,
    /// Variables that list folders of the checkout, each with one of those folders.
    pub search_paths: Vec<(&'static str, String)>,
}

impl Setup {
    pub fn tool(&mut self, folder: &str, command: &str) {
        add(&mut self.tools, in_folder(folder, command));
    }

    pub fn install(&mut self, folder: &str, command: &str) {
        add(&mut self.installs, in_folder(folder, command));
    }

    pub fn build(&mut self, folder: &str, command: &str) {
        add(&mut self.builds, in_folder(folder, command));
    }

    /// Notes that the steps read every file under `folder` whose path from there is `wanted`.
    pub fn reads(&mut self, listing: &Listing, folder: &str, wanted: impl Fn(&str) -> bool) {
        let paths = listing.all_under(folder).filter(|path| wanted(path));
        self.inputs.extend(paths.map(|path| join(folder, path)));
    }
}

/// Adds `item` to the end of `list`, unless it is there already.
pub fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
