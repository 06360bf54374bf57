//! Tells talk from commands, requests and questions, so that talk never starts a run.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    consent::PLEASANTRIES,
    words::{self, QUESTION_MARKS, first_line, skip_listed},
};
use crate::domain::{kind::opens_with_verb, text::pattern, words::is_among};

/// The word before one of these is the subject of a sentence: "fix *looks* good".
const FINITE_VERBS: &str = "is isn't was wasn't are aren't were has hasn't had looks looked seems \
    seemed sounds works didn't doesn't went makes lgtm";

/// These are orders, as in "*look* at the pager", unless a plural comes before them.
const PLURAL_VERBS: &str = "have look seem pass fail";

/// These report on the word before them, unless a noun follows: "test *failed*", but "fix
/// *failed* uploads".
const PARTICIPLES: &str = "passed passes failed fails pushed done applied merged landed \
    added addressed resolved fixed complete completed finished worked confirmed received ready \
    incoming coming pending later tomorrow";
const AFTER_PARTICIPLES: &str = "in on at for to with by now again already here locally soon \
    shortly thanks and but so as";

/// These make a noun of the verb before them: "use *case*".
const COMPOUND_ENDS: &str =
    "result results suite run failure failures case cases comments coverage";

/// Verbs that are nouns or adjectives when they stand alone, as in "correct, thanks".
const AMBIGUOUS_VERBS: &str = "update correct test change clean support use resolve";

/// After a label such as "fix:", these open a report on what the writer did.
const NEWS_OPENERS: &str = "i i've we've pushed rebased";

const IDIOMS: &[&str] = &[
    "make sense",
    "move on",
    "correct me",
    "allow me",
    "drop me",
    "update me",
    "update on",
    "use your",
];

/// Words that may open any sentence, and say nothing about what kind it is.
const FILLERS: &str = "please pls plz kindly hey hi ok okay now just also and then";

const MODAL_VERBS: &str = "can could would will";

/// Words that open a statement, and never a command.
const STATEMENT_OPENERS: &str = "i i'm i've i'll we we're we've we'll you you're your it it's \
    its this that that's these those there there's they he she the a an my our no not nope sorry \
    oops oh ah hmm lol haha fyi cc done got never nevermind nvm makes looks \
    sounds seems false true bad wrong same";

/// The words of questions that only ask for a nod, such as "does that make sense?".
const NOD_WORDS: &str = "does would that this it make makes sense sound sounds ok okay right good \
    cool agreed got you know see huh eh thanks";

/// Whether the verb or command word that opens `message` is the subject of a remark, as in "fix
/// looks good" and "update: pushed a new version".
pub(super) fn is_remark(message: &str) -> bool {
    /// Splits off the first word, and any punctuation that makes a label of it.
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?s)^\W*(\w+)[*`]*(?:([:：,.!])[*`]*(?:\s|$)| ([-—–]) |)(.*)"));
    let Some(parts) = OPENING.captures(message) else { return false };
    let (word, rest) = (parts[1].to_lowercase(), &parts[4]);
    let mark = parts.get(2).or(parts.get(3)).map(|mark| mark.as_str());
    let next = words::of(first_line(rest)).next();

    let stands_alone = match mark {
        _ if words::of(rest).next().is_none() => true,
        None => false,
        // "test: paging" names a change, as a commit's subject does. "update: …" brings news.
        Some(":" | "：") => word == "update" && next.is_some() && !opens_with_verb(rest),
        Some(_) => !opens_with_verb(rest),
    };
    let brings_news = mark.is_some() && next.is_some_and(|it| is_among(&it, NEWS_OPENERS));
    brings_news
        || is_predicate(first_line(rest))
        || stands_alone && is_among(&word, AMBIGUOUS_VERBS)
}

