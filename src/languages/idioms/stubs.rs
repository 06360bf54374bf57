//! Reads what a "not implemented" error says, and where it stands.

use std::sync::LazyLock;

use regex::Regex;

use super::{field_text, function_in, source::Source, statements};
use crate::languages::{
    pattern,
    syntax::{Node, lines_of},
};

/// The words with which a message says that something is not implemented.
pub static UNIMPLEMENTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\bnot (yet )?implemented( yet)?\b|\bunimplemented\b|\bimplement me\b|\btodo\b")
});

/// Whether `text` says that code is missing. Many programs keep to-do lists and say "todo not
/// found", so that word counts only in capitals.
pub fn says_unimplemented(text: &str) -> bool {
    UNIMPLEMENTED.find_iter(text).any(|it| it.len() > 4 || it.as_str() == "TODO")
}

static ADMITS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)^todo!|["'`](todo|fixme)(["'`:]| implement)|implement me"#));

/// Words which say that the operation is not meant to exist here.
static EXPLAINS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)support|subclass|overrid|abstract|derived|implemented (by|in|on|for)|must|should|cannot|can't|\bonly\b|immutable|available|allowed|instead|applicable",
    )
});

static LEFT_TO_SUBCLASSES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)subclass|overrid(e|den) (this|in|by|to)|@abstract"));

static NEGATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"!|\bnot\b"));

/// An error which says that something is not implemented, outside an abstract method.
pub struct Stub {
    /// The function and the class that it stands in. Either may be empty.
    pub function: String,
    pub class: String,
    pub excuse: Excuse,
}

#[derive(PartialEq, Eq)]
pub enum Excuse {
    /// It calls itself unfinished.
    Admitted,
    /// It gives no reason.
    Missing,
    /// It refuses an operation, or the case that this word names.
    Unsupported { case: Option<String> },
}

impl Stub {
    pub fn at<'a>(source: &Source, node: &Node<'a>, around: &[Node<'a>]) -> Option<Self> {
        if !source.language.is_unimplemented(node) {
            return None;
        }
        let (text, function) = (node.text(), function_in(around));
        let is_whole_body = function.and_then(|it| it.field("body")).is_some_and(|body| {
            let mut code = statements(&body);
            code.retain(|it| source.language.aside(it, &body).is_none());
            matches!(&code[..], [only] if lines_of(only).start() == lines_of(node).start())
        });
        let case = case_of(source, node, around);
        let says_more = text.split_once('(').is_some_and(|(_, message)| {
            let message = message.rsplit_once('(').map_or(message, |(_, inner)| inner);
            UNIMPLEMENTED.replace_all(message, "").contains(char::is_alphabetic)
        });
        let is_hook = || function.is_some_and(|it| LEFT_TO_SUBCLASSES.is_match(&it.text()));

        let excuse = if ADMITS.is_match(&text) {
            Excuse::Admitted
        } else if source.language.is_abstract(around) || is_whole_body && is_hook() {
            return None;
        } else if EXPLAINS.is_match(&text) || says_more && !is_whole_body {
            Excuse::Unsupported { case }
        } else {
            Excuse::Missing
        };
        let class = around.iter().rev().find(|it| it.kind().contains("class_de"));
        let name = |node: Option<&Node>| node.map(|it| field_text(it, "name")).unwrap_or_default();
        Some(Self { function: name(function), class: name(class), excuse })
    }
}

/// The last word of the test that leads to `node`, such as `xml` in `format == "xml"`.
fn case_of<'a>(source: &Source, node: &Node<'a>, around: &[Node<'a>]) -> Option<String> {
    let mut nearby = (0..around.len()).rev().take(5);
    let branch = nearby.find_map(|at| source.branch(&around[at], &around[..at]))?;
    let test = branch.test.text();
    if !branch.result.range().contains(&node.range().start) || NEGATION.is_match(&test) {
        return None;
    }
    test.split(|c: char| !c.is_alphanumeric()).rfind(|word| !word.is_empty()).map(str::to_lowercase)
}
