//! Ranks files by how likely they are to hide a bug that matters.

use std::{cmp::Reverse, collections::HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::{critique::reading::is_risky, evidence::hold::Hold, id::Sha};

/// How many of the latest commits are looked at.
pub const COMMITS: usize = 200;

/// A commit that touches more files than this moves or reformats them, and says nothing of any one.
const MAX_FILES_IN_COMMIT: usize = 100;

const MOST_FOR_CHURN: u32 = 40;
const MOST_FOR_UNTESTED: u32 = 40;
const FOR_A_RISKY_PATH: u32 = 30;

/// The points that put a file in its place.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Risk {
    /// Up to 40, for recent commits that changed it.
    pub churn: u32,
    /// Up to 40, for the share of its lines that no test runs. It is 20 where that is not known.
    pub untested: u32,
    /// 30 if its path speaks of logins, payments, secrets or the like.
    pub path: u32,
}

/// A source file that no sweep has read in its present form.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DueFile {
    pub path: String,
    pub blob: Sha,
    pub bytes: usize,
    /// Whether a sweep has read an earlier version.
    pub was_read: bool,
    /// Whether it is an example or a benchmark, and no part of the product.
    pub is_showcase: bool,
    pub risk: Risk,
}

impl Risk {
    pub fn total(self) -> u32 {
        self.churn + self.untested + self.path
    }
}

/// Scores `files` and sorts them, riskiest first. `commits` holds the paths that each of the latest
/// commits changed, newest first. Files that were never read go before the others, so that a few
/// busy ones cannot take every sweep's budget. Among each, examples and benchmarks go last.
pub fn rank(files: &mut [DueFile], commits: &[Vec<String>], coverage: &Hold) {
    let mut churn = HashMap::<&str, u32>::new();
    for (age, paths) in commits.iter().enumerate().filter(|it| it.1.len() <= MAX_FILES_IN_COMMIT) {
        paths.iter().for_each(|path| *churn.entry(path).or_default() += points_for_commit(age));
    }
    let mut unrun = HashMap::<&str, usize>::new();
    for stretch in &coverage.unrun {
        *unrun.entry(&stretch.path).or_default() += stretch.lines.len();
    }
    for DueFile { path, risk, .. } in &mut *files {
        let run = coverage.run.get(path).map_or(0, |lines| lines.len());
        let unrun = unrun.get(path.as_str()).copied().unwrap_or(0);
        let untested = (unrun * MOST_FOR_UNTESTED as usize).checked_div(run + unrun);
        *risk = Risk {
            churn: churn.get(path.as_str()).map_or(0, |&points| points.min(MOST_FOR_CHURN)),
            untested: untested.map_or(MOST_FOR_UNTESTED / 2, |points| points as u32),
            path: if is_risky(path) { FOR_A_RISKY_PATH } else { 0 },
        };
    }
    files.sort_by_cached_key(|file| {
        (file.was_read, file.is_showcase, Reverse(file.risk.total()), file.path.clone())
    });
}

fn points_for_commit(age: usize) -> u32 {
    match age {
        ..20 => 10,
        20..60 => 5,
        _ => 2,
    }
}
