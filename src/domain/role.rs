//! The roles that a model can be asked to take.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lens::Lens;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Scout,
    Planner,
    Coder,
    Verifier,
    /// Answers a maintainer's question.
    Explainer,
    #[serde(untagged)]
    Critic(Critic),
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Critic {
    Correctness,
    CodeQuality,
    Security,
    /// Checks that the nodes of a weave work together.
    Integration,
    /// One of a plugin's agents.
    Plugin,
}

/// How capable a model the work calls for.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Small,
    #[default]
    Standard,
    Large,
}

impl Role {
    /// Whether the role judges behaviour, and so may run code at base and at head.
    pub fn runs_both_sides(self) -> bool {
        match self {
            Self::Critic(critic) => critic.lens() != Lens::CodeQuality,
            role => role == Self::Verifier,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Scout => "scout",
            Self::Planner => "planner",
            Self::Coder => "coder",
            Self::Verifier => "verifier",
            Self::Explainer => "explainer",
            Self::Critic(Critic::Correctness) => "correctness",
            Self::Critic(Critic::CodeQuality) => "code-quality",
            Self::Critic(Critic::Security) => "security",
            Self::Critic(Critic::Integration) => "integration",
            Self::Critic(Critic::Plugin) => "plugin",
        }
    }
}

impl Critic {
    /// The critics that read every change.
    pub const PANEL: [Self; 3] = [Self::Correctness, Self::CodeQuality, Self::Security];

    /// The lens under which this critic's findings are filed.
    pub fn lens(self) -> Lens {
        match self {
            Self::Correctness | Self::Integration => Lens::Correctness,
            Self::CodeQuality | Self::Plugin => Lens::CodeQuality,
            Self::Security => Lens::Security,
        }
    }

    /// Whether this critic is shown the floor's findings under `lens`.
    pub fn answers_for(self, lens: Lens) -> bool {
        match lens {
            Lens::CodeQuality | Lens::Security => self.lens() == lens,
            _ => self.lens() == Lens::Correctness,
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Critic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Role::Critic(*self).fmt(f)
    }
}
