//! The definitions and calls in a file, by name alone.

use std::ops::RangeInclusive;

use super::{Node, Tree, lines_of};

/// The kinds of node, in any of the grammars, whose `name` field is a symbol.
const DEFINITIONS: &[&str] = &[
    "class_declaration",
    "class_definition",
    "enum_item",
    "function_declaration",
    "function_definition",
    "function_item",
    "generator_function_declaration",
    "interface_declaration",
    "method_declaration",
    "method_definition",
    "struct_item",
    "trait_item",
    "type_spec",
];

/// A name, and the lines that define or call it.
pub(super) struct Mention {
    pub name: String,
    pub lines: RangeInclusive<u32>,
}

/// Outer definitions come before the ones inside them.
#[derive(Default)]
pub(super) struct Symbols {
    pub definitions: Vec<Mention>,
    pub calls: Vec<Mention>,
}

impl Symbols {
    pub fn of(tree: &Tree) -> Self {
        let mut symbols = Self::default();
        for node in tree.root().dfs().filter(Node::is_named) {
            let mention =
                |name: Node| Mention { name: name.text().into_owned(), lines: lines_of(&node) };
            symbols.definitions.extend(defined_name(&node).map(mention));
            symbols.calls.extend(called_name(&node).map(mention));
        }
        symbols
    }

    /// The innermost definition that holds `line`.
    pub fn around(&self, line: u32) -> Option<&Mention> {
        let started =
            self.definitions.partition_point(|definition| *definition.lines.start() <= line);
        self.definitions[..started].iter().rev().find(|definition| definition.lines.contains(&line))
    }
}

fn defined_name<'a>(node: &Node<'a>) -> Option<Node<'a>> {
    let is_function =
        |value: Node| matches!(&*value.kind(), "arrow_function" | "function_expression");
    match &*node.kind() {
        "variable_declarator" if node.field("value").is_some_and(is_function) => node.field("name"),
        kind if DEFINITIONS.contains(&kind) => node.field("name"),
        _ => None,
    }
}

/// The last part of what is called: `c` in `a.b.c()` and in `a::c::<T>()`.
fn called_name<'a>(node: &Node<'a>) -> Option<Node<'a>> {
    let mut callee = match &*node.kind() {
        "call" | "call_expression" => node.field("function")?,
        "new_expression" => node.field("constructor")?,
        _ => return None,
    };
    while !callee.is_leaf() {
        let parts = ["attribute", "property", "field", "name", "function"];
        callee = parts.into_iter().find_map(|part| callee.field(part))?;
    }
    Some(callee)
}
