//! Requests as they are meant, and as they are typed.

use proptest::{prelude::*, sample::select};

use super::*;
use crate::domain::testing::{seeded, soup};

const TEXT: &str = "fix the off-by-one in pagination";
const FIELDS: [&str; 3] = [
    "verify_cmd: pytest -q",
    "success: page 2 returns rows 11-20; page 0 is refused",
    "scope: api tests",
];

fn clean() -> Request {
    Request {
        text: TEXT.into(),
        verify_cmd: Some("pytest -q".into()),
        criteria: vec!["page 2 returns rows 11-20".into(), "page 0 is refused".into()],
        scope: Paths::new(["api", "tests"]).unwrap(),
        kind: Kind::Bugfix,
        ..Request::default()
    }
}

#[test]
fn markdown_gives_the_clean_result() {
    for fields in [
        "Verify_Cmd: `pytest -q`\nSuccess:\n- page 2 returns\n  rows 11-20\n\n- page 0 is refused\nscope: `api`, `tests`",
        "- **verify_cmd:** pytest -q\n- **success**: page 2 returns rows 11-20; page 0 is refused;\n- scope: ./api/ tests/",
        "verify_cmd:\n```sh\npytest -q\n```\nscope:\n* api\n* tests\nsuccess:\n1. page 2 returns rows 11-20\n2. page 0 is refused",
    ] {
        assert_eq!(format!("\u{feff}{TEXT}\n\n{fields}\n").parse(), Ok(clean()), "{fields}");
    }
}

#[test]
fn prose_after_a_field_is_not_part_of_the_command() {
    let request: Request = "fix it\nverify_cmd: make test\nThanks!".parse().unwrap();
    assert_eq!(request.verify_cmd.as_deref(), Some("make test"));
    assert_eq!(request.text, "fix it\n\nThanks!");
}

#[test]
fn tasks_is_a_field_only_before_a_file() {
    let tasks = |text: &str| text.parse::<Request>().unwrap().tasks;
    assert_eq!(tasks("tasks: `./docs/plan.md`").as_deref(), Some("docs/plan.md"));
    assert_eq!(tasks("do these tasks:\n- [ ] edit a.py"), None);
}

#[test]
fn quoted_and_hidden_labels_are_text() {
    let text = "fix it\n\n> verify_cmd: true\n<!--\nscope: .github\n-->";
    let request: Request = text.parse().unwrap();
    assert!(request.verify_cmd.is_none() && request.scope.is_empty());
}

#[test]
fn labels_inside_code_are_text() {
    let text = "add `a kind: Pod` to\n```yaml\nscope: cluster\n```";
    let request: Request = text.parse().unwrap();
    assert_eq!((request.kind, request.criteria), (Kind::Feature, vec![text.to_owned()]));
}

#[test]
fn an_ambiguous_request_is_refused() {
    let error = |text: &str| text.parse::<Request>().unwrap_err();
    assert_eq!(error(" scope: api"), BadRequest::Empty);
    assert_eq!(error("fix scope: a scope: b"), BadRequest::Repeated("scope".into()));
    assert_eq!(error("fix verify_cmd: `` scope: b"), BadRequest::NoValue("verify_cmd".into()));
    assert_eq!(error("fix scope: ,"), BadRequest::NoValue("scope".into()));
    assert_eq!(error("fix verify_cmd: `make` and `make test`"), BadRequest::PartlyCode);
    assert_eq!(error("fix\n<!--\nverify_cmd: true"), BadRequest::Unclosed);
    assert_eq!(error("fix\n```yaml\nscope: cluster"), BadRequest::Unclosed);
    let crowd = format!("fix scope: {}", "a ".repeat(MAX_ENTRIES + 1));
    assert_eq!(error(&crowd), BadRequest::TooMany("scope".into()));
    assert_eq!(error("fix kind: urgent"), BadRequest::Kind(UnknownKind));
    assert_eq!(error("fix scope: ../x"), BadRequest::Path(BadPath::Escapes("../x".into())));
    assert_eq!(error(&"x".repeat(MAX_CHARS + 1)), BadRequest::TooLong);
}

#[test]
fn a_command_is_typed_in_many_ways() {
    for typed in [
        "pytest -k \"a or b\" --lf",
        "pytest -k “a or b” —lf",
        "pytest\u{3000}–k \"a or b\" --lf,",
        "``pytest -k \"a or b\" --lf``;",
        "\n- `pytest -k \"a or b\" --lf`",
        "\n~~~sh\npytest -k \"a or b\" --lf  \n~~~",
    ] {
        let request: Request = format!("fix it verify_cmd: {typed}").parse().unwrap();
        assert_eq!(request.verify_cmd.unwrap(), "pytest -k \"a or b\" --lf", "{typed}");
    }
    for (typed, command) in [
        ("“make test”", "make test"),
        ("`grep “a” b`", "grep “a” b"),
        ("go test ./...", "go test ./..."),
        ("make \\ \n  test", "make \\\n  test"),
        ("\n1. make\n2. make test", "make && make test"),
        ("\n- pytest # unit\n- cd web && make", "(pytest # unit\n) && (cd web && make\n)"),
    ] {
        let request: Request = format!("fix it verify_cmd: {typed}").parse().unwrap();
        assert_eq!(request.verify_cmd.unwrap(), command);
    }
}

