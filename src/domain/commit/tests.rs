//! Which words become a commit's subject, and in what style.

use proptest::prelude::*;

use super::{style::Style, subject::MessageInputs};
use crate::domain::{
    conversation::closing::closed_issues,
    diff::{Content, Diff, FileDiff, FileStatus},
    request::Request,
    testing::{seeded, soup},
};

const LONG: &str = "The second page of every listing in the shop starts at the wrong row and that has \
                    annoyed our customers";

fn message(history: &[&str], request: &str, account: &str) -> (String, String) {
    let file = |path: &str| FileDiff {
        path: path.to_owned(),
        status: FileStatus::Modified,
        content: Content::Text,
        hunks: Vec::new(),
    };
    let diff = &Diff { files: vec![file("tests/test_paging.py"), file("shop/paging.py")] };
    let request: &Request = &request.parse().unwrap();
    let message_inputs = MessageInputs { request, account, diff, style: Style::of(history) };
    let (subject, body) = message_inputs.subject_and_body();
    (subject, body.to_owned())
}

#[test]
fn the_subject_follows_most_of_the_history() {
    for (history, expected) in [
        (&[][..], "Fix the first page"),
        (&["feat(api): add paging", "docs: explain it", "Tidy up"], "fix: fix the first page"),
        (&["net/http: add paging", "all: tidy up"], "shop: fix the first page"),
        (&["[api] Add paging.", "[docs] Explain it."], "[shop] Fix the first page."),
        (&["add paging", "tidy up", "feat: Add more"], "fix the first page"),
    ] {
        assert_eq!(message(history, "please fix the first page", "Done.").0, expected);
    }
    let proposed = "COMMIT: fix(paging): Start at 1";
    assert_eq!(message(&["feat: add paging"], "fix it", proposed).0, "fix(paging): start at 1");
}

#[test]
fn a_long_request_is_never_cut_short() {
    let clause = format!("Fix the page offset, because {LONG}");
    for (request, account, expected) in [
        (LONG, "It works.\n**Commit:** `Count pages from 1`", "Count pages from 1"),
        (
            LONG,
            "I fixed the offset of the first page. It was off by one.",
            "Fix the offset of the first page",
        ),
        (&clause, "Done.", "Fix the page offset"),
        (LONG, "Done.", "Update shop/paging.py and 1 other file"),
    ] {
        assert_eq!(message(&[], request, account), (expected.to_owned(), request.to_owned()));
    }
    assert_eq!(message(&[], "fix #7\n\nSoon.", ""), ("Fix #7".to_owned(), "Soon.".to_owned()));
}

#[test]
fn the_coder_cannot_make_git_or_github_act() {
    for subject in [
        "Fix paging, closes #12",
        "Fixes GH-12",
        "Fixes https://github.com/a/b/issues/1",
        "Thank @owner",
        "Fix paging [skip ci]",
        "Signed-off-by: Ann",
        "fixup! Add paging",
        "Fix \u{202e}paging",
    ] {
        assert_eq!(message(&[], "fix it", &format!("COMMIT: {subject}")).0, "Fix it", "{subject}");
    }
    assert!(closed_issues(&message(&["fix: a"], "#12 is back kind: bugfix", "").0).is_empty());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_subject_is_one_short_line_that_closes_nothing(
        account in soup("COMMIT: ¦Fixed ¦fixes ¦fix: ¦#1¦the long word ¦é¦. ¦`¦\n", 30),
    ) {
        let (subject, _) = message(&["fix: a"], LONG, &account);
        prop_assert!(subject.chars().count() <= 72 && subject.lines().count() == 1);
        prop_assert!(closed_issues(&subject).is_empty());
    }
}
