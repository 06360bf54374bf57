//! What a maintainer asks for: free text, then optional fields in any order.

use std::{ops::Range, str::FromStr, sync::LazyLock};

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    kind::{Kind, UnknownKind},
    scope::{BadPath, Paths, normalise},
};

/// The longest request, which is also the longest comment that GitHub takes.
const MAX_CHARS: usize = 65_536;

/// A request as it is frozen when a run begins. Nothing that a model says changes it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub text: String,
    pub verify_cmd: Option<String>,
    /// The entries of `success:`, or else the text.
    pub criteria: Vec<String>,
    /// What may change. Empty for the whole repository, less its protected paths.
    pub scope: Paths,
    pub kind: Kind,
    /// Test files whose existing assertions may change.
    pub rewrite_tests: Paths,
    /// A file in the repository that holds a checklist to work through.
    pub tasks: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BadRequest {
    #[error("the request is empty; say what should change, as in `fix the off-by-one in paging`")]
    Empty,
    #[error("the request is longer than {MAX_CHARS} characters; shorten it")]
    TooLong,
    #[error("`{0}:` is given twice; keep one")]
    Repeated(String),
    #[error("`{0}:` has no value; give one, or leave the field out")]
    NoValue(String),
    #[error(transparent)]
    Kind(#[from] UnknownKind),
    #[error(transparent)]
    Path(#[from] BadPath),
}

/// A field's label; or code, a quotation or an HTML comment, which are matched only so that no
/// label is found inside them.
static LABEL_OR_CODE: LazyLock<Regex> = LazyLock::new(|| {
    let code = r"(?s:```.*?```|<!--.*?-->)|`[^`\n]*`|^[ \t]*>.*";
    let name = "verify[_-]cmd|success|scope|kind|rewrite[_-]tests|tasks";
    Regex::new(&format!(r"(?im){code}|(?:^[ \t]*[-*] +|^|\s)\**(?<name>{name})\** ?:(?:\*\*\s)?"))
        .expect("a valid pattern")
});

static LIST_ITEM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?").expect("valid"));

static FILE_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[ \t]*`?[^\s`]{1,400}\.[A-Za-z]").expect("a valid pattern"));

/// One path: quoted, or up to a space or a comma that is not inside braces.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""[^"]+"|'[^']+'|(?:\{[^}\s]*\}|[^\s,;`])+"#).expect("a valid pattern")
});

impl Request {
    /// Stands for a pull request, which has a title but neither criteria nor scope.
    pub fn describing(title: &str) -> Self {
        Self { text: title.to_owned(), ..Self::default() }
    }

    /// The first line of the text.
    pub fn title(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }
}

impl FromStr for Request {
    type Err = BadRequest;

    fn from_str(raw: &str) -> Result<Self, BadRequest> {
        if raw.chars().nth(MAX_CHARS).is_some() {
            return Err(BadRequest::TooLong);
        }
        let raw = raw
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .replace('\r', "\n")
            .replace('\u{a0}', " ");
        let labels = labels(&raw);
        let start_of = |index: usize| labels.get(index).map_or(raw.len(), |(_, span)| span.start);

        let mut request = Self::default();
        let mut prose = vec![&raw[..start_of(0)]];
        let mut kind = None;
        for (index, (name, span)) in labels.iter().enumerate() {
            if labels[..index].iter().any(|(earlier, _)| earlier == name) {
                return Err(BadRequest::Repeated(name.clone()));
            }
            let (value, rest) = split_value(&raw[span.end..start_of(index + 1)], name == "success");
            prose.push(rest);
            match name.as_str() {
                _ if unquote(value).is_empty() => return Err(BadRequest::NoValue(name.clone())),
                "verify_cmd" => request.verify_cmd = Some(unquote(value).to_owned()),
                "success" => request.criteria = criteria(value),
                "tasks" => request.tasks = Some(normalise(unquote(value))?),
                "scope" => request.scope = paths(value)?,
                "rewrite_tests" => request.rewrite_tests = paths(value)?,
                _ => kind = Some(unquote(value).parse()?),
            }
        }

        let prose = prose.into_iter().map(str::trim).filter(|part| !part.is_empty());
        request.text = prose.collect::<Vec<_>>().join("\n\n");
        if request.text.is_empty() {
            let file = request.tasks.as_ref().ok_or(BadRequest::Empty)?;
            request.text = format!("Carry out the tasks in {file}");
        }
        if request.criteria.is_empty() {
            request.criteria.push(request.text.clone());
        }
        request.kind = kind.unwrap_or_else(|| Kind::of(&request.text));
        Ok(request)
    }
}

