//! The results of `atlasbot replay`: a row for each commit, the totals, and any problems.

use std::collections::BTreeSet;

use super::{
    finding::headline,
    report::mark,
    style::{Style, Tone, clean},
};
use crate::domain::{
    credentials::scrub,
    finding::Gap,
    receipt::Receipt,
    replay::{Commit, Reviewed},
    spend::Spend,
    text::{counted, one_line, shortened},
    verdict::Verdict,
};

const SUBJECT_CHARS: usize = 60;

/// The most blocking findings that are listed for one commit. Its receipt has them all.
const FINDINGS_LISTED: usize = 5;

/// The line of progress that opens a commit's review.
pub fn heading(number: usize, total: usize, commit: &Commit) -> String {
    format!("[{number}/{total}] {} {}\n", commit.id.short(), subject(commit))
}

/// The whole report. It is empty if no review finished.
pub fn report(style: Style, reviews: &[Reviewed]) -> String {
    if reviews.is_empty() {
        return String::new();
    }
    let sections = [
        table(style, reviews),
        style.block("", Tone::Strong, &totals(reviews)),
        section(style, Tone::Bad, "Blocking findings", blocking(style, reviews)),
        section(style, Tone::Warning, "Missing evidence", gaps(style, reviews)),
        section(style, Tone::Bad, "Errors", errors(style, reviews)),
    ];
    Vec::from_iter(sections.into_iter().filter(|section| !section.is_empty())).join("\n")
}

fn table(style: Style, reviews: &[Reviewed]) -> String {
    let width = reviews.iter().map(|it| it.commit.id.short().len()).max().unwrap_or_default();
    let header =
        format!("{:width$}  Verdict       Blocking  Advice  Missing      Time  Subject", "Commit");
    let rows = reviews.iter().map(|Reviewed { commit, result }| {
        let (tone, verdict, figures) = match result {
            Ok(receipt) => {
                let (tone, mark) = mark(receipt.verdict());
                let blocking = receipt.blocking().count();
                let (advice, gaps) = (receipt.findings.len() - blocking, receipt.gaps.len());
                let figures =
                    format!("{blocking:8}  {advice:6}  {gaps:7}  {:6.1} s", seconds(receipt));
                (tone, format!("{mark} {}", receipt.status), figures)
            }
            Err(_) => (Tone::Bad, "- ERROR".to_owned(), String::new()),
        };
        let verdict = style.paint(tone, format!("{verdict:12}"));
        format!("{}  {verdict}  {figures:35}  {}\n", commit.id.short(), subject(commit))
    });
    style.block("", Tone::Faint, &header) + &String::from_iter(rows)
}

fn totals(reviews: &[Reviewed]) -> String {
    let with = |verdict| receipts(reviews).filter(|(_, it)| it.verdict() == verdict).count();
    let counts = [
        (with(Verdict::Clean), "VERIFIED"),
        (with(Verdict::Blocked), "blocked"),
        (with(Verdict::Disputed), "disputed by a model critic"),
        (with(Verdict::Incomplete), "with evidence missing"),
        (reviews.iter().filter(|it| it.result.is_err()).count(), "not reviewed"),
    ];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let counts = Vec::from_iter(counts.map(|(count, words)| format!("{count} {words}"))).join(", ");
    let time = receipts(reviews).fold(0.0, |time, (_, receipt)| time + seconds(receipt));
    let mut line = format!("{} in {time:.1} s: {counts}.", counted(reviews.len(), "commit"));

    let spend: Spend = receipts(reviews).map(|(_, receipt)| receipt.spend).sum();
    match spend.in_words(|tokens| tokens.to_string()) {
        Some(_) if spend.tokens() == 0 => line += " The agent's spend is unknown.",
        Some(tokens) => line += &format!(" The model used {tokens}."),
        None => {}
    }
    let left_out = BTreeSet::from_iter(receipts(reviews).flat_map(|(_, it)| it.left_out.clone()));
    if !left_out.is_empty() {
        line += &format!(" Left out: {}.", one_line(&Vec::from_iter(left_out).join("; ")));
    }
    line
}

