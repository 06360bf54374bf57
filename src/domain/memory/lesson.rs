//! What may be remembered: a maintainer's own words, and what the host observed.

use jiff::Timestamp;

use super::{BranchFiles, Entry, Kind, Source};
use crate::domain::{
    credentials::scrub,
    finding::{self, Finding},
    text::shortened,
};

const MAX_CHARS: usize = 500;
/// A reason or feedback shorter than this, such as "no" or "try again", teaches nothing.
const MIN_CHARS: usize = 12;
/// The most failures that are remembered from one run.
const MAX_FAILURES: usize = 3;

/// A future entry whose paths have not yet been checked against the repository. Its text never
/// comes from a model or an outsider.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lesson {
    kind: Kind,
    text: String,
    paths: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadRule {
    #[error(
        "there is nothing to remember; say it in your own words, outside quotations and code blocks"
    )]
    Empty,
    #[error("a rule may have at most {MAX_CHARS} characters; shorten it, or put it in AGENTS.md")]
    TooLong,
}

impl Lesson {
    /// A maintainer's rule. It applies to the files and folders that its text names.
    pub fn rule(text: &str) -> Result<Self, BadRule> {
        let text = own_words(text);
        match text.chars().count() {
            0 => Err(BadRule::Empty),
            1..=MAX_CHARS => Ok(Self { kind: Kind::Rule, paths: named_paths(&text), text }),
            _ => Err(BadRule::TooLong),
        }
    }

    /// The reason for a dismissal. The finding's title is left out, since a pull request's author
    /// can influence what a critic writes.
    pub fn dismissal(finding: &Finding, reason: &str) -> Option<Self> {
        let reason = worth_keeping(reason)?;
        let text = format!("Dismissed a finding of `{}`: {reason}", finding.rule);
        Some(Self { kind: Kind::Dismissal, text, paths: finding.path.iter().cloned().collect() })
    }

    /// A maintainer's feedback on a proposal that changed `paths`.
    pub fn feedback(feedback: &str, paths: &[&str]) -> Option<Self> {
        Some(Self { kind: Kind::Feedback, text: worth_keeping(feedback)?, paths: owned(paths) })
    }

    /// The floor's checks that a candidate, which changed `paths`, still failed when its run ended.
    ///
    /// A run that changed nothing teaches nothing about the code.
    pub fn failures(findings: &[Finding], paths: &[&str], wording: FailureDetail) -> Vec<Self> {
        let observed = findings
            .iter()
            .filter(|found| found.blocks() && found.source == finding::Source::Floor);
        let lesson = |found: &Finding| {
            let check = format!("A change here failed the `{}` check", found.rule);
            let text = match wording {
                FailureDetail::WithTitles => {
                    shortened(&own_words(&format!("{check}: {}", found.title)), MAX_CHARS)
                }
                FailureDetail::RulesOnly => check,
            };
            Self { kind: Kind::Failure, text, paths: owned(paths) }
        };
        observed.filter(|_| !paths.is_empty()).take(MAX_FAILURES).map(lesson).collect()
    }

    /// Makes the entry, keeping only paths that exist on the target branch.
    pub fn into_entry(self, tree: &BranchFiles, source: Source, now: Timestamp) -> Entry {
        let anchors = self.paths.iter().filter_map(|path| match self.kind {
            Kind::Rule => Some(path.as_str()).filter(|path| tree.has(path)),
            _ => tree.anchor(path),
        });
        let paths = anchors.map(str::to_owned).collect();
        Entry::new(self.kind, self.text, paths, source, now)
    }
}

/// How much detail about a failed check may be remembered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureDetail {
    WithTitles,
    /// Only the rule's name is kept. Forks get this, since a title can quote their author's test
    /// names.
    RulesOnly,
}

/// Joins `text` into one line. It stops at the first quotation, code block or HTML, because those
/// may hold other people's text.
fn own_words(text: &str) -> String {
    let is_own = |line: &&str| {
        !["```", "~~~", ">", "<"].iter().any(|mark| line.trim_start().starts_with(mark))
    };
    let text = scrub(text);
    let words = text
        .lines()
        .take_while(is_own)
        .flat_map(|line| line.split(|c: char| c.is_whitespace() || c.is_control()));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// A writer's own words on one line, unless they are too few to teach anything.
pub fn worth_keeping(text: &str) -> Option<String> {
    Some(shortened(&own_words(text), MAX_CHARS)).filter(|text| text.len() >= MIN_CHARS)
}

/// The paths in `text`. A bare word such as "tests" is not one, even if a folder has that name.
fn named_paths(text: &str) -> Vec<String> {
    let words = text
        .split([' ', '`', '"', '\'', '(', ')'])
        .map(|word| word.trim_end_matches(['.', ',', ';', ':', '!']));
    let paths = words.filter(|word| word.contains(['/', '.']));
    paths.map(|path| path.trim_start_matches("./").trim_end_matches('/').to_owned()).collect()
}

fn owned(paths: &[&str]) -> Vec<String> {
    paths.iter().map(|path| (*path).to_owned()).collect()
}
