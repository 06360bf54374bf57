//! Makes an edit in a settings file, and keeps the file's other settings and its comments.

use toml_edit::{Array, InlineTable, Item, RawString, Value};

use super::edit::Edit;
use crate::domain::setup::file::{BadFile, parse_with};

/// The settings `current`, which must be valid, with `edit` made.
pub fn edited(current: &str, edit: &Edit) -> Result<String, BadFile> {
    let table = |entries: &[(&str, Option<&String>)]| {
        let given = entries.iter().filter_map(|(key, text)| Some((*key, (*text)?.as_str())));
        Value::from(InlineTable::from_iter(given))
    };
    match edit {
        Edit::AcceptFailure { test } => {
            change(current, "verify", "known_failures", |item| append(item, test.into()))
        }
        Edit::Dismiss { rule, path } => change(current, "review", "dismiss", |item| {
            append(item, table(&[("rule", Some(rule)), ("path", path.as_ref())]));
        }),
        Edit::Instruct { path, text } => change(current, "review", "instructions", |item| {
            append(item, table(&[("path", Some(path)), ("text", Some(text))]));
        }),
        Edit::Raise { limit, to } => change(current, "limits", limit.key(), |item| {
            replace(item, to.parse().unwrap_or_else(|_| to.into()));
        }),
        Edit::DropTool { command } => change(current, "sast", "tools", |item| {
            let mut tools = list_in(item);
            tools.retain(|tool| tool.as_str() != Some(command));
            replace(item, tools.into());
        }),
        Edit::RemoveSkill { .. } => Ok(current.to_owned()),
    }
}

fn change(
    current: &str,
    section: &str,
    key: &str,
    make: impl FnOnce(&mut Item),
) -> Result<String, BadFile> {
    let mut file = parse_with(section, current)?;
    let before = file.to_string();
    if let Some(section) = file.get_mut(section).and_then(Item::as_table_like_mut) {
        make(section.entry(key).or_insert(Array::new().into()));
    }
    let after = file.to_string();
    Ok(if after == before { current.to_owned() } else { after })
}

/// Gives `item` a new value, between the spaces and the comment that it had.
fn replace(item: &mut Item, mut value: Value) {
    *value.decor_mut() = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
    *item = value.into();
}

/// A setting's list, where a lone string is a list of one.
fn list_in(item: &Item) -> Array {
    item.as_array().cloned().unwrap_or_else(|| Array::from_iter(item.as_str()))
}

/// Adds `value` to a list in the way that the list is written, unless it is there already.
fn append(item: &mut Item, mut value: Value) {
    if let (Some(tables), Some(table)) = (item.as_array_of_tables_mut(), value.as_inline_table()) {
        return tables.push(table.clone().into_table());
    }
    let mut list = list_in(item);
    let bare = |value: &Value| value.clone().decorated("", "").to_string();
    if list.iter().any(|old| bare(old) == bare(&value)) {
        return;
    }
    let text = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or("").to_owned();
    let last = list.iter().last().map(|last| last.decor().clone()).unwrap_or_default();
    let (opening, ending) =
        (text(last.prefix()), text(last.suffix()) + &text(Some(list.trailing())));
    // In a list of several lines, the comment after the last entry stays with that entry.
    if let Some((comments, margin)) = ending.rsplit_once('\n') {
        let indent = opening.rsplit('\n').next().unwrap_or_default();
        value.decor_mut().set_prefix(format!("{comments}\n{indent}"));
        if let Some(last) = list.iter_mut().last() {
            last.decor_mut().set_suffix("");
        }
        list.set_trailing(format!("\n{margin}"));
        list.set_trailing_comma(true);
        list.push_formatted(value);
    } else {
        list.push(value);
    }
    replace(item, list.into());
}
