//! What a comment asks of us.

use std::str::FromStr;

use super::{
    address::{self, Names},
    manual,
};
use crate::domain::{
    id::{FindingId, MemoryId, ProposalId, Sha},
    kind::opens_with_verb,
    request::Request,
    request::calls_a_plugin,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command {
    Review {
        full: bool,
    },
    /// The request, with its fields still unread.
    Atlas(String),
    Weave(String),
    /// The answer to CLARIFY's question.
    Clarify(String),
    Fix(Option<FindingId>),
    Approve {
        id: ProposalId,
        unverified: bool,
    },
    Revise(String),
    Reject(Option<ProposalId>),
    Explain {
        finding: Option<FindingId>,
        question: String,
    },
    Dismiss {
        finding: Option<FindingId>,
        reason: String,
    },
    Cancel,
    Resume,
    Memory(MemoryCommand),
    Status,
    Help,
    /// `/name arguments`: one of a plugin's commands.
    Plugin(String),
    Question(String),
    /// Almost the command with this first word. It starts nothing, and gets the line to copy.
    NearMiss(&'static str),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MemoryCommand {
    List,
    Remember(String),
    Forget(MemoryId),
}

const QUESTION_WORDS: [&str; 7] = ["why", "how", "what", "where", "which", "who", "when"];

/// Words after `fix` that point at the findings, rather than describe a change.
const POINTING_WORDS: [&str; 15] = [
    "this", "that", "it", "these", "those", "them", "all", "the", "open", "blocking", "finding",
    "findings", "please", "thanks", "now",
];

impl Command {
    /// The first thing that `comment` asks of us. Thanks and the like ask nothing.
    pub fn find(comment: &str, names: &Names) -> Option<Self> {
        address::messages(comment, names).iter().find_map(|message| Self::read(message))
    }

    /// Whether someone without write permission may use it.
    pub fn is_open_to_all(&self) -> bool {
        matches!(self, Self::Help | Self::Status)
    }

    fn read(message: &str) -> Option<Self> {
        if message.is_empty() {
            return Some(Self::Help);
        }
        let (word, rest) = match first_word(message) {
            (word, rest) if word == "please" => first_word(rest),
            split => split,
        };
        // What follows a blank line may be a signature, or the mail that is being answered.
        if word == "fix"
            && let Some((opening, _)) = message.split_once("\n\n")
            && let Some(fix @ Self::Fix(_)) = Self::read(opening)
        {
            return Some(fix);
        }
        if let Some(entry) = manual::find(&word) {
            return Some((entry.read)(rest).unwrap_or(Self::NearMiss(entry.word())));
        }
        if calls_a_plugin(message) && manual::find(word.trim_start_matches('/')).is_none() {
            return Some(Self::Plugin(message.to_owned()));
        }
        if opens_with_verb(message) {
            return Some(Self::Atlas(message.to_owned()));
        }
        let asks = message.lines().any(|line| line.trim_end().ends_with(['?', '？']));
        let miss = manual::nearest(&word).map(|entry| Self::NearMiss(entry.word()));
        if QUESTION_WORDS.contains(&word.as_str()) || (asks && (miss.is_none() || !rest.is_empty()))
        {
            return Some(Self::Question(message.to_owned()));
        }
        miss
    }
}

pub(super) fn review(rest: &str) -> Option<Command> {
    let full = matches!(first_word(rest).0.as_str(), "full" | "--full");
    Some(Command::Review { full })
}

pub(super) fn test_command(rest: &str) -> Option<Command> {
    test_command_in(&format!("verify_cmd: {rest}")).map(Command::Clarify)
}

pub(super) fn resume(rest: &str) -> Option<Command> {
    Some(test_command_in(rest).map_or(Command::Resume, Command::Clarify))
}

/// The `verify_cmd:` among `fields`, read as it would be in a request.
pub fn test_command_in(fields: &str) -> Option<String> {
    format!("answer\n{fields}").parse::<Request>().ok()?.verify_cmd
}

pub(super) fn fix(rest: &str) -> Option<Command> {
    let (finding, after) = leading_id(rest);
    let only_points =
        words_of_first_line(after).all(|word| POINTING_WORDS.contains(&word.as_str()));
    Some(match only_points && after.lines().count() <= 1 {
        true => Command::Fix(finding),
        false => Command::Atlas(format!("fix {rest}")),
    })
}

/// Any other word on the line may be a condition ("…once CI passes"), so it approves nothing.
pub(super) fn approve(rest: &str) -> Option<Command> {
    let (flags, others): (Vec<_>, Vec<_>) =
        words_of_first_line(rest).partition(|word| word == "--unverified");
    let [id] = others.as_slice() else { return None };
    let id = id.parse().or_else(|_| id.parse::<Sha>().map(|sha| ProposalId::of(&sha))).ok()?;
    Some(Command::Approve { id, unverified: !flags.is_empty() })
}

pub(super) fn revise(rest: &str) -> Option<Command> {
    let (_, feedback) = leading_id::<ProposalId>(rest);
    (!feedback.is_empty()).then(|| Command::Revise(feedback.to_owned()))
}

pub(super) fn reject(rest: &str) -> Option<Command> {
    Some(Command::Reject(leading_id(rest).0))
}

pub(super) fn explain(rest: &str) -> Option<Command> {
    let (finding, question) = leading_id(rest);
    Some(Command::Explain { finding, question: question.to_owned() })
}

pub(super) fn dismiss(rest: &str) -> Option<Command> {
    let (finding, reason) = leading_id(rest);
    (!reason.is_empty()).then(|| Command::Dismiss { finding, reason: reason.to_owned() })
}

pub(super) fn remember(rest: &str) -> Option<Command> {
    (!rest.is_empty()).then(|| Command::Memory(MemoryCommand::Remember(rest.to_owned())))
}

pub(super) fn forget(rest: &str) -> Option<Command> {
    leading_id(rest).0.map(|id| Command::Memory(MemoryCommand::Forget(id)))
}

/// The first word in lower case, without backticks or the punctuation after it, and what follows.
fn first_word(text: &str) -> (String, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (bare(word.trim_end_matches('?')), rest.trim())
}

fn words_of_first_line(text: &str) -> impl Iterator<Item = String> {
    text.lines().take(1).flat_map(str::split_whitespace).map(bare)
}

fn bare(word: &str) -> String {
    word.trim_end_matches(['.', ',', ':', '!']).trim_matches('`').to_lowercase()
}

fn leading_id<Id: FromStr>(text: &str) -> (Option<Id>, &str) {
    let (word, rest) = first_word(text);
    word.parse().map_or((None, text), |id| (Some(id), rest))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::seeded;

    fn read(message: &str) -> Option<Command> {
        Command::find(&format!("@atlasbot {message}"), &Names::new("atlasbot", None))
    }

    fn approval(unverified: bool) -> Option<Command> {
        Some(Command::Approve { id: "3f9c2ab71e04".parse().unwrap(), unverified })
    }

    #[test]
    fn approval_is_exact() {
        assert_eq!(read("APPROVE   `3F9C2AB71E04`.\r\nThanks!"), approval(false));
        assert_eq!(read("approve 3f9c2ab71e04 --unverified"), approval(true));
        assert_eq!(read("approve --unverified 3f9c2ab71e04"), approval(true));
        assert_eq!(read("approve 3f9c2ab71e04\n--unverified"), approval(false));
        for message in [
            "approve",
            "approve 3f9c",
            "approve 3f9c2ab71e04?",
            "approve 3f9c2ab71e04 once CI passes",
            "approve 3f9c2ab71e04 --force",
            "aprove 3f9c2ab71e04",
            "approved",
            "lgtm",
        ] {
            assert_eq!(read(message), Some(Command::NearMiss("approve")), "{message}");
        }
    }

    #[test]
    fn fix_alone_means_the_findings_and_with_an_object_is_a_request() {
        assert_eq!(read("fix"), Some(Command::Fix(None)));
        assert_eq!(read("fix\n\nOn Monday you wrote:\n> a finding"), Some(Command::Fix(None)));
        assert_eq!(read("please fix this!"), Some(Command::Fix(None)));
        assert_eq!(read("fix 5d41402a"), Some(Command::Fix("5d41402a".parse().ok())));
        assert_eq!(read("fix the Pager"), Some(Command::Atlas("fix the Pager".into())));
    }

    #[test]
    fn free_text_is_a_request_a_question_or_nothing() {
        let request = "please add a test\nscope: tests";
        assert_eq!(read(request), Some(Command::Atlas(request.into())));
        for question in ["is this safe?", "why is it slow", "これは安全ですか？"] {
            assert_eq!(read(question), Some(Command::Question(question.into())));
        }
        for chatter in ["thanks", "nice work!", "hello", "👍", "please"] {
            assert_eq!(read(chatter), None, "{chatter}");
        }
    }

    #[test]
    fn a_command_without_what_it_needs_is_a_near_miss() {
        assert_eq!(read("verify_cmd:"), Some(Command::NearMiss("verify_cmd")));
        assert_eq!(read("revise"), Some(Command::NearMiss("revise")));
        assert_eq!(read("dismiss 5d41402a"), Some(Command::NearMiss("dismiss")));
        assert_eq!(read("reveiw"), Some(Command::NearMiss("review")));
    }

    #[test]
    fn the_test_command_keeps_its_case_and_loses_its_backticks() {
        for answer in ["verify_cmd: `make TEST=1`", "resume verify_cmd: make TEST=1"] {
            assert_eq!(read(answer), Some(Command::Clarify("make TEST=1".into())));
        }
    }

    #[test]
    fn chatter_does_not_hide_a_later_command() {
        assert_eq!(read("thanks\n@atlasbot review"), Some(Command::Review { full: false }));
        assert_eq!(read(""), Some(Command::Help));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn nothing_approves_without_the_word_and_the_id(
            message in "(approve|aprove|lgtm|please|3f9c2ab71e04|3f9c|--unverified| |\n|`|\\PC){0,8}"
        ) {
            if let Some(Command::Approve { id, unverified }) = read(&message) {
                prop_assert!(message.contains("approve") && message.contains(id.as_ref()));
                prop_assert!(!unverified || message.contains("--unverified"));
            }
        }
    }
}
