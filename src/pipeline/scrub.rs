//! Removes secrets from the values that a run stores.

use serde_json::Value;

use super::engine::Engine;
use crate::domain::{finding::Finding, overview::Overview, receipt::Receipt};

/// Scrubs every string in `value`.
pub fn json(engine: &Engine, value: Value) -> Value {
    match value {
        Value::String(text) => engine.scrub(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| json(engine, item)).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, field)| (key, json(engine, field))).collect()
        }
        other => other,
    }
}

/// Scrubs the parts of a finding that models and tests wrote.
pub fn finding(engine: &Engine, finding: &mut Finding) {
    finding.texts_mut().into_iter().for_each(|text| *text = engine.scrub(text));
}

/// Scrubs the parts of a receipt that people and models wrote.
pub fn receipt(engine: &Engine, mut receipt: Receipt) -> Receipt {
    let closed = receipt.refuted.iter_mut().chain(&mut receipt.fixed);
    let findings = receipt.findings.iter_mut().chain(closed.map(|closed| &mut closed.finding));
    let overview = receipt.overview.iter_mut().flat_map(|Overview { summary, parts }| {
        parts.iter_mut().flat_map(|part| [&mut part.name, &mut part.summary]).chain([summary])
    });
    let texts = findings
        .flat_map(Finding::texts_mut)
        .chain(receipt.gaps.iter_mut().chain(&mut receipt.unfinished).map(|gap| &mut gap.0))
        .chain(&mut receipt.summary)
        .chain(overview)
        .chain(&mut receipt.request.criteria)
        .chain(&mut receipt.request.remarks)
        .chain([&mut receipt.request.text]);
    texts.for_each(|text| *text = engine.scrub(text));
    receipt
}
