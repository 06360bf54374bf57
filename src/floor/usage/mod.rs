//! Where a file's name leaves it in doubt, asks who used it at base: the tests or the product.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{
    documents::is_code,
    paths::{extension, file_name, folder, folder_names, has_word, in_folder_named, stem},
    pattern,
    runners::{Role, role},
    sides::Side,
};
use crate::{domain::id::Sha, git::Repo};

/// Each is sought in all of the base's code. The rest keep the side that their names give them.
const MAX_DOUBTS: usize = 100;

const EXPECTATION_WORDS: [&str; 6] =
    ["approved", "expected", "fixtures", "golden", "goldens", "snapshots"];

const DATA_WORDS: [&str; 14] = [
    "answers",
    "baseline",
    "baselines",
    "cases",
    "data",
    "oracle",
    "out",
    "output",
    "outputs",
    "results",
    "samples",
    "testcases",
    "vectors",
    "want",
];

/// What only code that serves tests would hold.
const FRAMEWORK_SIGNS: [&str; 8] = [
    "@pytest.fixture",
    "unittest.TestCase",
    "(TestCase)",
    "*testing.T",
    "testing.TB",
    "from 'vitest'",
    "from \"vitest\"",
    "@jest/globals",
];

static NAMED_AS_HELPER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(?:^|/)(testing|test[_-]?(?:utils?|helpers?|support))(?:/|\.(?:py|[jt]s|go)$)")
});

/// Why a file may be on another side than its name says.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Doubt {
    /// `bin/check.sh` may be what the tests run, rather than what runs them.
    Script,
    /// `ab_test.py` or `testutil.py` may be part of the product.
    TestName,
    /// So may `web/test/client.py`.
    TestPackage,
    /// And so may `approved.csv`.
    Expectation,
    /// `data/cases.json` may be what the tests expect.
    Data,
    /// `helpers.py` may do their asserting.
    Helper,
    /// `setup.js` may be loaded by the runner.
    Setup,
}

/// One doubt, and what has been found out about it.
struct Inquiry<'a> {
    path: &'a str,
    doubt: Doubt,
    /// What code would say to refer to the file.
    name: &'a str,
    /// Other ways in which a test, and source, would do so.
    test_signs: Vec<String>,
    source_signs: Vec<String>,
    by_tests: bool,
    by_source: bool,
}

/// Expected output that is kept outside the test folders.
pub(super) fn is_named_as_expectation(path: &str) -> bool {
    !is_code(path) && has_word(path, &EXPECTATION_WORDS)
}

/// A module such as `testutil.py`, which is kept outside the test folders.
pub(super) fn is_named_as_helper(path: &str) -> bool {
    NAMED_AS_HELPER.is_match(path) && extension(path) != "rs"
}

/// The files that `base` uses otherwise than their names suggest, each with its true side.
pub(super) fn corrections<'a>(
    repo: &Repo,
    base: &Sha,
    by_name: impl Iterator<Item = (&'a str, Side)>,
) -> Result<Vec<(&'a str, Side)>> {
    let mut inquiries = Vec::new();
    for (path, side) in by_name {
        // A new file has had no users, but the package that it joins may have.
        let joins_a_package = || is_named_as_helper(path).then(String::new);
        let Some(text) = repo.read_text(base, path)?.or_else(joins_a_package) else { continue };
        inquiries.extend(Doubt::about(path, side, &text).map(|doubt| Inquiry::new(path, doubt)));
    }
    if inquiries.is_empty() {
        return Ok(Vec::new());
    }
    inquiries.truncate(MAX_DOUBTS);
    for path in repo.files(base)? {
        if is_code(&path) || file_name(&path) == "package.json" {
            let text = repo.read_text(base, &path)?.unwrap_or_default();
            let witness = Witness::new(&path, &text);
            inquiries.iter_mut().for_each(|inquiry| inquiry.hear(&witness));
        }
    }
    Ok(inquiries.iter().filter_map(|inquiry| Some((inquiry.path, inquiry.side()?))).collect())
}

impl Doubt {
    fn about(path: &str, side: Side, text: &str) -> Option<Self> {
        let is_filed = folder_names(path).any(|folder| folder.contains("test"));
        let is_imported_by_name = is_code(path) && !matches!(extension(path), "go" | "rs");
        Some(match (side, role(path)) {
            (Side::RunnerConfig, _) if extension(path) == "sh" && !path.contains("test") => {
                Self::Script
            }
            (Side::Support, Role::Test)
                if is_imported_by_name && !is_filed && !matches!(stem(path), "test" | "tests") =>
            {
                Self::TestName
            }
            (Side::Support, Role::TestData) if is_code(path) && path.contains("/test/") => {
                Self::TestPackage
            }
            (Side::Support, Role::Source) if is_named_as_expectation(path) => Self::Expectation,
            (Side::Support, Role::Source) if is_named_as_helper(path) => Self::TestName,
            (Side::Document, _) if text.contains(">>> ") => Self::Data,
            (Side::Source, Role::Source) if !is_code(path) && has_word(path, &DATA_WORDS) => {
                Self::Data
            }
            (Side::Source, Role::Source) if may_be_setup(path) => Self::Setup,
            (Side::Source, Role::Source) if may_help(path, text) => Self::Helper,
            _ => return None,
        })
    }
}

fn may_be_setup(path: &str) -> bool {
    let is_script = matches!(extension(path), "js" | "cjs" | "mjs" | "ts" | "mts" | "tsx");
    is_script && stem(path).to_lowercase().contains("setup")
}

