//! What setting one tree up takes, and which of its files decide the result.

use std::collections::BTreeSet;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::{ECOSYSTEMS, Plan, in_folder, listing::Listing, plan::host_tools};
use crate::floor::paths::{join, split};

/// Defines the functions that steps may call.
const PRELUDE: &str = include_str!("setup.sh");

#[derive(Default)]
pub(super) struct Recipe {
    steps: Vec<String>,
    inputs: BTreeSet<String>,
    /// Whether the steps may build the project's own source, so that no other tree can share them.
    pub builds_source: bool,
    /// Whether the steps come from `verify.setup`.
    pub is_given: bool,
    /// The folders that Python must import the project from.
    pub import_roots: Vec<String>,
    /// The folders whose installed programs go on `PATH`.
    pub folders: BTreeSet<String>,
}

impl Recipe {
    pub fn new(listing: &Listing, plan: &Plan) -> Self {
        let mut recipe = Self::default();
        for project in &plan.projects {
            recipe.folders.insert(project.folder.clone());
            if let Some(ecosystem) = ECOSYSTEMS.iter().find(|e| e.name() == project.ecosystem) {
                ecosystem.set_up(listing, project, &mut recipe);
            }
        }
        if !plan.setup.is_empty() {
            recipe.steps.clear();
            let uses_pip = plan.setup.iter().any(|step| step.contains("pip"));
            if uses_pip || !recipe.import_roots.is_empty() {
                recipe.step("", "python_environment");
            }
            recipe.steps.extend(plan.setup.iter().cloned());
            (recipe.builds_source, recipe.is_given) = (true, true);
        }
        recipe
    }

    pub fn step(&mut self, folder: &str, command: &str) {
        let step = in_folder(folder, command);
        if !self.steps.contains(&step) {
            self.steps.push(step);
        }
    }

    /// Notes that the steps read every file under `folder` whose path from there is `wanted`.
    pub fn reads(&mut self, listing: &Listing, folder: &str, wanted: impl Fn(&str) -> bool) {
        let paths = listing.all_under(folder).filter(|path| wanted(path));
        self.inputs.extend(paths.map(|path| join(folder, path)));
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Each step, with the script that runs it.
    pub fn scripts(&self) -> impl Iterator<Item = (&str, String)> {
        self.steps.iter().map(|step| (step.as_str(), format!("{PRELUDE}\n{step}")))
    }

    /// Equal for two trees when setting up one serves the other.
    pub fn fingerprint(&self, listing: &Listing) -> Result<String> {
        let mut hash = Sha256::new();
        hash.update(format!("{PRELUDE} {:?} {}", self.steps, host_tools()));
        for path in &self.inputs {
            hash.update(format!("{path:?}"));
            let (folder, name) = split(path);
            let essence = ECOSYSTEMS.iter().find_map(|known| known.essence(listing, folder, name));
            hash.update(match essence {
                Some(essence) => Sha256::digest(essence.to_string()),
                None => Sha256::digest(listing.bytes(path)?),
            });
        }
        Ok(hex::encode(&hash.finalize()[..16]))
    }
}
