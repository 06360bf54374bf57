//! The annotations, logging, stubs and handlers of JavaScript and TypeScript.

use std::sync::LazyLock;

use regex::Regex;

use super::JavaScript;
use crate::{
    domain::words::split_names,
    languages::{
        idioms::{
            Aside, Branch, Idioms, above, field_text, ignores, is_any, is_cleaning_up, is_probe,
            stubs::says_unimplemented,
        },
        pattern,
        syntax::Node,
    },
};

const TYPES: [&str; 11] = [
    "accessibility_modifier",
    "ambient_declaration",
    "asserts_annotation",
    "function_signature",
    "implements_clause",
    "interface_declaration",
    "type_alias_declaration",
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "type_predicate_annotation",
];

static LOGS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(\w+\.)*(console|_?log|_?logger)\??\.(debug|error|info|log|trace|warn)\(|^debug\(")
});

static REQUIRES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\w+ [^=]+= require\([^()]*\)[\w.]*;?$"));

static ABSTRACT: LazyLock<Regex> = LazyLock::new(|| pattern("^(Abstract|Base)|(Base|Interface)$"));

static DETECTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) ^ [\w.]* env (\.|\[["']) (JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT) (["']\])? $
        | ^ [\w.]* env\.(NODE_ENV|MODE) \s* [!=]==? \s* ["']test["'] $
        | ^ typeof \s+ (global(This)?\.)? (jest|vi|describe) $"#,
    )
});

impl Idioms for JavaScript {
    fn aside(&self, node: &Node, parent: &Node) -> Option<Aside> {
        let is_cast =
            is_any(parent, &["as_expression", "satisfies_expression", "non_null_expression"])
                && node.range().start > parent.range().start;
        let declared = node.field("declaration");
        if is_cast || is_any(declared.as_ref().unwrap_or(node), &TYPES) {
            return Some(Aside::Annotation);
        }
        match &*node.kind() {
            "?" if parent.kind() == "optional_parameter" => Some(Aside::Annotation),
            "readonly" => Some(Aside::Annotation),
            "export_statement" if node.text().starts_with("export type") => Some(Aside::Annotation),
            "import_statement" => Some(Aside::Import),
            "lexical_declaration" | "variable_declaration" => {
                REQUIRES.is_match(&node.text()).then_some(Aside::Import)
            }
            _ => None,
        }
    }

    fn is_log_statement(&self, node: &Node) -> bool {
        node.kind() == "expression_statement" && LOGS.is_match(&node.text())
    }

    fn is_file_of_types(&self, path: &str) -> bool {
        [".d.ts", ".d.mts", ".d.cts"].iter().any(|it| path.ends_with(it))
    }

    fn is_unimplemented(&self, node: &Node) -> bool {
        let is_said = |text: &str| says_unimplemented(text) || text.contains("NotImplemented");
        node.kind() == "throw_statement" && is_said(&node.text())
    }

    fn is_abstract(&self, around: &[Node]) -> bool {
        around.iter().any(|node| {
            node.kind() == "abstract_class_declaration"
                || node.kind() == "class_declaration"
                    && ABSTRACT.is_match(&field_text(node, "name"))
        })
    }

    fn heritage<'a>(&self, node: &Node<'a>) -> Option<Node<'a>> {
        let is_class = is_any(node, &["abstract_class_declaration", "class", "class_declaration"]);
        is_class.then(|| node.children().find(|it| it.kind() == "class_heritage"))?
    }

    fn detects_tests(&self, node: &Node, _around: &[Node]) -> bool {
        let kinds =
            ["binary_expression", "member_expression", "subscript_expression", "unary_expression"];
        is_any(node, &kinds) && DETECTS.is_match(&node.text())
    }

    fn swallows_errors(&self, node: &Node, around: &[Node]) -> bool {
        let Some(parent) = above(around, 1) else { return false };
        let swallows = match &*node.kind() {
            "catch_clause" => {
                parent.field("body").zip(node.field("body")).is_some_and(|(attempt, body)| {
                    let is_optional =
                        ["require(", "import("].iter().any(|it| attempt.text().contains(it));
                    leaves_no_trace(node, &body) && !is_probe(&attempt, &body) && !is_optional
                })
            }
            // A promise that nobody waits for is caught so that it does not end the process.
            "call_expression" if is_any(parent, &["await_expression", "return_statement"]) => {
                let method = node.field("function").map(|it| field_text(&it, "property"));
                let handler = node.field("arguments").and_then(|it| it.named_children().next());
                let body = handler.as_ref().and_then(|it| it.field("body"));
                method.is_some_and(|it| it == "catch")
                    && handler.zip(body).is_some_and(|(handler, body)| {
                        leaves_no_trace(&handler, &body) && !is_probe(node, &body)
                    })
            }
            _ => false,
        };
        swallows && !is_cleaning_up(around)
    }

    fn unusual_branch<'a>(&self, node: &Node<'a>, around: &[Node<'a>]) -> Option<Branch<'a>> {
        (node.kind() == "switch_case").then_some(())?;
        let subject = above(around, 2)?.field("value");
        Some(Branch { subject, test: node.field("value")?, result: node.field("body")? })
    }
}

fn leaves_no_trace(handler: &Node, body: &Node) -> bool {
    let parameters = field_text(handler, "parameter") + &field_text(handler, "parameters");
    split_names(&parameters).all(|name| ignores(body, name))
}
