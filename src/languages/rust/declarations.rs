//! The tests that a Rust file declares for this platform, with every Cargo feature on.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Rust, cfg,
    parent_modules::{declaring_files, module_of},
};
use crate::languages::{
    declarations::{Declarations, DeclaredTest, ReadFile},
    files::{Role, role},
    paths::{folder_names, has_word},
    pattern,
};

/// Words in the name of a folder under `tests` whose files a test hands to the compiler.
const COMPILED_BY_TESTS: [&str; 6] = ["ui", "fail", "pass", "compile", "trybuild", "expand"];

/// Modules nested more deeply than this are not searched.
const MAX_DEPTH: usize = 32;

/// Matches an attribute, the start of an item or punctuation. It also matches comments and
/// literals, so that they can be skipped.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r###"(?sx) //[^\n]* | /\*.*?\*/ | \bb?r\#\#".*?"\#\# | \bb?r\#".*?"\# | \bb?r"[^"]*"
        | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])'
        | \#(?<inner>!)?\[ (?<attribute> (?: "(?:\\.|[^"\\])*" | \[[^\[\]]*\] | [^\[\]"] )* ) \]
        | \b(?<keyword>fn|mod|macro_rules!) \s+ (?:r\#)? (?<name>\$?\w+) | (?<mark>[{};])"###,
    )
});

static TEST_ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\w+::)*(test|rstest|test_case)\s*($|\()"));

/// What has been read of the item that the next `{` or `;` belongs to.
#[derive(Default)]
struct Item<'a> {
    keyword: &'a str,
    name: &'a str,
    first_line: Option<u32>,
    is_test: bool,
    /// Whether the item is ignored, or is not compiled on this platform.
    is_left_out: bool,
}

/// What a file declares.
#[derive(Default)]
struct Outline<'a> {
    tests: Vec<DeclaredTest>,
    /// The modules in other files that this platform compiles, and those that it does not.
    modules: Vec<(&'a str, bool)>,
    is_left_out: bool,
}

impl Declarations for Rust {
    fn declared_tests(&self, path: &str, source: &str, read: ReadFile) -> Vec<DeclaredTest> {
        let is_test_file = role(path) == Role::Test;
        let mut below_tests = folder_names(path).take_while(|folder| *folder != "tests");
        let is_case =
            path.contains("tests/") && below_tests.any(|it| has_word(it, &COMPILED_BY_TESTS));
        if !path.ends_with(".rs") || is_case {
            return Vec::new();
        }
        let Outline { tests, is_left_out, .. } = outline(source);
        if tests.is_empty() || is_left_out || is_in_module_left_out(path, read) {
            return Vec::new();
        }
        tests.into_iter().map(|test| DeclaredTest { is_inline: !is_test_file, ..test }).collect()
    }
}

/// Whether a module above the file declares it for other platforms alone.
fn is_in_module_left_out(path: &str, read: ReadFile) -> bool {
    declaring_files(module_of(path).unwrap_or(path)).any(|(file, name)| {
        let Some(text) = read(&file) else { return false };
        let outline = outline(&text);
        let mut declared = outline.modules.iter().filter(|(it, _)| *it == name).peekable();
        declared.peek().is_some() && declared.all(|(_, is_left_out)| *is_left_out)
    })
}

fn outline(source: &str) -> Outline<'_> {
    let mut outline = Outline::default();
    let (mut open, mut next) = (Vec::<Item>::new(), Item::default());
    let (mut line, mut counted) = (1, 0);
    for token in TOKEN.captures_iter(source) {
        let start = token.get(0).map_or(counted, |token| token.start());
        line += source[counted..start].matches('\n').count() as u32;
        counted = start;
        let part = |name| token.name(name).map(|found| found.as_str());
        let is_hidden = || {
            let hides = |it: &Item| it.is_left_out || matches!(it.keyword, "fn" | "macro_rules!");
            open.len() > MAX_DEPTH || open.iter().any(hides)
        };
        if let Some(attribute) = part("attribute").map(str::trim) {
            let leaves_out = cfg::leaves_out(attribute);
            if part("inner").is_none() {
                next.first_line.get_or_insert(line);
                next.is_test |= TEST_ATTRIBUTE.is_match(attribute);
                next.is_left_out |= leaves_out;
            } else if let Some(item) = open.last_mut() {
                item.is_left_out |= leaves_out;
            } else {
                outline.is_left_out |= leaves_out;
            }
        } else if let Some((keyword, name)) = part("keyword").zip(part("name")) {
            (next.keyword, next.name) = (keyword, name);
        } else if part("mark") == Some("{") {
            next.is_left_out |= is_hidden();
            open.push(std::mem::take(&mut next));
        } else if part("mark") == Some(";") {
            if next.keyword == "mod" {
                outline
                    .modules
                    .push((next.name, next.is_left_out || outline.is_left_out || is_hidden()));
            }
            next = Item::default();
        } else if part("mark") == Some("}") {
            next = Item::default();
            let is_due = |item: &Item| item.is_test && item.keyword == "fn" && !item.is_left_out;
            let Some(test) = open.pop().filter(is_due) else { continue };
            let modules = open.iter().filter(|item| item.keyword == "mod").map(|item| item.name);
            outline.tests.push(DeclaredTest {
                name: Vec::from_iter(modules.chain([test.name])).join("::"),
                lines: Some(test.first_line.unwrap_or(line)..=line),
                is_inline: false,
            });
        }
    }
    outline
}
