//! Writes a recipe into a settings file, and keeps the file's other settings and its comments.

use toml_edit::{DocumentMut, Item, TableLike};

use crate::domain::policy::FILE;

const SECTION: &str = "verify";

/// The keys of `[verify]` that say how the tests run. The other keys say how a change is judged.
const RECIPE_KEYS: [&str; 7] =
    ["directory", "setup", "command", "services", "report", "timeout_seconds", "env"];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BadFile {
    #[error("{FILE} is not valid TOML; correct line {line}: {cause}")]
    Syntax { line: usize, cause: String },
    #[error("`{SECTION}` in {FILE} must be a table, as in `[{SECTION}]`")]
    NotATable,
}

/// What becomes of the recipe that a file already holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    /// The new recipe takes its place, and a key that the new one lacks is removed.
    Replace,
    /// The new recipe only adds the keys that are missing.
    Keep,
}

/// Copies the recipe from the file `source` into the file `current`. No other setting is copied.
pub fn with_recipe(current: &str, source: &str, existing: Existing) -> Result<String, BadFile> {
    let (mut file, mut source) = (parse_with(SECTION, current)?, parse_with(SECTION, source)?);
    let before = file.to_string();
    let (to, from) = (section(&mut file)?, section(&mut source)?);
    for key in RECIPE_KEYS {
        copy(key, from, to, existing);
    }
    let after = file.to_string();
    Ok(if after == before { current.to_owned() } else { after })
}

/// The settings to which `source` gives a new value, and which [`with_recipe`] does not take.
pub fn settings_left_out(current: &str, source: &str) -> Vec<String> {
    let (current, mut source) = (settings(current), settings(source));
    source.retain(|setting| {
        let key = setting.0.strip_prefix(SECTION).and_then(|rest| rest.strip_prefix('.'));
        !current.contains(setting) && key.is_none_or(|key| !RECIPE_KEYS.contains(&key))
    });
    source.into_iter().map(|(name, _)| name).collect()
}

/// Each setting with its dotted name.
fn settings(text: &str) -> Vec<(String, toml::Value)> {
    let entries = text.parse::<toml::Table>().unwrap_or_default().into_iter();
    let settings = entries.flat_map(|(name, value)| match value {
        toml::Value::Table(keys) => {
            keys.into_iter().map(|(key, value)| (format!("{name}.{key}"), value)).collect()
        }
        value => vec![(name, value)],
    });
    settings.collect()
}

/// Parses `text`, adding `section` if it is missing. The section is appended as text, so that it
/// comes after any comments that end the file.
pub fn parse_with(section: &str, text: &str) -> Result<DocumentMut, BadFile> {
    let file = parse(text)?;
    if file.contains_key(section) {
        return Ok(file);
    }
    parse(format!("{}\n\n[{section}]\n", text.trim_end()).trim_start())
}

fn parse(text: &str) -> Result<DocumentMut, BadFile> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        BadFile::Syntax { line, cause: error.message().replace('\n', ", ") }
    })
}

fn section(file: &mut DocumentMut) -> Result<&mut dyn TableLike, BadFile> {
    file.get_mut(SECTION).and_then(Item::as_table_like_mut).ok_or(BadFile::NotATable)
}

/// Copies one key. A table is copied key by key, so that the comments inside it stay too.
fn copy(key: &str, from: &dyn TableLike, to: &mut dyn TableLike, existing: Existing) {
    let Some(new) = from.get(key) else {
        if existing == Existing::Replace {
            to.remove(key);
        }
        return;
    };
    if let Some(from) = new.as_table_like() {
        if !to.get(key).is_some_and(Item::is_table_like) {
            to.insert(key, toml_edit::table());
        }
        if let Some(to) = to.get_mut(key).and_then(Item::as_table_like_mut) {
            let keys = from.iter().chain(to.iter()).map(|(key, _)| key.to_owned());
            for key in Vec::from_iter(keys) {
                copy(&key, from, to, existing);
            }
        }
    } else if let Ok(mut new) = new.clone().into_value() {
        match to.get_mut(key).and_then(Item::as_value_mut) {
            Some(_) if existing == Existing::Keep => {}
            Some(old) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            None => {
                new.decor_mut().clear();
                to.insert(key, new.into());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::subsequence};

    use super::*;
    use crate::domain::testing::seeded;

    const CURRENT: &str = "# Ours.\nfail_closed = true\n\n[verify]\n# Slow.\ncommand = 'make' # Why.\n\
                           setup = 'old'\nknown_failures = ['a']\n\n[review]\ndrafts = true\n";

    #[test]
    fn the_recipe_is_taken_and_all_else_stays() {
        let source = "[verify]\ncommand = 'pytest'\non_review = false\nenv = { A = '1' }\n\
                      [review]\ndrafts = true\n";
        assert_eq!(
            with_recipe(CURRENT, source, Existing::Replace).unwrap(),
            "# Ours.\nfail_closed = true\n\n[verify]\n# Slow.\ncommand = 'pytest' # Why.\n\
             known_failures = ['a']\n\n[verify.env]\nA = '1'\n\n[review]\ndrafts = true\n"
        );
        assert_eq!(settings_left_out(CURRENT, source), ["verify.on_review"]);
    }

    #[test]
    fn a_discovered_recipe_only_fills_in_what_is_missing() {
        let source = "[verify]\ncommand = ['make']\n";
        assert_eq!(with_recipe(CURRENT, source, Existing::Keep).unwrap(), CURRENT);
        let filled = with_recipe("# Ours.", source, Existing::Keep).unwrap();
        assert_eq!(filled, format!("# Ours.\n\n{source}"));
        assert_eq!(with_recipe("", "", Existing::Replace).unwrap(), "");
    }

    #[test]
    fn a_file_that_cannot_hold_a_recipe_is_refused() {
        let error = |source| with_recipe("", source, Existing::Replace).unwrap_err();
        assert!(matches!(error("[verify]\ncommand = pytest"), BadFile::Syntax { line: 2, .. }));
        assert_eq!(error("verify = 'pytest'"), BadFile::NotATable);
    }

    /// Some of `keys`, in one of the three ways that TOML can spell the section.
    fn file(keys: &'static [&'static str]) -> impl Strategy<Value = String> {
        (subsequence(keys, 0..=keys.len()), 0..3).prop_map(|(keys, spelling)| match spelling {
            0 => format!("[verify]\n{}", keys.join("\n")),
            1 => format!("verify = {{ {} }}", keys.join(", ")),
            _ => Vec::from_iter(keys.iter().map(|key| format!("verify.{key}"))).join("\n"),
        })
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_result_has_the_new_recipe_and_the_old_gate(
            current in file(&["command = 'a'", "env.A = 1", "env.B = 2", "known_failures = 'x'"]),
            source in file(&["setup = ['b', \"\\n#\"]", "env = { B = 3 }", "on_review = false"]),
        ) {
            let result = with_recipe(&current, &source, Existing::Replace).unwrap();
            let is_gate = |name: &str| ["verify.known_failures", "verify.on_review"].contains(&name);
            let gate = settings(&current).into_iter().filter(|(name, _)| is_gate(name));
            let recipe = settings(&source).into_iter().filter(|(name, _)| !is_gate(name));
            let expected = toml::Table::from_iter(gate.chain(recipe));
            prop_assert!(result.parse::<toml::Table>().is_ok(), "{}", result);
            prop_assert_eq!(toml::Table::from_iter(settings(&result)), expected);
        }
    }
}
