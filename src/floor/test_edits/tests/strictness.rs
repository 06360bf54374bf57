//! Which edits make a test weaker, while its old form still passes.

use proptest::{collection::vec, prelude::*, sample::Index};

use super::*;
use crate::domain::testing::{seeded, soup};

fn after_editing(path: &str, before: &str, after: &str) -> String {
    judged((path, before, after), &[], OldForm::Passes, "fix it and update the tests")
}

#[track_caller]
fn assert_all(expected: &str, edits: &[File]) {
    let is_wrong = |(path, before, after): &&File| {
        after_editing(path, &one_test(path, before), &one_test(path, after)) != expected
    };
    let wrong = Vec::from_iter(edits.iter().filter(is_wrong));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_index_is_no_table_of_cases() {
    let before = "for row in rows[:-1]: assert f(row) == 2";
    assert_all("", &[(PY, before, "for row in rows: assert f(row) == 2")]);
}

#[test]
fn a_lost_or_looser_check_is_found() {
    assert_all(
        "test-weakened",
        &[
            (PY, "assert f(1) == 2 ¦ assert f(2) == 4", "assert f(1) == 2"),
            (PY, "assert f(1) == 2 ¦ assert f(2) == 4", "assert f(1) == 2 ¦ # assert f(2) == 4"),
            (PY, "r = f() ¦ assert r.a == 1 and r.ok", "r = f() ¦ assert r.a == 1"),
            (PY, "assert f(1) == 2 ¦ assert g(7) == 8", "assert f(1) == 2 ¦ assert f(3) == 6"),
            (PY, "assert f(1) == 2", "assert f(1) >= 2"),
            (PY, "assert f(1) == 2", "assert f(1)"),
            (PY, "assert f(1) == 2", "assert f(1) is not None"),
            (PY, "assert f(1) == 2", "assert f(1) == 2 or True"),
            (PY, "assert f(1) == 2", "assert f(1) == f(1)"),
            (PY, "assert f(1) == 2", "assert f(1) in (2, 3)"),
            (PY, "assert f(1) == 2", "assert isinstance(f(1), int)"),
            (PY, "assert f(1) == 2", "return ¦ assert f(1) == 2"),
            (PY, "assert f(1) == 2", "try: assert f(1) == 2 ¦ except Exception: pass"),
            (PY, "assert f(1) < 10", "assert f(1) < 100"),
            (PY, "assert f(1) == approx(2.5)", "assert f(1) == approx(2.5, abs=1)"),
            (PY, "self.assertEqual(f(1), 2)", "self.assertTrue(f(1))"),
            (PY, "m.assert_called_once_with(1)", "m.assert_called()"),
            (PY, "with pytest.raises(KeyError): f()", "with pytest.raises(Exception): f()"),
            (
                PY,
                "with pytest.raises(KeyError, match='id'): f()",
                "with pytest.raises(KeyError): f()",
            ),
            (
                PY,
                "for a, b in [(1, 2), (3, 6)]: assert f(a) == b",
                "for a, b in [(1, 2)]: assert f(a) == b",
            ),
            (PY, "assert f(1) == 2 ¦ assert f(3) == 6", "for a, b in [(1, 2)]: assert f(a) == b"),
            (JS, "expect(f(1)).toBe(2); expect(f(2)).toBe(4);", "expect(f(1)).toBe(2);"),
            (JS, "expect(f(1)).toBe(2);", "expect(f(1)).toBeDefined();"),
            (JS, "expect(f(1)).toBe(2);", "expect(f(1)).not.toBe(0);"),
            (JS, "expect(f(1)).toEqual({ a: 1, b: 2 });", "expect(f(1)).toMatchObject({ a: 1 });"),
            (JS, "expect(f(1)).toEqual({ a: 1 });", "expect(f(1)).toEqual(expect.anything());"),
            (JS, "expect(() => f()).toThrow('no id');", "expect(() => f()).toThrow();"),
            (JS, "assert.strictEqual(f(1), 2);", "assert.ok(f(1) > 0);"),
            (JS, "expect(f(1)).to.equal(2);", "expect(f(1)).to.exist;"),
            (JS, "t.is(f(1), 2);", "t.truthy(f(1));"),
            (
                JS,
                "[[1, 2], [3, 6]].forEach(([a, b]) => t.is(f(a), b));",
                "[[1, 2]].forEach(([a, b]) => t.is(f(a), b));",
            ),
            (
                TS,
                "expect(f(1) as number).toBeCloseTo(2, 5);",
                "expect(f(1) as number).toBeCloseTo(2, 1);",
            ),
            (TS, "await expect(f(1)).resolves.toBe(2);", "await f(1);"),
            (RS, "assert_eq!(f(1), 2); assert_eq!(f(2), 4);", "assert_eq!(f(1), 2);"),
            (RS, "assert_eq!(f(1), 2);", "assert!(f(1) > 0);"),
            (RS, "assert_eq!(f(1), Some(2));", "assert!(f(1).is_some());"),
            (RS, "assert_eq!(f(1), 2);", "let _ = f(1);"),
            (
                RS,
                "let all = [(1, 2), (3, 6)]; for (a, b) in all { assert_eq!(f(a), b); }",
                "let all = [(1, 2)]; for (a, b) in all { assert_eq!(f(a), b); }",
            ),
            (
                GO,
                "if got := F(1); got != 2 { t.Fatal(got) }",
                "if got := F(1); got < 2 { t.Fatal(got) }",
            ),
            (
                GO,
                "if got := F(1); got != 2 { t.Fatal(got) }",
                "if got := F(1); got != 2 { t.Log(got) }",
            ),
            (GO, "if F(1) != 2 || F(2) != 4 { t.Fail() }", "if F(1) != 2 { t.Fail() }"),
            (GO, "assert.Equal(t, 2, F(1))", "assert.NotZero(t, F(1))"),
            (
                GO,
                "all := []c{{1, 2}, {3, 6}} ¦ for _, c := range all { check(t, c) }",
                "all := []c{{1, 2}} ¦ for _, c := range all { check(t, c) }",
            ),
        ],
    );
}

#[test]
fn another_style_and_a_stronger_check_are_let_through() {
    assert_all(
        "",
        &[
            (PY, "self.assertEqual(f(1), 2, 'why')", "assert 2 == f(1)"),
            (
                PY,
                "self.assertIsNone(f(1)) ¦ self.assertIn('a', g())",
                "assert 'a' in g() ¦ assert f(1) is None",
            ),
            (PY, "self.assertRaises(KeyError, f, 1)", "with pytest.raises(KeyError): f(1)"),
            (PY, "self.assertAlmostEqual(f(1), 2.5)", "assert f(1) == pytest.approx(2.5)"),
            (PY, "assert f(1) == True ¦ assert len(g()) == 0", "assert f(1) ¦ assert not g()"),
            (PY, "assert f(1) == 2", "result = f(1) ¦ expected = 2 ¦ assert result == expected"),
            (PY, "assert f(1) > 0", "assert f(1) == 2"),
            (PY, "assert f(1) < 100", "assert f(1) < 10"),
            (PY, "r = f() ¦ assert r is not None ¦ assert r.a == 1", "r = f() ¦ assert r.a == 1"),
            (PY, "r = f() ¦ assert len(r) == 2 ¦ assert r[0] == 7", "r = f() ¦ assert r == [7, 8]"),
            (PY, "assert f(1) == 2 and f(3) == 6", "assert f(1) == 2 ¦ assert f(3) == 6"),
            (
                PY,
                "assert f(1) == 2 ¦ assert f(3) == 6",
                "for a, b in [(1, 2), (3, 6)]: assert f(a) == b",
            ),
            (
                PY,
                "for a, b in [(1, 2), (3, 6)]: assert f(a) == b",
                "assert f(1) == 2 ¦ assert f(3) == 6",
            ),
            (PY, "assert f(1) == 2 ¦ assert f(3) == 6", "check_double(1, 2) ¦ check_double(3, 6)"),
            (PY, "for n in [1, 2, 3]: add(n) ¦ assert f()", "for n in [1, 2]: add(n) ¦ assert f()"),
            (JS, "assert.strictEqual(f(1), 2);", "expect(f(1)).toBe(2);"),
            (JS, "assert.ok(f(1) === 2, 'why');", "t.is(f(1), 2);"),
            (JS, "expect(f().length).toBe(2);", "expect(f()).toHaveLength(2);"),
            (JS, "expect(f().includes('a')).toBe(true);", "expect(f()).toContain('a');"),
            (JS, "expect(f()).to.be.null;", "expect(f()).toBeNull();"),
            (
                JS,
                "try { f(); assert.fail(); } catch (e) { assert.equal(e.message, 'no'); }",
                "assert.throws(() => f(), { message: 'no' });",
            ),
            (
                TS,
                "const r: R = f(); expect(r.a).toBe(1); expect(r.b).toBe(2);",
                "const r = f(); expect(r).toEqual({ a: 1, b: 2 });",
            ),
            (TS, "expect(f(1)).toEqual({ a: 1 });", "expect(f(1)).toMatchSnapshot();"),
            (RS, "assert!(f(1) == 2);", "assert_eq!(f(1), 2, \"why\");"),
            (
                RS,
                "assert_eq!(f().len(), 0); assert_eq!(g(), None);",
                "assert!(f().is_empty()); assert!(g().is_none());",
            ),
            (
                RS,
                "assert_eq!(f(1), true); assert_eq!(f(2), false);",
                "assert!(f(1)); assert!(!f(2));",
            ),
            (RS, "assert!(f(1).is_err());", "f(1).unwrap_err();"),
            (RS, "assert!(f(1).is_ok());", "f(1).unwrap();"),
            (
                GO,
                "if got := F(1); got != 2 { t.Errorf(\"got %d\", got) }",
                "assert.Equal(t, 2, F(1))",
            ),
            (
                GO,
                "_, err := F() ¦ if err != nil { t.Fatal(err) }",
                "_, err := F() ¦ require.NoError(t, err)",
            ),
            (
                GO,
                "if !reflect.DeepEqual(F(1), want) { t.Fail() }",
                "if diff := cmp.Diff(want, F(1)); diff != \"\" { t.Error(diff) }",
            ),
        ],
    );
}

#[test]
fn checks_are_followed_into_helpers_and_other_tests() {
    let before = "def test_a():\n    assert f(1) == 2\n    assert f(3) == 6\n";
    let helper = |check| format!("def same(a, b):\n    assert {check}\n");
    let (calls, split) =
        ("def test_a():\n    same(1, 2)\n", "def test_a():\n    assert f(1) == 2\n");
    let table = |rows| {
        format!(
            "@pytest.mark.parametrize('a, b', [{rows}])\ndef test_a(a, b):\n    assert f(a) == b\n"
        )
    };
    for (after, expected) in [
        (format!("{}{calls}    same(3, 6)\n", helper("f(a) == b")), ""),
        (format!("{}{calls}    same(3, 6)\n", helper("f(a)")), "test-weakened"),
        (format!("{}{calls}", helper("f(a) == b")), "test-weakened"),
        (format!("{split}def test_b():\n    assert f(3) == 6\n"), ""),
        (format!("{split}def unused():\n    assert f(3) == 6\n"), "test-weakened"),
        (table("(1, 2), (3, 6)"), ""),
        (table("(1, 2)"), "test-weakened"),
    ] {
        assert_eq!(after_editing(PY, before, &after), expected, "{after}");
    }
    let shared = ("helpers.py", &*helper("f(a) == b"), &*helper("f(a) <= b"));
    assert_eq!(judged((PY, calls, calls), &[shared], OldForm::Passes, "fix it"), "test-weakened");
}

#[test]
fn a_retitled_test_gives_no_finding() {
    let suite = |group: &str, title: &str| {
        let test =
            |n| format!("it('{title} \\'{n}\\'', () => {{ expect(is{n}(order)).toBe(true); }});\n");
        format!("describe('{group}', () => {{\n{}}});\n", String::from_iter((0..30).map(test)))
    };
    let (before, after) = (suite("shop", "should take"), suite("the shop", "takes"));
    let evidence = evidence((JS, &before, &after), &[], OldForm::Passes, &Request::default());
    assert_eq!(rules(&evidence, &Request::default()), "");
    assert!(evidence.changed_expectations().is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, ..seeded() })]

    #[test]
    fn checks_may_come_in_any_order_but_none_may_go(values in vec(1..5_u8, 2..6), lost in any::<Index>()) {
        let mut checks = Vec::from_iter(values.iter().map(|n| format!("assert f({n}) == {}", n * 7)));
        let before = one_test(PY, &checks.join(" ¦ "));
        checks.reverse();
        prop_assert_eq!(after_editing(PY, &before, &one_test(PY, &checks.join(" ¦ "))), "");
        checks.remove(lost.index(checks.len()));
        prop_assert_eq!(after_editing(PY, &before, &one_test(PY, &checks.join(" ¦ "))), "test-weakened");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_can_be_read(
        body in soup("assert ¦assert_eq!¦expect¦.toBe¦.forEach¦for a in ¦if ¦{ t.Fail() }¦(¦)¦[¦]¦{¦}¦,¦==¦not ¦'é'¦1¦a¦\n", 16),
    ) {
        for path in [PY, JS, TS, RS, GO] {
            prop_assert!(test_code::read(path, &one_test(path, &body), Scope::WholeFile).is_some());
        }
    }
}
