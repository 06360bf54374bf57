//! What a change does, in a critic's words. It is no evidence, and no verdict reads it.

use std::{cmp::Reverse, collections::BTreeMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    diff::{Diff, FileDiff, Stats},
    text::{one_line, shortened},
};

/// A change is large from this many files, or this many changed lines.
const LARGE: (usize, usize) = (8, 500);

const MAX_PARTS: usize = 12;
const MAX_DEPTH: usize = 8;

/// The most characters in the summary, and in a part's name or summary.
const SUMMARY_LENGTH: usize = 1_000;
const PART_LENGTH: usize = 200;

const OTHER_FILES: &str = "(other files)";

/// What a change does, as the correctness critic describes it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Overview {
    pub summary: String,
    /// Empty unless the change is large.
    pub parts: Vec<Part>,
}

/// Some files of a large change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    /// A file, a folder with `/` at its end, or `(other files)`.
    pub name: String,
    pub stats: Stats,
    /// Empty if the critic said nothing about it.
    pub summary: String,
}

/// What one answer of a critic says about the change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub summary: Option<String>,
    /// A sentence for each part, by its name.
    pub parts: BTreeMap<String, String>,
}

impl Overview {
    /// The parts of `diff`, with whatever was said about the change `earlier`.
    pub fn begin(diff: &Diff, earlier: Option<&Self>) -> Self {
        let mut overview = Self { summary: String::new(), parts: parts_of(diff) };
        if let Some(Self { summary, parts }) = earlier {
            let parts = parts.iter().map(|part| (part.name.clone(), part.summary.clone()));
            overview.revise(&Account { summary: Some(summary.clone()), parts: parts.collect() });
        }
        overview
    }

    /// Takes over what `account` says, and keeps the rest. A model cannot add or remove a part.
    pub fn revise(&mut self, account: &Account) {
        let replace = |old: &mut String, new: Option<&String>, length| {
            if let Some(new) = new.map(|it| one_line(it)).filter(|it| !it.is_empty()) {
                *old = shortened(&new, length);
            }
        };
        replace(&mut self.summary, account.summary.as_ref(), SUMMARY_LENGTH);
        for Part { name, summary, .. } in &mut self.parts {
            let said = account.parts.get(name).or(account.parts.get(name.trim_end_matches('/')));
            replace(summary, said, PART_LENGTH);
        }
    }

    /// The overview, if any critic has given a summary.
    pub fn finish(self) -> Option<Self> {
        (!self.summary.is_empty()).then_some(self)
    }
}

/// Divides a large change as finely as its folders allow without making too many parts.
fn parts_of(diff: &Diff) -> Vec<Part> {
    let Stats { files, added, removed } = diff.stats();
    if files < 2 || files < LARGE.0 && added + removed < LARGE.1 {
        return Vec::new();
    }
    let mut parts = group(diff, 1);
    for finer in (2..=MAX_DEPTH).map(|depth| group(diff, depth)) {
        if finer.len() > MAX_PARTS && parts.len() > 1 {
            break;
        }
        parts = finer;
    }
    parts.sort_by_key(|part| Reverse(part.stats.added + part.stats.removed));
    if parts.len() > MAX_PARTS {
        let stats = parts.drain(MAX_PARTS - 1..).map(|part| part.stats).fold(Stats::default(), sum);
        parts.push(Part { name: OTHER_FILES.to_owned(), stats, summary: String::new() });
    }
    parts
}

/// Groups the files by the first `depth` names in their paths.
fn group(diff: &Diff, depth: usize) -> Vec<Part> {
    let mut groups = BTreeMap::<String, Stats>::new();
    for file in &diff.files {
        let name = String::from_iter(file.path.split_inclusive('/').take(depth));
        let stats = groups.entry(shortened(&name, PART_LENGTH)).or_default();
        *stats = sum(*stats, stats_of(file));
    }
    groups.into_iter().map(|(name, stats)| Part { name, stats, summary: String::new() }).collect()
}

fn stats_of(file: &FileDiff) -> Stats {
    Stats { files: 1, added: file.added().count(), removed: file.removed().count() }
}

fn sum(a: Stats, b: Stats) -> Stats {
    Stats { files: a.files + b.files, added: a.added + b.added, removed: a.removed + b.removed }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::btree_set, prelude::*};

    use super::*;
    use crate::domain::{
        diff::{Content, FileStatus, Hunk, Line},
        testing::seeded,
    };

    fn adding(paths: impl IntoIterator<Item = String>) -> Diff {
        let lines = vec![Line { old: None, new: Some(1), text: String::new() }];
        let file = |path| FileDiff {
            path,
            status: FileStatus::Added,
            content: Content::Text,
            hunks: vec![Hunk { old_start: 0, new_start: 1, lines: lines.clone() }],
        };
        Diff { files: paths.into_iter().map(file).collect() }
    }

    /// A change of `each` files in each of `folders`.
    fn spread(folders: &[&str], each: usize) -> Diff {
        adding(folders.iter().flat_map(|it| (0..each).map(move |n| format!("{it}/{n}"))))
    }

    #[test]
    fn a_large_change_is_divided_by_its_folders() {
        let names = |diff| Vec::from_iter(parts_of(&diff).into_iter().map(|part| part.name));
        assert_eq!(names(spread(&["src"], 7)), [""; 0]);
        assert_eq!(names(spread(&["src/api", "src/web"], 7)), ["src/api/", "src/web/"]);
        assert_eq!(names(spread(&["src"], 8)).len(), 8);
        assert_eq!(names(spread(&["src"], 40))[MAX_PARTS - 1], OTHER_FILES);
    }

    #[test]
    fn a_later_account_replaces_only_what_it_speaks_of() {
        let diff = spread(&["api", "web"], 7);
        let account = |summary: Option<&str>, name: &str, text: &str| Account {
            summary: summary.map(str::to_owned),
            parts: [(name.to_owned(), text.to_owned())].into(),
        };
        let mut first = Overview::begin(&diff, None);
        assert_eq!(first.clone().finish(), None);
        first.revise(&account(Some("Adds\npaging."), "api", "Counts."));
        first.revise(&account(None, "invented/", "Nothing."));

        let mut second = Overview::begin(&diff, Some(&first));
        second.revise(&account(None, "web/", "Links."));
        assert_eq!(second.summary, "Adds paging.");
        assert_eq!(
            Vec::from_iter(second.parts.iter().map(|it| &it.summary)),
            ["Counts.", "Links."]
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_parts_are_few_and_add_up(paths in btree_set("([a-c]/){0,4}[d-z]", 8..60)) {
            let diff = adding(paths);
            let parts = parts_of(&diff);
            prop_assert!((2..=MAX_PARTS).contains(&parts.len()));
            prop_assert_eq!(parts.iter().map(|it| it.stats).fold(Stats::default(), sum), diff.stats());
        }
    }
}