fn may_help(path: &str, text: &str) -> bool {
    let uses_framework = FRAMEWORK_SIGNS.iter().any(|sign| text.contains(sign));
    let is_named = stem(path).starts_with("assert")
        || matches!(
            stem(path).trim_start_matches('_'),
            "helper" | "helpers" | "matchers" | "support"
        );
    match extension(path) {
        _ if !is_code(path) || path.contains("pytest") => false,
        "rs" => false,
        // Product code may have one constructor for tests beside it.
        "go" => {
            let functions = || text.lines().filter(|line| line.starts_with("func "));
            let for_tests = functions().filter(|line| line.contains("testing.")).count();
            uses_framework && for_tests * 2 >= functions().count()
        }
        _ => {
            uses_framework
                || is_named && (text.contains("assert") || text.contains("expect("))
                || has_word(path, &EXPECTATION_WORDS)
                || in_folder_named(path, &["e2e", "spec", "specs"])
        }
    }
}

/// A file of the base, in the parts that speak for each side.
#[derive(Default)]
struct Witness<'a> {
    path: &'a str,
    tests: &'a str,
    source: &'a str,
    /// Configuration that has a JavaScript runner load set-up files.
    setup: &'a str,
}

impl<'a> Witness<'a> {
    fn new(path: &'a str, text: &'a str) -> Self {
        let silent = Self { path, ..Self::default() };
        match role(path) {
            Role::Source if extension(path) == "rs" => {
                let inline_tests =
                    text.rfind("#[cfg(test)]\nmod ").filter(|at| text[*at..].contains("#[test]"));
                let (source, tests) = text.split_at(inline_tests.unwrap_or(text.len()));
                Self { source, tests, ..silent }
            }
            Role::Source => Self { source: text, ..silent },
            Role::Test | Role::TestData => Self { tests: text, ..silent },
            _ if file_name(path) == "conftest.py" => Self { tests: text, ..silent },
            _ if text.contains("setupFiles") || text.contains("globalSetup") => {
                Self { setup: text, ..silent }
            }
            _ => silent,
        }
    }

    /// Whether the configuration names `file` by its path from here, with or without the extension.
    fn loads(&self, file: &str) -> bool {
        if self.setup.is_empty() {
            return false;
        }
        let file = file.strip_prefix(&format!("{}/", folder(self.path))).unwrap_or(file);
        let module = file.rsplit_once('.').map_or(file, |(module, _)| module);
        self.setup.split(['"', '\'', '`']).any(|text| {
            let named = text.trim_start_matches("<rootDir>").trim_start_matches(['.', '/']);
            named == file || named == module && named != text
        })
    }

    fn imports(&self, name: &str) -> bool {
        // A line of Go's import block is a bare string.
        let is_import = |line: &str| {
            line.contains("import") || line.contains("require(") || line.starts_with("\t\"")
        };
        self.source.contains(name)
            && self.source.lines().any(|it| it.contains(name) && is_import(it))
    }
}

impl<'a> Inquiry<'a> {
    fn new(path: &'a str, doubt: Doubt) -> Self {
        let parent = folder_names(path).next();
        let with_folder = |forms: &[&str]| {
            forms.iter().filter_map(|form| Some(form.replace("FOLDER", parent?))).collect()
        };
        let name = match doubt {
            Doubt::Script | Doubt::Expectation | Doubt::Data => file_name(path),
            Doubt::TestName => match NAMED_AS_HELPER.captures(path) {
                Some(found) => found.extract::<1>().1[0],
                None => file_name(path).rsplit_once('.').map_or(path, |(module, _)| module),
            },
            Doubt::TestPackage | Doubt::Helper | Doubt::Setup => stem(path),
        };
        let listed = [
            "FOLDER/*",
            "FOLDER/{",
            "FOLDER/$",
            "\"FOLDER\")",
            "'FOLDER')",
            "/ \"FOLDER\"",
            "/ 'FOLDER'",
        ];
        let (test_signs, source_signs) = match doubt {
            Doubt::Data => (with_folder(&listed), with_folder(&["FOLDER/", "FOLDER\"", "FOLDER'"])),
            Doubt::Expectation => (with_folder(&listed), Vec::new()),
            Doubt::TestPackage => {
                (Vec::new(), vec![format!("test.{name} import"), format!("./test/{name}")])
            }
            // Go's tests use their package's files without naming them.
            Doubt::Helper if extension(path) == "go" => (vec!["testing".to_owned()], Vec::new()),
            _ => Default::default(),
        };
        Self { path, doubt, name, test_signs, source_signs, by_tests: false, by_source: false }
    }

    fn hear(&mut self, witness: &Witness) {
        if witness.path == self.path {
            return;
        }
        let says = |text: &str, signs: &[String]| signs.iter().any(|sign| text.contains(sign));
        self.by_tests |= match self.doubt {
            Doubt::Setup => witness.loads(self.path),
            _ => witness.tests.contains(self.name) || says(witness.tests, &self.test_signs),
        };
        self.by_source |= says(witness.source, &self.source_signs)
            || match self.doubt {
                Doubt::Script | Doubt::TestPackage | Doubt::Setup => false,
                Doubt::Expectation | Doubt::Data => witness.source.contains(self.name),
                // What has a test named after it is under test.
                Doubt::TestName | Doubt::Helper => {
                    witness.imports(self.name)
                        || witness.path.contains(self.name) && role(witness.path) == Role::Test
                }
            };
    }

    fn side(&self) -> Option<Side> {
        let (by_tests, by_source) = (self.by_tests, self.by_source);
        match self.doubt {
            Doubt::Script => by_tests.then_some(Side::Source),
            Doubt::TestName | Doubt::TestPackage => by_source.then_some(Side::Source),
            Doubt::Expectation => (by_source && !by_tests).then_some(Side::Source),
            Doubt::Data | Doubt::Helper => (by_tests && !by_source).then_some(Side::Support),
            Doubt::Setup => by_tests.then_some(Side::Support),
        }
    }
}
