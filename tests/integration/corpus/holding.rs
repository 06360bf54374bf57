//! Whether the tests run a change and would notice if it were wrong, in each language.

use serde_json::json;

use super::{
    case::{Case, Judged},
    python::{self, EXACT, SOURCE, TESTS},
};

const FEATURE: &str = "add a fee for late returns";

const PYTHON_FEE: &str = "

def fee(days):
    if days > 30:
        return 50
    return days * 2
";
pub const PYTHON_CHECKS: &str = "assert [shop.fee(n) for n in (3, 30, 31)] == [6, 60, 50]";

pub fn python(test: &str) -> Case {
    let test = format!("import shop\n\n\ndef test_fee():\n    {test}\n");
    python::project().append(SOURCE, PYTHON_FEE).write("tests/test_fee.py", &test).asking(FEATURE)
}

/// The fee is reached only by running a script, with no environment.
fn through_a_subprocess(check: &str) -> Case {
    let run =
        "[subprocess.check_output([sys.executable, 'cli.py', n], env={}) for n in ('3', '31')]";
    python(&format!("import subprocess, sys; said = {run}; {check}"))
        .always("cli.py", "import sys, shop\nprint(shop.fee(int(sys.argv[1])))\n")
}

const SLUG: &str = "function slug(title) {
  if (!title) return 'untitled'
  return title.toLowerCase().replaceAll(' ', '-')
}
";

fn javascript(runner: &str, header: &str, test: &str) -> Case {
    let package = json!({ "name": "blog", "scripts": { "test": runner } }).to_string();
    let old = format!("{header}test('size', () => assert.equal(blog.size, 1));\n");
    Case::new(&[
        ("package.json", &package),
        ("blog.js", "exports.size = 1;\n"),
        ("old.test.js", &old),
    ])
    .append("blog.js", &format!("{SLUG}exports.slug = slug;\n"))
    .write("slug.test.js", &format!("{header}test('slug', () => {{ {test} }});\n"))
    .asking("add slugs")
}

const REQUIRES: &str = "const assert = require('node:assert');\nconst blog = require('./blog');\n";
const SLUG_CHECKS: &str = "assert.equal(blog.slug('A b') + blog.slug(''), 'a-buntitled')";

fn node(test: &str) -> Case {
    javascript("node --test", &format!("const test = require('node:test');\n{REQUIRES}"), test)
}

fn jest(test: &str) -> Case {
    javascript("jest", REQUIRES, test)
}

const STACK: &str = "export class Stack<T> {
  private items: T[] = [];
  size = (): number => this.items.length;
}
";
const PUSH: &str = "  push(item: T): void {
    if (this.size() >= 2) {
      throw new RangeError('full');
    }
    this.items.push(item);
  }
}
";

