//! A proposal at the local OUTPUT gate: its diff, and what to type next.

use super::ink::{Ink, Tone};
use crate::domain::{credentials, diff::Diff, proposal::Proposal};

/// The most lines of a diff that are shown.
const DIFF_LINES: usize = 200;

pub fn diff(ink: Ink, diff: &Diff) -> String {
    let text = credentials::scrub(&diff.to_string());
    let mut lines = text.lines();
    let shown = lines.by_ref().take(DIFF_LINES).map(|line| {
        let tone = match line.as_bytes() {
            [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => Tone::Strong,
            [b'+', ..] => Tone::Good,
            [b'-', ..] => Tone::Bad,
            [b'@', ..] => Tone::Faint,
            _ => Tone::Normal,
        };
        format!("  {}\n", ink.paint(tone, line))
    });
    let shown = String::from_iter(shown);
    match lines.count() {
        0 => shown,
        more => shown + &ink.block("  ", Tone::Faint, &format!("… {more} more lines")),
    }
}

pub fn next_steps(ink: Ink, proposal: &Proposal) -> String {
    let id = proposal.id();
    let commands = [
        format!("git diff {} {id}", proposal.head.short()),
        approval(proposal),
        format!("atlasbot revise {id} \"<feedback>\""),
        format!("atlasbot reject {id}"),
    ];
    let heading = format!("Proposal {id} waits for approval. Your branch is untouched.");
    ink.block("", Tone::Strong, &heading) + &ink.block("  ", Tone::Command, &commands.join("\n"))
}

/// The command that approves `proposal`.
pub fn approval(proposal: &Proposal) -> String {
    let flag = if proposal.is_verified() { "" } else { " --unverified" };
    format!("atlasbot approve {}{flag}", proposal.id())
}
