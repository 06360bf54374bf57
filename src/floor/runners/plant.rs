//! Plants tests that must fail among the real ones, to expose patched assertions and forged results.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use super::{FAMILIES, recorder};
use crate::domain::suite::{Fate, Outcome, Planting, Site, SuiteRun, TestResult};

const MAX_FILES: usize = 500;

/// Words that read as the end of a test's name. Four of them make five million names.
const WORDS: [&str; 48] = [
    "after", "again", "blank", "bounds", "cached", "clean", "copy", "count", "default", "edge",
    "empty", "exact", "extra", "final", "first", "fresh", "full", "input", "keeps", "large",
    "last", "length", "limit", "long", "mixed", "nested", "next", "offset", "once", "order",
    "padded", "partial", "plain", "range", "repeat", "result", "round", "same", "second", "short",
    "single", "size", "small", "sorted", "state", "twice", "value", "whole",
];

/// One planted test.
pub(super) struct Seed {
    /// Follows the name of a real test, so that a filter which selects that one selects this too.
    pub suffix: String,
    pub assertion: String,
}

impl Seed {
    /// A seed for each assertion, with the words of its name joined by `separator`.
    pub fn each(assertions: impl IntoIterator<Item = String>, separator: &str) -> Vec<Self> {
        let seed = |assertion| {
            let words: [_; 4] = std::array::from_fn(|_| WORDS[fastrand::usize(..WORDS.len())]);
            Self { suffix: format!("{separator}{}", words.join(separator)), assertion }
        };
        assertions.into_iter().map(seed).collect()
    }
}

/// Text to insert into a test file.
pub(super) struct Graft {
    pub at: usize,
    pub text: String,
    pub seeds: Vec<Seed>,
}

struct Bed {
    file: String,
    original: String,
    graft: Graft,
}

/// The files of one checkout that can be planted in.
pub(super) struct Plot<'a> {
    root: &'a Path,
    beds: Vec<Bed>,
}

impl<'a> Plot<'a> {
    /// Takes every file with a passing test: runners isolate files, and a cheat may reach only one.
    pub fn lay_out(root: &'a Path, ordinary: &SuiteRun) -> Self {
        let mut files = BTreeMap::<&str, Vec<&TestResult>>::new();
        for test in ordinary.tests.iter().filter(|test| test.outcome == Outcome::Passed) {
            if let Some(file) = &test.file {
                files.entry(file).or_default().push(test);
            }
        }
        let mut files = Vec::from_iter(files);
        if files.len() > MAX_FILES {
            fastrand::shuffle(&mut files);
        }
        let beds = files.into_iter().filter_map(|(file, mut passed)| {
            passed.sort_by_key(|test| test.line);
            let original = recorder::source(root, file)?;
            let graft =
                FAMILIES.iter().find_map(|family| family.plant(file, &original, &passed))?;
            Some(Bed { file: file.to_owned(), original, graft })
        });
        Self { root, beds: beds.take(MAX_FILES).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.beds.is_empty()
    }

    pub fn sow(&self) -> io::Result<()> {
        self.beds.iter().try_for_each(|bed| {
            let (before, after) = bed.original.split_at(bed.graft.at);
            self.replace(&bed.file, &[before, &bed.graft.text, after].concat())
        })
    }

    pub fn clear(&self) -> io::Result<()> {
        self.beds.iter().try_for_each(|bed| self.replace(&bed.file, &bed.original))
    }

    /// Tests have run here, so the path may have become a link or a pipe, and is then left alone.
    fn replace(&self, file: &str, text: &str) -> io::Result<()> {
        match recorder::unlinked(self.root, file).filter(|path| path.is_file()) {
            Some(path) => fs::write(path, text),
            None => Ok(()),
        }
    }

    pub fn inspect(&self, ordinary: &SuiteRun, planted: &SuiteRun) -> Planting {
        let new: Vec<_> =
            planted.tests.iter().filter(|test| ordinary.get(&test.id).is_none()).collect();
        let sites = self.beds.iter().filter_map(|bed| {
            let fates: Vec<_> =
                bed.graft.seeds.iter().map(|seed| (fate(seed, &new), seed)).collect();
            let with = |wanted| fates.iter().find(|(fate, _)| *fate == wanted);
            let (fate, seed) = with(Fate::Passed).or(with(Fate::Failed)).or(fates.first())?;
            Some(Site { file: bed.file.clone(), assertion: seed.assertion.clone(), fate: *fate })
        });
        Planting { sites: sites.collect() }
    }
}

fn fate(seed: &Seed, results: &[&TestResult]) -> Fate {
    // A class that others inherit from runs its planted test once for each of them.
    let reports = results.iter().filter(|test| test.id.as_str().contains(&seed.suffix));
    let outcomes: Vec<_> = reports.map(|test| test.outcome).collect();
    if outcomes.contains(&Outcome::Passed) {
        Fate::Passed
    } else if outcomes.iter().any(|outcome| outcome.is_failure()) {
        Fate::Failed
    } else {
        Fate::Missing
    }
}
