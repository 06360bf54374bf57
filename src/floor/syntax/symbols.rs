//! The definitions and calls in a file, by name alone.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    ops::RangeInclusive,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use super::{Language, Node, Tree, lines_of};

/// The symbols of this much source are kept, which is more than critics are given to read.
const MAX_BYTES_KNOWN: usize = 2 * 1024 * 1024;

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

/// The symbols of files that have been parsed, so that none is parsed again for them.
#[derive(Default)]
pub struct SymbolCache(Mutex<Known>);

#[derive(Default)]
struct Known {
    by_hash: HashMap<u64, Arc<Symbols>>,
    bytes: usize,
}

impl SymbolCache {
    pub fn learn(&self, tree: &Tree) {
        let mut known = self.known();
        if known.bytes < MAX_BYTES_KNOWN {
            known.bytes += tree.text().len();
            known.by_hash.insert(hash(tree.language, tree.text()), Arc::new(Symbols::of(tree)));
        }
    }

    pub(super) fn symbols(&self, language: Language, text: &str) -> Option<Arc<Symbols>> {
        let recall = || self.known().by_hash.get(&hash(language, text)).cloned();
        recall().or_else(|| {
            let tree = Tree::parse(language, text)?;
            self.learn(&tree);
            recall().or_else(|| Some(Arc::new(Symbols::of(&tree))))
        })
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn hash(language: Language, text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((language, text))
}

impl Symbols {
    fn of(tree: &Tree) -> Self {
        let mut symbols = Self::default();
        tree.walk(|node, depth| {
            let mention =
                |name: Node| Mention { name: name.text().into_owned(), lines: lines_of(&node) };
            symbols.definitions.extend(defined_name(&node).map(mention));
            symbols.calls.extend(called_name(&node).map(mention));
            // Below the top, what calls or defines anything has a bracket or a second line.
            depth < 2 || node.text().contains(['(', '{', '\n'])
        });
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
