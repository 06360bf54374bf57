//! What to type after a sweep.

use super::style::{Style, Tone};
use crate::domain::receipt::Receipt;

pub fn next_steps(style: Style, receipt: &Receipt) -> String {
    let paths = receipt.evidence.sweep.iter().flat_map(|report| &report.paths);
    let again = if paths.count() == 0 { "atlasbot sweep" } else { "atlasbot sweep PATH..." };
    let steps = [
        (
            !receipt.findings.is_empty(),
            "To have a model fix them all, or one:",
            "atlasbot fix [FINDING]",
        ),
        (!receipt.unread.is_empty(), "To go on with the files that are left:", again),
    ];
    let steps = steps.into_iter().filter(|(applies, ..)| *applies).map(|(_, heading, command)| {
        let heading = style.block("", Tone::Strong, heading);
        format!("\n{heading}{}", style.block("  ", Tone::Command, command))
    });
    steps.collect()
}
