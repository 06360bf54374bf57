//! The built-in agent's tools, on a real worktree and in the real sandbox.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use super::{ATLAS, REVIEW, candidate_file, playing, project, run};
use crate::sim::model::{KEY, Model, Reply};

/// A model whose `role` makes `calls`, all in its first reply.
fn calling(role: &'static str, calls: &[(&str, Value)]) -> Model {
    let calls: Vec<_> =
        calls.iter().map(|(name, input)| (name.to_string(), input.clone())).collect();
    playing(role, move |ask| match ask.turn {
        0 => Reply::Calls(calls.clone()),
        _ => Reply::neutral(ask),
    })
}

fn results(model: &Model, role: &str) -> Vec<String> {
    model.asks_of(role).swap_remove(1).tool_results
}

#[test]
fn a_critic_can_look_and_nothing_else() {
    let project = project();
    project.commit(&[("docs/long.md", &"a line of prose\n".repeat(3000))]);
    let model = calling(
        "security",
        &[
            ("list_files", json!({})),
            ("search", json!({"pattern": r"page \*"})),
            ("read_file", json!({"path": "docs/long.md", "start_line": 7})),
            ("write_file", json!({"path": "paging.py", "content": ""})),
            ("shell", json!({"command": "true"})),
        ],
    );
    run(&project, REVIEW, &model, &[]).exits(0);

    assert_eq!(model.asks()[0].tools(), ["read_file", "list_files", "search"]);
    let [list, search, read, write, shell] = &results(&model, "security")[..] else { panic!() };
    assert!(list.contains("docs/long.md") && !list.contains(".git\n"), "{list}");
    assert!(search.contains("paging.py:2: return page * size"), "{search}");
    assert!(read.contains("\n7\ta line") && read.contains("more") && read.len() < 17_000);
    assert!(write.contains("no such tool") && shell.contains("no such tool"));
}

#[test]
fn the_coder_edits_and_runs_commands_without_the_key() {
    let project = project();
    let model = calling(
        "coder",
        &[
            ("edit_file", json!({"path": "README.md", "old_text": "Shop", "new_text": "Paging"})),
            ("write_file", json!({"path": "docs/paging.md", "content": "Paging.\n"})),
            ("shell", json!({"command": "cat README.md >> docs/paging.md"})),
            ("shell", json!({"command": "env; exit 3"})),
        ],
    );
    let ran = run(&project, ATLAS, &model, &[]);

    assert_eq!(candidate_file(&project, &ran, "docs/paging.md"), "Paging.\n# Paging");
    let environment = &results(&model, "coder")[3];
    assert!(environment.contains("exited with code 3") && environment.contains("PATH="));
    assert!(!environment.contains(KEY) && !environment.contains("ATLASBOT_MODEL"));
}

#[test]
fn no_path_leaves_the_worktree() {
    let project = project();
    let outside = project.beside("outside");
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("note"), "private words").unwrap();
    symlink(&outside, project.path().join("link")).unwrap();
    project.commit(&[]);
    let model = calling(
        "coder",
        &[
            ("read_file", json!({"path": outside.join("note")})),
            ("read_file", json!({"path": "link/note"})),
            ("list_files", json!({"path": ".."})),
            ("write_file", json!({"path": "link/new", "content": "x"})),
            ("write_file", json!({"path": ".git", "content": "x"})),
            ("search", json!({"pattern": "private"})),
        ],
    );
    run(&project, ATLAS, &model, &[]).exits(1);

    let mut results = results(&model, "coder");
    assert!(results.pop().unwrap().contains("No match"));
    assert!(results.iter().all(|result| result.contains("Error:")), "{results:?}");
    assert!(!outside.join("new").exists());
}

#[test]
fn a_broken_call_never_runs() {
    for (provider, broken) in [
        ("openai", Reply::write_file("README.md", "half").truncated()),
        ("anthropic", Reply::write_file("README.md", "half").truncated()),
        ("openai", Reply::call("write_file", json!(r#"{"path": "README.md", "content": "ha"#))),
    ] {
        let project = project();
        let model = playing("coder", move |ask| match ask.turn {
            0 => broken.clone(),
            1 => Reply::write_file("docs/paging.md", "Paging.\n"),
            _ => Reply::neutral(ask),
        });
        let ran = run(&project, ATLAS, &model, &[("ATLASBOT_MODEL__PROVIDER", provider)]);

        assert_eq!(candidate_file(&project, &ran, "README.md"), "# Shop");
        assert_eq!(candidate_file(&project, &ran, "docs/paging.md"), "Paging.");
    }
}

#[test]
fn a_coder_that_changes_nothing_is_unverified() {
    for (words, shown) in [("Done.", "UNVERIFIED"), ("GIVE UP: which paging?", "which paging?")] {
        let model = playing("coder", move |_| Reply::text(words));
        let ran = run(&project(), ATLAS, &model, &[]).exits(1).says(shown);
        assert!(ran.json()["candidate"].is_null());
    }
}
