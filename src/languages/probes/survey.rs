//! Finds the statements and the functions that lie on a file's changed lines.

use std::collections::BTreeSet;

use super::{
    faults::{Fault, FaultBuilder},
    spelling::{Kinds, Place, Probes, Sites, Stub, Treatment, parts},
    statement::{Own, Token, is_inert, returns_by_platform},
    wrap::Wrap,
};
use crate::{
    domain::{
        id::digest,
        text::{one_line, shortened},
    },
    languages::syntax::{Grammar, Node, Tree, lines_of},
};

/// No person wrote a line this long, and the work on a line grows with its length.
const MAX_LINE: usize = 10_000;

/// The lines of one version of a file that a change concerns.
#[derive(Default)]
pub struct ChangedLines {
    /// The lines that the other version lacks.
    pub own: BTreeSet<u32>,
    /// The lines next to those that only the other version has.
    pub beside: BTreeSet<u32>,
}

/// The changed part of one version of a file.
pub struct Survey {
    pub source: String,
    pub kinds: &'static Kinds,
    /// What brings the runtime in.
    pub equipment: Vec<Wrap>,
    pub functions: Vec<Function>,
    pub statements: Vec<Statement>,
    /// Whether something changed that no probe sees, such as a constant or an import.
    pub has_unprobed_changes: bool,
    /// The changed functions that can hold no probe.
    pub unmeasurable: Vec<String>,
    /// The names that changed lines give to something.
    pub(super) bound: BTreeSet<String>,
}

pub struct Function {
    pub name: String,
    /// Its text on one line, and the part of that which comes before its body.
    pub text: String,
    pub heading: String,
    /// The digest of its whole text, since `text` is shortened.
    pub digest: String,
    /// The line on which its work begins, and its stub goes.
    pub entry_line: u32,
    pub site: usize,
    pub probe: Wrap,
    pub stub: Option<Stub>,
}

pub struct Statement {
    /// The index of its function.
    pub function: usize,
    /// Its changed lines, of which there is at least one.
    pub lines: Vec<u32>,
    pub is_excused: bool,
    pub site: usize,
    pub probe: Wrap,
    pub faults: Vec<Fault>,
    pub(super) tokens: Vec<Token>,
}

#[derive(Clone, Copy, Default)]
struct Scope {
    function: Option<usize>,
    is_excused: bool,
    /// Whether a function's probe fires before this code runs.
    is_watched: bool,
}

struct SurveyBuilder<'a> {
    language: &'a dyn Probes,
    changed: &'a ChangedLines,
    sites: &'a mut Sites,
    found: Survey,
}

impl Survey {
    /// Returns `None` if the file's language has no probes, or its grammar cannot read the file.
    pub fn of(path: &str, text: &str, changed: &ChangedLines, sites: &mut Sites) -> Option<Self> {
        let grammar = Grammar::of(path)?;
        let language = grammar.language.probes()?;
        text.lines().all(|line| line.len() <= MAX_LINE).then_some(())?;
        let tree = Tree::parse(grammar, text)?;
        let (root, source) = (&tree.root(), tree.text());
        let found = Self {
            source: source.to_owned(),
            kinds: language.kinds(),
            equipment: language.equip_file(root, sites.next_file()),
            functions: Vec::new(),
            statements: Vec::new(),
            has_unprobed_changes: false,
            unmeasurable: Vec::new(),
            bound: BTreeSet::new(),
        };
        let mut builder = SurveyBuilder { language, changed, sites, found };
        builder.visit(Place { node: root, parent: root, source }, Scope::default());
        (!root.is_error()).then_some(builder.found)
    }

    /// The probes and the mutants, the outer before the inner. Only a function in which some
    /// statement changed has a stub.
    pub fn wraps(&self) -> impl Iterator<Item = &Wrap> {
        let changed = BTreeSet::from_iter(self.statements.iter().map(|it| it.function));
        let stubs = changed.into_iter().filter_map(|index| self.functions[index].stub.as_ref());
        let faults = self.statements.iter().flat_map(|statement| &statement.faults);
        (stubs.flat_map(|stub| &stub.wraps))
            .chain(self.functions.iter().map(|function| &function.probe))
            .chain(self.statements.iter().map(|statement| &statement.probe))
            .chain(faults.map(|fault| &fault.wrap))
    }

    /// Takes out the mutants on some lines, and returns how many there were.
    pub fn drop_mutants(&mut self, is_broken: impl Fn(u32) -> bool) -> usize {
        let mut dropped = 0;
        for Statement { function, faults, .. } in &mut self.statements {
            let Function { stub, entry_line, .. } = &mut self.functions[*function];
            dropped += usize::from(stub.take_if(|_| is_broken(*entry_line)).is_some());
            dropped += faults.extract_if(.., |fault| is_broken(fault.line)).count();
        }
        dropped
    }
}

