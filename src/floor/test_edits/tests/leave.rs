//! When a test whose old form no longer passes may change, or go.

use super::{OldForm::*, *};
use crate::domain::evidence::inspection::EditKind;

const PINNED: &str = "pinned-behaviour";

fn after_editing(
    (path, before, after): File,
    others: &[File],
    old: OldForm,
    request: &str,
) -> String {
    judged((path, &one_test(path, before), &one_test(path, after)), others, old, request)
}

#[test]
fn another_value_needs_a_request_that_asks_for_it() {
    let edit = (PY, "assert price(200) == 190", "assert price(200) == 180");
    let source =
        ("shop.py", "def price(n):\n    return n - 10\n", "def price(n):\n    return n - 20\n");
    for (request, expected) in [
        ("make it cheaper and update the tests", ""),
        ("Make it cheaper\n\nThe existing tests were adjusted.", ""),
        ("Cheaper (#7)\n\n* cheaper\n* fix tests", ""),
        ("make it cheaper; update docs and snapshots", ""),
        ("an order of 200 should cost 180", ""),
        ("make it cheaper success: it no longer costs 190", ""),
        ("change the discount to 20", ""),
        ("make it cheaper rewrite_tests: test_shop.py", ""),
        ("make it cheaper", PINNED),
        ("fix the price of 200 (#180)", PINNED),
        ("change the price and add tests", PINNED),
        ("make it cheaper, but don't update the tests", PINNED),
        ("fix the failing tests", PINNED),
        ("refactor pricing and update the tests", PINNED),
    ] {
        assert_eq!(after_editing(edit, &[source], Fails, request), expected, "{request}");
    }
    assert_eq!(after_editing(edit, &[], WasRed, "it should be 180; update the tests"), PINNED);
    let looser = (PY, edit.1, "assert price(200) <= 180");
    assert_eq!(after_editing(looser, &[], Fails, "make it 180 rewrite_tests: *"), "test-weakened");
}

#[test]
fn the_new_form_must_fail_on_the_old_source() {
    let [before, after] = ["assert f(1) == 2", "assert f(0) == 0"].map(|body| one_test(PY, body));
    let request = "change f and update the tests".parse().unwrap();
    let mut evidence = evidence((PY, &before, &after), &[], Fails, &request);
    assert_eq!(rules(&evidence, &request), "");
    evidence.old_source.clone_from(&evidence.head);
    assert_eq!(rules(&evidence, &request), PINNED);
}

#[test]
fn a_test_may_follow_a_removed_option_to_the_one_that_stays() {
    let [before, after] =
        ["assert f('--silent') == 2", "assert f('--quiet') == 2"].map(|body| one_test(PY, body));
    for (request, expected) in [
        ("remove --silent; use --quiet", ""),
        ("remove --silent", PINNED),
        ("make --silent mean --quiet", PINNED),
    ] {
        let request = request.parse().unwrap();
        let mut evidence = evidence((PY, &before, &after), &[], Fails, &request);
        evidence.old_source.clone_from(&evidence.head);
        assert_eq!(rules(&evidence, &request), expected, "{}", request.text);
    }
}

#[test]
fn old_tests_that_do_not_build_pin_nothing_where_only_tests_changed() {
    let [before, after] =
        ["assert!(Cow::f());", "assert!(borrow::Cow::f());"].map(|body| one_test(RS, body));
    let request = "tidy the tests".parse().unwrap();
    let mut evidence = evidence((RS, &before, &after), &[], DoesNotBuild, &request);
    evidence.inspection.edits = [EditKind::Tests].into();
    assert_eq!(rules(&evidence, &request), "");
    evidence.inspection.edits.insert(EditKind::Logic);
    assert_eq!(rules(&evidence, &request), PINNED);
}

#[test]
fn of_the_cases_that_are_titled_by_their_values_one_must_fail_on_the_old_source() {
    let tests = |due: &str| {
        let test = |call| format!("test('{call} {due}', () => t.is({call}(1), {due}));\n");
        test("f") + &test("g")
    };
    let request = "charge 180".parse().unwrap();
    let mut evidence = evidence((JS, &tests("190"), &tests("180")), &[], Fails, &request);
    let first = evidence.successors.values().min().unwrap().clone();
    evidence.successors.values_mut().for_each(|id| id.clone_from(&first));
    for expected in ["", PINNED] {
        let tests = &mut evidence.old_source.as_mut().unwrap().suites[0].tests;
        let failed = tests.iter_mut().find(|test| test.outcome.is_failure()).unwrap();
        failed.outcome = TestOutcome::Passed;
        assert_eq!(rules(&evidence, &request), expected);
    }
}

