//! The tools with which a reviewer learns what the code does: `run_both` and `test_results`.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::tree::Tree;
use crate::agent::{
    TaskContext,
    builtin::transcript::Tool,
    late_checks::TEST_RESULTS,
    run_both::{RUN_BOTH, RunBoth},
};

#[derive(Deserialize)]
struct Call {
    command: String,
    files: Option<Vec<File>>,
}

#[derive(Deserialize)]
struct File {
    path: String,
    content: String,
}

/// Every critic is shown the same list, even one that may not use all of it, because the tools
/// begin the prefix that providers cache.
pub fn specifications(context: &TaskContext) -> impl Iterator<Item = Tool> + use<> {
    let tool = |name: &str, description: &str, schema| Tool {
        name: name.to_owned(),
        description: description.to_owned(),
        schema,
    };
    let run_both = context.both_sides.map(|_| {
        let text = json!({"type": "string"});
        let file = object(json!({"path": text, "content": text}), &["path", "content"]);
        let properties = json!({"command": text, "files": {"type": "array", "items": file}});
        let description = "Run a command with sh at the root of the base and of the head, after \
            writing any files to both. Dependencies are installed. No network; nothing persists.";
        tool(RUN_BOTH, description, object(properties, &["command"]))
    });
    let test_results = context.late_checks.map(|_| {
        tool(TEST_RESULTS, "Wait for the results of the project's tests.", object(json!({}), &[]))
    });
    run_both.into_iter().chain(test_results)
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

pub fn run_both(
    tool: &mut RunBoth,
    arguments: &Value,
    cancel: &CancellationToken,
) -> Result<String> {
    let Call { command, files } = Call::deserialize(arguments)?;
    let add_files = |root: &Path| {
        let tree = Tree::new(root)?;
        files.iter().flatten().try_for_each(|file| file.write(&tree))
    };
    tool.call(&command, &add_files, cancel)
}

impl File {
    fn write(&self, tree: &Tree) -> Result<()> {
        let file = tree.resolve(&self.path)?;
        let path = file.path();
        ensure!(path.is_file() || !path.exists(), "{} is not a regular file", self.path);
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        // A file that is there is replaced, so that no other link to it changes.
        _ = fs::remove_file(path);
        let written = folder.and_then(|()| fs::write(path, &self.content));
        written.with_context(|| format!("cannot write {}", self.path))
    }
}
