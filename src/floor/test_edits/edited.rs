//! Reads the changed tests once, and joins them to the results of each round of experiments.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{
    claim::Body,
    comparison::Comparison,
    data,
    files::Versions,
    pairing::{Pairs, pair},
    side::Side,
    source::SourceEdits,
};
use crate::{
    domain::{
        change::Change,
        diff::Content,
        evidence::{
            Evidence, Results, Touched,
            edits::{DifferenceKind, TestEdit, TestEdits},
        },
        suite::{TestId, TestOutcome, TestResult},
        words::words,
    },
    git::Repo,
    languages::{
        files::is_code,
        test_code::{self, Scope},
    },
};

/// The most removed tests whose twin is sought, the most files searched, and the most of them parsed.
const MAX_REMOVED: usize = 30;
const MAX_SEARCHED: usize = 2_000;
const MAX_PARSED: usize = 5;

type Defined<'a> = BTreeMap<usize, Vec<&'a TestResult>>;

#[derive(Default)]
pub struct EditedTests {
    old: Side,
    new: Side,
    pairs: Pairs,
    source: SourceEdits,
    data: Vec<TestEdit>,
}

impl EditedTests {
    pub fn read(repo: &Repo, change: &Change, touched: &Touched) -> Result<Self> {
        let read = |is_wanted: &dyn Fn(&str) -> bool| -> Result<Vec<Versions>> {
            let files = change.diff.files.iter().filter(|file| file.paths().any(is_wanted));
            files.map(|file| Versions::read(repo, change, file)).collect()
        };
        let configures = |path: &str| touched.runner_config.contains(path) && is_code(path);
        let tests = read(&|path| touched.tests.contains(path) || configures(path))?;
        if tests.iter().all(|versions| versions.file.old_path().is_none()) {
            return Ok(Self::default());
        }
        let source =
            SourceEdits::of(&read(&|path| touched.source.contains(path) && is_code(path))?);
        let (mut old, mut new, mut moves) = (Side::default(), Side::default(), BTreeMap::new());
        for Versions { file, base, head } in
            tests.iter().filter(|it| it.file.content == Content::Text)
        {
            let parse = |path: Option<&str>, text| match path {
                Some(path) => test_code::read(path, text, scope(path, touched)).map(Some),
                None => Some(None),
            };
            // A file that can be read on one side only would seem to have lost all its tests.
            let (Some(before), Some(after)) =
                (parse(file.old_path(), base), parse(file.new_path(), head))
            else {
                continue;
            };
            file.old_path().zip(before).into_iter().for_each(|(path, code)| old.add(path, code));
            file.new_path().zip(after).into_iter().for_each(|(path, code)| new.add(path, code));
            moves.extend(file.old_path().zip(file.new_path()));
        }
        let data = tests.iter().filter_map(|versions| data::edit(versions, &source)).collect();
        Ok(Self { pairs: pair(&old, &new, &moves, &source), old, new, source, data })
    }

    /// Records the edits in `evidence`, and the successors that only the syntax trees show.
    pub fn record(&self, repo: &Repo, change: &Change, evidence: &mut Evidence) -> Result<()> {
        let base = Results::of(&evidence.base);
        let marked = base.all().filter(|test| test.outcome == TestOutcome::ExpectedFailure);
        let former = evidence.former_tests().into_iter().chain(marked);
        let (before, head) = (self.old.tests(former), evidence.results());
        let after = self.new.tests(head.that_ran());
        let mut pairs = self.pairs.clone();
        for (&unit, tests) in &before {
            let successor =
                tests.iter().find_map(|test| head.get(evidence.successors.get(&test.id)?));
            if let Some(partner) = successor.and_then(|test| self.new.definition_of(test)) {
                pairs.entry(unit).or_insert(partner);
            }
        }
        // A helper is compared as part of its users, unless no changed file has one.
        let used = self.old.indices().flat_map(|unit| self.old.with_helpers(unit).split_off(1));
        let used = BTreeSet::from_iter(used);
        let is_compared = |unit: &usize| match self.old.unit(*unit).is_test {
            true => before.contains_key(unit),
            false => !used.contains(unit) && pairs.contains_key(unit),
        };
        let units = Vec::from_iter(self.old.indices().filter(is_compared));
        let comparison =
            Comparison { old: &self.old, new: &self.new, pairs: &pairs, source: &self.source };

        let mut edits = comparison.edits(&units, &after.keys().copied().collect());
        let removed = edits.iter_mut().filter(|(_, edit)| edit.has(DifferenceKind::Removed));
        let removed = Vec::from_iter(removed.take(MAX_REMOVED));
        let files = if removed.is_empty() { Vec::new() } else { test_files(repo, change, &head)? };
        for (unit, edit) in removed {
            if self.has_twin(*unit, &files, &head, &evidence.touched) {
                edit.differences[0].kind = DifferenceKind::Duplicate;
            }
        }
        let with_tests = edits.into_iter().map(|(unit, edit)| {
            let tests = before.get(&unit).into_iter().flatten().map(|it| it.id.clone()).collect();
            TestEdit { tests, ..edit }
        });
        let edits = Vec::from_iter(with_tests.chain(self.data.iter().cloned()));
        let retitled = self.retitled(&before, &after, evidence);
        evidence.successors.extend(retitled);
        let examples = self.renamed_examples(&change.request.text, evidence);
        evidence.successors.extend(examples);
        let removed_names =
            self.source.removed.iter().filter(|_| !edits.is_empty()).cloned().collect();
        evidence.test_edits = TestEdits { edits, removed_names };
        Ok(())
    }

