//! What the change does, at the head of a review's summary.

use super::{Markdown, counted, markdown::md};
use crate::domain::overview::{Overview, Part};

/// How the overview begins.
pub(super) const LABEL: &str = "**What it does:**";

/// A label of ours opens it, so that a model's words cannot pass for the verdict.
pub(super) fn text(Overview { summary, parts }: &Overview) -> Markdown {
    let size = |Part { stats, .. }: &Part| md!("{}, {}", counted(stats.files, "file"), stats);
    let name = |part: &Part| Markdown::code(&part.name);
    let table = if parts.iter().all(|part| part.summary.is_empty()) {
        Markdown::table([md!("Part"), md!("Size")], parts.iter().map(|it| [name(it), size(it)]))
    } else {
        let rows = parts.iter().map(|it| [name(it), size(it), Markdown::text(&it.summary)]);
        Markdown::table([md!("Part"), md!("Size"), md!("What changes")], rows)
    };
    Markdown::blocks([
        md!("**What it does:** {}", Markdown::long_text(summary)),
        Markdown::fold(&md!("The change in {}", counted(parts.len(), "part")), &table),
    ])
}
