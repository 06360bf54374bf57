//! A plan that waits for approval, and the nodes of a weave.

use super::{
    style::{Style, Tone},
    table::table,
};
use crate::domain::{
    id::ProposalId,
    outline::Outline,
    request::Request,
    text::{counted, one_line},
    weave::{
        outcome::{NodeReport, State},
        plan::Node,
    },
};

pub fn outline(style: Style, id: &ProposalId, request: &Request, outline: &Outline) -> String {
    let mut rows = vec![("Request", request.title().to_owned())];
    rows.extend(outline.commands.iter().map(|command| ("Must pass", command.clone())));
    if !outline.files.is_empty() {
        rows.push(("Likely files", outline.files.join(", ")));
    }
    rows.extend(outline.nodes.iter().map(|node| ("Part", planned(node))));
    let heading = format!("Plan {id} waits for approval. No code has been written.");
    let commands =
        format!("atlasbot approve {id}\natlasbot revise {id} \"<feedback>\"\natlasbot reject {id}");
    [
        style.block("", Tone::Strong, &heading),
        table(style, &rows),
        style.block("  ", Tone::Command, &commands),
    ]
    .join("\n")
}

/// One line with a node's state and task.
pub fn node(style: Style, report: &NodeReport) -> String {
    let (tone, mark) = match report.state {
        State::Waiting => (Tone::Faint, '·'),
        State::Running => (Tone::Normal, '▸'),
        State::Verified => (Tone::Good, '✔'),
        State::Blocked => (Tone::Bad, '✘'),
        State::Skipped => (Tone::Warning, '–'),
    };
    let attempts = match report.attempts {
        0 | 1 => String::new(),
        several => format!(" ({})", counted(several as usize, "attempt")),
    };
    let Node { id, intent, .. } = &report.node;
    let about = one_line(&format!("{id}: {}{attempts}", intent.lines().next().unwrap_or_default()));
    format!(
        "  {} {}\n",
        style.paint(tone, format!("{mark} {:8}", report.state)),
        style.paint(Tone::Normal, about)
    )
}

fn planned(node: &Node) -> String {
    let listed = |word: &str, items: &[String]| match items {
        [] => String::new(),
        _ => format!("; {word} {}", items.join(", ")),
    };
    format!(
        "{}: {}{}{}",
        node.id,
        node.intent,
        listed("in", &node.scope),
        listed("after", &node.deps)
    )
}
