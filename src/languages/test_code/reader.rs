//! Walks a file's syntax tree, and gives each token and each check to its test or helper.

use std::{collections::HashMap, ops::Range};

use super::{
    check::{Check, Form, Strictness},
    condition, matcher,
    syntax::{Asserted, Part, Table},
    token::{self, Kind, Token, arguments, chain, groups, split},
    unit::{TestCode, Unit},
};
use crate::{
    domain::words::{is_among, words},
    languages::{
        Language,
        files::language_of,
        syntax::{Grammar, Node, Tree, lines_of},
    },
};

/// The kinds of node in which a call stands for its effect, and not for its result.
const STATEMENTS: &str = "expression_statement block arrow_function await await_expression";

/// Which of a file's code serves the tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    WholeFile,
    /// The file is source, with tests inside it.
    InlineTests,
}

/// Returns `None` for a file that has no grammar, or is too large to parse.
pub fn read(path: &str, text: &str, scope: Scope) -> Option<TestCode> {
    let tree = Tree::parse(Grammar::of(path)?, text)?;
    let (root, mut found) = (tree.root(), Vec::new());
    token::collect(&root, &mut found);
    let (tokens, bytes): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let unit = (scope == Scope::WholeFile).then_some(0);
    let rest = Unit::new(String::new(), "", false, 1..=1);
    let mut reader = Reader {
        language: language_of(path)?,
        text: tree.text(),
        owners: vec![unit; tokens.len()],
        is_checked: vec![false; tokens.len()],
        tokens: &tokens,
        bytes: &bytes,
        bindings: HashMap::new(),
        checks_found: 0,
        code: TestCode { units: vec![rest], ..TestCode::default() },
    };
    // A table may be defined below the test that goes through it.
    root.dfs().for_each(|node| reader.bind(&node));
    reader.children(&root, Place { unit, group: "", is_swallowed: false });
    Some(reader.finish())
}

struct Reader<'a> {
    language: &'static dyn Language,
    text: &'a str,
    tokens: &'a [Token],
    bytes: &'a [Range<usize>],
    /// The unit that each token belongs to.
    owners: Vec<Option<usize>>,
    /// Whether each token is part of a check.
    is_checked: Vec<bool>,
    /// The tokens of the value that each name was last given.
    bindings: HashMap<String, Range<usize>>,
    checks_found: usize,
    code: TestCode,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    unit: Option<usize>,
    group: &'a str,
    /// Whether a handler discards the failures of the checks here.
    is_swallowed: bool,
}

