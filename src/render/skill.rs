//! The evidence of `learn` in a few rows, for comments and the terminal.

use crate::domain::{learn::proof::SkillEvidence, text::some_of};

/// Each row's label, and its text if it has any.
pub fn rows(evidence: &SkillEvidence) -> [(&'static str, Option<String>); 3] {
    let valid = evidence.changed.iter().filter(|skill| skill.fault.is_none());
    let valid = Vec::from_iter(valid.map(|skill| &skill.folder));
    let selected = Vec::from_iter(evidence.selected.iter().map(|skill| &skill.name));
    let selection = match evidence.chosen() {
        Some(chosen) if selected.first() == Some(&&chosen.name) => {
            format!("A request on the topic gets `{}`", chosen.name)
        }
        Some(chosen) => {
            format!("A request on the topic gets `{}`, after `skills.pin`", chosen.name)
        }
        None if selected.is_empty() => "A request on the topic gets no skill".to_owned(),
        None => format!("A request on the topic gets {}", some_of(&selected)),
    };
    let caution = "No test or critic checks what a skill says. Read it before you approve.";
    let rows = [("Valid", some_of(&valid)), ("Selection", selection), ("Note", caution.to_owned())];
    rows.map(|(label, text)| (label, (!valid.is_empty()).then_some(text)))
}
