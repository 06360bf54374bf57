//! JUnit XML, for the runners that we have no recorder for.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::{Glob, GlobSet, GlobSetBuilder};
use junit_parser::{TestCase, TestStatus, TestSuite};

use super::recorder;
use super::tally::Tally;
use crate::domain::suite::{Anomaly, Outcome, Runner, TestId, TestResult};

/// The parser holds a whole document.
const MAX_BYTES: u64 = 32 << 20;

/// The files that `verify.report` names.
pub(super) struct Reports<'a> {
    root: &'a Path,
    globs: GlobSet,
}

impl<'a> Reports<'a> {
    pub fn new(root: &'a Path, patterns: &[String]) -> Result<Self> {
        let mut globs = GlobSetBuilder::new();
        for pattern in patterns {
            let path = pattern.trim_start_matches("./").trim_end_matches('/');
            for glob in [path, &format!("{path}/**/*.xml")] {
                globs.add(Glob::new(glob).with_context(|| format!("verify.report `{pattern}`"))?);
            }
        }
        Ok(Self { root, globs: globs.build()? })
    }

    /// Removes what was committed or left by an earlier run, so that only this run's reports count.
    pub fn remove_stale(&self) -> Result<()> {
        self.files().iter().try_for_each(fs::remove_file).context("cannot remove an old report")
    }

    pub fn read(&self, tally: &mut Tally) {
        let files = self.files();
        if files.is_empty() {
            return;
        }
        // A runner with a recorder may write a report as well; its tests count once.
        let recorded: HashSet<String> = tally.ids().map(|id| id.leaf().to_owned()).collect();
        for path in files {
            match parse(&path) {
                Ok(suites) => {
                    tally.start(Runner::Junit);
                    add(suites, &recorded, tally);
                }
                Err(reason) => {
                    let path = tally.relative(&path).unwrap_or_default();
                    tally.note(Anomaly::UnreadableReport { path, reason });
                }
            }
        }
    }

    fn files(&self) -> Vec<PathBuf> {
        if self.globs.is_empty() {
            return Vec::new();
        }
        let walk = ignore::WalkBuilder::new(self.root).standard_filters(false).build();
        walk.flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
            .map(ignore::DirEntry::into_path)
            .filter(|path| path.strip_prefix(self.root).is_ok_and(|path| self.globs.is_match(path)))
            .collect()
    }
}

fn parse(path: &Path) -> Result<Vec<TestSuite>, String> {
    if path.metadata().is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
        return Err(format!("it is larger than {} MiB", MAX_BYTES >> 20));
    }
    let reader = recorder::open(path).ok_or("it is not a regular file")?;
    let xml = std::io::read_to_string(reader).map_err(|error| error.to_string())?;
    if nests_too_deeply(&xml) {
        return Err("its suites nest too deeply".to_owned());
    }
    let report = junit_parser::from_reader(xml.trim_start_matches('\u{feff}').as_bytes());
    Ok(report.map_err(|error| format!("it is not JUnit XML ({error})"))?.suites)
}

/// The parser recurses into nested suites, and would overflow the stack.
fn nests_too_deeply(xml: &str) -> bool {
    let mut depth = 0_usize;
    xml.split('<').any(|tag| {
        let is_empty = || tag.split('>').next().is_some_and(|tag| tag.ends_with('/'));
        if tag.starts_with("/testsuite") {
            depth = depth.saturating_sub(1);
        } else if tag.starts_with("testsuite") && !is_empty() {
            depth += 1;
        }
        depth > 64
    })
}

fn add(suites: Vec<TestSuite>, recorded: &HashSet<String>, tally: &mut Tally) {
    for suite in suites {
        for case in suite.cases.into_iter().filter(|case| !recorded.contains(&case.original_name)) {
            let result = result(&suite.name, case, tally);
            tally.add(result);
        }
        add(suite.suites, recorded, tally);
    }
}

fn result(suite: &str, case: TestCase, tally: &Tally) -> TestResult {
    let (outcome, message) = match case.status {
        TestStatus::Success => (Outcome::Passed, None),
        TestStatus::Skipped(_) => (Outcome::Skipped, None),
        TestStatus::Failure(failure) => (Outcome::Failed, Some((failure.message, failure.text))),
        TestStatus::Error(error) => (Outcome::Failed, Some((error.message, error.text))),
    };
    TestResult {
        id: TestId::new(case.classname.as_deref().unwrap_or(suite), &case.original_name),
        outcome,
        file: case.file.and_then(|file| tally.relative(&tally.root().join(file))),
        line: case.line.and_then(|line| line.try_into().ok()),
        message: message.map(|(summary, details)| format!("{summary}\n{details}")),
    }
}
