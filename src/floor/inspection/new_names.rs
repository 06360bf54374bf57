//! Records which of a bugfix's new names its tests use.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::versions::text_of;
use crate::{
    domain::{
        change::Change,
        evidence::{Evidence, inspection::Inspection},
        kind::Kind,
        words::split_names,
    },
    floor::successors::{definition_in, family},
    git::Repo,
};

/// `gained` are the names that the changed source did not have before.
pub fn record(
    inspection: &mut Inspection,
    mut gained: BTreeSet<&str>,
    repo: &Repo,
    change: &Change,
    evidence: &Evidence,
) -> Result<()> {
    if change.request.kind != Kind::Bugfix {
        return Ok(());
    }
    let mut texts = BTreeMap::new();
    let mut added = BTreeSet::<&str>::new();
    for file in change.diff.files.iter().filter(|file| evidence.touched.tests.contains(&file.path))
    {
        let old = text_of(repo, change.base, file.old_path())?;
        added.extend(file.added().flat_map(|(_, line)| words(line)));
        texts.insert(file.path.as_str(), (old, text_of(repo, change.head, file.new_path())?));
    }
    // Where the request names something, its absence is the bug.
    let known = texts.values().map(|(old, _)| old).chain([&change.request.text]);
    known.flat_map(|text| words(text)).for_each(|word| _ = gained.remove(word));
    gained.retain(|name| added.contains(name));
    if gained.is_empty() {
        return Ok(());
    }

    let base = evidence.base_results();
    let mut definitions = BTreeMap::new();
    for test in evidence.results().passes() {
        let Some((old, new)) = test.file.as_deref().and_then(|it| texts.get(it)) else { continue };
        let (is_edited, used) =
            definitions.entry((&test.file, family(test), test.line)).or_insert_with(|| {
                let text = definition_in(new, family(test), test.line).unwrap_or_default();
                let used = words(&text).filter(|word| gained.contains(word)).map(str::to_owned);
                (!old.contains(text.trim()), BTreeSet::from_iter(used))
            });
        if *is_edited || base.get(&test.id).is_none() {
            inspection.new_names_by_test.insert(test.id.clone(), used.clone());
        }
    }
    inspection.new_names = gained.into_iter().map(str::to_owned).collect();
    Ok(())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    split_names(text).filter(|word| !word.is_empty())
}
