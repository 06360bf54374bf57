//! Related code in each language, beside namesakes that have nothing to do with the change.

use proptest::prelude::*;

use super::*;
use crate::{
    domain::testing::{seeded, soup},
    git::testing::Scratch,
};

fn found(before: &[(&str, &str)], after: &[(&str, &str)], cap: usize) -> Vec<String> {
    let scratch = Scratch::new();
    let (base, head) = (scratch.commit(before), scratch.commit(after));
    let diff = scratch.repo.diff(&base, &head).unwrap();
    let excerpts = related(&scratch.repo, &head, &diff, &ScopeCache::default(), cap).unwrap();
    let describe = |it: Excerpt| format!("{:?} {} {}:{}", it.relation, it.symbol, it.path, it.line);
    excerpts.into_iter().map(describe).collect()
}

/// Each case is a title, the expected excerpts, and files that each begin with `--- path`. In a
/// file, `«old|new»` is the change.
#[test]
fn calls_are_followed_through_scopes_and_imports() {
    let edit = crate::domain::text::pattern(r"«([^|»]*)\|([^»]*)»");
    let mut wrong = Vec::new();
    for case in include_str!("cases.txt").split("=== ").skip(1) {
        let mut sections = case.split("--- ").map(|it| it.split_once('\n').unwrap());
        let (title, expected) = sections.next().unwrap();
        let files = Vec::from_iter(sections);
        let [before, after] = ["$1", "$2"]
            .map(|side| Vec::from_iter(files.iter().map(|(_, text)| edit.replace_all(text, side))));
        let [before, after] = [&before, &after]
            .map(|texts| Vec::from_iter(files.iter().zip(texts).map(|(it, text)| (it.0, &**text))));
        let mut found = found(&before, &after, 10_000);
        found.sort();
        if found != Vec::from_iter(expected.lines()) {
            wrong.push(format!("{title}: {found:#?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn what_the_diff_shows_is_not_repeated_and_callers_are_the_last_to_go() {
    let page = |middle| {
        let half = "    rows = rows[:]\n".repeat(6);
        format!("def page(rows):\n{half}    rows = {middle}\n{half}")
    };
    let before = [("a.py", &*page("1")), ("b.py", "import a\ndef index():\n    a.page([])\n")];
    let after = [("a.py", &*page("2"))];
    let expected = ["Changed page a.py:1", "Changed page a.py:12", "Caller page b.py:2"];
    assert_eq!(found(&before, &after, 10_000), expected);
    assert_eq!(found(&before, &after, 50), expected[2..]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..seeded() })]

    #[test]
    fn any_text_gives_lines_that_it_has(
        extension in "py|js|ts|rs|go",
        text in soup(
            "def a¦class a¦fn a¦func a¦function a¦impl a¦use ¦from . ¦import ¦export ¦a¦b¦self¦\
             super¦*¦.¦::¦(¦)¦{¦}¦:¦ = ¦;¦\n¦\n    ¦é",
            40,
        ),
    ) {
        let (own, other) = (format!("a.{extension}"), format!("b.{extension}"));
        for excerpt in found(&[(&own, "a()\n"), (&other, &text)], &[(&own, &text)], 10_000) {
            let line: usize = excerpt.rsplit(':').next().unwrap().parse().unwrap();
            prop_assert!((1..=text.lines().count()).contains(&line));
        }
    }
}
