//! The source files of a commit, read and parsed when they are first wanted, within a budget.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ops::Deref,
    rc::Rc,
    sync::Arc,
};

use super::{
    model::{Definition, Scopes},
    scoping::{ScopeCache, Scoping},
};
use crate::{
    domain::id::Sha,
    git::Repo,
    languages::{paths::folder, syntax::Grammar},
};

const MAX_FILES_READ: usize = 1_500;
const MAX_BYTES_READ: usize = 16 * 1024 * 1024;

pub struct Sources<'a> {
    repo: &'a Repo,
    commit: &'a Sha,
    cache: &'a ScopeCache,
    /// The files in which names are sought. No other is ever read.
    paths: &'a [String],
    texts: HashMap<String, Option<Rc<str>>>,
    bytes_read: usize,
    pub(super) parsed: BTreeMap<String, Rc<File>>,
    /// How many more bytes may be parsed.
    budget: usize,
    modules: HashMap<(String, String), Rc<[String]>>,
    neighbours: HashMap<String, Rc<[String]>>,
    names: HashMap<String, HashSet<String>>,
}

pub struct File {
    pub path: String,
    pub text: Rc<str>,
    pub scopes: Arc<Scopes>,
    pub language: &'static dyn Scoping,
}

/// A definition in some file.
#[derive(Clone)]
pub struct Symbol {
    pub file: Rc<File>,
    pub index: usize,
}

impl<'a> Sources<'a> {
    /// Nothing is parsed until some is [allowed](Self::allow).
    pub fn new(
        repo: &'a Repo,
        commit: &'a Sha,
        cache: &'a ScopeCache,
        paths: &'a [String],
    ) -> Self {
        let (texts, bytes_read, parsed, budget, modules, neighbours, names) = Default::default();
        Self {
            repo,
            commit,
            cache,
            paths,
            texts,
            bytes_read,
            parsed,
            budget,
            modules,
            neighbours,
            names,
        }
    }

    /// Lets `bytes` more be parsed.
    pub fn allow(&mut self, bytes: usize) {
        self.budget += bytes;
    }

    /// A file that cannot be read is treated as one that is missing.
    pub fn text(&mut self, path: &str) -> Option<Rc<str>> {
        let has_room = self.texts.len() < MAX_FILES_READ && self.bytes_read < MAX_BYTES_READ;
        if has_room && !self.texts.contains_key(path) {
            let text = self.repo.read_text(self.commit, path).ok().flatten();
            self.bytes_read += text.as_ref().map_or(0, String::len);
            self.texts.insert(path.to_owned(), text.map(Rc::from));
        }
        self.texts.get(path)?.clone()
    }

    pub fn file(&mut self, path: &str) -> Option<Rc<File>> {
        if !self.parsed.contains_key(path) {
            let (grammar, text) = (Grammar::of(path)?, self.text(path)?);
            self.budget = self.budget.checked_sub(text.len())?;
            let (language, scopes) = (scoping(path)?, self.cache.scopes(grammar, &text)?);
            let file = File { path: path.to_owned(), text, scopes, language };
            self.parsed.insert(path.to_owned(), Rc::new(file));
        }
        self.parsed.get(path).cloned()
    }

    /// The files of the module that `user` calls `module`.
    pub(super) fn module(&mut self, user: &File, module: &str) -> Rc<[String]> {
        let read = |path: &str| self.repo.read_text(self.commit, path).ok().flatten();
        let find = || {
            let mut files = user.language.files_of_module(&user.path, module, self.paths, &read);
            files.retain(|path| are_akin(path, &user.path));
            files.into()
        };
        self.modules.entry((user.path.clone(), module.to_owned())).or_insert_with(find).clone()
    }

    /// The other files of its language in the folder of `file`.
    pub(super) fn beside(&mut self, file: &File) -> Rc<[String]> {
        let list = || {
            let others = self.paths.iter().filter(|path| **path != file.path);
            let beside = others.filter(|path| folder(path) == folder(&file.path));
            beside.filter(|path| are_akin(path, &file.path)).cloned().collect()
        };
        self.neighbours.entry(file.path.clone()).or_insert_with(list).clone()
    }

    /// Whether a file seems to define `name`. This spares most files a parse.
    pub(super) fn may_define(&mut self, path: &str, name: &str) -> bool {
        if !self.names.contains_key(path) {
            let text = self.text(path).unwrap_or_default();
            let names = defined_names(path, &text).map(str::to_owned).collect();
            self.names.insert(path.to_owned(), names);
        }
        self.names[path].contains(name)
    }
}

fn are_akin(one: &str, other: &str) -> bool {
    Grammar::of(one).map(Grammar::family) == Grammar::of(other).map(Grammar::family)
}

/// Whether `user` sees the names of `target` without importing them.
pub(super) fn share_names(user: &str, target: &str) -> bool {
    are_akin(user, target) && scoping(user).is_some_and(|it| it.shares_names_with(user, target))
}

/// Whether a file may pass on names that it does not spell out.
pub(super) fn has_wildcards(path: &str, text: &str) -> bool {
    scoping(path).is_some_and(|it| it.rules().signs_of_wildcards.iter().any(|s| text.contains(s)))
}

fn scoping(path: &str) -> Option<&'static dyn Scoping> {
    Grammar::of(path)?.language.scoping()
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether `text` has `name` as a whole word.
pub(super) fn mentions(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        !text[..at].ends_with(is_in_word) && !text[at + name.len()..].starts_with(is_in_word)
    })
}

/// The names that some `text` of the file at `path` seems to define: those after a defining word,
/// or after the receiver that follows one.
pub fn defined_names<'t>(path: &str, text: &'t str) -> impl Iterator<Item = &'t str> + use<'t> {
    const MAX_RECEIVER: usize = 100;
    let words = Grammar::of(path).map_or(&[][..], |grammar| grammar.vocabulary.defining_words);
    let found = words.iter().flat_map(move |word| text.match_indices(word));
    found.filter(move |(at, _)| !text[..*at].ends_with(is_in_word)).filter_map(move |(at, word)| {
        let mut rest = text[at + word.len()..].strip_prefix(' ')?;
        if rest.starts_with('(') {
            rest = &rest[rest[..rest.floor_char_boundary(MAX_RECEIVER)].find(") ")? + 2..];
        }
        rest.split(|c| !is_in_word(c)).next().filter(|name| !name.is_empty())
    })
}

impl Deref for Symbol {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.file.scopes.definitions[self.index]
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        let owner = |it: &Self| it.owner.as_ref().map(|of| of.last_name().map(str::to_owned));
        (self.block, &self.name, &self.file.path) == (other.block, &other.name, &other.file.path)
            && owner(self) == owner(other)
    }
}
