//! Finds the new form of each test and helper, whatever it is called now and wherever it is.

use std::collections::{BTreeMap, BTreeSet};

use super::{claim::Body, side::Side, source::SourceEdits};
use crate::languages::test_code::{
    check::Form,
    token::{Kind, Token},
    unit::Unit,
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
    pairing.by(|side, it| {
        let (call, fails) = side.unit(it).is_test.then(|| trial(side.unit(it)))??;
        // The keys are equal where the call fails on one side only.
        Some((call, fails == std::ptr::eq(side, old)))
    });
    pairing.pairs
}

/// What a test does, without what it expects. A title often changes along with the expected value.
fn outline(side: &Side, index: usize, source: &SourceEdits) -> Option<Vec<Token>> {
    let body = Body::of(side, index, source);
    let subjects = body.claims.iter().flat_map(|claim| &claim.subject);
    (!body.claims.is_empty()).then(|| body.inputs().chain(subjects).cloned().collect())
}

/// The call that a test is about, and whether it is to fail. A test that comes to expect an error,
/// or no longer does, keeps little else. Nothing runs after a failure, so that call is the last.
fn trial(test: &Unit) -> Option<(Vec<Token>, bool)> {
    let fails = test.checks.iter().any(|check| check.form == Form::Failure);
    let form = if fails { Form::Failure } else { Form::Assertion };
    let subjects = test.checks.iter().filter(|it| it.form == form).map(|it| &it.subject[..]);
    let code = test.steps.iter().map(|step| &step.tokens[..]).chain(subjects);
    let mut calls = code.filter_map(literal_call);
    let call = if fails { calls.next_back() } else { calls.next() };
    Some((call?, fails))
}

/// The literals in `tokens`, after the name of the function that the first of them is given to.
fn literal_call(tokens: &[Token]) -> Option<Vec<Token>> {
    let (before, rest) = tokens.split_at(tokens.iter().position(|it| it.kind == Kind::Value)?);
    let call = before.windows(2).rfind(|pair| pair[0].kind == Kind::Name && pair[1].is("("))?;
    let values = rest.iter().filter(|it| it.kind == Kind::Value);
    Some(call[..1].iter().chain(values).cloned().collect())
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
