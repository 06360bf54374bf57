//! The lenses over real commits, with real parsers and tools in a real sandbox.

use std::collections::HashSet;

use tokio_util::sync::CancellationToken;

use super::{Context, check, sarif_tools};
use crate::{
    domain::{
        change::{Change, Subject},
        finding::{Finding, Gap},
        policy::Policy,
    },
    git::testing::Scratch,
    sandbox::{LazySandbox, Sandbox, Settings},
};

type Files<'a> = &'a [(&'a str, &'a str)];

const NOTHING: [&str; 0] = [];

struct Case {
    subject: Subject,
    request: &'static str,
    policy: Policy,
    sandbox: LazySandbox,
}

struct Seen {
    findings: Vec<Finding>,
    gaps: Vec<Gap>,
}

impl Case {
    fn pull_request() -> Self {
        Self {
            subject: Subject::PullRequest,
            request: "change",
            policy: Policy::default(),
            sandbox: LazySandbox::new(|| None),
        }
    }

    fn candidate(request: &'static str) -> Self {
        Self { subject: Subject::Candidate, request, ..Self::pull_request() }
    }

    fn sandboxed() -> Self {
        Self {
            sandbox: LazySandbox::new(|| Some(Sandbox::probe(&Settings::default(), &[]).unwrap())),
            ..Self::pull_request()
        }
    }

    fn with_tools(tools: &[&str]) -> Self {
        let mut case = Self::sandboxed();
        case.policy.sast.tools = tools.iter().map(|&tool| tool.to_owned()).collect();
        case
    }

    fn examine(&self, before: Files, after: Files) -> Seen {
        let scratch = Scratch::new();
        let (base, head) = (scratch.commit(before), scratch.commit(after));
        let (diff, request) =
            (scratch.repo.diff(&base, &head).unwrap(), self.request.parse().unwrap());
        let change = Change {
            subject: self.subject,
            base: &base,
            head: &head,
            diff: &diff,
            request: &request,
            targets: &[],
        };
        let context = Context {
            repo: &scratch.repo,
            policy: &self.policy,
            policy_commit: &base,
            sandbox: &self.sandbox,
            symbols: &Default::default(),
            cancel: &CancellationToken::new(),
        };
        let (findings, gaps) = match self.policy.sast.tools.is_empty() {
            true => check(&context, &change).unwrap(),
            false => sarif_tools(&context, &change, &scratch.checkout(&head), |job| job),
        };
        Seen { findings, gaps }
    }

    /// One line for each finding. There must be no gap.
    fn finds(&self, before: Files, after: Files) -> Vec<String> {
        let Seen { findings, gaps } = self.examine(before, after);
        assert_eq!(gaps, []);
        let line = |it: &Finding| {
            format!("{} {} {}", it.severity, it.rule, it.location().unwrap_or_default())
        };
        findings.iter().map(|finding| line(finding).trim().to_owned()).collect()
    }
}

fn token() -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    format!("ghp_{}", (0..36).map(|_| rng.alphanumeric()).collect::<String>())
}

#[test]
fn a_candidate_must_change_something_and_stay_in_bounds() {
    assert_eq!(Case::candidate("fix it").finds(&[("a.txt", "a")], &[]), ["HIGH empty-change"]);

    let files =
        [("api/a.txt", "a"), ("web/b.txt", "b"), ("api/AGENTS.md", "c"), (".github/ci.yml", "d")];
    assert_eq!(
        Case::candidate("change scope: api .github/ci.yml").finds(&[], &files),
        ["HIGH protected-path api/AGENTS.md", "HIGH out-of-scope web/b.txt"]
    );
    assert_eq!(Case::pull_request().finds(&[], &files), NOTHING);
}

#[test]
fn a_new_credential_is_critical_outside_test_data_and_never_repeated() {
    let line = format!("os.system('login {} ' + user)\n", token());
    let files = [("app.py", &*format!("import os\n{line}")), ("tests/data/login.txt", &line)];
    let case = Case::pull_request();
    assert_eq!(
        case.finds(&[], &files),
        [
            "CRITICAL credential app.py:2",
            "HIGH python-shell-injection app.py:2",
            "MEDIUM credential tests/data/login.txt:1"
        ]
    );
    assert!(!format!("{:?}", case.examine(&[], &files).findings).contains(&token()[4..]));
}

