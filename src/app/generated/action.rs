//! Keeps the tables in `action.md` equal to `action.yml`.

use serde_json::Value;

use super::{assert_tail_is, read, table};

#[test]
fn the_manual_lists_every_input_and_output() {
    let action: Value = serde_saphyr::from_str(&read("action.yml")).unwrap();
    let entries = |section: &str| action[section].as_object().unwrap().iter();
    let description = |entry: &Value| entry["description"].as_str().unwrap().to_owned();

    let inputs = entries("inputs").map(|(name, input)| {
        let default = input["default"].as_str().map(|default| format!("`{default}`"));
        [format!("`{name}`"), default.unwrap_or_default(), description(input)]
    });
    let inputs = table(["Input", "Default", "Meaning"], inputs);
    let outputs =
        entries("outputs").map(|(name, output)| [format!("`{name}`"), description(output)]);
    let outputs = table(["Output", "Value"], outputs);
    let tables = format!("## Inputs and outputs\n\n{inputs}\n{outputs}");
    assert_tail_is("references/reference/action.md", &tables);
}
