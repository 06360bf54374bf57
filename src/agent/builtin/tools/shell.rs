//! The coder's shell: one sandboxed command, with no network.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::look::OUTPUT_BYTES;
use crate::agent::{TaskContext, fence::both_ends};

#[derive(Deserialize)]
pub struct Shell {
    command: String,
}

impl Shell {
    pub fn run(self, context: &TaskContext, timeout: Duration) -> Result<String> {
        let sandbox = context.sandbox.context("there is no sandbox")?;
        let outcome = sandbox.run(context.writing_job(&self.command, timeout)?, context.cancel)?;
        let output = both_ends(&format!("{}{}", outcome.stdout, outcome.stderr), OUTPUT_BYTES);
        let report = format!("the command {}\n{output}", outcome.ending);
        ensure!(outcome.succeeded(), report);
        Ok(report)
    }
}
