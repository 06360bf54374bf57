//! The small faults that can be made in one statement.

use super::{
    spelling::{Place, Probes, Sites, parts},
    wrap::Wrap,
};
use crate::{
    domain::evidence::hold::MutantKind::{self, Boundary, Deletion, Negation, Operator},
    languages::syntax::{Node, lines_of},
};

/// Operators that stand in for each other in a condition.
const OPPOSITES: [(&str, &str, MutantKind); 8] = [
    ("<", "<=", Boundary),
    (">", ">=", Boundary),
    ("==", "!=", Negation),
    ("===", "!==", Negation),
    ("is", "is not", Negation),
    ("in", "not in", Negation),
    ("and", "or", Operator),
    ("&&", "||", Operator),
];

const ARITHMETIC: [(&str, &str); 5] = [("+", "-"), ("-", "+"), ("*", "+"), ("/", "*"), ("//", "*")];

/// Code that follows one of these calls may rely on it in order to build.
const NEEDED_CALLS: [&str; 5] = ["panic(", "exit(", "abort(", "drop(", "super("];

pub struct Fault {
    pub kind: MutantKind,
    pub line: u32,
    pub site: usize,
    pub wrap: Wrap,
    /// The line as it is, and as it would be with the fault.
    pub edit: [String; 2],
}

/// Makes the faults of one statement.
pub(super) struct FaultBuilder<'a, 't> {
    pub language: &'a dyn Probes,
    pub statement: Place<'a, 't>,
    pub sites: &'a mut Sites,
}

impl<'t> FaultBuilder<'_, 't> {
    /// Every fault in `nodes`, which are the statement's own.
    pub fn faults(mut self, nodes: &[Node<'t>]) -> Vec<Fault> {
        let mut faults = Vec::from_iter(self.deletion());
        for node in nodes {
            faults.extend(self.other_operator(node));
            faults.extend(self.negation(node));
        }
        faults
    }

    fn other_operator(&mut self, node: &Node<'t>) -> Option<Fault> {
        self.language.kinds().operations.contains(&&*node.kind()).then_some(())?;
        let [left, sign, right] = &Vec::from_iter(node.children())[..] else { return None };
        let (left_text, sign, right_text) = (left.text(), sign.text(), right.text());
        let opposite = OPPOSITES.iter().find_map(|&(one, other, kind)| match &*sign {
            // Only Python has `not in`, and there the kind of node is another.
            "in" if node.kind() == "binary_expression" => None,
            sign if sign == one => Some((other, kind)),
            sign => (sign == other).then_some((one, kind)),
        });
        let arithmetic = || {
            let is_text = [left, right].iter().any(|operand| operand.kind().contains("string"));
            let (_, other) = ARITHMETIC.iter().find(|(one, _)| *one == sign)?;
            (!is_text && self.language.can_switch_arithmetic(node)).then_some((*other, Operator))
        };
        let (other, kind) = opposite.or_else(arithmetic)?;
        let mutated = format!("({left_text}) {other} ({right_text})");
        self.switched(node, kind, &mutated, &format!("{left_text} {other} {right_text}"))
    }

    fn negation(&mut self, choice: &Node<'t>) -> Option<Fault> {
        let is_choice = ["if_", "elif_", "ternary_"].iter().any(|it| choice.kind().starts_with(it));
        let mut condition = choice.field("condition").filter(|_| is_choice)?;
        if condition.kind() == "parenthesized_expression" {
            let inner = parts(&condition).next()?;
            condition = inner;
        }
        let mutated = format!("{}({})", self.language.kinds().not, condition.text());
        let binds = condition.kind().starts_with("let_");
        (!binds).then(|| self.switched(&condition, Negation, &mutated, &mutated))?
    }

    fn deletion(&mut self) -> Option<Fault> {
        let (node, language) = (self.statement.node, self.language);
        let is_call = node.kind() == "expression_statement"
            && parts(node)
                .all(|it| it.kind().starts_with("call") || it.kind().starts_with("await"))
            && !NEEDED_CALLS.iter().any(|call| node.text().contains(call));
        is_call.then(|| self.fault(node, Deletion, "", |call| language.skip(node, call)))?
    }

    fn switched(
        &mut self,
        node: &Node,
        kind: MutantKind,
        code: &str,
        shown: &str,
    ) -> Option<Fault> {
        let language = self.language;
        self.fault(node, kind, shown, |call| language.switch(node, call, code))
    }

    /// A fault must fit on one line, so that it can be shown and no later line moves.
    fn fault(
        &mut self,
        node: &Node,
        kind: MutantKind,
        shown: &str,
        wrap: impl FnOnce(&str) -> Wrap,
    ) -> Option<Fault> {
        let (line, last) = lines_of(node).into_inner();
        (line == last).then_some(())?;
        let (source, range) = (self.statement.source, node.range());
        let lead = source[..range.start].rsplit('\n').next()?;
        let rest = source[range.end..].split('\n').next()?;
        let edit = [&node.text(), shown].map(|text| [lead, text, rest].concat().trim().to_owned());
        let site = self.sites.take();
        Some(Fault { kind, line, site: site.number, wrap: wrap(&self.language.call(site)), edit })
    }
}