fn blocking(style: Style, reviews: &[Reviewed]) -> String {
    let mut lines = String::new();
    for (commit, receipt) in receipts(reviews) {
        let (id, mut findings) = (commit.id.short(), receipt.blocking());
        for finding in findings.by_ref().take(FINDINGS_LISTED) {
            lines += &format!("  {id}  {}\n", headline(style, finding));
        }
        if let more @ 1.. = findings.count() {
            lines += &format!("  {id}  and {more} more\n");
        }
    }
    lines
}

/// Lists each gap once, at the first commit that has it.
fn gaps(style: Style, reviews: &[Reviewed]) -> String {
    let mut seen = BTreeSet::<&Gap>::new();
    let mut lines = String::new();
    for (commit, receipt) in receipts(reviews) {
        for gap in receipt.gaps.iter().filter(|gap| seen.insert(gap)) {
            let with_it = receipts(reviews).filter(|(_, other)| other.gaps.contains(gap));
            lines += &match with_it.count() - 1 {
                0 => format!("  {}\n", commit.id.short()),
                more => format!("  {} and {}\n", commit.id.short(), counted(more, "later commit")),
            };
            lines += &style.block("    ", Tone::Normal, &gap.0);
        }
    }
    lines
}

fn errors(style: Style, reviews: &[Reviewed]) -> String {
    let lines = reviews.iter().filter_map(|Reviewed { commit, result }| {
        let error = style.paint(Tone::Normal, one_line(result.as_ref().err()?));
        Some(format!("  {}  {error}\n", commit.id.short()))
    });
    lines.collect()
}

fn section(style: Style, tone: Tone, title: &str, lines: String) -> String {
    if lines.is_empty() { lines } else { style.block("", tone, title) + &lines }
}

fn receipts(reviews: &[Reviewed]) -> impl Iterator<Item = (&Commit, &Receipt)> {
    reviews.iter().filter_map(|it| Some((&it.commit, it.result.as_ref().ok()?)))
}

fn subject(commit: &Commit) -> String {
    shortened(&clean(&one_line(&scrub(commit.subject()))), SUBJECT_CHARS)
}

fn seconds(receipt: &Receipt) -> f64 {
    receipt.finished.duration_since(receipt.started).as_secs_f64()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        receipt::RunKind,
        testing::{receipt, sha},
        text::misleads,
    };

    fn reviewed(id: char, message: &str, result: Result<Receipt, String>) -> Reviewed {
        Reviewed {
            commit: Commit { id: sha(id), parent: sha('0'), message: message.into() },
            result,
        }
    }

    #[test]
    fn a_gap_that_commits_share_is_said_once_and_an_error_has_its_row() {
        let gaps = vec![Gap::new("No test ran.")];
        let incomplete =
            || Ok(Receipt { gaps: gaps.clone(), ..receipt(RunKind::Review) }.conclude());
        let reviews = [
            reviewed('a', "One", incomplete()),
            reviewed('b', "Two", Err("an object is missing".into())),
            reviewed('c', "Three", incomplete()),
        ];
        let text = report(Style::Plain, &reviews);
        assert_eq!(text.matches("No test ran.").count(), 1, "{text}");
        for part in ["a and 1 later commit", "- ERROR", "2 with evidence missing, 1 not reviewed"] {
            assert!(text.contains(part), "no {part:?} in {text}");
        }
    }

    #[test]
    fn a_subject_stays_one_short_line_of_text() {
        let message = format!("\x1b]0;title\x07\r##[error]\u{202e}{}\n\nBody", "x".repeat(500));
        let text = report(Style::Plain, &[reviewed('a', &message, Ok(receipt(RunKind::Review)))]);
        assert!(!text.contains(misleads) && !text.contains("##[") && !text.contains("Body"));
        assert!(text.lines().nth(1).unwrap().ends_with("x…"), "{text}");
    }
}
