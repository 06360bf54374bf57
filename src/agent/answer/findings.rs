//! Reads a critic's answer. An unclear answer is an error, and never counts as a clean review.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    json::{Fields, Piece, list_in, pieces, scalar},
    text::{lacks, tidy},
};
use crate::{
    agent::{Fault, fence::safe_line},
    domain::{credentials::REDACTED, finding::Severity, reproduction::Reproducer},
};

/// A finding as a critic reported it. Its path and lines have not been checked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RawFinding {
    pub severity: Severity,
    pub path: Option<String>,
    /// The first line, which is never 0.
    pub line: Option<u32>,
    /// The last line of a range. If present, it is greater than `line`.
    pub end_line: Option<u32>,
    pub title: String,
    pub body: String,
    pub quote: Option<String>,
    pub suggestion: Option<String>,
    pub reproducer: Option<Reproducer>,
}

/// Reads the last list that has findings, so that a quoted empty list cannot hide real ones.
pub fn findings(text: &str) -> Result<Vec<RawFinding>, Fault> {
    let mut reported: Option<Vec<Value>> = None;
    let mut unfinished = false;
    let mut stray_finding = false;
    for piece in pieces(text) {
        match piece {
            Piece::Object(object) => match list_in(&object, "findings") {
                Some(list) if list.is_empty() => {
                    reported.get_or_insert_default();
                    let mut values = object.as_object().into_iter().flat_map(|it| it.values());
                    stray_finding |=
                        values.any(|it| it.is_array() && has_key(&it.to_string(), "severity"));
                }
                Some(list) => (reported, unfinished) = (Some(list.clone()), false),
                None => stray_finding |= has_key(&object.to_string(), "severity"),
            },
            Piece::Broken(json) => {
                unfinished |= has_key(json, "findings") && !is_sketch(json);
                stray_finding |= has_key(json, "severity");
            }
        }
    }
    match reported {
        _ if unfinished => Err(Fault::unusable("its JSON is malformed or cut off")),
        None => Err(lacks("object with a \"findings\" list", text)),
        Some(list) if list.is_empty() && stray_finding => {
            Err(Fault::unusable("it has a finding outside the \"findings\" list"))
        }
        Some(list) => list.iter().map(finding).collect(),
    }
}

fn has_key(json: &str, key: &str) -> bool {
    json.to_ascii_lowercase().contains(&format!("\"{key}\""))
}

/// Whether broken JSON is only prose that sketches the format as `{"findings": [...]}`.
fn is_sketch(json: &str) -> bool {
    json.ends_with("[.")
}

fn finding(value: &Value) -> Result<RawFinding, Fault> {
    let fields = Fields::of(value).ok_or_else(|| Fault::unusable("a finding is not an object"))?;
    let body = tidy(fields.text("body").unwrap_or_default());
    let mut titles = fields.text("title").into_iter().chain(body.lines()).map(safe_line);
    let title = titles.find(|title| !title.is_empty());
    let title = title.ok_or_else(|| Fault::unusable("a finding has neither title nor body"))?;

    let mut numbers = line_numbers(fields.get("line")).into_iter();
    let line = numbers.next().filter(|&line| line > 0);
    let end_line = line_numbers(fields.get("end_line")).pop().or(numbers.next());
    let verbatim = |key| fields.verbatim(key).map(str::to_owned);
    Ok(RawFinding {
        severity: severity(fields.text("severity").unwrap_or_default())?,
        path: verbatim("path"),
        line,
        end_line: end_line.filter(|&end| line.is_some_and(|line| line < end)),
        title,
        body,
        quote: verbatim("quote"),
        // A suggestion with redacted text is dropped, since applying it would overwrite the real
        // text.
        suggestion: verbatim("suggestion").filter(|code| !code.contains(REDACTED)),
        reproducer: reproducer(fields),
    })
}

/// Reads a severity. Words from other scales are accepted only if they clearly do not block.
fn severity(word: &str) -> Result<Severity, Fault> {
    match word.to_lowercase().as_str() {
        "critical" => Ok(Severity::Critical),
        "high" => Ok(Severity::High),
        "medium" | "moderate" => Ok(Severity::Medium),
        "low" | "minor" | "nit" | "info" | "note" | "trivial" => Ok(Severity::Low),
        _ => Err(Fault::unusable(format!(
            "the severity \"{}\" is none of CRITICAL, HIGH, MEDIUM and LOW",
            safe_line(word)
        ))),
    }
}

/// Reads the numbers in `12`, `12.0`, `"12"`, `"L12"` or `"12-14"`. Anything else has none.
fn line_numbers(value: Option<&Value>) -> Vec<u32> {
    let text = value.and_then(scalar).unwrap_or_default();
    let number = |part: &str| part.trim().trim_start_matches('L').trim_end_matches(".0").parse();
    text.split('-').map(number).collect::<Result<_, _>>().unwrap_or_default()
}

