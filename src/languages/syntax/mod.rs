//! Syntax trees, for the languages that have a built-in grammar. A tree knows its grammar, which
//! knows its language, which examines trees, so all three are defined here.

pub mod changed;
pub mod comments;
mod fault;
pub mod outline;
pub mod symbols;

use std::{ops::RangeInclusive, sync::LazyLock};

use ast_grep_core::{AstGrep, Matcher, NodeMatch, matcher::MatcherExt, tree_sitter::StrDoc};
use ast_grep_language::SupportLang;

pub use self::fault::parses;
use self::{comments::Comments, outline::InlineTests};
use super::{LANGUAGES, probes::Probes, scopes::Scoping};

/// A tree takes some forty times the memory of its source, and larger files are generated.
const MAX_BYTES: usize = 1024 * 1024;

/// Rules recurse over the tree, so a file must not be able to make it arbitrarily deep.
const MAX_DEPTH: usize = 400;

pub type Node<'a> = ast_grep_core::Node<'a, StrDoc<SupportLang>>;
pub type Match<'a> = NodeMatch<'a, StrDoc<SupportLang>>;

/// A parsed file, within limits of size and depth.
pub struct Tree {
    grammar: &'static Grammar,
    parsed: AstGrep<StrDoc<SupportLang>>,
}

/// What a language knows about its syntax. The defaults suit one that has no grammar.
pub trait Syntax: Sync {
    /// The grammar of the language, and then those of its dialects.
    fn grammars(&self) -> &'static [Grammar] {
        &[]
    }

    /// How to find out what tests run and notice, if that is possible in this language.
    fn probes(&self) -> Option<&dyn Probes> {
        None
    }

    /// How to find out what a call leads to, if that is possible in this language.
    fn scoping(&self) -> Option<&dyn Scoping> {
        None
    }

    /// Whether `node` is a variable that defines a function by holding it.
    fn binds_function(&self, _node: &Node) -> bool {
        false
    }

    /// The language's own parser, unless it cannot read this file's dialect.
    fn parser(&self, _tree: &Tree) -> Option<Parser> {
        None
    }

    /// A syntax error in `node` or its children that the grammar takes without complaint.
    fn hidden_fault<'a>(&self, _tree: &Tree, _node: Node<'a>) -> Option<Node<'a>> {
        None
    }

    /// Whether such an error can lie below `node`.
    fn may_hide_fault(&self, _node: &Node) -> bool {
        false
    }

    /// Whether `node` is a module that is built for tests alone.
    fn is_test_module(&self, _node: &Node) -> bool {
        false
    }

    /// How to find the tests inside a source file, if the language has such tests.
    fn inline_tests(&self) -> Option<&dyn InlineTests> {
        None
    }
}

/// A grammar that is compiled in.
pub struct Grammar {
    /// Cargo.toml must turn on its feature of `ast-grep-language`, or parsing panics.
    pub id: SupportLang,
    pub language: &'static dyn Syntax,
    pub extensions: &'static [&'static str],
    /// The built-in SAST rules, as YAML.
    pub rules: &'static str,
    /// The grammar that this one extends, so that a repository's rules for that one apply too.
    pub extends: Option<SupportLang>,
    pub vocabulary: Vocabulary,
    pub comments: &'static LazyLock<Comments>,
}

/// The words with which a language and its grammar define things.
pub struct Vocabulary {
    /// The kinds of node whose `name` field is a symbol.
    pub definitions: &'static [&'static str],
    /// The keywords that come before the name of a definition.
    pub defining_words: &'static [&'static str],
    /// Nearly every type or program defines these names, so a match on one means nothing.
    pub common_names: &'static [&'static str],
}

/// A language's own parser, which the machine may have.
pub struct Parser {
    /// The script defines the shell function `parse`, which fails with a message if its file is
    /// malformed.
    pub script: &'static str,
    /// A file that every version of the parser accepts.
    pub valid_source: &'static str,
}

impl Grammar {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        LANGUAGES.into_iter().flat_map(|language| language.grammars())
    }

    pub fn of(path: &str) -> Option<&'static Self> {
        let (_, extension) = path.rsplit_once('.')?;
        Self::all().find(|grammar| grammar.extensions.contains(&extension))
    }

    /// The language's main grammar. Its dialects share it, because their code can call each other.
    pub fn family(&self) -> SupportLang {
        self.language.grammars().first().unwrap_or(self).id
    }
}

impl Tree {
    /// Returns `None` for a file that is too large or too deeply nested to examine.
    pub fn parse(grammar: &'static Grammar, text: &str) -> Option<Self> {
        if text.len() > MAX_BYTES {
            return None;
        }
        let text = text.trim_start_matches('\u{feff}');
        let parsed = StrDoc::try_new(&grammar.comments.without_long_runs(text), grammar.id).ok()?;
        let tree =
            Self { grammar, parsed: AstGrep::doc(StrDoc { src: text.to_owned(), ..parsed }) };
        (!tree.is_too_deep()).then_some(tree)
    }

    pub fn grammar(&self) -> &'static Grammar {
        self.grammar
    }

    pub fn text(&self) -> &str {
        self.parsed.source()
    }

    pub fn root(&self) -> Node<'_> {
        self.parsed.root()
    }

    /// Calls `visit` with each node and its depth, in order. `visit` returns whether to go on to
    /// the children.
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

/// What `matcher` finds at this very node.
pub fn match_at<'a>(node: &Node<'a>, matcher: &impl Matcher) -> Option<Match<'a>> {
    matcher.match_node(node.clone())
}

/// The lines that a node covers, counted from 1.
pub fn lines_of(node: &Node) -> RangeInclusive<u32> {
    let number = |line: usize| u32::try_from(line + 1).unwrap_or(u32::MAX);
    number(node.start_pos().line())..=number(node.end_pos().line())
}
