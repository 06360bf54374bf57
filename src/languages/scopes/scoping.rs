//! What a language knows about scopes, and the files that have been read with that knowledge.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use super::{model::Scopes, reader::Reader};
use crate::{
    domain::id::digest,
    languages::{
        modules::Modules,
        syntax::{Grammar, Node, Tree},
    },
};

/// The cache learns this much source, which is as much as one search parses.
const MAX_BYTES_KNOWN: usize = 512 * 1024;

pub trait Scoping: Modules {
    fn rules(&self) -> &'static Rules;

    /// Tells `reader` what `node` itself defines, binds or calls.
    fn read_scopes<'a>(&self, node: &Node<'a>, reader: &mut Reader<'a>);
}

pub struct Rules {
    /// The kinds of node that limit where a name is seen.
    pub blocks: &'static [&'static str],
    /// The method that a call of a type runs, if types can be called.
    pub constructor: Option<&'static str>,
    /// Whether other files may give a type methods.
    pub spreads_methods: bool,
    /// Whether a module can be named without being imported.
    pub has_implicit_imports: bool,
    /// A file with none of these texts offers others only the names that it spells out.
    pub signs_of_wildcards: &'static [&'static str],
}

/// The scopes of files that have been parsed, so that none is parsed again for them.
#[derive(Default)]
pub struct ScopeCache(Mutex<Known>);

#[derive(Default)]
struct Known {
    by_hash: HashMap<String, Arc<Scopes>>,
    bytes: usize,
}

impl ScopeCache {
    pub fn learn(&self, tree: &Tree) {
        let mut known = self.known();
        if known.bytes + tree.text().len() <= MAX_BYTES_KNOWN {
            known.bytes += tree.text().len();
            known.by_hash.insert(hash(tree.grammar(), tree.text()), read(tree));
        }
    }

    pub(super) fn scopes(&self, grammar: &'static Grammar, text: &str) -> Option<Arc<Scopes>> {
        let recall = || self.known().by_hash.get(&hash(grammar, text)).cloned();
        recall().or_else(|| {
            let tree = Tree::parse(grammar, text)?;
            self.learn(&tree);
            recall().or_else(|| Some(read(&tree)))
        })
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn hash(grammar: &Grammar, text: &str) -> String {
    digest(&[&grammar.id.to_string(), text])
}

fn read(tree: &Tree) -> Arc<Scopes> {
    let Some(language) = tree.grammar().language.scoping() else { return Arc::default() };
    let blocks = language.rules().blocks;
    Arc::new(Reader::read(&tree.root(), blocks, &|node, reader| language.read_scopes(node, reader)))
}
