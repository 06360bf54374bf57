//! The pieces of related code, and which of them fit into a packet.

use std::{collections::HashMap, fmt, ops::RangeInclusive};

use crate::languages::{
    files::{Role, language_of, role},
    scopes::File,
};

pub const MAX_LINES: u32 = 60;
const MAX_PER_SYMBOL: usize = 4;
/// One test shows how a function is called. More would only repeat it.
const MAX_TESTS_PER_SYMBOL: usize = 1;

/// Some lines of a file at the head commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub relation: Relation,
    pub symbol: String,
    pub path: String,
    /// The number of the first line.
    pub line: u32,
    pub text: String,
}

/// How an excerpt bears on the change, most useful first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Relation {
    /// What the diff leaves out of a definition that it shows in part.
    Changed,
    /// It calls something that was changed or removed.
    Caller,
    /// A changed method overrides it.
    Overridden,
    /// It overrides a changed method.
    Override,
    /// It defines something that an added line calls.
    Callee,
    /// It is a caller among the tests.
    Test,
}

#[derive(Default)]
pub struct Excerpts {
    all: Vec<Excerpt>,
    counts: HashMap<(Relation, String), usize>,
    /// For each file, the lines that the excerpts show.
    shown: HashMap<String, Vec<RangeInclusive<u32>>>,
}

impl Excerpts {
    pub fn wants(&self, relation: Relation, symbol: &str) -> bool {
        let most = if relation == Relation::Test { MAX_TESTS_PER_SYMBOL } else { MAX_PER_SYMBOL };
        self.counts.get(&(relation, symbol.to_owned())).is_none_or(|count| *count < most)
    }

    pub fn shows(&self, file: &File, line: u32) -> bool {
        self.shown.get(&file.path).is_some_and(|all| all.iter().any(|it| it.contains(&line)))
    }

    pub fn add(
        &mut self,
        relation: Relation,
        symbol: &str,
        file: &File,
        lines: RangeInclusive<u32>,
    ) {
        let (line, count) = (*lines.start(), length(&lines).min(MAX_LINES));
        if !self.wants(relation, symbol) || self.shows(file, line) {
            return;
        }
        let text = file.text.lines().skip(line as usize - 1).take(count as usize);
        let text = Vec::from_iter(text).join("\n");
        if text.trim().is_empty() {
            return;
        }
        let (symbol, path) = (symbol.to_owned(), file.path.clone());
        *self.counts.entry((relation, symbol.clone())).or_default() += 1;
        self.shown.entry(path.clone()).or_default().push(line..=line + count - 1);
        self.all.push(Excerpt { relation, symbol, path, line, text });
    }

    /// The most useful excerpts that fit. Edited definitions get a third at most, so that they
    /// cannot crowd out callers, which a critic would have to search for.
    pub fn within(mut self, mut bytes: usize) -> Vec<Excerpt> {
        let mut for_changed = bytes / 3;
        self.all.sort_by_key(|excerpt| excerpt.relation);
        self.all.retain(|Excerpt { relation, text, .. }| {
            (*relation != Relation::Changed || spend(&mut for_changed, text.len()))
                && spend(&mut bytes, text.len())
        });
        self.all
    }
}

fn spend(budget: &mut usize, amount: usize) -> bool {
    budget.checked_sub(amount).map(|left| *budget = left).is_some()
}

pub fn length(lines: &RangeInclusive<u32>) -> u32 {
    lines.end() - lines.start() + 1
}

/// The number of the line at which a file's tests begin, which is past its end if it has none.
pub fn start_of_tests(file: &File) -> u32 {
    let language = language_of(&file.path).filter(|_| role(&file.path) == Role::Source);
    let product = language.map_or("", |it| it.split_off_tests(&file.text).0);
    product.lines().count() as u32 + 1
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { relation, symbol, path, line, text } = self;
        match relation {
            Relation::Changed => writeln!(f, "{path}: more of `{symbol}`"),
            Relation::Caller | Relation::Test => writeln!(f, "{path}: calls `{symbol}`"),
            Relation::Overridden => {
                writeln!(f, "{path}: defines `{symbol}`, which the change overrides")
            }
            Relation::Override => writeln!(f, "{path}: overrides `{symbol}`"),
            Relation::Callee => writeln!(f, "{path}: defines `{symbol}`, which the change calls"),
        }?;
        (*line..).zip(text.lines()).try_for_each(|(number, text)| writeln!(f, "{number} {text}"))
    }
}
