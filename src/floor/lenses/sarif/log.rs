//! Reads the little of a SARIF log that says what was found, where, and whether the tool worked.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde::Deserialize;

use crate::domain::finding::Severity;

/// One result of a tool, at one place.
pub struct Report {
    pub tool: String,
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    /// Absolute, or from where the tool ran.
    pub path: String,
    pub line: u32,
    pub end_line: u32,
}

/// The results in what a tool printed, or why they can't be relied on.
pub fn read<'a>(output: &'a str) -> Result<Vec<Report>, String> {
    // Wrappers such as `npm run` print a banner first.
    let text = |line: &'a str| line.trim_start_matches([' ', '\u{feff}']);
    let banner = output.split_inclusive('\n').take_while(|line| !text(line).starts_with('{'));
    let rest = text(&output[banner.map(str::len).sum()..]);
    if rest.is_empty() {
        return Err("printed no SARIF".to_owned());
    }
    let mut json = serde_json::Deserializer::from_str(rest);
    let log =
        Log::deserialize(&mut json).map_err(|error| format!("printed invalid SARIF ({error})"))?;
    if log.runs.is_empty() {
        return Err("printed SARIF with no run in it".to_owned());
    }
    let mut reports = Vec::new();
    for run in &log.runs {
        if run.invocations.iter().any(Invocation::failed) {
            return Err("reported that it failed".to_owned());
        }
        let results = run.results.as_ref().ok_or("printed SARIF with no results in it")?;
        let levels = run.default_levels();
        reports.extend(results.iter().filter_map(|result| run.report(result, &levels)));
    }
    Ok(reports)
}

