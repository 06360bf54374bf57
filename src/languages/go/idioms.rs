//! Go's logging, stubs and handlers.

use std::sync::LazyLock;

use regex::Regex;

use super::Go;
use crate::languages::{
    idioms::{
        Aside, Branch, ErrorUse, Idioms, above, field_text, function_in, ignores, is_any, parts,
        statements, stubs::says_unimplemented,
    },
    pattern,
    syntax::Node,
};

static LOGS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(\w+\.)*(?i:[gks]?log(ger|rus)?)\.(Debug|Error|Info|Print|Trace|Warn)\w*\(")
});

static FAILS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(panic|errors\.New|fmt\.Errorf)\(""#));

static DETECTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(testing\.Testing\(|flag\.Lookup\("test\.|strings\.\w+\(os\.Args\[\d\], "[-._]?test\b)"#,
    )
});

impl Idioms for Go {
    fn aside(&self, node: &Node, _parent: &Node) -> Option<Aside> {
        is_any(node, &["import_declaration", "package_clause"]).then_some(Aside::Import)
    }

    fn is_log_statement(&self, node: &Node) -> bool {
        node.kind() == "expression_statement" && LOGS.is_match(&node.text())
    }

    fn is_unimplemented(&self, node: &Node) -> bool {
        let says_so = |text: &str| FAILS.is_match(text) && says_unimplemented(text);
        node.kind() == "call_expression" && says_so(&node.text())
    }

    /// An error that is declared outside any function is one for others to return.
    fn is_abstract(&self, around: &[Node]) -> bool {
        let is_for_some_platforms = |root: &Node| {
            let mut heading = root.children().take_while(|it| it.kind() == "comment");
            heading.any(|it| it.text().starts_with("//go:build"))
        };
        function_in(around).is_none_or(|it| field_text(it, "receiver").contains("Unimplemented"))
            || around.first().is_some_and(is_for_some_platforms)
    }

    fn detects_tests(&self, node: &Node, _around: &[Node]) -> bool {
        node.kind() == "call_expression" && DETECTS.is_match(&node.text())
    }

    fn swallows_errors(&self, node: &Node, around: &[Node]) -> bool {
        match &*node.kind() {
            "expression_statement" | "assignment_statement" => {
                matches!(&*node.text(), "recover()" | "_ = recover()")
            }
            "if_statement" if node.field("alternative").is_none() => {
                let (start, test) =
                    (field_text(node, "initializer"), field_text(node, "condition"));
                let Some((error, body)) =
                    test.strip_suffix(" != nil").zip(node.field("consequence"))
                else {
                    return false;
                };
                let recovers = error == "recover()" || start.ends_with("recover()");
                let sets_an_error = body.text().contains("err") || body.text().contains("false");
                ignores(&body, error)
                    && (recovers && !sets_an_error
                        || error == "err" && reports_success(&body, around))
            }
            _ => false,
        }
    }

    fn error_of_call(&self, node: &Node, around: &[Node]) -> Option<ErrorUse> {
        (node.kind() == "call_expression" && can_fail(function_in(around)?)).then_some(())?;
        let (values, statement) = (above(around, 1)?, above(around, 2)?);
        (values.kind() == "expression_list" && parts(values).len() == 1).then_some(())?;
        if statement.kind() == "return_statement" {
            return Some(ErrorUse::Kept);
        }
        match &*parts(&statement.field("left")?).pop()?.text() {
            "err" => Some(ErrorUse::Kept),
            "_" => Some(ErrorUse::Discarded),
            _ => None,
        }
    }

    fn unusual_branch<'a>(&self, node: &Node<'a>, around: &[Node<'a>]) -> Option<Branch<'a>> {
        (node.kind() == "expression_case").then_some(())?;
        let (subject, values) = (above(around, 1)?.field("value"), node.field("value")?);
        // In a switch without a value, each case is a condition.
        let test = if subject.is_some() { values } else { values.child(0)? };
        Some(Branch { subject, test, result: parts(node).pop()? })
    }
}

/// Whether `body` returns no error from a function that could. A callback does so to carry on.
fn reports_success(body: &Node, around: &[Node]) -> bool {
    let function = function_in(around).filter(|it| it.kind() != "func_literal");
    let returns_nil = |it: &Node| it.kind() == "return_statement" && it.text().ends_with(" nil");
    function.is_some_and(can_fail) && statements(body).iter().all(returns_nil)
}

fn can_fail(function: &Node) -> bool {
    field_text(function, "result").trim_end_matches(')').ends_with("error")
}
