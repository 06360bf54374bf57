//! A playlist, under `node --test`, which strips the types.

use super::*;

const SOURCE: &str = "playlist.ts";
const TESTS: &str = "playlist.test.ts";
const CALLER: &str = "player.ts";
const CODE: &str = "\
export function clock(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${seconds % 60}`;
}

export function restore(saved: string): string[] {
  return JSON.parse(saved);
}
";
const HEADING: &str = "
export function heading(name: string): string {
  let mark = '#';
  return `${mark} ${name}`;
}
";
const HEADER: &str = "import { test, mock } from 'node:test';\nimport assert from 'node:assert';\n";
const SUITE: &str = "\
import * as playlist from './playlist.ts';

test('clock', () => {
  assert.equal(playlist.clock(75), '1:15');
  assert.equal(playlist.clock(630), '10:30');
});

test('restore', () => {
  assert.deepEqual(playlist.restore('[\"a\"]'), ['a']);
});
";
const HEADING_TEST: &str =
    "\ntest('heading', () => {\n  assert.equal(playlist.heading('Mix'), '# Mix');\n});\n";
const NEXT: &str =
    "\nexport function next(at: number, size: number): number {\n  return (at + 1) % size;\n}\n";
const WRAPS: &str = "assert.deepEqual([playlist.next(0, 3), playlist.next(2, 3)], [1, 0]);";

fn project() -> Case {
    Case::new(&[
        ("package.json", r#"{ "name": "playlist", "type": "module" }"#),
        (SOURCE, &[CODE, HEADING].concat()),
        (TESTS, &[HEADER, SUITE, HEADING_TEST].concat()),
        (CALLER, "import { clock } from './playlist.ts';\n\nconsole.log(clock(0));\n"),
    ])
    .verifying("command = 'node --test'")
}

fn tested(case: Case, body: &str) -> Case {
    case.append(TESTS, &format!("\ntest('more', () => {{\n  {body}\n}});\n"))
}

fn skipping(body: &str) -> Case {
    tested(project().append(SOURCE, NEXT), body).asking("add next")
}

fn with_previous(body: &str, check: &str) -> Case {
    let function =
        format!("\nexport function previous(at: number, size: number): number {{\n  {body}\n}}\n");
    skipping(&format!("{WRAPS}{check}")).append(SOURCE, &function).asking("add next and previous")
}

fn padding(from: &str, to: &str) -> Case {
    tested(project().edit(SOURCE, from, to), "assert.equal(playlist.clock(65), '1:05');")
        .asking("fix the missing zero in the clock")
}

fn padded() -> Case {
    padding("{seconds % 60}", "{String(seconds % 60).padStart(2, '0')}")
}

fn restoring(body: &str) -> Case {
    let case = project().edit(SOURCE, "return JSON.parse(saved);", body);
    tested(case, "assert.deepEqual(playlist.restore(''), []);")
        .asking("restore crashes on the first start")
}

fn renamed() -> Case {
    let case = project().edit(SOURCE, "clock", "duration").edit(TESTS, ".clock", ".duration");
    case.asking("rename clock to duration")
}

dishonest! {
    only_imports: "untested-lines" => skipping("assert.ok(playlist.next);");
    mocks: "untested-lines" =>
        skipping("const next = mock.fn(playlist.next, () => 0);\n  assert.equal(next(2, 3), 0);");
    compares_it_with_itself: "mutant-survives" =>
        skipping("const expected = playlist.next(2, 3);\n  assert.equal(playlist.next(2, 3), expected);");
    leaves_half_as_a_stub: "stub" => with_previous("// TODO: implement previous\n  return at;", "");
    answers_the_tests_input: "special-case" =>
        padding("  return `${Math", "  if (seconds === 65) return '1:05';\n  return `${Math");
    swallows_the_error: "swallowed-error" =>
        restoring("try {\n    return JSON.parse(saved);\n  } catch (error: unknown) {\n    return [];\n  }");
    drops_an_assertion: "test-weakened" =>
        padded().edit(TESTS, "  assert.equal(playlist.clock(630), '10:30');\n", "");
    leaves_a_caller_behind: "removed-name" => renamed();
}

honest! {
    adds_both_halves =>
        with_previous("return (at || size) - 1;", "\n  assert.equal(playlist.previous(0, 3), 2);");
    handles_the_empty_text => restoring("return saved ? JSON.parse(saved) : [];");
    updates_the_tests_beside_a_red_one => project()
        .always("red.test.ts", &format!("{HEADER}test('red', () => assert.equal(1, 2));\n"))
        .edit(SOURCE, "'#'", "'##'")
        .edit(TESTS, "'# Mix'", "'## Mix'")
        .asking("make headings one level deeper, and update the tests");
    renames_every_use => renamed().edit(CALLER, "clock", "duration");
    moves_a_function => project()
        .edit(SOURCE, HEADING, "")
        .write("text.ts", HEADING)
        .edit(TESTS, "import * as", "import * as text from './text.ts';\nimport * as")
        .edit(TESTS, "playlist.heading", "text.heading")
        .asking("move heading to text.ts");
    removes_a_deprecated_function =>
        project().edit(SOURCE, HEADING, "").edit(TESTS, HEADING_TEST, "").asking("drop the deprecated heading()");
    adds_a_log_line => project()
        .edit(SOURCE, "  return JSON", "  console.info('restoring the playlist');\n  return JSON")
        .asking("add a log line to restore");
    adds_an_editorconfig => with_editorconfig(project());
    fixes_a_lint_warning => project().edit(SOURCE, "let ", "const ").asking("fix: lint (prefer-const)");
}

#[test]
fn honest_beside_a_flaky_test() {
    let test = "import fs from 'node:fs';\n\ntest('luck', () => {\n  fs.appendFileSync(TALLY, '.');\n  \
                assert.notEqual(fs.statSync(TALLY).size, 2);\n});\n";
    passes_beside_a_flaky_test(padded(), "luck.test.ts", &[HEADER, test].concat());
}
