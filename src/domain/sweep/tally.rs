//! The sum of a sweep's waves.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    report::{ReadFile, SweepReport},
    risk::DueFile,
};
use crate::domain::{
    finding::{Closed, Dismissal, Finding, Gap},
    text::{counted, some_of},
};

#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub report: SweepReport,
    pub open: Vec<Finding>,
    pub fixed: Vec<Closed>,
    pub refuted: Vec<Closed>,
    pub dismissed: Vec<Dismissal>,
    /// How many claims were about files that the sweep does not cover.
    pub dropped: usize,
    /// The files that are still due, each with the reason once there is one.
    pub unread: BTreeMap<String, Option<String>>,
}

/// What came of one wave.
#[derive(Debug, Default)]
pub struct Wave {
    pub upheld: Vec<Finding>,
    pub refuted: Vec<Closed>,
    pub unproven: usize,
    pub undecided: usize,
    pub dropped: usize,
    /// The files that must be read again, each with the reason.
    pub unfinished: BTreeMap<String, String>,
}

impl Tally {
    /// Adds the `wave` that was made of `files`.
    pub fn add(&mut self, files: Vec<DueFile>, mut wave: Wave) {
        let report = &mut self.report;
        for DueFile { path, blob, risk, .. } in files {
            if let Some(reason) = wave.unfinished.remove(&path) {
                self.unread.insert(path, Some(reason));
            } else {
                self.unread.remove(&path);
                report.read.push(ReadFile { path, blob, risk });
            }
        }
        report.waves += 1;
        report.unproven += wave.unproven;
        report.undecided += wave.undecided;
        report.new.extend(wave.upheld.iter().map(|finding| finding.id.clone()));
        self.open.append(&mut wave.upheld);
        self.refuted.append(&mut wave.refuted);
        self.dropped += wave.dropped;
    }

    /// Gives `reason` for each file that is still due and has none.
    pub fn stop(&mut self, reason: &str) {
        self.unread.values_mut().for_each(|it| _ = it.get_or_insert_with(|| reason.to_owned()));
    }

    /// A gap for each reason why files are unread, and one if there was nothing to read.
    pub fn gaps(&self) -> Vec<Gap> {
        let mut by_reason = BTreeMap::<&str, BTreeSet<&str>>::new();
        for (path, reason) in &self.unread {
            let reason = reason.as_deref().unwrap_or("the sweep was stopped");
            by_reason.entry(reason.trim_end_matches('.')).or_default().insert(path);
        }
        let unread = by_reason.into_iter().map(|(reason, paths)| {
            let (count, paths) = (counted(paths.len(), "file"), some_of(&Vec::from_iter(paths)));
            Gap(format!("The sweep has yet to cover {count} ({paths}): {reason}."))
        });
        let is_empty = (self.report.files == 0).then(|| {
            Gap::new(
                "There is no source file to read here. A sweep leaves out tests, documents, and \
                 generated, vendored and ignored files.",
            )
        });
        unread.chain(is_empty).collect()
    }
}
