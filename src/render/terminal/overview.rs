//! What the change does, at the head of a review's report.

use super::{
    style::{Style, Tone},
    table::table,
};
use crate::domain::{
    overview::{Overview, Part},
    text::{counted, one_line},
};

/// A label of ours opens it, so that a model's words cannot pass for the verdict.
pub(super) fn section(style: Style, Overview { summary, parts }: &Overview) -> String {
    let names = Vec::from_iter(parts.iter().map(|part| one_line(&part.name)));
    let account = |Part { stats, summary, .. }: &Part| {
        let size = format!("{}, {stats}", counted(stats.files, "file"));
        if summary.is_empty() { size } else { format!("{size}: {summary}") }
    };
    let rows = Vec::from_iter(names.iter().map(String::as_str).zip(parts.iter().map(account)));
    let label = style.paint(Tone::Strong, "What it does:");
    format!("{label} {}\n{}", style.paint(Tone::Normal, one_line(summary)), table(style, &rows))
}
