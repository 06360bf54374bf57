//! Finds the places where a comment speaks to us, as opposed to quoting someone who did.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

/// The names we answer to, after `@` or `/`.
#[derive(Clone, Debug)]
pub struct Names {
    primary: String,
    slug: Option<String>,
}

impl Names {
    /// The configured name, and the App's slug when running as one.
    pub fn new(primary: &str, slug: Option<&str>) -> Self {
        Self {
            primary: primary.trim().trim_start_matches(['@', '/']).to_owned(),
            slug: slug.map(str::to_owned),
        }
    }

    /// The name shown in lines to copy.
    pub fn primary(&self) -> &str {
        &self.primary
    }

    /// What follows our name, if `line` opens with it.
    fn strip_from<'a>(&self, line: &'a str) -> Option<&'a str> {
        let line = line.strip_prefix(['@', '/'])?;
        std::iter::once(&self.primary).chain(&self.slug).find_map(|name| {
            let rest = strip_ignoring_case(line, name)?;
            let rest = strip_ignoring_case(rest, "[bot]").unwrap_or(rest);
            let rest = rest.strip_prefix([':', ',']).unwrap_or(rest);
            rest.chars().next().is_none_or(char::is_whitespace).then_some(rest)
        })
    }
}

fn strip_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Each stretch of `body` that is addressed to us, without the name: from a line that opens with
/// it, up to the next such line.
pub fn messages(body: &str, names: &Names) -> Vec<String> {
    let body = body.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let mut quoted = quoted_ranges(&body).into_iter().peekable();
    let mut messages: Vec<String> = Vec::new();
    let mut line_start = 0;

    for line in body.split_inclusive('\n') {
        let text = line.trim_start();
        let text_start = line_start + (line.len() - text.len());
        line_start += line.len();

        while quoted.next_if(|range| range.end <= text_start).is_some() {}
        let is_quoted = quoted.peek().is_some_and(|range| range.start <= text_start);
        match (names.strip_from(text), messages.last_mut()) {
            (Some(rest), _) if !is_quoted => messages.push(rest.to_owned()),
            (_, Some(message)) => message.push_str(line),
            (_, None) => {}
        }
    }
    messages.iter().map(|text| text.trim().to_owned()).collect()
}

/// The byte ranges that render as a quotation, code or HTML, ordered by their start.
fn quoted_ranges(body: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut html = OpenHtml::default();
    for (event, range) in Parser::new(body).into_offset_iter() {
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::Image { .. })
            | Event::Code(_) => ranges.push(range),
            Event::Html(source) | Event::InlineHtml(source) => {
                html.read(&source);
                ranges.push(range);
            }
            // A link's title and a reference definition can hold whole lines that never show.
            Event::Start(Tag::Link { title, .. }) if !title.is_empty() => ranges.push(range),
            Event::Text(_) if html.hides_text() => ranges.push(range),
            _ => {}
        }
    }
    let parser = Parser::new(body);
    let definitions = parser.reference_definitions().iter();
    ranges.extend(definitions.map(|(_, definition)| definition.span.clone()));
    ranges.sort_by_key(|range| range.start);
    ranges
}

/// HTML that stays open across blank lines, where Markdown's own blocks end.
#[derive(Default)]
struct OpenHtml {
    quoting_elements: usize,
    in_comment: bool,
}

impl OpenHtml {
    fn read(&mut self, source: &str) {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)<!--|-->|</?(?:blockquote|code|pre|q|samp|tt)\b")
                .expect("a valid pattern")
        });
        for token in TOKEN.find_iter(source) {
            match token.as_str() {
                "<!--" => self.in_comment = true,
                "-->" => self.in_comment = false,
                _ if self.in_comment => {}
                tag if tag.starts_with("</") => {
                    self.quoting_elements = self.quoting_elements.saturating_sub(1);
                }
                _ => self.quoting_elements += 1,
            }
        }
    }

    fn hides_text(&self) -> bool {
        self.in_comment || self.quoting_elements > 0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::seeded;

    fn read(body: &str) -> Vec<String> {
        messages(body, &Names::new("atlasbot", Some("acme-review")))
    }

    #[test]
    fn case_spacing_line_endings_and_earlier_lines_do_not_matter() {
        for body in [
            "@atlasbot review",
            "/atlasbot review",
            "  @AtlasBot \t review  ",
            "\u{feff}@atlasbot review\r\n",
            "Looks close.\r\n@atlasbot review",
            "> quoted\n\n@atlasbot: review",
            "```\ncode\n```\n@atlasbot review",
            "<!-- template -->\n@atlasbot review",
            "<blockquote>\n\nquoted\n\n</blockquote>\n\n@atlasbot review",
            "@acme-review[bot] review",
        ] {
            assert_eq!(read(body), ["review"], "{body:?}");
        }
    }

    #[test]
    fn quotations_code_html_and_other_names_are_not_for_us() {
        for body in [
            "> @atlasbot review",
            "> she wrote:\n@atlasbot review",
            "`@atlasbot review`",
            "`\n@atlasbot review\n`",
            "```\n@atlasbot review\n```",
            "~~~\n@atlasbot review",
            "    @atlasbot review",
            "<!--\n@atlasbot review\n-->",
            "text <!--\n@atlasbot review\n-->",
            "<div><!--\n\n@atlasbot review\n\n--></div>",
            "<blockquote>\n\n@atlasbot review\n\n</blockquote>",
            "see <code>\n@atlasbot review\n</code>",
            "[a](b '\n@atlasbot review\n')",
            "[a]: b '\n@atlasbot review\n'",
            "try @atlasbot review",
            "- @atlasbot review",
            "@atlasbot2 review",
            "@atlasbot-staging review",
            "@atlasbot/team review",
        ] {
            assert_eq!(read(body), [""; 0], "{body:?}");
        }
    }

    #[test]
    fn a_message_runs_until_the_next_one() {
        let body = "@atlasbot atlas fix this:\n```\n@atlasbot x\n```\n@atlasbot status";
        assert_eq!(read(body), ["atlas fix this:\n```\n@atlasbot x\n```", "status"]);
    }

    fn comment() -> impl Strategy<Value = String> {
        "(@atlasbot|/atlasbot| approve|\n|\n\n| |>|`|```|<!--|-->|<pre>|é|\\[|\\]){0,16}"
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn quoting_any_comment_silences_it(body in comment()) {
            let quoted: String = body.lines().map(|line| format!("> {line}\n")).collect();
            prop_assert!(read(&quoted).is_empty());
            let fence = "`".repeat(60);
            let fenced = format!("{fence}\n{body}\n{fence}");
            prop_assert!(read(&fenced).is_empty());
        }

        #[test]
        fn crlf_reads_like_lf(body in comment()) {
            prop_assert_eq!(read(&body.replace('\n', "\r\n")), read(&body));
        }
    }
}
