//! Recognises the signature under a mail.

use std::sync::LazyLock;

use regex::Regex;

use super::{quoted::Line, words};
use crate::domain::{request::has_field, text::pattern, words::is_among};

/// The words of closing lines such as "Kind regards".
const CLOSING_WORDS: &str = "thanks thank you many thx best kind warm regards wishes cheers \
    sincerely br mit freundlichen viele beste grüße grüßen gruß danke cordialement merci saludos \
    gracias saluti grazie obrigado obrigada groeten";

/// Whether a signature starts at the first of `lines`: at its delimiter, or at a closing line with
/// a name under it.
pub(super) fn starts(lines: &[Line]) -> bool {
    let [first, next, ..] = lines else { return false };
    let is_closing = words::of(first.text).all(|word| is_among(&word, CLOSING_WORDS))
        && first.text.starts_with(char::is_alphabetic);
    let is_delimiter = first.text == "--"
        && (first.source.starts_with("-- ") || !next.text.starts_with(char::is_lowercase));
    first.is_prose()
        && (is_delimiter || is_closing && is_name(next.text) && !next.text.contains([':', '：']))
}

/// Whether the writer goes on with `line` under their signature.
pub(super) fn is_postscript(line: &Line) -> bool {
    static POSTSCRIPT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)^(?:p\.? ?s|edit|update)[.:, ]"));
    POSTSCRIPT.is_match(line.text) || has_field(line.text)
}

/// Whether `line` is one that a mail app adds about itself, such as "Sent from my iPhone".
pub(super) fn is_advertisement(line: &str) -> bool {
    static APP: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)phone|ipad|android|galaxy|samsung|huawei|blackberry|outlook|mail|mobile|邮箱")
    });
    static SENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:Sent (?:from|with|via|using) |Get Outlook |Envoyé |Enviado |Inviato |Verstuurd |",
            r"Verzonden |Skickat |Sendt |Wysłane |Отправлено |发自|来自)|aka\.ms/|",
            r"(?:gesendet|から送信|보냄)\.?$",
        ))
    });
    line.split(' ').count() <= 9
        && !line.contains(", ")
        && SENT.is_match(line)
        && APP.is_match(line)
}

/// Whether `paragraph` is the notice that a company's mail server adds, which is full of negations.
pub(super) fn is_legal_notice(paragraph: &str) -> bool {
    const MIN_WORDS: usize = 15;
    static TERM: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)confiden[tc]i[ae]l|intended (?:only|solely|recipient)|vertr(?:au|ouwe)li|riservat",
        )
    });
    TERM.is_match(paragraph) && words::of(paragraph).count() >= MIN_WORDS
}

/// Whether `text` reads as a name, a job title or contact details, and not as a sentence.
pub(super) fn is_name(text: &str) -> bool {
    let fits = |word: &str| {
        let is_contact = word.contains(['@', '/']) || word.trim_end_matches('.').contains('.');
        word.starts_with(char::is_uppercase)
            || !word.contains(char::is_alphabetic)
            || is_contact
            || is_among(word, "of at and de van von")
    };
    text.starts_with(|c: char| c.is_uppercase() || c == '+')
        && !text.ends_with(['!', '?', ':'])
        && text.split_whitespace().all(fits)
}
