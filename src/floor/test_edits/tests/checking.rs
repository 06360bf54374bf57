//! Whether a new test checks anything.

use super::{super::checks_by_test, *};

const HELPERS: &str = "def costs(n, due):\n    assert price(n) == due\n";

fn checks_nothing(path: &str, body: &str) -> bool {
    let (scratch, text) = (Scratch::new(), one_test(path, body));
    let base = &scratch.commit(&[("tests/helpers.py", HELPERS)]);
    let head = &scratch.commit(&[(path, &text)]);
    let (diff, request) = (&scratch.repo.diff(base, head).unwrap(), &Request::default());
    let change = Change { subject: Subject::Candidate, base, head, diff, request, targets: &[] };
    let evidence = Evidence {
        touched: Touched { tests: [path.to_owned()].into(), ..Touched::default() },
        head: run(path, &text, TestOutcome::Passed),
        ..Evidence::default()
    };
    checks_by_test(&scratch.repo, &change, &evidence).unwrap().values().any(|checks| !checks)
}

#[test]
fn a_test_checks_something_if_it_or_a_helper_has_a_way_to_fail() {
    for (path, idle, checking) in [
        (PY, "price(1) ¦ assert True", "assert price(1) == 2"),
        (PY, "price(1, 2)", "costs(1, 2)"),
        (PY, "if price(1): print()", "if price(1): raise Wrong"),
        (PY, "if price(1): pass", "if price(1): self.fail()"),
        (JS, "try { price(1) } catch (_) {}", "t.throws(() => price(1));"),
        (TS, "Boolean(price(1));", "expectTypeOf(price(1)).toBeNumber();"),
        (RS, "let _ = price(1).unwrap() == 2;", "if price(1) != 2 { panic!() }"),
        (GO, "if F() != 2 { t.Logf(\"no\") }", "switch F() { case 1: t.Error(\"no\") }"),
    ] {
        assert!(checks_nothing(path, idle), "{idle}");
        assert!(!checks_nothing(path, checking), "{checking}");
    }
}
