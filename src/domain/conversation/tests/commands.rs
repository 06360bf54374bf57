//! Commands as they are meant, and as they are typed.

use proptest::{prelude::*, sample::select};

use crate::domain::{
    conversation::{address::Names, command::Command, manual},
    testing::{seeded, soup},
};

pub fn find(comment: &str) -> Option<Command> {
    Command::find(comment, &Names::new("atlasbot", None))
}

fn read(message: &str) -> Option<Command> {
    find(&format!("@atlasbot {message}"))
}

pub fn approval(unverified: bool) -> Option<Command> {
    Some(Command::Approve { id: "3f9c2ab71e04".parse().unwrap(), unverified })
}

#[test]
fn every_example_is_read_as_its_own_command() {
    for entry in manual::COMMANDS {
        let command = read(entry.example).unwrap();
        assert_ne!(command, Command::NearMiss(entry.word()));
        assert_eq!(command.word(), entry.word());
    }
}

#[test]
fn approval_is_exact() {
    assert_eq!(read("APPROVE   `3F9C2AB71E04`.\r\nThanks!"), approval(false));
    assert_eq!(read("approve 3f9c2ab71e04 --unverified"), approval(true));
    assert_eq!(read("approve --unverified 3f9c2ab71e04"), approval(true));
    assert_eq!(read("approve 3f9c2ab71e04\n--unverified"), approval(false));
    for message in [
        "approve",
        "approve 3f9c",
        "approve 3f9c2ab71e04?",
        "approve 3f9c2ab71e04 once CI passes",
        "approve 3f9c2ab71e04 --force",
        "aprove 3f9c2ab71e04",
        "approved",
        "lgtm",
    ] {
        assert_eq!(read(message), Some(Command::NearMiss("approve")), "{message}");
    }
}

#[test]
fn fix_alone_means_the_findings_and_with_an_object_is_a_request() {
    assert_eq!(read("fix"), Some(Command::Fix(None)));
    assert_eq!(read("fix\n\nOn Monday you wrote:\n> a finding"), Some(Command::Fix(None)));
    assert_eq!(read("please fix this!"), Some(Command::Fix(None)));
    assert_eq!(read("fix 5d41402a"), Some(Command::Fix("5d41402a".parse().ok())));
    assert_eq!(read("fix the Pager"), Some(Command::Atlas("fix the Pager".into())));
}

#[test]
fn learn_needs_a_topic() {
    assert_eq!(read("Please learn: VAT rules"), Some(Command::Learn("VAT rules".into())));
    assert_eq!(read("learn"), Some(Command::NearMiss("learn")));
    assert_eq!(read("learn is slow?"), Some(Command::Question("learn is slow?".into())));
    assert_eq!(read("/learn this"), Some(Command::Plugin("/learn this".into())));
}

#[test]
fn setup_is_a_command_only_when_it_has_no_other_object() {
    for message in ["setup", "Please setup the tests.", "setup\n\nSent from my phone"] {
        assert_eq!(read(message), Some(Command::Setup), "{message}");
    }
    assert_eq!(read("setup the database pool lazily"), Some(Command::NearMiss("atlas")));
    assert_eq!(read("setpu"), Some(Command::NearMiss("setup")));
    assert_eq!(read("setup is slow?"), Some(Command::Question("setup is slow?".into())));
    assert_eq!(read("/setup now"), Some(Command::Plugin("/setup now".into())));
}

#[test]
fn free_text_is_a_request_a_question_or_nothing() {
    let request = "please add a test\nscope: tests";
    assert_eq!(read(request), Some(Command::Atlas(request.into())));
    for question in ["is this safe?", "why is it slow", "これは安全ですか？"] {
        assert_eq!(read(question), Some(Command::Question(question.into())));
    }
    for chatter in ["thanks", "nice work!", "hello", "👍", "please"] {
        assert_eq!(read(chatter), None, "{chatter}");
    }
}

#[test]
fn a_command_without_what_it_needs_is_a_near_miss() {
    assert_eq!(read("verify_cmd:"), Some(Command::NearMiss("verify_cmd")));
    assert_eq!(read("revise"), Some(Command::NearMiss("revise")));
    assert_eq!(read("dismiss 5d41402a"), Some(Command::NearMiss("dismiss")));
    assert_eq!(read("reveiw"), Some(Command::NearMiss("review")));
}