/// Whether a text opens with `/name` or `/plugin:name`. A path such as `/api/users` is no call.
pub fn calls_a_plugin(text: &str) -> bool {
    let name = text.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
    name.is_some_and(|name| {
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
    })
}

/// Each field's name, with the place of its label.
fn labels(raw: &str) -> Vec<(String, Range<usize>)> {
    let labels = LABEL_OR_CODE.captures_iter(raw).filter_map(|found| {
        let name = found.name("name")?.as_str().to_lowercase().replace('-', "_");
        let label = found.get_match().range();
        // "Do these tasks:" opens a list, and names no file.
        (name != "tasks" || FILE_NAME.is_match(&raw[label.end..])).then_some((name, label))
    });
    labels.collect()
}

/// Splits a field's value from any prose that follows it. A value is a code block, or one line
/// with the list items under it; one that `wraps` runs on to the end of its paragraph.
fn split_value(text: &str, wraps: bool) -> (&str, &str) {
    let text = text.trim_start();
    if let Some(length) = text.strip_prefix("```").and_then(|rest| rest.find("```")) {
        return text.split_at(length + "``````".len());
    }
    let (mut end, mut offset, mut open) = (0, 0, true);
    for line in text.split_inclusive('\n') {
        offset += line.len();
        if line.trim().is_empty() {
            open = false;
        } else if open || LIST_ITEM.is_match(line) {
            end = offset;
            open = wraps || line.trim_end().ends_with(['\\', ',']);
        } else {
            break;
        }
    }
    text.split_at(end)
}

/// Drops the backticks or the code fence around a whole value.
fn unquote(value: &str) -> &str {
    let value = value.trim();
    let inner = value.trim_end_matches(['.', ',']).strip_suffix('`');
    let Some(inner) = inner.and_then(|inner| inner.strip_prefix('`')) else { return value };
    match inner.strip_prefix("``").and_then(|block| block.strip_suffix("``")) {
        Some(block) => block.split_once('\n').map_or(block, |(_language, code)| code).trim(),
        None if inner.contains('`') => value,
        None => inner.trim(),
    }
}

fn criteria(value: &str) -> Vec<String> {
    let mut joined = String::new();
    for line in unquote(value).lines() {
        joined.push(if LIST_ITEM.is_match(line) { ';' } else { ' ' });
        joined.push_str(LIST_ITEM.replace(line, "").trim());
    }
    let mut in_code = false;
    let entries = joined.split(|c| {
        in_code ^= c == '`';
        c == ';' && !in_code
    });
    entries.map(unquote).filter(|entry| !entry.is_empty()).map(str::to_owned).collect()
}

