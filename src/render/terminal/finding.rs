//! One finding, with its proof.

use super::style::{Style, Tone};
use crate::{
    domain::{
        finding::{Finding, Severity, Source},
        text::one_line,
    },
    render::reproduction,
};

const MARGIN: &str = "    ";
const QUOTED: &str = "    │ ";

/// The most lines shown of a test or of its output. The receipt has the rest.
const QUOTED_LINES: usize = 30;

pub fn headline(style: Style, finding: &Finding) -> String {
    let tone = match finding.severity {
        Severity::Critical | Severity::High => Tone::Bad,
        Severity::Medium => Tone::Warning,
        Severity::Low => Tone::Faint,
    };
    let place = finding.location().map(|place| one_line(&place) + " ").unwrap_or_default();
    let title = style.paint(Tone::Strong, one_line(&finding.title));
    format!("{} {}{title}", style.paint(tone, finding.severity), style.paint(Tone::Normal, place))
}

pub fn in_full(style: Style, finding: &Finding) -> String {
    let basis = match finding.source {
        Source::Floor => "automatic check".to_owned(),
        Source::Critic => {
            format!("model critic, {}", reproduction::label(finding).unwrap_or("not proven"))
        }
    };
    let mut text = format!("{}\n", headline(style, finding));
    for (label, value) in reproduction::three_lines(finding).into_iter().flatten() {
        text += &style.block(MARGIN, Tone::Normal, &format!("{:8}{value}", format!("{label}:")));
    }
    text +=
        &style.block(MARGIN, Tone::Faint, &format!("{} · {basis} · {}", finding.rule, finding.id));
    text += &style.block(MARGIN, Tone::Normal, &finding.body);
    text += &style.block(MARGIN, Tone::Normal, &reproduction::caveat(finding).unwrap_or_default());
    for duplicate in &finding.duplicates {
        let also = format!("Also reported as: {}", one_line(&duplicate.title));
        text += &style.block(MARGIN, Tone::Faint, &also);
    }

    let mut quote = |label: &str, content: &str| text += &quotation(style, label, content);
    if let Some(edit) = finding.surviving_edit() {
        quote("This edit would pass your tests:", edit);
    } else if let Some(output) = &finding.output {
        quote("Output:", output);
    }
    if let (Some(_), Some(test), Some(trial)) = (finding.proof, &finding.reproducer, &finding.trial)
    {
        quote(&format!("The critic's test, {}:", test.path), &test.content);
        quote(
            if finding.upheld.is_some() { "Its result:" } else { "With the change:" },
            &trial.head,
        );
    }
    if let Some(suggestion) = &finding.suggestion {
        quote("Suggestion:", suggestion);
    }
    let result = reproduction::suggestion_result(finding).unwrap_or_default();
    text + &style.block(MARGIN, Tone::Normal, &result)
}

/// The command that gives a review's findings to the coder. It is empty if there are none.
pub fn offer_to_fix(style: Style, findings: &[Finding]) -> String {
    let Some(worst) = findings.first() else { return String::new() };
    let (heading, command) = match worst.blocks() {
        true => ("To have a model fix the blocking findings:", "atlasbot fix".to_owned()),
        false => ("To have a model fix a finding:", format!("atlasbot fix {}", worst.id)),
    };
    format!(
        "\n{}{}",
        style.block("", Tone::Strong, heading),
        style.block("  ", Tone::Command, &command)
    )
}

fn quotation(style: Style, label: &str, content: &str) -> String {
    let mut lines = Vec::from_iter(content.trim_end().lines());
    let omission = format!("… {} more lines", lines.len().saturating_sub(QUOTED_LINES));
    if lines.len() > QUOTED_LINES + 1 {
        // The middle is left out, since a failure's name tends to come first and its cause last.
        lines.splice(QUOTED_LINES / 3..lines.len() - QUOTED_LINES * 2 / 3, [omission.as_str()]);
    }
    style.block(MARGIN, Tone::Faint, label) + &style.block(QUOTED, Tone::Normal, &lines.join("\n"))
}
