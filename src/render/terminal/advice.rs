//! Advice, for a terminal.

use super::style::{Style, Tone};
use crate::domain::advice::Advice;

pub fn list(style: Style, advice: &[Advice]) -> String {
    if advice.is_empty() {
        return "There is no advice. It appears once the same trouble has come up in three runs.\n"
            .to_owned();
    }
    let piece = |piece: &Advice| {
        let heading = style.block("", Tone::Strong, &format!("{}  {}", piece.id, piece.title));
        let (summary, times) = piece.evidence.split_once('\n').unwrap_or((&piece.evidence, ""));
        let evidence =
            style.block("  ", Tone::Normal, summary) + &style.block("    ", Tone::Faint, times);
        format!("{heading}{evidence}{}", cure(style, piece))
    };
    Vec::from_iter(advice.iter().map(piece)).join("\n")
}

/// The lines that follow a review's report.
pub fn mention(style: Style, piece: &Advice) -> String {
    let heading = style.block("", Tone::Strong, &format!("Advice: {}", piece.title));
    let summary =
        style.block("  ", Tone::Normal, piece.evidence.lines().next().unwrap_or_default());
    format!("\n{heading}{summary}{}", cure(style, piece))
}

/// A command's argument may hold a person's words, so it is quoted for the shell.
fn cure(style: Style, piece: &Advice) -> String {
    let command = piece.command.as_deref().and_then(|command| command.split_once(' '));
    let command = command.map(|(name, argument)| {
        let argument = shlex::try_quote(argument).unwrap_or_default();
        style.block("    ", Tone::Command, &format!("atlasbot {name} {argument}"))
    });
    style.block("  ", Tone::Normal, &piece.cure) + &command.unwrap_or_default()
}
