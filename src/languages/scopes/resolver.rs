//! Follows a reference through scopes and imports. Each function takes the steps that are still to
//! be made, so that of a name's several meanings the one that allows them is chosen.

use std::{collections::HashMap, rc::Rc, slice};

use super::{
    model::{Call, DEFAULT, DefinitionKind, EXPORTED},
    reference::{Reference, Root, Step},
    sources::{File, Sources, Symbol, has_wildcards, share_names},
};
use crate::domain::words::{is_among, mentions};

const MAX_DEPTH: usize = 40;
/// How many references are followed for one question, and for all of them together.
const MAX_STEPS: (usize, usize) = (400, 20_000);

pub struct Resolver<'a> {
    pub sources: Sources<'a>,
    /// For each name whose definition a change removed, the files that had it.
    pub removed: HashMap<String, Vec<String>>,
    depth: usize,
    steps: usize,
    /// The count of steps at which the current question is given up.
    limit: usize,
    /// The look-ups in progress. To meet one again is to go round in a circle.
    open: Vec<(String, String, usize, usize)>,
}

/// What a call runs.
pub enum Callee {
    /// If the call is made on a value that is only known to be some `receiver`, an override in a
    /// type that inherits from that one may run instead.
    Defined {
        symbol: Symbol,
        receiver: Option<Symbol>,
    },
    Removed(String),
}

pub(super) enum Value {
    Module(Rc<[String]>),
    Definition(Symbol),
    Instance {
        of: Symbol,
        is_exact: bool,
    },
    /// What a type inherits.
    Parents(Symbol),
    Callee(Callee),
}

impl<'a> Resolver<'a> {
    pub fn new(sources: Sources<'a>) -> Self {
        Self { sources, removed: HashMap::new(), depth: 0, steps: 0, limit: 0, open: Vec::new() }
    }

    pub fn callee(&mut self, file: &Rc<File>, call: &Call) -> Option<Callee> {
        match self.resolve(file, &call.target, &[Step::Callee])? {
            Value::Callee(callee) => Some(callee),
            _ => None,
        }
    }

