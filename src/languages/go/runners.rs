//! `go test`, read from the events of `-json`.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::Path,
    sync::LazyLock,
};

use regex::Regex;
use serde::Deserialize;

use super::Go;
use crate::{
    domain::{
        evidence::Selection,
        suite::{Anomaly, Runner, TestId, TestOutcome, TestResult},
    },
    languages::{
        paths::folder,
        pattern,
        planting::{Insertion, PlantedTest},
        results::{
            collector::{Collector, DIED, append},
            record::{self, Record},
        },
        runners::{Hook, Runners, SkipList, Suite},
        shell::quote,
    },
};

const ASSERTIONS: [(&str, &str); 4] = [
    ("t.Error", "t.Errorf(\"got %d, want 3\", len(\"ab\"))"),
    ("t.Fatal", "t.Fatalf(\"got %d, want 3\", len(\"ab\"))"),
    ("\tassert.Equal(t, ", "assert.Equal(t, 3, len(\"ab\"))"),
    ("\trequire.Equal(t, ", "require.Equal(t, 3, len(\"ab\"))"),
];

/// Linux takes no argument of more than 128 KiB. The tests that do not fit are run.
const MAX_PATTERN: usize = 100_000;

static TEST_FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^func ((?:Test|Example|Fuzz)\w*)\("));
static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(\S+\.go):(\d+):"));

impl Runners for Go {
    fn hooks(&self) -> &'static [Hook] {
        &[Hook::StandIn { programs: &["go"], script: include_str!("hooks/go.sh") }]
    }

    /// The list is a pattern for `-skip`, which takes top-level functions in any package.
    fn skip_list(&self, selection: &Selection, root: &Path) -> Option<SkipList> {
        let mut functions = selection.skippable(|test| test.id.local().split('/').next());
        let files = selection.skipped_files.iter().filter(|file| file.ends_with("_test.go"));
        let sources = Vec::from_iter(files.filter_map(|file| record::source(root, file)));
        let lines = sources.iter().flat_map(|source| source.lines());
        functions.extend(lines.filter_map(|it| Some(TEST_FUNCTION.captures(it)?.get(1)?.as_str())));
        // A test in another package may have the same name.
        for test in &selection.wanted {
            functions.remove(test.id.local().split('/').next().unwrap_or_default());
        }
        let is_test = |name: &&str| TEST_FUNCTION.is_match(&format!("func {name}("));
        let mut length = 0;
        let names = functions.into_iter().filter(is_test).map(regex::escape).take_while(|name| {
            length += name.len() + 1;
            length <= MAX_PATTERN
        });
        SkipList::new("go-skipped", names, |names| format!("^({})$", names.join("|")))
    }

    fn read(&self, records: &[Record], collector: &mut Collector) {
        for record in records.iter().filter(|record| record.is("go")) {
            Session::new(record).read(collector);
        }
    }

    fn plant(&self, file: &str, source: &str, passed: &[&TestResult]) -> Option<Insertion> {
        file.strip_suffix("_test.go")?;
        let mut names = passed.iter().rev().map(|test| test.id.local());
        let host = names.find(|name| source.contains(&format!("func {name}(t *testing.T)")))?;
        // An `assert.Equal` from another library may take other arguments.
        let is_used = |(sign, _): &&(&str, &str)| match sign.strip_prefix('\t') {
            Some(_) => source.contains(sign) && source.contains("stretchr/testify"),
            None => *sign == "t.Error" || source.contains(sign),
        };
        let tests =
            PlantedTest::each(ASSERTIONS.iter().filter(is_used).map(|row| row.1.to_owned()), "_");
        let sibling = |PlantedTest { suffix, assertion }: &PlantedTest| {
            format!("\nfunc {host}{suffix}(t *testing.T) {{\n\t{assertion}\n}}\n")
        };
        Some(Insertion { at: source.len(), text: tests.iter().map(sibling).collect(), tests })
    }

    fn command_for(&self, file: &str, _suite: Suite) -> Option<String> {
        file.strip_suffix("_test.go")?;
        Some(format!("cd {} && go test .", quote(&format!("./{}", folder(file)))))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    import_path: String,
    test: Option<String>,
    output: String,
}

#[derive(Default)]
struct Package {
    /// The package's folder, from the checkout's root.
    folder: String,
    /// The file and line of each test function.
    functions: HashMap<String, (String, u32)>,
    /// What each unfinished test has printed.
    running: BTreeMap<String, String>,
    /// What was printed outside any test.
    output: String,
    has_failure: bool,
    /// Whether the test binary printed its own last line, which an early exit skips.
    has_concluded: bool,
}

/// One invocation of `go test`.
struct Session<'a> {
    record: &'a Record,
    packages: BTreeMap<String, Package>,
    /// What the compiler said about each package. Before Go 1.24 it is plain text, which is kept
    /// under an empty name.
    build_output: BTreeMap<String, String>,
}

impl<'a> Session<'a> {
    fn new(record: &'a Record) -> Self {
        Self { record, packages: BTreeMap::new(), build_output: BTreeMap::new() }
    }

