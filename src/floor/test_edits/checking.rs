//! Finds out whether the tests that a change wrote check anything.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{edited::scope, files::Versions, side::Side};
use crate::{
    domain::{
        change::Change,
        evidence::Evidence,
        suite::TestId,
        words::{is_among, parts},
    },
    git::Repo,
    languages::{
        files::{Role, is_code, role},
        test_code::{
            self, Scope,
            check::{Check, Form},
            token::{Kind, Token},
            unit::Unit,
        },
    },
};

/// The most unchanged files that are searched for helpers.
const MAX_SEARCHED: usize = 40;

/// Words in the name of a call that can fail a test, though it is no assertion that we know.
const FAILING_CALLS: &str = "assert expect should require verify check fail fatal fatalf errorf \
                             panic unreachable snapshot fnmatch done reject";

/// For each new or edited test, whether it checks anything. This is empty if all do.
pub fn checks_by_test(
    repo: &Repo,
    change: &Change,
    evidence: &Evidence,
) -> Result<BTreeMap<TestId, bool>> {
    let (touched, head) = (&evidence.touched, evidence.results());
    let (mut old, mut new) = (Side::default(), Side::default());
    for file in change.diff.files.iter().filter(|it| touched.tests.contains(&it.path)) {
        let Versions { base, head, .. } = Versions::read(repo, change, file)?;
        for (side, text) in [(&mut old, base), (&mut new, head)] {
            let code = test_code::read(&file.path, &text, scope(&file.path, touched));
            side.add(&file.path, code.unwrap_or_default());
        }
    }
    let digests = |side: &Side, unit| {
        Vec::from_iter(side.with_helpers(unit).into_iter().map(|it| side.unit(it).digest))
    };
    let known = BTreeSet::from_iter(old.indices().map(|unit| digests(&old, unit)));
    let mut written = new.tests(head.passes());
    written.retain(|&unit, _| !known.contains(&digests(&new, unit)));

    let doubted = Vec::from_iter(written.keys().copied().filter(|&unit| !checks(&new, unit)));
    if doubted.is_empty() {
        return Ok(BTreeMap::new());
    }
    add_helpers(&mut new, &doubted, repo, change, evidence)?;
    let results = written.iter().flat_map(|(&unit, tests)| {
        let checks = checks(&new, unit);
        tests.iter().map(move |test| (test.id.clone(), checks))
    });
    Ok(results.collect())
}

/// Adds the unchanged test code that defines a name which one of the `tests` uses.
fn add_helpers(
    side: &mut Side,
    tests: &[usize],
    repo: &Repo,
    change: &Change,
    evidence: &Evidence,
) -> Result<()> {
    let units = tests.iter().flat_map(|&test| side.with_helpers(test));
    let used = BTreeSet::from_iter(units.flat_map(|unit| side.unit(unit).words.clone()));
    let mut paths = repo.files(change.head)?;
    paths.retain(|it| is_code(it) && role(it) != Role::Source);
    paths.retain(|it| !evidence.touched.tests.contains(it));
    // Helpers are likelier to be outside the files of tests, and near their users.
    let near = tests.first().map_or("", |&test| side.path(test));
    let shared = |path: &str| path.bytes().zip(near.bytes()).take_while(|(a, b)| a == b).count();
    paths.sort_by_cached_key(|it| (role(it) == Role::Test, usize::MAX - shared(it)));
    for path in paths.iter().take(MAX_SEARCHED) {
        let text = repo.read_text(change.head, path)?.unwrap_or_default();
        let code = test_code::read(path, &text, Scope::WholeFile).unwrap_or_default();
        if code.units.iter().any(|unit| !unit.is_test && used.contains(&unit.name)) {
            side.add(path, code);
        }
    }
    Ok(())
}

fn checks(side: &Side, test: usize) -> bool {
    side.with_helpers(test).into_iter().any(|unit| can_fail(side.unit(unit)))
}

/// Whether `unit` has any way to fail, other than by an error in the code that it calls.
fn can_fail(unit: &Unit) -> bool {
    let is_check = |check: &Check| match check.form {
        Form::Assertion => check.tokens().any(|token| token.kind == Kind::Name),
        Form::Failure => true,
        Form::Case | Form::Call(_) => check.looks_like_a_helper(),
    };
    let fails = |run: &[Token]| match run {
        [context, dot, name] if context.text == "t" && dot.is(".") && name.text == "Error" => true,
        [_, name, open] if name.kind == Kind::Name && open.is("( ! :: <") => {
            parts(&name.text).any(|part| is_among(&part, FAILING_CALLS))
        }
        _ => false,
    };
    let tokens = Vec::from_iter(unit.steps.iter().flat_map(|step| step.tokens.iter().cloned()));
    unit.checks.iter().any(is_check)
        || tokens.iter().any(|token| token.is("raise throw while"))
        || tokens.windows(3).any(fails)
        || unit.words.contains("fail")
}
