//! Judges whether the words around an approval leave it standing.
//!
//! No list could hold every way to take an approval back, in every language. So each clause must
//! show agreement, and anything else is a doubt. A doubt costs the writer one more comment.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    signature,
    words::{self, QUESTION_MARKS},
};
use crate::domain::{text::pattern, words::is_among};

/// Words of thanks, praise and greeting, which ask for nothing.
pub(super) const PLEASANTRIES: &str = "thanks thank thx ty tia cheers regards best sincerely \
    appreciated hi hello hey morning good great nice nicely fine perfect excellent awesome amazing \
    cool neat lovely love brilliant solid wow well ok okay alright yes yep yeah sure agreed agree \
    exactly right glad happy tada rocket thumbsup danke gut super passt grüße gruß merci parfait \
    gracias perfecto saludos obrigado obrigada grazie bedankt tack dzięki спасибо отлично 谢谢 \
    好的 感谢 ありがとう ありがとうございます 감사합니다";

/// Other words that show that a clause agrees.
const AGREEMENT: &str = "lgtm sgtm approved approving ship shipit shipping ahead go ready done \
    correct clean sense reasonable better works worked fixes fixed solves passes pass passed green \
    checked tested reviewed verified confirmed read ran tried wanted please cc";

const RETRACTIONS: &str = "not don't dont never nope wait hold stop cancel abort reject rejected \
    revert undo retract withdraw ignore disregard scratch nevermind nvm actually oops mistake \
    kidding nack nicht nein warte warten stopp pas non attends attendez espera espere não aspetta \
    niet wacht nie нет не стоп подожди подождите";

const CONDITIONS: &str = "no if once when whenever after before until till unless provided \
    providing assuming pending subject condition long soon but however though although except \
    apart otherwise only yet first later then tomorrow tonight next monday tuesday wednesday \
    thursday friday maybe perhaps probably might should would could must need needs cannot almost \
    mostly unsure hardly instead wrong broken fail fails failed failing example says said wrote \
    type aber wenn erst sobald mais si quand pero cuando ma se mas maar";

const OBJECTING_SIGNS: [&str; 11] =
    ["👎", "❌", "🛑", "✋", "⛔", "🚫", "⏸", "🤔", "⚠", ":x:", "~~"];

/// Whether each clause of `text` agrees, and none of them sets a condition.
pub(super) fn agrees(text: &str) -> bool {
    static NO_OBJECTION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)no (?:further |more )?(?:concern|objection|issue|problem|blocker|comment)s?")
    });
    static CLAUSE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!;…] |[\n。！；—–(]| - "));
    let text = NO_OBJECTION.replace_all(text, "fine");
    let introduces_a_command = |line: &str| line.ends_with(':') && words::of(line).count() > 2;
    let sentence_agrees = |sentence: &str| {
        let mut clauses = sentence.split([',', '，', '、']).map(str::trim);
        clauses.next().is_none_or(clause_agrees)
            && clauses
                .all(|clause| clause_agrees(clause) || signature::is_name(without_end(clause)))
    };
    !text.contains(QUESTION_MARKS)
        && !retracts(&text)
        && !sets_a_condition(&text)
        && !text.lines().filter(|line| !line.contains(" :")).any(introduces_a_command)
        && CLAUSE_END.split(&text).all(sentence_agrees)
}

/// Whether nothing in or under a signature may be an afterthought about the approval.
pub(super) fn is_only_a_signature(text: &str) -> bool {
    let is_harmless = |paragraph: &str| {
        let is_signed = |line: &str| signature::is_name(line) || signature::is_advertisement(line);
        match paragraph.lines().any(is_signed) {
            // Job titles and mottoes show no agreement, and need not.
            true => {
                !retracts(paragraph)
                    && paragraph.lines().all(|line| is_signed(line) || !sets_a_condition(line))
            }
            false => agrees(paragraph),
        }
    };
    text.split("\n\n").all(|it| signature::is_legal_notice(it) || is_harmless(it))
}

fn sets_a_condition(text: &str) -> bool {
    words::of(text).any(|word| is_among(&word, CONDITIONS) || word.ends_with("n't"))
}

fn retracts(text: &str) -> bool {
    OBJECTING_SIGNS.iter().any(|sign| text.contains(sign))
        || text.split_whitespace().any(|word| word.trim_matches(':') == "-1")
        || words::of(text).any(|word| is_among(&word, RETRACTIONS))
}

fn clause_agrees(clause: &str) -> bool {
    let is_agreement = |word: &String| is_among(word, PLEASANTRIES) || is_among(word, AGREEMENT);
    let said = clause.split_whitespace().filter(|word| !word.starts_with('@')).flat_map(words::of);
    let said = Vec::from_iter(said.filter(|word| word.contains(char::is_alphabetic)));
    // A condition in a language other than English would go unnoticed beside a word of thanks.
    match said.iter().all(|word| word.is_ascii()) && said.len() > 1 {
        true => said.iter().any(|word| is_agreement(word) && word != "please"),
        false => said.iter().all(is_agreement),
    }
}

fn without_end(clause: &str) -> &str {
    clause.trim_end_matches(words::is_symbol)
}
