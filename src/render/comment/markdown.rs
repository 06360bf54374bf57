//! Markdown that is safe to post. Untrusted text gets in only through a constructor that escapes
//! it.

use std::fmt;

use super::escape;
use crate::domain::{
    credentials::scrub,
    diff::Stats,
    finding::Severity,
    id::{AdviceId, FindingId, MemoryId, ProposalId, RunId, Sha},
    text::shortened,
};

/// Markdown in which everything that we did not write ourselves is inert: no mention, link, image,
/// HTML, marker or command, and no credential.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Markdown(String);

/// Values that [`md!`] accepts. `String` and `&str` are left out on purpose.
pub trait Inert: fmt::Display {}
impl Inert for Markdown {}
impl Inert for Sha {}
impl Inert for AdviceId {}
impl Inert for FindingId {}
impl Inert for MemoryId {}
impl Inert for ProposalId {}
impl Inert for RunId {}
impl Inert for Severity {}
impl Inert for Stats {}
impl Inert for usize {}
impl Inert for u32 {}
impl Inert for u64 {}
impl<T: Inert> Inert for &T {}

/// `format!` for [`Markdown`]: a literal of ours, filled with [`Inert`] values. Going through
/// `concat!` turns off `{name}` capture, which would let any string in.
macro_rules! md {
    ($template:literal $(, $value:expr)* $(,)?) => {
        $crate::render::comment::Markdown::from_template(format_args!(
            concat!($template)
            $(, &$value as &dyn $crate::render::comment::markdown::Inert)*
        ))
    };
}
pub(super) use md;

impl Markdown {
    /// Only [`md!`] may call this.
    pub(super) fn from_template(filled: fmt::Arguments<'_>) -> Self {
        Self(filled.to_string())
    }

    /// Escapes untrusted text as one short line. Its `code spans` are kept.
    pub fn text(text: &str) -> Self {
        Self(escape::line(&shortened(&scrub(text), 600)))
    }

    /// Like [`Self::text`], but with room for several sentences.
    pub fn long_text(text: &str) -> Self {
        Self(escape::line(&shortened(&scrub(text), 4_000)))
    }

    /// Escapes untrusted text of several paragraphs. Its lists, code spans and code blocks are
    /// kept.
    pub fn prose(text: &str) -> Self {
        Self(escape::prose(&shortened(&scrub(text), 8_000)))
    }

    pub fn code(text: &str) -> Self {
        Self(escape::code_span(&shortened(&scrub(text), 300)))
    }

    /// A code block. It must stand as a block of its own.
    pub fn fence(language: &str, content: &str) -> Self {
        Self(escape::code_block(language, &scrub(content)))
    }

    /// A suggestion that GitHub offers to commit. Returns `None` if escaping would alter its
    /// content.
    pub fn suggestion(replacement: &str) -> Option<Self> {
        let intact = replacement.len() <= 8_000
            && !replacement.contains(escape::misleads_in_code)
            && scrub(replacement) == replacement;
        intact.then(|| Self(escape::fenced("suggestion", replacement)))
    }

    /// `url` must come from GitHub or from us, never from a model.
    pub fn link(label: &Self, url: &str) -> Self {
        Self(format!("[{label}]({})", escape::url(url)))
    }

    /// A section that is closed until the reader opens it. It is empty if `content` is.
    pub fn fold(label: &Self, content: &Self) -> Self {
        if content.is_empty() {
            return Self::default();
        }
        // Markdown is not parsed inside <summary>, so a code span would not protect its content.
        let label = label.0.replace('<', "&lt;").replace('@', "@\u{200b}");
        Self(format!("<details>\n<summary>{label}</summary>\n\n{content}\n\n</details>"))
    }

    pub fn table<const N: usize>(
        header: [Self; N],
        rows: impl IntoIterator<Item = [Self; N]>,
    ) -> Self {
        let row = |cells: [Self; N]| {
            format!("| {} |\n", cells.map(|cell| cell.0.replace('|', "\\|")).join(" | "))
        };
        let rows: String = rows.into_iter().map(row).collect();
        if rows.is_empty() {
            return Self::default();
        }
        Self(format!("{}|{}\n{}", row(header), "---|".repeat(N), rows.trim_end()))
    }

    /// A Mermaid flowchart. `edges` index into `labels`.
    pub fn graph(
        labels: impl Iterator<Item = String>,
        edges: impl Iterator<Item = (usize, usize)>,
    ) -> Self {
        let node = |(index, label): (usize, String)| {
            format!("  n{index}[\"{}\"]\n", escape::graph_label(&shortened(&scrub(&label), 80)))
        };
        let nodes: String = labels.enumerate().map(node).collect();
        if nodes.is_empty() {
            return Self::default();
        }
        let edges: String = edges.map(|(from, to)| format!("  n{from} --> n{to}\n")).collect();
        Self(escape::fenced("mermaid", &format!("flowchart LR\n{nodes}{edges}")))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::join(items.into_iter().map(|item| md!("- {}", item)), "\n")
    }

    /// Joins blocks with blank lines between them, leaving out the empty ones.
    pub fn blocks(blocks: impl IntoIterator<Item = Self>) -> Self {
        Self::join(blocks, "\n\n")
    }

    pub fn join(parts: impl IntoIterator<Item = Self>, separator: &'static str) -> Self {
        let parts = parts.into_iter().filter(|part| !part.is_empty());
        Self(parts.map(|part| part.0).collect::<Vec<_>>().join(separator))
    }

    /// Cuts the text to at most `limit` bytes. The cut falls between lines, open fences and folds
    /// are closed, and a notice is added.
    pub fn cut(self, limit: usize) -> Self {
        Self(super::cut::to_fit(self.0, limit))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Markdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