    fn read(mut self, collector: &mut Collector) {
        collector.start(Runner::Go);
        for line in self.record.lines("output") {
            let event = serde_json::from_str(&line);
            let event = event.unwrap_or(Event { output: line, ..Event::default() });
            if event.package.is_empty() {
                let output = self.build_output.entry(event.import_path).or_default();
                append(output, event.output.trim_end());
            } else {
                self.read_event(event, collector);
            }
        }
        for package in std::mem::take(&mut self.packages).into_values() {
            collector.note(Anomaly::Unfinished { runner: Runner::Go });
            package.abandon(collector);
        }
        if self.record.status() != Some(0) {
            self.report_build_errors(collector);
        }
    }

    fn read_event(&mut self, event: Event, collector: &mut Collector) {
        let package = (self.packages.entry(event.package.clone()))
            .or_insert_with_key(|name| Package::new(name, self.record, collector));
        let outcome = match event.action.as_str() {
            "pass" => Some(TestOutcome::Passed),
            "fail" => Some(TestOutcome::Failed),
            "skip" => Some(TestOutcome::Skipped),
            _ => None,
        };
        match (event.test, outcome) {
            (Some(test), Some(outcome)) => package.finish(&test, outcome, collector),
            (Some(test), None) if event.action == "run" => {
                package.running.insert(test, String::new());
            }
            (Some(test), None) => {
                let output = package.running.get_mut(&test).unwrap_or(&mut package.output);
                if !event.output.starts_with("=== ") && !event.output.trim().starts_with("--- ") {
                    append(output, event.output.trim_end());
                }
            }
            (None, None) => {
                package.has_concluded |= matches!(event.output.trim_end(), "PASS" | "FAIL");
                append(&mut package.output, event.output.trim_end());
            }
            (None, Some(outcome)) => {
                if let Some(package) = self.packages.remove(&event.package) {
                    package.conclude(outcome, collector);
                }
            }
        }
    }

    fn report_build_errors(&self, collector: &mut Collector) {
        for output in self.build_output.values().filter(|output| !output.trim().is_empty()) {
            let place = PLACE.captures(output).map(|place| place.extract().1);
            let file =
                place.and_then(|[path, _]| collector.relative(&self.record.folder().join(path)));
            collector.add_load_error(file, place.and_then(|[_, line]| line.parse().ok()), output);
        }
    }
}

impl Package {
    fn new(name: &str, record: &Record, collector: &Collector) -> Self {
        let folders = record.lines("modules").filter_map(|line| {
            let (module, root) = line.split_once(' ')?;
            let below = Path::new(name).strip_prefix(module).ok()?;
            Some((module.len(), Path::new(root).join(below)))
        });
        let path = folders.max().map_or_else(|| record.folder(), |(_, path)| path);
        let mut functions = HashMap::new();
        let entries = fs::read_dir(&path).into_iter().flatten().flatten();
        let files = entries.filter_map(|entry| collector.relative(&entry.path()));
        for file in files.filter(|file| file.ends_with("_test.go")) {
            let source = record::source(collector.root(), &file).unwrap_or_default();
            for (line, text) in (1..).zip(source.lines()) {
                if let Some(function) = TEST_FUNCTION.captures(text) {
                    functions.insert(function[1].to_owned(), (file.clone(), line));
                }
            }
        }
        let folder = collector.relative(&path).filter(|folder| !folder.is_empty());
        Self { folder: folder.unwrap_or_else(|| ".".to_owned()), functions, ..Self::default() }
    }

    fn finish(&mut self, name: &str, outcome: TestOutcome, collector: &mut Collector) {
        self.has_failure |= outcome.is_failure();
        let place = name.split('/').next().and_then(|function| self.functions.get(function));
        collector.add(TestResult {
            id: TestId::new(&self.folder, name),
            outcome,
            file: place.map(|(file, _)| file.clone()),
            line: place.map(|(_, line)| *line),
            message: self.running.remove(name),
        });
    }

    fn conclude(self, outcome: TestOutcome, collector: &mut Collector) {
        let is_explained = self.has_failure
            || !self.running.is_empty()
            || self.output.contains("[build failed]")
            || self.output.contains("[setup failed]");
        if outcome == TestOutcome::Failed && !is_explained {
            collector.add_load_error(None, None, &self.output);
        }
        let exited_early = outcome == TestOutcome::Passed && !self.functions.is_empty();
        // A test that panics ends the binary, so the tests after it report nothing.
        let crashed = self.has_failure || !self.running.is_empty();
        if !self.has_concluded && (exited_early || crashed) {
            collector.note(Anomaly::Unfinished { runner: Runner::Go });
        }
        self.abandon(collector);
    }

    fn abandon(mut self, collector: &mut Collector) {
        for (name, output) in std::mem::take(&mut self.running) {
            // Benchmarks start like tests and report no outcome.
            if !name.starts_with("Benchmark") {
                self.running.insert(name.clone(), format!("{DIED}\n{output}"));
                self.finish(&name, TestOutcome::Errored, collector);
            }
        }
    }
}
