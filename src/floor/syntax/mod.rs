//! Syntax trees for the languages that have a built-in grammar.

mod fault;
pub mod inline_tests;
mod related;
mod symbols;

use std::ops::RangeInclusive;

use ast_grep_core::{AstGrep, tree_sitter::StrDoc};
use ast_grep_language::SupportLang;

pub use related::{Excerpt, related};
pub use symbols::SymbolCache;

/// A tree takes some forty times the memory of its source, and larger files are generated.
const MAX_BYTES: usize = 1024 * 1024;

/// Rules recurse over the tree, so its depth must not be the author's to choose.
const MAX_DEPTH: usize = 400;

pub(super) type Node<'a> = ast_grep_core::Node<'a, StrDoc<SupportLang>>;

/// The grammars that are compiled in. Asking ast-grep for any other panics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Rust,
    Go,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "py" | "pyi" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "rs" => Self::Rust,
            "go" => Self::Go,
            _ => return None,
        })
    }

    /// TypeScript and JavaScript call each other and share their rules.
    pub fn family(self) -> Self {
        match self {
            Self::TypeScript | Self::Tsx => Self::JavaScript,
            other => other,
        }
    }

    pub(super) fn grammar(self) -> SupportLang {
        match self {
            Self::Python => SupportLang::Python,
            Self::JavaScript => SupportLang::JavaScript,
            Self::TypeScript => SupportLang::TypeScript,
            Self::Tsx => SupportLang::Tsx,
            Self::Rust => SupportLang::Rust,
            Self::Go => SupportLang::Go,
        }
    }
}

/// A parsed file.
pub struct Tree {
    language: Language,
    parsed: AstGrep<StrDoc<SupportLang>>,
}

impl Tree {
    /// Nothing for a file that is too large or too deeply nested to examine.
    pub fn parse(language: Language, text: &str) -> Option<Self> {
        if text.len() > MAX_BYTES {
            return None;
        }
        let text = text.trim_start_matches('\u{feff}');
        let tree = Self { language, parsed: AstGrep::try_new(text, language.grammar()).ok()? };
        (!tree.is_too_deep()).then_some(tree)
    }

    pub fn language(&self) -> Language {
        self.language
    }

    pub fn text(&self) -> &str {
        self.parsed.source()
    }

    pub(super) fn root(&self) -> Node<'_> {
        self.parsed.root()
    }

    /// Shows `visit` each node and its depth, in order. It says whether to go on to the children.
    fn walk<'a>(&'a self, mut visit: impl FnMut(Node<'a>, usize) -> bool) {
        let (mut cursor, mut depth) = (self.root().get_inner_node().walk(), 0);
        loop {
            if visit(self.parsed.adopt(cursor.node()), depth) && cursor.goto_first_child() {
                depth += 1;
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
                depth -= 1;
            }
        }
    }

    fn is_too_deep(&self) -> bool {
        let mut is_too_deep = false;
        self.walk(|node, depth| {
            is_too_deep |= depth >= MAX_DEPTH;
            !is_too_deep && depth + node.get_inner_node().descendant_count() > MAX_DEPTH
        });
        is_too_deep
    }
}

/// Whether `text` is well formed, by the grammar that `path` calls for; nothing if there is none.
pub fn parses(path: &str, text: &str) -> Option<bool> {
    Some(Tree::parse(Language::of(path)?, text)?.first_fault().is_none())
}

/// The lines that a node covers, counted from 1.
pub(super) fn lines_of(node: &Node) -> RangeInclusive<u32> {
    let number = |line: usize| u32::try_from(line + 1).unwrap_or(u32::MAX);
    number(node.start_pos().line())..=number(node.end_pos().line())
}
