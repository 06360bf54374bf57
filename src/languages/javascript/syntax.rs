//! The grammars of JavaScript and TypeScript.

use std::sync::LazyLock;

use ast_grep_language::SupportLang;

use super::JavaScript;
use crate::languages::{
    probes::Probes,
    scopes::Scoping,
    syntax::{
        Grammar, Node, Parser, Syntax, Tree, Vocabulary,
        comments::{Comments, QUOTED},
    },
};

static RULES: &str = include_str!("../../../references/sast/javascript.yml");

static GRAMMARS: [Grammar; 3] = [
    grammar(SupportLang::JavaScript, &["js", "jsx", "mjs", "cjs"]),
    grammar(SupportLang::TypeScript, &["ts", "mts", "cts"]),
    Grammar { extends: Some(SupportLang::TypeScript), ..grammar(SupportLang::Tsx, &["tsx"]) },
];

const VOCABULARY: Vocabulary = Vocabulary {
    definitions: &[
        "class_declaration",
        "function_declaration",
        "generator_function_declaration",
        "interface_declaration",
        "method_definition",
    ],
    defining_words: &["class", "const", "enum", "function", "type"],
    common_names: &["constructor", "default", "from", "get"],
};

static COMMENTS: LazyLock<Comments> = LazyLock::new(|| {
    let literals = [r"` (?: \\. | [^`\\] )* `?", QUOTED];
    Comments::new(r"// [^\n]* | /\* .*? (?: \*/ | \z )", &literals)
});

impl Syntax for JavaScript {
    fn grammars(&self) -> &'static [Grammar] {
        &GRAMMARS
    }

    fn probes(&self) -> Option<&dyn Probes> {
        Some(self)
    }

    fn scoping(&self) -> Option<&dyn Scoping> {
        Some(self)
    }

    fn binds_function(&self, node: &Node) -> bool {
        let is_function =
            |value: Node| matches!(&*value.kind(), "arrow_function" | "function_expression");
        node.kind() == "variable_declarator" && node.field("value").is_some_and(is_function)
    }

    /// A transpiler is one of the project's dependencies, so only its build can judge a dialect.
    fn parser(&self, tree: &Tree) -> Option<Parser> {
        let parser = Parser { script: include_str!("parse.sh"), valid_source: "" };
        (!needs_a_transpiler(tree)).then_some(parser)
    }
}

const fn grammar(id: SupportLang, extensions: &'static [&'static str]) -> Grammar {
    Grammar {
        id,
        language: &JavaScript,
        extensions,
        rules: RULES,
        extends: None,
        comments: &COMMENTS,
        vocabulary: VOCABULARY,
    }
}

/// Whether the file uses TypeScript, Flow, JSX or decorators, which Node itself cannot read.
fn needs_a_transpiler(tree: &Tree) -> bool {
    let is_extension = |node: Node| node.kind().starts_with("jsx_") || node.kind() == "decorator";
    tree.grammar().id != SupportLang::JavaScript
        || tree.text().contains("@flow")
        || tree.root().dfs().any(is_extension)
}
