//! Reads a test's definition in any language, and reduces it to what the test checks.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;

use crate::{domain::text::indentation, languages::pattern};

/// A comment, a failure's message, a literal or a call.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let text = r#"(?xm)
          (?s:""".*?""") | (?:^|\s)(?:\#\ |//[^/!]).*$
        | \bt\.(?:Error|Fatal|Log)f?\(\s*"(?:\\.|[^"\\\n])*"
        | "(?<double>(?:\\.|[^"\\\n])*)" | '(?<single>(?:\\.|[^'\\\n])*)'
        | (?<call>[A-Za-z_]\w*)!?\( | (?<word>[A-Za-z_]\w*) | (?<number>\d[\w.]*)"#;
    pattern(text)
});

/// The words of test frameworks, which change when a test moves from one style to another.
static FRAMEWORK: LazyLock<Regex> = LazyLock::new(|| {
    let text = r"(?x) ^(
        assert.* | expect | to[A-Z].* | .*[eE]qual | ok | raises | throws | test | it | describe
      | parametrize | each | func | function | if | for | in | return | Run | Errorf? | Fatalf?
    )$";
    pattern(text)
});

static LOOP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*for\b|\.forEach\("));

/// The text that defines the test `name`, with its decorators. `hint` is its runner's line for it.
pub fn find(source: &str, name: &str, hint: Option<u32>) -> Option<String> {
    let lines: Vec<_> = source.lines().collect();
    let hint = hint.map(|line| line.saturating_sub(1) as usize).filter(|at| *at < lines.len());
    if let Some(at) = hint.filter(|at| is_doc_comment(lines[*at])) {
        let example = lines[at..].iter().take_while(|line| is_doc_comment(line));
        return Some(example.copied().collect::<Vec<_>>().join("\n"));
    }
    let spellings = [" {}(", "\"{}\"", "'{}'", "`{}`"].map(|form| form.replace("{}", name));
    let named = (0..lines.len()).filter(|at| spellings.iter().any(|s| lines[*at].contains(s)));
    let at = named.min_by_key(|at| at.abs_diff(hint.unwrap_or(0))).or(hint)?;

    let is_inside = |line: &str| {
        indentation(line) > indentation(lines[at])
            || indentation(line) == indentation(lines[at])
                && line.trim_start().starts_with([')', ']', '}'])
    };
    let is_decorator = |line: &str| {
        indentation(line) == indentation(lines[at])
            && ["@", "#["].iter().any(|s| line.trim().starts_with(s))
    };
    let above = (0..at).rev().take_while(|n| is_decorator(lines[*n]) || is_inside(lines[*n]));
    let start = above.filter(|n| is_decorator(lines[*n])).last().unwrap_or(at);
    let body = lines[at + 1..].iter().take_while(|line| line.trim().is_empty() || is_inside(line));
    Some(lines[start..=at + body.count()].join("\n"))
}

pub(super) fn has_loop(definition: &str) -> bool {
    LOOP.is_match(definition)
}

fn is_doc_comment(line: &str) -> bool {
    ["///", "//!"].iter().any(|mark| line.trim_start().starts_with(mark))
}

/// The values that a test spells out, with how often, and the functions that it calls.
#[derive(Debug, Clone, Default)]
pub struct TestContent {
    values: BTreeMap<String, usize>,
    calls: BTreeMap<String, usize>,
}

impl TestContent {
    pub fn of(definition: &str, name: &str) -> Self {
        let mut content = Self::default();
        for token in TOKEN.captures_iter(definition) {
            let text = |group| token.name(group).map(|found| found.as_str()).filter(|s| *s != name);
            if let Some(value) = text("double").or(text("single")).or(text("number")) {
                *content.values.entry(value.to_owned()).or_default() += 1;
            } else if let Some(call) = text("call").filter(|call| !FRAMEWORK.is_match(call)) {
                content.calls.insert(call.to_owned(), 1);
            } else if let Some(error) = text("word").filter(|word| word.ends_with("Error")) {
                content.values.insert(error.to_owned(), 1);
            }
        }
        content
    }

    /// Lets each value serve any number of times, as it does in a table of cases.
    pub fn unlimited(mut self) -> Self {
        self.values.values_mut().for_each(|times| *times = usize::MAX);
        self
    }

    pub fn without(&self, other: &Self) -> Self {
        let subtract = |ours: &BTreeMap<String, usize>, theirs: &BTreeMap<String, usize>| {
            let left = ours.iter().map(|(token, times)| {
                (token, times.saturating_sub(theirs.get(token).copied().unwrap_or(0)))
            });
            left.filter(|(_, times)| *times > 0).map(|(token, n)| (token.clone(), n)).collect()
        };
        Self {
            values: subtract(&self.values, &other.values),
            calls: subtract(&self.calls, &other.calls),
        }
    }

    pub fn size(&self) -> usize {
        self.value_count() + self.calls.len()
    }

    /// Whether this is at most a fifth of the values of `whole`, and half of its calls.
    pub fn is_little_of(&self, whole: &Self) -> bool {
        let calls_allowed = if whole.values.is_empty() { 0 } else { whole.calls.len() / 2 };
        self.value_count() * 5 <= whole.value_count() && self.calls.len() <= calls_allowed
    }

    fn value_count(&self) -> usize {
        self.values.values().sum()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn survives_in(old: &str, new: &str) -> bool {
        let old = TestContent::of(old, "old");
        old.without(&TestContent::of(new, "new")).is_little_of(&old)
    }

    #[test]
    fn a_definition_has_its_decorators_and_none_of_its_neighbours() {
        let wanted = "@cases(\n    1,\n)\ndef b(\n    n,\n):\n    f(n)";
        let source = format!("def a():\n    f(0)\n{wanted}\ndef c():\n    f(2)\n");
        assert_eq!(find(&source, "b", None).as_deref(), Some(wanted));
        let source = "test('a', () => {\n  f(1);\n});\ntest('b', () => {\n  f(2);\n});";
        assert_eq!(find(source, "b", Some(1)).unwrap(), "test('b', () => {\n  f(2);\n});");
    }

    #[test]
    fn a_test_survives_a_new_name_and_style_but_not_new_values() {
        let old = "def old(self):\n  \"\"\"Why.\"\"\"\n  self.assertEqual(add(0, 0), 0)  # 7";
        assert!(survives_in(old, "def new():\n  assert add(0, 0) == 0"));
        assert!(!survives_in(old, "def new():\n  assert add(0, 1) == 1"));
        assert!(!survives_in(old, "def new():\n  assert max(0, 0) == 0"));
    }

    proptest! {
        #![proptest_config(crate::domain::testing::seeded())]

        #[test]
        fn any_definition_survives_in_itself(source in "[a-c1é(\"'@}/ \n]{0,40}", line in 0..9u32) {
            let found = find(&source, "a", Some(line)).unwrap_or_default();
            prop_assert!(survives_in(&found, &found));
        }
    }
}