/// Whether the first word of `message` is the subject of a sentence, as in "review was helpful".
/// Punctuation after it, as in "reject, looks wrong", leaves it a command.
pub(super) fn opens_with_subject(message: &str) -> bool {
    let line = first_line(message).split_once(' ');
    line.is_some_and(|(word, rest)| word.ends_with(char::is_alphabetic) && is_predicate(rest))
}

/// Whether `text` says something about the word before it, and is not that word's object.
fn is_predicate(text: &str) -> bool {
    let clause = text.split([',', '.', '!']).next().unwrap_or_default();
    let mut said = words::of(clause).peekable();
    let is_plural =
        said.next_if(|it| is_among(it, COMPOUND_ENDS)).is_some_and(|it| it.ends_with('s'));
    let Some(verb) = said.next() else { return false };
    let has_no_noun = said.next().is_none_or(|word| is_among(&word, AFTER_PARTICIPLES));
    clause.trim_start().starts_with(char::is_alphabetic)
        && (is_among(&verb, FINITE_VERBS)
            || is_among(&verb, PLURAL_VERBS) && is_plural
            || is_among(&verb, PARTICIPLES) && has_no_noun)
}

/// Whether `message` only looks like a request or a question, as "make sense?" and "will fix" do.
pub(super) fn is_small_talk(message: &str) -> bool {
    let [first, second, third] = opening(message);
    let pair = format!("{first} {second}");
    let asks = first_line(message).contains(QUESTION_MARKS);
    let promises = first == "will" && has_other_subject(message);
    let exclaims = !asks && ["what a", "what an", "how nice", "when i"].contains(&pair.as_str());
    let wants_a_nod = words::of(message).all(|word| is_among(&word, NOD_WORDS));
    let is_idiom = IDIOMS.contains(&pair.as_str()) && third != "of";
    promises || exclaims || wants_a_nod || is_idiom
}

/// Whether the first verb of `message` says what someone does or might do, as in "you make a good
/// point" and "could add a test", and so gives no order.
pub(super) fn has_other_subject(message: &str) -> bool {
    let [first, second, _] = opening(message);
    let is_about_us = first == "you" && !is_among(&second, MODAL_VERBS);
    let is_about_the_writer = is_among(&first, MODAL_VERBS) && !is_among(&second, "you u please");
    (is_about_us || is_about_the_writer) && !first_line(message).contains(QUESTION_MARKS)
}

/// Whether the writer asks us something. Quotations, code and lines for other people don't count.
pub(super) fn is_question(message: &str) -> bool {
    let opening = words::split_first(message).0;
    let prose = message.split("```").step_by(2).flat_map(str::lines).map(str::trim);
    let mut for_us = prose.filter(|line| !line.starts_with(['>', '@']));
    is_among(&opening, "why how what where which who when")
        || for_us.any(|line| line.ends_with(QUESTION_MARKS))
}

/// Whether `message`, which is no command, reads as a statement and not as an attempt at one.
pub(super) fn is_statement(message: &str) -> bool {
    let [first, second, third] = opening(message);
    let states_a_wish = is_among(&second, "want need needs should must") && first != "no";
    let is_inflected = first.ends_with("ed") && !is_among(&first, "embed speed proceed need")
        || first.ends_with("ing") && !is_among(&first, "ping bring");
    // In "ensure it is sorted", the finite verb belongs to the object.
    let has_subject = is_among(&second, FINITE_VERBS)
        || is_among(&third, FINITE_VERBS) && !is_among(&second, "it this that there");
    !states_a_wish
        && (first.is_empty()
            || message.starts_with(['@', '>'])
            || is_among(&first, PLEASANTRIES)
            || is_among(&first, STATEMENT_OPENERS)
            || has_other_subject(message)
            || is_inflected
            || has_subject)
}

/// The first three words of `message` after any fillers. Those that it lacks are empty.
fn opening(message: &str) -> [String; 3] {
    let mut said = words::of(skip_listed(FILLERS, first_line(message)));
    std::array::from_fn(|_| said.next().unwrap_or_default())
}