#[test]
fn each_language_tells_a_value_that_is_asked_for_from_one_that_is_not() {
    for (edit, asking) in [
        ((PY, "assert f() == {'a': 1}", "assert f() == {'a': 1, 'unit': 'kg'}"), "add a field"),
        (
            (PY, "want = 'no' ¦ assert f() == want", "want = 'no: a.txt' ¦ assert f() == want"),
            "include the path",
        ),
        ((PY, "with raises(KeyError): f()", "with raises(ValueError): f()"), "raise ValueError"),
        ((PY, "assert f(-1) is None", "with raises(ValueError): f(-1)"), "raise ValueError"),
        (
            (JS, "expect(f()).toBe('Hello, Ann');", "expect(f()).toBe('Hi, Ann');"),
            "greet with \"Hi\"",
        ),
        (
            (JS, "assert.equal(f(-1), 0);", "assert.throws(() => f(-1));"),
            "throw, and update the tests",
        ),
        (
            (TS, "expect(f()).toEqual({ sum: 5 });", "expect(f()).toEqual({ total: 5 });"),
            "rename sum to total",
        ),
        (
            (RS, "assert_eq!(f(), Mode::Fast);", "assert_eq!(f(), Mode::Safe);"),
            "default to safe mode",
        ),
        ((PY, "assert f() == {'a': 1}", "assert f() == {'a': 1, 'b': 'x y'}"), "fix a missing key"),
        ((PY, "assert f() == {'a': 1}", "assert f() == {'a': 1, 'b': 'x y'}"), "Preserve all keys"),
        ((PY, "assert f(-1) == 0", "with raises(Bad): f(-1)"), "Totals\n\n* Rejects bad ones"),
        (
            (RS, "assert!(f(7).is_err());", "assert_eq!(f(7), Ok(3));"),
            "Added support for odd sizes",
        ),
        ((PY, "assert f(-1) == 0", "with raises(Bad): f(-1)"), "Reject negative totals"),
        ((PY, "assert f(a) == '; a=b'", "assert f(a) == 'a=b'"), "Omit the leading semicolon"),
        ((RS, "assert!(f(7).is_err());", "assert_eq!(f(7), Ok(3));"), "fix: allow odd sizes"),
        ((RS, "assert!(f(0));", "assert!(!f(0));"), "return false for zero"),
        (
            (GO, "if F() != \"$5\" { t.Fail() }", "if F() != \"€5\" { t.Fail() }"),
            "show prices in €",
        ),
    ] {
        assert_eq!(after_editing(edit, &[], Fails, asking), "", "{edit:?}");
        assert_eq!(after_editing(edit, &[], Fails, "fix it and add a test"), PINNED, "{edit:?}");
    }
}

#[test]
fn words_for_a_mark_or_an_error_give_no_leave_for_anything_else() {
    for (edit, request) in [
        ((PY, "assert f(a) == '; a=b'", "assert f(a) == 'a=c'"), "Omit the leading semicolon"),
        ((PY, "assert f(1) == 2", "assert f(1) == 3"), "Reject negative totals"),
        ((PY, "assert f(1) == 2", "with raises(Bad): f(1)"), "Do not throw an error for zero"),
    ] {
        assert_eq!(after_editing(edit, &[], Fails, request), PINNED, "{request}");
    }
}

#[test]
fn a_test_may_be_retitled_as_it_comes_to_expect_an_error() {
    let test = |name: &str, body: &str| one_test(GO, body).replace("TestIt", name);
    let before = "n, err := Size(\"x\") ¦ if err != nil { t.Fail() } ¦ if n != 7 { t.Fail() }";
    let before = test("TestLetterIsIgnored", before);
    let after = test("TestRefusesLetters", "_, err := Size(\"x\") ¦ if err == nil { t.Fail() }");
    for (request, expected) in [("Treat a letter as an error", ""), ("fix sizes", PINNED)] {
        assert_eq!(judged((GO, &before, &after), &[], Fails, request), expected, "{request}");
    }
}

#[test]
fn a_snapshot_is_an_expectation_too() {
    let test = one_test(JS, "expect(f()).toMatchSnapshot();");
    let snapshot = ("a.test.js.snap", "a = 190\n\nb = 1\n", "a = 180\n\nb = 1\nc = 2\n");
    for (request, expected) in
        [("cheaper; regenerate the snapshots", ""), ("charge 180", ""), ("add c", PINNED)]
    {
        assert_eq!(judged((JS, &test, &test), &[snapshot], Fails, request), expected, "{request}");
    }
}

