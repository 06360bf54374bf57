//! What is shown while a run is under way.

use super::{
    finding::headline,
    style::{Style, Tone},
};
use crate::domain::{
    evidence::cause::root_error, finding::Finding, stage::Stage, suite::TestResult, text::one_line,
    verdict::Verdict,
};

const MAX_FAILURES_SHOWN: usize = 10;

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

/// Such as "2 tests fail".
pub fn failure_count(tests: &[TestResult]) -> String {
    match tests.len() {
        1 => "1 test fails".to_owned(),
        count => format!("{count} tests fail"),
    }
}

/// The failures that are known before the review ends.
pub fn failing_tests(style: Style, tests: &[TestResult]) -> String {
    let headline = format!("✘ {} with the change. The review goes on.", failure_count(tests));
    let line = |test: &TestResult| {
        let text = one_line(&format!("{}: {}", test.id, root_error(test.said())));
        style.block("    ", Tone::Normal, text.trim_end_matches([':', ' ']))
    };
    let lines = String::from_iter(tests.iter().take(MAX_FAILURES_SHOWN).map(line));
    style.block("  ", Tone::Bad, &headline) + &lines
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
