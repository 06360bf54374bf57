//! Which statements need a test, and which mutants they get, in each language.

use std::collections::BTreeSet;

use super::*;
use crate::languages::syntax::parses;

/// Surveys the lines that each version has and the other lacks.
fn change(path: &'static str, old: &str, new: &str) -> Survey {
    let mut sites = Sites::default();
    let mut survey = |text: &str, other: &str| {
        let is_own = |(_, line): &(u32, &str)| other.lines().all(|kept| kept != *line);
        let own = (1..).zip(text.lines()).filter(is_own).map(|(number, _)| number).collect();
        let lines = ChangedLines { own, ..ChangedLines::default() };
        [(path, Survey::of(path, text, &lines, &mut sites).unwrap())]
    };
    let (before, mut after) = (survey(old, new), survey(new, old));
    drop_carried_over(&before, &mut after);
    let [(_, survey)] = after;
    survey
}

/// Each sample marks with `DUE` the lines that a test has to run. The heading of a branch runs
/// with the statement that chooses it.
const SAMPLES: [(&str, &str); 5] = [
    (
        "a.py",
        r#""""Docs."""
from __future__ import annotations
LIMIT = 1 + 2
def short(n): return n + 1  # DUE
class Cart:
    def __repr__(self):
        return "cart"
    def total(self, n):
        """Docs."""
        global LIMIT
        log.info("adding %s", n)
        if n:
            self.logger.debug("some")
        try:  # DUE
            save(n)  # DUE
        except OSError:  # DUE
            undo()
            raise
        except KeyError:  # DUE
            return 0  # DUE
        if sys.platform == "win32":  # DUE
            n = 2
        if n > 1: yield n  # DUE
    def abstract(self):
        raise NotImplementedError
"#,
    ),
    (
        "a.js",
        r#"#!/usr/bin/env node
"use strict";
const LIMIT = 1 + 2;
const half = (n) => n / 2; // DUE
function total(n) {
  console.log(n)
  let later
  try { // DUE
    save(n) // DUE
  } catch (error) { // DUE
    undo();
    throw error;
  }
  if (process.platform === "win32") // DUE
    n = 2;
  switch (n) { // DUE
    case 1: return 3; // DUE
  }
  if (n > 1) // DUE
    return 1; // DUE
}"#,
    ),
    (
        "a.ts",
        "interface Cart { total: number }
export class Shop {
  total(n: number): number {
    type Id = string;
    return n < 2 ? 1 : n; // DUE
  }
}
",
    ),
    (
        "a.rs",
        r#"const fn limit() -> u32 { 1 + 2 }
fn total(n: u32) -> Result<u32, Error> {
    use std::mem;
    debug!("adding");
    #[cfg(windows)]
    {
        prepare();
    }
    let saved = match save(n) { // DUE
        Ok(0) => 1, // DUE
        Ok(_) => unreachable!(), // DUE
        Err(error) => { // DUE
            undo();
            return Err(error);
        }
    };
    if saved > 1 { // DUE
        keep(saved); // DUE
    }
    Ok(saved) // DUE
}
#[cfg(test)]
mod tests {
    fn helper() -> u32 { 1 }
}
"#,
    ),
    (
        "a.go",
        r#"package shop

func Total(n int) (int, error) {
	log.Printf("adding")
	var later int
	if err := save(n); err != nil { // DUE
		undo()
		return 0, err
	}
	if runtime.GOOS == "windows" { // DUE
		n = 2
	}
	keep(n) // DUE
	return n, nil // DUE
}
"#,
    ),
];

#[test]
fn a_function_that_is_defined_for_some_platforms_needs_no_test() {
    for (condition, is_excused) in [("sys.version_info >= (3, 14)", true), ("FAST", false)] {
        let text = format!("if {condition}:\n    def total(n):\n        return n + 1\n");
        let survey = change("a.py", "", &text);
        assert_eq!(Vec::from_iter(survey.statements.iter().map(|it| it.is_excused)), [is_excused]);
    }
}

#[test]
fn only_lines_that_do_work_need_a_test_and_the_rewritten_file_is_well_formed() {
    for (path, text) in SAMPLES {
        for text in [text, &text.replace('\n', "\r\n")] {
            let survey = change(path, "", text);
            let due = survey.statements.iter().filter(|it| !it.is_excused);
            let due = BTreeSet::from_iter(due.flat_map(|it| &it.lines).copied());
            let marked = (1..).zip(text.lines()).filter(|(_, line)| line.contains("DUE"));
            assert_eq!(due, marked.map(|(number, _)| number).collect(), "{path}");

            let probed = rewritten(text, survey.equipment.iter().chain(survey.wraps()));
            assert_eq!(parses(path, &probed), Some(true), "{probed}");
        }
    }
}

