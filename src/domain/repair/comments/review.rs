//! The review threads that a run is to act on, and what their words ask for.

use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::{NoExpand, Regex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::{
    conversation::marker::TriggerId, kind::Kind, request::Request, text::pattern, title::Title,
};

static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?](\s+|$)|\n"));

/// An order for other behaviour, as in "this should reject page 0".
static ORDERS_BEHAVIOUR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (^ | \b(should|must|needs?\ to|please|you|we)\ ) (also\ )?
        (accept|reject|refuse|handle|raise|throw|validate|clamp|guard|add\ (an?\ )?(check|guard|support|validation))\b",
    )
});

/// Reviewers say this of a design as often as of a result.
static OBJECTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bshould(n.?t| not)\b"));

static THIS_TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bthis test\b"));

/// What people with write permission ask of a pull request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ReviewThreads")]
pub struct Review {
    pub pull_request: u64,
    pub threads: Vec<Thread>,
    /// How many other threads are open, and were neither started nor adopted by a writer.
    pub unadopted: usize,
}

/// An unresolved thread, or a review that requests changes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Thread {
    /// GitHub's id for the thread's first comment, or for the review.
    pub id: u64,
    /// The id of the last comment that counted.
    pub latest: u64,
    /// A review has none.
    pub place: Option<Place>,
    /// The comments that count, oldest first.
    pub words: Vec<Words>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub path: String,
    /// The first of the lines. A thread on a whole file has none.
    pub line: Option<u32>,
    /// The text of the lines, by which they are found again after a push.
    pub code: Vec<String>,
    /// Whether the lines had been changed or deleted when the run began.
    pub is_outdated: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Words {
    pub by: String,
    pub text: String,
}

/// The threads that `request` is to act on. Only `fix comments` has any.
pub fn threads_of(request: &Request) -> &[Thread] {
    request.review.as_ref().map_or(&[][..], |review| &review.threads)
}

impl Review {
    /// The strictest kind of change that any thread asks for.
    pub(super) fn kind(&self) -> Kind {
        let asked = Vec::from_iter(self.threads.iter().map(Thread::kind));
        [Kind::Bugfix, Kind::Feature].into_iter().find(|it| asked.contains(it)).unwrap_or_default()
    }
}

impl Place {
    /// The path, followed by `:line` if there is a line.
    pub fn label(&self) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}", self.path)
    }
}

impl Thread {
    pub fn path(&self) -> Option<&str> {
        self.place.as_ref().map(|place| place.path.as_str())
    }

    /// What our reply answers if it says that the thread was done. A later comment changes it.
    pub fn done_cause(&self) -> TriggerId {
        TriggerId::of(&["thread done", &self.latest.to_string()])
    }

    /// The lines of the last `suggestion` block.
    pub fn suggestion(&self) -> Option<String> {
        self.words.iter().rev().find_map(|words| prose_and_suggestion(&words.text).1)
    }

    /// All that was said outside code blocks.
    pub fn prose(&self) -> String {
        self.words.iter().map(|words| prose_and_suggestion(&words.text).0).collect()
    }

    /// Whether the thread reports a fault or orders other behaviour, which a test can show.
    pub(super) fn asks_for_behaviour(&self) -> bool {
        self.kind() != Kind::Change
    }

    /// The words, with the line that "this test" points at, so that they name the test.
    pub(super) fn as_remark(&self) -> String {
        let said = Vec::from_iter(self.words.iter().map(|words| words.text.as_str())).join("\n");
        let line = self.place.as_ref().and_then(|place| place.code.first());
        let named = format!("this test {}", line.map_or("", |line| line.trim()));
        THIS_TEST.replacen(&said, 1, NoExpand(&named)).into_owned()
    }

    fn kind(&self) -> Kind {
        let prose = self.prose();
        // "This comment is wrong" has a topic, and so is not about what the code does.
        let sentences = SENTENCE_END.split(&prose).filter(|it| Title::of(it).topics().is_empty());
        let sentences = Vec::from_iter(sentences);
        let reports_a_fault = |sentence: &&str| {
            let title = Title::of(sentence);
            title.names_a_fault() || title.complains(false) && !OBJECTS.is_match(sentence)
        };
        if sentences.iter().any(reports_a_fault) {
            Kind::Bugfix
        } else if sentences.iter().any(|sentence| ORDERS_BEHAVIOUR.is_match(sentence)) {
            Kind::Feature
        } else {
            Kind::Change
        }
    }
}

fn prose_and_suggestion(comment: &str) -> (String, Option<String>) {
    let (mut prose, mut suggestion) = (String::new(), None);
    // The text of the code block that is being read, and whether it is a suggestion.
    let mut block = None::<(String, bool)>;
    for event in Parser::new(comment) {
        match (event, &mut block) {
            (Event::Start(Tag::CodeBlock(kind)), _) => {
                let is_suggestion =
                    matches!(kind, CodeBlockKind::Fenced(it) if &*it == "suggestion");
                block = Some((String::new(), is_suggestion));
            }
            (Event::End(TagEnd::CodeBlock), _) => {
                suggestion = block.take().filter(|it| it.1).map(|it| it.0).or(suggestion);
            }
            (Event::Text(text), Some((code, _))) => code.push_str(&text),
            (Event::Text(text), None) => prose.push_str(&text),
            (Event::Code(code), _) => prose.extend(["`", &code, "`"]),
            (Event::SoftBreak | Event::HardBreak, _) => prose.push('\n'),
            (Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::Heading(_)), _) => {
                prose.push('\n');
            }
            _ => {}
        }
    }
    (prose, suggestion)
}
