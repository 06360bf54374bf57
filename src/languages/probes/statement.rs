//! One statement without the statements inside it: its words, and whether it does any work.

use std::sync::LazyLock;

use regex::Regex;

use super::spelling::Probes;
use crate::{
    domain::words::is_in_name,
    languages::{
        pattern,
        syntax::{Node, lines_of},
    },
};

/// The kinds of node that a formatter may add or take away.
const WRAPPERS: [&str; 4] =
    ["parenthesized_expression", "expression_statement", "formal_parameters", "block"];

/// The marks that a formatter may change. The shape of the tree holds all that they mean.
const PUNCTUATION: [char; 10] = ['(', ')', '{', '}', ',', ';', ':', '\'', '"', '\n'];

/// Calls that no test has to notice, beside those that a language is sure only write to a log.
static LOGS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^ (?: (?:\w+ (?:\(\))? \.)* [_\#]*
                     (?i: (?:\w+_)? log(?:ger|ging)? | slog | console | tracing | warnings )
                     (?: \.getLogger\([^)]*\) )? (?: \??\. | :: )
                     (?i: trace|debug|info|warn|error|exception|critical|log|print ) \w* !? \(
                   | (?: trace|debug|info|warn|error ) ! | debug\( )",
    )
});

/// Asks which system, processor or version of the language the code runs on.
static PLATFORM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b (?: (?:sys|os|process)\.(?:platform|arch|version\w*) | os\.name
                    | platform\.(?:system|machine|python_implementation) | runtime\.GO(?:OS|ARCH)
                    | _? (?i: (?:is|on)_?(?:win|win32|windows|mac|macos|darwin|linux|pypy) )
                    | WIN | WINDOWS | MACOS | PYPY | TYPE_CHECKING ) \b
             | \b cfg!",
    )
});

/// A word of a statement, or the start or the end of one of its parts.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Token {
    Name(String),
    Word(String),
    Open(u16),
    Close,
}

/// What belongs to a statement itself.
#[derive(Default)]
pub(super) struct Own<'t> {
    /// These are the same however the statement is formatted and annotated.
    pub tokens: Vec<Token>,
    /// The lines that have any of its words.
    pub lines: Vec<u32>,
    /// The nodes in which a fault can be made.
    pub nodes: Vec<Node<'t>>,
    /// The statements directly inside it.
    inner: Vec<Node<'t>>,
    text: String,
}

impl<'t> Own<'t> {
    pub fn of(statement: &Node<'t>, language: &dyn Probes) -> Self {
        let mut own = Self::default();
        own.add(statement, language, false);
        own.lines.dedup();
        own
    }

    fn add(&mut self, node: &Node<'t>, language: &dyn Probes, is_fixed: bool) {
        let (kind, kinds) = (node.kind(), language.kinds());
        if node.is_extra() || kinds.annotations.contains(&&*kind) {
            return;
        }
        if node.is_leaf() || kind == "string_content" {
            return self.add_word(node);
        }
        let is_fixed = is_fixed || kinds.fixed.contains(&&*kind);
        self.nodes.extend((!is_fixed).then(|| node.clone()));
        let has_shape = !WRAPPERS.contains(&&*kind) && !kinds.blocks.contains(&&*kind);
        self.tokens.extend(has_shape.then(|| Token::Open(node.kind_id())));
        for child in node.children() {
            if child.is_named() && !child.is_extra() && language.is_statement(&child, node) {
                self.inner.push(child);
            } else {
                self.add(&child, language, is_fixed);
            }
        }
        self.tokens.extend(has_shape.then_some(Token::Close));
    }

    fn add_word(&mut self, leaf: &Node) {
        let (kind, text) = (leaf.kind(), leaf.text());
        // Words are set apart and marks are not, as in `if sys.platform=='win32':`.
        let are_words = self.text.ends_with(char::is_alphanumeric) && text.starts_with(is_in_name);
        self.text.extend([if are_words { " " } else { "" }, &text]);
        let is_mark = !leaf.is_named() || matches!(&*kind, "string_start" | "string_end");
        // The colon of a slice is the only sign of which side its one bound is on.
        let is_slice = text == ":" && leaf.parent().is_some_and(|it| it.kind() == "slice");
        let word = if is_mark && !is_slice { text.trim_matches(PUNCTUATION) } else { &text };
        if !word.is_empty() {
            let token = if kind.ends_with("identifier") { Token::Name } else { Token::Word };
            self.tokens.push(token(word.to_owned()));
            self.lines.extend(lines_of(leaf));
        }
    }

    /// Whether the statement chooses between branches by the platform.
    pub fn asks_for_platform(&self) -> bool {
        let is_choice = ["if", "switch", "match"].iter().any(|word| self.text.starts_with(word));
        is_choice && !self.inner.is_empty() && PLATFORM.is_match(&self.text)
    }
}

/// Whether a statement only logs, declares or stands in for missing code, so that no test has to
/// run it or notice it.
pub(super) fn is_inert(statement: &Node, language: &dyn Probes) -> bool {
    language.kinds().declaration.is_match(&statement.text())
        || only_logs(statement, language)
        || is_placeholder(statement, language)
}

/// Whether a statement says that something is not implemented. The rule about stubs judges those.
fn is_placeholder(statement: &Node, language: &dyn Probes) -> bool {
    let own = Own::of(statement, language);
    own.inner.is_empty() && own.nodes.iter().any(|node| language.is_unimplemented(node))
}

fn only_logs(statement: &Node, language: &dyn Probes) -> bool {
    let text = statement.text();
    if !text.starts_with("if") {
        return LOGS.is_match(&text) || language.is_log_statement(statement);
    }
    // A call in the condition may be the work itself, whose failure is logged.
    let own = Own::of(statement, language);
    let does_work = own.nodes.iter().any(|node| node.kind().starts_with("call"))
        && !own.text.to_lowercase().contains("enabled");
    !does_work && !own.inner.is_empty() && own.inner.iter().all(|it| only_logs(it, language))
}

/// Whether `node` returns on some platforms, so that what follows it is for the others.
pub(super) fn returns_by_platform(node: &Node) -> bool {
    let text = node.text();
    text.starts_with("if ")
        && text.lines().next().is_some_and(|line| PLATFORM.is_match(line))
        && text.contains("return")
}
