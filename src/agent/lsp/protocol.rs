//! The few values of the protocol that we read. Fields that we do not need cannot make one fail.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

/// Both numbers count from 0, and `character` counts UTF-16 code units.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
pub struct Range {
    pub start: Position,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Diagnostic {
    pub range: Range,
    pub severity: Option<u8>,
    pub message: String,
}

/// A line of a file, counted from 0.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub file: PathBuf,
    pub line: u32,
}

/// What a server can be asked about a symbol.
#[derive(Debug, Clone, Copy)]
pub enum Lookup {
    Definition,
    References,
}

impl Lookup {
    pub(super) fn method(self) -> &'static str {
        match self {
            Self::Definition => "textDocument/definition",
            Self::References => "textDocument/references",
        }
    }
}

impl Diagnostic {
    /// Reads a list, and leaves out hints and whatever is malformed.
    pub(super) fn all_in(list: &Value) -> Vec<Self> {
        let all = list.as_array().into_iter().flatten().filter_map(|it| Self::deserialize(it).ok());
        all.filter(|diagnostic| diagnostic.severity.is_none_or(|severity| severity <= 2)).collect()
    }

    pub fn kind(&self) -> &'static str {
        if self.severity == Some(2) { "warning" } else { "error" }
    }
}

impl Location {
    /// Reads a location, or a list of locations or of links.
    pub(super) fn all_in(answer: &Value) -> Vec<Self> {
        let items = answer.as_array().map_or(std::slice::from_ref(answer), Vec::as_slice);
        let read = |item: &Value| {
            let file = file_of(item.get("uri").or(item.get("targetUri"))?)?;
            let range = item.get("range").or(item.get("targetSelectionRange"))?;
            Some(Self { file, line: Range::deserialize(range).ok()?.start.line })
        };
        items.iter().filter_map(read).collect()
    }
}

pub(super) fn uri_of(file: &Path) -> Result<Url> {
    Url::from_file_path(file).ok().with_context(|| format!("{} has no URI", file.display()))
}

/// Servers escape characters in different ways, so URIs are compared as paths.
pub(super) fn file_of(uri: &Value) -> Option<PathBuf> {
    Url::parse(uri.as_str()?).ok()?.to_file_path().ok()
}
