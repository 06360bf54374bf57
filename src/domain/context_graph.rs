//! A run's tasks, tool calls, errors and verdicts, computed from its ledger at each read.
//!
//! The coder gets it on every pass. It is a hint, and never gates.

use std::fmt;

use super::{ledger::Event, role::Role, stage::Stage};

/// How many of a task's last tool calls, and of a verdict's findings, are shown.
const SHOWN: usize = 12;

pub struct ContextGraph<'a>(pub &'a [Event]);

impl fmt::Display for ContextGraph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pass = 0;
        for event in self.0 {
            match event {
                Event::Entered { stage: Stage::Refine } => {
                    pass += 1;
                    writeln!(f, "refine pass {pass}")?;
                }
                Event::Entered { .. } | Event::RollbackIntended { .. } => {}
                Event::Dispatched { role, tools, fault, .. } => {
                    match fault {
                        Some(fault) => writeln!(f, "- {role} failed: {fault}")?,
                        None => writeln!(f, "- {role} finished")?,
                    }
                    // A critic's calls are its own business: the coder gets only its findings.
                    if matches!(role, Role::Coder) {
                        list(f, &tools[tools.len().saturating_sub(SHOWN)..])?;
                    }
                }
                Event::Judged { commit, status, blocking, gaps } => {
                    let (commit, count) = (commit.short(), blocking.len());
                    writeln!(f, "- {commit} is {status}: {count} blocking, {gaps} missing")?;
                    list(f, &blocking[..count.min(SHOWN)])?;
                }
                Event::RollbackCompleted { to } => writeln!(f, "- rolled back to {}", to.short())?,
            }
        }
        Ok(())
    }
}

fn list(f: &mut fmt::Formatter<'_>, items: &[String]) -> fmt::Result {
    items.iter().try_for_each(|item| writeln!(f, "  - {item}"))
}
