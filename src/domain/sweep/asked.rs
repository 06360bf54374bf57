//! Reads which files a sweep is asked for, and tells that from a request that opens with "sweep".

use std::sync::LazyLock;

use regex::Regex;

use crate::domain::{
    scope::{BadPath, Paths},
    text::{pattern, some_of},
    typing::straightened,
    words::is_among,
};

/// Text with more words than this is no list of paths.
const MAX_WORDS: usize = 200;

/// Words that may stand around the paths. One that names a file or a folder counts as a path.
const FILLERS: &str = "the this our whole entire all everything repo repository project code \
    codebase folder folders directory file files for bugs in under and please pls thanks now again -";

/// A word, or several between backticks or quotation marks.
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"`([^`\n]+)`|"([^"\n]+)"|([^\s,]+)"#));

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Asked {
    /// With no patterns, the whole repository is meant.
    pub paths: Paths,
    /// Whether to read the files again that earlier sweeps have read.
    pub full: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BadPaths {
    #[error(transparent)]
    Malformed(#[from] BadPath),
    #[error("no committed file matches {}", some_of(.0))]
    Missing(Vec<String>),
}

impl Asked {
    /// Checks that each pattern matches one of `files`, so that a typing error cannot look clean.
    pub fn new(patterns: &[String], full: bool, files: &[String]) -> Result<Self, BadPaths> {
        let paths = Paths::new(patterns)?;
        let missing = Vec::from_iter(patterns.iter().filter(|it| !exists(it, files)).cloned());
        if missing.is_empty() { Ok(Self { paths, full }) } else { Err(BadPaths::Missing(missing)) }
    }

    /// Reads what follows the word in a comment. Returns `None` for prose, such as "expired
    /// sessions every hour".
    pub fn read(text: &str, files: &[String]) -> Option<Result<Self, BadPaths>> {
        let mut words = words_of(text)?;
        let is_flag = |word: &String| is_among(&word.to_lowercase(), "full --full");
        let full = words.first().is_some_and(|word| is_flag(word) && !exists(word, files));
        words.drain(..usize::from(full));
        words.retain(|word| !is_among(&word.to_lowercase(), FILLERS) || exists(word, files));

        let is_prose =
            |word: &String| !word.contains(['/', '\\', '.', '*']) && !exists(word, files);
        let opens_with_prose = words.len() > 1 && is_prose(&words[0]);
        let is_request = opens_with_prose || words.iter().filter(|it| is_prose(it)).count() > 1;
        (!is_request).then(|| Self::new(&words, full, files))
    }
}

fn words_of(text: &str) -> Option<Vec<String>> {
    let text = straightened(text);
    let words = WORD.captures_iter(without_full_stop(&text)).take(MAX_WORDS + 1);
    let words = Vec::from_iter(words.map(|found| found.extract::<1>().1[0].to_owned()));
    (words.len() <= MAX_WORDS).then_some(words)
}

/// A dot ends the sentence, unless it is a path of its own, as in `.` and `..`.
fn without_full_stop(text: &str) -> &str {
    let text = text.trim_end().trim_end_matches('!');
    let ends_a_word = |rest: &&str| rest.ends_with(|c: char| c != '.' && !c.is_whitespace());
    text.strip_suffix('.').filter(ends_a_word).unwrap_or(text)
}

fn exists(pattern: &str, files: &[String]) -> bool {
    Paths::new([pattern]).is_ok_and(|paths| files.iter().any(|file| paths.contains(file)))
}
