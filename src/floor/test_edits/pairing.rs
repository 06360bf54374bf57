//! Finds the new form of each test and helper, whatever it is called now and wherever it is.

use std::collections::{BTreeMap, BTreeSet};

use super::{claim::Body, side::Side, source::SourceEdits};
use crate::{
    domain::words::parts,
    languages::test_code::{
        token::{Kind, Token},
        unit::Unit,
    },
};

/// Maps units of the base to units of the head.
pub(super) type Pairs = BTreeMap<usize, usize>;

/// `moves` maps the old path of each renamed file to its new one.
pub(super) fn pair(
    old: &Side,
    new: &Side,
    moves: &BTreeMap<&str, &str>,
    source: &SourceEdits,
) -> Pairs {
    let mut pairing = Pairing { old, new, pairs: Pairs::new() };
    let path =
        |side: &Side, it| moves.get(side.path(it)).copied().unwrap_or(side.path(it)).to_owned();
    let name = |side: &Side, it| side.unit(it).name.clone();
    let group = |side: &Side, it| side.unit(it).group.clone();
    let digest = |side: &Side, it| side.unit(it).digest;
    let is_named = |side: &Side, it| !side.unit(it).name.is_empty();

    pairing
        .by(|side, it| Some((path(side, it), group(side, it), name(side, it), digest(side, it))));
    pairing.by(|side, it| Some((path(side, it), group(side, it), name(side, it))));
    pairing.by(|side, it| is_named(side, it).then(|| (name(side, it), digest(side, it))));
    pairing.by(|side, it| is_named(side, it).then(|| digest(side, it)));
    pairing.by(|side, it| is_named(side, it).then(|| name(side, it)));
    pairing.by(|side, it| side.unit(it).is_test.then(|| outline(side, it, source))?);
    pairing.by(|side, it| side.unit(it).is_test.then(|| opening(side.unit(it)))?);
    pairing.pairs
}

/// What a test does, without what it expects. A title often changes along with the expected value.
fn outline(side: &Side, index: usize, source: &SourceEdits) -> Option<Vec<Token>> {
    let body = Body::of(side, index, source);
    let subjects = body.claims.iter().flat_map(|claim| &claim.subject);
    (!body.claims.is_empty()).then(|| body.inputs().chain(subjects).cloned().collect())
}

/// All but the last word of a test's name, and the first call that it makes with literal values. A
/// test that now expects an error keeps little else.
fn opening(test: &Unit) -> Option<(Vec<String>, Vec<Token>)> {
    let mut name = Vec::from_iter(parts(&test.name));
    name.pop();
    let has_value = |tokens: &&[Token]| tokens.iter().any(|token| token.kind == Kind::Value);
    let call = test.steps.iter().find_map(|step| {
        let open = step.tokens.iter().position(|token| token.is("("))?;
        Some(&step.tokens[open.saturating_sub(1)..]).filter(has_value)
    })?;
    (name.len() > 1).then(|| (name, call.to_vec()))
}

struct Pairing<'a> {
    old: &'a Side,
    new: &'a Side,
    pairs: Pairs,
}

impl Pairing<'_> {
    /// Pairs the remaining units that have the same key, in order, and tests only with tests.
    fn by<K: Ord>(&mut self, key: impl Fn(&Side, usize) -> Option<K>) {
        let key = |side: &Side, index| Some((side.unit(index).is_test, key(side, index)?));
        let unpaired = Vec::from_iter(self.old.indices().filter(|it| !self.pairs.contains_key(it)));
        let taken = BTreeSet::from_iter(self.pairs.values().copied());
        let mut free = BTreeMap::<_, Vec<_>>::new();
        for index in
            self.new.indices().rev().filter(|it| !unpaired.is_empty() && !taken.contains(it))
        {
            if let Some(key) = key(self.new, index) {
                free.entry(key).or_default().push(index);
            }
        }
        for index in unpaired {
            let partner = key(self.old, index).and_then(|key| free.get_mut(&key)?.pop());
            self.pairs.extend(partner.map(|partner| (index, partner)));
        }
    }
}