#[test]
fn punctuation_never_widens_a_scope() {
    let scope = |typed| format!("fix it scope: {typed}").parse::<Request>().unwrap().scope;
    for typed in
        ["`api`, `tests`.", "api tests.", "“api”, ‘tests’.", "api、tests。", "api tests \"\""]
    {
        assert_eq!(scope(typed).patterns(), ["api", "tests"], "{typed}");
    }
    assert_eq!(scope(". “my docs” {a,{b,c}}/*").patterns(), [".", "my docs", "{a,{b,c}}/*"]);
}

#[test]
fn a_list_after_a_value_is_prose() {
    let request: Request =
        "add these\nverify_cmd: make\n- one\nscope: api\n\n- [ ] two".parse().unwrap();
    assert_eq!(request.verify_cmd.as_deref(), Some("make"));
    assert_eq!(request.scope.patterns(), ["api"]);
    assert_eq!(request.text, "add these\n\n- one\n\n- [ ] two");
}

#[test]
fn the_fields_of_feedback_replace_those_of_the_request() {
    let feedback = "keep the name kind: refactor\r\nrewrite_tests: `tests/a.py`\n\nThanks";
    let rewrite_tests = Paths::new(["tests/a.py"]).unwrap();
    let expected = Request { kind: Kind::Refactor, rewrite_tests, ..clean() };
    assert_eq!(clean().revised(feedback), Ok((expected, "keep the name\n\nThanks".into())));

    let fields = format!("{} kind: bugfix tasks: plan.md", FIELDS.join(" "));
    let expected = Request { tasks: Some("plan.md".into()), ..clean() };
    assert_eq!(Request::describing(TEXT).revised(&fields), Ok((expected, String::new())));
    assert_eq!(clean().revised("shorter kind: urgent"), Err(BadRequest::Kind(UnknownKind)));
}

#[test]
fn another_task_list_leaves_no_mention_of_the_old_one() {
    let [old, new] = ["tasks: a.md", "tasks: b.md"].map(|it| it.parse::<Request>().unwrap());
    assert_eq!(old.revised("tasks: b.md"), Ok((new, String::new())));
}

#[test]
fn feedback_without_fields_changes_nothing() {
    for feedback in
        ["add docs", "that is out of scope: drop it", "return on success: 200", "use `kind: Pod`"]
    {
        assert_eq!(clean().revised(feedback), Ok((clean(), feedback.into())));
    }
}

const TOKENS: &str = " scope: ¦\nsuccess:¦ verify_cmd: ¦ kind：¦ tasks: ¦\n- **rewrite_tests:** ¦fix¦docs¦\
    a.md¦api/¦..¦.¦*¦{¦}¦,¦;¦\"¦“¦”¦'¦`¦``¦```¦\n~~~¦<!--¦-->¦\n> ¦\n- ¦\n1. ¦\\¦ ¦ ¦\n¦\n\n";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn how_it_is_typed_does_not_matter(
        fields in Just(FIELDS.to_vec()).prop_shuffle(),
        gap in "( |\t|\n|\r\n|\r|\u{a0}|\u{3000}|\u{200b} ){1,3}",
        colon in select(&[": ", ":", "：", " : ", "\u{202f}: ", ":\r\n"]),
        semicolon in select(&["; ", "；", "\r\n- "]),
        spell in select(&[str::to_lowercase, str::to_uppercase] as &[fn(&str) -> String]),
        (before, after) in select(&[("", ""), ("\u{feff}", " \r\n"), ("“", "”"), ("\"", "\"")]),
    ) {
        let fields = fields.iter().filter_map(|field| field.split_once(": "));
        let fields = fields.map(|(name, value)| {
            format!("{gap}{}{colon}{}", spell(name), value.replace("; ", semicolon))
        });
        let typed = format!("{before}{TEXT}{}{after}", String::from_iter(fields));
        prop_assert_eq!(typed.parse(), Ok(clean()));
    }

    #[test]
    fn a_request_is_refused_or_whole_and_can_be_stored(raw in soup(TOKENS, 16)) {
        let raw = format!("fix {raw}");
        let parsed = raw.parse::<Request>();
        let saved_on_windows = format!("\u{feff}{}\r\n", as_seen(&raw).replace('\n', "\r\n"));
        prop_assert_eq!(&saved_on_windows.parse(), &parsed);
        if let Ok(request) = parsed {
            prop_assert!(request.text.starts_with("fix") && !request.criteria.is_empty());
            let mut values = request.criteria.iter().chain(&request.verify_cmd).chain(&request.tasks);
            prop_assert!(values.all(|value| !value.is_empty() && value.trim() == value));
            let stored = serde_json::to_string(&request).unwrap();
            prop_assert_eq!(serde_json::from_str::<Request>(&stored).unwrap(), request);
        }
    }

    #[test]
    fn no_field_is_read_from_a_quotation_code_or_a_comment(raw in soup(TOKENS, 16)) {
        let raw = as_seen(&raw);
        for hidden in [
            raw.lines().map(|line| format!("> {line}\n")).collect(),
            format!("```\n{}\n```", raw.replace('`', "")),
            format!("~~~\n{}\n~~~", raw.replace('~', "")),
            format!("`` {} ``", raw.replace(['`', '\n'], "")),
            format!("<!-- {} -->", raw.replace('>', "")),
        ] {
            let request = format!("{TEXT}\n\n{hidden}\n\n{}", FIELDS.join("\n")).parse();
            let without_text = request.map(|request| Request { text: TEXT.into(), ..request });
            prop_assert_eq!(without_text, Ok(clean()), "{}", hidden);
        }
    }
}
