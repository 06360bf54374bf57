//! A run's tasks, tool calls, errors and verdicts, computed from its ledger at each read.
//!
//! The coder gets it on every pass. It is a hint, and never gates.

use std::{collections::BTreeMap, fmt};

use super::{
    ledger::{Entry, Event},
    role::Role,
    stage::Stage,
};

/// How many of a task's last tool calls, and of a verdict's findings, are shown.
const SHOWN: usize = 12;

/// Shows the entries that it is given, those of a weave's nodes under their names.
pub struct ContextGraph<'a>(pub &'a [Entry]);

impl fmt::Display for ContextGraph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lanes = BTreeMap::<_, Vec<_>>::new();
        for entry in self.0 {
            lanes.entry(&entry.lane).or_default().push(&entry.event);
        }
        for (lane, events) in lanes {
            lane.iter().try_for_each(|lane| writeln!(f, "part {lane}"))?;
            show(f, &events)?;
        }
        Ok(())
    }
}

fn show(f: &mut fmt::Formatter<'_>, events: &[&Event]) -> fmt::Result {
    let mut pass = 0;
    for event in events {
        match event {
            Event::Entered { stage: Stage::Refine } => {
                pass += 1;
                writeln!(f, "refine pass {pass}")?;
            }
            Event::Entered { .. }
            | Event::Settled
            | Event::Resumed
            | Event::RollbackIntended { .. } => {}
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

fn list(f: &mut fmt::Formatter<'_>, items: &[String]) -> fmt::Result {
    items.iter().try_for_each(|item| writeln!(f, "  - {item}"))
}
