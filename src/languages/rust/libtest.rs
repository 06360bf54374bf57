//! Reads what one test binary listed and logged. Its console only supplies failure messages.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

use super::{
    console::{failure_messages, plain_lines},
    sources::{TEST_FUNCTION, locate},
};
use crate::{
    domain::suite::{Anomaly, Runner, TestId, TestOutcome, TestResult},
    languages::results::{
        collector::{self, Collector, DIED},
        record::{self, Record},
    },
};

/// The targets seen so far, since nextest starts one binary once for each of its tests.
pub(super) type Targets = HashMap<String, Target>;

/// The source of one test binary.
pub(super) struct Target {
    /// The root file, such as `src/lib.rs`. Unlike the binary's name, it is unique in a workspace.
    root: String,
    /// For each name, the file and line of every test function that has it.
    functions: HashMap<String, Vec<(String, u32)>>,
}

pub(super) fn read(record: &Record, targets: &mut Targets, collector: &mut Collector) {
    collector.start(Runner::Cargo);
    let target = targets
        .entry(record.first_line("sources"))
        .or_insert_with_key(|sources| Target::new(sources, &record.folder(), collector));
    if record.has("list") {
        read_log(record, target, collector);
    } else {
        // With `harness = false` the whole binary is one test.
        let outcome =
            if record.status() == Some(0) { TestOutcome::Passed } else { TestOutcome::Failed };
        let message = Some(match record.status() {
            Some(_) => last_output(record),
            None => format!("{DIED}\n{}", last_output(record)),
        });
        collector.add(TestResult { message, ..target.result("(binary)", outcome) });
    }
}

fn read_log(record: &Record, target: &Target, collector: &mut Collector) {
    let listed = record.lines("list");
    let mut due: BTreeSet<_> =
        listed.filter_map(|line| Some(line.strip_suffix(": test")?.to_owned())).collect();
    let mut messages = match record.status() {
        Some(0) => HashMap::new(),
        _ => failure_messages(plain_lines(record)),
    };
    // A reason for failing or ignoring stands between the outcome and the name, and may span lines.
    let mut pending = None;
    for line in record.lines("log") {
        pending = pending.or_else(|| outcome(&line));
        let name = line.rsplit(' ').next().unwrap_or_default();
        if let Some(outcome) = pending.take_if(|_| due.remove(name)) {
            collector
                .add(TestResult { message: messages.remove(name), ..target.result(name, outcome) });
        }
    }
    // Tests start in order of name. If no test was found to end the process, the first one without
    // a result is taken.
    if let Some(name) = due.get(&record.first_line("culprit")).or(due.first()) {
        collector.note(Anomaly::Unfinished { runner: Runner::Cargo });
        let message = Some(format!("{DIED}\n{}", last_output(record)));
        collector.add(TestResult { message, ..target.result(name, TestOutcome::Errored) });
    }
}

fn outcome(line: &str) -> Option<TestOutcome> {
    match line.split([' ', ':']).next()? {
        "ok" => Some(TestOutcome::Passed),
        "failed" => Some(TestOutcome::Failed),
        "ignored" => Some(TestOutcome::Skipped),
        _ => None,
    }
}

fn last_output(record: &Record) -> String {
    let skipped = record.lines("output").count().saturating_sub(20);
    let mut output = String::new();
    record.lines("output").skip(skipped).for_each(|line| collector::append(&mut output, &line));
    output
}

impl Target {
    /// `sources` is the first line of rustc's dependency file: `binary.d: src/lib.rs src/a\ b.rs`.
    fn new(sources: &str, folder: &Path, collector: &mut Collector) -> Self {
        let paths = sources.split_once(": ").map_or("", |(_, paths)| paths).replace("\\ ", "\0");
        let files: Vec<_> = paths
            .split(' ')
            .filter(|path| path.ends_with(".rs"))
            .filter_map(|path| locate(collector, folder, &path.replace('\0', " ")))
            .collect();
        collector.add_loaded(files.iter().cloned());
        let mut functions = HashMap::<_, Vec<_>>::new();
        for file in &files {
            let source = record::source(collector.root(), file).unwrap_or_default();
            let (mut line, mut counted) = (1, 0);
            for name in TEST_FUNCTION.captures_iter(&source).filter_map(|found| found.get(1)) {
                line += source[counted..name.start()].matches('\n').count() as u32;
                counted = name.start();
                functions.entry(name.as_str().to_owned()).or_default().push((file.clone(), line));
            }
        }
        Self { root: files.into_iter().next().unwrap_or_else(|| ".".to_owned()), functions }
    }

    fn result(&self, name: &str, outcome: TestOutcome) -> TestResult {
        let id = TestId::new(&self.root, name);
        // Of the functions with this name, take the one whose path is most like the module's.
        let likeness = |file: &str| {
            let parts = file.trim_end_matches(".rs").split('/');
            let shared = parts.filter(|part| name.split("::").any(|module| module == *part));
            (shared.count(), file == self.root)
        };
        let namesakes = self.functions.get(id.leaf()).into_iter().flatten();
        let place = namesakes.max_by_key(|(file, _)| likeness(file));
        TestResult {
            file: Some(place.map_or(&self.root, |(file, _)| file).clone()),
            line: place.map(|(_, line)| *line),
            ..TestResult::new(id, outcome)
        }
    }
}
