//! `run_both`, for any back end: one task's budget of commands, and the report on each.

use std::{path::Path, time::Duration};

use anyhow::{Result, ensure};
use tokio_util::sync::CancellationToken;

use super::{Settings, TaskContext, fence::both_ends};
use crate::{
    domain::{role::Role, text::counted},
    floor::{BothSides, SideCommand, SideOutput},
};

/// The name by which an agent calls the tool.
pub const RUN_BOTH: &str = "run_both";

/// The most that is shown of what a command printed on one side.
const SIDE_BYTES: usize = 6_000;

/// One command gets only a share of the task's seconds, so that one that hangs leaves the rest.
const SHARES: u32 = 4;

const SPENT: &str = "The command was not run, since your budget for run_both is used up. Go on \
    from what you have seen.";

/// How much one task may run.
#[derive(Clone, Copy)]
pub struct RunLimits {
    calls: usize,
    time: Duration,
    time_for_one: Duration,
}

pub struct RunBoth<'a> {
    sides: &'a BothSides<'a>,
    left: RunLimits,
}

impl RunLimits {
    pub fn of(settings: &Settings) -> Self {
        let time = Duration::from_secs(settings.run_both_seconds);
        let time_for_one = Duration::from_secs(settings.shell_timeout_seconds).min(time / SHARES);
        Self { calls: settings.run_both_calls, time, time_for_one }
    }

    pub fn allow_a_call(self) -> bool {
        self.calls > 0 && !self.time.is_zero()
    }
}

impl<'a> RunBoth<'a> {
    /// Returns `None` if `role` may run no code here.
    pub fn new(context: &TaskContext<'a>, role: Role, limits: RunLimits) -> Option<Self> {
        let sides = context.both_sides.filter(|_| role.runs_both_sides())?;
        Some(Self { sides, left: limits })
    }

    /// Runs `script` on both sides, and says what happened. A command that fails is no error, and
    /// neither is a spent budget, so that asking again never costs the task its answer.
    pub fn call(
        &mut self,
        script: &str,
        add_files: &(dyn Fn(&Path) -> Result<()> + Sync),
        cancel: &CancellationToken,
    ) -> Result<String> {
        ensure!(!script.trim().is_empty(), "the command is empty");
        if !self.left.allow_a_call() {
            return Ok(SPENT.to_owned());
        }
        self.left.calls -= 1;
        let timeout = self.left.time.min(self.left.time_for_one);
        let [base, head] = self.sides.run(SideCommand { script, add_files, timeout, cancel })?;
        let taken = [&base, &head].into_iter().flatten().map(|output| output.elapsed).max();
        self.left.time = self.left.time.saturating_sub(taken.unwrap_or_default());

        let [(base_end, base), (head_end, head)] = [base, head].map(describe);
        let (calls, seconds) = (counted(self.left.calls, "call"), self.left.time.as_secs());
        // The endings come first, since a small context cuts the report from its end.
        Ok(format!(
            "base: {base_end}\nhead: {head_end}\nYou have {calls} and {seconds} s left.\n\n\
             --- output at base\n{base}\n\n--- output at head\n{head}"
        ))
    }
}

/// How one side ended, and what it printed.
fn describe(output: SideOutput) -> (String, String) {
    let (ending, printed) = match output {
        Ok(output) => (format!("the command {}", output.ending), output.printed()),
        Err(setup) => (
            format!("not run, since the set-up `{}` {}", setup.command, setup.ending),
            setup.output,
        ),
    };
    (ending, both_ends(printed.trim_matches('\n'), SIDE_BYTES))
}
