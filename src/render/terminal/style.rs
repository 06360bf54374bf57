//! Colours terminal text, and makes untrusted text safe to print.

use std::{fmt::Display, sync::LazyLock};

use regex::Regex;

use crate::domain::text::{misleads, pattern};

/// Whether output is coloured. In both styles, text goes through [`clean`] before it is painted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    Colour,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Normal,
    Strong,
    Faint,
    Good,
    Bad,
    Warning,
    /// A command for the user to type.
    Command,
}

impl Style {
    pub fn paint(self, tone: Tone, text: impl Display) -> String {
        let text = clean(&text.to_string());
        let code = match (self, tone) {
            (Self::Plain, _) | (_, Tone::Normal) => return text,
            (_, Tone::Strong) => "1",
            (_, Tone::Faint) => "2",
            (_, Tone::Good) => "32",
            (_, Tone::Bad) => "31",
            (_, Tone::Warning) => "33",
            (_, Tone::Command) => "36",
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }

    /// Paints each line of `text`, with `margin` before it and a line feed after it.
    pub fn block(self, margin: &str, tone: Tone, text: &str) -> String {
        let lines =
            text.trim_end().lines().map(|line| format!("{margin}{}", self.paint(tone, line)));
        lines.map(|line| format!("{}\n", line.trim_end())).collect()
    }
}

/// Removes everything that a terminal, or the log of a GitHub Actions job, would act on.
pub fn clean(text: &str) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern("\x1b\\[[0-9;]*m"));
    let uncoloured = if text.contains('\x1b') { COLOUR.replace_all(text, "") } else { text.into() };
    let visible = uncoloured.replace("\r\n", "\n").replace(misleads, "\u{fffd}");
    // The runner obeys `::name::` at the start of a line, and `##[name]` anywhere in one.
    let defuse = |line: &str| {
        let opens_command = line.trim_start().starts_with("::");
        if opens_command { line.replace("::", ": :") } else { line.to_owned() }
    };
    visible.split_inclusive('\n').map(defuse).collect::<String>().replace("##[", "## [")
}

/// Escapes whatever [`clean`] would remove from JSON. Such characters occur only inside strings, so
/// the value stays the same.
pub fn inert_json(json: &str) -> String {
    let mut inert = String::with_capacity(json.len());
    for c in json.chars() {
        if misleads(c) || (c == '[' && inert.ends_with("##")) {
            inert.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            inert.push(c);
        }
    }
    inert
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::seeded;

    fn hostile() -> impl Strategy<Value = String> {
        "(\x1b|\\[|31m|\\]0;|\x07|\r|\n| |\u{a0}|:|::|#|\u{9b}|\u{202e}|\\\\|\"|error|é){0,16}"
    }

    #[test]
    fn a_runners_colours_go_and_its_words_stay() {
        assert_eq!(clean("\x1b[31mFAILED\x1b[0m a.py::test_b\r\n"), "FAILED a.py::test_b\n");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn clean_text_is_inert(text in hostile()) {
            let text = clean(&text);
            prop_assert!(!text.contains(misleads) && !text.contains("##["));
            prop_assert!(text.lines().all(|line| !line.trim_start().starts_with("::")));
        }

        #[test]
        fn inert_json_means_the_same(text in hostile()) {
            let json = inert_json(&serde_json::to_string(&text).unwrap());
            prop_assert!(!json.contains(misleads) && !json.contains("##["));
            prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        }
    }
}
