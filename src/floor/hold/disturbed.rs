//! Finds the changed functions that a test might have gone on to hold, had the probes not failed it.
//!
//! A test that the change adds or edits gets no such benefit, or writing one would be a way round
//! the gate.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{control::Control, coverage::shown, plan::Plan};
use crate::{
    domain::{change::Change, evidence::Evidence, suite::TestResult, words::words},
    git::Repo,
    languages::{
        probes::Function,
        test_code::{self, Scope, unit::TestCode},
    },
};

/// For each file, the functions that an old disturbed test entered or names, and those that they name.
pub(super) fn functions_within_reach(
    repo: &Repo,
    change: &Change,
    evidence: &Evidence,
    plan: &Plan,
    control: &Control,
) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let (base, head) = (evidence.base_results(), evidence.results());
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for test in control.disturbed.keys().filter_map(|id| base.get(id).and(head.get(id))) {
        files.entry(test.file.as_deref().unwrap_or_default()).or_default().push(test);
    }
    let (mut old, mut named) = (Vec::new(), BTreeSet::new());
    for (path, tests) in files {
        let text = if path.is_empty() { None } else { repo.read_text(change.head, path)? };
        let scope = if evidence.touched.source.contains(path) {
            Scope::InlineTests
        } else {
            Scope::WholeFile
        };
        let code = text.and_then(|text| test_code::read(path, &text, scope)).unwrap_or_default();
        let added = change.diff.file(path).into_iter().flat_map(|file| file.added());
        let added = BTreeSet::from_iter(added.map(|(line, _)| line));
        for test in tests {
            if let Some(words) = words_unless_edited(test, &code, &added) {
                old.push(&test.id);
                named.extend(words);
            }
        }
    }

    let all =
        plan.files.iter().flat_map(|(path, it)| it.functions.iter().map(move |it| (*path, it)));
    let (mut rest, mut in_doubt) = (Vec::from_iter(all), BTreeMap::<_, BTreeSet<_>>::new());
    loop {
        let is_within_reach = |(_, function): &mut (&str, &Function)| {
            words(&function.name).last().is_some_and(|name| named.contains(name))
                || old.iter().any(|id| control.may_have_reached(id, function.site))
        };
        let found = Vec::from_iter(rest.extract_if(.., is_within_reach));
        if found.is_empty() {
            return Ok(in_doubt);
        }
        for (path, function) in found {
            named.extend(words(&function.text).map(str::to_owned));
            in_doubt.entry(path.to_owned()).or_default().insert(shown(&function.name));
        }
    }
}

/// The words of a test and of its file's helpers, or of all the file if the test is not found in it.
fn words_unless_edited(
    test: &TestResult,
    code: &TestCode,
    added: &BTreeSet<u32>,
) -> Option<Vec<String>> {
    let names = [test.id.bare(), test.id.local().split('/').next().unwrap_or_default()];
    let own = code.units.iter().find(|unit| unit.is_test && names.contains(&unit.name.as_str()));
    let is_edited =
        own.map_or(!added.is_empty(), |it| added.range(it.lines.clone()).next().is_some());
    let units = code.units.iter().filter(|unit| {
        own.is_none_or(|own| {
            unit.lines == own.lines || !unit.is_test && own.words.contains(&unit.name)
        })
    });
    (!is_edited).then(|| units.flat_map(|unit| unit.words.iter().cloned()).collect())
}
