//! Rust's attributes, logging, stubs and handlers.

use std::sync::LazyLock;

use regex::Regex;

use super::Rust;
use crate::languages::{
    idioms::{
        Aside, Branch, ErrorUse, Idioms, above, field_text, function_in, is_any,
        stubs::UNIMPLEMENTED,
    },
    pattern,
    syntax::Node,
};

static LOGS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^((log|tracing)::)?(debug|eprintln|error|info|trace|warn)!"));

static ADVICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^#!?\[(allow|cold|deny|deprecated|doc|expect|forbid|inline|must_use|rustfmt|warn)\b")
});

static DETECTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^cfg!\((not\()?test\)"));

/// A result that makes a failure look like a success.
static MAKES_DO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^\{?\s*(return )?(Ok\()?(\(\)|[\d._]+|""\S*|\w+::(new|default)\(\)|vec!\[\])?\)?;?\s*\}?$"#,
    )
});

/// Calls whose `Err` only says "no".
static ASKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(var|binary_search\w*|try_\w+|recv\w*|send|strip_prefix|compare_exchange\w*|duration_since)\(",
    )
});

impl Idioms for Rust {
    fn aside(&self, node: &Node, _parent: &Node) -> Option<Aside> {
        match &*node.kind() {
            "attribute_item" | "inner_attribute_item" => {
                ADVICE.is_match(&node.text()).then_some(Aside::Annotation)
            }
            "use_declaration" | "extern_crate_declaration" => Some(Aside::Import),
            "mod_item" if node.field("body").is_none() => Some(Aside::Import),
            _ => None,
        }
    }

    fn is_log_statement(&self, node: &Node) -> bool {
        is_any(node, &["expression_statement", "macro_invocation"]) && LOGS.is_match(&node.text())
    }

    fn is_unimplemented(&self, node: &Node) -> bool {
        node.kind() == "macro_invocation"
            && match field_text(node, "macro").as_str() {
                "todo" | "unimplemented" => true,
                "panic" => UNIMPLEMENTED.is_match(&node.text()),
                _ => false,
            }
    }

    fn is_abstract(&self, around: &[Node]) -> bool {
        let is_conditional = |node: &Node| {
            let mut attributes = node.prev_all().take_while(|it| it.kind() == "attribute_item");
            attributes.any(|it| it.text().starts_with("#[cfg("))
        };
        around.iter().any(|node| node.kind() == "trait_item")
            || function_in(around).is_some_and(is_conditional)
    }

    /// Items for tests alone are everywhere. What counts is a function that has a second form.
    fn detects_tests(&self, node: &Node, around: &[Node]) -> bool {
        match &*node.kind() {
            "macro_invocation" => DETECTS.is_match(&node.text()),
            "attribute_item" if node.text() == "#[cfg(not(test))]" => {
                let is_statement = above(around, 1).is_some_and(|it| it.kind() == "block");
                is_statement || node.next().is_some_and(|it| it.kind() == "function_item")
            }
            _ => false,
        }
    }

    fn swallows_errors(&self, node: &Node, around: &[Node]) -> bool {
        match &*node.kind() {
            "match_arm" if field_text(node, "pattern").starts_with("Err(_") => {
                let subject = above(around, 2).map(|it| field_text(it, "value"));
                !field_text(node, "pattern").contains(" if ")
                    && MAKES_DO.is_match(&field_text(node, "value"))
                    && !ASKS.is_match(&subject.unwrap_or_default())
            }
            "field_expression" => {
                let callee = node.field("value").and_then(|it| it.field("function"));
                matches!(
                    field_text(node, "field").as_str(),
                    "ok" | "unwrap_or" | "unwrap_or_default"
                ) && callee.is_some_and(|it| it.text().ends_with("catch_unwind"))
            }
            _ => false,
        }
    }

    fn error_of_call(&self, node: &Node, around: &[Node]) -> Option<ErrorUse> {
        let can_fail = |function: &Node| field_text(function, "return_type").contains("Result");
        (node.kind() == "call_expression" && can_fail(function_in(around)?)).then_some(())?;
        let parent = above(around, 1)?;
        let is_link = |it: &&Node| is_any(it, &["field_expression", "call_expression"]);
        let makes_an_error = around.iter().rev().take_while(is_link).any(|it| {
            matches!(&*field_text(it, "field"), "ok_or" | "ok_or_else" | "context" | "with_context")
        });
        match (&*parent.kind(), field_text(parent, "field").as_str()) {
            _ if ASKS.is_match(&node.text()) => None,
            (_, "ok") if makes_an_error => Some(ErrorUse::Kept),
            ("try_expression", _) | (_, "map_err") => Some(ErrorUse::Kept),
            ("block", _) if above(around, 2)?.kind() == "function_item" => Some(ErrorUse::Kept),
            (_, "ok" | "unwrap_or" | "unwrap_or_default") => Some(ErrorUse::Discarded),
            ("let_declaration", _) if field_text(parent, "pattern") == "_" => {
                Some(ErrorUse::Discarded)
            }
            _ => None,
        }
    }

    fn unusual_branch<'a>(&self, node: &Node<'a>, around: &[Node<'a>]) -> Option<Branch<'a>> {
        (node.kind() == "match_arm").then_some(())?;
        let subject = above(around, 2)?.field("value");
        Some(Branch { subject, test: node.field("pattern")?, result: node.field("value")? })
    }
}