    /// Pairs the cases that a test no longer has with those that its new form has instead.
    fn retitled(
        &self,
        before: &Defined,
        after: &Defined,
        evidence: &Evidence,
    ) -> Vec<(TestId, TestId)> {
        let (base, head) = (Results::of(&evidence.base), evidence.results());
        let mut successors = Vec::new();
        for (unit, tests) in before {
            let taken =
                BTreeSet::from_iter(tests.iter().filter_map(|it| evidence.successors.get(&it.id)));
            let is_gone =
                |id: &&TestId| head.get(id).is_none() && !evidence.successors.contains_key(*id);
            let is_free = |id: &&TestId| base.get(id).is_none() && !taken.contains(id);
            let new =
                self.pairs.get(unit).and_then(|partner| after.get(partner)).into_iter().flatten();
            let (gone, free) = (
                tests.iter().map(|it| &it.id).filter(is_gone),
                new.map(|it| &it.id).filter(is_free),
            );
            successors.extend(gone.cloned().zip(free.cloned()));
        }
        successors
    }

    /// Pairs the examples in the source's documentation, which are called after what they document,
    /// where the `request` gives both of its names, or where no example changed but for a rename.
    fn renamed_examples(&self, request: &str, evidence: &Evidence) -> Vec<(TestId, TestId)> {
        let (base, head) = (Results::of(&evidence.base), evidence.results());
        let only_follow = self.source.deleted.is_empty()
            && !self.data.is_empty()
            && self.data.iter().all(|edit| edit.differences.is_empty());
        let named = words(request).filter(|word| self.source.renamed.contains(*word));
        let unnamed = self.source.renamed.iter().filter(|_| only_follow).map(String::as_str);
        let renamed = Vec::from_iter(named.chain(unnamed));
        let taken = BTreeSet::from_iter(evidence.successors.iter().flat_map(|(a, b)| [a, b]));
        let lone = |ours: &Results, theirs: &Results, side: &Side| {
            let is_lone_example = |test: &&TestResult| {
                theirs.get(&test.id).is_none()
                    && !taken.contains(&test.id)
                    && test.file.as_ref().is_some_and(|it| evidence.touched.source.contains(it))
                    && side.definition_of(test).is_none()
            };
            let with_place = |test: &TestResult| {
                let is_its_name = |name: &&str| words(test.id.leaf()).any(|word| word == *name);
                Some((renamed.iter().position(is_its_name)?, test.id.clone()))
            };
            let found = ours.that_ran().filter(is_lone_example).filter_map(with_place);
            BTreeSet::from_iter(found).into_iter().map(|(_, id)| id).collect::<Vec<_>>()
        };
        lone(&base, &head, &self.old).into_iter().zip(lone(&head, &base, &self.new)).collect()
    }

    /// Whether a test that still runs does all that `unit` did.
    fn has_twin(
        &self,
        unit: usize,
        files: &[(&str, String)],
        head: &Results,
        touched: &Touched,
    ) -> bool {
        let old = Body::of(&self.old, unit, &self.source);
        let values = old
            .inputs()
            .chain(old.claims.iter().flat_map(|claim| claim.values().chain(claim.topic())));
        let values = Vec::from_iter(values);
        let likely =
            files.iter().filter(|(_, text)| values.iter().all(|it| text.contains(&it.text)));
        let mut side = Side::default();
        for (path, text) in likely.take(MAX_PARSED) {
            side.add(path, test_code::read(path, text, scope(path, touched)).unwrap_or_default());
        }
        let is_twin =
            |&twin: &usize| Body::of(&side, twin, &self.source).includes(&old, &self.source);
        !values.is_empty() && side.tests(head.passes()).keys().any(is_twin)
    }
}

pub(super) fn scope(path: &str, touched: &Touched) -> Scope {
    if touched.source.contains(path) { Scope::InlineTests } else { Scope::WholeFile }
}

/// The path and the text of each file in which a test passes with the change.
fn test_files<'a>(
    repo: &Repo,
    change: &Change,
    head: &Results<'a>,
) -> Result<Vec<(&'a str, String)>> {
    let paths = BTreeSet::from_iter(head.passes().filter_map(|test| test.file.as_deref()));
    let read = |path| Ok((path, repo.read_text(change.head, path)?.unwrap_or_default()));
    paths.into_iter().take(MAX_SEARCHED).map(read).collect()
}
