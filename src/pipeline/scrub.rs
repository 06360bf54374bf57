//! Takes secrets out of whatever is stored or shown.

use secrecy::ExposeSecret;
use serde_json::Value;

use super::Engine;
use crate::domain::{credentials, finding::Finding, receipt::Receipt};

impl Engine {
    /// Hides our own secrets, and anything in a provider's format.
    pub fn scrub(&self, text: &str) -> String {
        credentials::scrub_with(text, self.parts.secrets.iter().map(ExposeSecret::expose_secret))
    }

    /// Scrubs every string in a value that is about to be stored.
    pub(super) fn scrub_json(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.scrub(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.scrub_json(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(key, field)| (key, self.scrub_json(field))).collect()
            }
            other => other,
        }
    }

    pub(super) fn scrub_receipt(&self, receipt: &mut Receipt) {
        for text in prose(receipt) {
            *text = self.scrub(text);
        }
    }
}

/// The parts of a receipt that people and models wrote.
fn prose(receipt: &mut Receipt) -> impl Iterator<Item = &mut String> {
    fn of(finding: &mut Finding) -> impl Iterator<Item = &mut String> {
        let optional = [&mut finding.quote, &mut finding.suggestion, &mut finding.output];
        [&mut finding.title, &mut finding.body]
            .into_iter()
            .chain(optional.into_iter().flatten())
            .chain(finding.reproducer.iter_mut().map(|reproducer| &mut reproducer.content))
    }
    let closed = receipt.refuted.iter_mut().chain(&mut receipt.fixed);
    let findings = receipt.findings.iter_mut().chain(closed.map(|closed| &mut closed.finding));
    findings
        .flat_map(of)
        .chain(receipt.gaps.iter_mut().chain(&mut receipt.unfinished).map(|gap| &mut gap.0))
        .chain(&mut receipt.summary)
        .chain(&mut receipt.request.criteria)
        .chain([&mut receipt.request.text])
}
