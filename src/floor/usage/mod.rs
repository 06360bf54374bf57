//! Where a file's name leaves it in doubt, asks who used it at base: the tests or the product.

mod doubt;

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::AhoCorasick;
use anyhow::Result;

use self::doubt::Doubt;
pub(super) use self::doubt::{is_named_as_expectation, is_named_as_helper};
use super::{
    documents::is_code,
    paths::{extension, file_name, folder, folder_names},
    runners::{Role, role},
    sides::Side,
};
use crate::{domain::id::Sha, git::Repo};

/// One doubt, and what has been found out about it.
struct Inquiry<'a> {
    path: &'a str,
    doubt: Doubt,
    name: &'a str,
    /// Other ways than `name` in which a test, and source, would refer to the file.
    test_signs: Vec<String>,
    source_signs: Vec<String>,
    by_tests: bool,
    by_source: bool,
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
    let index = Index::of(&inquiries)?;
    for path in repo.files(base)? {
        if is_code(&path) || file_name(&path) == "package.json" {
            let text = repo.read_text(base, &path)?.unwrap_or_default();
            let witness = Witness::new(&path, &text);
            for concerned in index.mentioned_in([&path, &text]) {
                inquiries[concerned].hear(&witness);
            }
        }
    }
    Ok(inquiries.iter().filter_map(|inquiry| Some((inquiry.path, inquiry.side()?))).collect())
}

/// Finds in one pass the inquiries that a text may bear on, however many there are.
struct Index {
    signs: AhoCorasick,
    /// For each sign, the positions of the inquiries that look for it.
    seekers: Vec<Vec<usize>>,
}

impl Index {
    fn of(inquiries: &[Inquiry]) -> Result<Self> {
        let mut seekers = BTreeMap::<&str, Vec<_>>::new();
        for (position, inquiry) in inquiries.iter().enumerate() {
            inquiry.signs().for_each(|sign| seekers.entry(sign).or_default().push(position));
        }
        let signs = AhoCorasick::new(seekers.keys())?;
        Ok(Self { signs, seekers: seekers.into_values().collect() })
    }

    fn mentioned_in(&self, texts: [&str; 2]) -> BTreeSet<usize> {
        let found = texts.into_iter().flat_map(|text| self.signs.find_overlapping_iter(text));
        let signs: BTreeSet<_> = found.map(|found| found.pattern()).collect();
        signs.into_iter().flat_map(|sign| &self.seekers[sign]).copied().collect()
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
        let name = doubt.name_of(path);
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

    /// A witness with none of these in its path or its text has nothing to say.
    fn signs(&self) -> impl Iterator<Item = &str> {
        self.test_signs.iter().chain(&self.source_signs).map(String::as_str).chain([self.name])
    }

    fn hear(&mut self, witness: &Witness) {
        if witness.path == self.path {
            return;
        }
        let says = |text: &str, signs: &[String]| signs.iter().any(|sign| text.contains(sign));
        self.by_tests = self.by_tests
            || match self.doubt {
                Doubt::Setup => witness.loads(self.path),
                _ => witness.tests.contains(self.name) || says(witness.tests, &self.test_signs),
            };
        self.by_source = self.by_source
            || says(witness.source, &self.source_signs)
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
