//! What language servers add to the tools: definitions, references, and an edit's new diagnostics.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use super::{
    look::{MATCH_LINE_BYTES, gather, load, load_bytes},
    tree::Tree,
};
use crate::{
    agent::{
        builtin::transcript::Tool,
        fence::{clip, safe_line},
        lsp::{Location, Lookup, Position, Workspace},
    },
    domain::words::is_in_name,
    skills::LanguageServer,
};

const TOOLS: [(&str, Lookup, &str); 2] = [
    ("find_definition", Lookup::Definition, "Find where a symbol is defined."),
    ("find_references", Lookup::References, "Find every use of a symbol, and no namesake's."),
];

const MOST_DIAGNOSTICS: usize = 20;

/// This is no error, because a task that repeats an error ends.
const NO_SERVER: &str = "[No language server answers for this file. Use search.]";

#[derive(Deserialize)]
pub struct Find {
    path: String,
    line: usize,
    symbol: String,
}

pub fn specifications(servers: &[LanguageServer]) -> impl Iterator<Item = Tool> + use<> {
    let extensions = BTreeSet::from_iter(servers.iter().flat_map(|it| it.config.extensions.keys()));
    let extensions = safe_line(&Vec::from_iter(extensions.into_iter().cloned()).join(" "));
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let schema = json!({
        "type": "object",
        "properties": {"path": text, "line": number, "symbol": text},
        "required": ["path", "line", "symbol"],
    });
    let is_offered = !servers.is_empty();
    TOOLS.into_iter().filter(move |_| is_offered).map(move |(name, _, purpose)| Tool {
        name: name.to_owned(),
        description: format!(
            "{purpose} Give its name, and a file and a line on which it appears. A language server \
             answers for these files: {extensions}"
        ),
        schema: schema.clone(),
    })
}

pub fn lookup_named(tool: &str) -> Option<Lookup> {
    TOOLS.iter().find(|(name, ..)| *name == tool).map(|(_, lookup, _)| *lookup)
}

impl Find {
    pub fn run(self, lookup: Lookup, tree: &Tree, workspace: &Workspace) -> Result<String> {
        let Self { path, line, symbol } = self;
        let file = tree.resolve(&path)?;
        let text = text_of(file.path()).with_context(|| path.clone())?;
        let position = position_of(&text, line, &symbol).with_context(|| {
            format!("{symbol} is not in {path}; give its name as it is written")
        })?;
        let Some(found) = workspace.look_up(lookup, (file.path(), &text), position) else {
            return Ok(NO_SERVER.to_owned());
        };
        let found = Vec::from_iter(BTreeSet::from_iter(found));
        let lines = found.chunk_by(|a, b| a.file == b.file).flat_map(|it| describe(it, tree));
        let listing = gather(lines, "use search with a path");
        let listing = listing.unwrap_or_else(|| "[Nothing found. Try search.]".to_owned());
        Ok(match position.line as usize + 1 {
            used if used == line => listing,
            used => format!("[The nearest {symbol} is on line {used}.]\n{listing}"),
        })
    }
}

/// Makes an edit of `path`, and adds to its result the errors and warnings that it has caused.
pub fn checking(
    (path, tree): (&str, &Tree),
    workspace: Option<Workspace>,
    edit: impl FnOnce() -> Result<String>,
) -> Result<String> {
    let file = tree.resolve(path)?;
    let Some(workspace) = workspace.filter(|it| it.reads(file.path())) else { return edit() };
    let before = text_of(file.path()).ok();
    let mut result = edit()?;
    let Ok(after) = text_of(file.path()) else { return Ok(result) };
    let new = workspace.caused_by_edit(file.path(), before.as_deref(), &after);
    if !new.is_empty() {
        result += "\nThe language server reports these in the file since this edit:";
    }
    for diagnostic in new.iter().take(MOST_DIAGNOSTICS) {
        let (line, kind) = (u64::from(diagnostic.range.start.line) + 1, diagnostic.kind());
        result += &format!("\n{path}:{line}: {kind}: {}", safe_line(&diagnostic.message));
    }
    if new.len() > MOST_DIAGNOSTICS {
        result += &format!("\n[There are {} more.]", new.len() - MOST_DIAGNOSTICS);
    }
    Ok(result)
}

fn text_of(file: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&load_bytes(file)?).trim_start_matches('\u{feff}').to_owned())
}

/// A line for each of the places in one file. A server can name any file, so only the tree's are read.
fn describe(places: &[Location], tree: &Tree) -> Vec<String> {
    let Some(Location { file, .. }) = places.first() else { return Vec::new() };
    let confined = tree.resolve(&file.to_string_lossy()).ok();
    let text = confined.as_ref().and_then(|it| load(it.path()).ok()).unwrap_or_default();
    let (name, lines) = (tree.name_of(file).display(), Vec::from_iter(text.lines()));
    let missing = if confined.is_some() { "" } else { "[outside the repository]" };
    let describe = |&Location { line, .. }: &Location| {
        let code = lines.get(line as usize).map_or(missing, |code| code.trim());
        format!("{name}:{}: {}", u64::from(line) + 1, clip(code, MATCH_LINE_BYTES))
    };
    places.iter().map(describe).collect()
}

/// Where `symbol` stands on `line`, or else on the nearest line. Of `Cart.total()`, `total` is meant.
fn position_of(text: &str, line: usize, symbol: &str) -> Option<Position> {
    let symbol = symbol.split('(').next()?.trim_matches(|c| !is_in_name(c));
    let name = symbol.rsplit(|c| !is_in_name(c)).next().filter(|name| !name.is_empty())?;
    let end_of = |code: &str, wanted: &str| {
        let mut spans = code.match_indices(wanted).map(|(at, _)| (at, at + wanted.len()));
        let is_whole = |&(start, end): &(usize, usize)| {
            !code[..start].ends_with(is_in_name) && !code[end..].starts_with(is_in_name)
        };
        spans.find(is_whole).map(|(_, end)| end)
    };
    let places = text.lines().enumerate().filter_map(|(index, code)| {
        let end = end_of(code, symbol).or_else(|| end_of(code, name))?;
        Some((index, &code[..end - name.len()]))
    });
    let (index, before) = places.min_by_key(|(index, _)| (index + 1).abs_diff(line))?;
    Some(Position { line: index as u32, character: before.encode_utf16().count() as u32 })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::{seeded, soup};

    #[test]
    fn a_symbol_is_found_as_a_model_would_name_it() {
        let text = "subtotal = 1\r\nprint('🛒', total, cart.total())\n\n\ntotal";
        let found =
            |line, symbol| position_of(text, line, symbol).map(|it| (it.line, it.character));
        assert_eq!(found(2, "total"), Some((1, 12)));
        assert_eq!(found(2, "`cart.total(a, b)`"), Some((1, 24)));
        assert_eq!(found(1, "Cart::total"), Some((1, 12)));
        assert_eq!(found(99, "total"), Some((4, 0)));
        assert_eq!([found(1, "sub"), found(1, "()")], [None, None]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_position_points_at_the_name(text in soup("né¦.¦ ¦🛒¦\n¦x", 12), line in 0..5usize) {
            if let Some(position) = position_of(&text, line, "x.né") {
                let code = text.lines().nth(position.line as usize).unwrap().encode_utf16();
                let rest = Vec::from_iter(code.skip(position.character as usize));
                prop_assert!(String::from_utf16(&rest).unwrap().starts_with("né"));
            }
        }
    }
}