#[derive(Deserialize)]
struct Log {
    runs: Vec<Run>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Run {
    tool: Tool,
    invocations: Vec<Invocation>,
    original_uri_base_ids: HashMap<String, Artifact>,
    /// Absent, unlike empty, means that the tool did not get to look.
    results: Option<Vec<Entry>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tool {
    driver: Component,
    extensions: Vec<Component>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Component {
    name: String,
    rules: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    id: String,
    default_configuration: Levelled,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Levelled {
    level: Option<Level>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    None,
    Note,
    Warning,
    Error,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Invocation {
    execution_successful: Option<bool>,
    tool_execution_notifications: Vec<Levelled>,
    tool_configuration_notifications: Vec<Levelled>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    rule_id: Option<String>,
    rule_index: Option<i64>,
    kind: Option<String>,
    level: Option<Level>,
    message: Message,
    locations: Vec<Location>,
    suppressions: Option<Vec<Suppression>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    text: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Suppression {
    status: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Location {
    physical_location: Physical,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Physical {
    artifact_location: Artifact,
    region: Region,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Artifact {
    uri: String,
    uri_base_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Region {
    start_line: Option<u32>,
    end_line: Option<u32>,
}

impl Invocation {
    fn failed(&self) -> bool {
        let mut notifications =
            self.tool_execution_notifications.iter().chain(&self.tool_configuration_notifications);
        self.execution_successful == Some(false)
            || notifications.any(|it| it.level == Some(Level::Error))
    }
}

impl Run {
    fn default_levels(&self) -> HashMap<&str, Level> {
        let components = self.tool.extensions.iter().chain([&self.tool.driver]);
        let rules = components.flat_map(|component| &component.rules);
        rules
            .filter_map(|rule| Some((rule.id.as_str(), rule.default_configuration.level?)))
            .collect()
    }

    fn report(&self, entry: &Entry, levels: &HashMap<&str, Level>) -> Option<Report> {
        let accepted = |suppression: &Suppression| {
            suppression.status.as_deref().is_none_or(|status| status == "accepted")
        };
        if entry.kind.as_deref().is_some_and(|kind| kind != "fail")
            || entry.suppressions.iter().flatten().any(accepted)
        {
            return None;
        }
        let indexed = || self.tool.driver.rules.get(usize::try_from(entry.rule_index?).ok()?);
        let rule = entry.rule_id.as_deref().or_else(|| Some(&indexed()?.id)).unwrap_or("result");
        let severity = match entry.level.or(levels.get(rule).copied()).unwrap_or(Level::Warning) {
            Level::None => return None,
            Level::Note => Severity::Low,
            Level::Warning => Severity::Medium,
            Level::Error => Severity::High,
        };
        let Physical { artifact_location, region } = &entry.locations.first()?.physical_location;
        let line = region.start_line.unwrap_or(1);
        Some(Report {
            tool: self.tool.driver.name.clone(),
            rule: rule.to_owned(),
            severity,
            message: entry.message.text.clone(),
            path: self.path(artifact_location),
            line,
            end_line: region.end_line.unwrap_or(line).max(line),
        })
    }

    fn path(&self, artifact: &Artifact) -> String {
        let base = artifact.uri_base_id.as_ref().and_then(|id| self.original_uri_base_ids.get(id));
        let is_absolute = artifact.uri.starts_with('/') || artifact.uri.starts_with("file:");
        let uri = match base.filter(|base| !is_absolute && base.uri.ends_with('/')) {
            Some(base) => format!("{}{}", base.uri, artifact.uri),
            None => artifact.uri.clone(),
        };
        let path = uri.trim_start_matches("file://").trim_start_matches("file:");
        percent_decode_str(path).decode_utf8_lossy().into_owned()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        collection::vec,
        option,
        prelude::*,
        sample::{Index, select},
    };
    use serde_json::{Value, json};

    use super::*;

    fn result(mut fields: Value) -> Value {
        let artifact = json!({"uri": "caf%C3%A9.py", "uriBaseId": "ROOT"});
        fields["locations"] = json!([{"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": 3}}}]);
        fields
    }

    #[test]
    fn levels_come_from_the_result_then_its_rule_then_the_standard() {
        let log = json!({"runs": [{
            "tool": {"driver": {"name": "tool", "rules": [{"id": "a", "defaultConfiguration": {"level": "error"}}]}},
            "originalUriBaseIds": {"ROOT": {"uri": "file:///tree/"}},
            "results": [
                result(json!({"ruleId": "a", "level": "note"})),
                result(json!({"ruleIndex": 0})),
                result(json!({"ruleId": "b"})),
                result(json!({"ruleId": "a", "kind": "pass"})),
                result(json!({"ruleId": "a", "suppressions": [{"kind": "inSource"}]})),
            ],
        }]});
        let reports = read(&format!("> lint {{all}}\r\n\u{feff}{log}\r\nDone")).unwrap();
        let severities: Vec<_> = reports.iter().map(|report| report.severity).collect();
        assert_eq!(severities, [Severity::Low, Severity::High, Severity::Medium]);
        assert_eq!((reports[1].rule.as_str(), reports[1].path.as_str()), ("a", "/tree/café.py"));
    }

    proptest! {
        #![proptest_config(crate::domain::testing::seeded())]

        #[test]
        fn a_log_gives_its_results_and_a_part_of_it_gives_none(
            results in vec(
                (
                    "[a-cé%# ]{1,5}",
                    option::of(select(&["none", "note", "warning", "error"])),
                    option::of(0..9u32),
                    option::of(any::<u32>()),
                    any::<i64>(),
                ),
                0..5,
            ),
            root in select(&["", "/", "file:///"]),
            banner in "(> lint \\{a\\}\r?\n|é\n|\n){0,3}\u{feff}?",
            is_pretty: bool,
            cut: Index,
        ) {
            let entries = results.iter().map(|(path, level, start, end, index)| {
                let path = percent_encoding::utf8_percent_encode(path, percent_encoding::NON_ALPHANUMERIC);
                let place = json!({
                    "artifactLocation": {"uri": format!("{root}{path}")},
                    "region": {"startLine": start, "endLine": end},
                });
                json!({"ruleIndex": index, "level": level, "locations": [{"physicalLocation": place}]})
            });
            let log = json!({"runs": [{"results": Vec::from_iter(entries)}]});
            let output = if is_pretty { format!("{banner}{log:#}") } else { format!("{banner}{log}") };

            let reports = read(&output).unwrap();
            let due: Vec<_> = results.iter().filter(|result| result.1 != Some("none")).collect();
            prop_assert_eq!(reports.len(), due.len());
            for (report, (path, level, ..)) in reports.iter().zip(due) {
                prop_assert_eq!(report.path.trim_start_matches('/'), path);
                prop_assert_eq!(report.severity == Severity::High, *level == Some("error"));
                prop_assert!(report.line <= report.end_line);
            }
            prop_assert!(read(&output[..output.floor_char_boundary(cut.index(output.len()))]).is_err());
        }
    }

    #[test]
    fn a_log_that_shows_no_finished_run_is_not_a_clean_one() {
        let failed =
            r#"{"runs": [{"results": [], "invocations": [{"executionSuccessful": false}]}]}"#;
        for output in [
            "",
            "command not found",
            "{}",
            r#"{"runs": ["#,
            r#"{"runs": []}"#,
            r#"{"runs": [{}]}"#,
            failed,
        ] {
            assert!(read(output).is_err(), "{output}");
        }
    }
}
