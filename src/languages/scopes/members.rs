//! Finds the methods and fields of a type, and of those that it inherits from.

use std::{rc::Rc, slice};

use super::{
    model::{DefinitionKind, Member, PARENT},
    reference::{Reference, Root, Step},
    resolver::{Callee, Resolver, Value},
    sources::{File, Symbol},
};
use crate::domain::words::mentions;

const MAX_ANCESTORS: usize = 12;

/// One of the members with some name, by its file and its index among them.
type Found = (Rc<File>, usize);

impl Resolver<'_> {
    /// The type that `symbol` is a member of.
    pub fn owner(&mut self, symbol: &Symbol) -> Option<Symbol> {
        self.type_of(&symbol.file, symbol.owner.as_ref()?)
    }

    /// The types that `child` inherits from, the nearest first.
    pub fn ancestors(&mut self, child: &Symbol) -> Vec<Symbol> {
        let (mut found, mut next) = (vec![child.clone()], 0);
        while let Some(child) = found.get(next).cloned().filter(|_| next < MAX_ANCESTORS) {
            for (file, index) in self.members(&child, PARENT) {
                let parent = file.scopes.members[PARENT][index].value.as_ref();
                let parent = parent.and_then(|it| self.type_of(&file, it));
                found.extend(parent.filter(|it| !found.contains(it)));
            }
            next += 1;
        }
        found.split_off(1)
    }

    /// The methods that `method` overrides, the nearest first. A constructor overrides none.
    pub fn overridden(&mut self, method: &Symbol) -> Vec<Symbol> {
        let Some(owner) = self.owner(method).filter(|_| !method.is_constructor()) else {
            return Vec::new();
        };
        let ancestors = self.ancestors(&owner);
        let members = ancestors.iter().flat_map(|it| self.members(it, &method.name));
        members.filter_map(|found| as_method(&found, &method.name)).collect()
    }

    /// The code that a call of `value` runs.
    pub(super) fn called(&mut self, value: Value) -> Option<Value> {
        let itself = |symbol| Value::Callee(Callee::Defined { symbol, receiver: None });
        match value {
            Value::Definition(it) if it.kind == DefinitionKind::Function => Some(itself(it)),
            Value::Definition(it) if it.kind == DefinitionKind::Type => {
                let constructor = it.file.language.rules().constructor?;
                let own = self.member(Value::Definition(it.clone()), constructor, &[Step::Callee]);
                own.or(Some(itself(it)))
            }
            Value::Parents(it) => {
                let constructor = it.file.language.rules().constructor?;
                self.member(Value::Parents(it), constructor, &[Step::Callee])
            }
            _ => None,
        }
    }

    pub(super) fn member(&mut self, value: Value, name: &str, rest: &[Step]) -> Option<Value> {
        let (of, mut members, is_exact) = match value {
            Value::Instance { of, is_exact } => (of.clone(), self.members(&of, name), is_exact),
            Value::Definition(of) => (of.clone(), self.members(&of, name), true),
            Value::Parents(of) => (of, Vec::new(), true),
            Value::Module(_) | Value::Callee(_) => return None,
        };
        if members.is_empty() {
            let ancestors = self.ancestors(&of);
            let mut inherited = ancestors.iter().map(|it| self.members(it, name));
            let Some(inherited) = inherited.find(|it| !it.is_empty()) else {
                // A type that inherits from another package's may have the member from there.
                let is_known = self.members(&of, PARENT).len() <= ancestors.len();
                let removed = self.as_removed(slice::from_ref(&of.file.path), name, rest);
                return removed.filter(|_| is_known && !is_constructor(&of, name));
            };
            members = inherited;
        }

        let methods = Vec::from_iter(members.iter().filter_map(|found| as_method(found, name)));
        // Only the types of its arguments tell one of several traits' methods from another.
        if methods.iter().any(|it| *it != methods[0]) {
            return None;
        }
        match (methods.last().cloned(), rest) {
            (Some(symbol), [Step::Callee]) if symbol.kind == DefinitionKind::Function => {
                Some(Value::Callee(Callee::Defined { symbol, receiver: (!is_exact).then_some(of) }))
            }
            // A field and a method may have the same name.
            (Some(method), [Step::Call, ..]) => self.follow(Value::Definition(method), rest),
            _ => members.iter().find_map(|(file, index)| {
                self.resolve(file, file.scopes.members[name][*index].value.as_ref()?, rest)
            }),
        }
    }

    /// The members of `of` itself that are called `name`.
    fn members(&mut self, of: &Symbol, name: &str) -> Vec<Found> {
        let mut found = self.members_in(&of.file, of, name);
        if !of.file.language.rules().spreads_methods || !found.is_empty() && name != PARENT {
            return found;
        }
        for path in self.sources.beside(&of.file).iter() {
            if self.sources.may_define(path, name)
                && self.sources.text(path).is_some_and(|text| mentions(&text, &of.name))
            {
                self.sources.file(path);
            }
        }
        let others = self.sources.parsed.values().filter(|it| it.path != of.file.path);
        let others = others.filter(|it| it.scopes.members.contains_key(name));
        for file in Vec::from_iter(others.cloned()) {
            found.append(&mut self.members_in(&file, of, name));
        }
        found
    }

    fn members_in(&mut self, file: &Rc<File>, of: &Symbol, name: &str) -> Vec<Found> {
        let mut is_own = |Member { owner, .. }: &Member| match (&owner.root, owner.last_name()) {
            (&Root::Definition(index), None) => Symbol { file: file.clone(), index } == *of,
            (_, Some(other)) if other != of.name && of.kind == DefinitionKind::Type => false,
            _ => self.type_of(file, owner).is_some_and(|it| it == *of),
        };
        let all = file.scopes.members.get(name).into_iter().flatten().enumerate();
        all.filter(|(_, it)| is_own(it)).map(|(index, _)| (file.clone(), index)).collect()
    }

    fn type_of(&mut self, file: &Rc<File>, reference: &Reference) -> Option<Symbol> {
        match self.resolve(file, reference, &[Step::Type])? {
            Value::Definition(symbol) => Some(symbol),
            _ => None,
        }
    }
}

impl Symbol {
    pub fn is_constructor(&self) -> bool {
        is_constructor(self, &self.name)
    }
}

fn is_constructor(beside: &Symbol, name: &str) -> bool {
    beside.file.language.rules().constructor == Some(name)
}

fn as_method((file, index): &Found, name: &str) -> Option<Symbol> {
    Some(Symbol { file: file.clone(), index: file.scopes.members[name][*index].definition? })
}
