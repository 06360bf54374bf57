//! The cures that are mechanical, and so need no model.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::symptom::Limit;
use crate::domain::{id::AdviceId, policy};

/// The folder of the skills that a repository keeps for us.
pub(super) const SKILLS: &str = ".agents/skills/";

/// The advice that a run carries out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Applied {
    pub id: AdviceId,
    /// The edit to make. If the request is for a coder, it is made only where no coder's change
    /// can be had.
    pub edit: Option<Edit>,
}

/// An edit of atlasbot's own configuration.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Edit {
    /// Adds a test to `verify.known_failures`.
    AcceptFailure { test: String },
    /// Adds an entry to `review.dismiss`.
    Dismiss { rule: String, path: Option<String> },
    /// Adds an entry to `review.instructions`.
    Instruct { path: String, text: String },
    /// Sets a limit to a number.
    Raise { limit: Limit, to: String },
    /// Takes a command out of `sast.tools`.
    DropTool { command: String },
    /// Deletes a skill's folder.
    RemoveSkill { folder: String },
}

impl Edit {
    /// The file or folder that it changes.
    pub fn path(&self) -> &str {
        match self {
            Self::RemoveSkill { folder } => folder,
            _ => policy::FILE,
        }
    }

    /// What it does, as the subject of a commit.
    pub fn title(&self) -> String {
        match self {
            Self::AcceptFailure { test } => format!("Add `{test}` to `verify.known_failures`"),
            Self::Dismiss { rule, path: None } => format!("Add `{rule}` to `review.dismiss`"),
            Self::Dismiss { rule, path: Some(path) } => {
                format!("Add `{rule}` in `{path}` to `review.dismiss`")
            }
            Self::Instruct { .. } => "Add what was dismissed to `review.instructions`".to_owned(),
            Self::Raise { limit, to } => format!("Raise `limits.{}` to {to}", limit.key()),
            Self::DropTool { command } => format!("Remove `{command}` from `sast.tools`"),
            Self::RemoveSkill { folder } => format!("Remove the skill in `{folder}`"),
        }
    }
}

/// Whether only atlasbot reads the file, so that no test can tell anything about a change to it.
pub fn is_own_configuration(path: &str) -> bool {
    path == policy::FILE || path.starts_with(SKILLS)
}
