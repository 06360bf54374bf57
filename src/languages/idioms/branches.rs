//! Finds the branches that give a literal answer to a literal input.

use std::sync::LazyLock;

use regex::Regex;

use super::{Branch, field_text, function_in, is_any, parts, source::Source, statements};
use crate::{
    domain::words::{is_in_name, split_names},
    languages::{
        pattern,
        syntax::{Node, lines_of},
    },
};

const NUMBERS: [&str; 6] =
    ["float", "float_literal", "int_literal", "integer", "integer_literal", "number"];
const STRINGS: [&str; 5] = [
    "interpreted_string_literal",
    "raw_string_literal",
    "string",
    "string_literal",
    "template_string",
];

/// Nobody writes out a test's input or answer in more bytes than this.
const MAX_BYTES: usize = 400;

static REFUSES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(raise|throw|panic|unreachable|unimplemented|todo)\b|\bErr\(|[eE]rror(s\.|f?\()")
});

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Literal {
    Number(String),
    Text(String),
}

/// A branch that is taken when parameters equal `inputs`.
pub struct LiteralBranch {
    pub line: u32,
    /// The line on which its function starts.
    pub function: u32,
    pub is_arm: bool,
    pub inputs: Vec<Literal>,
    /// The literals of its result.
    pub answers: Vec<Literal>,
    /// Whether it answers yes or no for one number, in a function that calculates with that number.
    pub overrules_arithmetic: bool,
}

impl Literal {
    fn of(node: &Node) -> Option<Self> {
        if is_any(node, &NUMBERS) {
            let text = node.text().replace('_', "");
            let digits = text.split(['u', 'i']).next().unwrap_or_default();
            Some(Self::Number(digits.trim_end_matches(".0").to_owned()))
        } else if is_any(node, &STRINGS) && node.is_named() {
            let is_content = |it: &Node| !is_any(it, &["string_start", "string_end"]);
            let content = node.named_children().filter(is_content);
            Some(Self::Text(content.map(|it| it.text().into_owned()).collect()))
        } else {
            None
        }
    }

    pub fn text(&self) -> &str {
        let (Self::Number(text) | Self::Text(text)) = self;
        text
    }
}

/// Each literal in or under `node` that `is_wanted`, with its line.
pub fn literals(node: &Node, is_wanted: impl Fn(&Node) -> bool) -> Vec<(u32, Literal)> {
    let found = node.dfs().filter(|it| it.is_named() && is_wanted(it));
    found.filter_map(|it| Some((*lines_of(&it).start(), Literal::of(&it)?))).collect()
}

impl LiteralBranch {
    pub fn at<'a>(source: &Source, node: &Node<'a>, around: &[Node<'a>]) -> Option<Self> {
        let Branch { subject, test, result } = source.branch(node, around)?;
        if test.range().len().max(result.range().len()) > MAX_BYTES {
            return None;
        }
        let function = function_in(around)?;
        let parameters = field_text(function, "parameters") + &field_text(function, "parameter");
        let pairs = match &subject {
            Some(subject) => vec![(subject.clone(), test)],
            None => equalities(&test)?,
        };
        let compares_parameter = |(name, value): &(Node, Node)| {
            split_names(&name.text()).any(|it| has_word(&parameters, it))
                && !name.text().contains('.')
                && is_constant(value)
        };
        let [answer] = &statements(&result)[..] else { return None };
        let text = answer.text();
        if !pairs.iter().all(compares_parameter)
            || REFUSES.is_match(&text)
            || source.language.is_log_statement(answer)
        {
            return None;
        }
        let values = |node: &Node| literals(node, |_| true).into_iter().map(|(_, it)| it);
        let inputs: Vec<_> = pairs.iter().flat_map(|(_, value)| values(value)).collect();
        let subject_text = pairs.first()?.0.text();
        let calculates = || {
            let is_short = function.range().len() <= 4 * MAX_BYTES;
            is_short
                && function
                    .text()
                    .contains(&format!("{} % ", subject_text.trim_matches(|c| !is_in_name(c))))
        };
        let is_yes_or_no = ["true", "false"].iter().any(|it| has_word(&text.to_lowercase(), it));
        (!inputs.is_empty()).then(|| Self {
            line: *lines_of(node).start(),
            function: *lines_of(function).start(),
            is_arm: subject.is_some(),
            inputs,
            answers: values(answer).collect(),
            overrules_arithmetic: is_yes_or_no && calculates(),
        })
    }
}

/// The two sides of each comparison, the constant last, if `test` only demands that things are equal.
fn equalities<'a>(test: &Node<'a>) -> Option<Vec<(Node<'a>, Node<'a>)>> {
    let operator = test.children().find(|it| !it.is_named()).map(|it| it.text().into_owned());
    match (&parts(test)[..], operator?.as_str()) {
        ([inner], "(") => equalities(inner),
        ([left, right], "and" | "&&") => Some([equalities(left)?, equalities(right)?].concat()),
        ([left, right], "==" | "===") if is_constant(left) => {
            Some(vec![(right.clone(), left.clone())])
        }
        ([left, right], "==" | "===") => Some(vec![(left.clone(), right.clone())]),
        _ => None,
    }
}

fn is_constant(node: &Node) -> bool {
    node.dfs().all(|it| !it.kind().contains("identifier") && !it.kind().contains("range"))
}

fn has_word(text: &str, word: &str) -> bool {
    !word.is_empty() && split_names(text).any(|it| it == word)
}
