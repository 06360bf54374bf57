//! Plugins' language servers: pyright, which answers for diagnostics, and ours, which publishes them.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::{ATLAS, REVIEW, playing, project, run};
use crate::{
    sim::model::{Model, Reply},
    support::Project,
};

/// Enough for a loaded machine. No test waits for it to pass.
const PATIENCE_MS: u32 = 180_000;

fn with_servers(servers: Value) -> Project {
    let project = project();
    project.git(&["checkout", "-q", "main"]);
    project.commit(&[
        (".agents/plugins/code/plugin.json", &json!({ "lspServers": servers }).to_string()),
        (".agents/plugins/code/server.py", include_str!("language_server.py")),
        ("shop.py", "from paging import offset\n\nprint('🛒', offset(1, 2), old_fault)\n"),
        ("other.py", "def offset():\n    pass\n"),
    ]);
    project.git(&["rebase", "-q", "main", "topic"]);
    project
}

fn trusting(servers: Value) -> Project {
    let project = with_servers(servers);
    project.run(&["plugin", "trust", "code"]).exits(0);
    project
}

fn pyright() -> Project {
    trusting(json!({"pyright": {
        "command": "pyright-langserver",
        "args": ["--stdio"],
        "extensionToLanguage": {".py": "python"},
        "startupTimeout": PATIENCE_MS,
    }}))
}

fn ours(mode: &str) -> Value {
    json!({
        "command": "python3",
        "args": ["${CLAUDE_PLUGIN_ROOT}/server.py", mode],
        "extensionToLanguage": {".md": "markdown"},
        "settings": {"notes": {"tone": "stern"}},
        "startupTimeout": if mode == "hangs" { 200 } else { PATIENCE_MS },
    })
}

/// A model on which `role` makes these calls in its first task.
fn calling(role: &'static str, calls: Vec<Reply>) -> Model {
    playing(role, move |ask| calls.get(ask.nth).cloned().unwrap_or_else(|| Reply::neutral(ask)))
}

fn find(tool: &str, path: &str, line: u32, symbol: &str) -> Reply {
    Reply::call(tool, json!({"path": path, "line": line, "symbol": symbol}))
}

fn edit(path: &str, old: &str, new: &str) -> Reply {
    Reply::call("edit_file", json!({"path": path, "old_text": old, "new_text": new}))
}

fn results(model: &Model, role: &str) -> Vec<String> {
    let asks = model.asks_of(role).into_iter();
    asks.map(|ask| ask.tool_results).max_by_key(Vec::len).unwrap()
}

#[test]
fn pyright_gives_a_critic_definitions_and_references() {
    let calls = vec![
        find("find_definition", "shop.py", 3, "offset"),
        find("find_references", "paging.py", 1, "offset"),
    ];
    let model = calling("security", calls);
    run(&pyright(), REVIEW, &model, &[]).exits(0);
    let [definition, references] = &results(&model, "security")[..] else { panic!() };
    assert!(definition.contains("paging.py:1: def offset(page, size):"), "{definition}");
    assert!(references.contains("shop.py:3: print("), "{references}");
    assert!(!references.contains("other.py"), "{references}");
}

#[test]
fn pyright_tells_the_coder_only_of_the_errors_that_an_edit_caused() {
    let calls = vec![
        edit("shop.py", "\n\nprint", "\n\noffset(1)\nprint"),
        edit("shop.py", "offset(1)\n", "offset(1, 2)\n"),
        Reply::call("shell", json!({"command": "echo 'def limit(size): pass' > limits.py"})),
        Reply::write_file("new.py", "from limits import limit\nlimit()\n"),
        Reply::call(
            "shell",
            json!({"command": "rm new.py limits.py; git show HEAD:shop.py > shop.py"}),
        ),
    ];
    let model = calling("coder", calls);
    run(&pyright(), ATLAS, &model, &[]);
    let [broken, mended, _, new, _] = &results(&model, "coder")[..] else { panic!() };
    assert!(broken.contains("shop.py:3: error: Argument missing"), "{broken}");
    assert!(!broken.contains("old_fault") && !mended.contains("error"), "{broken}{mended}");
    assert!(new.contains("new.py:2: error: Argument missing"), "{new}");
}

#[test]
fn a_server_starts_once_with_its_settings_and_without_keys_or_a_network() {
    let calls = vec![
        Reply::write_file("README.md", "TODO one\n"),
        Reply::write_file("README.md", "# Paging\nTODO one\nTODO two\n"),
        find("find_definition", "README.md", 1, "Paging"),
    ];
    let (listener, mut server) = (TcpListener::bind("127.0.0.1:0").unwrap(), ours("works"));
    server["env"] = json!({"TEST_PORT": listener.local_addr().unwrap().port().to_string()});
    let (project, model) = (trusting(json!({ "notes": server })), calling("coder", calls));
    let settings = [("ATLASBOT_EXTENSIONS__NETWORK", "true")];
    run(&project, ATLAS, &model, &settings).exits(0);
    let [first, second, outside] = &results(&model, "coder")[..] else { panic!() };
    let facts = "error: stern: start 1, keys [], connects False, writes False";
    assert!(
        first.starts_with("<<<") && first.contains(&format!("README.md:1: {facts}")),
        "{first}"
    );
    assert!(second.contains(&format!("README.md:3: {facts}")), "{second}");
    assert!(!second.contains("README.md:2:"), "{second}");
    assert!(outside.contains("server.py:1: [outside the repository]"), "{outside}");
}

#[test]
fn a_server_that_goes_wrong_costs_one_warning() {
    let causes = [
        ("hangs", "it did not answer in time"),
        ("dies", "it stopped (out of cheese)"),
        ("floods", "it sent too much"),
        ("babbles", "what it sent is not the language server protocol"),
        ("missing", "it stopped"),
    ];
    let mut servers = Value::from_iter(causes.map(|(mode, _)| (mode, ours(mode))));
    servers["missing"]["command"] = json!("no-such-server");
    let model = Model::start(|ask| match (ask.role.as_str(), ask.turn) {
        ("coder", 0) => Reply::write_file("README.md", "# Paging\n"),
        ("coder" | "security", ..4) => find("find_references", "README.md", 1, "Paging"),
        _ => Reply::neutral(ask),
    });
    let ran = run(&trusting(servers), ATLAS, &model, &[]).exits(0);
    for (mode, cause) in causes {
        let warning = format!("without the language server {mode}: ");
        assert_eq!(ran.stderr.matches(&warning).count(), 1, "{ran}");
        assert!(ran.stderr.contains(&(warning + cause)), "{ran}");
    }
    assert!(results(&model, "security")[3].contains("Use search"));
}

#[test]
fn a_server_does_not_start_untrusted_or_unneeded() {
    let project = with_servers(json!({"notes": ours("dies")}));
    let model = calling("coder", vec![Reply::write_file("README.md", "# Paging\n")]);
    let ran = run(&project, ATLAS, &model, &[]).exits(0).says("is not trusted");
    assert!(!ran.stderr.contains("cheese"), "{ran}");
    assert!(model.asks().iter().all(|ask| !ask.tools().contains(&"find_definition")));

    project.run(&["plugin", "trust", "code"]).exits(0).says("notes, for .md: python3");
    let model = Model::neutral();
    let ran = run(&project, REVIEW, &model, &[]).exits(0);
    assert!(!ran.stderr.contains("cheese"), "{ran}");
    assert!(model.asks_of("correctness")[0].tools().contains(&"find_definition"));
}