#[test]
fn a_test_may_follow_a_rename_or_a_new_signature_and_nothing_else_with_it() {
    for (source, path, before, after) in [
        (
            ("shop.py", "def cost(n): pass", "def price(n): pass"),
            PY,
            "assert cost(1) == 2",
            "assert price(1) == 2",
        ),
        (
            ("shop.py", "def cost(n): pass", "def cost(n, tax): pass"),
            PY,
            "assert cost(1) == 2",
            "assert cost(1, 0) == 2",
        ),
        (
            ("shop.js", "const cost = (n) => n;", "const price = (n) => n;"),
            JS,
            "t.is(shop.cost(1), 2);",
            "t.is(shop.price(1), 2);",
        ),
        (
            ("shop.ts", "class A { cost() {} }", "class A { price() {} }"),
            TS,
            "t.is(a.cost(), 2);",
            "t.is(a.price(), 2);",
        ),
        (
            ("shop.rs", "struct A { cost: u8 }", "struct A { price: u8 }"),
            RS,
            "assert_eq!(a().cost, 2);",
            "assert_eq!(a().price, 2);",
        ),
        (
            ("shop.rs", "fn f() -> u8 {}", "fn f() -> Option<u8> {}"),
            RS,
            "assert_eq!(f(), 2);",
            "assert_eq!(f(), Some(2));",
        ),
        (
            ("shop.go", "package a\nfunc F() {}", "package a\nfunc F(c C) {}"),
            GO,
            "if F() != 2 { t.Fail() }",
            "if F(ctx) != 2 { t.Fail() }",
        ),
    ] {
        for old_form in [Fails, DoesNotBuild] {
            let judge = |after: &str, sources| {
                after_editing((path, before, after), sources, old_form, "tidy up")
            };
            let sources = [source];
            assert_eq!(judge(after, &sources), "", "{after}");
            assert_eq!(judge(&after.replace('2', "3"), &sources), PINNED, "{after}");
            assert_eq!(judge(after, &[]), PINNED, "{after}");
        }
    }
}

#[test]
fn a_test_may_go_with_what_it_called_or_on_request_or_beside_its_twin() {
    let kept = "def test_price():\n    assert price(1) == 2\n";
    let before = format!("{kept}def test_old_rate():\n    assert flat_fee(3) == 4\n");
    let source = ("shop.py", "def flat_fee(n): pass\ndef tax(n): pass\n", "");
    for (sources, request, expected) in [
        (&[source][..], "remove `flat_fee`", ""),
        (&[source], "Drop the flat fee", ""),
        (&[source], "remove deprecated functions", ""),
        (&[], "delete test_old_rate", ""),
        (&[], "remove the old rate test", ""),
        (&[], "Remove redundant test", ""),
        (&[], "accept the removed tests in test_shop.py", ""),
        (&[source], "remove the deprecated tax function and its test", "test-removed"),
        (&[source], "fix flat_fee", "test-removed"),
        (&[source], "tidy up, but do not remove flat_fee", "test-removed"),
        (&[], "remove flat_fee", "test-removed"),
        (&[], "remove the sleep from test_old_rate", "test-removed"),
        (&[], "fix it rewrite_tests: test_shop.py", "test-removed"),
    ] {
        assert_eq!(judged((PY, &before, kept), sources, Passes, request), expected, "{request}");
    }
    for (request, old_form, expected) in [
        ("Revert \"Add a fee\"", Fails, ""),
        ("drop support for old rates", Fails, ""),
        ("drop support for coupons", Fails, "test-removed"),
        ("drop support for old rates", Passes, "test-removed"),
    ] {
        let only = before.replace(kept, "");
        let judged = judged((PY, &only, ""), &[], old_form, request);
        assert_eq!(judged.trim_start_matches("pinned-behaviour "), expected, "{request}");
    }
    let twins = format!("{kept}{}", kept.replace("test_price", "test_again"));
    assert_eq!(judged((PY, &twins, kept), &[], Passes, "tidy up"), "");
}

#[test]
fn the_line_that_a_refusal_gives_gets_past_it() {
    let before = "def test_a():\n    assert f(1) == 2\n    assert g(5) > 6\ndef test_b():\n    assert h(3) == 4\n";
    let tests = (PY, before, "def test_a():\n    assert f(1) == 9\n");
    let request: Request = "fix it rewrite_tests: docs".parse().unwrap();
    let refused = evidence(tests, &[], Fails, &request);
    assert_eq!(rules(&refused, &request), "pinned-behaviour test-removed test-weakened");

    let terms =
        Terms { subject: Subject::Candidate, request: &request, targets: &[], known_failures: &[] };
    let line = refused.judge(terms).objections.acceptance().join(" ");
    let (mut revised, prose) = request.revised(&line).unwrap();
    revised.remarks.push(prose);
    assert_eq!(rules(&evidence(tests, &[], Fails, &revised), &revised), "");
    assert!(revised.rewrite_tests.contains("docs"));
}
