//! Chooses a commit's subject from the coder's words, the request's, or the diff.

use std::{cmp::Reverse, sync::LazyLock};

use regex::Regex;

use super::style::Style;
use crate::domain::{
    diff::{Diff, FileDiff, FileStatus},
    kind::opens_with_verb,
    paths::file_name,
    request::Request,
    text::{counted, misleads, pattern},
};

/// The usual limit for the first line of a commit message.
const MAX_CHARS: usize = 72;

static PROPOSED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im)^[ \t*`]*commit[*`]*:[ \t*]*(.+)$"));

/// What would make GitHub or git act: a reference to an issue, a mention, a link, an instruction to
/// CI, a trailer, or a mark for a rebase.
static ACTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) [\#@<] | \bgh-[0-9] | :// | www\. | \[[^\]]*(skip|\bci\b|actions)[^\]]*\] | no_ci
        | \w-(by|run|node|checks|id|change)\s*: | ^(fixup|squash|amend)!",
    )
});

/// Put after `fix: `, such an opening would close an issue.
static OPENS_WITH_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^\S*(#|://|gh-[0-9])"));

static COURTESIES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^((please|pls|kindly|(can|could|would|will) you|i have|i've|i),? )+")
});

static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?](\s|$)|\n"));

static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[,;] | [(–—-] ?| (so|because|since|which|while|by) "));

/// What a commit's message is written from.
pub struct MessageInputs<'a> {
    pub request: &'a Request,
    /// What the coder said of its work.
    pub account: &'a str,
    pub diff: &'a Diff,
    pub style: Style,
}

/// Whether `account` has a line that proposes a subject.
pub fn is_proposed_in(account: &str) -> bool {
    PROPOSED.is_match(account)
}

impl MessageInputs<'_> {
    /// The subject, and a body that holds whatever of the request the subject does not.
    pub fn subject_and_body(&self) -> (String, &str) {
        let (text, main) = (self.request.text.as_str(), self.main_file());
        let (title, rest) = text.split_once('\n').unwrap_or((text, ""));
        let title = COURTESIES.replace(title.trim(), "");
        let area = main.map_or("all", |file| area(&file.path));
        let styled = |subject: &str| {
            let styled = self.style.apply(subject, self.request.kind, area);
            let is_safe = !subject.contains(misleads) && !OPENS_WITH_REFERENCE.is_match(subject);
            (is_safe && !subject.is_empty() && styled.chars().count() <= MAX_CHARS)
                .then_some(styled)
        };
        let from_coder = |subject: &str| styled(subject).filter(|_| !ACTS.is_match(subject));
        let whole = |subject| (subject, text);
        let as_asked = || styled(&title).map(|subject| (subject, rest.trim()));

        let proposed = PROPOSED.captures_iter(self.account).last();
        let proposed = proposed.and_then(|found| from_coder(unwrapped(&found[1])));
        let reported = || openings(&imperative(self.account)?).into_iter().find_map(from_coder);
        let shortened =
            || openings(&title).into_iter().filter(|it| opens_with_verb(it)).find_map(styled);
        let described = || {
            main.into_iter()
                .flat_map(|it| descriptions(it, self.diff))
                .find_map(|it| from_coder(&it))
        };
        (proposed.map(whole))
            .or_else(|| as_asked().filter(|_| opens_with_verb(&title)))
            .or_else(|| reported().map(whole))
            .or_else(as_asked)
            .or_else(|| shortened().or_else(described).map(whole))
            .unwrap_or_else(|| whole(self.style.apply("update the code", self.request.kind, "all")))
    }

    /// The file that changed most, and a test only if nothing else did.
    fn main_file(&self) -> Option<&FileDiff> {
        let is_test = |path: &str| path.contains("test") || path.contains("spec");
        let size = |file: &FileDiff| file.added().count() + file.removed().count();
        self.diff.files.iter().min_by_key(|file| (is_test(&file.path), Reverse(size(file))))
    }
}

fn unwrapped(line: &str) -> &str {
    let line = line.trim().trim_end_matches('*');
    let inside =
        |quote| line.strip_prefix(quote)?.strip_suffix(quote).filter(|it| !it.contains(quote));
    ['`', '"'].into_iter().find_map(inside).unwrap_or(line)
}

/// "Fixed the offset" and "Fixes the offset" as "Fix the offset". Other openings give `None`.
fn imperative(account: &str) -> Option<String> {
    let account = COURTESIES.replace(account.trim(), "");
    let (verb, rest) =
        account.split_once(' ').filter(|(it, _)| it.chars().all(char::is_alphabetic))?;
    let endings = [
        ("", ""),
        ("s", ""),
        ("es", ""),
        ("d", ""),
        ("ed", ""),
        ("pped", "p"),
        ("ied", "y"),
        ("ies", "y"),
        ("ade", "ake"),
    ];
    let mut stems =
        endings.into_iter().filter_map(|(old, new)| Some(verb.strip_suffix(old)?.to_owned() + new));
    stems.find(|stem| opens_with_verb(stem)).map(|stem| format!("{stem} {rest}"))
}

/// The first sentence, and then its first clause, where they say enough to stand alone.
fn openings(text: &str) -> Vec<&str> {
    let sentence = SENTENCE_END.split(text).next().unwrap_or_default();
    let clause = CLAUSE_END.split(sentence).next().unwrap_or_default();
    let is_whole =
        |it: &&str| it.split(' ').count() > 2 && it.matches('`').count().is_multiple_of(2);
    [sentence, clause].into_iter().filter(is_whole).collect()
}

/// What the diff does, in more words and then in fewer.
fn descriptions(main: &FileDiff, diff: &Diff) -> [String; 2] {
    let verb = match main.status {
        FileStatus::Added => "add",
        FileStatus::Modified => "update",
        FileStatus::Deleted => "remove",
        FileStatus::Renamed { .. } => "move",
    };
    let others = match diff.files.len() - 1 {
        0 => String::new(),
        others => format!(" and {}", counted(others, "other file")),
    };
    let name = file_name(&main.path);
    [format!("{verb} {}{others}", main.path), format!("{verb} {name}")]
}

/// The folder of a file, or the file itself where the folder says nothing.
fn area(path: &str) -> &str {
    let is_plain = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let mut names = path.rsplit('/');
    let stem = names.next().and_then(|name| name.split('.').find(|part| !part.is_empty()));
    let folder = names.next().filter(|folder| !["src", "lib"].contains(folder));
    folder.or(stem).filter(is_plain).unwrap_or("all")
}
