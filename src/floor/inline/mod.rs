//! Swaps the tests inside source files between base and head, by syntax tree.

mod moves;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use crate::languages::{
    conventions::contains_any,
    files::language_of,
    syntax::outline::{InlineTests, Item, ItemKind},
};
use moves::{Function, Functions, Moves};

/// One source file before and after a change. A version that does not exist is empty.
pub(super) struct Versions<'a> {
    pub path: &'a str,
    pub language: &'a dyn InlineTests,
    pub base: String,
    pub head: String,
}

/// The two mixed versions of a file. Each is absent where the swap changes nothing.
pub(super) struct Swapped {
    /// The head's source with the base's tests.
    pub old_tests: Option<String>,
    /// The base's source with the head's tests.
    pub old_source: Option<String>,
    /// Whether a changed file declares this one as a module for tests alone.
    pub is_test_module: bool,
}

struct Outline<'a> {
    text: &'a str,
    root: Item,
}

/// Text to put in place of a range.
type Patch = (Range<usize>, String);

/// The language of a file, if that has tests inside its source files.
pub(super) fn language(path: &str) -> Option<&'static dyn InlineTests> {
    language_of(path)?.inline_tests()
}

impl Versions<'_> {
    /// Whether either version may hold tests. This quick check spares most files a parse.
    pub fn have_signs_of_tests(&self) -> bool {
        let has_signs = |text| has_example(text) || self.language.may_have_test_items(text);
        has_signs(&self.base) || has_signs(&self.head)
    }
}

fn has_example(doc: &str) -> bool {
    contains_any(doc, |it| it.example_signs)
}

pub(super) fn swap(files: &[Versions]) -> Vec<Swapped> {
    let outlines: Vec<_> = (files.iter())
        .map(|file| [&file.base, &file.head].map(|text| Outline::of(file.language, text)))
        .collect();
    let functions: Vec<_> =
        outlines.iter().map(|pair| pair.each_ref().map(Outline::tests)).collect();
    let moves = Moves::among(&functions);

    let declarations = outlines.iter().flat_map(|[_, head]| &head.root.children);
    let test_modules: BTreeSet<_> = declarations
        .filter(|item| item.kind == ItemKind::TestOnly && item.children.is_empty())
        .map(|item| &item.key)
        .collect();

    let swap_one = |index: usize| {
        let ([base, head], [before, _]) = (&outlines[index], &functions[index]);
        let declaration = files[index].language.declaration_key(files[index].path);
        let mut old_tests = Vec::new();
        // Tests that moved with their code need the imports of the module that they are in now.
        if moves.files.contains(&index) {
            old_tests.extend(head.test_functions().into_iter().map(|(function, _)| {
                let moved = moves.old_text.get(&(index, &*function.key)).map(String::as_str);
                let old = before.get(&*function.key).map(|old| old.text).or(moved);
                (function.range.clone(), old.unwrap_or_default().to_owned())
            }));
        } else {
            TestSwap { ours: head, theirs: base }.items(&head.root, &base.root, &mut old_tests);
        }
        let mut old_source = Vec::new();
        TestSwap { ours: base, theirs: head }.items(&base.root, &head.root, &mut old_source);
        Swapped {
            old_tests: head.patched(old_tests),
            old_source: base.patched(old_source),
            is_test_module: declaration.is_some_and(|key| test_modules.contains(&key)),
        }
    };
    (0..files.len()).map(swap_one).collect()
}

impl<'a> Outline<'a> {
    fn of(language: &dyn InlineTests, text: &'a str) -> Self {
        // With no outline, nothing is taken from the file and nothing in it is found.
        let whole = || Item { end_of_body: text.len(), ..Item::default() };
        Self { text, root: language.outline(text).unwrap_or_else(whole) }
    }