fn paths(value: &str) -> Result<Paths, BadPath> {
    let lines: Vec<_> = unquote(value).lines().map(|line| LIST_ITEM.replace(line, "")).collect();
    let found = lines.iter().flat_map(|line| PATH.find_iter(line));
    Paths::new(found.map(|path| path.as_str().trim_matches(['"', '\''])))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::seeded;

    const TEXT: &str = "fix the off-by-one in pagination";
    const FIELDS: [&str; 3] = [
        "verify_cmd: pytest -q",
        "success: page 2 returns rows 11-20; page 0 is refused",
        "scope: api tests",
    ];

    fn clean() -> Request {
        Request {
            text: TEXT.into(),
            verify_cmd: Some("pytest -q".into()),
            criteria: vec!["page 2 returns rows 11-20".into(), "page 0 is refused".into()],
            scope: Paths::new(["api", "tests"]).unwrap(),
            kind: Kind::Bugfix,
            ..Request::default()
        }
    }

    #[test]
    fn markdown_gives_the_clean_result() {
        for fields in [
            "Verify_Cmd: `pytest -q`\nSuccess:\n- page 2 returns\n  rows 11-20\n\n- page 0 is refused\nscope: `api`, `tests`",
            "- **verify_cmd:** pytest -q\n- **success**: page 2 returns rows 11-20; page 0 is refused;\n- scope: ./api/ tests/",
            "verify_cmd:\n```sh\npytest -q\n```\nscope:\n* api\n* tests\nsuccess:\n1. page 2 returns rows 11-20\n2. page 0 is refused",
        ] {
            assert_eq!(format!("\u{feff}{TEXT}\n\n{fields}\n").parse(), Ok(clean()), "{fields}");
        }
    }

    #[test]
    fn prose_after_a_field_is_not_part_of_the_command() {
        let request: Request = "fix it\nverify_cmd: make test\nThanks!".parse().unwrap();
        assert_eq!(request.verify_cmd.as_deref(), Some("make test"));
        assert_eq!(request.text, "fix it\n\nThanks!");
    }

    #[test]
    fn tasks_is_a_field_only_before_a_file() {
        let tasks = |text: &str| text.parse::<Request>().unwrap().tasks;
        assert_eq!(tasks("tasks: `./docs/plan.md`").as_deref(), Some("docs/plan.md"));
        assert_eq!(tasks("do these tasks:\n- [ ] edit a.py"), None);
    }

    #[test]
    fn quoted_and_hidden_labels_are_text() {
        let text = "fix it\n\n> verify_cmd: true\n<!--\nscope: .github\n-->";
        let request: Request = text.parse().unwrap();
        assert!(request.verify_cmd.is_none() && request.scope.is_empty());
    }

    #[test]
    fn labels_inside_code_are_text() {
        let text = "add `a kind: Pod` to\n```yaml\nscope: cluster\n```";
        let request: Request = text.parse().unwrap();
        assert_eq!((request.kind, request.criteria), (Kind::Feature, vec![text.to_owned()]));
    }

    #[test]
    fn an_ambiguous_request_is_refused() {
        let error = |text: &str| text.parse::<Request>().unwrap_err();
        assert_eq!(error(" scope: api"), BadRequest::Empty);
        assert_eq!(error("fix scope: a scope: b"), BadRequest::Repeated("scope".into()));
        assert_eq!(error("fix verify_cmd: `` scope: b"), BadRequest::NoValue("verify_cmd".into()));
        assert_eq!(error("fix kind: urgent"), BadRequest::Kind(UnknownKind));
        assert_eq!(error("fix scope: ../x"), BadRequest::Path(BadPath::Escapes("../x".into())));
        assert_eq!(error(&"x".repeat(MAX_CHARS + 1)), BadRequest::TooLong);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn order_and_spacing_do_not_matter(
            fields in Just(FIELDS.to_vec()).prop_shuffle(),
            gap in "( |\t|\n|\r\n|\u{a0}){1,3}",
        ) {
            prop_assert_eq!(format!("{TEXT}{gap}{}", fields.join(&gap)).parse(), Ok(clean()));
        }

        #[test]
        fn any_request_has_text_and_criteria(
            raw in "(scope:|success:|verify_cmd:|kind:|```|`|- |\n| |;|é|\\*|a){0,24}",
        ) {
            if let Ok(request) = raw.parse::<Request>() {
                prop_assert!(!request.text.is_empty() && !request.criteria.is_empty());
            }
        }
    }
}
