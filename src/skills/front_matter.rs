//! Markdown with YAML front matter, as skills, commands and agents are written.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use crate::domain::words::split_names;

/// Longer names are refused by the Agent Skills format.
const MAX_NAME_CHARS: usize = 64;

/// Keys that people fill with unquoted prose. Its colons and brackets may be invalid YAML, but
/// other tools accept it, so we do too.
const PROSE_KEYS: [&str; 3] = ["description", "argument-hint", "when_to_use"];

pub struct Document {
    fields: Value,
    pub body: String,
}

impl Document {
    /// Parses a document. The front matter is optional, and unknown keys are ignored.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut lines = text.trim_start().lines();
        if lines.next().map(str::trim_end) != Some("---") {
            return Ok(Self { fields: Value::Null, body: text.trim().to_owned() });
        }
        let lines: Vec<_> = lines.collect();
        let end = lines.iter().position(|line| line.trim_end() == "---");
        let end = end.context("its front matter has no closing `---`")?;
        // Text that was copied from a web page is indented with no-break spaces.
        let yaml = lines[..end].join("\n").replace('\u{a0}', " ");
        let fields =
            read(&yaml).or_else(|error| read(&with_prose_in_blocks(&yaml)).map_err(|_| error))?;
        Ok(Self { fields, body: lines[end + 1..].join("\n").trim().to_owned() })
    }

    /// Reads a field as one line of text, from the top level or from under `metadata`.
    pub fn text(&self, key: &str) -> Option<String> {
        let text = scalar(self.field(key)?)?;
        Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
    }

    /// Reads a field that is either a YAML list or comma-separated text.
    pub fn list(&self, key: &str) -> Vec<String> {
        let items: Vec<_> = match self.field(key) {
            Some(Value::Array(items)) => items.iter().filter_map(scalar).collect(),
            _ => split_outside_braces(&self.text(key).unwrap_or_default()),
        };
        items.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect()
    }

    fn field(&self, key: &str) -> Option<&Value> {
        self.fields.get(key).or_else(|| self.fields.get("metadata")?.get(key))
    }
}

fn read(yaml: &str) -> Result<Value> {
    // Otherwise a name such as `no` or `on` would be read as a boolean.
    let mut options = serde_saphyr::Options::default();
    options.strict_booleans = true;
    serde_saphyr::from_str_with_options(yaml, options)
        .map_err(|error| anyhow!("its front matter is not valid YAML: {error}"))
}

/// Rewrites each prose value that is invalid YAML as a block scalar.
fn with_prose_in_blocks(yaml: &str) -> String {
    let lines: Vec<_> = yaml.lines().collect();
    let entries = lines.chunk_by(|_, next| !next.starts_with(char::is_alphabetic));
    let repaired = entries.map(|entry| entry.join("\n")).map(|entry| match entry.split_once(':') {
        Some((key, value))
            if PROSE_KEYS.contains(&key) && is_prose(value.trim()) && read(&entry).is_err() =>
        {
            let lines = value.lines().filter(|line| !line.starts_with('#'));
            format!("{key}: >-\n  {}", Vec::from_iter(lines).join(" ").trim())
        }
        _ => entry,
    });
    repaired.collect::<Vec<_>>().join("\n")
}

