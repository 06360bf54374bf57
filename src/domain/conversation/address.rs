//! Finds the places where a comment speaks to us, as opposed to quoting someone who did.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    authorship::{Author, authors},
    consent, mail, manual,
    quoted::{self, Line, Markup, SIGILS},
    words::{self, SEPARATORS},
};
use crate::domain::{
    text::pattern,
    typing::{as_seen, is_blank, with_line_feeds},
    words::is_among,
};

/// How far above a quotation the words that lead into it are sought.
const LEAD_IN_BYTES: usize = 400;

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

    /// What follows our name, if `text` opens with it.
    pub(super) fn strip_from<'a>(&self, text: &'a str) -> Option<&'a str> {
        let text = text.strip_prefix(SIGILS)?;
        std::iter::once(&self.primary).chain(&self.slug).find_map(|name| {
            let rest = strip_ignoring_case(text, name)?;
            let rest = strip_ignoring_case(rest, "[bot]").unwrap_or(rest);
            let after_punctuation = rest.trim_start_matches(['.', '!', '?', ';', '*', '`']);
            let stands_alone = after_punctuation.chars().next().is_none_or(is_blank);
            rest.strip_prefix(SEPARATORS).or(stands_alone.then_some(rest))
        })
    }

    /// What is before and after the first mention of our name in `text`.
    fn split_at_mention<'a>(&self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let mut sigils = text.match_indices(SIGILS);
        sigils.find_map(|(at, _)| Some((&text[..at], self.strip_from(&text[at..])?)))
    }
}

fn strip_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// What the writer says to us, from a line that opens with our name up to the next such line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    /// The text without our name, signatures and quoted mail.
    pub text: String,
    /// Whether the line that our name opens is surely the writer's own.
    pub is_certain: bool,
}

/// A comment, sorted by who wrote which part.
#[derive(Debug, Default)]
pub(super) struct Comment {
    pub messages: Vec<Message>,
    /// What the writer may be telling us on lines that hold our name but do not open with it.
    pub mentions: Vec<String>,
    /// The writer's own lines that open no message, less code and quotations.
    pub other_words: String,
    pub signature: String,
}

/// The messages for us in `body`.
#[cfg(test)]
pub fn messages(body: &str, names: &Names) -> Vec<Message> {
    Comment::read(body, names).messages
}

impl Comment {
    pub fn read(body: &str, names: &Names) -> Self {
        let body = with_line_feeds(body.trim_start_matches('\u{feff}'));
        let body = mail::with_line_breaks(&body);
        let lines = quoted::lines(&body);
        let lines = Vec::from_iter(lines.iter().copied().zip(authors(&lines)));
        let is_own = |author| matches!(author, Author::Writer | Author::Unsure);
        // Someone who typed nothing above a quoted mail may have typed in the middle of it.
        let typed_nothing = !lines.iter().any(|(_, author)| is_own(*author));

        let mut comment = Self::default();
        for part in lines.chunk_by(|(_, a), (_, b)| (*a, *b) == (Author::Cited, Author::Cited)) {
            let (line, author) = part[0];
            let text = names.strip_from(line.source.trim_start_matches(is_blank));
            match (author, text.filter(|_| line.is_prose())) {
                (Author::Cited, _) => comment.add_quotation(part, names),
                (Author::Signature, _) => comment.add_to_signature(&line),
                (Author::Other, text) if text.is_none() || !typed_nothing => {}
                (_, Some(text)) => {
                    let is_certain = author == Author::Writer;
                    comment.messages.push(Message { text: text.to_owned(), is_certain });
                }
                (_, None) => comment.add_line(&line, names),
            }
        }
        for message in &mut comment.messages {
            message.text = as_seen(&message.text).trim().to_owned();
        }
        comment
    }

    fn add_to_signature(&mut self, line: &Line) {
        let end = if line.ends_paragraph() { "\n\n" } else { "\n" };
        self.signature.extend([as_seen(line.text).as_str(), end]);
    }

    fn add_line(&mut self, line: &Line, names: &Names) {
        self.mentions.extend(mention_in(line, names).map(|text| as_seen(text.trim())));
        if line.markup != Markup::Code {
            self.other_words.extend([as_seen(line.text).as_str(), "\n"]);
        }
        if let Some(message) = self.messages.last_mut() {
            message.text.push_str(line.source);
        }
    }

    /// A quotation is part of a message only if the writer leads into it, as in "fix this error:".
    fn add_quotation(&mut self, quotation: &[(Line, Author)], names: &Names) {
        let Some(Message { text, .. }) = self.messages.last_mut() else { return };
        let end = &text[text.ceil_char_boundary(text.len().saturating_sub(LEAD_IN_BYTES))..];
        let above = end.trim_end().lines().next_back().unwrap_or_default();
        let is_only_argument = !text.ends_with("\n\n") && words::of(above).count() == 1;
        let leads_in = is_only_argument
            || above.ends_with([':', '：'])
            || words::of(above).any(|word| is_among(&word, "this these following below"));
        let is_ours = |line: &Line| names.split_at_mention(line.text).is_some();
        if leads_in && !quotation.iter().any(|(line, _)| is_ours(line)) {
            text.extend(quotation.iter().map(|(line, _)| line.source));
        }
    }
}

/// The words of `line` that may be meant for us, although our name does not open it.
fn mention_in<'a>(line: &Line<'a>, names: &Names) -> Option<&'a str> {
    static MARKUP_OR_PAUSE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:[-*+#•\\ ]|[0-9]+[.)]|<[a-z]+>)*$|[.!,] +$"));
    let (before, after) = names.split_at_mention(line.text)?;
    let is_in_code = line.markup > Markup::Inline || before.matches('`').count() % 2 == 1;
    // Our own comments show commands in backticks, and people copy those too.
    if line.markup == Markup::Inline && before == "`" {
        return after.strip_suffix('`').filter(|code| !code.contains('`'));
    }
    if is_in_code || !(before.ends_with(' ') || MARKUP_OR_PAUSE.is_match(before)) {
        return None;
    }
    let follows_a_greeting = consent::agrees(before);
    match words::of(after).next() {
        // In "please review @atlasbot", the order comes first.
        None => (!follows_a_greeting).then_some(before),
        Some(word) => {
            let is_set_apart = follows_a_greeting || MARKUP_OR_PAUSE.is_match(before);
            (is_set_apart || manual::find(&word).is_some()).then_some(after)
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::{seeded, soup};

    fn read(body: &str) -> Vec<String> {
        let messages = messages(body, &Names::new("atlasbot", Some("acme-review")));
        messages.into_iter().filter(|it| it.is_certain).map(|it| it.text).collect()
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
