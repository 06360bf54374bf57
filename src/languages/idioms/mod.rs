//! How each language writes the things that the gate looks for in a change: code that has no
//! effect, stubs, handlers and branches. The files below read any language through these answers.

pub mod branches;
pub mod names;
pub mod source;
pub mod stubs;
pub mod tokens;

use super::syntax::Node;

/// What a language's constructs mean. `around` holds a node's ancestors, the outermost first. The
/// defaults suit a language that has no grammar.
pub trait Idioms {
    /// What `node` is, if it stands beside the code's logic. Plain comments need no answer.
    fn aside(&self, _node: &Node, _parent: &Node) -> Option<Aside> {
        None
    }

    /// Whether `node` is a statement that writes to a log, or sets one up.
    fn is_log_statement(&self, _node: &Node) -> bool {
        false
    }

    /// Whether the file holds nothing but the types of other code.
    fn is_file_of_types(&self, _path: &str) -> bool {
        false
    }

    /// Whether `node` raises an error which says that something is not implemented.
    fn is_unimplemented(&self, _node: &Node) -> bool {
        false
    }

    /// Whether the code inside `around` is declared for others to implement, or for another platform.
    fn is_abstract(&self, _around: &[Node]) -> bool {
        false
    }

    /// The types that `node` inherits from, if it is a class that has any.
    fn heritage<'a>(&self, _node: &Node<'a>) -> Option<Node<'a>> {
        None
    }

    /// Whether `node` asks whether a test is running.
    fn detects_tests(&self, _node: &Node, _around: &[Node]) -> bool {
        false
    }

    /// Whether `node` catches any error at all and leaves no trace of it.
    fn swallows_errors(&self, _node: &Node, _around: &[Node]) -> bool {
        false
    }

    /// What becomes of the error of the call `node`, where errors are values and the function around
    /// the call can return one.
    fn error_of_call(&self, _node: &Node, _around: &[Node]) -> Option<ErrorUse> {
        None
    }

    /// The branch that `node` is, if its grammar has no `condition` and `consequence` for it.
    fn unusual_branch<'a>(&self, _node: &Node<'a>, _around: &[Node<'a>]) -> Option<Branch<'a>> {
        None
    }
}

/// Code that stands beside a program's logic.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aside {
    Comment,
    Annotation,
    Logging,
    Import,
    Test,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ErrorUse {
    Kept,
    Discarded,
}

/// Code that runs only if a test holds.
pub struct Branch<'a> {
    /// For an arm of a `match` or a `switch`, the value that `test` is compared with.
    pub subject: Option<Node<'a>>,
    pub test: Node<'a>,
    pub result: Node<'a>,
}

/// The ancestor that is `levels` above a node. Its parent is one level above it.
pub fn above<'a, 'b>(around: &'b [Node<'a>], levels: usize) -> Option<&'b Node<'a>> {
    around.get(around.len().checked_sub(levels)?)
}

pub fn is_any(node: &Node, kinds: &[&str]) -> bool {
    kinds.contains(&&*node.kind())
}

pub fn is_comment(node: &Node) -> bool {
    is_any(node, &["comment", "line_comment", "block_comment"])
}

/// The text of a node's field, which is empty where there is none.
pub fn field_text(node: &Node, field: &str) -> String {
    node.field(field).map(|it| it.text().into_owned()).unwrap_or_default()
}

/// The named children of a node, without comments.
pub fn parts<'a>(node: &Node<'a>) -> Vec<Node<'a>> {
    node.named_children().filter(|child| !is_comment(child)).collect()
}

/// The statements of a block. Any other node is its own only statement.
pub fn statements<'a>(node: &Node<'a>) -> Vec<Node<'a>> {
    match is_any(node, &["block", "statement_block", "statement_list"]) {
        true => parts(node).iter().flat_map(statements).collect(),
        false => vec![node.clone()],
    }
}

/// The innermost function among `around`.
pub fn function_in<'a, 'b>(around: &'b [Node<'a>]) -> Option<&'b Node<'a>> {
    let has_parameters =
        |node: &Node| node.field("parameters").or(node.field("parameter")).is_some();
    around.iter().rev().find(|node| node.field("body").is_some() && has_parameters(node))
}

/// Whether a handler's `body` neither uses the `error`, raises another, counts it, nor calls
/// anything that could report it.
pub fn ignores(body: &Node, error: &str) -> bool {
    const ACTS: [&str; 7] = ["call", "raise", "throw", "new_", "macro", "augmented", "update"];
    !body.dfs().filter(Node::is_named).any(|node| {
        ACTS.iter().any(|act| node.kind().starts_with(act))
            || node.kind().contains("identifier") && node.text() == error
    })
}

/// Whether a handler answers the question "does this work?", which its `attempt` answers otherwise.
pub fn is_probe(attempt: &Node, handler: &Node) -> bool {
    let has = |node: &Node, kind: &str| node.dfs().any(|it| it.kind() == kind);
    let only_tries = !has(attempt, "return_statement");
    has(handler, "false") && (has(attempt, "true") || only_tries)
        || has(handler, "true") && has(attempt, "false")
}

/// Whether the code inside `around` tidies up, where a second error would hide the first.
pub fn is_cleaning_up(around: &[Node]) -> bool {
    const NAMES: [&str; 8] =
        ["__del__", "__exit__", "cleanup", "close", "destroy", "dispose", "shutdown", "teardown"];
    let name = function_in(around).map(|it| field_text(it, "name")).unwrap_or_default();
    NAMES.contains(&name.to_lowercase().as_str())
        || around.iter().any(|it| is_any(it, &["catch_clause", "except_clause", "finally_clause"]))
}
