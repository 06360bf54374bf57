//! One run of a test command.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a sandboxed command stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It exited by itself, with this code.
    Exited(i32),
    /// It died of this signal, which we did not send.
    Signalled(i32),
    TimedOut,
    OutOfMemory,
    TooManyProcesses,
    TooMuchOutput,
    Cancelled,
}

impl Ending {
    pub fn succeeded(self) -> bool {
        self == Self::Exited(0)
    }
}
