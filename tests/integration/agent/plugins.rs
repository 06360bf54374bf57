//! What plugins and skills give the coder: an MCP server's tools, and a skill's other files.

use regex::Regex;
use serde_json::json;

use super::{ATLAS, candidate_file, playing, project, run};
use crate::{sim::model::Reply, support::Agent};

/// A tool of the protocol's own reference server for files.
const READ: &str = "mcp__files__read_text_file";

#[test]
fn a_trusted_servers_tool_is_called_and_a_broken_server_is_skipped() {
    let servers = json!({"mcpServers": {
        "files": {"command": "mcp-server-filesystem", "args": ["${CLAUDE_PROJECT_DIR}"]},
        "broken": {"command": "sh", "args": ["-c", "echo No licence >&2"]},
    }});
    let project = project();
    project.commit(&[(".agents/plugins/words/.mcp.json", &servers.to_string())]);
    project.run(&["plugin", "trust", "words"]).exits(0);
    let model = playing("coder", |ask| match ask.turn {
        0 => Reply::call(READ, json!({"path": "AGENTS.md"})),
        1 => Reply::call(READ, json!({"path": "absent.md"})),
        2 => Reply::write_file("README.md", "# Paging\n"),
        _ => Reply::neutral(ask),
    });
    run(&project, ATLAS, &model, &[]).exits(0).says("No licence");

    let results = model.asks_of("coder").pop().unwrap().tool_results;
    assert!(results[0].contains("Pages are counted from one."), "{results:?}");
    assert!(results[1].contains("Error:") && results[1].contains("ENOENT"));
    assert!(!model.asks_of("security")[0].tools().contains(&READ));
}

#[test]
fn the_coder_reads_a_skills_other_files_and_cannot_write_them() {
    let project = project();
    project.commit(&[
        (".github/atlasbot.toml", "[skills]\npin = ['house-style']\n"),
        (
            ".agents/skills/house-style/SKILL.md",
            "---\nname: house-style\ndescription: How we write.\n---\nSee the sample.\n",
        ),
        (".agents/skills/house-style/sample.md", "# A fine heading\n"),
    ]);
    let model = playing("coder", |ask| {
        let sample = Regex::new(r"/\S+/sample\.md").unwrap().find(&ask.text).unwrap().as_str();
        match ask.turn {
            0 => Reply::write_file(sample, ""),
            1 => Reply::call("read_file", json!({ "path": sample })),
            _ => Reply::neutral(ask),
        }
    });
    run(&project, ATLAS, &model, &[]);
    let results = model.asks_of("coder").pop().unwrap().tool_results;
    assert!(results[0].contains("Error:") && results[1].contains("A fine heading"), "{results:?}");

    let copy = r#"cp "$(echo "$packet" | grep -o '/.*/sample\.md')" README.md"#;
    let ran = project.run_with(&Agent::default().script("coder", copy), ATLAS);
    assert_eq!(candidate_file(&project, &ran, "README.md"), "# A fine heading");
}
