//! Keeps a long list of findings short: one for each test function, then one for each file.

use std::collections::BTreeMap;

use super::results::home;
use crate::domain::{
    finding::Finding,
    id::FindingId,
    suite::{TestId, TestResult},
    text::some_of,
};

/// The most test functions that keep a finding of their own under one rule.
const MAX_FUNCTIONS: usize = 5;

/// The most findings under one rule. One broken import can fail thousands of tests.
const MAX_PER_RULE: usize = 20;

/// The test that a finding is about.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Place {
    id: TestId,
    file: String,
    line: Option<u32>,
}

impl Place {
    pub fn of(test: &TestResult) -> Self {
        Self { id: test.id.clone(), file: home(test).to_owned(), line: test.line }
    }

    /// The cases of one function share a line, or else a name.
    fn function(&self) -> (&str, Option<u32>, Option<&str>) {
        (&self.file, self.line, self.line.is_none().then(|| self.id.function()))
    }
}

type Group<'a> = Vec<(Finding, &'a Place)>;

/// Merges the findings of one rule, which come worst first.
pub(super) fn grouped(findings: Vec<Finding>, places: &BTreeMap<FindingId, Place>) -> Vec<Finding> {
    let mut others = Vec::new();
    let mut functions = BTreeMap::<_, Group>::new();
    for finding in findings {
        match places.get(&finding.id) {
            Some(place) => functions.entry(place.function()).or_default().push((finding, place)),
            None => others.push(finding),
        }
    }
    if functions.len() <= MAX_FUNCTIONS {
        others.extend(functions.into_values().map(|cases| merged(cases, |it| it.id.function())));
    } else {
        let mut files = BTreeMap::<_, Group>::new();
        for ((file, ..), cases) in functions {
            files.entry(file).or_default().extend(cases);
        }
        others.extend(files.into_values().map(|tests| merged(tests, |place| &place.file)));
    }
    others.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    others
}

/// The worst finding of a group, which now speaks for all and takes its id from `subject`.
fn merged(mut group: Group<'_>, subject: fn(&Place) -> &str) -> Finding {
    group.sort_by_key(|(finding, _)| std::cmp::Reverse(finding.severity));
    let (first, place) = group.remove(0);
    if group.is_empty() {
        return first;
    }
    let names: Vec<_> = group.iter().map(|(_, place)| place.id.local()).collect();
    Finding {
        id: FindingId::of(&[&first.rule, subject(place)]),
        title: format!("{}, and {} more like it", first.title, names.len()),
        body: format!("{} The same holds for {}.", first.body, some_of(&names)),
        ..first
    }
}

/// The worst few findings of one rule, and one that counts the rest.
pub(super) fn capped(mut findings: Vec<Finding>) -> Vec<Finding> {
    let rest = findings.split_off(findings.len().min(MAX_PER_RULE));
    findings.extend(rest.first().map(|worst| {
        Finding::floor(&worst.rule, worst.lens, worst.severity, "and the rest").saying(
            format!("The check `{}` found {} more", worst.rule, rest.len()),
            "The run's JSON receipt has the result of every test.",
        )
    }));
    findings
}
