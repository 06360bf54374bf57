//! Findings as the workflow commands that annotate a GitHub Actions job.

use super::terminal::clean;
use crate::domain::{
    credentials::scrub,
    finding::{Finding, Side},
    receipt::Receipt,
};

/// The runner keeps this many annotations of each level from one step.
const PER_LEVEL: usize = 10;

const MESSAGE_CHARS: usize = 4000;

/// Annotates the worst findings and the gaps. Only what fails the check is an error.
pub fn of_receipt(receipt: &Receipt) -> String {
    let level_of = |finding: &Finding| match (finding.blocks(), finding.fails_the_check()) {
        (true, true) => "error",
        (true, false) => "warning",
        (false, _) => "notice",
    };
    let findings = |level| {
        let at_level = receipt.findings.iter().filter(move |finding| level_of(finding) == level);
        at_level.map(move |finding| of_finding(level, finding))
    };
    let title = [("title", "Missing evidence".to_owned())];
    let gaps = receipt.gaps.iter().map(|gap| command("warning", &title, &gap.0));
    findings("error")
        .take(PER_LEVEL)
        .chain(findings("warning").chain(gaps).take(PER_LEVEL))
        .chain(findings("notice").take(PER_LEVEL))
        .collect()
}

pub fn error(message: &str) -> String {
    command("error", &[("title", "atlasbot".to_owned())], message)
}

fn of_finding(level: &str, finding: &Finding) -> String {
    let line = |line: Option<u32>| Some(line.filter(|_| finding.side == Side::New)?.to_string());
    let properties = [
        ("file", finding.path.clone()),
        ("line", line(finding.line)),
        ("endLine", line(finding.end_line)),
        ("title", Some(format!("{} {}", finding.severity, finding.title))),
    ];
    let properties = properties.into_iter().filter_map(|(name, value)| Some((name, value?)));
    let message = [&finding.title, &finding.body, finding.output.as_deref().unwrap_or_default()];
    command(level, &Vec::from_iter(properties), message.join("\n").trim_end())
}

fn command(level: &str, properties: &[(&str, String)], message: &str) -> String {
    let properties = properties.iter().map(|(name, value)| {
        format!("{name}={}", escape(value).replace(':', "%3A").replace(',', "%2C"))
    });
    format!("::{level} {}::{}\n", Vec::from_iter(properties).join(","), escape(message))
}

fn escape(text: &str) -> String {
    let text = String::from_iter(scrub(&clean(text)).chars().take(MESSAGE_CHARS));
    text.replace('%', "%25").replace('\n', "%0A")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        finding::{Gap, Lens, Severity},
        receipt::RunKind,
        testing::receipt,
    };

    #[test]
    fn a_findings_text_cannot_leave_its_annotation() {
        let finding = Finding::floor("rule", Lens::DoesItRun, Severity::High, "")
            .at("a,line=9::b.py", Some(3))
            .saying("100%0A", "x\r\n::add-mask::y ##[error]z");
        let receipt = Receipt { findings: vec![finding], ..receipt(RunKind::Review) };
        assert_eq!(
            of_receipt(&receipt),
            "::error file=a%2Cline=9%3A%3Ab.py,line=3,title=HIGH 100%250A\
             ::100%250A%0Ax%0A: :add-mask: :y ## [error]z\n"
        );
    }

    #[test]
    fn no_more_are_written_than_the_runner_keeps() {
        let receipt = Receipt { gaps: vec![Gap::new("no tests"); 30], ..receipt(RunKind::Review) };
        assert_eq!(of_receipt(&receipt).lines().count(), PER_LEVEL);
    }
}