/// Reads a finding's reproducer. Its example may stand inside it or beside it, and be any value.
fn reproducer(finding: Fields) -> Option<Reproducer> {
    let fields = Fields::of(finding.get("reproducer")?)?;
    let example = |key| {
        let value = fields.get(key).or(finding.get(key))?;
        let text = safe_line(&scalar(value).unwrap_or_else(|| value.to_string()));
        (!text.is_empty()).then_some(text)
    };
    Some(Reproducer {
        path: fields.text("path")?.to_owned(),
        content: fields.verbatim("content")?.to_owned(),
        input: example("input"),
        before: example("before"),
        after: example("after"),
        author: None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::domain::testing::{beginning, seeded, soup};

    const CLEAN: &str = r#"{"findings": []}"#;

    fn answer(body: &str) -> String {
        let finding =
            json!({"severity": "HIGH", "path": "a.py", "line": 3, "title": "t", "body": body});
        json!({ "findings": [finding] }).to_string()
    }

    fn prose() -> impl Strategy<Value = String> {
        soup("word¦ ¦{¦}¦{\"¦\"¦{}¦{x: 1}¦\\¦\n¦```json\n", 8)
    }

    #[test]
    fn loose_spelling_is_read() {
        let text = r#"{"Findings": [{"Severity": "high", "path": "a.py", "line": "L3-5",
            "title": null, "body": "Wrong.\nVery.", "quote": null, "reproducer": {}}]}"#;
        let [found] = &findings(text).unwrap()[..] else { panic!("expected one finding") };
        assert_eq!((found.severity, &*found.title), (Severity::High, "Wrong."));
        assert_eq!((found.line, found.end_line), (Some(3), Some(5)));
        assert_eq!((&found.quote, &found.reproducer), (&None, &None));
    }

    #[test]
    fn an_example_is_read_inside_a_reproducer_or_beside_it() {
        let text = r#"{"findings": [{"severity": "HIGH", "title": "t", "input": "f(\n1)",
            "reproducer": {"path": "t.py", "content": "x", "before": [0], "after": " "}}]}"#;
        let test = findings(text).unwrap().remove(0).reproducer.unwrap();
        let example = [&test.input, &test.before, &test.after].map(Option::as_deref);
        assert_eq!(example, [Some("f( 1)"), Some("[0]"), None]);
    }

    #[test]
    fn an_impossible_line_is_no_line() {
        for line in ["0", "-4", "1e40", "99999999999", "\"top\"", "[3]"] {
            let found = findings(&answer("b").replace('3', line)).unwrap();
            assert_eq!(found[0].line, None, "{line}");
        }
    }

    #[test]
    fn doubt_is_never_a_clean_review() {
        let doubtful = [
            "",
            "Looks good to me!",
            "{}",
            "[]",
            r#"{"findings": null}"#,
            r#"{"findings": "none"}"#,
            r#"{"findings": ["off by one"]}"#,
            r#"{"findings": [], "issues": 1} {"severity": "HIGH"}"#,
            r#"{"findings": [], "issues": [{"severity": "HIGH"}]}"#,
            r#"{"findings": []} but {"findings": [{"sev"#,
            &answer("b").replace("HIGH", "BLOCKER"),
            &answer("b").replace("severity", "level"),
        ];
        for text in doubtful {
            assert!(findings(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_sketch_of_the_format_is_prose() {
        assert_eq!(findings(&format!(r#"As {{"findings": [...]}}: {CLEAN}"#)), Ok(Vec::new()));
    }

    #[test]
    fn a_flood_of_braces_is_read_in_one_pass() {
        for unit in ["{", "{\"", "{\"a\":", "{ ", "{\"a\":\"{"] {
            assert!(findings(&unit.repeat(50_000)).is_err());
        }
    }

    const TOKENS: &str = r#"{"findings":¦{"findings": [¦{"findings": [¦[¦]¦]}¦]}¦{¦}¦,¦"¦\¦null¦"a":¦{"severity": "HIGH", "title": "t"}"#;
    const LINE: &str = r"(-|L)?(0|3|12|4294967296)(\.0|\.5|e2|-L?[0-9])?|null";

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn prose_around_an_answer_changes_nothing(
            before in prose(), after in prose(), body in prose()
        ) {
            for answer in [answer(&body), CLEAN.to_owned()] {
                let wrapped = format!("{before}\n{answer}\n{after}");
                prop_assert_eq!(findings(&wrapped), findings(&answer));
            }
        }

        #[test]
        fn a_quoted_clean_answer_hides_nothing(body in prose()) {
            let text = format!("{CLEAN} {} {CLEAN}", answer(&body));
            prop_assert_eq!(findings(&text).unwrap().len(), 1);
        }

        #[test]
        fn no_part_of_an_answer_is_an_answer(body in prose(), cut in any::<prop::sample::Index>()) {
            let whole = answer(&format!("{body}{CLEAN}"));
            prop_assert!(findings(beginning(&whole, cut)).is_err());
        }

        #[test]
        fn only_an_empty_list_is_a_clean_review(text in soup(TOKENS, 14)) {
            if findings(&text) == Ok(Vec::new()) {
                prop_assert!(text.replace(char::is_whitespace, "").contains(r#""findings":[]"#));
            }
        }

        #[test]
        fn a_finding_is_refused_or_keeps_its_promises(
            severity in "HIGH| low |Nit|grave",
            (line, end_line) in (LINE, LINE),
            title in soup("word¦ ¦\u{1b}", 3),
            body in soup("word¦\n¦\u{1b}", 3),
        ) {
            let [line, end_line] = [line, end_line].map(|it| it.parse().unwrap_or(Value::String(it)));
            let finding = json!({
                "severity": severity, "line": line, "end_line": end_line, "title": title, "body": body
            });
            let pretty = format!("\u{feff}{:#}", json!({ "findings": [finding] }));
            if let Ok(found) = findings(&pretty.replace('\n', "\r\n")) {
                let [found] = &found[..] else { panic!("expected one finding") };
                prop_assert_eq!(found.severity == Severity::High, severity == "HIGH");
                prop_assert!(!found.title.is_empty() && !found.title.contains(char::is_control));
                prop_assert_ne!(found.line, Some(0));
                prop_assert!(found.end_line.is_none_or(|end| found.line.is_some_and(|line| line < end)));
            }
        }
    }
}
