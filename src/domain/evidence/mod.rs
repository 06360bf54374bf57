//! What the floor observed, and what follows from it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Everything that the floor's test findings rest on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {}