    pub(super) fn resolve(
        &mut self,
        file: &Rc<File>,
        reference: &Reference,
        rest: &[Step],
    ) -> Option<Value> {
        if self.depth == 0 {
            self.limit = MAX_STEPS.1.min(self.steps + MAX_STEPS.0);
        }
        if self.depth >= MAX_DEPTH || self.steps >= self.limit {
            return None;
        }
        (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
        let steps = &[&reference.steps, rest].concat();
        let value = match &reference.root {
            Root::Name(name, at) => self.in_scope(file, name, *at, steps),
            Root::Module(module) => self.in_module(file, module, steps),
            Root::ThisFile => self.follow(Value::Module([file.path.clone()].into()), steps),
            &Root::Definition(index) => {
                self.follow(Value::Definition(Symbol { file: file.clone(), index }), steps)
            }
        };
        self.depth -= 1;
        value
    }

    pub(super) fn follow(&mut self, value: Value, steps: &[Step]) -> Option<Value> {
        let Some((step, rest)) = steps.split_first() else { return Some(value) };
        let exact = |of| Value::Instance { of, is_exact: true };
        match (value, step) {
            (value, Step::Wrap) => {
                let wraps = steps.iter().take_while(|it| **it == Step::Wrap).count();
                self.follow(value, steps[wraps..].strip_prefix(&vec![Step::Unwrap; wraps][..])?)
            }
            (value, Step::Unwrap) | (value @ Value::Parents(_), Step::Call) => {
                self.follow(value, rest)
            }
            (Value::Module(paths), Step::Member(name)) => {
                self.exported(&paths, name, rest).or_else(|| self.as_removed(&paths, name, rest))
            }
            (Value::Module(paths), _) => self.exported(&paths, DEFAULT, steps),
            (value, Step::Member(name)) => self.member(value, name, rest),
            (value, Step::Callee) => self.called(value),
            (Value::Definition(of), Step::Call) if of.kind == DefinitionKind::Function => {
                self.resolve(&of.file, of.returns.as_ref()?, rest)
            }
            (Value::Definition(of), Step::Call | Step::New) => self.follow(exact(of), rest),
            (Value::Definition(of), Step::Instance) => {
                self.follow(Value::Instance { of, is_exact: false }, rest)
            }
            (Value::Definition(of), Step::Parents) => self.follow(Value::Parents(of), rest),
            (Value::Definition(of) | Value::Instance { of, .. }, Step::Type) => {
                Some(Value::Definition(of))
            }
            _ => None,
        }
    }

    fn in_scope(&mut self, file: &Rc<File>, name: &str, at: usize, rest: &[Step]) -> Option<Value> {
        // An import may bind a dotted name whole.
        let (mut dotted, mut longest) = (name.to_owned(), None);
        for (index, step) in rest.iter().enumerate() {
            let Step::Member(member) = step else { break };
            dotted = format!("{dotted}.{member}");
            if file.scopes.bindings.contains_key(&dotted) {
                longest = Some((dotted.clone(), &rest[index + 1..]));
            }
        }
        if let Some((name, rest)) = longest {
            return self.in_file(file, &name, at, rest);
        }
        let found = self.in_file(file, name, at, rest);
        if found.is_some() || !file.scopes.bindings_at(name, at).is_empty() {
            return found;
        }
        if file.language.rules().has_implicit_imports
            && matches!(rest.first(), Some(Step::Member(_)))
        {
            return self.in_module(file, name, rest);
        }
        let beside = self.sources.beside(file);
        let package = beside.iter().filter(|it| file.language.shares_names_with(&file.path, it));
        let package =
            Vec::from_iter(package.filter(|it| self.sources.may_define(it, name)).cloned());
        let found = self.exported(&package, name, rest);
        found.or_else(|| self.as_removed(slice::from_ref(&file.path), name, rest))
    }

    fn in_module(&mut self, user: &File, module: &str, rest: &[Step]) -> Option<Value> {
        let paths = Some(self.sources.module(user, module)).filter(|it| !it.is_empty())?;
        self.follow(Value::Module(paths), rest)
    }

    /// Looks among the names that `file` binds itself, or else imports without spelling them.
    fn in_file(&mut self, file: &Rc<File>, name: &str, at: usize, rest: &[Step]) -> Option<Value> {
        let key = (file.path.clone(), name.to_owned(), at, rest.len());
        if self.open.contains(&key) {
            return None;
        }
        let (mut bindings, mut steps) = (file.scopes.bindings_at(name, at), rest.to_vec());
        if bindings.is_empty() && !is_among(name, file.language.built_in_names()) {
            bindings.extend(file.scopes.wildcards.iter().filter(|it| it.visible.contains(&at)));
            steps.insert(0, Step::Member(name.to_owned()));
        }
        self.open.push(key);
        let found = bindings.iter().find_map(|it| self.resolve(file, it.value.as_ref()?, &steps));
        self.open.pop();
        found
    }

    /// Looks among the names that other files can take from `paths`.
    fn exported(&mut self, paths: &[String], name: &str, rest: &[Step]) -> Option<Value> {
        paths.iter().find_map(|path| {
            let file = self.offering(path, name, paths.len() > 1)?;
            let own = file.scopes.bindings_at(name, EXPORTED.start);
            // A member of what is exported as a whole hides a private name.
            if file.scopes.has_default_export() && own.iter().all(|it| it.visible != EXPORTED) {
                let steps = [&[Step::Member(name.to_owned())], rest].concat();
                if let found @ Some(_) = self.in_file(&file, DEFAULT, EXPORTED.start, &steps) {
                    return found;
                }
            }
            self.in_file(&file, name, EXPORTED.start, rest)
        })
    }

    /// The file at `path`, unless its text shows that it cannot offer `name`. Of the files of a
    /// package, only one that defines the name is worth parsing.
    fn offering(&mut self, path: &str, name: &str, is_of_package: bool) -> Option<Rc<File>> {
        let may_offer = match is_of_package {
            true => self.sources.may_define(path, name),
            false => {
                let text = self.sources.text(path)?;
                name == DEFAULT || mentions(&text, name) || has_wildcards(path, &text)
            }
        };
        may_offer.then(|| self.sources.file(path))?
    }

    /// The answer for a call of `name`, if a change took it from the scope of one of `paths`.
    pub(super) fn as_removed(&self, paths: &[String], name: &str, rest: &[Step]) -> Option<Value> {
        let had_it = |path: &String| {
            let mut former = self.removed.get(name).into_iter().flatten();
            former.any(|it| share_names(path, it))
        };
        (rest == [Step::Callee] && paths.iter().any(had_it))
            .then(|| Value::Callee(Callee::Removed(name.to_owned())))
    }
}
