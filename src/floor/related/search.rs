//! Finds the code that calls, overrides or is called by what a change edits.

use std::{
    collections::{BTreeSet, HashSet},
    ops::RangeInclusive,
    rc::Rc,
};

use super::{
    edited,
    excerpts::{Excerpts, MAX_LINES, Relation, length, start_of_tests},
};
use crate::{
    domain::{diff::FileDiff, needles::Needles},
    languages::{
        paths::stem,
        scopes::{Call, Callee, DefinitionKind, File, Resolver, Symbol},
        syntax::Grammar,
    },
};

/// The most edited definitions whose users are sought, and again the most removed ones.
const MAX_TARGETS: usize = 48;
/// The most calls on added lines that are followed.
const MAX_CALLS: usize = 400;
/// Shown on each side of a call whose function is too long to show.
const LINES_AROUND_A_CALL: u32 = 5;
/// Shown of a type that is called and has no constructor.
const LINES_OF_A_TYPE: u32 = 15;

pub struct Search<'a> {
    pub excerpts: Excerpts,
    resolver: Resolver<'a>,
    diffs: &'a [&'a FileDiff],
    targets: Vec<Target>,
    /// The names by which a call may reach a target or a removed definition.
    names: HashSet<String>,
    /// A file is parsed only if it mentions all the words of one of these.
    signs: BTreeSet<Vec<String>>,
}

/// An edited definition.
struct Target {
    symbol: Symbol,
    overridden: Vec<Symbol>,
    /// The types that its own type inherits from.
    ancestors: Vec<Symbol>,
}

