//! Recognises what mail programs and GitHub put around a quoted mail.
//!
//! Mail programs translate their wording, so the rules go by shape: addresses, dates, rules and
//! labelled lines. GitHub's own wording is always English. Each function looks at the start of the
//! lines that it is given.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

use super::quoted::{Line, MAIL_CLASS, Markup};
use crate::domain::text::pattern;

/// GitHub puts this in place of each address in a mailed comment.
const HIDDEN_ADDRESS: &str = "***@***";
const MAX_HEADER_LINES: usize = 10;
const MAX_ATTRIBUTION_LINES: usize = 3;

/// A rule with a title in it, such as `-----Original Message-----`.
const TITLED_RULE: &str = r"-{3,} ?[^-\s][^\n]{1,160}?-{3,}";

/// An address as a mail program writes it. A bare one may be part of a request.
static MAILBOX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\*\*\*@\*\*\*|mailto:|@(?:noreply\.)?github\.com|[^\s@]@[^\s@]+\.[a-z]+ ?(?:>|&gt;)")
});
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:^|[^0-9])(?:20[0-9]{2}|[0-9]{1,2}[./-][0-9]{1,2}[./-][0-9]{2})(?:[^0-9]|$)")
});
static TIME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[^0-9.:])[0-9]{1,2}[:.h][0-9]{2}(?:[^0-9.]|\.[^0-9]|$)"));
static FOOTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^[>\s—]*(?:Reply to this email directly(?:,| or) \[?view it|You are receiving this ",
        r"because your? (?:were|are subscribed|authored|commented|modified|review))",
    ))
});

/// How the lines above a quoted mail lead into it.
pub(super) enum Opening {
    /// This many lines introduce a mail whose own lines start with `>`.
    Prefixed(usize),
    /// This many lines introduce a mail whose own lines look like the writer's.
    Unprefixed(usize),
    /// A mail may start here, but a person could have typed the same.
    Possible,
}

/// `body` with line breaks where a mailed comment has lost them.
pub(super) fn with_line_breaks(body: &str) -> Cow<'_, str> {
    static FRAGMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)^\s*<div class="email-fragment">(.*?)</div>"#));
    static JOINED_RULE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"([^-\n>]) ?(-{4,} ?[^-\n]{2,40}-{4,}[^-\n]{1,80}\*\*\*@)"));
    match FRAGMENT.replace(body, "$1\n\n") {
        Cow::Borrowed(_) if body.contains(HIDDEN_ADDRESS) => JOINED_RULE.replace(body, "$1\n\n$2"),
        replaced => replaced,
    }
}

pub(super) fn opening(lines: &[Line]) -> Option<Opening> {
    if lines.first()?.addresses_someone() {
        return None;
    }
    headers(lines).or_else(|| attribution(lines))
}

/// A block such as `From:`, `Sent:`, `To:` and `Subject:`, with the rule or title above it.
fn headers(lines: &[Line]) -> Option<Opening> {
    static RULE: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"^(?:[-_=*—─ ]{{3,}}$|<hr|{TITLED_RULE})")));
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:\*|<[^<>]*>)*[\p{Lu}\p{Lo}][\pL\pM\s.-]{0,24}\**[:：]|^\| \pL+ \|")
    });
    static STANDARD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\W*From:.*\n(?:.*\n)?\W*(?:Sent|Date|Subject):"));
    static SUBJECT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[[^\s/\]]+/[^\s\]]+\] .*#[0-9]"));

    let first = lines.first().filter(|line| line.is_prose())?;
    let has_rule = RULE.is_match(first.text);
    let has_title =
        has_rule && first.text.starts_with('-') && first.text.contains(char::is_alphabetic);
    // Apple Mail has a few words and a colon where others have a rule.
    let has_caption = first.ends_with_colon() && first.text.split(' ').count() <= 4;
    let below = &lines[usize::from(has_rule || has_caption)..];
    // Outlook's HTML has all of its headers in one element.
    if below.first().is_some_and(|line| line.text.starts_with("<div id=\"divRplyFwdMsg")) {
        return Some(Opening::Unprefixed(lines.len() - below.len() + 1));
    }
    let is_header = |line: &&Line| {
        line.is_prose()
            && !line.addresses_someone()
            && (LABEL.is_match(line.text) || MAILBOX.is_match(line.text))
    };
    let count = below.iter().take(MAX_HEADER_LINES).take_while(is_header).count();
    let block = joined(&below[..count], "\n");
    let names_sender = count > 0 && MAILBOX.is_match(below[0].text);
    let is_dated = |text: &str| DATE.is_match(text) && TIME.is_match(text);

    let is_mail = STANDARD.is_match(&block)
        || has_title && (names_sender || MAILBOX.is_match(first.text) || is_dated(first.text))
        || count >= 2 && has_rule && (names_sender || first.text.starts_with(&"_".repeat(20)))
        || count >= 3 && names_sender && is_dated(&block)
        || count >= 3 && !below[0].ends_paragraph() && SUBJECT.is_match(&block);
    match is_mail {
        true => Some(Opening::Unprefixed(lines.len() - below.len() + count)),
        false => (has_title || has_rule && count >= 2).then_some(Opening::Possible),
    }
}