#[test]
fn what_is_moved_re_indented_or_merely_nearby_is_not_introduced() {
    let old = format!("key = '{}'\nsubprocess.run(command, shell=True)\neval(text)\n", token());
    let before = [("a.py", &*old)];
    let indented = format!("def run():\n    {}\n", old.trim_end().replace('\n', "\n    "));
    let rewrapped =
        old.replace("(command, shell=True)", "(\n    command,\n    shell=True,\n    timeout=5,\n)");
    let case = Case::pull_request();
    assert_eq!(case.finds(&before, &[("a.py", &indented)]), NOTHING);
    assert_eq!(case.finds(&before, &[("a.py", &rewrapped)]), NOTHING);
    assert_eq!(case.finds(&before, &[("a.py", "import b\n"), ("b.py", &old)]), NOTHING);
    assert_eq!(
        case.finds(&before, &[("a.py", &format!("{old}eval(text)\n"))]),
        ["HIGH python-eval a.py:4"]
    );
}

#[test]
fn one_added_argument_can_make_an_old_call_dangerous() {
    let call = |extra| format!("subprocess.run(\n    command,\n{extra}    check=True,\n)\n");
    let found =
        Case::pull_request().finds(&[("a.py", &call(""))], &[("a.py", &call("    shell=True,\n"))]);
    assert_eq!(found, ["HIGH python-shell-injection a.py:3"]);
}

#[test]
fn dangerous_code_in_tests_does_not_block_and_a_comment_excuses_nothing() {
    let files = [
        ("a.ts", "eval(text as string); // ast-grep-ignore\n"),
        ("tests/test_a.py", "eval(text)\n"),
        (
            "src/a.rs",
            "#[cfg(test)]\nmod tests { fn f() { b.danger_accept_invalid_certs(true); } }\n",
        ),
    ];
    assert_eq!(
        Case::pull_request().finds(&[], &files),
        [
            "HIGH js-eval a.ts:1",
            "LOW rust-tls-unverified src/a.rs:2",
            "LOW python-eval tests/test_a.py:1"
        ]
    );
}

#[test]
fn a_finding_keeps_its_id_when_its_line_moves_and_twins_have_their_own() {
    let ids = |text| {
        Case::pull_request()
            .examine(&[], &[("a.py", text)])
            .findings
            .into_iter()
            .map(|it| it.id)
            .collect::<HashSet<_>>()
    };
    assert_eq!(ids("eval(a)\neval(a)\n").len(), 2);
    assert_eq!(ids("eval(a)\neval(a)\n"), ids("if b:\n    eval(a)\n\neval(a)\n"));
}

#[test]
fn the_target_branch_adds_and_replaces_rules() {
    let rules = "\u{feff}id: no-sleep\r\nlanguage: python\r\nseverity: error\r\nmessage: Sleeps for $TIME\r\n\
        ignores: ['scripts/**']\r\nrule: {pattern: time.sleep($TIME)}\r\n---\r\n\
        {id: python-eval, language: python, severity: 'off', rule: {kind: call}}\r\n---\r\n\
        {id: no-grammar, language: java, rule: {pattern: a()}}";
    let path = ".github/atlasbot/rules/own.yml";
    let code = "time.sleep(3)\neval(a)\n";
    let after = [(path, ""), ("a.py", code), ("scripts/b.py", code)];
    assert_eq!(Case::pull_request().finds(&[(path, rules)], &after), ["HIGH no-sleep a.py:1"]);

    for broken in ["id: [", "{id: odd, language: python, rule: {kind: no_such_kind}}"] {
        let seen = Case::pull_request().examine(&[(path, broken)], &after);
        assert_eq!((seen.gaps.len(), seen.findings.len()), (1, 2), "{:?}", seen.gaps);
    }
}

