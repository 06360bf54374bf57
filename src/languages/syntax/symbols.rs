//! The definitions in a file, by name alone.

use std::ops::RangeInclusive;

use super::{Grammar, Node, Tree, lines_of};

/// A name, and the lines that define it.
pub struct Mention {
    pub name: String,
    pub lines: RangeInclusive<u32>,
}

/// Outer definitions come before the ones inside them.
#[derive(Default)]
pub struct Symbols {
    pub definitions: Vec<Mention>,
}

impl Symbols {
    /// Returns `None` for a file that has no grammar, or is too large to examine.
    pub fn parse(path: &str, text: &str) -> Option<Self> {
        let (tree, mut symbols) = (Tree::parse(Grammar::of(path)?, text)?, Self::default());
        tree.walk(|node, depth| {
            let mention =
                |name: Node| Mention { name: name.text().into_owned(), lines: lines_of(&node) };
            symbols.definitions.extend(defined_name(tree.grammar(), &node).map(mention));
            // Below the top levels, a node that defines anything has a bracket or a second line.
            depth < 2 || node.text().contains(['(', '{', '\n'])
        });
        Some(symbols)
    }

    /// The innermost definition that holds `line`.
    pub fn around(&self, line: u32) -> Option<&Mention> {
        let started =
            self.definitions.partition_point(|definition| *definition.lines.start() <= line);
        self.definitions[..started].iter().rev().find(|definition| definition.lines.contains(&line))
    }
}

fn defined_name<'a>(grammar: &Grammar, node: &Node<'a>) -> Option<Node<'a>> {
    let is_definition = grammar.vocabulary.definitions.contains(&&*node.kind());
    (is_definition || grammar.language.binds_function(node)).then(|| node.field("name"))?
}