impl Reader<'_> {
    fn children(&mut self, parent: &Node, place: Place) {
        let is_outside = place.unit.is_none_or(|unit| unit == 0);
        let is_statement = is_among(&parent.kind(), STATEMENTS);
        let is_swallowed = place.is_swallowed || self.swallows(parent);
        let mut attributes = Vec::new();
        for node in parent.named_children().filter(|node| !node.kind().contains("comment")) {
            match is_outside.then(|| self.language.part(&node, &attributes)).flatten() {
                Some(Part::Attribute) => {
                    attributes.push(node);
                    continue;
                }
                Some(part) => self.part(part, &node, &attributes, place),
                None => self.node(&node, is_statement, Place { is_swallowed, ..place }),
            }
            attributes.clear();
            if node.kind() == "return_statement" || node.text() == "return;" {
                break;
            }
        }
    }

    fn part<'t>(&mut self, part: Part<'t>, node: &Node<'t>, attributes: &[Node<'t>], place: Place) {
        let first = attributes.first().unwrap_or(node);
        let span = self.span(first).start..self.span(node).end;
        let (name, is_test, is_group) = match part {
            Part::Test(name) => (name, true, false),
            Part::Helper(name) if place.unit.is_some() => (name, false, false),
            Part::Group(name) => (name, false, true),
            Part::Import => {
                let imported = self.tokens[span.clone()].iter().flat_map(|it| words(&it.text));
                self.code.imports.extend(imported.map(str::to_owned));
                return self.owners[span].fill(None);
            }
            Part::Helper(_) | Part::Attribute => return,
        };
        let title = self.span(&name);
        let name = String::from_iter(self.tokens[title.clone()].iter().map(|it| it.text.as_str()));
        let unit = Some(if is_group { 0 } else { self.code.units.len() });
        if !is_group {
            let lines = *lines_of(first).start()..=*lines_of(node).end();
            self.code.units.push(Unit::new(name.clone(), place.group, is_test, lines));
        }
        self.owners[span].fill(unit);
        self.owners[title].fill(None);
        let place = Place { unit, group: if is_group { &name } else { place.group }, ..place };
        for node in attributes.iter().chain([node]) {
            self.inside(node, place);
        }
    }

    fn node(&mut self, node: &Node, is_statement: bool, place: Place) {
        let span = self.span(node);
        let tokens = self.tokens;
        let tokens = &tokens[span.clone()];
        if let Some(Asserted { condition, holds, report }) = self.language.asserted(node) {
            let asserted = self.span(&condition);
            let checks = condition::checks(&self.tokens[asserted.clone()], holds);
            self.add(checks, span.start..asserted.end, place);
            self.is_checked[asserted.clone()].fill(true);
            if let Some(report) = report.map(|report| self.span(&report)) {
                self.is_checked[report].fill(true);
            }
            return node.field("alternative").iter().for_each(|it| self.node(it, false, place));
        }
        let names = if self.language.is_call(node) { chain(tokens) } else { Vec::new() };
        if self.language.is_assertion(&names) {
            self.add(matcher::checks(tokens), span.clone(), place);
            return self.is_checked[span].fill(true);
        }
        if let Some(name) = names.last().filter(|_| is_statement) {
            let call = Check::new(Strictness::Unknown, &arguments(tokens).concat(), &[]);
            self.add(vec![Check { form: Form::Call((*name).to_owned()), ..call }], span, place);
        }
        self.inside(node, place);
    }

    fn inside(&mut self, node: &Node, place: Place) {
        self.bind(node);
        let found_before = self.checks_found;
        self.children(node, place);
        match self.language.table(node) {
            Some(Table::Parameters(table)) => self.rows(&table, place),
            Some(Table::Loop(table)) if self.checks_found > found_before => {
                self.rows(&table, place)
            }
            _ => {}
        }
    }

    fn bind(&mut self, node: &Node) {
        if let Some((name, value)) = self.language.binding(node) {
            self.bindings.insert(name.text().into_owned(), self.span(&value));
        }
    }

    /// Makes a case of each row of `table`, which is a literal or the name of one.
    fn rows(&mut self, table: &Node, place: Place) {
        let (all, mut span) = (self.tokens, self.span(table));
        if let Some(name) = all[span.clone()].iter().find(|token| !token.is("&"))
            && let Some(value) = self.bindings.get(&name.text).filter(|_| name.kind == Kind::Name)
        {
            span = value.clone();
        }
        let tokens = &all[span.clone()];
        let is_list = |group: &Range<usize>| match &tokens[..group.start] {
            // The brackets of `rows[1:]` hold an index.
            [.., before, open] if open.is("[") => before.kind != Kind::Name && !before.is(") ]"),
            [.., _, open] => open.is("{"),
            _ => true,
        };
        let Some(list) = groups(tokens).into_iter().rfind(is_list) else { return };
        let mut start = span.start + list.start;
        for row in split(&tokens[list], ",") {
            let first = row.iter().position(|it| it.kind == Kind::Value).map_or(0, |at| at + 1);
            let case = Check::new(Strictness::Unknown, &row[..first], &row[first..]);
            let row = start..start + row.len();
            self.add(vec![Check { form: Form::Case, ..case }], row.clone(), place);
            start = row.end + 1;
            self.is_checked[row].fill(true);
        }
    }

    fn add(&mut self, checks: Vec<Check>, span: Range<usize>, place: Place) {
        let Some(unit) = place.unit.filter(|_| !span.is_empty()) else { return };
        let text = &self.text[self.bytes[span.start].start..self.bytes[span.end - 1].end];
        for mut check in checks {
            let is_assertion = matches!(check.form, Form::Assertion | Form::Failure);
            let is_constant = check.form == Form::Assertion
                && check.strictness != Strictness::Unknown
                && check.tokens().all(|token| token.kind != Kind::Name);
            if is_constant || is_assertion && place.is_swallowed {
                check.strictness = Strictness::Vacuous;
            }
            self.checks_found += usize::from(is_assertion || check.looks_like_a_helper());
            self.code.units[unit].checks.push(Check { text: text.to_owned(), ..check });
        }
    }

    /// Whether `node` has a handler that takes any failure, and neither raises nor asserts.
    fn swallows(&self, node: &Node) -> bool {
        let is_silent = |handler: Node| {
            let tokens = &self.tokens[self.span(&handler)];
            let has = |list| tokens.iter().any(|token| is_among(&token.text, list));
            let takes_all = handler.kind() == "catch_clause"
                || handler.kind() == "except_clause"
                    && (has("AssertionError Exception")
                        || tokens.get(1).is_some_and(|it| it.is(":")));
            let speaks = tokens.iter().any(|token| self.language.is_assertion(&[&token.text]));
            takes_all && !speaks && !has("raise throw assert done reject fail")
        };
        node.kind() == "try_statement" && node.children().any(is_silent)
    }

    /// The indices of the tokens of `node`.
    fn span(&self, node: &Node) -> Range<usize> {
        let index = |byte| self.bytes.partition_point(|token| token.start < byte);
        index(node.range().start)..index(node.range().end)
    }

    fn finish(mut self) -> TestCode {
        let (mut end, mut next) = (0, 0);
        for line in self.text.split_inclusive('\n') {
            end += line.len();
            let on_line = next..self.bytes.partition_point(|token| token.start < end);
            next = on_line.end;
            for run in Vec::from_iter(on_line).chunk_by(|&a, &b| self.owners[a] == self.owners[b]) {
                let Some(owner) = self.owners[run[0]] else { continue };
                let tokens = run.iter().map(|&at| (&self.tokens[at], self.is_checked[at]));
                self.code.units[owner].add_line(line, tokens);
            }
        }
        self.code
    }
}
