//! Finds the tests that a file declares, and that a runner on this machine is expected to report.

use std::ops::RangeInclusive;

use regex::Regex;

use super::{LANGUAGES, paths::folder_names};
use crate::domain::{suite::TestId, words::mentions};

/// Words in the name of a folder whose files are input to other tests, or to other tools.
const NOT_RUN: [&str; 22] = [
    "fixture",
    "fixtures",
    "testdata",
    "data",
    "samples",
    "example",
    "examples",
    "template",
    "templates",
    "snapshots",
    "mocks",
    "helpers",
    "support",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "fuzz",
    "typing",
    "typetests",
    "vendor",
    "resources",
];

/// Reads another file of the same tree.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

/// What a language knows about how its tests are written.
pub trait Declarations {
    /// Returns the tests in `source` that should have a result. It leaves out skipped tests,
    /// benchmarks, type tests, other platforms' tests, and every file of another language.
    fn declared_tests(&self, path: &str, source: &str, read: ReadFile) -> Vec<DeclaredTest>;
}

/// A test as it is written in its source file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DeclaredTest {
    pub name: String,
    /// The test's lines. They are given only if a build can leave out one test of a file and keep
    /// the others.
    pub lines: Option<RangeInclusive<u32>>,
    /// Whether the test is inside a file of the code under test.
    pub is_inline: bool,
}

impl DeclaredTest {
    /// Makes a test for each match of `declaration`. The first group that matches is the name.
    pub(super) fn each(declaration: &Regex, source: &str) -> Vec<Self> {
        let found = declaration.captures_iter(source);
        let names = found.filter_map(|found| found.iter().skip(1).flatten().next());
        names
            .map(|name| Self { name: name.as_str().to_owned(), lines: None, is_inline: false })
            .collect()
    }

    /// Whether `id` contains the test's name as whole words.
    pub fn is_named_by(&self, id: &TestId) -> bool {
        mentions(id.local(), &self.name)
    }
}

/// Returns the tests that should have a result, for a file of any language.
pub fn declared_tests(path: &str, source: &str, read: ReadFile) -> Vec<DeclaredTest> {
    // Below `src`, such words name the project's own modules.
    let is_input = |folder: &str| folder.split(['_', '-']).any(|word| NOT_RUN.contains(&word));
    let outside_src = path.rsplit_once("src/").map_or(path, |(outer, _)| outer);
    let has_fixtures = folder_names(path).any(|folder| folder.contains("fixtures"));
    if has_fixtures || folder_names(outside_src).any(is_input) {
        return Vec::new();
    }
    LANGUAGES.iter().flat_map(|language| language.declared_tests(path, source, read)).collect()
}

/// The names that Go, Rust and file names give to this machine's system and processor.
pub(super) fn is_this_platform(name: &str) -> bool {
    use std::env::consts::{ARCH, FAMILY, OS};
    let name = match name {
        "darwin" => "macos",
        "amd64" => "x86_64",
        "arm64" => "aarch64",
        name => name,
    };
    [OS, FAMILY, ARCH].contains(&name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::{seeded, soup};

    fn names(path: &str, source: &str) -> Vec<String> {
        let parent = "#[cfg(windows)]\nmod console;\n#[cfg(feature = \"x\")]\npub mod extra;";
        let read = |path: &str| (path == "src/lib.rs").then(|| parent.to_owned());
        declared_tests(path, source, &read).into_iter().map(|test| test.name).collect()
    }

    #[test]
    fn tests_that_are_due_a_result_are_found() {
        for (path, source, name) in [
            ("tests/test_a.py", "async def test_a():\n    pass", "test_a"),
            ("tests/test_a.py", "class A(TestCase):\n    def test_a(self): pass", "test_a"),
            ("a.test.ts", "describe('d', () => {\n  it(\"adds\", () => {});\n});", "adds"),
            ("a_test.go", "package a\nfunc TestA(t *testing.T) {}", "TestA"),
            ("a_test.go", "//go:build !windows\npackage a\nfunc TestA(t *testing.T) {}", "TestA"),
            ("src/test/java/ATest.java", "class ATest { @Test\n void adds() {} }", "adds"),
            ("tests/a.rs", "#![cfg(feature = \"x\")]\n#[test]\nfn a() {}", "a"),
            ("src/extra.rs", "#[tokio::test]\nasync fn a() {}", "a"),
            ("src/data/a.rs", "#[cfg(all(test, unix))]\nmod t { #[test] fn a() { '}'; } }", "t::a"),
            ("tests/a.rs", "#[cfg(windows)] #[test] fn a() {}\n#[test] fn b() {}", "b"),
        ] {
            assert_eq!(names(path, source), [name], "{path}: {source}");
        }
    }

    #[test]
    fn what_no_runner_here_reports_is_left_out() {
        for (path, source) in [
            ("tests/helpers.py", "def test_client(): pass"),
            ("tests/test_a.py", "yaml = pytest.importorskip('yaml')\ndef test_a(): pass"),
            ("tests/test_base.py", "class Mixin:\n    def test_a(self): pass"),
            ("tests/test_a.py", "@pytest.fixture\ndef test_client(): pass"),
            ("tests/fixtures/test_a.py", "def test_a(): pass"),
            ("a.test.js", "it.skip('a', () => {});\n// it('b', () => {});"),
            ("test/a.test-d.ts", "test('a', () => {});"),
            ("a_windows_test.go", "package a\nfunc TestA(t *testing.T) {}"),
            ("a_test.go", "//go:build integration\npackage a\nfunc TestA(t *testing.T) {}"),
            ("a_test.go", "package a\nfunc TestMain(m *testing.M) {}"),
            ("tests/a.rs", "#![cfg(target_os = \"windows\")]\n#[test] fn a() {}"),
            ("tests/a.rs", "#[test] #[ignore = \"slow\"] fn a() {}"),
            ("tests/a.rs", "// #[test] fn a() {}\nconst A: &str = r#\"#[test] fn a() {}\"#;"),
            ("tests/a.rs", "macro_rules! case { () => { #[test] fn a() {} } }"),
            ("tests/a.rs", "#[cfg(not(feature = \"std\"))] mod t { #[test] fn a() {} }"),
            ("tests/ui/a.rs", "#[test] fn a() {}"),
            ("benches/a.rs", "#[test] fn a() {}"),
            ("src/console/tests.rs", "#[test] fn a() {}"),
        ] {
            assert_eq!(names(path, source), [""; 0], "{path}: {source}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_rust_source_gives_lines_that_it_has(
            source in soup("#[test]¦#[cfg(¦#![¦all(¦not(¦)¦]¦fn a¦mod m¦m!¦{¦}¦;¦\"¦r#\"¦'¦/*¦\n¦é", 40),
        ) {
            for test in declared_tests("tests/a.rs", &source, &|_| None) {
                let lines = test.lines.unwrap();
                prop_assert!(!lines.is_empty() && *lines.end() as usize <= source.lines().count());
            }
        }
    }
}
