//! Our tools under the names that existing hooks were written for.

use std::path::Path;

use serde_json::{Value, json};

const TOOLS: [(&str, &str); 6] = [
    ("edit_file", "Edit"),
    ("list_files", "Glob"),
    ("read_file", "Read"),
    ("search", "Grep"),
    ("shell", "Bash"),
    ("write_file", "Write"),
];

const ARGUMENTS: [(&str, &str); 2] = [("old_text", "old_string"), ("new_text", "new_string")];

pub fn common_name(tool: &str) -> &str {
    TOOLS.iter().find(|(ours, _)| *ours == tool).map_or(tool, |(_, common)| common)
}

/// The fields that describe a call, with its arguments under both their names.
pub fn describe(tool: &str, input: &Value, root: &Path) -> Value {
    let mut arguments = input.as_object().cloned().unwrap_or_default();
    if common_name(tool) != tool {
        for (ours, common) in ARGUMENTS {
            arguments.extend(input.get(ours).map(|value| (common.to_owned(), value.clone())));
        }
        let path = input["path"].as_str().map(|path| root.join(path).to_string_lossy().into());
        arguments.extend(path.map(|path: Value| ("file_path".to_owned(), path)));
    }
    json!({"tool_name": common_name(tool), "tool_input": arguments})
}