#[test]
fn a_statement_that_was_only_moved_formatted_or_renamed_is_not_new() {
    let python = |body: &str| format!("def f(a, b):\n    {body}\n");
    for (old, new, is_new) in [
        ("return g(a, 'x')", "return g(\n        a,\n        \"x\",\n    )", false),
        ("x = a * b", "x: int = (a * b)  # why", false),
        ("x = a\n    return x", "total = a\n    return total", false),
        ("return min(a, b)", "return max(a, b)", true),
        ("return a - b", "return b - a", true),
        ("return (a + b) * 2", "return a + b * 2", true),
        ("return a[1:]", "return a[:1]", true),
        ("return 'a\\n'", "return 'b\\n'", true),
        ("g(a)", "g( a )\n    g(a )", true),
    ] {
        let survey = change("a.py", &python(old), &python(new));
        assert_eq!(!survey.statements.is_empty(), is_new, "{new}");
    }
    for (path, old, new) in [
        ("a.ts", "const f = x => g(x)", "const h = (y: number): number =>\n  g(y);"),
        ("a.rs", "fn f(a: u8) -> u8 { a + 1 }", "fn g(b: u8) -> u8 {\n    b + 1\n}"),
        (
            "a.go",
            "package a\nfunc f(a int) int { return a }",
            "package a\nfunc g(b int) int {\n\treturn b\n}",
        ),
    ] {
        let survey = change(path, old, new);
        assert_eq!((survey.functions.len(), survey.statements.len()), (1, 0), "{new}");
    }
}

#[test]
fn a_caller_that_follows_a_definition_to_a_changed_module_is_not_new() {
    let old = "def cost(n): return n\ndef due(n):\n    return cost(n)\n";
    for (call, is_new) in [("post.cost(n)", false), ("other.cost(n)", true), ("post.tax(n)", true)]
    {
        let new = format!("def cost(n):\n    return n\ndef due(n):\n    return {call}\n");
        assert_eq!(!change("post.py", old, &new).statements.is_empty(), is_new, "{call}");
    }
}

#[test]
fn a_fault_is_shown_as_its_line_would_read() {
    for (path, text, expected) in [
        ("a.py", "def f(a):\n  return a is not None", &["return a is None"][..]),
        ("a.py", "def f(a):\n  if a:\n    g(a)", &["if not (a):", ""]),
        ("a.py", "def f(a):\n  return 'x' + a", &[]),
        ("a.js", "const f = (a) =>\n  a >= 1 && b", &["a >= 1 || b", "a > 1 && b"]),
        ("a.rs", "fn f(a: u8) -> u8 {\n  a + 1\n}", &["a - 1"]),
        ("a.rs", "fn f(a: String) -> String {\n  a + b\n}", &[]),
        ("a.go", "package a\nfunc f(a int) bool {\n\treturn a+1 < 2\n}", &["return a+1 <= 2"]),
    ] {
        let survey = change(path, "", text);
        let faults = survey.statements.iter().flat_map(|it| &it.faults);
        assert_eq!(Vec::from_iter(faults.map(|fault| &fault.edit[1])), expected, "{text}");
    }
}

#[test]
fn a_signature_gives_other_values_of_its_type() {
    for (path, signature, expected) in [
        ("a.rs", "fn f()", &[""][..]),
        ("a.rs", "fn f() -> io::Result<Option<u8>>", &["Ok(None)", "Ok(Some(1))"]),
        ("a.rs", "fn f() -> (bool, &'static str)", &["(false, \"\",)", "(true, \"x\",)"]),
        ("a.rs", "fn f() -> Result<Cart, Error>", &[]),
        ("a.go", "package a\nfunc f()", &[""]),
        ("a.go", "package a\nfunc f() (a, b int, err error)", &["0, 0, nil", "1, 1, nil"]),
        ("a.go", "package a\nfunc f() []string", &["nil", "[]string{\"x\"}"]),
        ("a.go", "package a\nfunc NewCart() Cart", &[]),
    ] {
        let survey = change(path, "", &format!("{signature} {{\n\tg()\n}}\n"));
        let variants = survey.functions[0].stub.iter().flat_map(|stub| &stub.variants);
        assert_eq!(Vec::from_iter(variants.map(|it| &it.value)), expected, "{signature}");
    }
}

#[test]
fn what_counts_as_a_log_line_or_a_stub_needs_no_test() {
    for (path, text, due) in [
        ("a.py", "def f():\n    log = logging.getLogger('a')\n    raise NotImplementedError\n", 0),
        ("a.js", "function f() {\n  throw new Error('not implemented');\n}\n", 0),
        ("a.js", "function f() {\n  throw new Error('full');\n}\n", 1),
        ("a.rs", "fn f() {\n    eprintln!(\"a\");\n    todo!()\n}\n", 0),
        ("a.rs", "fn f() {\n    panic!(\"full\")\n}\n", 1),
        ("a.go", "package a\nfunc f() {\n\tklog.Info(1)\n\tpanic(\"not implemented\")\n}\n", 0),
        ("a.go", "package a\nfunc f() {\n\tpanic(\"full\")\n}\n", 1),
    ] {
        assert_eq!(change(path, "", text).statements.len(), due, "{text}");
    }
}