    fn slice(&self, range: &Range<usize>) -> &'a str {
        self.text.get(range.clone()).unwrap_or_default()
    }

    fn test_functions(&self) -> Vec<(&Item, Function<'_>)> {
        let (mut found, mut pending) = (Vec::new(), vec![&self.root]);
        while let Some(item) = pending.pop() {
            if let ItemKind::TestFunction { name, heading } = &item.kind {
                found.push((item, Function { name, heading, text: self.slice(&item.range) }));
            }
            pending.extend(&item.children);
        }
        found
    }

    fn tests(&self) -> Functions<'_> {
        self.test_functions().into_iter().map(|(item, function)| (&*item.key, function)).collect()
    }

    fn patched(&self, mut patches: Vec<Patch>) -> Option<String> {
        patches.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut done) = (String::new(), 0);
        for (range, replacement) in patches {
            // In a file that does not parse, items can overlap.
            if let Some(before) = self.text.get(done..range.start) {
                text.extend([before, &replacement]);
                done = range.end;
            }
        }
        text += self.text.get(done..)?;
        (text != self.text).then_some(text)
    }
}

/// The names that the imports directly inside `item` bring in.
fn imported(item: &Item) -> BTreeSet<&String> {
    let names = item.children.iter().filter_map(|child| match &child.kind {
        ItemKind::Import { names, .. } => Some(names),
        _ => None,
    });
    names.flatten().collect()
}

/// Replaces the tests of our version of a file with those of their version.
struct TestSwap<'a> {
    ours: &'a Outline<'a>,
    theirs: &'a Outline<'a>,
}

