//! Tells tests, their data and their configuration from the code that they test, by path.

use anyhow::Result;

use super::{
    LANGUAGES, Language,
    conventions::{Conventions, TestLayout},
    paths::{extension, folder_names, in_folder_named, stem},
};
use crate::{
    domain::{id::Sha, suite::TestResult},
    git::Repo,
};

/// What a language knows about its files.
pub trait Files {
    fn conventions(&self) -> &'static Conventions;

    /// What `path` is to this language's runners, if its name alone says so.
    fn role(&self, path: &str) -> Option<Role>;

    /// Does the work of [`with_runner_config_of`](super::manifest::with_runner_config_of) if
    /// `name` is one of this language's manifests.
    fn with_runner_config_of(&self, _name: &str, _base: &str, _head: &str) -> Option<String> {
        None
    }

    /// Whether a source file may be a helper of the tests, if this language has a rule for it.
    fn may_help_tests(&self, _path: &str, _text: &str) -> Option<bool> {
        None
    }

    /// Whether `commit` builds this source file for its tests alone.
    fn is_for_tests_alone(&self, _repo: &Repo, _commit: &Sha, _path: &str) -> Result<bool> {
        Ok(false)
    }

    /// Splits a source file into the product and the tests at its end, without parsing it.
    fn split_off_tests<'a>(&self, text: &'a str) -> (&'a str, &'a str) {
        (text, "")
    }

    /// The line of a file that has to change when the file moves to another folder.
    fn package_clause<'a>(&self, _text: &'a str) -> Option<&'a str> {
        None
    }
}

/// What a file is to a test run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Test,
    /// The file is a fixture, a snapshot or a helper.
    TestData,
    /// The file decides which tests run, and how.
    RunnerConfig,
    /// The file declares dependencies, and may configure a runner as well.
    Manifest,
    Source,
}

const TEST_FOLDERS: [&str; 9] = [
    "test",
    "tests",
    "__tests__",
    "testdata",
    "test_data",
    "test-data",
    "__snapshots__",
    "__fixtures__",
    "__mocks__",
];

pub fn role(path: &str) -> Role {
    match LANGUAGES.iter().find_map(|language| language.role(path)) {
        Some(Role::Manifest) if in_test_folder(path) && in_data_folder(path) => Role::TestData,
        Some(role) => role,
        None if in_test_folder(path) || path.ends_with(".snap") => Role::TestData,
        None => Role::Source,
    }
}

/// Whether the [`role`] of `path` is that of a test. A cheap search rules out most other files.
pub fn is_test_file(path: &str) -> bool {
    (path.contains("test") || path.contains("spec")) && role(path) == Role::Test
}

/// The language that a file is written in, if it is code.
pub fn language_of(path: &str) -> Option<&'static dyn Language> {
    let extension = extension(path);
    LANGUAGES.into_iter().find(|language| language.conventions().extensions.contains(&extension))
}

pub fn is_code(path: &str) -> bool {
    language_of(path).is_some()
}

/// How the language of a file lays out its tests, if the file is code.
pub fn test_layout(path: &str) -> Option<TestLayout> {
    language_of(path).map(|language| language.conventions().test_layout)
}

pub fn is_defined_in(test: &TestResult, path: &str) -> bool {
    match &test.file {
        Some(file) => file == path,
        // JUnit reports name a class, which is named after its file or nested in one that is.
        None => test.id.container().rsplit(['.', '/', '$']).take(2).any(|part| part == stem(path)),
    }
}

pub(super) fn in_test_folder(path: &str) -> bool {
    in_folder_named(path, &TEST_FOLDERS)
}

fn in_data_folder(path: &str) -> bool {
    folder_names(path).any(|folder| folder.contains("fixtures") || folder.contains("data"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_have_the_roles_that_their_runners_give_them() {
        let cases: [(Role, &[&str]); 5] = [
            (
                Role::Test,
                &[
                    "test_a.py",
                    "pkg/a_test.py",
                    "app/tests.py",
                    "tests/api.rs",
                    "src/a/tests.rs",
                    "src/a.test.ts",
                    "test/a.js",
                    "test.mjs",
                    "a_test.go",
                    "src/test/java/ATest.java",
                ],
            ),
            (
                Role::TestData,
                &[
                    "tests/helpers.py",
                    "tests/data/a.json",
                    "testdata/in.txt",
                    "test/fixtures/a.js",
                    "src/__snapshots__/a.test.js.snap",
                    "tests/fixtures/app/package.json",
                ],
            ),
            (
                Role::RunnerConfig,
                &[
                    "conftest.py",
                    "tests/conftest.py",
                    "pytest.ini",
                    "jest.config.cjs",
                    "Makefile",
                    "vitest.config.ts",
                    ".cargo/config.toml",
                    "scripts/run_tests.sh",
                ],
            ),
            (Role::Manifest, &["pyproject.toml", "web/package.json", "Cargo.toml", "go.mod"]),
            (
                Role::Source,
                &["contest.py", "src/latest.js", "src/lib.rs", "attest.sh", "testing.go"],
            ),
        ];
        for (expected, paths) in cases {
            for path in paths {
                assert_eq!(role(path), expected, "{path}");
                assert_eq!(is_test_file(path), expected == Role::Test, "{path}");
            }
        }
    }
}
