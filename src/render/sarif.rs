//! A receipt's findings as SARIF 2.1.0.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::reproduction;
use crate::domain::{
    credentials::scrub,
    finding::{Finding, Severity, Side},
    receipt::Receipt,
};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// The characters that must be escaped when a path becomes a URI.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Writes the open findings as one SARIF run. Each gap becomes a notification and marks the run as
/// unsuccessful, so that no reader mistakes an incomplete log for a clean one.
pub fn log(receipt: &Receipt) -> Value {
    let rules: BTreeMap<_, _> =
        receipt.findings.iter().map(|finding| (&finding.rule, finding.lens)).collect();
    let rules =
        rules.into_iter().map(|(id, lens)| json!({"id": id, "properties": {"tags": [lens]}}));
    let gaps = receipt.gaps.iter().map(|gap| json!({"level": "error", "message": message(&gap.0)}));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "atlasbot", "version": receipt.version, "rules": Value::from_iter(rules)}},
            "invocations": [{
                "executionSuccessful": receipt.gaps.is_empty(),
                "toolExecutionNotifications": Value::from_iter(gaps),
            }],
            "results": Value::from_iter(receipt.findings.iter().map(result)),
            "properties": {"run": receipt.run, "status": receipt.status, "commit": receipt.examined()},
        }],
    })
}

fn result(finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::Low => "note",
        _ if finding.blocks() && !finding.is_open_to_judgement() => "error",
        _ => "warning",
    };
    let lines = reproduction::three_lines(finding).into_iter().flatten();
    let lines = Vec::from_iter(lines.map(|(label, text)| format!("{label}: {text}"))).join("\n");
    let caveat = reproduction::caveat(finding).unwrap_or_default();
    let parts = [finding.title.as_str(), &lines, &finding.body, &caveat];
    let text = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n");
    json!({
        "ruleId": finding.rule,
        "level": level,
        "message": message(text.trim()),
        "locations": [location(finding)],
        "partialFingerprints": {"atlasbot/v1": finding.id},
        "properties": {
            "severity": finding.severity, "lens": finding.lens, "source": finding.source,
            "proof": finding.proof, "shows": finding.shows, "intended": finding.is_intended(),
        },
    })
}

/// GitHub refuses a result with no location, so one about the whole change points at the root.
fn location(finding: &Finding) -> Value {
    let uri = utf8_percent_encode(finding.path.as_deref().unwrap_or("."), ESCAPED).to_string();
    let mut location = json!({"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}});
    // A deleted line has no place in the file as it is now.
    if let Some(line) = finding.line.filter(|line| *line > 0 && finding.side == Side::New) {
        location["region"] =
            json!({"startLine": line, "endLine": finding.end_line.unwrap_or(line).max(line)});
    }
    json!({"physicalLocation": location})
}

/// Makes a message with no links. SARIF treats `[text](target)` as a link even in plain text.
fn message(text: &str) -> Value {
    json!({"text": scrub(text).replace("](", "] (")})
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        finding::{Gap, Lens},
        receipt::RunKind,
        reproduction::Observed,
        testing::{intended, receipt, reproduced},
    };

    fn assert_valid(log: &Value) {
        let schema = include_str!("../../tests/schemas/sarif-2.1.0.json");
        let options = jsonschema::options().should_validate_formats(true);
        let validator = options.build(&serde_json::from_str(schema).unwrap()).unwrap();
        let errors: Vec<_> = validator.iter_errors(log).map(|error| error.to_string()).collect();
        assert!(errors.is_empty(), "{errors:#?}");
    }

    #[test]
    fn a_clean_run_is_valid_and_successful() {
        let log = log(&receipt(RunKind::Review));
        assert_valid(&log);
        assert_eq!(log["runs"][0]["results"], json!([]));
        assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], true);
    }

    #[test]
    fn a_reproduced_finding_is_an_error_only_as_an_unintended_regression() {
        let finding = Finding::floor("rule", Lens::Correctness, Severity::High, "");
        let shown = |base| reproduced(finding.clone(), "assert f(1)", "no", base);
        let regression = shown(Observed::Passes);
        let findings =
            vec![regression.clone(), intended(regression), shown(Observed::DoesNotLoad("new"))];
        let log = log(&Receipt { findings, ..receipt(RunKind::Review) });
        assert_valid(&log);
        let results = &log["runs"][0]["results"];
        assert_eq!([0, 1, 2].map(|at| &results[at]["level"]), ["error", "warning", "warning"]);
        assert!(results[0]["message"]["text"].to_string().contains("Before: the test passes"));
    }

    #[test]
    fn findings_of_every_shape_and_gaps_are_valid() {
        let finding = |severity, subject| {
            Finding::floor("rule", Lens::Security, severity, subject).saying("Title", "Body")
        };
        let mut receipt = receipt(RunKind::Review);
        receipt.gaps = vec![Gap::new("No test command was found")];
        receipt.findings = vec![
            finding(Severity::Critical, "a").at("café #1/a:b.py", Some(3)),
            finding(Severity::Medium, "b").at("a.py", Some(0)),
            Finding { side: Side::Old, ..finding(Severity::Low, "c").at("a.py", Some(9)) },
            finding(Severity::High, "d"),
        ];
        let log = log(&receipt);
        assert_valid(&log);

        let run = &log["runs"][0];
        let place = |index: usize| &run["results"][index]["locations"][0]["physicalLocation"];
        assert_eq!(place(0)["artifactLocation"]["uri"], "caf%C3%A9%20%231/a%3Ab.py");
        assert_eq!(place(0)["region"]["startLine"], 3);
        assert!(place(1)["region"].is_null() && place(2)["region"].is_null());
        assert_eq!(
            [0, 1, 2].map(|index| &run["results"][index]["level"]),
            ["error", "warning", "note"]
        );
        assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    }
}
