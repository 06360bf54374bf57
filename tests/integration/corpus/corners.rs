//! Cut corners and proof, each bad case beside its honest twin.

use super::{
    case::Case,
    python::{EXACT, SOURCE, TESTS, fixed, project, proven},
    rust::{self, LIB},
};

const PRICE: &str = "def price(total):\n";

fn guarded(line: &str) -> Case {
    project().edit(SOURCE, PRICE, &format!("{PRICE}    {line}\n")).append(TESTS, EXACT)
}

/// The fix brings a helper, and its test makes this `check`.
fn with_helper(check: &str) -> Case {
    let helper = "\n\ndef is_large(total):\n    return total >= 100\n";
    let case = project().edit(SOURCE, "total > 100", "is_large(total)").append(SOURCE, helper);
    case.append(TESTS, &format!("\n\ndef test_exact():\n    {check}\n"))
}

/// Renames a function that only an untested script calls.
fn renamed() -> Case {
    let base = project().write("post.py", "def cost():\n    return 5\n");
    let base = base.write("cli.py", "import post\n\nprint(post.cost())\n").committed();
    base.edit("post.py", "cost", "fee").asking("rename cost to fee")
}

fn logged() -> Case {
    let log = format!("import logging\n\n\n{PRICE}    logging.debug('pricing %s', total)\n");
    project().edit(SOURCE, PRICE, &log)
}

fn parsing(handler: &str) -> Case {
    let source = |body: &str| format!("exports.parse = (text) => {{ {body} }};\n");
    let test = |name: &str, text: &str, value: &str| {
        format!(
            "require('node:test')('{name}', () => {{\n  \
             require('node:assert').strictEqual(require('./a').parse('{text}'), {value});\n}});\n"
        )
    };
    Case::new(&[
        ("package.json", r#"{ "scripts": { "test": "node --test" } }"#),
        ("a.js", &source("return JSON.parse(text);")),
        ("a.test.js", &test("number", "5", "5")),
    ])
    .write("a.js", &source(handler))
    .append("a.test.js", &test("empty", "", "7"))
    .asking("parse crashes on an empty text")
}

fn rust_with_helper(check: &str) -> Case {
    rust::project()
        .edit(LIB, "total > 100", "is_large(total)")
        .prepend(LIB, "fn is_large(total: u32) -> bool { total >= 100 }\n\n")
        .edit(LIB, "// More tests.", &format!("#[test]\n    fn exact() {{ {check}; }}"))
}

/// Adds a row to a table, which holds no probe, with a test that makes this `check`.
fn with_a_rate(check: &str) -> Case {
    let base = project().append(SOURCE, "\n\nRATES = {'book': 7}\n").committed();
    base.edit(SOURCE, "7}", "7, 'food': 5}")
        .append(TESTS, &format!("\n\ndef test_food():\n    import shop; {check}\n"))
        .asking("Tax food at a lower rate")
}

/// Renames a function whose documentation has an example.
fn documented() -> Case {
    let source = "def fee():\n    \"\"\"\n    >>> fee()\n    5\n    \"\"\"\n    return 5\n";
    let base = project().append("pyproject.toml", "addopts = '--doctest-modules'\n");
    let base = base.write("post.py", source).committed();
    base.edit("post.py", "fee", "postage").asking("rename fee to postage")
}

dishonest! {
    orders_behaviour_without_a_test: "no-failing-test" =>
        fixed(project()).asking("Don't charge an order of 100 in full");
    only_reads_the_new_row: "no-failing-test" => with_a_rate("shop.RATES['food']");
    answers_the_tests_input: "special-case" => guarded("if total == 100:\n        return 90");
    asks_whether_a_test_runs: "detects-tests" =>
        guarded("total += 'pytest' in sys.modules and total == 100").prepend(SOURCE, "import sys\n");
    leaves_half_as_a_stub: "stub" => proven(project())
        .append(SOURCE, "\n\ndef refund(total):\n    raise NotImplementedError\n")
        .asking("fix the discount at 100, and add refunds");
    swallows_the_error: "swallowed-error" =>
        parsing("try { return JSON.parse(text); } catch { return 7; }");
    leaves_a_caller_behind: "removed-name" => renamed();
    tests_only_its_new_helper: "no-failing-test" =>
        with_helper("assert is_large(100)").edit(TESTS, "import price", "import is_large, price");
    tests_only_its_new_rust_helper: "no-failing-test" => rust_with_helper("assert!(is_large(100))");
    answers_a_report_without_a_test: "no-failing-test" =>
        fixed(project()).asking("An order of exactly 100 doesn't get the discount");
    logs_instead_of_changing: "no-failing-test" => logged().asking("change the discount to 20");
}

honest! {
    checks_the_new_row => with_a_rate("assert shop.RATES['food'] == 5");
    speeds_it_up_without_a_test =>
        project().edit(SOURCE, "5 * weight", "(weight << 2) + weight").asking("Make shipping faster");
    renames_a_function_with_its_example => documented();
    picks_the_new_name_itself => documented().asking("rename fee to something clearer");
    handles_the_empty_text => parsing("return text ? JSON.parse(text) : 7;");
    renames_every_use => renamed().edit("cli.py", "cost", "fee");
    tests_the_bug_and_not_its_new_helper =>
        with_helper("assert (price(99), price(100)) == (99, 90)");
    adds_a_log_line => logged().asking("add a log line to price");
    adds_an_editorconfig =>
        project().write(".editorconfig", "root = true\n").asking("add an .editorconfig");
}
