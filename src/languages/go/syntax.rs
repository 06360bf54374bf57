//! Go's grammar.

use std::{slice, sync::LazyLock};

use ast_grep_language::SupportLang;

use super::Go;
use crate::languages::{
    probes::Probes,
    scopes::Scoping,
    syntax::{
        Grammar, Parser, Syntax, Tree, Vocabulary,
        comments::{Comments, QUOTED},
    },
};

static GRAMMAR: Grammar = Grammar {
    id: SupportLang::Go,
    language: &Go,
    extensions: &["go"],
    rules: include_str!("../../../references/sast/go.yml"),
    extends: None,
    comments: &COMMENTS,
    vocabulary: Vocabulary {
        definitions: &["function_declaration", "method_declaration", "type_spec"],
        defining_words: &["const", "func", "type", "var"],
        common_names: &["len", "main", "new"],
    },
};

static COMMENTS: LazyLock<Comments> = LazyLock::new(|| {
    let literals = [r"` [^`]* `?", QUOTED];
    Comments::new(r"// [^\n]* | /\* .*? (?: \*/ | \z )", &literals)
});

impl Syntax for Go {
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
        Some(Parser { script: include_str!("parse.sh"), valid_source: "package valid" })
    }
}
