//! Reads a message that opens with no command's word.

use super::{
    chatter,
    manual::{self, Entry},
    words::{self, first_line, leading_id, skip_listed, split_first},
};
use crate::domain::{id::ProposalId, kind::opens_with_verb, words::is_among};

/// Words before a command that make it less than an order, as in "could you do a review".
pub(super) const LEAD_INS: &str = "please pls plz kindly can could would will you u hey hi ok okay now just \
    also and then go do run start a another re";

/// Words after a command that point at what is already there, and describe no change.
const POINTING_WORDS: &str = "this that it these those them all the open blocking finding findings \
    please pls thanks now again pr";

/// What the writer of such a message wants.
pub(super) enum Intent {
    Request,
    Question,
    Review,
    /// The writer may mean the command with this first word.
    NearMiss(&'static str),
}

/// Returns `None` for talk that wants no answer.
pub(super) fn intent(text: &str) -> Option<Intent> {
    if chatter::is_small_talk(text) {
        return None;
    }
    let order = skip_listed(LEAD_INS, text);
    let (word, object) = split_first(order);
    // Without a "to", `apply` is a way to say `approve`.
    let applies_a_change = word == "apply" && words::of(first_line(object)).any(|it| it == "to");
    let is_an_order = !chatter::has_other_subject(text);
    if opens_with_verb(text) || applies_a_change {
        let is_remark = !is_an_order || chatter::is_remark(order);
        return Some(if is_remark { question_or(text, "atlas") } else { Intent::Request });
    }
    let has_no_object = only_points(leading_id::<ProposalId>(object).1);
    match manual::nearest(word.trim_matches(words::is_symbol)).map(Entry::word) {
        Some(_) if has_no_object && is_an_order && word == "review" => Some(Intent::Review),
        Some(command) if has_no_object && command != "explain" => Some(Intent::NearMiss(command)),
        _ if chatter::is_question(text) => Some(Intent::Question),
        command => command.or_else(|| likeliest_command(text)).map(Intent::NearMiss),
    }
}

/// The intent of `text`, which opens like `command` but is not that command.
pub(super) fn question_or(text: &str, command: &'static str) -> Intent {
    match chatter::is_question(text) && words::of(text).nth(1).is_some() {
        true => Intent::Question,
        false => Intent::NearMiss(command),
    }
}

/// Whether `text` says no more than "this one, please".
pub(super) fn only_points(text: &str) -> bool {
    text.lines().count() <= 1 && words::of(text).all(|word| is_among(&word, POINTING_WORDS))
}

/// The command to suggest for text that we cannot read, unless that text is a statement.
fn likeliest_command(text: &str) -> Option<&'static str> {
    const MAX_CLAUSES: usize = 4;
    let clauses = first_line(text).split([',', '.', '!', ';']);
    clauses.take(MAX_CLAUSES).find_map(command_ordered_in).or_else(|| {
        let said = Vec::from_iter(words::of(first_line(text)).take(3));
        let named = said.iter().find_map(|word| manual::find(word)).map(Entry::word);
        let command = named.unwrap_or(if said.len() < 3 { "help" } else { "atlas" });
        (!chatter::is_statement(text)).then_some(command)
    })
}

/// The command that one clause asks for, as the second does in "looks good, push it".
fn command_ordered_in(clause: &str) -> Option<&'static str> {
    let clause = skip_listed("hello yes yep sure thanks i", clause.trim());
    let order = skip_listed(LEAD_INS, clause);
    let is_talk = chatter::is_small_talk(clause)
        || chatter::has_other_subject(clause)
        || chatter::is_remark(order);
    let named = manual::nearest(&split_first(order).0).map(Entry::word);
    named.or(opens_with_verb(order).then_some("atlas")).filter(|_| !is_talk)
}
