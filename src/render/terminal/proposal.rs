//! A proposal at the local OUTPUT gate: its diff, and what to type next.

use super::style::{Style, Tone};
use crate::domain::{
    acceptance, credentials, diff::Diff, proposal::Proposal, repair::conflicts::NoMerge,
};

/// The most lines of a diff that are shown.
const DIFF_LINES: usize = 200;

pub fn diff(style: Style, diff: &Diff) -> String {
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
        format!("  {}\n", style.paint(tone, line))
    });
    let shown = String::from_iter(shown);
    match lines.count() {
        0 => shown,
        more => shown + &style.block("  ", Tone::Faint, &format!("… {more} more lines")),
    }
}

pub fn next_steps(style: Style, proposal: &Proposal) -> String {
    let id = proposal.id();
    let commands = [
        match proposal.receipt.request.merge {
            Some(_) => format!("git show --remerge-diff {id}"),
            None => format!("git diff {} {id}", proposal.head.short()),
        },
        approval(proposal),
        format!("atlasbot revise {id} \"<feedback>\""),
        format!("atlasbot reject {id}"),
    ];
    let acceptance = acceptance::feedback(&proposal.receipt).map(|feedback| {
        let command = format!("atlasbot revise {id} '{}'", feedback.replace('\'', r"'\''"));
        style.block("", Tone::Strong, "If this is what you meant, accept it:")
            + &style.block("  ", Tone::Command, &command)
    });
    let heading = format!("Proposal {id} waits for approval. Your branch is untouched.");
    style.block("", Tone::Strong, &heading)
        + &style.block("  ", Tone::Command, &commands.join("\n"))
        + &acceptance.unwrap_or_default()
}

/// Why no merge was made, and what to type next.
pub fn no_merge(why: &NoMerge) -> String {
    let next = match why {
        NoMerge::UpToDate(_) => None,
        NoMerge::ByHand(branch, _) => Some(format!("Run `git merge {branch}`.")),
        NoMerge::Outdated(branch, _) => {
            Some(format!("Run `atlasbot fix conflicts --base {branch}`."))
        }
    };
    Vec::from_iter([why.to_string()].into_iter().chain(why.details()).chain(next)).join(" ")
}

/// The command that approves `proposal`.
pub fn approval(proposal: &Proposal) -> String {
    let flag = if proposal.is_verified() { "" } else { " --unverified" };
    format!("atlasbot approve {}{flag}", proposal.id())
}