/// A quotation or a list that is never closed is a mistake rather than prose.
fn is_prose(value: &str) -> bool {
    let pairs = [('"', '"'), ('\'', '\''), ('[', ']'), ('{', '}')];
    let is_left_open =
        |(open, close)| value.strip_prefix(open).is_some_and(|rest: &str| !rest.contains(close));
    !value.starts_with(['>', '|']) && !pairs.into_iter().any(is_left_open)
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Splits at commas, except for those inside braces, as in `*.{ts,tsx}`.
fn split_outside_braces(text: &str) -> Vec<String> {
    let mut inside = false;
    let items = text.split(|c| {
        inside = (inside || c == '{') && c != '}';
        c == ',' && !inside
    });
    items.map(str::to_owned).collect()
}

/// Makes a name safe to use for a folder: `My Skill` becomes `my-skill`.
pub fn slug(name: &str) -> Result<String> {
    ensure!(
        !name.contains(['/', '\\']) && !name.contains(".."),
        "the name `{name}` leaves its folder"
    );
    let words = split_names(name).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-").to_lowercase();
    ensure!(
        (1..=MAX_NAME_CHARS).contains(&slug.chars().count()),
        "a name needs 1 to {MAX_NAME_CHARS} letters, digits or hyphens"
    );
    Ok(slug)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::seeded;

    /// What people write in a description.
    const WORDS: [&str; 12] = [
        "Use",
        "when:",
        "`pdf`",
        "\"fill\"",
        "[beta]",
        "**never**",
        "@bot",
        "C#",
        "don't",
        "{a}",
        "100%",
        "数据:",
    ];

    #[test]
    fn front_matter_is_read_however_it_was_saved() {
        let spellings = [
            "---\ndescription: \"Use when: it rains\"\n---\nBody",
            "\u{feff}---\r\ndescription: >-\r\n  Use when:\r\n  it rains\r\nunknown: {a: [1]}\r\n---\r\n\r\nBody\r\n",
            "---\ndescription: Use when: it rains\nargument-hint: [a] [b]\n---\nBody",
            "---\ndescription:\u{a0}>\n\u{a0}\u{a0}Use when: it rains\n---\nBody",
            "---\nmetadata:\n  description: |\n    Use when:\n    it rains\n---\nBody",
        ];
        for text in spellings {
            let document = Document::parse(text).unwrap();
            assert_eq!(document.text("description").unwrap(), "Use when: it rains");
            assert_eq!(document.body, "Body");
        }
    }

    #[test]
    fn lists_may_be_written_with_commas() {
        let document = Document::parse("---\na: [x, y]\nb: 'x, *.{ts,tsx}'\n---").unwrap();
        assert_eq!(document.list("a"), ["x", "y"]);
        assert_eq!(document.list("b"), ["x", "*.{ts,tsx}"]);
        assert!(document.list("c").is_empty());
    }

    #[test]
    fn broken_front_matter_is_an_error() {
        for text in ["---\nname: a\n", "---\nname: [a\n---\n", "---\ndescription: [a\n---\n"] {
            assert!(Document::parse(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_description_is_read_in_any_style(
            words in prop::collection::vec(prop::sample::select(&WORDS), 1..6),
            style in 0..5,
            newline in "\r?\n",
            other in "(|name: no\n|# Note\n|\n|argument-hint: \\[a\\] <b>\n|tags:\n- a\n)",
        ) {
            let prose = format!("{} it", words.join(" "));
            let value = match style {
                0 => prose.clone(),
                1 => prose.replace(" it", "\n  it"),
                2 => Value::from(prose.as_str()).to_string(),
                3 => format!("'{}'", prose.replace('\'', "''")),
                _ => format!("|\n  {}", prose.replace(" it", "\n  it")),
            };
            let text = format!("---\ndescription: {value}\n{other}---\nBody\n---\n");
            let document = Document::parse(&text.replace('\n', &newline)).unwrap();
            prop_assert_eq!(document.text("description"), Some(prose));
            prop_assert_eq!(document.body, "Body\n---");
        }

        #[test]
        fn any_front_matter_is_read_or_refused_by_name(
            yaml in r#"(description: |metadata:|\n|  |\t|- |[\[\]{}"'|>&*!?:,é]|a|<<|1e999){0,12}"#,
        ) {
            if let Err(error) = Document::parse(&format!("---\n{yaml}\n---")) {
                prop_assert!(error.to_string().starts_with("its front matter"));
            }
        }

        #[test]
        fn a_slug_is_one_plain_path_component(name in "[ ./\\\\a-cA-C_é-]{0,8}") {
            if let Ok(name) = slug(&name) {
                prop_assert!(!name.is_empty() && !name.contains(['/', '\\', '.']) && !name.starts_with('-'));
                prop_assert_eq!(slug(&name).unwrap(), name);
            }
        }
    }
}
