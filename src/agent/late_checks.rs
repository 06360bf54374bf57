//! Brings the tests' results to a critic that began while they were running.

use super::{TaskContext, input::write_checks, packet::PacketBuilder};
use crate::domain::role::Role;

/// The name of the tool with which a critic waits for the results.
pub const TEST_RESULTS: &str = "test_results";

const SECTION_BYTES: usize = 8_000;

pub struct LateChecks<'a> {
    context: &'a TaskContext<'a>,
    role: Role,
    is_told: bool,
}

impl<'a> LateChecks<'a> {
    /// Returns `None` unless the task's packet lacks results that are on their way.
    pub fn new(context: &'a TaskContext, role: Role) -> Option<Self> {
        context.late_checks.map(|_| Self { context, role, is_told: false })
    }

    /// Blocks until there are results, and says so. Cancelling the run ends the tests, and this wait.
    pub fn wait(&self) -> &'static str {
        if let Some(checks) = self.context.late_checks {
            checks.wait();
        }
        if self.is_told { "You have had the results already." } else { "The tests have ended." }
    }

    /// The results as a part of a packet, the first time that they are there.
    pub fn news(&mut self) -> Option<String> {
        let checks = self.context.late_checks?.get().filter(|_| !self.is_told)?;
        let Role::Critic(critic) = self.role else { return None };
        self.is_told = true;
        let mut builder = PacketBuilder::new(self.role, self.context, SECTION_BYTES);
        write_checks(checks, critic, &mut builder);
        Some(builder.into_text())
    }
}
