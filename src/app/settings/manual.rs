//! Keeps the tables in `references/reference/settings.md` equal to what the types say.

use serde_json::{Value, json};

use super::{
    Settings,
    catalog::{KEYS, Owner, schema_of},
};
use crate::{app::generated, domain::policy::Policy};

#[test]
fn the_manual_lists_every_setting() {
    let repository = table(Owner::Repository, &schema_of::<Policy>(), &json!(Policy::default()));
    let operator = table(Owner::Operator, &schema_of::<Settings>(), &json!(Settings::default()));
    let tables =
        format!("## A repository's keys\n\n{repository}\n## The operator's keys\n\n{operator}");
    generated::assert_tail_is("references/reference/settings.md", &tables);
}

fn table(owner: Owner, schema: &Value, defaults: &Value) -> String {
    let mut keys = Vec::from_iter(KEYS.iter().filter(|(_, key)| key.owner == owner));
    keys.sort_by_key(|(name, _)| name.contains('.'));
    let rows = keys.into_iter().map(|(name, key)| {
        let field = name.split('.').fold(schema, |section, part| &section["properties"][part]);
        let meaning = field["description"].as_str();
        let meaning = meaning.unwrap_or_else(|| panic!("`{name}` needs a doc comment"));
        let default = match name.split('.').fold(defaults, |section, part| &section[part]) {
            Value::Null => String::new(),
            Value::Array(entries) if entries.is_empty() => String::new(),
            value => format!("`{value}`"),
        };
        let value = if key.secret { "a secret".to_owned() } else { key.shape.describe() };
        [format!("`{name}`"), value, default, meaning.to_owned()]
    });
    generated::table(["Key", "Value", "Default", "Meaning"], rows)
}
