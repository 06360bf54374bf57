//! The results of runners that have no recorder: their report files, or else what they printed.

use std::{
    collections::HashSet,
    ffi::OsStr,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobSet, GlobSetBuilder};
use ignore::{DirEntry, WalkBuilder};

use super::{compilers, ctest, junit, tap};
use crate::{
    domain::suite::{Anomaly, Runner},
    languages::results::{
        collector::{Collector, without_colour},
        record,
    },
    sandbox::JobOutput,
};

/// Where Maven, Gradle and CTest leave their results.
const USUAL_PLACES: [&str; 3] = [
    "**/{surefire,failsafe}-reports/TEST-*.xml",
    "**/build/test-results/**/TEST-*.xml",
    "**/Testing/Temporary/LastTest*.log",
];
/// Folders in which a file that looks like a report is some test's data.
const NO_REPORTS: [&str; 6] =
    [".git", ".venv", "node_modules", "classes", "test-classes", "resources"];
/// Maven, Gradle and CTest print these words, which show that one of them ran beside a recorded
/// runner.
const BUILD_TOOL_SIGNS: [&str; 3] = ["BUILD SUCCESS", "BUILD FAIL", "Test project "];

/// The reports of one run. This value must be made before the run begins.
pub struct Reports<'a> {
    root: &'a Path,
    /// The files that `verify.report` names.
    named: GlobSet,
    /// What each of those patterns has before its first wildcard.
    starts: Vec<String>,
    began: SystemTime,
}

impl<'a> Reports<'a> {
    pub fn new(root: &'a Path, patterns: &[String]) -> Result<Self> {
        let (mut globs, mut starts) = (GlobSetBuilder::new(), Vec::new());
        for pattern in patterns {
            let path = pattern.trim_start_matches("./").trim_end_matches('/');
            starts.extend(path.split(['*', '?', '[', '{', '\\']).next().map(str::to_owned));
            for glob in [path, &format!("{path}/**/*.{{xml,tap}}")] {
                globs.add(Glob::new(glob).with_context(|| format!("verify.report `{pattern}`"))?);
            }
        }
        Ok(Self { root, named: globs.build()?, starts, began: SystemTime::now() })
    }

    /// Removes what was committed or left by an earlier run, so that only this run's reports count.
    pub fn remove_stale(&self) -> Result<()> {
        self.named_files()
            .iter()
            .try_for_each(fs::remove_file)
            .context("cannot remove an old report")
    }

    /// Adds the reports' results to the recorders'. The console is read only if nothing else gave a
    /// result.
    pub fn read(&self, outcome: &JobOutput, collector: &mut Collector) {
        let is_recorded = collector.has_runner();
        let may_have_built =
            !is_recorded || BUILD_TOOL_SIGNS.iter().any(|sign| outcome.stdout.contains(sign));
        self.read_named(collector);
        if self.named.is_empty() && may_have_built {
            let is_log = |path: &PathBuf| path.extension() == Some(OsStr::new("log"));
            let (logs, reports): (Vec<_>, _) = self.discover().into_iter().partition(is_log);
            read_files(&reports, collector);
            ctest::read(&logs, collector);
        }
        if !collector.has_runner() {
            read_console(outcome, collector);
        }
        if may_have_built && !outcome.succeeded() {
            compilers::read(&outcome.printed(), collector);
        }
    }

    /// Reads the files that `verify.report` names.
    pub fn read_named(&self, collector: &mut Collector) {
        read_files(&self.named_files(), collector);
    }

    /// The files in the usual places that this run wrote. Older ones stay, as a test may need them.
    fn discover(&self) -> Vec<PathBuf> {
        let places = USUAL_PLACES.map(|place| Glob::new(place).expect("a valid glob"));
        let may_hold_one = |it: &DirEntry| !NO_REPORTS.iter().any(|name| it.file_name() == *name);
        let mut files = self.files(&GlobSet::new(places).expect("valid globs"), may_hold_one);
        files.retain(|path| changed_at(path).is_some_and(|time| time >= self.began));
        files
    }

    /// Only the folders that a pattern can lead into are searched.
    fn named_files(&self) -> Vec<PathBuf> {
        let (root, starts) = (self.root.to_owned(), self.starts.clone());
        self.files(&self.named, move |entry| {
            let path = entry.path().strip_prefix(&root).unwrap_or(entry.path()).to_string_lossy();
            starts.iter().any(|start| path.starts_with(start) || start.starts_with(&*path))
        })
    }

    fn files(
        &self,
        globs: &GlobSet,
        is_searched: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
    ) -> Vec<PathBuf> {
        if globs.is_empty() {
            return Vec::new();
        }
        let walk =
            WalkBuilder::new(self.root).standard_filters(false).filter_entry(is_searched).build();
        walk.flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
            .map(DirEntry::into_path)
            .filter(|path| path.strip_prefix(self.root).is_ok_and(|path| globs.is_match(path)))
            .collect()
    }
}

/// A file's change time, which no process can set.
fn changed_at(path: &Path) -> Option<SystemTime> {
    let file = fs::symlink_metadata(path).ok()?;
    let since = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    Some(UNIX_EPOCH + since)
}

fn read_files(files: &[PathBuf], collector: &mut Collector) {
    if files.is_empty() {
        return;
    }
    // A runner with a recorder may write a report as well; its tests count once.
    let recorded = collector.tests().iter().map(|test| test.id.leaf().to_owned()).collect();
    for file in files {
        let path = collector.relative(file).unwrap_or_default();
        if let Err(error) = read_file(file, &path, &recorded, collector) {
            collector.note(Anomaly::UnreadableReport { path, reason: format!("{error:#}") });
        }
    }
}

fn read_file(
    file: &Path,
    path: &str,
    recorded: &HashSet<String>,
    collector: &mut Collector,
) -> Result<()> {
    let text = record::report(file)?;
    if text.trim_start_matches('\u{feff}').trim_start().starts_with('<') {
        let cases = junit::parse(&text, collector.root(), junit::by_class)?;
        collector.start(Runner::Junit);
        let unrecorded = cases.into_iter().filter(|case| !recorded.contains(case.id.local()));
        unrecorded.for_each(|case| collector.add(case));
    } else {
        let streams = tap::parse(&text)?;
        ensure!(!streams.is_empty(), "it is neither JUnit XML nor TAP with a plan");
        streams.into_iter().for_each(|stream| stream.add_to(path, collector));
    }
    Ok(())
}

fn read_console(outcome: &JobOutput, collector: &mut Collector) {
    match tap::parse(&without_colour(&outcome.stdout)) {
        Ok(streams) => streams.into_iter().for_each(|stream| stream.add_to("tap", collector)),
        Err(error) => {
            let path = "that the command printed as TAP".to_owned();
            collector.note(Anomaly::UnreadableReport { path, reason: error.to_string() });
        }
    }
}
