//! What a sweep found and read, in words that comments, the terminal and the dashboard share.

use super::evidence::Row;
use crate::domain::{
    receipt::Receipt,
    sweep::report::SweepReport,
    text::{counted, some_of},
};

/// The result in a few words, to follow the status.
pub fn outcome(receipt: &Receipt, report: &SweepReport) -> String {
    let found = match receipt.findings.len() {
        0 => None,
        bugs if receipt.blocking().next().is_some() => Some(counted(bugs, "proven bug")),
        bugs => Some(format!("{}, none of them severe", counted(bugs, "proven bug"))),
    };
    let covered = report.read.len() + report.read_before;
    match (found, receipt.gaps.is_empty()) {
        (Some(found), true) => found,
        (Some(found), false) => format!("{found}; the sweep is incomplete"),
        (None, false) if covered == 0 => "the sweep covered nothing".to_owned(),
        (None, false) => "the sweep is incomplete".to_owned(),
        (None, true) if report.read.is_empty() => {
            "no file has changed since it was swept, and no bug is open".to_owned()
        }
        (None, true) => format!("no bug was proven in {}", counted(report.files, "file")),
    }
}

pub fn rows(receipt: &Receipt, report: &SweepReport) -> Vec<Row> {
    let read = Vec::from_iter(report.read.iter().map(|file| &file.path));
    let scope = (!report.paths.is_empty()).then(|| format!(" in {}", some_of(&report.paths)));
    let share = format!("{} of {}", read.len(), counted(report.files, "source file"));
    let named = (!read.is_empty()).then(|| format!(", riskiest first: {}", some_of(&read)));
    let (new, kept, fixed) = (report.new.len(), report.kept.len(), receipt.fixed.len());
    let unless_zero = |count: usize, text: String| (count > 0).then_some(text);
    let claims =
        |count, why: &str| unless_zero(count, format!("{} {why}", counted(count, "claim")));
    let rows = [
        ("Read", Some(share + &scope.unwrap_or_default() + &named.unwrap_or_default())),
        (
            "Read before",
            unless_zero(
                report.read_before,
                format!("{}, unchanged since", counted(report.read_before, "file")),
            ),
        ),
        (
            "Still to read",
            unless_zero(
                receipt.unread.len(),
                format!("{}: {}", counted(receipt.unread.len(), "file"), some_of(&receipt.unread)),
            ),
        ),
        (
            "Since last time",
            unless_zero(kept + fixed, format!("{new} new, {fixed} closed, {kept} still open")),
        ),
        ("Unproven", claims(report.unproven, "with no reproducer that loads and fails")),
        ("Undecided", claims(report.undecided, "that could not be checked")),
        ("Off topic", claims(receipt.dropped, "about files that the sweep does not cover")),
    ];
    rows.into_iter().filter_map(|(label, result)| Some(Row { label, result: result? })).collect()
}
