//! What a comment asks of us.

use super::{
    address::{Comment, Message, Names},
    chatter, consent,
    free_text::{self, Intent, only_points},
    manual::{self, Entry},
    repair::Repair,
    words::{self, QUESTION_MARKS, first_line, leading_id, skip_listed, split_first},
};
use crate::domain::{
    id::{AdviceId, FindingId, MemoryId, ProposalId, Sha},
    request::{Request, calls_a_plugin},
    typing::unquoted,
    words::is_among,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command {
    Review {
        full: bool,
    },
    /// Holds the request, with its fields still unread.
    Atlas(String),
    Weave(String),
    Setup,
    /// Holds the topic of a skill.
    Learn(String),
    /// `paths` holds the words after `sweep`. If they are no paths, `message` is a request.
    Sweep {
        paths: String,
        message: String,
    },
    /// Holds the answer to our question about which command runs the tests.
    Clarify(String),
    Fix(Option<FindingId>),
    /// `fix` with one of the things that keep a pull request from being merged.
    Repair(Repair),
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
    Advise,
    Apply(AdviceId),
    Status,
    Help,
    /// Holds a call to a plugin's command, written as `/name arguments`.
    Plugin(String),
    Question(String),
    /// The writer may mean the command with this first word. It starts nothing, and gets the line
    /// to copy.
    NearMiss(&'static str),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MemoryCommand {
    List,
    Remember(String),
    Forget(MemoryId),
}

/// Words that may come before any command.
const COURTESIES: &str = "please pls plz kindly - -- ;";

impl Command {
    /// The first thing that the writer of `comment` asks of us. Thanks and the like ask nothing.
    pub fn find(comment: &str, names: &Names) -> Option<Self> {
        let comment = Comment::read(comment, names);
        let read = Vec::from_iter(comment.messages.iter().map(Self::of_message));
        let commands = || read.iter().flatten();
        let Some(first) = commands().min_by_key(|it| matches!(it, Self::NearMiss(_))) else {
            return comment.mentions.iter().find_map(|text| Self::guess(text));
        };
        let is_in_doubt = match first {
            Self::Approve { id, .. } => !first.stands_in(&comment, &read, id),
            Self::Reject(_) => commands().any(|other| matches!(other, Self::Approve { .. })),
            _ => false,
        };
        Some(if is_in_doubt { Self::NearMiss("approve") } else { first.clone() })
    }

    /// Whether someone without write permission may use it.
    pub fn is_open_to_all(&self) -> bool {
        matches!(self, Self::Help | Self::Status)
    }

    /// Whether nothing else in `comment` casts doubt on this approval. `read` holds what each of
    /// the comment's messages asks.
    fn stands_in(&self, comment: &Comment, read: &[Option<Self>], id: &ProposalId) -> bool {
        let leaves_it = |(message, command): (&Message, &Option<Self>)| match command {
            Some(Self::Review { .. } | Self::Status | Self::Help) => true,
            None | Some(Self::NearMiss(_)) => consent::agrees(first_line(&message.text)),
            Some(other) => other == self,
        };
        // A mail program can wrap the id or the flag onto a line of its own.
        let others = comment.other_words.replace(id.as_ref(), "").replace("--unverified", "");
        comment.messages.iter().zip(read).all(leaves_it)
            && consent::agrees(&others)
            && consent::is_only_a_signature(&comment.signature)
    }

    fn of_message(Message { text, is_certain }: &Message) -> Option<Self> {
        if *is_certain { Self::read(unquoted(text)) } else { Self::guess(text) }
    }

    /// Reads `text` that may not be meant for us, and so must start nothing.
    fn guess(text: &str) -> Option<Self> {
        words::of(first_line(text)).next()?;
        match Self::read(unquoted(text))? {
            Self::NearMiss("atlas" | "help") => None,
            command if command.is_open_to_all() => Some(command),
            command => Some(Self::NearMiss(command.word())),
        }
    }

    fn read(message: &str) -> Option<Self> {
        let text = skip_listed(COURTESIES, message.trim_start_matches(['.', '!']).trim_start());
        let (word, rest) = split_first(text);
        let is_help_flag = |word: &str| is_among(&words::normalised(word), "--help -h -help");
        let is_empty = message.trim_matches(QUESTION_MARKS).is_empty();
        if is_empty || is_help_flag(&word) || is_help_flag(rest) {
            return Some(Self::Help);
        }
        if let Some(repair) = Repair::asked_by(text) {
            return Some(Self::Repair(repair));
        }
        if let Some(repair) = Repair::almost_asked_by(text) {
            return Some(Self::NearMiss(repair.name()));
        }
        let intent = match manual::find(&word).map(Entry::word) {
            Some("fix") if chatter::is_remark(text) => free_text::question_or(text, "fix"),
            Some(
                word @ ("review" | "atlas" | "weave" | "learn" | "resume" | "cancel" | "reject"),
            ) if chatter::opens_with_subject(text) => free_text::question_or(text, word),
            Some("sweep") if chatter::opens_with_subject(text) || chatter::is_question(text) => {
                free_text::question_or(text, "sweep")
            }
            // With another object, as in "setup the database pool lazily", it is an ordinary word.
            Some("setup") if !is_setup(text) => free_text::question_or(text, "atlas"),
            Some(word @ ("advise" | "apply")) => match (word, leading_id(first_line(rest))) {
                ("advise", (None, after)) if only_points(after) => return Some(Self::Advise),
                ("apply", (Some(id), after)) if only_points(after) => return Some(Self::Apply(id)),
                _ => free_text::intent(text)?,
            },
            Some(word) => {
                return Self::with_arguments(word, text, rest).or(Some(Self::NearMiss(word)));
            }
            None if is_plugin_call(message, &word) => {
                return Some(Self::Plugin(message.to_owned()));
            }
            None => free_text::intent(text)?,
        };
        Some(match intent {
            Intent::Request => Self::Atlas(message.to_owned()),
            Intent::Question => Self::Question(message.to_owned()),
            Intent::Review => Self::Review { full: false },
            Intent::NearMiss(word) => Self::NearMiss(word),
        })
    }

    /// The command `word`, if `rest` fits its usage. `text` holds both of them.
    fn with_arguments(word: &str, text: &str, rest: &str) -> Option<Self> {
        let required = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        Some(match word {
            "review" => Self::Review { full: is_among(&split_first(rest).0, "full --full") },
            "atlas" => Self::Atlas(rest.to_owned()),
            "weave" => Self::Weave(rest.to_owned()),
            // What follows a blank line is no object, but perhaps a signature.
            "fix" => match leading_id(split_first(first_paragraph(text)).1) {
                (finding, after) if only_points(after) => Self::Fix(finding),
                _ => Self::Atlas(format!("fix {rest}")),
            },
            "setup" => Self::Setup,
            "learn" => Self::Learn(required(rest)?),
            "sweep" => Self::Sweep {
                paths: split_first(first_paragraph(text)).1.to_owned(),
                message: format!("sweep {rest}"),
            },
            "approve" if !first_line(text).contains(QUESTION_MARKS) => Self::approval(rest)?,
            "revise" => Self::Revise(required(leading_id::<ProposalId>(rest).1)?),
            "reject" => Self::Reject(leading_id(rest).0),
            "explain" => {
                let (finding, question) = leading_id(rest);
                Self::Explain { finding, question: question.to_owned() }
            }
            "dismiss" => {
                let (finding, reason) = leading_id(rest);
                Self::Dismiss { finding, reason: required(reason)? }
            }
            "verify_cmd" => {
                let command = rest.strip_prefix([':', '：']).unwrap_or(rest);
                Self::Clarify(test_command_in(&format!("verify_cmd: {command}"))?)
            }
            "cancel" => Self::Cancel,
            "resume" => test_command_in(rest).map_or(Self::Resume, Self::Clarify),
            "remember" => Self::Memory(MemoryCommand::Remember(required(rest)?)),
            "forget" => Self::Memory(MemoryCommand::Forget(leading_id(rest).0?)),
            "memory" => Self::Memory(MemoryCommand::List),
            "status" => Self::Status,
            "help" => Self::Help,
            _ => return None,
        })
    }

    /// Any other word on the line may be a condition ("…once CI passes"), so it approves nothing.
    fn approval(rest: &str) -> Option<Self> {
        let said = first_line(rest).split_whitespace().map(words::normalised);
        let (flags, others): (Vec<_>, Vec<_>) = said.partition(|word| word == "--unverified");
        let [id] = others.as_slice() else { return None };
        let id = unquoted(id);
        let id = id.parse().or_else(|_| id.parse::<Sha>().map(|sha| ProposalId::of(&sha))).ok()?;
        Some(Self::Approve { id, unverified: !flags.is_empty() })
    }

    /// The name of the manual's entry for this command, or of the closest one.
    pub(super) fn word(&self) -> &'static str {
        match self {
            Self::Review { .. } => "review",
            Self::Atlas(_) => "atlas",
            Self::Weave(_) => "weave",
            Self::Setup => "setup",
            Self::Learn(_) => "learn",
            Self::Sweep { .. } => "sweep",
            Self::Clarify(_) => "verify_cmd",
            Self::Fix(_) => "fix",
            Self::Repair(repair) => repair.name(),
            Self::Approve { .. } => "approve",
            Self::Revise(_) => "revise",
            Self::Reject(_) => "reject",
            Self::Explain { .. } | Self::Question(_) => "explain",
            Self::Dismiss { .. } => "dismiss",
            Self::Cancel => "cancel",
            Self::Resume => "resume",
            Self::Memory(MemoryCommand::List) => "memory",
            Self::Memory(MemoryCommand::Remember(_)) => "remember",
            Self::Memory(MemoryCommand::Forget(_)) => "forget",
            Self::Advise => "advise",
            Self::Apply(_) => "apply",
            Self::Status => "status",
            Self::Help | Self::Plugin(_) => "help",
            Self::NearMiss(word) => word,
        }
    }
}

/// The `verify_cmd:` among `fields`, read as it would be in a request.
pub fn test_command_in(fields: &str) -> Option<String> {
    format!("answer\n{fields}").parse::<Request>().ok()?.verify_cmd
}

/// `/review` is a near miss for our own command, but a plugin may be named `setup` or `learn`.
fn is_plugin_call(message: &str, word: &str) -> bool {
    let name = word.trim_start_matches('/');
    calls_a_plugin(message)
        && (is_among(name, "setup learn advise apply") || manual::find(name).is_none())
}

fn is_setup(text: &str) -> bool {
    const WORDS: &str = "setup the this tests repo repository project please thanks now";
    words::of(first_line(text)).all(|word| is_among(&word, WORDS))
}

fn first_paragraph(text: &str) -> &str {
    let lines = text.split_inclusive('\n').take_while(|line| !line.trim().is_empty());
    text[..lines.map(str::len).sum()].trim_end()
}
