//! Finds the places where a comment speaks to us, as opposed to quoting someone who did.

use super::quoted::Quoted;
use crate::domain::typing::{as_seen, is_invisible, with_line_feeds};

/// What may follow a name or a command's word in place of a space.
pub(super) const JOINTS: [char; 5] = [':', ',', '：', '，', '、'];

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
            let stands_alone = rest.chars().next().is_none_or(is_blank);
            rest.strip_prefix(JOINTS).or(stands_alone.then_some(rest))
        })
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || is_invisible(c)
}

fn strip_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Each stretch of `body` that is addressed to us, without the name: from a line that opens with
/// it, up to the next such line.
pub fn messages(body: &str, names: &Names) -> Vec<String> {
    let body = with_line_feeds(body.trim_start_matches('\u{feff}'));
    let quoted = Quoted::of(&body);
    let mut messages: Vec<String> = Vec::new();
    let mut line_start = 0;

    for line in body.split_inclusive('\n') {
        let text = line.trim_start_matches(is_blank);
        let text_start = line_start + (line.len() - text.len());
        line_start += line.len();

        match (names.strip_from(text), messages.last_mut()) {
            (Some(rest), _) if !quoted.contains(text_start) => messages.push(rest.to_owned()),
            (_, Some(message)) => message.push_str(line),
            (_, None) => {}
        }
    }
    messages.iter().map(|text| as_seen(text).trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;
    use regex::Regex;

    use super::*;
    use crate::domain::testing::{seeded, soup};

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
            "@atlasbot：review",
            "\u{200b}@atlasbot\u{200b}\u{a0}review",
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
            "@\u{200b}atlasbot review",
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

    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)<!--.*?-->|<blockquote>.*?</blockquote>|<code.*?</code>|<(a|img) [^<>]*>")
            .unwrap()
    });

    fn comment() -> impl Strategy<Value = String> {
        let tokens = "\n@atlasbot ¦/atlasbot¦ approve¦\n¦\n\n¦ ¦    ¦>¦- ¦`¦```¦~~~¦<!--¦-->¦<pre>¦</pre>¦\
                      <div>¦![¦[¦]¦]: ¦(¦)¦ '¦\\";
        soup(tokens, 20).prop_map(|body| with_line_feeds(&body))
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

        #[test]
        fn nothing_on_later_lines_hides_the_first(body in comment()) {
            let messages = read(&format!("@atlasbot status\n{body}"));
            prop_assert!(messages[0].starts_with("status"));
        }

        #[test]
        fn what_is_for_us_shows_as_plain_text(body in comment()) {
            let body = body.trim_start_matches('\u{feff}');
            let mut html = String::new();
            pulldown_cmark::html::push_html(&mut html, pulldown_cmark::Parser::new(body));
            let shown = MARKUP.replace_all(&html, "");
            prop_assert!(read(body).len() <= shown.matches("atlasbot").count(), "{html}");
        }
    }
}
