//! Credentials on added lines. No finding repeats any part of one.

use std::{collections::HashSet, ops::Range};

use anyhow::Result;

use super::context::is_for_tests;
use crate::{
    domain::{
        change::Change,
        credentials::find,
        diff::{Content, FileDiff, Hunk, Line},
        finding::{Finding, Lens, Severity},
    },
    git::Repo,
};

/// The rule of these findings. A candidate with a blocking one must not leave the machine.
pub const RULE: &str = "credential";

pub fn check(repo: &Repo, change: &Change) -> Result<Vec<Finding>> {
    let (mut added, mut known) = (Vec::new(), HashSet::new());
    for file in &change.diff.files {
        if file.content == Content::Oversized {
            let [before, after] = [(change.base, file.old_path()), (change.head, file.new_path())]
                .map(|(commit, path)| path.map_or(Ok(None), |path| repo.read_text(commit, path)));
            known.extend(
                secrets(&before?.unwrap_or_default(), 1).into_iter().map(|secret| secret.value),
            );
            added.extend(
                secrets(&after?.unwrap_or_default(), 1).into_iter().map(|secret| (file, secret)),
            );
        }
        // A key can span lines, of which only some changed, so each side of a hunk is read whole.
        for hunk in &file.hunks {
            let before = secrets(&side(hunk, |line| line.old), hunk.old_start);
            known.extend(before.into_iter().map(|secret| secret.value));
            let after = secrets(&side(hunk, |line| line.new), hunk.new_start);
            added.extend(after.into_iter().map(|secret| (file, secret)));
        }
    }
    added.retain(|(_, secret)| !known.contains(&secret.value));
    Ok(added.into_iter().map(|(file, secret)| finding(file, &secret)).collect())
}

struct Secret {
    kind: &'static str,
    line: u32,
    /// Without white space, so that re-indenting a key doesn't make it a new one.
    value: String,
}

fn side(hunk: &Hunk, number: impl Fn(&Line) -> Option<u32>) -> String {
    let lines = hunk.lines.iter().filter(|line| number(line).is_some());
    lines.flat_map(|line| [line.text.as_str(), "\n"]).collect()
}

fn secrets(text: &str, first_line: u32) -> Vec<Secret> {
    let (mut line, mut counted) = (first_line, 0);
    let secret = |kind, range: Range<usize>, line| Secret {
        kind,
        line,
        value: text[range].split_whitespace().collect(),
    };
    let mut secrets = Vec::new();
    for credential in find(text) {
        line += text[counted..credential.range.start].matches('\n').count() as u32;
        counted = credential.range.start;
        secrets.push(secret(credential.kind, credential.range, line));
    }
    secrets
}

fn finding(file: &FileDiff, secret: &Secret) -> Finding {
    let (severity, advice) = if is_for_tests(&file.path) {
        (Severity::Medium, "If it is real, revoke it. A test can build a stand-in at run time.")
    } else {
        (
            Severity::Critical,
            "Revoke it, since it stays in the commit's history, and read the new one from the \
             environment.",
        )
    };
    Finding::floor(RULE, Lens::Security, severity, &format!("{}\n{}", file.path, secret.value))
        .saying(format!("This line holds what looks like {}", secret.kind), advice)
        .at(&file.path, Some(secret.line))
}
