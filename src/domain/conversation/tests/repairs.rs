//! The four `fix` commands, as people word them.

use proptest::{prelude::*, sample::select};

use super::commands::find;
use crate::domain::{
    conversation::{command::Command, repair::Repair},
    testing::seeded,
};

fn read(message: &str) -> Option<Command> {
    find(&format!("/atlasbot {message}"))
}

const WORDINGS: [(Repair, &str); 4] = [
    (
        Repair::Ci,
        "fix ci¦fix the failing CI¦Fix CI.¦fix `ci`¦fix: ci¦can you fix the CI failures?¦\
         make CI green¦get the checks to pass¦fix the broken build¦fix ci\nThe lint job is red",
    ),
    (
        Repair::Comments,
        "fix comments¦address the review comments¦please address all of the feedback, thanks¦\
         address this comment¦fix the reviewers' comments¦resolve the open threads¦\
         apply the requested changes",
    ),
    (
        Repair::Conflicts,
        "fix conflicts¦resolve the conflicts¦fix the merge conflict 🙏¦resolve conflicts with main¦\
         could you please resolve the merge conflicts on this PR",
    ),
    (
        Repair::Coverage,
        "fix coverage¦add the missing tests¦write missing unit tests¦improve test coverage",
    ),
];

fn wordings() -> impl Iterator<Item = (Repair, &'static str)> {
    WORDINGS.into_iter().flat_map(|(repair, all)| all.split('¦').map(move |it| (repair, it)))
}

#[test]
fn a_plain_wording_means_the_command() {
    for (repair, message) in wordings() {
        assert_eq!(read(message), Some(Command::Repair(repair)), "{message}");
    }
}

#[test]
fn another_object_leaves_it_a_request() {
    for message in [
        "fix cli",
        "fix the CI badge",
        "fix the comment",
        "fix the comment parser",
        "fix commits",
        "fix comments in parser.py",
        "fix the comments:\n- the first\n- the second",
        "fix the failing tests",
        "fix the threads",
        "fix coverage\nscope: ci",
        "resolve the conflict between the two flags",
        "add tests",
        "add the missing tests for `offset`",
        "add comments",
    ] {
        assert_eq!(read(message), Some(Command::Atlas(message.into())), "{message}");
    }
}

#[test]
fn a_slip_gets_the_line_to_copy_and_a_remark_starts_nothing() {
    for (message, name) in [
        ("fix-ci", "fix ci"),
        ("fxi ci", "fix ci"),
        ("ci", "fix ci"),
        ("fix comment", "fix comments"),
        ("adress the review comments", "fix comments"),
        ("fix conflcits", "fix conflicts"),
        ("fix_coverage", "fix coverage"),
    ] {
        assert_eq!(read(message), Some(Command::NearMiss(name)), "{message}");
    }
    assert_eq!(find("LGTM /atlasbot fix ci"), Some(Command::NearMiss("fix ci")));
    for message in ["will fix the CI", "I'll address the comments", "resolved the conflicts"] {
        assert_eq!(read(message), None, "{message}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_wording_survives_an_object_of_its_own(
        (_, wording) in select(Vec::from_iter(wordings().filter(|(_, it)| !it.contains('\n')))),
        object in " (in |for |of )?[a-z]{1,8}\\.(py|rs)",
    ) {
        let command = read(&format!("{wording}{object}"));
        prop_assert!(!matches!(command, Some(Command::Repair(_))));
    }
}
