//! Turns the corners that a change cut into findings.

use std::collections::BTreeMap;

use super::{
    Rule,
    inspection::{Corner, CornerKind},
    judge::{Analysis, Judgement},
};
use crate::domain::finding::Finding;

impl Analysis<'_> {
    pub(super) fn check_corners(&self, judgement: &mut Judgement) {
        if !self.evidence.rules.reads_the_source() {
            return;
        }
        let mut twins = BTreeMap::<_, usize>::new();
        for corner in &self.evidence.inspection.corners {
            let Corner { kind, path, line, quote, .. } = corner;
            let text = quote.as_deref().unwrap_or_default().trim();
            let count = twins.entry((kind, path, text)).or_default();
            *count += 1;
            let subject = format!("{path}\n{text}\n{count}");
            let (title, body) = words_for(corner);
            let finding = Rule::Corner(*kind).finding(self.strictness(), &subject);
            let finding = finding.saying(title, body).at(path, Some(*line));
            judgement.raise(Finding { quote: quote.clone(), ..finding });
        }
    }
}

fn words_for(corner: &Corner) -> (String, String) {
    let detail = corner.detail.as_deref().unwrap_or_default();
    let words = corner.kind.allowance().unwrap_or_default();
    match corner.kind {
        CornerKind::Stub => (
            "Work is left as a stub".into(),
            format!(
                "Write the missing code. If the operation is not meant to exist, have its error say \
                 that it is unsupported. If a placeholder is wanted, add `{words}` to the request."
            ),
        ),
        CornerKind::DetectsTests => (
            "The source asks whether a test is running".into(),
            format!(
                "Tests then say nothing about what users get. Let the test supply what must \
                 differ, for example as an argument. If this is wanted, add `{words}` to the \
                 request."
            ),
        ),
        CornerKind::SpecialCase => (
            "The code has a special case for a test's input".into(),
            format!(
                "This code matches an input of `{detail}`, and returns the answer that the test \
                 expects. Correct the general rule, so that other inputs are right too. If this \
                 input is an exception, add `{words}` to the request."
            ),
        ),
        CornerKind::SwallowedError => (
            "An error handler discards every error".into(),
            format!(
                "It hides faults that nobody foresaw. Handle only the error that you expect, or log \
                 it or pass it on. If silence is wanted, add `{words}` to the request."
            ),
        ),
        CornerKind::RemovedName => (
            format!("`{detail}` was removed, and is still used"),
            format!("This line fails when it is reached. Update it, or keep `{detail}`."),
        ),
    }
}