/// A sentence such as "On 5 January 2026 at 10:00, Ann wrote:", which may be wrapped.
fn attribution(lines: &[Line]) -> Option<Opening> {
    let last = lines.iter().take(MAX_ATTRIBUTION_LINES).position(Line::ends_with_colon)?;
    let (sentence, below) = lines.split_at(last + 1);
    let next = below.first().map(|line| line.markup);
    // Yahoo indents this sentence, and not the mail under it.
    let is_text = |line: &Line| {
        line.is_prose() || line.markup == Markup::Indented && next != Some(Markup::Indented)
    };
    let is_one_sentence = sentence.iter().all(|line| is_text(line) && !line.addresses_someone())
        && !sentence[..last].iter().any(Line::ends_paragraph);
    let signs = AttributionSigns::in_text(&joined(sentence, " "));
    // A first line that adds no clue is the end of the writer's own text.
    if !is_one_sentence || signs == AttributionSigns::in_text(&joined(&sentence[1..], " ")) {
        return None;
    }
    match next {
        _ if !signs.may_attribute() => None,
        Some(Markup::Quotation) if sentence[0].is_prose() => {
            Some(Opening::Prefixed(sentence.len()))
        }
        // "On 32-bit Linux the logger wrote:" leads into a log, and not into a mail.
        Some(Markup::Code) if !signs.mailbox => Some(Opening::Possible),
        _ if signs.english || signs.mailbox && signs.time => {
            Some(Opening::Unprefixed(sentence.len()))
        }
        _ => Some(Opening::Possible),
    }
}

/// What a sentence has in common with an attribution.
#[derive(PartialEq)]
struct AttributionSigns {
    mailbox: bool,
    date: bool,
    time: bool,
    /// The sentence has the English form, in which the address and the time are often left out.
    english: bool,
}

impl AttributionSigns {
    fn in_text(text: &str) -> Self {
        static ENGLISH: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^On [^.]{0,12}(?:[0-9]|day).* wrote ?:"));
        Self {
            mailbox: MAILBOX.is_match(text),
            date: DATE.is_match(text),
            time: TIME.is_match(text),
            english: ENGLISH.is_match(text),
        }
    }

    fn may_attribute(&self) -> bool {
        self.english || self.mailbox || self.date && self.time
    }
}

/// Whether a quotation shows by itself that it is a mail. Apple Mail quotes its attribution too.
pub(super) fn is_mail(quotation: &[Line]) -> bool {
    static ELEMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r#"{MAIL_CLASS}|<blockquote [^<>]*type="?cite"#)));
    let top = &quotation[..quotation.len().min(MAX_ATTRIBUTION_LINES)];
    let attributes = top.iter().position(Line::ends_with_colon).is_some_and(|last| {
        AttributionSigns::in_text(joined(&top[..=last], " ").trim_start_matches(['>', ' ']))
            .may_attribute()
    });
    attributes
        || has_footer(quotation)
        || quotation.iter().any(|line| line.text.contains(HIDDEN_ADDRESS))
        || top.iter().any(|line| ELEMENT.is_match(line.text))
}

/// Whether `line` is the one with which GitHub opens a notification.
pub(super) fn opens_notification(line: &Line) -> bool {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^\S+ (?:left a comment \(\S+#[0-9]+\)|",
            r"(?:commented on|approved|requested changes on) this pull request\.)$",
        ))
    });
    line.is_prose() && OPENING.is_match(line.text)
}

pub(super) fn has_footer(lines: &[Line]) -> bool {
    lines.iter().any(|line| FOOTER.is_match(line.text))
}

/// The number of lines in the footer with which GitHub ends a notification, if it starts here.
pub(super) fn footer(lines: &[Line]) -> Option<usize> {
    let dash = usize::from(["—", "--"].contains(&lines.first()?.text));
    lines.get(dash).filter(|line| line.is_prose() && FOOTER.is_match(line.text))?;
    let goes_on = |pair: &&[Line]| {
        FOOTER.is_match(pair[1].text) || !pair[0].ends_paragraph() && !pair[1].addresses_someone()
    };
    Some(dash + 1 + lines[dash..].windows(2).take_while(goes_on).count())
}

fn joined(lines: &[Line], separator: &str) -> String {
    Vec::from_iter(lines.iter().map(|line| line.text)).join(separator)
}