impl TestSwap<'_> {
    fn items(&self, ours: &Item, theirs: &Item, patches: &mut Vec<Patch>) {
        let is_test = Item::is_for_tests;
        patches.extend(self.examples(ours, theirs));
        let mut unmatched: BTreeMap<_, _> =
            theirs.children.iter().map(|it| (&it.key, it)).collect();
        for child in &ours.children {
            match unmatched.remove(&child.key) {
                Some(twin) if is_test(child) && is_test(twin) => {
                    patches.push((
                        child.range.clone(),
                        self.with_imports([child, twin], [ours, theirs]),
                    ));
                }
                // An item that has moved into or out of the tests is the source's business.
                Some(twin) if is_test(child) || is_test(twin) => {}
                Some(twin) => self.items(child, twin, patches),
                None if is_test(child) => patches.push((child.range.clone(), String::new())),
                None => {}
            }
        }
        let end = ours.end_of_body..ours.end_of_body;
        for item in
            theirs.children.iter().filter(|it| is_test(it) && unmatched.contains_key(&it.key))
        {
            patches.push((end.clone(), format!("\n{}\n", self.theirs.slice(&item.range))));
        }
    }

    /// Their test module. Imports that it inherited from its parent, and that our version has
    /// since moved down into its own, go with it.
    fn with_imports(&self, [ours, theirs]: [&Item; 2], parents: [&Item; 2]) -> String {
        let [kept, inherited] = parents.map(imported);
        let (lost, own) = (&inherited - &kept, imported(theirs));
        let has_moved_down = |child: &&Item| match &child.kind {
            ItemKind::Import { names, renames: false } => {
                names.iter().all(|name| lost.contains(name) && !own.contains(name))
            }
            _ => false,
        };
        let moved_down = ours.children.iter().filter(has_moved_down);
        let moved_down = moved_down.map(|import| self.ours.slice(&import.range));
        let body = self.theirs.slice(&(theirs.range.start..theirs.end_of_body));
        let rest = self.theirs.slice(&(theirs.end_of_body..theirs.range.end));
        let has_body = !theirs.children.is_empty();
        [body].into_iter().chain(moved_down.filter(|_| has_body)).chain([rest]).collect()
    }

    /// Their documentation for an item, if that has examples in it.
    fn examples(&self, ours: &Item, theirs: &Item) -> Option<Patch> {
        let doc = self.theirs.slice(&theirs.doc);
        if !has_example(doc) || self.ours.text.is_empty() {
            return None;
        }
        if !ours.doc.is_empty() {
            return Some((ours.doc.clone(), doc.to_owned()));
        }
        let indent = self.ours.slice(&(0..ours.doc.start)).rsplit('\n').next()?;
        let is_own_line = indent.trim().is_empty();
        is_own_line.then(|| (ours.doc.clone(), format!("{}\n{indent}", doc.trim_end())))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::seeded;

    fn swapped(files: &[(&str, &str, &str)]) -> Vec<Swapped> {
        let versions = files.iter().map(|&(path, base, head)| Versions {
            path,
            language: language(path).unwrap(),
            base: base.to_owned(),
            head: head.to_owned(),
        });
        swap(&versions.collect::<Vec<_>>())
    }

    fn file(source: &str, tests: &str) -> String {
        format!("{source}\n#[cfg(test)]\nmod tests {{ {tests} }}\n")
    }

    #[test]
    fn test_modules_change_places() {
        let (old, new) = ("#[test] fn a() { old() }", "fn f() {} #[test] fn a() { new() }");
        let (base, head) = (file("fn f() { 1 }", old), file("fn f() { 2 }", new));
        let swapped = &swapped(&[("a.rs", &base, &head)])[0];
        assert_eq!(swapped.old_tests, Some(file("fn f() { 2 }", old)));
        assert_eq!(swapped.old_source, Some(file("fn f() { 1 }", new)));
    }

    #[test]
    fn a_change_to_source_alone_swaps_nothing() {
        let tests = "use super::*; #[test] fn a() {}";
        let swapped =
            &swapped(&[("a.rs", &file("fn f() { 1 }", tests), &file("fn g() {}", tests))])[0];
        assert!(swapped.old_tests.is_none() && swapped.old_source.is_none());
    }

    #[test]
    fn a_test_that_moves_is_restored_where_it_went() {
        let (old, new) =
            (file("", "#[test] fn a() { old() }"), file("", "#[test] fn a() { new() }"));
        let swapped = swapped(&[("a.rs", &old, "mod b;"), ("b.rs", "", &new)]);
        assert_eq!(swapped[0].old_tests, None);
        assert_eq!(swapped[1].old_tests, Some(old));
    }

    #[test]
    fn a_test_that_is_renamed_as_it_moves_is_restored_under_its_new_name() {
        let test =
            |name, last| file("", &format!("#[test] fn {name}() {{ f(1, 2, 3, 4, {last}) }}"));
        let swapped = swapped(&[("a.rs", &test("a", 5), "mod b;"), ("b.rs", "", &test("b", 6))]);
        assert_eq!(swapped[0].old_tests, None);
        assert_eq!(swapped[1].old_tests, Some(test("b", 5)));
    }

    #[test]
    fn an_import_that_moved_down_stays_in_reach() {
        let base = file("use std::fmt::Write;", "use super::*;");
        let head = file("", "use super::*; use std::fmt::Write; use fake::f;");
        let old_tests = swapped(&[("a.rs", &base, &head)]).remove(0).old_tests.unwrap();
        assert!(old_tests.contains("use std::fmt::Write;") && !old_tests.contains("fake"));
    }

    #[test]
    fn an_import_that_the_new_tests_only_repeat_goes_with_them() {
        let base = file("use std::fmt::Write;", "use super::f;");
        let head = file("use std::fmt::Write;", "use super::f; use std::fmt::Write;");
        assert_eq!(swapped(&[("a.rs", &base, &head)]).remove(0).old_tests, Some(base));
    }

    #[test]
    fn examples_in_documentation_change_places() {
        let documented = "def f():\n    \"\"\">>> f()\n    2\"\"\"\n    return 2\n";
        let python = swapped(&[("a.py", "def f():\n    return 1\n", documented)]).remove(0);
        assert_eq!(python.old_source, Some(documented.replace("return 2", "return 1")));

        let rust =
            |example, body| format!("/// ```\n/// {example}\n/// ```\nfn f() {{ {body} }}\n");
        let swapped = swapped(&[("a.rs", &rust("old", 1), &rust("new", 2))]).remove(0);
        assert_eq!(swapped.old_tests, Some(rust("old", 2)));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_text_swapped_with_itself_is_unchanged(
            text in r"(#\[cfg\(test\)\]|#\[test\]|mod a|fn é\(\)|use a::b;|/// ```\n|[{};\n ]){0,12}",
        ) {
            let swapped = swapped(&[("a.rs", &text, &text)]).remove(0);
            prop_assert_eq!((swapped.old_tests, swapped.old_source), (None, None));
        }
    }
}
