//! Python's grammar, and the syntax errors that it overlooks.

use std::{slice, sync::LazyLock};

use ast_grep_language::SupportLang;

use super::Python;
use crate::languages::{
    probes::Probes,
    scopes::Scoping,
    syntax::{
        Grammar, Node, Parser, Syntax, Tree, Vocabulary,
        comments::{Comments, QUOTED},
        outline::InlineTests,
    },
};

pub(super) static GRAMMAR: Grammar = Grammar {
    id: SupportLang::Python,
    language: &Python,
    extensions: &["py", "pyi"],
    rules: include_str!("../../../references/sast/python.yml"),
    extends: None,
    comments: &COMMENTS,
    vocabulary: Vocabulary {
        definitions: &["class_definition", "function_definition"],
        defining_words: &["class", "def"],
        common_names: &["__init__", "get", "len", "main"],
    },
};

static COMMENTS: LazyLock<Comments> = LazyLock::new(|| {
    let literals = [
        r#" """ (?: \\. | . )*? (?: """ | \z ) "#,
        r" ''' (?: \\. | . )*? (?: ''' | \z ) ",
        QUOTED,
    ];
    Comments::new(r"\# [^\n]*", &literals)
});

impl Syntax for Python {
    fn grammars(&self) -> &'static [Grammar] {
        slice::from_ref(&GRAMMAR)
    }

    fn probes(&self) -> Option<&dyn Probes> {
        Some(self)
    }

    fn scoping(&self) -> Option<&dyn Scoping> {
        Some(self)
    }

    fn parser(&self, _tree: &Tree) -> Option<Parser> {
        Some(Parser { script: include_str!("parse.sh"), valid_source: "" })
    }

    /// The grammar takes Python 2, an empty block and uneven indentation without complaint.
    fn hidden_fault<'a>(&self, tree: &Tree, node: Node<'a>) -> Option<Node<'a>> {
        match &*node.kind() {
            "print_statement" if node.named_children().all(|child| child.kind() != "chevron") => {
                Some(node)
            }
            "block" if statements(&node).next().is_none() => Some(node),
            "block" => {
                let expected = statements(&node).find_map(|first| indentation(tree, &first))?;
                first_indented_unlike(tree, &node, expected)
            }
            "module" => first_indented_unlike(tree, &node, ""),
            _ => None,
        }
    }

    /// Only a node that can have statements inside it can hide one.
    fn may_hide_fault(&self, node: &Node) -> bool {
        match node.kind().rsplit_once('_') {
            Some((keyword, "statement")) => {
                ["for", "if", "match", "try", "while", "with"].contains(&keyword)
            }
            Some((_, part)) => ["clause", "definition"].contains(&part),
            None => matches!(&*node.kind(), "block" | "module"),
        }
    }

    fn inline_tests(&self) -> Option<&dyn InlineTests> {
        Some(self)
    }
}

fn first_indented_unlike<'a>(tree: &Tree, block: &Node<'a>, expected: &str) -> Option<Node<'a>> {
    statements(block)
        .find(|statement| indentation(tree, statement).is_some_and(|found| found != expected))
}

/// What precedes a statement that starts its line.
fn indentation<'a>(tree: &'a Tree, statement: &Node) -> Option<&'a str> {
    let before = tree.text().get(..statement.range().start)?;
    let earlier = before.trim_end_matches([' ', '\t']);
    let starts_line =
        earlier.is_empty() || (earlier.ends_with('\n') && !earlier.trim_end().ends_with('\\'));
    starts_line.then(|| &before[earlier.len()..])
}

fn statements<'a, 'b>(block: &'b Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a, 'b> {
    block.named_children().filter(|child| !child.is_extra())
}