#[test]
fn leftovers_and_unaddressed_criteria_never_block() {
    let files = [
        ("notes.md", "Title\n=======\n<<<<<<< ours\n"),
        ("paging.py", "def firstRow():\n    breakpoint()\n"),
    ];
    assert_eq!(
        Case::candidate("fix pagination success: rows start at one; invoices are emailed; all tests pass; 修正する").finds(&[], &files),
        ["MEDIUM criterion-unaddressed", "MEDIUM conflict-marker notes.md:3", "MEDIUM debug-leftover paging.py:2"]
    );
}

#[test]
fn a_syntax_error_blocks_once_the_languages_own_parser_confirms_it() {
    let before = [
        ("a.go", "package a\n"),
        ("a.js", "export {};\n"),
        ("a.py", "pass\n"),
        ("a.rs", "mod b;\n"),
        ("a.ts", ""),
    ];
    let after = [
        ("a.go", "package a\nfunc F( {\n"),
        ("a.js", "let a = ;\n"),
        ("a.py", "def f(:\n"),
        ("a.rs", "fn f() { let a = ; }\n"),
        ("a.ts", "let a: = ;\n"),
    ];
    let severities = |case: Case| {
        case.examine(&before, &after)
            .findings
            .iter()
            .map(|it| it.severity.to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(severities(Case::sandboxed()), ["HIGH", "HIGH", "HIGH", "HIGH", "MEDIUM"]);
    assert_eq!(severities(Case::pull_request()), ["MEDIUM"; 5]);
}

#[test]
fn well_formed_files_need_no_sandbox() {
    let case = Case {
        sandbox: LazySandbox::new(|| panic!("asked for a sandbox")),
        ..Case::pull_request()
    };
    assert_eq!(case.finds(&[], &[("a.py", "pass\n"), ("a.rs", "mod b;\n")]), NOTHING);
}

#[test]
fn old_errors_specimens_and_gaps_in_the_grammar_do_not_block() {
    let before = [("old.py", "def f(:\n")];
    let after = [
        ("old.py", "def f(:\n    pass\n"),
        ("tests/fixtures/broken.py", "def f(:\n"),
        (
            "edition_2015.rs",
            "fn f() { let a = try!(b); let c: Box<Fn() + Send> = d; }\ntrait T { fn g(&[u8]); }\n",
        ),
        ("flow.js", "// @flow\nfunction f(a: number) {}\n"),
    ];
    assert_eq!(
        Case::sandboxed().finds(&before, &after),
        ["MEDIUM syntax-error flow.js:2", "LOW syntax-error tests/fixtures/broken.py:1"]
    );
}

#[test]
fn source_that_a_candidate_makes_unreadable_is_a_gap() {
    let files = [("a.js", "/* \0 */ eval(text);\n")];
    assert_eq!(Case::candidate("change").examine(&[], &files).gaps.len(), 1);
    assert_eq!(Case::pull_request().finds(&[], &files), NOTHING);
}

#[test]
fn ruff_is_heard_on_new_lines_only() {
    let case = Case::with_tools(&["ruff check --select F401 --output-format sarif ."]);
    let before = [("café.py", "import os\nimport re\n")];
    assert_eq!(
        case.finds(&before, &[("café.py", "import re\nimport os\nimport sys\n")]),
        ["HIGH ruff/F401 café.py:3"]
    );
}

#[test]
fn semgrep_is_heard_at_its_rules_level_also_from_a_sub_folder() {
    let rules = "rules: [{id: sleep, languages: [python], severity: WARNING, message: Sleeps, pattern: time.sleep(...)}]";
    let case = Case::with_tools(&[
        "cd api && semgrep scan --config rules.yml --sarif --metrics off --disable-version-check",
    ]);
    let found =
        case.finds(&[("api/rules.yml", rules)], &[("api/a.py", "import time\ntime.sleep(1)\n")]);
    assert_eq!(found, ["MEDIUM semgrep/sleep api/a.py:2"]);
}

#[test]
fn a_tool_that_fails_is_a_gap() {
    let tools = [
        "no-such-analyser",
        "ruff check --config missing.toml --output-format sarif",
        "echo fine",
        "kill -9 $$",
    ];
    let seen = Case::with_tools(&tools).examine(&[], &[("a.py", "pass\n")]);
    assert_eq!(seen.gaps.len(), tools.len());
    assert!(seen.gaps[0].0.contains("status 127"), "{:?}", seen.gaps);
}
