//! The operator's `[bot]` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::conversation::address::Names;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The name that commands start with, after `@` or `/`. An App also answers to its slug.
    pub name: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self { name: "atlasbot".to_owned() }
    }
}

impl Settings {
    pub fn names(&self, app_slug: Option<&str>) -> Names {
        Names::new(&self.name, app_slug)
    }
}
