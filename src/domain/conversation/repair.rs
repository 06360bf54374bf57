//! The four `fix` commands that make a pull request ready to merge, and the ways to word them.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    chatter,
    free_text::LEAD_INS,
    words::{self, first_line, skip_listed},
};
use crate::domain::{request::has_field, text::pattern, words::is_among};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repair {
    Ci,
    Comments,
    Conflicts,
    Coverage,
}

/// No wording has more words than this.
const MAX_WORDS: usize = 16;

/// What may come between a verb and its object, and what may follow, without changing the meaning.
const DETERMINERS: &str = "(?:(?:all|of|the|this|that|these|those|my|our|any|up|remaining) )*";
const ENDINGS: &str = "(?: (?:please|pls|plz|thanks|thank you|now|again|here|above|for me\
    |(?:on|in|for|to|of) (?:this|the) (?:pr|pull request|branch|thread)))*";

/// Each `_` stands for the determiners.
static WORDINGS: LazyLock<[(Repair, Regex); 4]> = LazyLock::new(|| {
    let ci = "(?:(?:failing|failed|red|broken) )?\
              (?:ci(?: (?:build|checks?|jobs?|run|pipeline))?|build|checks|github actions)";
    let comments = "(?:(?:open|unresolved|outstanding|pr|code|review|reviewers?|reviewer's) )*\
                    (?:comments|feedback)\
                    |(?:(?:open|unresolved) )?(?:review (?:comment|threads?)|requested changes)\
                    |(?:open|unresolved) threads";
    [
        (
            Repair::Ci,
            format!(
                "(?:fix|repair) _{ci}(?: (?:failures?|errors?))?\
                 |(?:make|get|turn) _{ci} (?:green|pass|to pass|passing)"
            ),
        ),
        (
            Repair::Comments,
            format!(
                "(?:fix|address|resolve|apply) _(?:{comments})|address _(?:comment|threads?|review)"
            ),
        ),
        (
            Repair::Conflicts,
            "(?:fix|resolve) _(?:merge )?conflicts?\
             (?: with (?:main|master|the (?:base|target|main) branch))?"
                .to_owned(),
        ),
        (
            Repair::Coverage,
            "(?:fix|add|improve|increase) _(?:missing )?(?:test |code )?coverage\
             |(?:add|write) _missing (?:unit )?tests?"
                .to_owned(),
        ),
    ]
    .map(|(repair, wording)| {
        (repair, pattern(&format!("^(?:{}){ENDINGS}$", wording.replace('_', DETERMINERS))))
    })
});

impl Repair {
    /// The command as the manual has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ci => "fix ci",
            Self::Comments => "fix comments",
            Self::Conflicts => "fix conflicts",
            Self::Coverage => "fix coverage",
        }
    }

    /// The command that the first line of `message` gives. With any other object, as in "fix the
    /// comments in `parse`", the message is a request.
    pub(super) fn asked_by(message: &str) -> Option<Self> {
        Self::worded(&order_in(message)?.join(" "))
    }

    /// The command that `message` is a misspelling of, or is the bare object of.
    pub(super) fn almost_asked_by(message: &str) -> Option<Self> {
        let order = order_in(message).filter(|_| !chatter::is_question(message))?;
        let (first, rest) = order.split_first()?;
        let is_near = |typed: &str, meant: &str| {
            typed.len() <= meant.len() + 1 && strsim::osa_distance(typed, meant) <= 1
        };
        let mut verbs = ["fix", "address", "resolve"].into_iter().filter(|it| is_near(first, it));
        let by_verb = verbs.find_map(|verb| Self::worded(&format!("{verb} {}", rest.join(" "))));

        let joined = order.concat().replace(['-', '_'], "");
        let object = joined.strip_prefix("fix").unwrap_or(&joined);
        // One letter away from `ci` are other words, such as `cli`.
        let is_its_object = |repair: &Self| match repair.name().trim_start_matches("fix ") {
            "ci" => object == "ci",
            meant => is_near(object, meant),
        };
        by_verb.or_else(|| WORDINGS.iter().map(|(repair, _)| *repair).find(is_its_object))
    }

    fn worded(order: &str) -> Option<Self> {
        WORDINGS.iter().find(|(_, wording)| wording.is_match(order)).map(|(repair, _)| *repair)
    }
}

/// The words of the first line, if that is a short order which the rest of `message` does not finish.
fn order_in(message: &str) -> Option<Vec<String>> {
    let line = first_line(message).trim_end();
    let goes_on = line.ends_with([':', '：']) || has_field(message);
    let said = words::of(skip_listed(LEAD_INS, line)).take(MAX_WORDS + 1);
    let said = Vec::from_iter(said);
    // A slash calls a plugin, and "resolved the conflicts" is news.
    let is_order = !line.starts_with('/')
        && !chatter::has_other_subject(message)
        && said.first().is_some_and(|verb| !is_among(verb, "resolved resolves"));
    (is_order && !goes_on && said.len() <= MAX_WORDS).then_some(said)
}