impl<'a> Search<'a> {
    pub fn new(resolver: Resolver<'a>, diffs: &'a [&'a FileDiff]) -> Self {
        let (excerpts, targets, names, signs) = Default::default();
        Self { excerpts, resolver, diffs, targets, names, signs }
    }

    /// Lets `bytes` more be parsed.
    pub fn allow(&mut self, bytes: usize) {
        self.resolver.sources.allow(bytes);
    }

    pub fn note_changes(&mut self) {
        for diff in self.diffs {
            let room = MAX_TARGETS.saturating_sub(self.resolver.removed.len());
            for name in edited::removed_names(diff).into_iter().take(room) {
                let former = diff.old_path().map(str::to_owned);
                self.resolver.removed.entry(name.to_owned()).or_default().extend(former);
                self.seek(name, None);
            }
            let Some(file) = self.resolver.sources.file(&diff.path) else { continue };
            let tests = start_of_tests(&file);
            for index in edited::definitions(diff, &file) {
                let symbol = Symbol { file: file.clone(), index };
                let is_short = length(&symbol.lines) <= MAX_LINES && *symbol.lines.start() < tests;
                if is_short && symbol.kind == DefinitionKind::Function {
                    for lines in edited::left_out(diff, &symbol.lines) {
                        self.excerpts.add(Relation::Changed, &symbol.name, &file, lines);
                    }
                }
                if self.targets.len() < MAX_TARGETS {
                    self.targets.push(Target { symbol, overridden: vec![], ancestors: vec![] });
                }
            }
        }
    }

    /// Shows what the edited methods override, and works out how callers would name each target.
    pub fn find_overridden(&mut self) {
        for index in 0..self.targets.len() {
            let symbol = self.targets[index].symbol.clone();
            let owner = self.resolver.owner(&symbol);
            match &owner {
                Some(owner) if symbol.is_constructor() => {
                    self.names.insert(symbol.name.clone());
                    self.seek(&owner.name, None);
                }
                Some(owner) if is_common(&symbol) => self.seek(&symbol.name, Some(&owner.name)),
                None if symbol.file.scopes.has_default_export() => {
                    self.signs.insert(vec![stem(&symbol.file.path).to_owned()]);
                    self.seek(&symbol.name, None);
                }
                _ => self.seek(&symbol.name, None),
            }
            let overridden = self.resolver.overridden(&symbol);
            if let Some((nearest, owner)) = overridden.first().zip(owner) {
                self.show_definition(Relation::Overridden, nearest);
                self.targets[index].ancestors = self.resolver.ancestors(&owner);
            }
            self.targets[index].overridden = overridden;
        }
    }

    /// Shows the callers and the overrides of the targets that are in the files at `paths`.
    pub fn find_users_in(&mut self, paths: &[&String]) {
        if !self.signs.is_empty() {
            let words = Needles::new(self.signs.iter().flatten().map(String::as_str));
            paths.iter().for_each(|path| self.find_users_in_file(path, &words));
        }
    }

    fn find_users_in_file(&mut self, path: &str, words: &Needles) {
        let Some(text) = self.resolver.sources.text(path) else { return };
        let held = words.words_in(&text);
        let has_sign = self.signs.iter().any(|sign| sign.iter().all(|it| held.contains(&**it)));
        let Some(file) = has_sign.then(|| self.resolver.sources.file(path)).flatten() else {
            return;
        };
        let tests = start_of_tests(&file);
        for call in &file.scopes.calls {
            let line = *call.lines.start();
            let may_fit = self.names.contains(call.name()) || file.scopes.may_be_alias(call.name());
            let relation = if line < tests { Relation::Caller } else { Relation::Test };
            if may_fit
                && self.excerpts.wants(relation, call.name())
                && !self.is_shown(&file, &(line..=line))
                && let Some(name) = self.target_of(&file, call)
            {
                self.excerpts.add(relation, &name, &file, self.surroundings(&file, line));
            }
        }
        for index in 0..file.scopes.definitions.len() {
            let method = Symbol { file: file.clone(), index };
            if self.names.contains(&method.name) && *method.lines.start() < tests {
                let overridden = self.resolver.overridden(&method);
                if self.targets.iter().any(|it| overridden.contains(&it.symbol)) {
                    self.show_definition(Relation::Override, &method);
                }
            }
        }
    }

    /// Shows what the product's added lines call. A change to tests alone stands in for it.
    pub fn find_callees(&mut self) {
        let files = self.diffs.iter().take(MAX_CALLS);
        let files = Vec::from_iter(
            files.filter_map(|diff| Some((*diff, self.resolver.sources.file(&diff.path)?))),
        );
        let has_product = files.iter().any(|(diff, file)| {
            diff.added().next().is_some_and(|(line, _)| line < start_of_tests(file))
        });
        let calls = files.iter().flat_map(|(diff, file)| {
            let end = if has_product { start_of_tests(file) } else { u32::MAX };
            let added = BTreeSet::from_iter(diff.added().map(|(line, _)| line));
            // Lines far into a call's arguments belong to a function that is passed to it.
            let is_edited = move |Call { lines, .. }: &&Call| {
                let mut near = lines.clone().take(LINES_AROUND_A_CALL as usize);
                *lines.start() < end && near.any(|line| added.contains(&line))
            };
            file.scopes.calls.iter().filter(is_edited).map(move |call| (file, call))
        });
        for (file, call) in calls.take(MAX_CALLS) {
            if let Some(Callee::Defined { symbol, .. }) = self.resolver.callee(file, call)
                && self.targets.iter().all(|target| target.symbol != symbol)
            {
                self.show_definition(Relation::Callee, &symbol);
            }
        }
    }

    fn seek(&mut self, name: &str, beside: Option<&str>) {
        self.names.insert(name.to_owned());
        self.signs.insert([name].into_iter().chain(beside).map(str::to_owned).collect());
    }

    /// The name of the edited or removed definition that `call` may run.
    fn target_of(&mut self, file: &Rc<File>, call: &Call) -> Option<String> {
        let (symbol, receiver) = match self.resolver.callee(file, call)? {
            Callee::Removed(name) => return Some(name),
            Callee::Defined { symbol, receiver } => (symbol, receiver),
        };
        let is_reached = |target: &Target| {
            target.symbol == symbol
                || target.overridden.contains(&symbol)
                    && receiver.as_ref().is_some_and(|it| target.ancestors.contains(it))
        };
        let is_recursion =
            symbol.file.path == file.path && symbol.lines.contains(call.lines.start());
        if is_recursion || !self.targets.iter().any(is_reached) {
            return None;
        }
        let owner = symbol.is_constructor().then(|| self.resolver.owner(&symbol)).flatten();
        Some(owner.unwrap_or(symbol).name.clone())
    }

    fn show_definition(&mut self, relation: Relation, symbol: &Symbol) {
        let (first, mut last) = symbol.lines.clone().into_inner();
        if symbol.kind != DefinitionKind::Function {
            last = last.min(first + LINES_OF_A_TYPE - 1);
        }
        if !self.is_shown(&symbol.file, &(first..=last)) {
            self.excerpts.add(relation, &symbol.name, &symbol.file, first..=last);
        }
    }

    fn is_shown(&self, file: &File, lines: &RangeInclusive<u32>) -> bool {
        let mut diffs = self.diffs.iter().filter(|diff| diff.path == file.path);
        self.excerpts.shows(file, *lines.start()) || diffs.any(|diff| edited::shows(diff, lines))
    }

    /// The function around the call on `line`, or else the nearest lines of it that are not shown.
    fn surroundings(&self, file: &File, line: u32) -> RangeInclusive<u32> {
        let mut around = file.scopes.around(line).map(|index| &file.scopes.definitions[index]);
        let function = around.find(|it| it.kind == DefinitionKind::Function);
        let (first, last) = function.map_or((1, u32::MAX), |it| it.lines.clone().into_inner());
        let reach = if last - first < MAX_LINES / 2 { MAX_LINES } else { LINES_AROUND_A_CALL };
        let above = (first.max(line.saturating_sub(reach))..line).rev();
        let start = above.take_while(|&it| !self.is_shown(file, &(it..=it))).last();
        start.unwrap_or(line)..=last.min(line + reach)
    }
}

/// Whether so many types have a method of this name that a mention of it says nothing.
fn is_common(method: &Symbol) -> bool {
    let common = Grammar::of(&method.file.path).map(|it| it.vocabulary.common_names);
    common.is_some_and(|names| names.contains(&method.name.as_str()))
}
