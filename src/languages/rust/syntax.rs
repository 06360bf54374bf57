//! Rust's grammar.

use std::{slice, sync::LazyLock};

use ast_grep_language::SupportLang;

use super::Rust;
use crate::languages::{
    probes::Probes,
    scopes::Scoping,
    syntax::{
        Grammar, Node, Parser, Syntax, Tree, Vocabulary, comments::Comments, outline::InlineTests,
    },
};

pub(super) static GRAMMAR: Grammar = Grammar {
    id: SupportLang::Rust,
    language: &Rust,
    extensions: &["rs"],
    rules: include_str!("../../../references/sast/rust.yml"),
    extends: None,
    comments: &COMMENTS,
    vocabulary: Vocabulary {
        definitions: &["enum_item", "function_item", "struct_item", "trait_item"],
        defining_words: &["const", "enum", "fn", "struct", "type"],
        common_names: &["default", "fmt", "from", "get", "len", "main", "new"],
    },
};

/// Doc comments stay, because their examples are tests.
static COMMENTS: LazyLock<Comments> = LazyLock::new(|| {
    let literals = [
        r"//[/!] [^\n]* | /\* .*? (?: \*/ | \z )",
        r##" r\#+" .*? (?: "\# | \z ) | (?-u:\b)r" [^"]* "? "##,
        r#" " (?: \\. | [^"\\] )* "? | ' \\?. ' "#,
    ];
    Comments::new(r"// (?: [^/!\n] [^\n]* )?", &literals)
});

impl Syntax for Rust {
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

    fn is_test_module(&self, node: &Node) -> bool {
        node.kind() == "mod_item"
            && node.prev().is_some_and(|attribute| attribute.text() == "#[cfg(test)]")
    }

    fn inline_tests(&self) -> Option<&dyn InlineTests> {
        Some(self)
    }
}
