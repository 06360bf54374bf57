//! What we write on GitHub: the verdict and the next step first, the evidence folded away.

pub mod advice;
mod cut;
mod escape;
mod expectations;
pub mod failing_tests;
pub mod finding;
pub mod from_receipt;
pub mod issue;
mod markdown;
pub mod memory;
mod overview;
pub mod progress;
pub mod proposal;
mod record;
pub mod repair;
pub mod reply;
pub mod review;
pub mod summary;
pub mod sweep;
#[cfg(test)]
mod tests;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

pub use self::markdown::Markdown;
use self::markdown::md;
use crate::domain::{
    conversation::{marker::Marker, refusal::Waiting},
    id::Sha,
    text,
};

/// GitHub allows 65,536 characters in a comment and 65,535 in a check. Counting bytes is safe,
/// since a character takes at least one.
pub const MAX_BODY_BYTES: usize = 65_000;

const ENDS_A_PATH: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'?').add(b'@').add(b'&');

/// A whole comment. Everything that we post is a `Body`, so it always has a marker and fits the
/// limit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Body(String);

impl Body {
    pub fn new(marker: &impl Marker, text: Markdown) -> Self {
        let marker = marker.line();
        Self(format!("{marker}\n{}", text.cut(MAX_BODY_BYTES.saturating_sub(marker.len()))))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `posted` opens with the same marker, and so is this comment.
    pub fn is(&self, posted: &str) -> bool {
        posted.lines().next() == self.0.lines().next()
    }
}

/// Writes the links and commands in comments, which depend on the repository and the bot's name.
#[derive(Debug, Clone)]
pub struct Links {
    /// The name that commands start with.
    pub name: String,
    /// The URL of the repository's page, without a trailing slash. It is empty until it is known.
    pub url: String,
}

impl Links {
    /// Writes a command in the form that the reader can copy into a comment. With `@` it would
    /// mention whoever owns the account of that name.
    fn command(&self, command: &str) -> Markdown {
        Markdown::code(&format!("/{} {command}", self.name))
    }

    fn approval(&self, waiting: &Waiting) -> Markdown {
        let flag = if waiting.verified { "" } else { " --unverified" };
        self.command(&format!("approve {}{flag}", waiting.id))
    }

    fn commit(&self, commit: &Sha) -> Markdown {
        Markdown::link(&Markdown::code(commit.short()), &format!("{}/commit/{commit}", self.url))
    }

    fn file_url(&self, commit: &Sha, path: &str) -> String {
        format!("{}/blob/{commit}/{}", self.url, utf8_percent_encode(path, ENDS_A_PATH))
    }

    fn compare_url(&self, target: &str, branch: &str) -> String {
        let [target, branch] = [target, branch].map(|name| utf8_percent_encode(name, ENDS_A_PATH));
        format!("{}/compare/{target}...{branch}?expand=1", self.url)
    }

    fn workflow_run_url(&self, run: u64) -> String {
        format!("{}/actions/runs/{run}", self.url)
    }
}

fn counted(count: usize, noun: &str) -> Markdown {
    Markdown::text(&text::counted(count, noun))
}

/// A list of at most `limit` items, which says how many it leaves out.
fn short_list(items: impl ExactSizeIterator<Item = Markdown>, limit: usize) -> Markdown {
    let more = items.len().checked_sub(limit).filter(|more| *more > 0);
    Markdown::list(items.take(limit).chain(more.map(|more| md!("and {} more", more))))
}

/// `content` under `label`, or nothing when there is no content.
fn section(label: Markdown, content: Markdown) -> Markdown {
    if content.is_empty() { content } else { Markdown::blocks([label, content]) }
}