impl SurveyBuilder<'_> {
    fn visit(&mut self, place: Place, mut scope: Scope) {
        let (Place { node, parent, source }, language) = (place, self.language);
        let is_changed = self.changed.own.range(lines_of(node)).next().is_some();
        if node.is_extra()
            || !is_changed && self.changed.beside.range(lines_of(node)).next().is_none()
        {
            return;
        }
        let is_function = node.is_named() && language.kinds().functions.contains(&&*node.kind());
        // Where the grammar lost its way, a probe could land anywhere.
        let is_misread = is_function && node.get_inner_node().has_error();
        match if is_misread { Treatment::Unmeasurable } else { language.treatment(node, parent) } {
            Treatment::Ordinary => {}
            Treatment::Excused => scope.is_excused = true,
            Treatment::Test => return,
            Treatment::Unmeasurable => {
                self.found.has_unprobed_changes = true;
                return self.found.unmeasurable.extend(language.name(node).filter(|_| is_changed));
            }
        }
        self.found.has_unprobed_changes |= is_changed && node.is_leaf() && !scope.is_watched;
        self.note_names(node);
        if scope.function.is_some() && node.is_named() && language.is_statement(node, parent) {
            scope = self.statement(place, scope);
        } else if node.kind() == "if_statement" {
            // A module can define its functions differently for each platform.
            scope.is_excused |= Own::of(node, language).asks_for_platform();
        }
        if is_function {
            scope = self.function(place, scope).unwrap_or(scope);
        }
        for child in node.children() {
            self.visit(Place { node: &child, parent: node, source }, scope);
            scope.is_excused |= scope.function.is_some() && returns_by_platform(&child);
        }
    }

    fn note_names(&mut self, node: &Node) {
        let binders = self.language.kinds().binders.iter().filter(|(kind, _)| node.kind() == *kind);
        for (_, field) in binders {
            let Some(names) = field.map_or(Some(node.clone()), |it| node.field(it)) else {
                continue;
            };
            let is_new = |name: &Node| self.changed.own.contains(lines_of(name).start());
            let names = names.dfs().filter(|it| it.kind().ends_with("identifier") && is_new(it));
            self.found.bound.extend(names.map(|name| name.text().into_owned()));
        }
    }

    /// Records a statement if it changed. Returns the scope of the code inside it.
    fn statement(&mut self, place: Place, scope: Scope) -> Scope {
        let Self { language, changed, .. } = *self;
        let Some(function) = scope.function.filter(|_| !is_inert(place.node, language)) else {
            return Scope { function: None, ..scope };
        };
        let own = Own::of(place.node, language);
        let inside = Scope { is_excused: scope.is_excused || own.asks_for_platform(), ..scope };
        let Own { tokens, mut lines, nodes, .. } = own;
        lines.retain(|line| changed.own.contains(line));
        if !lines.is_empty() {
            let site = self.sites.take();
            let probe = language.probe(place, &language.call(site));
            let mut faults =
                FaultBuilder { language, statement: place, sites: self.sites }.faults(&nodes);
            faults.retain(|fault| changed.own.contains(&fault.line) && !inside.is_excused);
            let (site, is_excused) = (site.number, scope.is_excused);
            let statement = Statement { function, lines, is_excused, site, probe, faults, tokens };
            self.found.statements.push(statement);
        }
        inside
    }

    /// Records a function that does some work. One without a name is part of the function around it.
    fn function(&mut self, Place { node, source, .. }: Place, scope: Scope) -> Option<Scope> {
        let (language, kinds) = (self.language, self.language.kinds());
        let (name, body) = (language.name(node), language.body(node)?);
        let has_block = kinds.blocks.contains(&&*body.kind());
        (name.is_some() || has_block && !scope.is_watched).then_some(())?;
        let (candidates, parent) =
            if has_block { (parts(&body).collect(), &body) } else { (vec![body.clone()], node) };
        let entry = candidates.iter().find(|statement| !is_inert(statement, language))?;
        let place = Place { node: entry, parent, source };

        let name = name.unwrap_or_else(|| "(anonymous)".to_owned());
        let is_excused = scope.is_excused || kinds.incidental.contains(&name.as_str());
        self.found.equipment.extend(language.equip_function(node, entry));
        let site = self.sites.take();
        self.found.functions.push(Function {
            name,
            text: one_line(&shortened(&node.text(), MAX_LINE)),
            digest: digest(&[&node.text()]),
            heading: one_line(&source[node.range().start..node.field("body")?.range().start]),
            entry_line: *lines_of(entry).start(),
            site: site.number,
            probe: language.probe(place, &language.call(site)),
            stub: language.stub(node, place, self.sites),
        });
        Some(Scope { function: Some(self.found.functions.len() - 1), is_excused, is_watched: true })
    }
}
