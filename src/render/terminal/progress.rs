//! What is shown while a run is under way.

use super::{
    finding::headline,
    style::{Style, Tone},
};
use crate::domain::{finding::Finding, stage::Stage, verdict::Verdict};

/// Describes what happens in `stage`. Returns `None` for the stages that take no time.
pub fn activity(stage: Stage) -> Option<&'static str> {
    match stage {
        Stage::Grounded => Some("A model reads the repository"),
        Stage::Coded => Some("The coder, a model, writes the change"),
        Stage::Verified => Some("The change is checked"),
        Stage::Decomposed => Some("The work is split into parts"),
        Stage::Schedule => Some("The coders write their parts"),
        Stage::Integrate => Some("The parts are combined and checked together"),
        Stage::Repair => Some("A coder repairs the combination"),
        Stage::Init
        | Stage::Budgeted
        | Stage::Aggregate
        | Stage::IntentCaptured
        | Stage::Clarify
        | Stage::Triaged
        | Stage::Refine
        | Stage::Output => None,
    }
}

/// The result of one pass.
pub fn judgement(style: Style, verdict: Verdict, blocking: &[Finding]) -> String {
    let (tone, words) = match verdict {
        Verdict::Clean => (Tone::Good, "✔ Nothing blocks"),
        Verdict::Incomplete => (Tone::Warning, "? Evidence is missing"),
        Verdict::Disputed => (Tone::Warning, "! A model critic objects"),
        Verdict::Blocked => (Tone::Bad, "✘ Blocked by these findings"),
    };
    let reasons = blocking.iter().map(|finding| format!("    {}\n", headline(style, finding)));
    format!("  {}\n{}", style.paint(tone, words), String::from_iter(reasons))
}
