//! A receipt as a person reads it: the verdict, the findings and gaps, then the evidence.

use super::{
    expectations, finding, overview, plan,
    style::{Style, Tone},
    table::table,
};
use crate::{
    domain::{
        receipt::Receipt,
        text::{counted, one_line},
        verdict::Verdict,
    },
    render::{evidence, reproduction::dispute, sweep},
};

const MARGIN: &str = "  ";

/// The most skipped files that are named. The receipt has them all.
const NAMED_FILES: usize = 5;

pub fn report(style: Style, receipt: &Receipt) -> String {
    let mut sections =
        Vec::from_iter(receipt.overview.iter().map(|it| overview::section(style, it)));
    sections.push(format!("{}\n", verdict(style, receipt)));
    sections.extend(receipt.findings.iter().map(|found| finding::in_full(style, found)));
    if !receipt.gaps.is_empty() {
        let gaps = receipt.gaps.iter().map(|gap| {
            // Settings are not indented, since the spaces would be pasted into multi-line strings.
            let (reason, settings) = gap.parts();
            let settings =
                settings.map(|text| format!("\n{}\n", style.block("", Tone::Command, text)));
            style.block(MARGIN, Tone::Normal, reason) + &settings.unwrap_or_default()
        });
        sections
            .push(style.block("", Tone::Warning, "Missing evidence") + &String::from_iter(gaps));
    }
    sections.extend(expectations::section(style, &receipt.evidence));
    if !receipt.nodes.is_empty() {
        sections.push(receipt.nodes.iter().map(|node| plan::node(style, node)).collect());
    }
    sections.push(table(style, &facts(receipt)));
    sections.join("\n")
}

/// The verdict on one line. Clean, blocked and incomplete look different even without colour.
pub fn verdict(style: Style, receipt: &Receipt) -> String {
    let blocking = counted(receipt.blocking().count(), "blocking finding");
    let (tone, mark) = mark(receipt.verdict());
    let cause = match receipt.verdict() {
        _ if let Some(report) = &receipt.evidence.sweep => sweep::outcome(receipt, report),
        Verdict::Clean => "nothing blocks".to_owned(),
        Verdict::Incomplete => "some evidence is missing".to_owned(),
        Verdict::Disputed => format!("{blocking} from a model critic, {}", dispute(receipt)),
        Verdict::Blocked => blocking,
    };
    let mut line = format!("{}: {cause}.", style.paint(tone, format!("{mark} {}", receipt.status)));
    if !receipt.left_out.is_empty() {
        let left_out = one_line(&receipt.left_out.join("; "));
        line +=
            &style.paint(Tone::Normal, format!(" Left out: {}.", left_out.trim_end_matches('.')));
    }
    line
}

/// The colour and the sign that stand for `verdict`.
pub(super) fn mark(verdict: Verdict) -> (Tone, char) {
    match verdict {
        Verdict::Clean => (Tone::Good, '✔'),
        Verdict::Incomplete => (Tone::Warning, '?'),
        Verdict::Disputed => (Tone::Warning, '!'),
        Verdict::Blocked => (Tone::Bad, '✘'),
    }
}

fn facts(receipt: &Receipt) -> Vec<(&'static str, String)> {
    let (base, examined) = (receipt.base.short(), receipt.examined().short());
    let size = format!("{}, {}", counted(receipt.stats.files, "file"), receipt.stats);
    let mut facts = vec![match receipt.evidence.sweep {
        Some(_) => ("Commit", examined.to_owned()),
        None => ("Change", format!("{base}..{examined}: {size}")),
    }];
    facts.extend(receipt.summary.iter().map(|summary| ("The coder says", summary.clone())));
    facts.extend(evidence::rows(receipt).into_iter().map(|row| (row.label, row.result)));
    facts.extend(receipt.assumptions.iter().map(|assumption| ("Assumed", assumption.clone())));
    if !receipt.refuted.is_empty() {
        facts.push(("Refuted", counted(receipt.refuted.len(), "finding")));
    }
    if !receipt.skipped.is_empty() {
        facts.push(("Not read", skipped(receipt)));
    }
    facts.push(("Run", cost(receipt)));
    facts
}

fn skipped(receipt: &Receipt) -> String {
    let named = receipt.skipped.iter().take(NAMED_FILES);
    let named = Vec::from_iter(named.map(|file| format!("{} ({})", file.path, file.reason)));
    match receipt.skipped.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

fn cost(receipt: &Receipt) -> String {
    let seconds = receipt.finished.duration_since(receipt.started).as_secs_f64();
    let mut parts = vec![receipt.run.to_string(), format!("{seconds:.1} s")];
    if receipt.passes > 0 {
        parts.push(counted(receipt.passes as usize + 1, "attempt"));
    }
    parts.extend(receipt.spend.in_words(|tokens| tokens.to_string()));
    if receipt.spend.dollars > 0.0 {
        parts.push(format!("${:.2}", receipt.spend.dollars));
    }
    parts.extend(receipt.sandbox.map(|sandbox| format!("sandbox: {sandbox}")));
    parts.join(" · ")
}