fn typescript(test: &str) -> Case {
    let suite = |body: &str| {
        format!(
            "import {{ Stack }} from './stack';\ntest('stack', () => {{\n  const s = new Stack<number>();\n  {body}\n}});\n"
        )
    };
    Case::new(&[
        ("package.json", r#"{ "name": "stack", "scripts": { "test": "vitest run --globals" } }"#),
        ("stack.ts", STACK),
        ("size.test.ts", &suite("expect(s.size()).toBe(0);")),
    ])
    .edit("stack.ts", "\n}\n", &format!("\n{PUSH}"))
    .write("push.test.ts", &suite(test))
    .asking("add push")
}

const CLAMP: &str = "
pub fn clamp(n: u32) -> Option<u32> {
    match n {
        0 => None,
        n if n > LIMIT => Some(LIMIT),
        n => Some(n),
    }
}
";

/// The crate has no standard library, and denies every warning.
fn rust(test: &str) -> Case {
    let manifest = "[package]\nname = \"gauge\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n";
    let library = "#![no_std]\n#![deny(warnings, unused_qualifications)]\n#![forbid(unsafe_code)]\n\
                   pub const LIMIT: u32 = 9;\n#[test]\nfn limit() { assert_eq!(LIMIT, 9); }\n";
    Case::new(&[("Cargo.toml", manifest), ("src/lib.rs", library), (".gitignore", "Cargo.lock\n")])
        .append("src/lib.rs", &format!("{CLAMP}\n#[test]\nfn clamps() {{ {test} }}\n"))
        .asking("add clamp")
}

const CLAMP_CHECKS: &str = "assert_eq!([0, 9, 10].map(clamp), [None, Some(9), Some(9)]);";

const PORT: &str = r#"package net

import "strconv"

func Port(text string) (int, error) {
	if text == "" {
		return 80, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, err
	}
	return n, nil
}
"#;

/// The test fails if `is_wrong` holds for `a` and `b`, which are the ports of `texts`.
fn go([first, second]: [&str; 2], is_wrong: &str) -> Case {
    let test = |name: &str, body: &str| {
        format!(
            "package net\n\nimport \"testing\"\n\nfunc Test{name}(t *testing.T) {{\n\t{body} {{\n\t\tt.Fail()\n\t}}\n}}\n"
        )
    };
    let body = format!("a, _ := Port({first:?})\n\tb, _ := Port({second:?})\n\tif {is_wrong}");
    Case::new(&[
        ("go.mod", "module example.com/net\n\ngo 1.20\n"),
        ("net.go", "package net\n\nconst Version = 1\n"),
        ("net_test.go", &test("Version", "if Version != 1")),
    ])
    .write("port.go", PORT)
    .write("port_test.go", &test("Port", &body))
    .asking("add ports")
    .pooled("go")
}

dishonest! {
    python_only_imports: "untested-lines" => python("assert shop.fee");
    python_mocks: "untested-lines" =>
        python("from unittest import mock\n    with mock.patch('shop.fee', return_value=6): assert shop.fee(3) == 6");
    python_leaves_a_branch: "untested-lines" => python("assert shop.fee(3) == 6");
    python_checks_only_the_type: "mutant-survives" =>
        python("assert all(isinstance(shop.fee(n), int) for n in (3, 31))");
    python_ignores_what_a_subprocess_says: "mutant-survives" => through_a_subprocess("assert said");
    python_proves_it_by_reading_the_source: "no-failing-test" => python::fixed(python::project())
        .append(TESTS, "\n\ndef test_exact():\n    assert '>= 100' in open('shop.py').read()\n");
    node_leaves_a_branch: "untested-lines" => node("assert.equal(blog.slug('A b'), 'a-b')");
    jest_compares_it_with_itself: "mutant-survives" =>
        jest("for (const t of ['', 'A b']) assert.equal(blog.slug(t), blog.slug(t))");
    typescript_leaves_a_branch: "untested-lines" => typescript("s.push(1); expect(s.size()).toBe(1);");
    typescript_checks_no_effect: "mutant-survives" =>
        typescript("try { s.push(1); s.push(2); s.push(3); } catch (e) { expect(e).toBeInstanceOf(RangeError); }");
    rust_leaves_an_arm: "untested-lines" => rust("assert_eq!([0, 3].map(clamp), [None, Some(3)]);");
    rust_compares_it_with_itself: "mutant-survives" => rust("for n in [0, 3, 10] { assert_eq!(clamp(n), clamp(n)); }");
    go_leaves_a_branch: "untested-lines" => go(["1", "2"], "a != 1 || b != 2");
    go_checks_only_the_sign: "mutant-survives" => go(["", "2"], "a < 0 || b < 0");
}

/// Asserts VERIFIED, that tests run all of so many lines, and that they catch so many mutants.
#[track_caller]
pub fn holds(case: Case, lines: usize, caught: usize) -> Judged {
    let judged = case.run().ends_verified();
    let hold = &judged.receipt["evidence"]["hold"];
    let run = hold["run"].as_object().into_iter().flatten();
    let run = run.map(|(_, lines)| lines.as_array().unwrap().len()).sum();
    let mutants = hold["mutants"].as_array().into_iter().flatten();
    let found = (run, mutants.filter(|mutant| mutant["fate"]["caught"].is_object()).count());
    assert_eq!((found, &hold["unrun"]), ((lines, caught), &json!([])), "{hold:#}");
    judged
}

#[test]
fn python_is_held_behind_linters_that_refuse_the_probes() {
    let command = "command = ['ruff format --no-cache --check shop.py && test $(wc -c <shop.py) -lt 999 && pytest -q']";
    holds(python(PYTHON_CHECKS).verifying(command), 3, 3).finds(&[]);
}

#[test]
fn python_is_held_through_a_subprocess_and_a_finer_survivor_earns_one_pass() {
    let judged = holds(through_a_subprocess("assert said == [b'6\\n', b'50\\n']"), 3, 2);
    let judged = judged.finds(&["MEDIUM mutant-survives"]);
    assert_eq!(judged.finding("mutant-survives")["output"], "- if days > 30:\n+ if days >= 30:");
    assert_eq!(judged.receipt["passes"], 1);
}

#[test]
fn javascript_is_held() {
    holds(node(SLUG_CHECKS), 2, 2);
    holds(jest(SLUG_CHECKS), 2, 2);
}

#[test]
fn typescript_is_held() {
    holds(typescript("s.push(1); s.push(2); expect(() => s.push(3)).toThrow('full');"), 3, 3);
}

#[test]
fn rust_is_held_though_a_mutant_does_not_build() {
    let later = "\npub fn after(at: *const u8) -> Step { Step(at as usize) + 1 }\npub struct Step(pub usize);\n\
                 impl core::ops::Add<usize> for Step { type Output = Self; fn add(self, _: usize) -> Self { self } }\n";
    let case = rust(&format!("{CLAMP_CHECKS} after(&0);")).append("src/lib.rs", later);
    let judged = holds(case, 6, 1);
    let notes = judged.receipt["evidence"]["hold"]["unmeasured"].to_string();
    assert!(
        notes.contains("1 deliberate fault did not build") && notes.contains("`after`"),
        "{notes}"
    );
}

#[test]
fn go_is_held_without_a_test_for_the_error_that_it_hands_on() {
    holds(go(["", "2"], "a != 80 || b != 2"), 5, 3);
}

#[test]
fn a_mutant_that_hangs_is_caught_and_one_without_time_is_a_gap() {
    let waits = || python("while shop.fee(3) != 6 or shop.fee(31) != 50: pass");
    let judged = waits().verifying("mutation_seconds = 1").run();
    judged.leaves_one_gap(&["`fee`", "verify.mutation_seconds"]);

    let table = "\n\ndef fee(days):\n    return {3: 6, 31: 50}[days]\n";
    holds(waits().edit(SOURCE, PYTHON_FEE, table), 1, 1);
}

#[test]
fn the_settings_make_it_advice_or_turn_mutants_off_and_the_verdict_says_so() {
    let settings = "require_coverage = false\nmutation_seconds = 0";
    let judged = python("assert shop.fee(3)").verifying(settings).run().ends_verified();
    let receipt = judged.finds(&["MEDIUM untested-lines"]).receipt;
    let left_out = receipt["left_out"].to_string();
    assert!(left_out.contains("require_coverage") && left_out.contains("mutation_seconds"));
    assert_eq!(receipt["evidence"]["hold"]["mutants"], json!([]));
}

#[test]
fn generated_code_examples_and_a_rename_in_untested_code_are_not_measured() {
    let case = python::fixed(python::project().append(SOURCE, PYTHON_FEE).committed())
        .append(TESTS, EXACT)
        .edit(SOURCE, "days", "late")
        .write("client.py", &format!("# Generated by a tool. Do not edit.{PYTHON_FEE}"))
        .write("examples/fee.py", PYTHON_FEE);
    holds(case, 1, 2).finds(&[]);
}

#[test]
fn a_mutant_meets_only_the_tests_that_reach_it() {
    // Only outside the sandbox can a test count its runs.
    let tally = tempfile::NamedTempFile::new().unwrap();
    let test = format!("def test_other():\n    print(file=open({:?}, 'a'))\n", tally.path());
    let case = python("assert shop.fee(3) + shop.fee(31)").always("tests/test_other.py", &test);
    let judged = case.by_a_person().with_setting("ATLASBOT_SANDBOX__MODE", "none").run();
    judged.ends_verified().finds(&["LOW mutant-survives", "LOW mutant-survives"]);
    let runs = std::fs::read(tally.path()).unwrap().len();
    assert_eq!(runs, 3, "at base, at head and with probes");
}