#[test]
fn the_test_command_keeps_its_case_and_loses_its_backticks() {
    for answer in ["verify_cmd: `make TEST=1`", "resume verify_cmd: make TEST=1"] {
        assert_eq!(read(answer), Some(Command::Clarify("make TEST=1".into())));
    }
}

#[test]
fn chatter_does_not_hide_a_later_command() {
    assert_eq!(read("thanks\n@atlasbot review"), Some(Command::Review { full: false }));
    assert_eq!(read(""), Some(Command::Help));
}

#[test]
fn keyboards_change_no_command() {
    for (typed, clean) in [
        ("approve “3f9c2ab71e04” —unverified", "approve 3f9c2ab71e04 --unverified"),
        ("approve:3f9c2ab71e04\u{200b}。", "approve 3f9c2ab71e04"),
        ("**review** –full", "review full"),
        ("status？", "status"),
        ("fix \r\n \r\nSent from my phone", "fix"),
        ("fix this? 🙏", "fix"),
        ("dismiss 5d41402a：it is checked", "dismiss 5d41402a it is checked"),
        ("verify_cmd:make", "verify_cmd: make"),
        ("verify_cmd : make", "verify_cmd: make"),
        ("**verify_cmd:** make", "verify_cmd: make"),
    ] {
        assert!(!matches!(read(clean), None | Some(Command::NearMiss(_))), "{clean}");
        assert_eq!(read(typed), read(clean), "{typed}");
    }
}

#[test]
fn a_colon_inside_a_name_splits_nothing() {
    assert_eq!(read("/review:deep now"), Some(Command::Plugin("/review:deep now".into())));
    let question = "memory::Entry is what?";
    assert_eq!(read(question), Some(Command::Question(question.into())));
}

const TOKENS: &str = "approve ¦approve ¦3f9c2ab71e04¦3f9c2ab71e04¦ --unverified¦aprove¦lgtm¦please ¦fix¦\
                      3f9c¦ if¦ ¦\n¦\n\n¦`¦*¦“¦”¦:¦：¦?¦.";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_approval_is_the_word_and_the_id_and_no_other_word(
        opening in "(approve )?",
        rest in soup(TOKENS, 5),
    ) {
        let message = opening + &rest;
        if let Some(Command::Approve { id, unverified }) = read(&message) {
            let seen = crate::domain::typing::as_seen(&message).to_lowercase();
            let (_, after) = seen.split_once("approve").unwrap();
            let line = after.lines().find(|line| line.contains(id.as_ref())).unwrap();
            prop_assert_eq!(unverified, line.contains("unverified"));
            let others = line.replacen(id.as_ref(), "", 1).replace("unverified", "");
            prop_assert!(!others.contains(char::is_alphanumeric));
        }
    }

    #[test]
    fn every_example_is_read_however_it_is_typed(
        example in select(Vec::from_iter(manual::COMMANDS.iter().map(|entry| entry.example))),
        before in "\u{feff}?(Thanks\\. ?\r?\n|> quoted\r\n\r\n)?[ \u{a0}]?",
        name in "[@/](atlasbot|AtlasBot)([ \t\u{a0}\u{3000}]{1,2}|[:,：，] ?)(please )?",
        gap in "[ \t\u{a0}\u{3000}]{1,2}",
        spell in select(&[str::to_lowercase, str::to_uppercase] as &[fn(&str) -> String]),
        after in "[ \u{a0}\u{200b}]{0,2}(\r\n)?",
    ) {
        let (word, rest) = example.split_once(' ').unwrap_or((example, ""));
        let typed = format!("{before}{name}{}{gap}{rest}{after}", spell(word));
        prop_assert_eq!(find(&typed), read(example));
    }
}

#[test]
fn apply_is_a_command_only_with_the_id_of_some_advice() {
    assert_eq!(read("apply `7c1e90ab` please"), Some(Command::Apply("7c1e90ab".parse().unwrap())));
    assert_eq!(read("Advise."), Some(Command::Advise));
    for message in ["apply 3f9c2ab71e04", "apply", "apply it"] {
        assert_eq!(read(message), Some(Command::NearMiss("approve")), "{message}");
    }
    let (request, question) = ("apply 7c1e90ab to `list`", "advise me: is this safe?");
    assert_eq!(read(request), Some(Command::Atlas(request.into())));
    assert_eq!(read(question), Some(Command::Question(question.into())));
}
